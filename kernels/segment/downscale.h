/* Reduces a frame to a coarser grid for the cut, and enlarges the labels again. Each coarse pixel
 * stands for a square of the frame's pixels, which the frame's edge may cut short. */
#pragma once

#include "kernels/segment/picture.h"

CUV_BEGIN_DECLS

enum { CUV_MAX_DOWNSCALE = 64 };

typedef struct {
  int factor;              /* the side of a square, up to CUV_MAX_DOWNSCALE */
  CuvPlane picture, seeds; /* of the frame's size */
  CuvPrecedent coarse;
  CuvPlane mask; /* of the frame's size */
} CuvDownscale;

/* Sets the coarse picture and seeds to the means of their squares. A square with certain seeds of
 * only one kind is certain too, so that a thin stroke survives. */
void cuv_downscale_input (CuvExecutor *executor, const CuvDownscale *job);

/* Sets the mask to the frame's certain seeds, and elsewhere to the coarse labels, interpolated
 * linearly and cut at a half. */
void cuv_downscale_output (CuvExecutor *executor, const CuvDownscale *job);

/* Private to the operation. */

CUV_INLINE void
cuv_downscale_input_at (const CuvDownscale *job, int x, int y)
{
  const int left = x * job->factor, right = cuv_min (left + job->factor, job->seeds.width),
            top = y * job->factor, bottom = cuv_min (top + job->factor, job->seeds.height),
            count = (right - left) * (bottom - top);
  int colors[CUV_COLORS] = { 0 }, seeds = 0;
  bool background = false, foreground = false;
  CuvPixel mean = { { 0 } };

  for (int row = top; row < bottom; row++) {
    for (int column = left; column < right; column++) {
      const CuvPixel pixel = *cuv_pixel_at (&job->picture, column, row);
      const int seed = cuv_plane_row (&job->seeds, row)[column];

      for (int c = 0; c < CUV_COLORS; c++)
        colors[c] += pixel.color[c];
      seeds += seed;
      background |= seed == CUV_BACKGROUND;
      foreground |= seed == CUV_FOREGROUND;
    }
  }
  for (int c = 0; c < CUV_COLORS; c++)
    mean.color[c] = (uint8_t) ((colors[c] + count / 2) / count);
  *cuv_pixel_at (&job->coarse.picture, x, y) = mean;
  cuv_plane_row (&job->coarse.seeds, y)[x] = (uint8_t) (background == foreground ?
          cuv_clamp (seeds / count, CUV_BACKGROUND + 1, CUV_FOREGROUND - 1) :
          foreground ? CUV_FOREGROUND :
                       CUV_BACKGROUND);
}

CUV_INLINE void
cuv_downscale_output_at (const CuvDownscale *job, int x, int y)
{
  const CuvPlane *labels = &job->coarse.labels;
  /* Places count in halves of the frame's pixels, from the centre of the first square. */
  const int unit = 2 * job->factor, across = cuv_max (2 * x + 1 - job->factor, 0),
            down = cuv_max (2 * y + 1 - job->factor, 0), seed = cuv_plane_row (&job->seeds, y)[x];
  int votes = 0;

  for (int i = 0; i < 4; i++) {
    const int column = cuv_min (across / unit + i % 2, labels->width - 1),
              row = cuv_min (down / unit + i / 2, labels->height - 1);

    if (cuv_plane_row (labels, row)[column])
      votes += (i % 2 ? across % unit : unit - across % unit) *
          (i / 2 ? down % unit : unit - down % unit);
  }
  cuv_plane_row (&job->mask, y)[x] = (uint8_t) (cuv_seed_is_certain (seed) ? seed :
          2 * votes >= unit * unit                                         ? CUV_FOREGROUND :
                                                                             CUV_BACKGROUND);
}

void cuv_downscale_input_gpu (CuvExecutor *executor, const CuvDownscale *job);
void cuv_downscale_output_gpu (CuvExecutor *executor, const CuvDownscale *job);

CUV_END_DECLS
