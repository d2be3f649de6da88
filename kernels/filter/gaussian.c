#include "kernels/filter/gaussian.h"

#include "kernels/core/row.h"

#include <math.h>

enum { MAX_TAPS = 2 * CUV_GAUSSIAN_MAX_RADIUS + 1, CHUNK = 512 };

void
cuv_gaussian_taps (double sigma, int radius, double *taps)
{
  double total = 0;

  for (int d = -radius; d <= radius; d++)
    total += taps[d + radius] = d ? exp (-0.5 * d * d / (sigma * sigma)) : 1;
  for (int d = -radius; d <= radius; d++)
    taps[d + radius] /= total;
}

/* out[i] = Σ taps[t] × lines[t][i], for symmetric taps. A chunk of sums stays in the first cache.
 */
CUV_VECTORIZED static void
weigh_lines (
    double *restrict out, const double *const *lines, const double *taps, int radius, int count)
{
  for (int first = 0; first < count; first += CHUNK) {
    const int end = cuv_min (first + CHUNK, count);

    for (int i = first; i < end; i++)
      out[i] = taps[radius] * lines[radius][i];
    for (int t = 0; t < radius; t++) {
      const double *before = lines[t], *after = lines[2 * radius - t];

      for (int i = first; i < end; i++)
        out[i] += taps[t] * (before[i] + after[i]);
    }
  }
}

static void
fill_pixel (const CuvGaussianJob *job, double *row, int x, int from)
{
  for (int slot = 0; slot < job->src.slots; slot++)
    row[x * job->src.slots + slot] =
        from < 0 ? job->border.value[slot] : row[from * job->src.slots + slot];
}

/* Row @y, which may lie outside, with the border on either side. */
static void
read_bordered_row (const CuvGaussianJob *job, int y, double *row)
{
  const int width = job->src.width;

  y = cuv_border_index (job->border.mode, y, job->src.height);
  if (y >= 0)
    cuv_row_read (&job->src, y, row);
  for (int x = 0; y < 0 && x < width; x++)
    fill_pixel (job, row, x, -1);
  for (int d = 1; d <= job->x.radius; d++) {
    fill_pixel (job, row, -d, cuv_border_index (job->border.mode, -d, width));
    fill_pixel (job, row, width - 1 + d, cuv_border_index (job->border.mode, width - 1 + d, width));
  }
}

/* Rows are blurred across into a ring, from which each output row is blurred down. */
static void
gaussian_cpu (CuvExecutor *executor, const CuvGaussianJob *job)
{
  const int rx = job->x.radius, ry = job->y.radius, slots = job->src.slots;
  const int ring_rows = 2 * ry + 1;
  const ptrdiff_t count = job->src.width * slots;
  double across[MAX_TAPS], down[MAX_TAPS];
  const double *shifted[MAX_TAPS], *window[MAX_TAPS];
  double *ring = cuv_scratch (executor, sizeof (double) * count * ring_rows);
  double *bordered = cuv_scratch (executor, sizeof (double) * (count + 2 * rx * slots));

  if (!ring || !bordered)
    return;

  cuv_gaussian_taps (job->x.sigma, rx, across);
  cuv_gaussian_taps (job->y.sigma, ry, down);
  for (int t = 0; t <= 2 * rx; t++)
    shifted[t] = bordered + t * slots;

  for (int y = -2 * ry; y < job->src.height; y++) {
    read_bordered_row (job, y + ry, bordered + rx * slots);
    weigh_lines (ring + (y + 2 * ry) % ring_rows * count, shifted, across, rx, (int) count);
    if (y < 0)
      continue;
    for (int t = 0; t < ring_rows; t++)
      window[t] = ring + (y + t) % ring_rows * count;
    weigh_lines (bordered, window, down, ry, (int) count);
    cuv_row_write (&job->dst, y, bordered);
  }
}

/* The result may be of another type than the input. */
static void
blur_plane (CuvExecutor *executor, const CuvGaussianJob *job)
{
  if (executor->on_gpu)
    cuv_gaussian_gpu (executor, job);
  else
    gaussian_cpu (executor, job);
}

static void
weigh (CuvExecutor *executor, CuvWeighing job, bool divide)
{
  if (executor->on_gpu) {
    cuv_weigh_gpu (executor, &job, divide);
    return;
  }
  for (int y = 0; y < job.dst.height; y++) {
    for (int i = 0; i < job.dst.width * job.dst.slots; i++) {
      if (divide)
        cuv_divide_at (&job, i, y);
      else
        cuv_multiply_at (&job, i, y);
    }
  }
}

static void
blur_weighted (CuvExecutor *executor, const CuvGaussianJob *job)
{
  const CuvDepth real = job->src.type.depth == CUV_S32 ? CUV_F64 : CUV_F32;
  CuvGaussianJob samples = *job, weights = *job;

  samples.src = samples.dst =
      cuv_plane_shape (job->src.width, job->src.height, job->src.slots, real);
  weights.src = job->weights;
  weights.dst = cuv_plane_shape (job->src.width, job->src.height, 1, real);
  weights.border.value[0] = UINT8_MAX;
  for (int slot = 0; slot < job->src.slots; slot++)
    samples.border.value[slot] *= UINT8_MAX;
  if (!cuv_scratch_plane (executor, &samples.src) || !cuv_scratch_plane (executor, &samples.dst) ||
      !cuv_scratch_plane (executor, &weights.dst))
    return;

  weigh (executor, (CuvWeighing){ job->src, job->weights, samples.src }, false);
  blur_plane (executor, &samples);
  blur_plane (executor, &weights);
  weigh (executor, (CuvWeighing){ samples.dst, weights.dst, job->dst }, true);
}

static CuvGaussianAxis
axis_on_grid (CuvGaussianAxis axis, CuvGrid grid)
{
  const int span = cuv_grid_span (grid);

  return (
      CuvGaussianAxis){ axis.sigma / span, axis.sigma > 0 ? cuv_ceil_div (axis.radius, span) : 0 };
}

void
cuv_gaussian (CuvExecutor *executor, const CuvGaussianParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvGaussianJob job = {
      .x = axis_on_grid (params->x, plane->grid_x),
      .y = axis_on_grid (params->y, plane->grid_y),
      .border = cuv_plane_border (&params->border, plane),
      .src = *plane,
      .dst = dst->planes[p],
      .weights = cuv_weights_for (params->weights, plane),
    };

    if (plane->type.depth == CUV_U8 && executor->tensor_cores)
      cuv_gaussian_tensor_gpu (executor, &job);
    else if (params->weights)
      blur_weighted (executor, &job);
    else
      blur_plane (executor, &job);
    cuv_scratch_rewind (executor, mark);
  }
}
