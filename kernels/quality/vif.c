#include "kernels/quality/vif.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/quality/vif_job.h"

/* The CPU works in tiles, so that the rows under a filter stay in its first cache. A double holds
 * the product of the terms of a tile's column. */
enum {
  HALO = CUV_VIF_MOST_RADIUS,
  PITCH = 256,
  TILE_WIDTH = PITCH - 2 * HALO,
  TILE_HEIGHT = 32,
  TILE_AREA = TILE_WIDTH * TILE_HEIGHT,
  VECTOR = 16, /* loops go on to a multiple of this, so that they have no slow tail */
};

typedef struct {
  uint32_t samples[CUV_VIF_PICTURES][(TILE_HEIGHT + 2 * HALO) * PITCH];
  uint32_t products[(TILE_HEIGHT + 2 * HALO) * PITCH];
  uint32_t line[PITCH];
  uint32_t moments[CUV_VIF_MOMENTS * TILE_AREA];
} Workspace;

typedef struct {
  double kept, total;
} Bits;

typedef struct {
  const CuvVifJob *job;
  int tiles_across;
  Bits *tiles;
} Scoring;

/* Reads @tile and what the filter reaches around it. The tile's corner lands at (HALO, HALO). */
CUV_INLINE void
read_tile (
    const CuvPlane *plane, bool is_bytes, CuvRect tile, int radius, uint32_t *restrict samples)
{
  const CuvSampleType type = plane->type;
  const int left = tile.x - HALO, width = plane->width;
  const int length = cuv_round_up (tile.width, VECTOR) + 2 * HALO;
  const int first = cuv_max (-left, 0), end = cuv_min (length, width - left);

  for (int y = -radius; y < tile.height + radius; y++) {
    const uint8_t *row = cuv_plane_row (plane, cuv_mirror_once (tile.y + y, plane->height));
    uint32_t *to = samples + (HALO + y) * PITCH;

    for (int i = 0; i < first; i++)
      to[i] = cuv_wide_sample (type, is_bytes, row, cuv_mirror_once (left + i, width));
    for (int i = first; i < end; i++)
      to[i] = cuv_wide_sample (type, is_bytes, row, left + i);
    for (int i = end; i < length; i++)
      to[i] = cuv_wide_sample (type, is_bytes, row, cuv_mirror_once (left + i, width));
  }
}

CUV_INLINE void
filter_moment (Workspace *space, int scale, int moment, bool is_bytes, CuvRect tile)
{
  const int radius = cuv_vif_radius (scale), width = cuv_round_up (tile.width, VECTOR);
  const uint32_t *values = moment < CUV_VIF_XX ? space->samples[moment] : space->products;

  /* The products of bytes have no low half, and their weighted sum needs no rounding. */
  const bool is_short = moment >= CUV_VIF_XX && is_bytes;

  for (int y = HALO - radius; moment >= CUV_VIF_XX && y < HALO + tile.height + radius; y++)
    for (int i = y * PITCH; i < y * PITCH + width + 2 * HALO; i++)
      space->products[i] = cuv_vif_moment (moment, space->samples[0][i], space->samples[1][i]) >>
          (is_short ? 16 : 0);

  for (int y = 0; y < tile.height; y++) {
    const uint32_t *row = values + (HALO + y) * PITCH;

    for (int x = 0; x < width + 2 * HALO; x++)
      space->line[x] = is_short ? cuv_vif_weigh (scale, row + x, PITCH, 0) :
                                  cuv_vif_filter_down (scale, moment, row + x, PITCH);
    for (int x = 0; x < width; x++)
      space->moments[moment * TILE_AREA + y * TILE_WIDTH + x] =
          cuv_vif_filter_across (scale, moment, space->line + HALO + x);
  }
}

CUV_INLINE void
halve_tile (Workspace *space, int next_scale, int picture, CuvRect tile, const CuvPlane *halved)
{
  for (int y = 0; y < tile.height / 2; y++) {
    const uint32_t *row = space->samples[picture] + (HALO + 2 * y) * PITCH;
    uint16_t *to = (uint16_t *) cuv_plane_row (halved, tile.y / 2 + y) + tile.x / 2;

    for (int x = 0; x < cuv_round_up (tile.width, VECTOR) + 2 * HALO; x++)
      space->line[x] = cuv_vif_mean (next_scale, row + x, PITCH);
    for (int x = 0; x < tile.width / 2; x++)
      to[x] = cuv_vif_mean (next_scale, space->line + HALO + 2 * x, 1);
  }
}

/* @scale and @is_bytes are constants, so that the filters are unrolled and vectorised. */
CUV_INLINE void
filter_tile (const CuvVifJob *job, int scale, bool is_bytes, CuvRect tile, Workspace *space)
{
  for (int p = 0; p < CUV_VIF_PICTURES; p++) {
    read_tile (&job->pictures[p], is_bytes, tile, cuv_vif_radius (scale), space->samples[p]);
    if (scale < CUV_VIF_LAST_SCALE)
      halve_tile (space, scale + 1, p, tile, &job->halved[p]);
  }
#pragma GCC unroll 5
  for (int moment = 0; moment < CUV_VIF_MOMENTS; moment++)
    filter_moment (space, scale, moment, is_bytes, tile);
}

CUV_INLINE Bits
score_tile (const uint32_t *moments, CuvRect tile, float gain_limit)
{
  double sources[TILE_WIDTH], shares[TILE_WIDTH];
  float flats[TILE_WIDTH];
  Bits bits = { 0 };

  for (int x = 0; x < TILE_WIDTH; x++) {
    sources[x] = shares[x] = 1;
    flats[x] = 0;
  }
  for (int y = 0; y < tile.height; y++) {
    for (int x = 0; x < tile.width; x++) {
      const CuvVifTerms terms =
          cuv_vif_terms (cuv_vif_spread (moments + y * TILE_WIDTH + x, TILE_AREA), gain_limit);

      sources[x] *= terms.source;
      shares[x] *= terms.signal / terms.noise;
      flats[x] += terms.flat;
    }
  }
  for (int x = 0; x < tile.width; x++) {
    bits.kept += log2 (shares[x]) + flats[x];
    bits.total += log2 (sources[x]);
  }
  return bits;
}

CUV_INLINE Bits
score_tile_rounded (const uint32_t *moments, CuvRect tile, float gain_limit)
{
  CuvVifTerms terms[TILE_WIDTH];
  Bits bits = { 0 };

  for (int y = 0; y < tile.height; y++) {
    for (int x = 0; x < tile.width; x++)
      terms[x] =
          cuv_vif_terms (cuv_vif_spread (moments + y * TILE_WIDTH + x, TILE_AREA), gain_limit);
    for (int x = 0; x < tile.width; x++) {
      bits.kept += cuv_vif_rounded_kept (terms[x]);
      bits.total += cuv_vif_rounded_log (terms[x].source);
    }
  }
  return bits;
}

CUV_VECTORIZED static void
score_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvVifJob *job = scoring->job;
  const CuvRect frame = { 0, 0, job->pictures->width, job->pictures->height };
  Workspace *space = band->scratch;

  for (int i = band->first; i < band->end; i++) {
    const CuvRect tile = cuv_rect_intersect (frame,
        (CuvRect){ i % scoring->tiles_across * TILE_WIDTH, i / scoring->tiles_across * TILE_HEIGHT,
            TILE_WIDTH, TILE_HEIGHT });

    if (job->pictures->type.depth == CUV_U8)
      filter_tile (job, 0, true, tile, space);
    else if (job->scale == 0)
      filter_tile (job, 0, false, tile, space);
    else if (job->scale == 1)
      filter_tile (job, 1, false, tile, space);
    else if (job->scale == 2)
      filter_tile (job, 2, false, tile, space);
    else
      filter_tile (job, 3, false, tile, space);
    scoring->tiles[i] = job->scale < CUV_VIF_FIRST_ROUNDED_SCALE ?
        score_tile (space->moments, tile, job->gain_limit) :
        score_tile_rounded (space->moments, tile, job->gain_limit);
  }
}

static void
score_scale (CuvExecutor *executor, const CuvVifJob *job, CuvVifSums *sums)
{
  const int across = cuv_ceil_div (job->pictures->width, TILE_WIDTH);
  const int count = across * cuv_ceil_div (job->pictures->height, TILE_HEIGHT);
  const int taps = 2 * cuv_vif_radius (job->scale) + 1;
  const Scoring scoring = { job, across, cuv_scratch (executor, sizeof (Bits) * count) };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ score_band, &scoring, count, 2 * taps * CUV_VIF_MOMENTS * TILE_AREA,
          .scratch_size = sizeof (Workspace) });

  sums->kept[job->scale] = sums->total[job->scale] = 0;
  for (int i = 0; done && i < count; i++) {
    sums->kept[job->scale] += scoring.tiles[i].kept;
    sums->total[job->scale] += scoring.tiles[i].total;
  }
}

void
cuv_vif (CuvExecutor *executor, const CuvVifParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvVifSums *sums)
{
  const int mark = cuv_scratch_mark (executor);
  CuvVifJob jobs[CUV_VIF_SCALES] = { { 0, (float) params->gain_limit,
      { *reference, *distorted } } };

  for (int scale = 1; scale < CUV_VIF_SCALES; scale++) {
    CuvPlane *halved = jobs[scale - 1].halved;

    for (int p = 0; p < CUV_VIF_PICTURES; p++) {
      halved[p] =
          cuv_plane_shape (reference->width >> scale, reference->height >> scale, 1, CUV_U16);
      cuv_scratch_plane (executor, &halved[p]);
    }
    jobs[scale] = (CuvVifJob){ scale, jobs->gain_limit, { halved[0], halved[1] } };
  }

  if (executor->on_gpu)
    cuv_vif_gpu (executor, jobs, sums);
  else
    for (int scale = 0; scale < CUV_VIF_SCALES; scale++)
      score_scale (executor, &jobs[scale], sums);
  cuv_scratch_rewind (executor, mark);
}

double
cuv_vif_score (const CuvVifSums *sums, int scale)
{
  return sums->kept[scale] / sums->total[scale];
}
