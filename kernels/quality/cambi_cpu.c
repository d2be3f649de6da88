#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/quality/cambi_job.h"

enum {
  FLAT_SIDE = 2 * CUV_CAMBI_FLAT_RADIUS + 1,
  /* Runs of equal pixels are often short, so loops over them take whole vectors and overshoot. */
  LANES = 16,
};

typedef struct {
  const CuvCambiJob *job;
  CuvPlane values; /* at the encode's size, not yet marked */
} Marking;

/* Repeats the last value once more. */
CUV_VECTORIZED static void
read_values (const CuvCambiJob *job, int y, uint16_t *restrict values)
{
  const uint8_t *bytes = cuv_plane_row (&job->luma, job->rows[y]);
  const uint16_t *words = (const uint16_t *) bytes;
  const CuvSampleType type = job->luma.type;
  const int width = job->marked.width;

  if (width != job->luma.width)
    for (int x = 0; x < width; x++)
      values[x] = type.depth == CUV_U8 ? bytes[job->columns[x]] : words[job->columns[x]];
  else if (type.depth == CUV_U8)
    for (int x = 0; x < width; x++)
      values[x] = bytes[x];
  else
    memcpy (values, words, sizeof *words * width);
  for (int x = 0; x < width; x++)
    values[x] = cuv_cambi_value (type, values[x]);
  values[width] = values[width - 1];
}

CUV_VECTORIZED static void
read_band (const void *data, const CuvBand *band)
{
  const Marking *marking = data;
  const CuvCambiJob *job = marking->job;
  const int width = job->marked.width;
  uint16_t *upper = band->scratch, *lower = upper + width + 1;

  for (int y = band->first; y < band->end; y++) {
    uint16_t *values = cuv_cambi_row (&marking->values, y);

    read_values (job, y, job->undithers ? upper : values);
    if (!job->undithers)
      continue;
    read_values (job, cuv_min (y + 1, job->marked.height - 1), lower);
    for (int x = 0; x < width; x++)
      values[x] = (uint16_t) (upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) / 4;
    values[width] = values[width - 1];
  }
}

CUV_INLINE void
count_even (const Marking *marking, int y, int sign, uint8_t *restrict counts)
{
  const int width = marking->job->marked.width, height = marking->values.height;

  if (y < 0 || y >= height)
    return;

  const uint16_t *row = cuv_cambi_row (&marking->values, y),
                 *below = cuv_cambi_row (&marking->values, cuv_min (y + 1, height - 1));
  for (int x = 0; x < width; x++)
    counts[x] += sign * ((row[x] == row[x + 1]) & (row[x] == below[x]));
}

/* Scratch memory has the count of even pixels in each column of the 7 rows, between zeros. */
CUV_VECTORIZED static void
mark_band (const void *data, const CuvBand *band)
{
  const Marking *marking = data;
  const int width = marking->job->marked.width;
  const uint8_t most_even = marking->job->most_even;
  uint8_t *counts = band->scratch;

  if (band->first == band->first_kept - (FLAT_SIDE - 1))
    memset (counts, 0, width + FLAT_SIDE);
  for (int y = band->first; y < band->end; y++) {
    count_even (marking, y + CUV_CAMBI_FLAT_RADIUS, 1, counts + CUV_CAMBI_FLAT_RADIUS);
    if (y < band->first_kept)
      continue;

    const uint16_t *values = cuv_cambi_row (&marking->values, y);
    uint16_t *restrict marked = cuv_cambi_row (&marking->job->marked, y);
    for (int x = 0; x < width; x++) {
      uint8_t even = 0;

      for (int i = 0; i < FLAT_SIDE; i++)
        even += counts[x + i];
      marked[x] = values[x] | (even > most_even ? 0 : CUV_CAMBI_TEXTURED);
    }
    count_even (marking, y - CUV_CAMBI_FLAT_RADIUS, -1, counts + CUV_CAMBI_FLAT_RADIUS);
  }
}

CUV_INLINE void
scale_inside (const CuvCambiScale *scale, int y, int step)
{
  const uint16_t *row = cuv_cambi_row (&scale->source, y * step);
  uint16_t *restrict modes = cuv_cambi_row (&scale->plane, y);
  const ptrdiff_t pitch = scale->source.stride / 2 * step;
  const int last = scale->plane.width - 1;

  for (int x = 1; x < last; x++)
    modes[x] = cuv_cambi_mode_around (row, pitch, (x - 1) * step, x * step, (x + 1) * step);
}

CUV_VECTORIZED static void
scale_band (const void *data, const CuvBand *band)
{
  const CuvCambiScale *scale = data;
  const int last = scale->plane.width - 1;

  for (int y = band->first; y < band->end; y++) {
    if (y == 0 || y == scale->plane.height - 1)
      for (int x = 1; x < last; x++)
        cuv_cambi_scale_at (scale, x, y);
    else if (scale->step == 1)
      scale_inside (scale, y, 1);
    else
      scale_inside (scale, y, 2);
    cuv_cambi_scale_at (scale, 0, y);
    cuv_cambi_scale_at (scale, last, y);
  }
}

typedef struct {
  const CuvCambiJob *job;
  const CuvPlane *plane;
  int darkest, brightest; /* of the values that can have banding */
  int pitch;              /* of a value's counts */
  uint64_t *bins;
} Counting;

/* A thread's scratch memory. */
typedef struct {
  uint64_t bins[CUV_CAMBI_BINS];
  /* For each value within a step of those that can have banding, a row that says how many pixels
   * have it in the window around each column. The rows begin a radius left of the picture. */
  uint16_t counts[];
} Windows;

static size_t
counts_size (const Counting *counting)
{
  return sizeof (uint16_t) * counting->pitch *
      (counting->brightest - counting->darkest + CUV_CAMBI_NEAR_VALUES);
}

/* The counts that a run of equal pixels adds to the windows rise, stay level and fall. */
CUV_INLINE void
count_run (const Counting *counting, Windows *windows, int value, int x, int length, int16_t sign)
{
  const int first = counting->darkest - CUV_CAMBI_STEPS, window = 2 * counting->job->radius + 1;

  if (value < first || value > counting->brightest + CUV_CAMBI_STEPS)
    return;

  uint16_t *counts = windows->counts + (value - first) * counting->pitch + x;
  const int16_t level = cuv_min (length, window), end = length + window;
  for (int done = 0; done < end - 1; done += LANES) {
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++) {
      const int16_t rising = done + i + 1, falling = end - rising;
      const int16_t slope = rising < falling ? rising : falling;
      const int16_t count = slope < level ? slope : level;

      counts[done + i] += sign * (count > 0 ? count : 0);
    }
  }
}

/* Moves the windows down a row. A row that is outside the picture is NULL. */
CUV_VECTORIZED static void
slide (
    const Counting *counting, Windows *windows, const uint16_t *leaving, const uint16_t *entering)
{
  const int width = counting->plane->width;

  for (int x = 0, end = 0; x < width; x = end) {
    const int lost = leaving ? leaving[x] : CUV_CAMBI_TEXTURED,
              gained = entering ? entering[x] : CUV_CAMBI_TEXTURED;

    end = x + 1;
    if (lost == gained || (lost & gained & CUV_CAMBI_TEXTURED))
      continue;
    while (
        end < width && (!leaving || leaving[end] == lost) && (!entering || entering[end] == gained))
      end++;
    count_run (counting, windows, lost, x, end - x, -1);
    count_run (counting, windows, gained, x, end - x, 1);
  }
}

CUV_INLINE void
measure_run (const Counting *counting, Windows *windows, int value, int x, int length)
{
  const CuvCambiJob *job = counting->job;
  const ptrdiff_t pitch = counting->pitch;
  const uint16_t *counts = windows->counts + (value - counting->darkest) * pitch + job->radius + x;
  float weights[CUV_CAMBI_STEPS];

  cuv_cambi_weigh (job->visibility, value, weights);
  for (int done = 0; done < length; done += LANES) {
    int banding[LANES];

    for (int i = 0; i < LANES; i++) {
      int near[CUV_CAMBI_NEAR_VALUES];

      for (int v = 0; v < CUV_CAMBI_NEAR_VALUES; v++)
        near[v] = counts[v * pitch + done + i];
      banding[i] = cuv_cambi_banding (near, weights, job->unit);
    }
    for (int i = 0; i < cuv_min (LANES, length - done); i++)
      if (banding[i] > 0)
        windows->bins[banding[i] >> CUV_CAMBI_REMAINDER_BITS] +=
            cuv_cambi_bin_entry (banding[i], CUV_CAMBI_COUNT_BITS);
  }
}

static const uint16_t *
row_within (const CuvPlane *plane, int y)
{
  return y >= 0 && y < plane->height ? cuv_cambi_row (plane, y) : NULL;
}

CUV_VECTORIZED static void
measure_band (const void *data, const CuvBand *band)
{
  const Counting *counting = data;
  const CuvPlane *plane = counting->plane;
  const int radius = counting->job->radius;
  Windows *windows = band->scratch;

  if (band->first == band->first_kept - 2 * radius)
    memset (windows->counts, 0, counts_size (counting));
  for (int y = band->first; y < band->end; y++) {
    slide (counting, windows, y > band->first_kept ? row_within (plane, y - radius - 1) : NULL,
        row_within (plane, y + radius));
    if (y < band->first_kept)
      continue;

    const uint16_t *row = cuv_cambi_row (plane, y);
    for (int x = 0, end = 0; x < plane->width; x = end) {
      end = x + 1;
      if (row[x] < counting->darkest || row[x] > counting->brightest)
        continue;
      while (end < plane->width && row[end] == row[x])
        end++;
      measure_run (counting, windows, row[x], x, end - x);
    }
  }
}

static void
clear_bins (const void *data, void *scratch)
{
  Windows *windows = scratch;

  memset (windows->bins, 0, sizeof windows->bins);
}

static void
collect_bins (const void *data, const void *scratch)
{
  const Counting *counting = data;
  const Windows *windows = scratch;

  for (int i = 0; i < CUV_CAMBI_BINS; i++)
    counting->bins[i] += windows->bins[i];
}

static double
measure_scale (CuvExecutor *executor, const CuvCambiJob *job, const CuvCambiScale *scale)
{
  const CuvPlane *plane = &scale->plane;
  const int brightest = job->visibility->brightest[CUV_CAMBI_STEPS - 1];
  uint64_t bins[CUV_CAMBI_BINS] = { 0 }, sum = 0;
  const Counting counting = { job, plane,
    .darkest = cuv_min (job->visibility->darkest[CUV_CAMBI_STEPS - 1], brightest), brightest,
    .pitch = plane->width + 2 * job->radius + LANES, bins };

  cuv_bands_run (executor,
      &(CuvBands){ measure_band, &counting, plane->height, CUV_WORK_OF_SCALAR * plane->width,
          .scratch_size = sizeof (Windows) + counts_size (&counting), .lead_rows = 2 * job->radius,
          .prepare = clear_bins, .collect = collect_bins });
  for (int i = CUV_CAMBI_BINS - 1, wanted = scale->worst; i >= 0; i--) {
    sum += cuv_cambi_bin_sum (bins[i], i, wanted);
    wanted -= cuv_cambi_bin_count (bins[i]);
  }
  return cuv_cambi_mean (scale, sum);
}

void
cuv_cambi_cpu (CuvExecutor *executor, const CuvCambiJob *job, CuvCambiSums *sums)
{
  enum { PASS_WORK = 8 };
  const int width = job->marked.width, height = job->marked.height;
  Marking marking = { job, cuv_plane_shape (width + 1, height, 1, CUV_U16) };

  if (!cuv_scratch_plane (executor, &marking.values))
    return;
  cuv_bands_run (executor,
      &(CuvBands){ read_band, &marking, height, PASS_WORK * width,
          .scratch_size = 2 * sizeof (uint16_t) * (width + 1) });
  cuv_bands_run (executor,
      &(CuvBands){ mark_band, &marking, height, PASS_WORK * width,
          .scratch_size = width + FLAT_SIDE, .lead_rows = FLAT_SIDE - 1 });
  for (int s = 0; s < CUV_CAMBI_SCALES; s++) {
    const CuvCambiScale *scale = &job->scales[s];

    cuv_bands_run (executor,
        &(CuvBands){ scale_band, scale, scale->plane.height, PASS_WORK * scale->plane.width });
    sums->means[s] = measure_scale (executor, job, scale);
  }
}
