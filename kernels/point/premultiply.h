/* Weighing colour by alpha, so that a filter takes no colour from transparent pixels. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

/* The images that a filter reads and writes instead of the real ones. They hold floats, in scratch
 * memory. Subsampled chroma brings one more channel, which is alpha on the chroma grid. */
typedef struct {
  CuvImage src, dst;
  CuvBorder blank;
  int mark;
} CuvPremultiplied;

/* Fills @weighed from @src, which has alpha and samples of up to 16 bits, and weighs the values of
 * @border too. @blank is the colour that a transparent result gets. Returns false on failure. */
bool cuv_premultiply (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst,
    const CuvBorder *blank, CuvBorder *border, CuvPremultiplied *weighed);

/* Divides the filter's result by its alpha, into @dst, and gives the scratch memory back. */
void cuv_unpremultiply (
    CuvExecutor *executor, const CuvPremultiplied *weighed, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane src, dst;
  CuvPlane alpha; /* one channel of the image that is read */
  float blank[CUV_MAX_INTERLEAVED];
  int alpha_slot;  /* or -1 */
  int slots_shift; /* a plane of a format with alpha has 1, 2 or 4 slots */
} CuvAlphaJob;

CUV_INLINE int
cuv_alpha_code (const CuvPlane *alpha, int x, int y)
{
  return cuv_sample_get_integer (alpha->type, cuv_plane_row (alpha, y) + x * alpha->step, 0);
}

/* The mean alpha of the pixels that a sample of the job's plane spans. */
CUV_INLINE float
cuv_alpha_under (const CuvAlphaJob *job, int x, int y)
{
  const CuvPlane *alpha = &job->alpha;
  const int span_x = cuv_grid_span (job->dst.grid_x), span_y = cuv_grid_span (job->dst.grid_y);

  if (span_x == 1 && span_y == 1)
    return (float) cuv_alpha_code (alpha, x, y);

  const int left = x * span_x, right = cuv_min (left + span_x, alpha->width) - 1;
  const int top = y * span_y, bottom = cuv_min (top + span_y, alpha->height) - 1;
  const int sum = cuv_alpha_code (alpha, left, top) + cuv_alpha_code (alpha, right, top) +
      cuv_alpha_code (alpha, left, bottom) + cuv_alpha_code (alpha, right, bottom);
  return (float) sum / 4;
}

CUV_INLINE void
cuv_premultiply_at (const CuvAlphaJob *job, int i, int y)
{
  const int slot = i & (job->dst.slots - 1);
  float value = cuv_alpha_under (job, i >> job->slots_shift, y);

  if (slot != job->alpha_slot)
    value *= (float) cuv_sample_get_integer (job->src.type, cuv_plane_row (&job->src, y), i) -
        job->blank[slot];
  ((float *) cuv_plane_row (&job->dst, y))[i] = value;
}

CUV_INLINE void
cuv_unpremultiply_at (const CuvAlphaJob *job, int i, int y)
{
  const int slot = i & (job->dst.slots - 1), x = i >> job->slots_shift;
  const float alpha = *(const float *) (cuv_plane_row (&job->alpha, y) + x * job->alpha.step);
  const float highest = (float) cuv_sample_highest (job->dst.type);
  /* Below this, even a pixel that holds all the alpha of its chroma sample is transparent. */
  const float least_alpha = 0.125F;
  float value = ((const float *) cuv_plane_row (&job->src, y))[i];

  if (slot != job->alpha_slot)
    value = job->blank[slot] + (alpha >= least_alpha ? value / alpha : 0);
  value = value < 0 ? 0 : value > highest ? highest : value;
  cuv_sample_set_integer (job->dst.type, cuv_plane_row (&job->dst, y), i, (int32_t) (value + 0.5F));
}

void cuv_premultiply_gpu (CuvExecutor *executor, const CuvAlphaJob *job, bool undo);

CUV_END_DECLS
