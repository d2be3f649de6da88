/* Settling the output's caps. */
#pragma once

#include "elements/run/formats.h"

/* Given `wanted`, fills in `result` and `out`, and returns the best caps that the peer of @srcpad
 * takes. They are CUDA memory if @cuda and the peer names it. */
GstCaps *cuv_choose_output (CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const GstCaps *in_caps, GstPad *srcpad, gboolean cuda, GError **error);
