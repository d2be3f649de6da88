/* The `alpha-weighted` property. A filter does its work between the two calls below. */
#pragma once

#include "elements/core/element.h"
#include "kernels/point/premultiply.h"

/* For a Settings struct with a gboolean called `alpha_weighted`. */
#define CUV_ALPHA_WEIGHTED_PROPERTY \
  CUV_BOOLEAN ("alpha-weighted", alpha_weighted, FALSE, \
      "Whether to weigh colour by alpha, so that transparent pixels leave no fringe")

typedef struct {
  const CuvImage *in, *out; /* for the filter to use */
  CuvPremultiplied weighed;
} CuvAlphaPass;

/* Unless @weighted is set and the frame has alpha, the images of @pass are those of @work. */
void cuv_alpha_begin (
    CuvAlphaPass *pass, const CuvWork *work, gboolean weighted, CuvBorder *border);

void cuv_alpha_end (const CuvAlphaPass *pass, const CuvWork *work);
