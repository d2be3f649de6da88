#include "kernels/filter/gaussian.h"

#include "kernels/core/bands.h"
#include "kernels/filter/lines.h"
#include "kernels/filter/reach.h"

#include <math.h>
#include <string.h>

enum { MAX_TAPS = 2 * CUV_GAUSSIAN_MAX_RADIUS + 1 };

void
cuv_gaussian_taps (double sigma, int radius, double *taps)
{
  double total = 0;

  for (int d = -radius; d <= radius; d++)
    total += taps[d + radius] = d ? exp (-0.5 * d * d / (sigma * sigma)) : 1;
  for (int d = -radius; d <= radius; d++)
    taps[d + radius] /= total;
}

void
cuv_gaussian_weights (const CuvGaussianTaps *taps, double *weights)
{
  double full[MAX_TAPS];

  cuv_gaussian_taps (taps->sigma, taps->full_radius, full);
  memset (weights, 0, sizeof (double) * (2 * taps->radius + 1));
  for (int d = -taps->full_radius; d <= taps->full_radius; d++)
    weights[taps->radius + cuv_offset_within_reach (taps->border, taps->size, taps->radius, d)] +=
        full[taps->full_radius + d];
}

/* Leaves out the tails that floats cannot resolve, whose products would be slow subnormals. */
static CuvGaussianTaps
useful_taps (CuvLineType type, CuvGaussianTaps taps)
{
  enum { RESOLVED_SIGMAS = 6 };

  if (type == CUV_LINE_FLOAT) {
    taps.full_radius = cuv_min (taps.full_radius, (int) (RESOLVED_SIGMAS * taps.sigma));
    taps.radius = cuv_min (taps.radius, taps.full_radius);
  }
  return taps;
}

typedef struct {
  const CuvGaussianJob *job;
  CuvLineType type;
  int rx, ry;
  size_t pitch; /* of the ring */
  double across[MAX_TAPS], down[MAX_TAPS];
} Blur;

/* Rows are blurred across into a ring, from which each output row is blurred down. Scratch memory
 * holds the ring, and then one line with its borders. */
static void
blur_band (const void *data, const CuvBand *band)
{
  const Blur *blur = data;
  const CuvGaussianJob *job = blur->job;
  const CuvLineType type = blur->type;
  const int rx = blur->rx, ry = blur->ry;
  const int slots = job->src.slots, count = job->src.width * slots, ring_rows = 2 * ry + 1;
  const size_t pitch = blur->pitch;
  uint8_t *ring = band->scratch, *line = ring + pitch * ring_rows;
  CuvTap across[MAX_TAPS], down[MAX_TAPS];

  for (int t = 0; t <= 2 * rx; t++)
    across[t] = (CuvTap){ line + t * slots * (int) type, blur->across[t] };

  for (int y = band->first; y < band->end; y++) {
    cuv_line_read (type, &job->src, &job->border, y + ry, rx, rx, line);
    cuv_line_weigh (
        type, across, across + 2 * rx + 1, count, ring + (y + 2 * ry) % ring_rows * pitch);
    if (y < band->first_kept)
      continue;
    for (int t = 0; t < ring_rows; t++)
      down[t] = (CuvTap){ ring + (y + t) % ring_rows * pitch, blur->down[t] };
    cuv_line_weigh (type, down, down + ring_rows, count, line);
    cuv_line_write (type, &job->dst, y, line);
  }
}

static void
gaussian_cpu (CuvExecutor *executor, const CuvGaussianJob *job)
{
  const CuvLineType type = job->dst.type.depth == CUV_U8 ? CUV_LINE_FLOAT : CUV_LINE_DOUBLE;
  const CuvGaussianTaps x_taps = useful_taps (type, job->x), y_taps = useful_taps (type, job->y);
  const int rx = x_taps.radius, ry = y_taps.radius;
  const int slots = job->src.slots, count = job->src.width * slots;
  Blur blur = { job, type, rx, ry, cuv_line_size (type, count) };

  cuv_gaussian_weights (&x_taps, blur.across);
  cuv_gaussian_weights (&y_taps, blur.down);
  cuv_bands_run (executor,
      &(CuvBands){ blur_band, &blur, job->src.height, 2.0 * count * (rx + ry + 1),
          .scratch_size = blur.pitch * (2 * ry + 1) + cuv_line_size (type, count + 2 * rx * slots),
          .lead_rows = 2 * ry });
}

/* The result may be of another type than the input. */
static void
blur_plane (CuvExecutor *executor, const CuvGaussianJob *job)
{
  if (!executor->on_gpu)
    gaussian_cpu (executor, job);
  else if (!cuv_gaussian_tiles_gpu (executor, job))
    cuv_gaussian_gpu (executor, job);
}

static void
multiply_band (const void *data, const CuvBand *band)
{
  const CuvWeighing job = *(const CuvWeighing *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.dst.width * job.dst.slots; i++)
      cuv_weighing_multiply_at (&job, i, y);
}

static void
divide_band (const void *data, const CuvBand *band)
{
  const CuvWeighing job = *(const CuvWeighing *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.dst.width * job.dst.slots; i++)
      cuv_weighing_divide_at (&job, i, y);
}

static void
weigh (CuvExecutor *executor, CuvWeighing job, bool divide)
{
  if (executor->on_gpu) {
    cuv_weigh_gpu (executor, &job, divide);
    return;
  }
  cuv_bands_run (executor,
      &(CuvBands){ divide ? divide_band : multiply_band, &job, job.dst.height,
          job.dst.width * job.dst.slots * CUV_WORK_OF_SCALAR });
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

static CuvGaussianTaps
plan_taps (
    const CuvExecutor *executor, CuvGaussianAxis axis, CuvGrid grid, int size, CuvBorderMode border)
{
  /* The GPU works in tiles, and gains nothing from a reach of less than a few of them. */
  enum { LEAST_GPU_REACH = 40 };
  const int reach = executor->on_gpu ? cuv_max (size, LEAST_GPU_REACH) : size;
  const int span = cuv_grid_span (grid);
  const int radius = axis.sigma > 0 ? cuv_ceil_div (axis.radius, span) : 0;

  if (radius <= reach)
    return (CuvGaussianTaps){ axis.sigma / span, radius, radius };
  return (CuvGaussianTaps){ axis.sigma / span, radius, reach, size, border };
}

void
cuv_gaussian (CuvExecutor *executor, const CuvGaussianParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  CuvGaussianJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];

    jobs[p] = (CuvGaussianJob){
      .x = plan_taps (executor, params->x, plane->grid_x, plane->width, params->border.mode),
      .y = plan_taps (executor, params->y, plane->grid_y, plane->height, params->border.mode),
      .border = cuv_plane_border (&params->border, plane),
      .src = *plane,
      .dst = dst->planes[p],
      .weights = cuv_weights_for (params->weights, plane),
    };
  }

  if (src->planes[0].type.depth == CUV_U8 && executor->tensor_cores) {
    cuv_gaussian_tensor_gpu (executor, jobs, src->n_planes);
    return;
  }
  if (executor->tensor_cores && cuv_gaussian_p010_gpu (executor, jobs, src->n_planes))
    return;
  for (int p = 0; p < src->n_planes; p++) {
    (params->weights ? blur_weighted : blur_plane) (executor, &jobs[p]);
    cuv_scratch_rewind (executor, mark);
  }
}
