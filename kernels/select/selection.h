/* From a mask and boxes to the weight of each pixel. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/half.h"
#include "kernels/core/sample.h"
#include "kernels/core/unfused.h"

CUV_BEGIN_DECLS

/* A mask of any size and type. Its value is (Σ share × sample - black) / white, from 0 to 1. */
typedef struct {
  int n_channels;               /* 0 for no mask */
  CuvPlane channels[3];         /* each a cuv_image_channel() */
  float share[3], black, white; /* each channel's weight, and the terms of the formula above */
} CuvMask;

typedef struct {
  int width, height; /* of the frame */
  CuvMask mask;
  bool has_boxes;       /* if false, the whole frame counts as one box */
  const CuvRect *boxes; /* on the host. Each overlaps the frame, and may reach past it. */
  int n_boxes;
  bool blend, invert; /* keep the mask's grey values; select what would not be selected */
  bool ellipses;      /* a box selects the pixels whose centres lie in the ellipse within it */
} CuvSelection;

/* Computes, in scratch memory, the weights for the part of the frame at @region. @shape gives that
 * part's planes.
 *
 * A pixel outside the boxes has a weight of 0. Inside them, the weight comes from the mask, which
 * is stretched over the frame. With `blend` the mask is interpolated linearly. Otherwise its
 * nearest pixel is taken, and any value but zero gives 255. `invert` then flips the weights. A
 * chroma sample takes the largest weight of its pixels. */
CuvWeights cuv_selection_weigh (
    CuvExecutor *executor, const CuvSelection *selection, CuvRect region, const CuvImage *shape);

enum { CUV_MAX_REGIONS = 16 };

/* Writes rectangles to @regions, and returns their number. They do not overlap, and together cover
 * everything that is selected plus @reach pixels around it. They are aligned so that cropping a
 * plain image to one gives a plain image. */
int cuv_selection_regions (
    const CuvSelection *selection, int reach, CuvRect regions[CUV_MAX_REGIONS]);

/* Private to the operation. */

enum { CUV_PAINT_BOXES = 64 };

typedef struct {
  CuvSelection selection;
  CuvPlane weights;
  int left, top; /* of the weights in the frame */
  int n_boxes;
  CuvRect boxes[CUV_PAINT_BOXES]; /* counted from the corner of the weights */
} CuvPainting;

/* The part of box @index that lies within the weights. */
CUV_INLINE CuvRect
cuv_paint_bounds (const CuvPainting *job, int index)
{
  const CuvRect all = { 0, 0, job->weights.width, job->weights.height };

  return cuv_rect_intersect (job->boxes[index], all);
}

/* The part of row @y that box @index selects. @y is within the box's bounds. The formula has no
 * multiply-add that a compiler could fuse, so both backends round alike. */
CUV_INLINE CuvRect
cuv_paint_row (const CuvPainting *job, int index, int y)
{
  const CuvRect box = job->boxes[index], all = { 0, y, job->weights.width, 1 };
  CuvRect row = { box.x, y, box.width, 1 };

  if (job->selection.ellipses) {
    /* Lengths are in half pixels. */
    const int above = 2 * (y - box.y) + 1, below = 2 * box.height - above;
    const float reach =
        sqrtf ((float) above * (float) below) * (float) box.width / (float) box.height;
    const int inset = (box.width - cuv_min ((int) reach, box.width)) / 2;

    row.x += inset;
    row.width -= 2 * inset;
  }
  return cuv_rect_intersect (row, all);
}

CUV_INLINE float
cuv_mask_value (const CuvMask *mask, int x, int y)
{
  float sum = 0;

  for (int c = 0; c < mask->n_channels; c++) {
    const CuvPlane *channel = &mask->channels[c];
    const uint8_t *at = cuv_plane_row (channel, y) + x * channel->step;
    const CuvDepth depth = channel->type.depth;

    sum += cuv_times (mask->share[c],
        depth == CUV_F16     ? cuv_half_to_float (*(const uint16_t *) at) :
            depth == CUV_F32 ? *(const float *) at :
            depth == CUV_F64 ? (float) *(const double *) at :
                               (float) cuv_sample_get_integer (channel->type, at, 0));
  }
  return sum != sum || (mask->black > 0 && sum < mask->black) ? 0 :
                                                                (sum - mask->black) / mask->white;
}

/* For pixel @i of @size along an axis: writes to @index the two of the mask's @count samples that
 * surround the pixel's centre, and returns the second sample's weight. */
CUV_INLINE float
cuv_mask_axis (int i, int size, int count, int *index)
{
  const int position = cuv_max ((2 * i + 1) * count - size, 0);

  index[0] = position / (2 * size);
  index[1] = cuv_min (index[0] + 1, count - 1);
  return (float) (position % (2 * size)) / (float) (2 * size);
}

CUV_INLINE int
cuv_mask_weight (const CuvSelection *selection, int x, int y)
{
  const CuvMask *mask = &selection->mask;
  const int width = mask->channels[0].width, height = mask->channels[0].height;
  int columns[2], rows[2];
  float value = 0;

  if (!selection->blend)
    return cuv_mask_value (mask, (2 * x + 1) * width / (2 * selection->width),
               (2 * y + 1) * height / (2 * selection->height)) != 0 ?
        UINT8_MAX :
        0;

  const float right = cuv_mask_axis (x, selection->width, width, columns),
              lower = cuv_mask_axis (y, selection->height, height, rows);
  for (int i = 0; i < 4; i++) {
    const float share = (i % 2 ? right : 1 - right) * (i / 2 ? lower : 1 - lower);

    if (share > 0)
      value += cuv_times (
          share, fminf (fmaxf (cuv_mask_value (mask, columns[i % 2], rows[i / 2]), 0), 1));
  }
  return (int) rintf (UINT8_MAX * value);
}

/* Whether the mask's bytes are the weights of a blend as they stand. */
CUV_INLINE bool
cuv_mask_is_ready (const CuvSelection *selection)
{
  const CuvMask *mask = &selection->mask;

  return mask->n_channels == 1 && mask->channels[0].step == 1 && mask->white == UINT8_MAX &&
      mask->channels[0].width == selection->width && mask->channels[0].height == selection->height;
}

CUV_INLINE void
cuv_paint_at (const CuvPainting *job, int x, int y)
{
  const CuvSelection *selection = &job->selection;
  int weight = UINT8_MAX;

  if (cuv_mask_is_ready (selection)) {
    weight = cuv_plane_row (&selection->mask.channels[0], job->top + y)[job->left + x];
    weight = weight && !selection->blend ? UINT8_MAX : weight;
  } else if (selection->mask.n_channels) {
    weight = cuv_mask_weight (selection, job->left + x, job->top + y);
  }
  cuv_plane_row (&job->weights, y)[x] = (uint8_t) (selection->invert ? UINT8_MAX - weight : weight);
}

CUV_INLINE void
cuv_subsample_weight_at (const CuvWeights *weights, int x, int y)
{
  const CuvPlane *full = &weights->planes[0], *chroma = &weights->planes[1];
  const int span = cuv_grid_span (chroma->grid_y), right = cuv_min (2 * x + 1, full->width - 1);
  const uint8_t *upper = cuv_plane_row (full, span * y),
                *lower = cuv_plane_row (full, cuv_min (span * y + span, full->height) - 1);

  cuv_plane_row (chroma, y)[x] = (uint8_t) cuv_max (
      cuv_max (upper[2 * x], upper[right]), cuv_max (lower[2 * x], lower[right]));
}

void cuv_paint_gpu (CuvExecutor *executor, const CuvPainting *job);
void cuv_subsample_weights_gpu (CuvExecutor *executor, const CuvWeights *weights);

CUV_END_DECLS
