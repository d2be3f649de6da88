/* Settling the output's caps. */
#pragma once

#include "elements/core/element.h"

typedef struct {
  CuvFormat in;
  CuvFormat inputs[CUV_MAX_INPUTS]; /* of the side pads, for an element that combines them */
  int n_inputs;
  CuvResult wanted; /* what the element asked for */
  CuvFormat result; /* what it is to compute */
  CuvFormat out;    /* what goes downstream: the result, or a matrix of its numbers */
} CuvFormats;

/* Fills in `in`, and `wanted` for it and the `inputs`, or refuses what does not suit @element with
 * @settings. */
gboolean cuv_formats_prepare (CuvFormats *formats, const CuvElement *element,
    gconstpointer settings, const GstCaps *in_caps, GError **error);

/* Fills in the rest, and returns the best caps that the peer of @srcpad takes. They are CUDA memory
 * if @cuda and the peer names it. */
GstCaps *cuv_choose_output (CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const GstCaps *in_caps, GstPad *srcpad, gboolean cuda, GError **error);
