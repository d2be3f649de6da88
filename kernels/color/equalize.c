#include "kernels/color/equalize.h"

#include "kernels/core/bands.h"
#include "kernels/core/border.h"
#include "kernels/core/row.h"

/* Few tiles are counted in strips, so that there are about this many pieces of work. */
enum { LEAST_STRIPS = 32 };

enum { VIDEO_BLACK = 16, VIDEO_WHITE = 235 };

/* A type that the compiler knows, for loops that are inlined once for bytes and once for the rest.
 */
static const CuvSampleType BYTES = { CUV_U8, 8 };

typedef struct {
  CuvEqualizeJob job;
  int strips;  /* of each tile */
  int *counts; /* a histogram for each strip of each tile */
} Counting;

CUV_INLINE void
count_rect (const CuvEqualizeJob job, CuvSampleType type, CuvRect rect, int *counts)
{
  const int right = rect.x + rect.width, inside = cuv_clamp (job.src.width, rect.x, right);

  for (int y = rect.y; y < rect.y + rect.height; y++) {
    const uint8_t *row =
        cuv_plane_row (&job.src, cuv_border_index (CUV_BORDER_REFLECT101, y, job.src.height));

    for (int x = rect.x; x < inside; x++)
      counts[cuv_equalize_level (&job, cuv_sample_get_integer (type, row, x))]++;
    for (int x = inside; x < right; x++) {
      const int reflected = cuv_border_index (CUV_BORDER_REFLECT101, x, job.src.width);

      counts[cuv_equalize_level (&job, cuv_sample_get_integer (type, row, reflected))]++;
    }
  }
}

/* A band counts strips. */
static void
count_band (const void *data, const CuvBand *band)
{
  const Counting *self = data;
  const CuvEqualizeJob *job = &self->job;

  for (int i = band->first; i < band->end; i++) {
    const int tile = i / self->strips, strip = i % self->strips;
    const int top = job->tile_height * strip / self->strips,
              bottom = job->tile_height * (strip + 1) / self->strips;
    const CuvRect rect = { tile % job->tiles * job->tile_width,
      tile / job->tiles * job->tile_height + top, job->tile_width, bottom - top };
    int *counts = memset (self->counts + i * job->levels, 0, sizeof (int) * job->levels);

    if (job->src.type.depth == CUV_U8)
      count_rect (*job, BYTES, rect, counts);
    else
      count_rect (*job, job->src.type, rect, counts);
  }
}

/* A band counts tiles. */
static void
tabulate_band (const void *data, const CuvBand *band)
{
  const Counting *self = data;
  const CuvEqualizeJob job = self->job;

  for (int tile = band->first; tile < band->end; tile++) {
    int *counts = self->counts + tile * self->strips * job.levels;
    CuvTileTotals totals = { 0 };

    for (int level = 0; level < job.levels; level++) {
      for (int strip = 1; strip < self->strips; strip++)
        counts[level] += counts[strip * job.levels + level];
      totals.darkest = totals.darkest ? totals.darkest : counts[level];
      totals.kept += cuv_min (counts[level], job.limit);
    }
    for (int level = 0, kept = 0; level < job.levels; level++) {
      kept += cuv_min (counts[level], job.limit);
      job.tables[tile * job.levels + level] = cuv_equalize_entry (&job, totals, level, kept);
    }
  }
}

static void
place_columns (const void *data, void *scratch)
{
  const CuvEqualizeJob *job = data;
  CuvTilePlace *places = scratch;

  for (int x = 0; x < job->src.width; x++)
    places[x] = cuv_tile_place (x, job->tiles_per_column);
}

CUV_INLINE void
blend_row (const CuvEqualizeJob job, CuvSampleType type, const CuvTilePlace *columns, int y)
{
  const CuvTilePlace down = cuv_tile_place (y, job.tiles_per_row);
  const uint8_t *in = cuv_plane_row (&job.src, y);
  uint8_t *out = cuv_plane_row (&job.dst, y);

  for (int x = 0; x < job.src.width;) {
    const int cell = columns[x].cell;
    const uint16_t *tables[4];

    for (int corner = 0; corner < 4; corner++)
      tables[corner] = cuv_equalize_table (&job, cell, down.cell, corner);
    for (; x < job.src.width && columns[x].cell == cell; x++) {
      const int level = cuv_equalize_level (&job, cuv_sample_get_integer (type, in, x));
      const float above = cuv_equalize_mix (tables[0][level], tables[1][level], columns[x].weight),
                  below = cuv_equalize_mix (tables[2][level], tables[3][level], columns[x].weight);

      cuv_sample_set_integer (
          type, out, x, (int32_t) lrintf (cuv_equalize_mix (above, below, down.weight)));
    }
  }
}

/* With one tile there is nothing to blend. */
CUV_INLINE void
look_up_row (const CuvEqualizeJob job, CuvSampleType type, int y)
{
  const uint8_t *in = cuv_plane_row (&job.src, y);
  uint8_t *out = cuv_plane_row (&job.dst, y);

  for (int x = 0; x < job.src.width; x++)
    cuv_sample_set_integer (
        type, out, x, job.tables[cuv_equalize_level (&job, cuv_sample_get_integer (type, in, x))]);
}

CUV_INLINE void
apply_rows (const CuvEqualizeJob *job, CuvSampleType type, const CuvBand *band)
{
  for (int y = band->first; y < band->end; y++) {
    if (job->tiles == 1)
      look_up_row (*job, type, y);
    else
      blend_row (*job, type, band->scratch, y);
  }
}

static void
apply_band (const void *data, const CuvBand *band)
{
  const CuvEqualizeJob *job = data;

  if (job->src.type.depth == CUV_U8)
    apply_rows (job, BYTES, band);
  else
    apply_rows (job, job->src.type, band);
}

static void
equalize_cpu (CuvExecutor *executor, const CuvEqualizeJob *job)
{
  const int tiles = job->tiles * job->tiles,
            strips = cuv_min (cuv_ceil_div (LEAST_STRIPS, tiles), job->tile_height);
  const double strip_pixels = (double) job->tile_width * job->tile_height / strips;
  const Counting counting = { *job, strips,
    cuv_scratch (executor, sizeof (int) * tiles * strips * job->levels) };

  cuv_bands_run (executor,
      &(CuvBands){
          count_band, &counting, tiles * strips, strip_pixels * CUV_WORK_OF_DOUBLE + job->levels });
  cuv_bands_run (executor,
      &(CuvBands){ tabulate_band, &counting, tiles, job->levels * (CUV_WORK_OF_SCALAR + strips) });
  cuv_bands_run (executor,
      &(CuvBands){ apply_band, job, job->src.height, job->src.width * CUV_WORK_OF_SCALAR,
          .scratch_size = sizeof (CuvTilePlace) * job->src.width, .prepare = place_columns });
}

static void
equalize_plane (CuvExecutor *executor, const CuvEqualizeParams *params, const CuvPlane *src,
    const CuvPlane *dst)
{
  const int unit = 1 << (src->type.bits - 8), tiles = params->global ? 1 : params->tiles;
  /* As in OpenCV, if either side does not divide, the tiles grow along both. */
  const int growth = src->width % tiles || src->height % tiles;
  CuvEqualizeJob job = {
    .src = *src,
    .dst = *dst,
    .global = params->global,
    .black = params->limited_range ? VIDEO_BLACK * unit : 0,
    .levels = params->limited_range ? (VIDEO_WHITE - VIDEO_BLACK) * unit + 1 : 1 << src->type.bits,
    .tiles = tiles,
    .tile_width = src->width / tiles + growth,
    .tile_height = src->height / tiles + growth,
  };
  const int area = job.tile_width * job.tile_height;

  job.tiles_per_column = 1 / (float) job.tile_width;
  job.tiles_per_row = 1 / (float) job.tile_height;
  job.limit = params->global || params->clip_limit == 0 ?
      area :
      (int) fmax (fmin (params->clip_limit * area / job.levels, area), 1);
  job.tables = cuv_scratch (executor, sizeof (uint16_t) * tiles * tiles * job.levels);
  if (job.tables)
    (executor->on_gpu ? cuv_equalize_gpu : equalize_cpu) (executor, &job);
}

/* These two take a row of interleaved bytes, with a constant for @slots. */
CUV_INLINE void
take_luma_of_bytes (const CuvRelighting *job, int slots, int y)
{
  const CuvPlane src = job->src.planes[0];
  const uint8_t *restrict in = cuv_plane_row (&src, y);
  uint8_t *restrict luma = cuv_plane_row (&job->luma, y);
  int16_t shares[CUV_MAX_INTERLEAVED];

  for (int slot = 0; slot < slots; slot++)
    shares[slot] = (int16_t) cuv_luma_share (src.channel[slot]);
  for (int x = 0; x < src.width; x++) {
    int sum = 0;

    for (int slot = 0; slot < slots; slot++)
      sum += shares[slot] * in[x * slots + slot];
    luma[x] = (uint8_t) cuv_luma_of_sum (sum);
  }
}

CUV_INLINE void
relight_bytes (const CuvRelighting *job, int slots, int y)
{
  const CuvPlane src = job->src.planes[0];
  const uint8_t *restrict in = cuv_plane_row (&src, y),
                          *restrict luma = cuv_plane_row (&job->luma, y),
                          *restrict equalized = cuv_plane_row (&job->equalized, y);
  uint8_t *restrict out = cuv_plane_row (job->dst.planes, y);
  int16_t is_color[CUV_MAX_INTERLEAVED];

  for (int slot = 0; slot < slots; slot++)
    is_color[slot] = cuv_luma_share (src.channel[slot]) ? -1 : 0;
  for (int x = 0; x < src.width; x++)
    for (int slot = 0; slot < slots; slot++)
      out[x * slots + slot] = (uint8_t) cuv_clamp (
          in[x * slots + slot] + ((equalized[x] - luma[x]) & is_color[slot]), 0, UINT8_MAX);
}

CUV_VECTORIZED static void
take_luma_band (const void *data, const CuvBand *band)
{
  const CuvRelighting *job = data;

  for (int y = band->first; y < band->end; y++) {
    if (cuv_interleaved_bytes (job) == 3)
      take_luma_of_bytes (job, 3, y);
    else if (cuv_interleaved_bytes (job) == 4)
      take_luma_of_bytes (job, 4, y);
    else
      for (int x = 0; x < job->luma.width; x++)
        cuv_take_luma_at (job, x, y);
  }
}

CUV_VECTORIZED static void
relight_band (const void *data, const CuvBand *band)
{
  const CuvRelighting *job = data;

  for (int y = band->first; y < band->end; y++) {
    if (cuv_interleaved_bytes (job) == 3)
      relight_bytes (job, 3, y);
    else if (cuv_interleaved_bytes (job) == 4)
      relight_bytes (job, 4, y);
    else
      for (int x = 0; x < job->luma.width; x++)
        cuv_relight_at (job, x, y);
  }
}

static void
equalize_rgb (CuvExecutor *executor, const CuvEqualizeParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const CuvPlane *first = src->planes;
  const double row_work = first->width * CUV_WORK_OF_SCALAR;
  CuvRelighting job = { *src, *dst,
    cuv_plane_shape (first->width, first->height, 1, first->type.depth) };

  job.luma.type = first->type;
  job.equalized = job.luma;
  if (!cuv_scratch_plane (executor, &job.luma) || !cuv_scratch_plane (executor, &job.equalized))
    return;
  if (executor->on_gpu)
    cuv_take_luma_gpu (executor, &job);
  else
    cuv_bands_run (executor, &(CuvBands){ take_luma_band, &job, first->height, row_work });
  equalize_plane (executor, params, &job.luma, &job.equalized);
  if (executor->on_gpu)
    cuv_relight_gpu (executor, &job);
  else
    cuv_bands_run (executor, &(CuvBands){ relight_band, &job, first->height, row_work });
}

void
cuv_equalize (CuvExecutor *executor, const CuvEqualizeParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  if (src->channels == 1)
    equalize_plane (executor, params, src->planes, dst->planes);
  else
    equalize_rgb (executor, params, src, dst);
  cuv_scratch_rewind (executor, mark);
}
