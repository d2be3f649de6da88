/* From boxes, a trimap or a soft mask to seeds. */
#pragma once

#include "kernels/segment/picture.h"
#include "kernels/select/selection.h"

CUV_BEGIN_DECLS

/* Both functions return seeds of the frame's size in scratch memory, or a plane with no data on
 * failure. Everything outside the boxes of @given is background. */

/* The mask of @given is stretched by its nearest pixel. Black is background, white is foreground,
 * and any other value is unknown. With no mask, everything inside the boxes is unknown. */
CuvPlane cuv_seeds_from_trimap (CuvExecutor *executor, const CuvSelection *given);

/* @given must have a mask, which is stretched linearly. The seeds are uncertain where the mask is
 * grey, and near the edge between its black and white. */
CuvPlane cuv_seeds_from_soft_mask (CuvExecutor *executor, const CuvSelection *given);

/* Private to the operation. */

typedef struct {
  CuvPlane seeds; /* holds the boxes' weights on entry, and the seeds afterwards */
  CuvMask trimap;
} CuvTrimapJob;

typedef struct {
  CuvPlane seeds; /* as in CuvTrimapJob */
  CuvSelection sharp, blurred;
} CuvSoftMaskJob;

CUV_INLINE void
cuv_seed_from_trimap_at (const CuvTrimapJob *job, int x, int y)
{
  const CuvPlane *trimap = job->trimap.channels;
  uint8_t *seed = cuv_plane_row (&job->seeds, y) + x;
  float value = CUV_UNKNOWN;

  if (job->trimap.n_channels)
    value = UINT8_MAX *
        cuv_mask_value (&job->trimap, (2 * x + 1) * trimap->width / (2 * job->seeds.width),
            (2 * y + 1) * trimap->height / (2 * job->seeds.height));
  *seed = !*seed || value < 0.5F ? CUV_BACKGROUND :
      value > UINT8_MAX - 0.5F   ? CUV_FOREGROUND :
                                   CUV_UNKNOWN;
}

/* Mixes the sharp mask with the blurred one. The sharp part keeps details that are thinner than the
 * blur from vanishing. */
CUV_INLINE void
cuv_seed_from_soft_mask_at (const CuvSoftMaskJob *job, int x, int y)
{
  /* Values this near 0 or 255 are certain, since a neural network never quite gets there. */
  enum { SURE = 24 };
  uint8_t *seed = cuv_plane_row (&job->seeds, y) + x;
  const int sharp = cuv_mask_weight (&job->sharp, x, y);
  const int mixed = (sharp + 3 * cuv_mask_weight (&job->blurred, x, y)) / 4;
  const int stretched = (mixed - SURE) * UINT8_MAX / (UINT8_MAX - 2 * SURE);

  *seed = (uint8_t) cuv_clamp (stretched, 0, *seed);
}

void cuv_seeds_from_trimap_gpu (CuvExecutor *executor, const CuvTrimapJob *job);
void cuv_seeds_from_soft_mask_gpu (CuvExecutor *executor, const CuvSoftMaskJob *job);

CUV_END_DECLS
