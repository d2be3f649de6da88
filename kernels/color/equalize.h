/* Histogram equalisation: of the whole frame, or Zuiderveld's CLAHE, which does it for each tile
 * with a limit on the contrast, and blends the tiles' tables. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"
#include "kernels/core/unfused.h"

CUV_BEGIN_DECLS

enum {
  CUV_EQUALIZE_MAX_TILES = 64,
  CUV_EQUALIZE_MAX_ENTRIES = 1 << 26, /* in the tables of all tiles, at 6 bytes each */
};

typedef struct {
  bool global;        /* one table, which makes the darkest sample black; by default, CLAHE */
  int tiles;          /* for CLAHE: along each side */
  double clip_limit;  /* for CLAHE: the most that a bin may hold, over the mean; 0 for no limit */
  bool limited_range; /* the bins and the result run from 16 to 235, scaled to the depth */
} CuvEqualizeParams;

/* @src and @dst have the same planes and slots, of u8 or u16: one channel, RGB or RGBA.
 *
 * In full range one channel gets exactly what OpenCV's equalizeHist() or CLAHE gives, with a bin
 * for each code value. A sample outside the range counts as the nearest one within it. For RGB the
 * luma of BT.601 is equalised, and its change is added to each colour. Alpha and padding are kept.
 * Both backends give the same bytes. */
void cuv_equalize (CuvExecutor *executor, const CuvEqualizeParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. A "level" is a code value less that of black. */

typedef struct {
  CuvPlane src, dst;
  bool global;
  int black, levels;
  int tiles, tile_width, tile_height; /* tiles may reach past the frame, which is reflected there */
  float tiles_per_column, tiles_per_row;
  int limit;        /* of a bin's count */
  uint16_t *tables; /* for each tile, row by row, the code value that each level becomes */
} CuvEqualizeJob;

CUV_INLINE int
cuv_equalize_level (const CuvEqualizeJob *job, int code)
{
  return cuv_clamp (code - job->black, 0, job->levels - 1);
}

/* What a tile's table needs to know of its whole histogram. */
typedef struct {
  int kept;    /* the sum of the counts, each cut off at the limit */
  int darkest; /* the first count that is not 0 */
} CuvTileTotals;

/* The table's entry for @level. @kept is the sum of the cut counts up to and with that level. */
CUV_INLINE uint16_t
cuv_equalize_entry (const CuvEqualizeJob *job, CuvTileTotals totals, int level, int kept)
{
  const int area = job->tile_width * job->tile_height;
  int below, all = area;

  if (job->global) {
    below = cuv_max (kept - totals.darkest, 0);
    all -= totals.darkest;
  } else {
    /* What was cut off is shared among all bins, and the remainder among evenly spaced ones. */
    const int share = (area - totals.kept) / job->levels, rest = (area - totals.kept) % job->levels;

    below =
        kept + share * (level + 1) + (rest ? cuv_min (level / (job->levels / rest) + 1, rest) : 0);
  }
  if (all > 0)
    level = (int) rintf ((float) below * ((float) (job->levels - 1) / (float) all));
  return (uint16_t) (job->black + cuv_min (level, job->levels - 1));
}

/* Where a pixel lies between the centres of two tiles, along one axis. */
typedef struct {
  int cell;     /* the tile after the pixel, from 0 to `tiles` */
  float weight; /* of that tile */
} CuvTilePlace;

CUV_INLINE CuvTilePlace
cuv_tile_place (int pixel, float tiles_per_pixel)
{
  const float place = cuv_times ((float) pixel, tiles_per_pixel) - 0.5F, before = floorf (place);
  const CuvTilePlace result = { (int) before + 1, place - before };

  return result;
}

/* The table at one corner of a cell. The corners are 0 to 3, row by row. */
CUV_INLINE const uint16_t *
cuv_equalize_table (const CuvEqualizeJob *job, int cell_x, int cell_y, int corner)
{
  const int column = cuv_clamp (cell_x - 1 + corner % 2, 0, job->tiles - 1),
            row = cuv_clamp (cell_y - 1 + corner / 2, 0, job->tiles - 1);

  return job->tables + (row * job->tiles + column) * job->levels;
}

CUV_INLINE float
cuv_equalize_mix (float before, float after, float weight)
{
  return cuv_times (before, 1 - weight) + cuv_times (after, weight);
}

/* RGB, by way of a plane of its luma. */
typedef struct {
  CuvImage src, dst;
  CuvPlane luma, equalized;
} CuvRelighting;

/* The slots of a pixel if the RGB is of interleaved bytes, and otherwise 0. */
CUV_INLINE int
cuv_interleaved_bytes (const CuvRelighting *job)
{
  return job->src.n_planes == 1 && job->luma.type.depth == CUV_U8 ? job->src.planes[0].slots : 0;
}

enum { CUV_LUMA_BITS = 14 };

/* The share of @channel in luma, which is 0 for alpha and padding. */
CUV_INLINE int
cuv_luma_share (int channel)
{
  return channel == 0 ? 4899 : channel == 1 ? 9617 : channel == 2 ? 1868 : 0;
}

CUV_INLINE int
cuv_luma_of_sum (int sum)
{
  return (sum + (1 << (CUV_LUMA_BITS - 1))) >> CUV_LUMA_BITS;
}

CUV_INLINE void
cuv_take_luma_at (const CuvRelighting *job, int x, int y)
{
  int sum = 0;

  for (const CuvPlane *plane = job->src.planes; plane < job->src.planes + job->src.n_planes;
       plane++)
    for (int slot = 0; slot < plane->slots; slot++)
      sum += cuv_luma_share (plane->channel[slot]) *
          cuv_sample_get_integer (plane->type, cuv_plane_row (plane, y), x * plane->slots + slot);
  cuv_sample_set_integer (job->luma.type, cuv_plane_row (&job->luma, y), x, cuv_luma_of_sum (sum));
}

CUV_INLINE void
cuv_relight_at (const CuvRelighting *job, int x, int y)
{
  const CuvSampleType type = job->luma.type;
  const int change = cuv_sample_get_integer (type, cuv_plane_row (&job->equalized, y), x) -
      cuv_sample_get_integer (type, cuv_plane_row (&job->luma, y), x);

  for (int p = 0; p < job->src.n_planes; p++) {
    const CuvPlane *plane = &job->src.planes[p];

    for (int slot = 0; slot < plane->slots; slot++) {
      const int i = x * plane->slots + slot;
      int code = cuv_sample_get_integer (type, cuv_plane_row (plane, y), i);

      if (cuv_luma_share (plane->channel[slot]))
        code = cuv_clamp (code + change, 0, cuv_sample_highest (type));
      cuv_sample_set_integer (type, cuv_plane_row (&job->dst.planes[p], y), i, code);
    }
  }
}

void cuv_equalize_gpu (CuvExecutor *executor, const CuvEqualizeJob *job);
void cuv_take_luma_gpu (CuvExecutor *executor, const CuvRelighting *job);
void cuv_relight_gpu (CuvExecutor *executor, const CuvRelighting *job);

CUV_END_DECLS
