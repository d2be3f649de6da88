/* A block makes a tile of 64×16 pixels. A thread reads the map for its next pixels while it gathers
 * the taps of the present ones. Memory bandwidth bounds it, and half or more of that goes to the
 * map. The map's floats are the exact positions, so 16-bit and f32 samples need no double. */
#include "kernels/geometry/gather.cuh"
#include "kernels/geometry/remap.h"
#include "kernels/geometry/tiles.cuh"

namespace {

constexpr int TILE_HEIGHT = 16;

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

  if (Pixel::SLOTS > 2 || Pixel::IS_FLOAT || job.dst.grid_x == CUV_GRID_FULL)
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

template <CuvMethod METHOD>
__device__ void
remap_any (const CuvRemapJob *job, int x, int y)
{
  const CuvMapEntry at = job->dst.grid_x == CUV_GRID_FULL ? cuv_map_entry (&job->map, x, y) :
                                                            cuv_map_chroma_entry (job, x, y);

  cuv_interpolate_by (
      &job->src, METHOD, at.x, at.y, cuv_plane_row (&job->dst, y) + x * job->dst.step);
}

/* A warp searches a row. */
__global__ void
find_spans (const __grid_constant__ CuvPlane map, CuvRect box, CuvRemapSpan *spans)
{
  await_earlier_kernels ();

  int first = CUV_MAX_SIZE, last = -1;

  if (thread_y () >= map.height)
    return;
#pragma unroll 8
  for (int x = threadIdx.x; x < map.width; x += WARP) {
    if (cuv_map_entry_is_in (cuv_map_entry (&map, x, thread_y ()), box)) {
      first = cuv_min (first, x);
      last = x;
    }
  }
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    first = cuv_min (first, __shfl_xor_sync (ALL_LANES, first, distance));
    last = cuv_max (last, __shfl_xor_sync (ALL_LANES, last, distance));
  }
  if (threadIdx.x == 0)
    spans[thread_y ()] = { first, last };
}

} // namespace

void
cuv_remap_gpu (CuvExecutor *executor, const CuvRemapJob *jobs, int n_jobs)
{
  const CuvSampler &src = jobs[0].src;

  if (!blends_as_word (src.plane)) {
    return dispatch_method (src.method, [&] (auto method) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<remap_any<decltype (method)::value>> (
            executor, "remap", jobs[p], jobs[p].dst.width, jobs[p].dst.height);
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
cuv_remap_spans_gpu (CuvExecutor *executor, const CuvPlane *map, CuvRect box, CuvRemapSpan *spans)
{
  const dim3 block (WARP, BLOCK_ROWS);

  launch (executor, { "find a region in a map", cover (1, map->height, block), block }, find_spans,
      *map, box, spans);
}
