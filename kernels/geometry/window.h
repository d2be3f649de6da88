/* The windows of antialiased resampling along one axis: which input samples each output sample
 * reads, and with what weights. They are Pillow's. A filter is widened by the reduction, cut at the
 * input's edges, and normalised. Nothing here knows how the weights are applied. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/real.h"

CUV_BEGIN_DECLS

/* Each value is also how many samples the filter reaches to either side, before it is widened. */
typedef enum { CUV_WINDOW_TENT = 1, CUV_WINDOW_CUBIC = 2, CUV_WINDOW_LANCZOS = 3 } CuvWindowFilter;

/* The struct has no padding, so that it can be the key of a table. */
typedef struct {
  double origin, scale; /* output i is centred on input origin + scale × i */
  int inputs, outputs;
  CuvWindowFilter filter;
  int taps;          /* no window is longer */
  double sharpening; /* cuv_window_weigh() takes a cubic with a = -0.5 - sharpening */
} CuvWindowAxis;

/* The inputs that one output reads. There is always at least one. */
typedef struct {
  int first, count;
} CuvWindow;

CuvWindowAxis cuv_window_axis (
    CuvWindowFilter filter, int inputs, int outputs, double origin, double scale);

/* How far a window reaches to either side of its centre. */
CUV_INLINE double
cuv_window_reach (const CuvWindowAxis *axis)
{
  return (int) axis->filter * (axis->scale > 1 ? axis->scale : 1);
}

/* Chroma and fields can have centres beyond the input's edge, where the weights that are left could
 * sum to nothing. Those centres move to the edge. */
CUV_INLINE double
cuv_window_centre (const CuvWindowAxis *axis, int output)
{
  const double centre = axis->origin + axis->scale * output, edge = axis->inputs - 0.5;

  return centre < -0.5 ? -0.5 : centre > edge ? edge : centre;
}

CUV_INLINE CuvWindow
cuv_window_of (const CuvWindowAxis *axis, int output)
{
  const double centre = cuv_window_centre (axis, output), reach = cuv_window_reach (axis);
  const int first = cuv_max ((int) (centre - reach + 1), 0);
  const CuvWindow window = { first, cuv_min ((int) (centre + reach + 1), axis->inputs) - first };

  return window;
}

/* Writes the weights of the window of @output, which sum to 1, and returns that window. */
CuvWindow cuv_window_weigh (const CuvWindowAxis *axis, int output, double *weights);

/* All the windows of an axis, in the executor's memory. */
typedef struct {
  const CuvWindow *windows; /* NULL if the executor has failed */
  const void *weights;      /* those of output i start at i × taps */
  int taps;
} CuvWindowTable;

/* The table has weights of @depth, which is CUV_F32 or CUV_F64. It is cached by cuv_table(). */
CuvWindowTable cuv_window_table (CuvExecutor *executor, const CuvWindowAxis *axis, CuvDepth depth);

CUV_END_DECLS

/* For @x from 0 to 3. */
CUV_FORMULA Real
cuv_window_sinc (Real x)
{
#ifdef __CUDA_ARCH__
  /* The fast sine has an absolute error, so a series stands in for it near 0. */
  const float y = (float) M_PI * x, series = 1 + y * y * (y * y * (1.F / 120) - 1.F / 6);

  return x < 0.125F ? series : __sinf (y) * cuv_reciprocal (y);
#else
  return x == 0 ? 1 : x == floor (x) ? 0 : sin (M_PI * x) / (M_PI * x);
#endif
}

/* The filter at a distance @d from its centre. The cubic has a = -0.5. */
CUV_FORMULA Real
cuv_window_filter (CuvWindowFilter filter, Real d)
{
  if (d >= (int) filter)
    return 0;
  if (filter == CUV_WINDOW_TENT)
    return 1 - d;
  if (filter == CUV_WINDOW_CUBIC)
    return d < 1 ? (1.5F * d - 2.5F) * d * d + 1 : ((-0.5F * d + 2.5F) * d - 4) * d + 2;
  return cuv_window_sinc (d) * cuv_window_sinc (d * (Real) (1.0 / 3));
}
