/* Segmentation of a stream of pictures: Rother, Kolmogorov and Blake's GrabCut, and one cut of the
 * same energy to refine a soft mask. */
#pragma once

#include "kernels/segment/survey.h"
#include "kernels/select/selection.h"

CUV_BEGIN_DECLS

typedef struct {
  bool refine;               /* refine a soft mask with one cut; by default, run GrabCut */
  int neighbours, downscale; /* 4 or 8; and how many times coarser the cut's grid is, from 1 */
  double smoothness;         /* the cost in nats of parting two neighbours of the same colour */
  int iterations;            /* rounds of learning and cutting, on a frame that starts afresh */
  bool temporal;    /* start from the previous frame's colours and labels; not with `refine` */
  bool by_contrast; /* start as contrast.h says, not from all of the boxes; not with `refine` */
  CuvCutParams cut;
} CuvSegmentParams;

/* The state that is carried from frame to frame. Initialise the struct with zeros. */
typedef struct {
  int downscale; /* of the frame before, or 0 if nothing is to be taken from it */
  int turn;      /* which of two sets of planes the next frame takes */
  CuvPrecedent before;
  CuvSurvey survey;
  CuvBlock mixtures;
  CuvBlock pictures[2], seeds[2], labels[2]; /* the current and the previous frame swap these */
} CuvSegmenter;

void cuv_segmenter_clear (CuvExecutor *executor, CuvSegmenter *state);

/* Sets the u8 @mask to 255 on the subject of @picture, and to 0 elsewhere. @picture is 8-bit RGBA.
 * The subject lies within the boxes of @given. The mask of @given is a trimap, or with `refine` a
 * soft mask. The returned flow is in nats. Waits for the result. */
CuvCut cuv_segment (CuvExecutor *executor, const CuvSegmentParams *params, CuvSegmenter *state,
    const CuvPlane *picture, const CuvSelection *given, const CuvPlane *mask);

CUV_END_DECLS
