#include "kernels/geometry/window.h"

#include "kernels/core/sample.h"

#include <glib.h>

CuvWindowAxis
cuv_window_axis (CuvWindowFilter filter, int inputs, int outputs, double origin, double scale)
{
  CuvWindowAxis axis = { origin, scale, inputs, outputs, filter };

  axis.taps = cuv_min ((int) ceil (2 * cuv_window_reach (&axis)) + 1, inputs);
  return axis;
}

/* The cubic is linear in its a. This is its derivative by a, at a distance @d from its centre. */
static double
cubic_by_a (double d)
{
  return d < 1 ? (d - 1) * d * d : d < 2 ? (d - 1) * (d - 2) * (d - 2) : 0;
}

CuvWindow
cuv_window_weigh (const CuvWindowAxis *axis, int output, double *weights)
{
  const CuvWindow window = cuv_window_of (axis, output);
  const double centre = cuv_window_centre (axis, output), widening = fmax (axis->scale, 1);
  double total = 0;

  for (int t = 0; t < window.count; t++) {
    const double distance = fabs (window.first + t - centre) / widening;

    weights[t] = cuv_window_filter (axis->filter, distance);
    if (axis->filter == CUV_WINDOW_CUBIC)
      weights[t] -= axis->sharpening * cubic_by_a (distance);
    total += weights[t];
  }
  for (int t = 0; t < window.count; t++)
    weights[t] /= total;
  return window;
}

static void
fill_table (const CuvWindowAxis *axis, CuvDepth depth, CuvWindow *windows)
{
  g_autofree double *weights = g_new0 (double, axis->taps);

  for (int i = 0; i < axis->outputs; i++) {
    windows[i] = cuv_window_weigh (axis, i, weights);
    for (int t = 0; t < axis->taps; t++)
      cuv_sample_set (cuv_sample_type (depth), (uint8_t *) (windows + axis->outputs),
          i * axis->taps + t, t < windows[i].count ? weights[t] : 0);
  }
}

static void
fill_with_floats (const void *axis, void *table)
{
  fill_table (axis, CUV_F32, table);
}

static void
fill_with_doubles (const void *axis, void *table)
{
  fill_table (axis, CUV_F64, table);
}

CuvWindowTable
cuv_window_table (CuvExecutor *executor, const CuvWindowAxis *axis, CuvDepth depth)
{
  const size_t each = sizeof (CuvWindow) + (size_t) axis->taps * cuv_depth_size (depth);
  const CuvWindow *windows =
      cuv_table (executor, depth == CUV_F64 ? fill_with_doubles : fill_with_floats, axis,
          sizeof *axis, each * axis->outputs);

  return (CuvWindowTable){ windows, windows ? windows + axis->outputs : NULL, axis->taps };
}
