/* Each row of the result is summed down, along whole rows of the source, and then across. */
#include "kernels/core/row.h"
#include "kernels/geometry/resize.h"

#include "kernels/core/bands.h"

#include <string.h>

/* For each sample of an axis, `taps` of these. */
typedef struct {
  int index;
  float weight;
} Tap;

static const Tap *
list_taps (CuvExecutor *executor, const CuvResizeAxis *axis, CuvMethod method, int size)
{
  Tap *taps = cuv_scratch (executor, sizeof (Tap) * axis->count * axis->taps), *tap = taps;

  for (int i = axis->first; taps && i < axis->first + axis->count; i++) {
    int index[CUV_METHOD_MAX_TAPS] = { 0 };
    double weight[CUV_METHOD_MAX_TAPS] = { 0 };

    if (method != CUV_METHOD_AREA)
      cuv_method_axis (
          method, CUV_BORDER_REPLICATE, cuv_resize_centre (axis, i), size, index, weight);
    for (int t = 0; t < axis->taps; t++, tap++) {
      if (method == CUV_METHOD_AREA)
        tap->weight = (float) cuv_resize_area_tap (axis, i, t, size, &tap->index);
      else
        *tap = (Tap){ index[t], (float) weight[t] };
    }
  }
  return taps;
}

/* A job with the taps of both its axes. */
typedef struct {
  const CuvResizeJob *job;
  const Tap *across, *down;
} Resizing;

static Resizing
list_both_axes (CuvExecutor *executor, const CuvResizeJob *job)
{
  Resizing self = { job, list_taps (executor, &job->x, job->src.method, job->src.plane.width) };

  self.down = list_taps (executor, &job->y, job->src.method, job->src.plane.height);
  return self;
}

static uint8_t *
picture_row (const CuvResizeJob *job, int y)
{
  return cuv_plane_row (&job->dst, job->y.first + y) + job->x.first * job->dst.step;
}

/* Inlined with a constant @bytes, each copy is one move. */
CUV_INLINE void
pick_as (size_t bytes, const Tap *taps, int count, const uint8_t *row, uint8_t *restrict out)
{
#pragma GCC unroll 4
  for (int x = 0; x < count; x++)
    memcpy (out + x * bytes, row + taps[x].index * bytes, bytes);
}

static void
nearest_band (const void *data, const CuvBand *band)
{
  const Resizing *self = data;
  const CuvResizeJob *job = self->job;
  const CuvPlane *src = &job->src.plane;
  const Tap *across = self->across, *down = self->down;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = cuv_plane_row (src, down[y].index);

    if (src->step == 1)
      pick_as (1, across, job->x.count, row, picture_row (job, y));
    else if (src->step == 2)
      pick_as (2, across, job->x.count, row, picture_row (job, y));
    else if (src->step == 3)
      pick_as (3, across, job->x.count, row, picture_row (job, y));
    else if (src->step == 4)
      pick_as (4, across, job->x.count, row, picture_row (job, y));
    else
      pick_as (src->step, across, job->x.count, row, picture_row (job, y));
  }
}

static void
resize_nearest (CuvExecutor *executor, const CuvResizeJob *job)
{
  const Resizing self = list_both_axes (executor, job);

  cuv_bands_run (
      executor, &(CuvBands){ nearest_band, &self, job->y.count, job->x.count * job->dst.step });
}

CUV_INLINE void
sum_down (CuvSampleType type, const CuvPlane *src, const Tap *taps, int n_taps, float *restrict sum)
{
  const int count = src->width * src->slots;

  for (int t = 0; t < n_taps; t++) {
    const uint8_t *restrict row = cuv_plane_row (src, taps[t].index);
    const float weight = taps[t].weight;

    for (int i = 0; i < count; i++)
      sum[i] = (t ? sum[i] : 0) + weight * cuv_sample_get_float (type, row, i);
  }
}

/* A pixel of three slots is summed as four, which is one vector. The next overwrites the spare. */
CUV_INLINE void
sum_across_as (int slots, int n_taps, int count, const Tap *restrict tap,
    const float *restrict line, float *restrict out)
{
  const int lanes = slots == 3 ? 4 : slots;

  for (int x = 0; x < count; x++, out += slots, tap += n_taps) {
    float sum[CUV_MAX_INTERLEAVED] = { 0 };

#pragma GCC unroll 4
    for (int t = 0; t < n_taps; t++) {
      const float *pixel = line + tap[t].index * slots;

#pragma GCC unroll 1
      for (int slot = 0; slot < lanes; slot++)
        sum[slot] += tap[t].weight * pixel[slot];
    }
    memcpy (out, sum, lanes * sizeof (float));
  }
}

CUV_INLINE void
sum_slots_across (
    int slots, const CuvResizeAxis *axis, const Tap *taps, const float *line, float *out)
{
  if (axis->taps == 2)
    sum_across_as (slots, 2, axis->count, taps, line, out);
  else if (axis->taps == 4)
    sum_across_as (slots, 4, axis->count, taps, line, out);
  else
    sum_across_as (slots, axis->taps, axis->count, taps, line, out);
}

CUV_VECTORIZED static void
sum_across (int slots, const CuvResizeAxis *axis, const Tap *taps, const float *line, float *out)
{
  if (slots == 1)
    sum_slots_across (1, axis, taps, line, out);
  else if (slots == 2)
    sum_slots_across (2, axis, taps, line, out);
  else if (slots == 3)
    sum_slots_across (3, axis, taps, line, out);
  else
    sum_slots_across (4, axis, taps, line, out);
}

/* Inlined with a constant @depth, the loops lose their switches on it. */
CUV_INLINE void
resize_row_as (CuvDepth depth, const CuvResizeJob *job, const Tap *across, const Tap *down,
    float *line, float *sums, uint8_t *restrict out)
{
  const CuvSampleType type = { depth, job->dst.type.bits, job->dst.type.shift, false };
  const int count = job->x.count * job->dst.slots;

  sum_down (type, &job->src.plane, down, job->y.taps, line);
  sum_across (job->dst.slots, &job->x, across, line, sums);
  for (int i = 0; i < count; i++) {
    if (depth == CUV_U8)
      out[i] = (uint8_t) cuv_round_within (sums[i], 0, UINT8_MAX);
    else
      cuv_sample_set (type, out, i, sums[i]);
  }
}

/* Scratch memory holds a line of the source and one of the result, each with a pixel to spare. */
CUV_VECTORIZED static void
floats_band (const void *data, const CuvBand *band)
{
  const Resizing *self = data;
  const CuvResizeJob *job = self->job;
  const CuvPlane *src = &job->src.plane;
  float *line = band->scratch, *sums = line + (src->width + 1) * src->slots;

  for (int y = band->first; y < band->end; y++) {
    const Tap *across = self->across, *down = self->down + y * job->y.taps;

    if (src->type.depth == CUV_U8)
      resize_row_as (CUV_U8, job, across, down, line, sums, picture_row (job, y));
    else if (src->type.depth == CUV_U16)
      resize_row_as (CUV_U16, job, across, down, line, sums, picture_row (job, y));
    else
      resize_row_as (src->type.depth, job, across, down, line, sums, picture_row (job, y));
  }
}

static void
resize_in_floats (CuvExecutor *executor, const CuvResizeJob *job)
{
  const CuvPlane *src = &job->src.plane;
  const Resizing self = list_both_axes (executor, job);
  const double taps = (double) src->width * job->y.taps + (double) job->x.count * job->x.taps;

  cuv_bands_run (executor,
      &(CuvBands){ floats_band, &self, job->y.count, taps * src->slots,
          .scratch_size = sizeof (float) * (src->width + 1 + job->x.count + 1) * src->slots });
}

/* Whether each sample is the mean of its own two along @axis. */
static bool
halves (const CuvResizeAxis *axis, int size)
{
  return axis->taps == 2 && axis->scale == 2 && axis->origin == 0.5 && 2 * axis->count == size;
}

CUV_INLINE void
halve_row_as (
    int slots, int count, const uint8_t *above, const uint8_t *below, uint8_t *restrict out)
{
  for (int x = 0; x < count; x++, above += 2 * slots, below += 2 * slots, out += slots) {
    for (int i = 0; i < slots; i++) {
      const uint16_t sum = above[i] + above[slots + i] + below[i] + below[slots + i];

      out[i] = (uint8_t) ((sum + 1 + (sum >> 2 & 1)) >> 2); /* half to even */
    }
  }
}

CUV_VECTORIZED static void
halve_band (const void *data, const CuvBand *band)
{
  const CuvResizeJob *job = data;
  const CuvPlane *src = &job->src.plane;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *above = cuv_plane_row (src, 2 * y), *below = above + src->stride;

    if (src->slots == 1)
      halve_row_as (1, job->x.count, above, below, picture_row (job, y));
    else if (src->slots == 2)
      halve_row_as (2, job->x.count, above, below, picture_row (job, y));
    else if (src->slots == 3)
      halve_row_as (3, job->x.count, above, below, picture_row (job, y));
    else
      halve_row_as (4, job->x.count, above, below, picture_row (job, y));
  }
}

/* The sum of cuv_resize_area_part() for a whole box. A box can be the whole frame, which takes
 * seconds, so this gives up between its rows if @executor is interrupted. */
static double
mean_of_box (const CuvExecutor *executor, const CuvResizeJob *job, int x, int y, int slot)
{
  enum { MANY_TAPS = 1024 }; /* beside which a look for an interrupt costs nothing */
  const CuvPlane *src = &job->src.plane;
  const bool large = job->x.taps * job->y.taps >= MANY_TAPS;
  double sum = 0;

  for (int j = 0, row; j < job->y.taps && !(large && cuv_executor_is_interrupted (executor)); j++) {
    const double down = cuv_resize_area_tap (&job->y, y, j, src->height, &row);

    for (int i = 0, column; i < job->x.taps; i++) {
      const double across = cuv_resize_area_tap (&job->x, x, i, src->width, &column);

      sum += down * across *
          cuv_sample_get (src->type, cuv_plane_row (src, row), column * src->slots + slot);
    }
  }
  return sum;
}

static void
doubles_band (const void *data, const CuvBand *band)
{
  const CuvResizeJob *job = data;

  for (int y = job->y.first + band->first; y < job->y.first + band->end; y++) {
    for (int x = job->x.first; x < job->x.first + job->x.count; x++) {
      if (job->src.method != CUV_METHOD_AREA) {
        cuv_interpolate (&job->src, cuv_resize_centre (&job->x, x), cuv_resize_centre (&job->y, y),
            cuv_plane_row (&job->dst, y) + x * job->dst.step);
        continue;
      }
      for (int slot = 0; slot < job->dst.slots; slot++)
        cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), x * job->dst.slots + slot,
            mean_of_box (band->executor, job, x, y, slot));
    }
  }
}

/* Doubles what it has filled. */
static void
fill_run (const CuvResizeJob *job, int left, int right, int y)
{
  uint8_t *first = cuv_plane_row (&job->dst, y) + left * job->dst.step;
  const int bytes = (right - left) * job->dst.step;

  if (bytes > 0)
    cuv_resize_fill (job, left, y);
  for (int done = job->dst.step; done < bytes; done *= 2)
    memcpy (first + done, first, cuv_min (done, bytes - done));
}

static void
bars_band (const void *data, const CuvBand *band)
{
  const CuvResizeJob *job = data;

  for (int y = band->first; y < band->end; y++) {
    const int shown = cuv_resize_shows (&job->y, y) ? job->x.count : 0;

    fill_run (job, 0, job->x.first, y);
    fill_run (job, job->x.first + shown, job->dst.width, y);
  }
}

void
cuv_resize_bars_cpu (CuvExecutor *executor, const CuvResizeJob *job)
{
  if (job->x.count < job->dst.width || job->y.count < job->dst.height)
    cuv_bands_run (
        executor, &(CuvBands){ bars_band, job, job->dst.height, cuv_plane_row_bytes (&job->dst) });
}

/* The path in floats sums a whole row of the source for each row of the result. That is waste if
 * the result is much narrower and has more rows, as it then needs few of those sums. */
static bool
skips_most_columns (const CuvResizeJob *job)
{
  enum { COLUMNS_PER_PIXEL = 64 }; /* that floats sum in the time that doubles make a pixel */
  const CuvPlane *src = &job->src.plane;

  return job->src.method != CUV_METHOD_AREA && job->y.count > src->height &&
      src->width > COLUMNS_PER_PIXEL * job->x.count;
}

void
cuv_resize_cpu (CuvExecutor *executor, const CuvResizeJob *job)
{
  const CuvPlane *src = &job->src.plane;

  cuv_resize_bars_cpu (executor, job);
  if (job->src.method == CUV_METHOD_NEAREST)
    resize_nearest (executor, job);
  else if (src->type.depth == CUV_U8 && halves (&job->x, src->width) &&
      halves (&job->y, src->height))
    cuv_bands_run (
        executor, &(CuvBands){ halve_band, job, job->y.count, 2 * cuv_plane_row_bytes (src) });
  else if (job->floats_suffice && !skips_most_columns (job))
    resize_in_floats (executor, job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ doubles_band, job, job->y.count,
            (double) job->x.count * src->slots * job->x.taps * job->y.taps * CUV_WORK_OF_DOUBLE });
}
