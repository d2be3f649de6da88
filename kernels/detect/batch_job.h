/* What the paths of cuv_batch_fill() share: an item's job, and its windows. */
#pragma once

#include "kernels/detect/batch.h"

CUV_BEGIN_DECLS

/* Only the pixels from `first` to `end` show the frame. If there are none, both are 0. */
typedef struct {
  double origin, scale; /* pixel first + i is centred on the frame's pixel origin + scale × i */
  int first, end;
} CuvBatchRun;

typedef struct {
  const CuvBatchFrame *frame;
  CuvBatchRun x, y;
} CuvBatchJob;

/* From the code values of @frame to the channels of an item, from 0 to 255. */
CuvColorMatrix cuv_batch_matrix (const CuvBatchParams *params, const CuvBatchFrame *frame);

void cuv_batch_cpu (
    CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchJob *job, uint8_t *out);
void cuv_batch_gpu (CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchJob *jobs,
    int count, uint8_t *out);

CUV_INLINE bool
cuv_batch_widens (const CuvBatchParams *params)
{
  return params->antialias || params->method == CUV_METHOD_LANCZOS;
}

/* For any method but nearest and area. */
CUV_INLINE CuvWindowFilter
cuv_batch_filter (const CuvBatchParams *params)
{
  return params->method == CUV_METHOD_LANCZOS ? CUV_WINDOW_LANCZOS :
      params->method == CUV_METHOD_BICUBIC    ? CUV_WINDOW_CUBIC :
                                                CUV_WINDOW_TENT;
}

/* The width of the box of an area, or how much a filter is widened. The narrowest box keeps the
 * weights of floats from vanishing. */
CUV_INLINE double
cuv_batch_spread (const CuvBatchParams *params, double scale)
{
  if (params->method == CUV_METHOD_AREA)
    return fmax (scale, 0x1p-8);
  return cuv_batch_widens (params) ? fmax (scale, 1.0) : 1;
}

/* The samples of a plane that one pixel of an item reads along one axis. There is at least one. */
typedef struct {
  int first, count;
  int last_of_plane;
  double lead; /* from the window's centre to its first sample */
  double spread;
} CuvBatchWindow;

/* The window of @pixel of @run, in a plane with @size samples on @grid. */
CUV_INLINE CuvBatchWindow
cuv_batch_window (
    const CuvBatchParams *params, const CuvBatchRun *run, int pixel, CuvGrid grid, int size)
{
  const double tie_breaker = 0x1p-18, per_pixel = grid == CUV_GRID_FULL ? 1 : 0.5;
  const double place = run->origin + run->scale * (pixel - run->first);
  const double centre =
      fmin (fmax ((place - (grid == CUV_GRID_CENTRED ? 0.5 : 0)) * per_pixel, -0.5), size - 0.5);
  const double spread = cuv_batch_spread (params, run->scale * per_pixel);
  const double reach = params->method == CUV_METHOD_AREA ? (spread + 1) / 2 :
                                                           (int) cuv_batch_filter (params) * spread;
  CuvBatchWindow window = { cuv_min ((int) (centre + 0.5 + tie_breaker), size - 1), 1, size - 1, 0,
    spread };

  if (params->method != CUV_METHOD_NEAREST) {
    window.first = (int) fmax (centre - reach + 1, 0.0);
    window.count = (int) fmin (centre + reach + 1, (double) size) - window.first;
  }
  window.lead = window.first - centre;
  return window;
}

CUV_END_DECLS

CUV_FORMULA Real
cuv_batch_opencv_cubic (Real distance)
{
  const Real d = fabs (distance);

  return d < 1 ? CUV_CUBIC_NEAR (d) : d < 2 ? CUV_CUBIC_FAR (d) : 0;
}

/* The weight of sample @tap of @window, which is yet to be divided by the sum of them all. @lead
 * and @spread are the window's own, as the type to compute in. */
CUV_FORMULA Real
cuv_batch_weight (
    const CuvBatchParams *params, const CuvBatchWindow *window, Real lead, Real spread, int tap)
{
  const Real d = lead + tap, half = 0.5F;

  if (params->method == CUV_METHOD_NEAREST)
    return 1;
  if (params->method == CUV_METHOD_AREA)
    return fmax (fmin (d + half, spread * half) - fmax (d - half, -spread * half), (Real) 0);
  if (params->method != CUV_METHOD_BICUBIC || params->antialias)
    return cuv_window_filter (cuv_batch_filter (params), fabs (d) * cuv_reciprocal (spread));

  /* OpenCV's cubic replicates the edges, so an edge also takes the weights beyond it. */
  Real weight = cuv_batch_opencv_cubic (d);
  if (window->first + tap == 0)
    weight += cuv_batch_opencv_cubic (d - 1) + cuv_batch_opencv_cubic (d - 2);
  if (window->first + tap == window->last_of_plane)
    weight += cuv_batch_opencv_cubic (d + 1) + cuv_batch_opencv_cubic (d + 2);
  return weight;
}
