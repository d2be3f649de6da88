/* A block makes a tile of 64×16 pixels. A thread reads the map for its next pixels while it gathers
 * the taps of the present ones. Memory bandwidth bounds it, and half or more of that goes to the
 * map. The map's floats are the exact positions, so 16-bit and f32 samples need no double. */
#include "kernels/core/each.cuh"
#include "kernels/geometry/gather.cuh"
#include "kernels/geometry/remap.h"
#include "kernels/geometry/tiles.cuh"

namespace {

constexpr int TILE_HEIGHT = 16;
constexpr double SEARCH_WORK = 2; /* for a pixel and a box, if every box meets every tile */

template <int N>
__device__ void
split (float position, int &first_tap, float &fraction)
{
  const float near = fminf (fmaxf (position, -(float) CUV_FAR_AWAY), CUV_FAR_AWAY);
  const int whole = __float2int_rd (N == 1 ? __fadd_rd (near, 0.5f) : near);

  first_tap = whole - (N == 4);
  fraction = near - whole;
}

template <int N>
__device__ Position
locate (CuvMapEntry source)
{
  Position at;

  split<N> (source.x, at.x, at.fx);
  split<N> (source.y, at.y, at.fy);
  if (isnan (source.x) || isnan (source.y))
    at.x = NOWHERE;
  return at;
}

template <class Pixel, int COUNT>
__device__ void
read_map (const CuvRemapJob &job, int x, int y, CuvMapEntry (&sources)[COUNT])
{
  auto read = [&] (auto entry) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      sources[i] = entry (cuv_min (x + across_of (i), job.dst.width - 1),
          cuv_min (y + down_of (i), job.dst.height - 1));
  };

  if (Pixel::SLOTS > 2 || job.dst.grid_x == CUV_GRID_FULL)
    read ([&] (int column, int row) { return cuv_map_entry (&job.map, column, row); });
  else
    read ([&] (int column, int row) { return cuv_map_chroma_entry (&job, column, row); });
}

template <class Pixel, int N>
__device__ void
remap_tile (const CuvRemapJob &job, int left, int top)
{
  constexpr int COUNT = TOGETHER<N>, STEP = COUNT / COLUMNS * BLOCK_ROWS;
  const int x = left + threadIdx.x, end = cuv_min (top + TILE_HEIGHT, job.dst.height);
  CuvMapEntry sources[COUNT];

  read_map<Pixel> (job, x, top + threadIdx.y, sources);
#pragma unroll 1
  for (int y = top + threadIdx.y; y < end; y += STEP) {
    Position at[COUNT];
    uint32_t pixels[COUNT];

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      at[i] = locate<N> (sources[i]);
    if (y + STEP < end)
      read_map<Pixel> (job, x, y + STEP, sources);
    gather<Pixel, N> (job.src, at, pixels);
    store_pixels<Pixel> (job.dst, x, y, pixels);
  }
}

/* For pixels that blends_as_word() refuses, which are never subsampled. */
template <int N>
__device__ void
remap_samples (const CuvRemapJob *job, int x, int y)
{
  gather_samples<N> (job->src, locate<N> (cuv_map_entry (&job->map, x, y)),
      cuv_plane_row (&job->dst, y) + x * job->dst.step);
}

template <CuvMethod METHOD>
__device__ void
remap_in_double (const CuvRemapJob *job, int x, int y)
{
  const CuvMapEntry at = cuv_map_entry (&job->map, x, y);

  cuv_interpolate_by (
      &job->src, METHOD, at.x, at.y, cuv_plane_row (&job->dst, y) + x * job->dst.step);
}

__device__ void
grow_region (CuvRemapRegion &region, int left, int top, int right, int bottom)
{
  /* Bounds only grow, so a stale reading can cost a needless atomic but never lose one. */
  if (left < region.left)
    atomicMin (&region.left, left);
  if (top < region.top)
    atomicMin (&region.top, top);
  if (right > region.right)
    atomicMax (&region.right, right);
  if (bottom > region.bottom)
    atomicMax (&region.bottom, bottom);
}

/* A warp holds a tile of the map in registers, with a column in each lane. Each lane compares one
 * box with the range of the tile's sources, and the whole warp then searches for those that meet
 * it. Places outside the map hold NaN, which lies in no box and counts in no range. */
__global__ void
__launch_bounds__ (BLOCK_THREADS) find_regions (
    const __grid_constant__ CuvPlane map, CuvRemapRegion *regions, int count, int first_row)
{
  await_earlier_kernels ();

  const int lane = threadIdx.x, left = blockIdx.x * WARP;
  const int top = (first_row * BLOCK_ROWS + thread_y ()) * TILE_HEIGHT;
  CuvMapEntry sources[TILE_HEIGHT], least = { INFINITY, INFINITY }, most = { -INFINITY, -INFINITY };

  if (top >= map.height)
    return;
#pragma unroll
  for (int j = 0; j < TILE_HEIGHT; j++) {
    sources[j] = { NAN, NAN };
    if (left + lane < map.width && top + j < map.height)
      sources[j] = cuv_map_entry (&map, left + lane, top + j);
    least = { fminf (least.x, sources[j].x), fminf (least.y, sources[j].y) };
    most = { fmaxf (most.x, sources[j].x), fmaxf (most.y, sources[j].y) };
  }
  for (int distance = 1; distance < WARP; distance *= 2) {
    least.x = fminf (least.x, __shfl_xor_sync (ALL_LANES, least.x, distance));
    least.y = fminf (least.y, __shfl_xor_sync (ALL_LANES, least.y, distance));
    most.x = fmaxf (most.x, __shfl_xor_sync (ALL_LANES, most.x, distance));
    most.y = fmaxf (most.y, __shfl_xor_sync (ALL_LANES, most.y, distance));
  }

  for (int first = 0; first < count; first += WARP) {
    const bool meets =
        first + lane < count && cuv_map_range_meets (least, most, regions[first + lane].box);

    for (unsigned near = __ballot_sync (ALL_LANES, meets); near; near &= near - 1) {
      CuvRemapRegion &region = regions[first + __ffs (near) - 1];
      const CuvRect box = region.box;
      unsigned rows = 0;

#pragma unroll
      for (int j = 0; j < TILE_HEIGHT; j++)
        rows |= (unsigned) cuv_map_entry_is_in (sources[j], box) << j;

      const unsigned columns = __ballot_sync (ALL_LANES, rows != 0);
      if (!columns)
        continue;
      for (int distance = 1; distance < WARP; distance *= 2)
        rows |= __shfl_xor_sync (ALL_LANES, rows, distance);
      if (lane == 0)
        grow_region (region, left + __ffs (columns) - 1, top + __ffs (rows) - 1,
            left + WARP - 1 - __clz (columns), top + WARP - 1 - __clz (rows));
    }
  }
}

} // namespace

void
cuv_remap_gpu (CuvExecutor *executor, const CuvRemapJob *jobs, int n_jobs)
{
  const CuvSampler &src = jobs[0].src;

  if (needs_double (src.plane)) {
    return dispatch_method (src.method, [&] (auto method) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<remap_in_double<decltype (method)::value>> (executor,
            generic (executor, "remap"), jobs[p], jobs[p].dst.width, jobs[p].dst.height,
            interpolation_work (jobs[p].src));
    });
  }
  if (!blends_as_word (src.plane)) {
    return dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<remap_samples<decltype (taps)::value>> (executor,
            generic (executor, "remap in floats"), jobs[p], jobs[p].dst.width, jobs[p].dst.height,
            interpolation_work (jobs[p].src));
    });
  }
  dispatch_words (src.plane, [&] (auto pixel) {
    dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
      using Pixel = decltype (pixel);
      constexpr int N = decltype (taps)::value;

      launch_tiles<remap_tile<Pixel, N>, remap_tile<typename Pixel::Luma, N>> (
          executor, { "remap words", TILE_WIDTH, TILE_HEIGHT }, jobs, n_jobs);
    });
  });
}

void
cuv_remap_regions_gpu (
    CuvExecutor *executor, const CuvPlane *map, CuvRemapRegion *regions, int count)
{
  launch_in_pieces (executor,
      { "find a region in a map",
          cover (map->width, map->height, { WARP, BLOCK_ROWS * TILE_HEIGHT }),
          { WARP, BLOCK_ROWS } },
      SEARCH_WORK * map->width * map->height * count, find_regions, *map, regions, count);
}
