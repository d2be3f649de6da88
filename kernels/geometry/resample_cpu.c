/* Each row of the result is summed down in floats, along whole rows of the source, and then across.
 * What floats cannot hold, and what is better taken across first, goes through a plane of doubles.
 */
#include "kernels/geometry/resample.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"

enum { MAX_FLOAT_TAPS = 256 }; /* longer sums in floats could lose a 16-bit code value */

typedef float Four __attribute__ ((vector_size (16), aligned (4), may_alias));

typedef struct {
  const CuvResampleJob *job;
  CuvWindowTable across, down;
} Resampling;

/* Adds @n_rows rows from @row on to @sum. Several at a time save loads and stores of the sum. */
CUV_INLINE void
add_rows (CuvSampleType type, int n_rows, const CuvPlane *src, const uint8_t *restrict row,
    const float *restrict weights, float *restrict sum)
{
  const int count = src->width * src->slots;
  const ptrdiff_t stride = src->stride;

  for (int i = 0; i < count; i++) {
    float part = sum[i];

#pragma GCC unroll 4
    for (int t = 0; t < n_rows; t++)
      part += weights[t] * cuv_sample_get_float (type, row + t * stride, i);
    sum[i] = part;
  }
}

/* A vector holds four pixels of one slot, two of two, or one of three or four. A pixel of three
 * slots is stored as four, and the next pixel overwrites the spare. */
CUV_INLINE void
sum_across_as (int slots, const CuvWindowTable *table, int count, const float *restrict line,
    float *restrict out)
{
  const int each = 4 / slots;
  const float *weights = table->weights;

  for (int x = 0; x < count; x++, weights += table->taps, out += slots) {
    const CuvWindow window = table->windows[x];
    const float *pixels = line + window.first * slots;
    Four sum = { 0 };
    int t = 0;

    for (; t + each <= window.count; t += each) {
      const float *w = weights + t;
      const Four samples = *(const Four *) (pixels + t * slots);

      if (slots == 1)
        sum += samples * *(const Four *) w;
      else if (slots == 2)
        sum += samples * (Four){ w[0], w[0], w[1], w[1] };
      else
        sum += samples * w[0];
    }
    if (slots > 2) {
      *(Four *) out = sum;
      continue;
    }
    for (int slot = 0; slot < slots; slot++) {
      float total = slots == 1 ? (sum[0] + sum[2]) + (sum[1] + sum[3]) : sum[slot] + sum[slot + 2];

      for (int rest = 0; rest < each - 1 && t + rest < window.count; rest++)
        total += weights[t + rest] * pixels[(t + rest) * slots + slot];
      out[slot] = total;
    }
  }
}

CUV_VECTORIZED static void
sum_across (int slots, const CuvWindowTable *table, int count, const float *line, float *out)
{
  if (slots == 1)
    sum_across_as (1, table, count, line, out);
  else if (slots == 2)
    sum_across_as (2, table, count, line, out);
  else if (slots == 3)
    sum_across_as (3, table, count, line, out);
  else
    sum_across_as (4, table, count, line, out);
}

/* Inlined with a constant @depth, the loops lose their switches on it. */
CUV_INLINE void
sum_down_as (
    CuvDepth depth, const CuvPlane *src, CuvWindow window, const float *weights, float *line)
{
  const CuvSampleType type = { depth, src->type.bits, src->type.shift, false };
  int t = 0;

  memset (line, 0, sizeof (float) * (src->width + 1) * src->slots);
  for (; t + 4 <= window.count; t += 4)
    add_rows (type, 4, src, cuv_plane_row (src, window.first + t), weights + t, line);
  for (; t < window.count; t++)
    add_rows (type, 1, src, cuv_plane_row (src, window.first + t), weights + t, line);
}

CUV_VECTORIZED static void
sum_down (const CuvPlane *src, CuvWindow window, const float *weights, float *line)
{
  if (src->type.depth == CUV_U8)
    sum_down_as (CUV_U8, src, window, weights, line);
  else if (src->type.depth == CUV_U16)
    sum_down_as (CUV_U16, src, window, weights, line);
  else if (src->type.depth == CUV_S16)
    sum_down_as (CUV_S16, src, window, weights, line);
  else
    sum_down_as (CUV_F32, src, window, weights, line);
}

/* The memory holds a line of the source and one of the result, each with a pixel to spare. */
size_t
cuv_resample_row_floats (const CuvPlane *src, int width)
{
  return (size_t) (src->width + 1 + width + 1) * src->slots;
}

const float *
cuv_resample_row (const CuvPlane *src, CuvWindow down, const float *weights,
    const CuvWindowTable *across, int width, float *memory)
{
  float *sums = memory + (src->width + 1) * src->slots;

  sum_down (src, down, weights, memory);
  sum_across (src->slots, across, width, memory, sums);
  return sums;
}

CUV_INLINE void
make_row_as (CuvDepth depth, const Resampling *self, int y, float *memory)
{
  const CuvPlane *src = &self->job->src, *dst = &self->job->dst;
  const CuvSampleType type = { depth, src->type.bits, src->type.shift, false };
  const int count = dst->width * dst->slots;
  const float *sums = cuv_resample_row (src, self->down.windows[y],
      (const float *) self->down.weights + y * self->down.taps, &self->across, dst->width, memory);
  uint8_t *restrict out = cuv_plane_row (dst, y);

  for (int i = 0; i < count; i++) {
    if (depth == CUV_F32)
      ((float *) out)[i] = sums[i];
    else
      cuv_sample_set_integer (type, out, i,
          cuv_round_within (sums[i], cuv_sample_lowest (type), cuv_sample_highest (type)));
  }
}

CUV_VECTORIZED static void
floats_band (const void *data, const CuvBand *band)
{
  const Resampling *self = data;
  const CuvDepth depth = self->job->src.type.depth;

  for (int y = band->first; y < band->end; y++) {
    if (depth == CUV_U8)
      make_row_as (CUV_U8, self, y, band->scratch);
    else if (depth == CUV_U16)
      make_row_as (CUV_U16, self, y, band->scratch);
    else if (depth == CUV_S16)
      make_row_as (CUV_S16, self, y, band->scratch);
    else
      make_row_as (CUV_F32, self, y, band->scratch);
  }
}

static void
resample_in_floats (CuvExecutor *executor, const CuvResampleJob *job)
{
  const CuvPlane *src = &job->src, *dst = &job->dst;
  const double taps = (double) src->width * job->y.taps + (double) dst->width * job->x.taps;
  Resampling self = { job, cuv_window_table (executor, &job->x, CUV_F32) };

  self.down = cuv_window_table (executor, &job->y, CUV_F32);
  cuv_bands_run (executor,
      &(CuvBands){ floats_band, &self, dst->height, taps * src->slots,
          .scratch_size = sizeof (float) * cuv_resample_row_floats (src, dst->width) });
}

static void
doubles_across (const CuvResamplePass *pass, int y, double *line, double *sums)
{
  const int slots = pass->src.slots;

  cuv_row_read (&pass->src, y, line);
  for (int x = 0; x < pass->dst.width; x++) {
    const CuvWindow window = pass->table.windows[x];
    const double *weights = (const double *) pass->table.weights + x * pass->table.taps;

    for (int slot = 0; slot < slots; slot++) {
      double sum = 0;

      for (int t = 0; t < window.count; t++)
        sum += weights[t] * line[(window.first + t) * slots + slot];
      sums[x * slots + slot] = sum;
    }
  }
}

static void
doubles_down (const CuvResamplePass *pass, int y, double *line, double *sums)
{
  const CuvWindow window = pass->table.windows[y];
  const double *weights = (const double *) pass->table.weights + y * pass->table.taps;
  const int count = pass->dst.width * pass->dst.slots;

  memset (sums, 0, sizeof (double) * count);
  for (int t = 0; t < window.count; t++) {
    cuv_row_read (&pass->src, window.first + t, line);
    cuv_row_add (sums, line, weights[t], count);
  }
}

static void
doubles_band (const void *data, const CuvBand *band)
{
  const CuvResamplePass *pass = data;
  double *line = band->scratch, *sums = line + pass->src.width * pass->src.slots;

  for (int y = band->first; y < band->end; y++) {
    (pass->across ? doubles_across : doubles_down) (pass, y, line, sums);
    cuv_row_write (&pass->dst, y, sums);
  }
}

static void
resample_in_doubles (CuvExecutor *executor, const CuvResampleJob *job)
{
  CuvResamplePass passes[2];

  if (!cuv_resample_split (executor, job, cuv_resample_starts_across (job), CUV_F64, passes))
    return;
  for (const CuvResamplePass *pass = passes; pass < passes + 2; pass++) {
    const CuvPlane *dst = &pass->dst;

    cuv_bands_run (executor,
        &(CuvBands){ doubles_band, pass, dst->height,
            (double) dst->width * dst->slots * pass->table.taps * CUV_WORK_OF_DOUBLE,
            .scratch_size = sizeof (double) * (pass->src.width + dst->width) * dst->slots });
  }
}

void
cuv_resample_cpu (CuvExecutor *executor, const CuvResampleJob *job)
{
  const CuvSampleType type = job->src.type;
  const bool floats_suffice = type.depth != CUV_S32 &&
      (type.bits <= 10 || cuv_max (job->x.taps, job->y.taps) <= MAX_FLOAT_TAPS);

  if (floats_suffice && !cuv_resample_starts_across (job))
    resample_in_floats (executor, job);
  else
    resample_in_doubles (executor, job);
}
