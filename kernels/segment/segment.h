/* Segmentation of a stream of pictures: Rother, Kolmogorov and Blake's GrabCut, and one cut of the
 * same energy to refine a soft mask. */
#pragma once

#include "kernels/segment/survey.h"
#include "kernels/select/selection.h"

CUV_BEGIN_DECLS

typedef struct {
  bool refine;
  int neighbours, downscale;
  double smoothness;
  int iterations; /* on a frame that starts afresh */
  bool temporal;
  CuvCutParams cut;
} CuvSegmentParams;

/* What is carried from frame to frame. Starts out as zeros. */
typedef struct {
  int downscale; /* of the frame before, or 0 if nothing is to be taken from it */
  int turn;      /* which of two sets of planes the next frame takes */
  CuvPrecedent before;
  CuvSurvey survey;
  CuvBlock mixtures;
  CuvBlock pictures[2], seeds[2], labels[2]; /* a frame's take turns with those of the one before */
} CuvSegmenter;

void cuv_segmenter_clear (CuvExecutor *executor, CuvSegmenter *state);

/* Sets the u8 @mask to 255 on the subject of @picture, which is 8-bit RGBA, and else to 0. The
 * subject lies in the boxes of @given, whose mask is a trimap, or with `refine` a soft mask. The
 * flow is in nats. Waits for the result. */
CuvCut cuv_segment (CuvExecutor *executor, const CuvSegmentParams *params, CuvSegmenter *state,
    const CuvPlane *picture, const CuvSelection *given, const CuvPlane *mask);

CUV_END_DECLS
