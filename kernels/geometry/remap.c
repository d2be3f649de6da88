#include "kernels/geometry/remap.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

CUV_VECTORIZED static void
remap_band (const void *data, const CuvBand *band)
{
  const CuvRemapJob *job = data;
  CuvPoint *restrict at = band->scratch;
  const int width = job->dst.width;
  const bool subsampled = job->dst.grid_x != CUV_GRID_FULL;

  for (int y = band->first; y < band->end; y++) {
    const float *row = (const float *) cuv_plane_row (&job->map, y);

    for (int x = 0; !subsampled && x < width; x++)
      at[x] = (CuvPoint){ row[2 * x], row[2 * x + 1] };
    for (int x = 0; subsampled && x < width; x++) {
      const CuvMapEntry source = cuv_map_chroma_entry (job, x, y);

      at[x] = (CuvPoint){ source.x, source.y };
    }
    cuv_interpolate_row (&job->src, at, width, cuv_plane_row (&job->dst, y));
  }
}

void
cuv_remap (
    CuvExecutor *executor, const CuvRemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvRemapJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++)
    jobs[p] = (CuvRemapJob){
      .src = cuv_sampler (&src->planes[p], params->method, &params->border),
      .dst = dst->planes[p],
      .map = params->map,
    };

  if (executor->on_gpu) {
    cuv_remap_gpu (executor, jobs, src->n_planes);
    return;
  }

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &jobs[p].dst;

    cuv_bands_run (executor,
        &(CuvBands){ remap_band, &jobs[p], plane->height,
            plane->width * cuv_method_taps (params->method) * CUV_WORK_OF_SCALAR,
            .scratch_size = plane->width * sizeof (CuvPoint) });
  }
}

void
cuv_remap_upload (CuvExecutor *executor, const CuvPlane *from, const CuvPlane *to)
{
  cuv_check (executor,
      cudaMemcpy2DAsync (to->data, to->stride, from->data, from->stride, cuv_plane_row_bytes (from),
          from->height, cudaMemcpyHostToDevice, executor->stream),
      "upload a map");
}

/* A square of the map. Places outside the map hold NaN, which lies in no box. */
enum { TILE = 32 };

typedef struct {
  int left, top;
  float x[TILE][TILE], y[TILE][TILE];
  CuvMapEntry least, most; /* of the coordinates that are not NaN */
} Tile;

CUV_INLINE void
load_tile (const CuvPlane *map, Tile *tile)
{
  const int columns = cuv_min (TILE, map->width - tile->left);
  CuvMapEntry least = { INFINITY, INFINITY }, most = { -INFINITY, -INFINITY };

  for (int j = 0; j < TILE && tile->top + j < map->height; j++) {
    for (int i = 0; i < TILE; i++) {
      const CuvMapEntry at = i < columns ? cuv_map_entry (map, tile->left + i, tile->top + j) :
                                           (CuvMapEntry){ NAN, NAN };

      tile->x[j][i] = at.x;
      tile->y[j][i] = at.y;
      least = (CuvMapEntry){ at.x < least.x ? at.x : least.x, at.y < least.y ? at.y : least.y };
      most = (CuvMapEntry){ at.x > most.x ? at.x : most.x, at.y > most.y ? at.y : most.y };
    }
  }
  tile->least = least;
  tile->most = most;
}

/* Grows @region by those pixels, in the first @rows of @tile, whose source lies in its box. */
CUV_INLINE void
search_tile (const Tile *tile, int rows, CuvRemapRegion *region)
{
  const CuvRect box = region->box;
  uint32_t rows_found[TILE] = { 0 }; /* a bit for each row of each column */

  for (int j = 0; j < rows; j++)
    for (int i = 0; i < TILE; i++)
      rows_found[i] |=
          cuv_map_entry_is_in ((CuvMapEntry){ tile->x[j][i], tile->y[j][i] }, box) ? 1U << j : 0;

  for (int i = 0; i < TILE; i++) {
    if (!rows_found[i])
      continue;
    region->left = cuv_min (region->left, tile->left + i);
    region->right = cuv_max (region->right, tile->left + i);
    region->top = cuv_min (region->top, tile->top + __builtin_ctz (rows_found[i]));
    region->bottom = cuv_max (region->bottom, tile->top + TILE - 1 - __builtin_clz (rows_found[i]));
  }
}

/* Each thread grows its own copy of the regions. */
typedef struct {
  const CuvPlane *map;
  CuvRemapRegion *regions;
  int count;
} Search;

static void
copy_regions (const void *data, void *scratch)
{
  const Search *search = data;

  memcpy (scratch, search->regions, search->count * sizeof (CuvRemapRegion));
}

/* A band counts tiles, row by row. */
CUV_VECTORIZED static void
search_band (const void *data, const CuvBand *band)
{
  const Search *search = data;
  const CuvPlane *map = search->map;
  const int columns = cuv_ceil_div (map->width, TILE);
  CuvRemapRegion *regions = band->scratch;
  Tile tile;

  for (int index = band->first; index < band->end; index++) {
    tile.left = index % columns * TILE;
    tile.top = index / columns * TILE;
    load_tile (map, &tile);
    for (int i = 0; i < search->count; i++)
      if (cuv_map_range_meets (tile.least, tile.most, regions[i].box))
        search_tile (&tile, cuv_min (TILE, map->height - tile.top), &regions[i]);
  }
}

static void
join_regions (const void *data, const void *scratch)
{
  const Search *search = data;
  const CuvRemapRegion *found = scratch;

  for (int i = 0; i < search->count; i++) {
    CuvRemapRegion *region = &search->regions[i];

    region->left = cuv_min (region->left, found[i].left);
    region->top = cuv_min (region->top, found[i].top);
    region->right = cuv_max (region->right, found[i].right);
    region->bottom = cuv_max (region->bottom, found[i].bottom);
  }
}

static void
find_regions_cpu (
    CuvExecutor *executor, const CuvPlane *map, CuvRemapRegion *regions, int count, size_t room)
{
  const Search search = { map, regions, count };
  const int tiles = cuv_ceil_div (map->width, TILE) * cuv_ceil_div (map->height, TILE);

  cuv_bands_run (executor,
      &(CuvBands){ search_band, &search, tiles, ((double) TILE * TILE + count) * CUV_WORK_OF_SCALAR,
          .scratch_size = room, .prepare = copy_regions, .collect = join_regions });
}

/* The kernel works on a copy of @regions, since pinned memory is slow for it. */
static void
find_regions_gpu (
    CuvExecutor *executor, const CuvPlane *map, CuvRemapRegion *regions, int count, size_t room)
{
  const int mark = cuv_scratch_mark (executor);
  const size_t size = count * sizeof (CuvRemapRegion);
  CuvRemapRegion *copy = cuv_scratch (executor, room);

  if (copy &&
      cuv_check (executor,
          cudaMemcpyAsync (copy, regions, size, cudaMemcpyHostToDevice, executor->stream),
          "upload regions")) {
    cuv_remap_regions_gpu (executor, map, copy, count);
    cuv_check (executor,
        cudaMemcpyAsync (regions, copy, size, cudaMemcpyDeviceToHost, executor->stream),
        "download regions");
  }
  cuv_scratch_rewind (executor, mark);
}

void
cuv_remap_bounds (CuvExecutor *executor, const CuvPlane *map, CuvRect *boxes, int count)
{
  /* The count changes from frame to frame, and the memory should seldom have to grow with it. */
  enum { REGIONS_AT_A_TIME = 1024 };
  const size_t room = cuv_round_up (count, REGIONS_AT_A_TIME) * sizeof (CuvRemapRegion);
  CuvRemapRegion *regions = count > 0 ? cuv_results (executor, room) : NULL;

  for (int i = 0; regions && i < count; i++)
    regions[i] = (CuvRemapRegion){ boxes[i], CUV_MAX_SIZE, CUV_MAX_SIZE, -1, -1 };
  if (regions && executor->on_gpu)
    find_regions_gpu (executor, map, regions, count, room);
  else if (regions)
    find_regions_cpu (executor, map, regions, count, room);

  const bool found = regions && cuv_executor_wait (executor);
  for (int i = 0; i < count; i++)
    boxes[i] = found ? cuv_rect_covering (regions[i].left, regions[i].top, regions[i].right + 1,
                           regions[i].bottom + 1) :
                       (CuvRect){ 0 };
}
