/* Each row of a scale's bands is made, split into its parts and put in a ring. That completes the
 * neighbours of the row above, which is then scored. */
#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"
#include "kernels/quality/adm_scale.h"

enum {
  LANES = 16,
  RING = 3,
  /* With rows of a fixed length, the compiler can tell that they do not overlap. */
  LENGTH = CUV_MAX_SIZE / 2 + LANES,
  WORK_PER_PLACE = 150,
};

typedef struct {
  float size[CUV_ADM_DETAILS][LENGTH], centre[LENGTH];
  float around[LENGTH]; /* begins one place early */
} PartRow;

typedef struct {
  PartRow parts[CUV_ADM_PARTS];
  float reference_cubes[CUV_ADM_DETAILS][LENGTH];
} SplitRow;

/* Rows begin at the left of the work area. */
typedef struct {
  int32_t down[2][2 * LENGTH]; /* low and high; these begin one sample early */
  int32_t low[LENGTH], details[2][CUV_ADM_DETAILS][LENGTH];
  SplitRow ring[RING];
  float cubes[CUV_ADM_DETAILS][LENGTH];
} Rows;

typedef struct {
  const CuvAdmScale *scale;
  uint64_t (*counts)[CUV_ADM_SUMS]; /* for each scored row */
} Job;

static bool
reads_luma (const CuvAdmScale *scale)
{
  return scale->low->type.depth == CUV_S16;
}

CUV_INLINE void
filter_down_as (CuvDepth depth, const CuvAdmScale *restrict scale, const CuvPlane *in, int y,
    Rows *restrict rows)
{
  const CuvSampleType type = { depth };
  const int32_t mask = depth == CUV_U16 ? (int32_t) scale->code_mask : -1;
  const int first = 2 * scale->work.x - 1, end = first + 2 * scale->work.width + 2;
  const int inner_end = cuv_min (end, in->width);
  const uint8_t *lines[4];

  for (int t = 0; t < 4; t++)
    lines[t] = cuv_plane_row (in, cuv_adm_mirror (2 * y - 1 + t, in->height));
  for (int x = cuv_max (first, 0); x < inner_end; x++) {
    int32_t s[4];

    for (int t = 0; t < 4; t++)
      s[t] = cuv_sample_get_integer (type, lines[t], x) & mask;
    for (int high = 0; high < 2; high++)
      rows->down[high][x - first] = cuv_adm_down (scale, depth, high, s[0], s[1], s[2], s[3]);
  }
  for (int high = 0; high < 2; high++) {
    rows->down[high][0] = rows->down[high][cuv_adm_mirror (first, in->width) - first];
    for (int x = inner_end; x < end; x++)
      rows->down[high][x - first] = rows->down[high][cuv_adm_mirror (x, in->width) - first];
  }
}

CUV_INLINE void
filter_across_as (
    bool is_finest, const CuvAdmScale *restrict scale, int picture, Rows *restrict rows)
{
  for (int x = 0; x < scale->work.width; x++) {
    int32_t bands[4];

    for (int b = 0; b < 4; b++) {
      const int32_t *s = &rows->down[b / 2][2 * x];

      bands[b] = cuv_adm_across (scale, is_finest, b % 2, s[0], s[1], s[2], s[3]);
    }
    rows->low[x] = bands[0];
    for (int i = 0; i < CUV_ADM_DETAILS; i++)
      rows->details[picture][i][x] = bands[1 + i];
  }
}

CUV_VECTORIZED static void
transform (const CuvAdmScale *restrict scale, int picture, int y, Rows *restrict rows)
{
  const CuvPlane *in = &scale->in[picture];

  if (in->type.depth == CUV_U8)
    filter_down_as (CUV_U8, scale, in, y, rows);
  else if (in->type.depth == CUV_U16)
    filter_down_as (CUV_U16, scale, in, y, rows);
  else if (in->type.depth == CUV_S16)
    filter_down_as (CUV_S16, scale, in, y, rows);
  else
    filter_down_as (CUV_S32, scale, in, y, rows);

  if (reads_luma (scale))
    filter_across_as (true, scale, picture, rows);
  else
    filter_across_as (false, scale, picture, rows);
}

CUV_VECTORIZED static void
store_low (const CuvPlane *plane, CuvRect work, int y, const int32_t *low)
{
  uint8_t *row = cuv_plane_row (plane, y);

  if (plane->type.depth == CUV_S32)
    memcpy ((int32_t *) row + work.x, low, sizeof *low * work.width);
  else
    for (int x = 0; x < work.width; x++)
      ((int16_t *) row)[work.x + x] = (int16_t) low[x];
}

CUV_INLINE void
split_as (bool is_finest, const CuvAdmScale *restrict scale,
    int32_t (*restrict details)[CUV_ADM_DETAILS][LENGTH], SplitRow *restrict out)
{
  for (int x = 0; x < scale->work.width; x++) {
    const bool is_aligned =
        cuv_adm_is_aligned (details[0][0][x], details[0][1][x], details[1][0][x], details[1][1][x]);
    float reference[CUV_ADM_DETAILS], distorted[CUV_ADM_DETAILS];
    CuvAdmPart parts[CUV_ADM_PARTS];

    for (int i = 0; i < CUV_ADM_DETAILS; i++) {
      reference[i] = details[0][i][x];
      distorted[i] = details[1][i][x];
      out->reference_cubes[i][x] = cuv_adm_reference_cube (scale, is_finest, reference[i]);
    }
    cuv_adm_split (scale, is_finest, is_aligned, reference, distorted, parts);
    for (int p = 0; p < CUV_ADM_PARTS; p++) {
      for (int i = 0; i < CUV_ADM_DETAILS; i++)
        out->parts[p].size[i][x] = parts[p].size[i];
      out->parts[p].around[x + 1] = parts[p].around;
      out->parts[p].centre[x] = parts[p].centre;
    }
  }
}

/* A scored place is at an end of the work area only if that is an edge of the bands. */
CUV_VECTORIZED static void
split (const CuvAdmScale *restrict scale, int32_t (*restrict details)[CUV_ADM_DETAILS][LENGTH],
    SplitRow *restrict out)
{
  if (reads_luma (scale))
    split_as (true, scale, details, out);
  else
    split_as (false, scale, details, out);
  for (PartRow *part = out->parts; part < out->parts + CUV_ADM_PARTS; part++) {
    part->around[0] = part->around[2];
    part->around[scale->work.width + 1] = part->around[scale->work.width];
  }
}

/* @masks are the other part, in the rows above, here and below. */
CUV_VECTORIZED static void
mask (const CuvAdmScale *restrict scale, const PartRow *part, const PartRow *const *masks,
    float (*restrict cubes)[LENGTH])
{
  const float *above = masks[0]->around, *beside = masks[1]->around, *below = masks[2]->around,
              *centre = masks[1]->centre;

  for (int x = 0; x < scale->work.width; x++) {
    const float threshold = above[x] + above[x + 1] + above[x + 2] + beside[x] + centre[x] +
        beside[x + 2] + below[x] + below[x + 1] + below[x + 2];

    for (int i = 0; i < CUV_ADM_DETAILS; i++)
      cubes[i][x] = cuv_adm_masked_cube (scale, i, part->size[i][x], threshold);
  }
}

CUV_VECTORIZED static double
add_up (const float *values, int count)
{
  float lanes[LANES] = { 0 };
  double sum = 0;

  for (; count >= LANES; count -= LANES, values += LANES)
    for (int i = 0; i < LANES; i++)
      lanes[i] += values[i];
  for (int i = 0; i < LANES; i++)
    sum += lanes[i];
  for (int i = 0; i < count; i++)
    sum += values[i];
  return sum;
}

static SplitRow *
ring_row (Rows *rows, int y)
{
  return &rows->ring[(y + RING) % RING];
}

static void
score_row (const CuvAdmScale *scale, int y, Rows *rows, uint64_t *counts)
{
  SplitRow *own = ring_row (rows, y);

  memset (counts, 0, sizeof *counts * CUV_ADM_SUMS);
  for (int term = 0; term < CUV_ADM_TERMS; term++) {
    float (*cubes)[LENGTH] = term == CUV_ADM_REFERENCE ? own->reference_cubes : rows->cubes;

    if (term == CUV_ADM_ADDED && !scale->impairment)
      continue;
    if (term != CUV_ADM_REFERENCE) {
      const PartRow *masks[] = { &ring_row (rows, y - 1)->parts[!term], &own->parts[!term],
        &ring_row (rows, y + 1)->parts[!term] };

      mask (scale, &own->parts[term], masks, cubes);
    }
    for (int i = 0, sum = term * CUV_ADM_DETAILS; i < CUV_ADM_DETAILS; i++, sum++)
      counts[sum] = cuv_adm_count (
          scale, sum, add_up (cubes[i] + scale->scored.x - scale->work.x, scale->scored.width));
  }
}

static bool
has_row (CuvRect rect, int y)
{
  return y >= rect.y && y < rect.y + rect.height;
}

static void
run_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const CuvAdmScale *scale = job->scale;
  Rows *rows = band->scratch;

  for (int row = band->first; row < band->end; row++) {
    const int y = scale->work.y + row, mirrored = cuv_adm_mirror (y, scale->low->height);
    const bool is_kept = row >= band->first_kept;

    if (!has_row (scale->work, mirrored))
      continue;
    for (int p = 0; p < 2; p++) {
      transform (scale, p, mirrored, rows);
      if (is_kept && y == mirrored && scale->low[p].data)
        store_low (&scale->low[p], scale->work, y, rows->low);
    }
    split (scale, rows->details, ring_row (rows, y));
    if (is_kept && has_row (scale->scored, y - 1))
      score_row (scale, y - 1, rows, job->counts[y - 1 - scale->scored.y]);
  }
}

void
cuv_adm_cpu (CuvExecutor *executor, const CuvAdmScale *scales, CuvAdmSums *sums)
{
  Job job = { .counts = cuv_scratch (executor, sizeof *job.counts * scales->scored.height) };

  memset (sums, 0, sizeof *sums);
  for (int level = 0; level < CUV_ADM_SCALES; level++) {
    const CuvAdmScale *scale = job.scale = &scales[level];

    if (!cuv_bands_run (executor,
            &(CuvBands){ run_band, &job, scale->work.height + 1, WORK_PER_PLACE * scale->work.width,
                .scratch_size = sizeof (Rows), .lead_rows = RING - 1 }))
      return;
    for (int y = 0; y < scale->scored.height; y++)
      for (int sum = 0; sum < CUV_ADM_SUMS; sum++)
        sums->cubes[level][sum / CUV_ADM_DETAILS][sum % CUV_ADM_DETAILS] +=
            cuv_adm_row_worth (&scale->units, sum, job.counts[y][sum]);
  }
}
