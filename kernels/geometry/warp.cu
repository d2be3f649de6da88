/* A block makes a tile of 64×32 pixels. Floats cannot hold a position in a large frame to 1/1000
 * pixel, so one thread maps the tile's centre in double, and the rest work in floats relative to
 * it. Most tiles read a small rectangle inside the source, which they first copy to shared memory:
 * under rotation, a warp's taps in global memory would lie in many cache lines. Instructions then
 * bound it.
 *
 * Samples of more than 10 bits need finer positions than that, and take double for every pixel. */
#include "kernels/core/real.h"
#include "kernels/geometry/gather.cuh"
#include "kernels/geometry/tiles.cuh"
#include "kernels/geometry/warp.h"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int TILE_HEIGHT = 32;
constexpr int CHUNK = sizeof (uint4), CHUNKS_PER_LINE = 8;
constexpr int MAX_STAGE_BYTES = 32 << 10;

/* How far from its centre a tile may sample before floats are too coarse. */
constexpr float MAX_REACH = 256;

/* More than the rounding errors of a position. */
constexpr float SLACK = 1.f / 64;

enum class TileKind { STAGED, GATHERED, OUTSIDE, WILD };

/* One coordinate of the source, at (dx, dy) from the tile's centre, is
 * origin + fraction + (by_x dx + by_y dy) / (1 + w_by_x dx + w_by_y dy). */
struct Coordinate {
  int origin; /* of the first tap */
  float fraction, by_x, by_y;
  int low, count; /* the taps of the whole tile */
};

struct Tile {
  Coordinate x, y;
  float w_by_x, w_by_y;
  TileKind kind;
};

/* An odd number of chunks spreads a column over the banks. It allows for any alignment. */
__host__ __device__ int
stage_pitch (int row_bytes)
{
  return (cuv_ceil_div (row_bytes + CHUNK - 1, CHUNK) | 1) * CHUNK;
}

template <int N>
__host__ __device__ Tile
map_tile (const CuvWarpJob &job, int left, int top, int stage_bytes)
{
  const auto &m = job.to_source.m;
  const double centre_x = left + TILE_WIDTH / 2, centre_y = top + TILE_HEIGHT / 2;
  const double scale = 1 / (m[2][0] * centre_x + m[2][1] * centre_y + m[2][2]);
  Tile tile = { {}, {}, (float) (m[2][0] * scale), (float) (m[2][1] * scale) };
  const float least_w =
      1 - fabsf (tile.w_by_x) * (TILE_WIDTH / 2) - fabsf (tile.w_by_y) * (TILE_HEIGHT / 2);
  const float stretch = 1 / least_w;
  bool tame = least_w > 0.5f, inside = true, outside = false;

  auto map = [&] (const double (&row)[3], int size) {
    const double at = (row[0] * centre_x + row[1] * centre_y + row[2]) * scale;
    const double shifted = at + (N == 1 ? 0.5 : N == 4 ? -1 : 0), whole = floor (shifted);
    const float fraction = shifted - whole, by_x = (row[0] - at * m[2][0]) * scale,
                by_y = (row[1] - at * m[2][1]) * scale;
    const float reach =
        (fabsf (by_x) * (TILE_WIDTH / 2) + fabsf (by_y) * (TILE_HEIGHT / 2)) * stretch + SLACK;

    tame &= reach < MAX_REACH && fabs (whole) < 0x1p20;
    if (!tame)
      return Coordinate{};

    const int origin = whole, low = origin + (int) floorf (fraction - reach),
              end = origin + (int) (fraction + reach) + N;
    inside &= low >= 0 && end <= size;
    outside |= end <= 0 || low >= size;
    return Coordinate{ origin, fraction, by_x, by_y, low, end - low };
  };
  tile.x = map (m[0], job.src.plane.width);
  tile.y = map (m[1], job.src.plane.height);

  const bool fits = stage_pitch (tile.x.count * job.dst.step) * tile.y.count <= stage_bytes;
  tile.kind = !tame                                         ? TileKind::WILD :
      inside && fits                                        ? TileKind::STAGED :
      outside && job.src.border.mode == CUV_BORDER_CONSTANT ? TileKind::OUTSIDE :
                                                              TileKind::GATHERED;
  return tile;
}

__device__ void
locate (const Coordinate &c, float dx, float dy, float scale, int &whole, float &fraction)
{
  constexpr float UNITS = 0x1.8p23f; /* added to it, a number's integer part fills the low bits */
  const float offset = fmaf (fmaf (c.by_y, dy, c.by_x * dx), scale, c.fraction);
  const float floored = __fadd_rd (offset, UNITS);

  whole = __float_as_int (floored) + (c.origin - __float_as_int (UNITS));
  fraction = offset - (floored - UNITS);
}

__device__ Position
locate (const Tile &tile, float dx, float dy)
{
  const float scale = cuv_reciprocal (fmaf (tile.w_by_y, dy, fmaf (tile.w_by_x, dx, 1)));
  Position at;

  locate (tile.x, dx, dy, scale, at.x, at.fx);
  locate (tile.y, dx, dy, scale, at.y, at.fy);
  return at;
}

/* @sample turns an array of positions into one of pixels. */
template <class Pixel, int COUNT, class Sample>
__device__ void
fill_tile (const CuvPlane dst, const Tile &tile, int left, int top, Sample sample)
{
  constexpr int STEP = COUNT / COLUMNS * BLOCK_ROWS;
  const int end = cuv_min (top + TILE_HEIGHT, dst.height);
  const float dx = (int) threadIdx.x - TILE_WIDTH / 2;
  float dy = (int) threadIdx.y - TILE_HEIGHT / 2;

#pragma unroll 1
  for (int y = top + threadIdx.y; y < end; y += STEP, dy += STEP) {
    Position at[COUNT];
    uint32_t pixels[COUNT];

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      at[i] = locate (tile, dx + across_of (i), dy + down_of (i));
    sample (at, pixels);
    store_pixels<Pixel> (dst, left + threadIdx.x, y, pixels);
  }
}

template <class Pixel, int N>
__device__ void
warp_staged (const CuvWarpJob &job, const Tile &tile, int left, int top)
{
  extern __shared__ uint4 stage_chunks[];
  uint8_t *stage = (uint8_t *) stage_chunks;
  const int thread = threadIdx.y * WARP + threadIdx.x;
  const int first_byte = tile.x.low * Pixel::BYTES & -CHUNK,
            bytes = (tile.x.low + tile.x.count) * Pixel::BYTES - first_byte,
            pitch = stage_pitch (tile.x.count * Pixel::BYTES);
  const CuvSampleType type = job.dst.type;

#pragma unroll 1
  for (int y = thread / CHUNKS_PER_LINE; y < tile.y.count; y += BLOCK_THREADS / CHUNKS_PER_LINE) {
    const uint8_t *row = cuv_plane_row (&job.src.plane, tile.y.low + y) + first_byte;

#pragma unroll 1
    for (int at = thread % CHUNKS_PER_LINE * CHUNK; at < bytes; at += CHUNKS_PER_LINE * CHUNK)
      __pipeline_memcpy_async (stage + y * pitch + at, row + at, CHUNK);
  }
  __pipeline_commit ();
  __pipeline_wait_prior (0);
  __syncthreads ();

  const int origin = -(tile.y.low * pitch + first_byte);
  fill_tile<Pixel, TOGETHER<N>> (job.dst, tile, left, top, [&] (const auto &at, auto &pixels) {
#pragma unroll
    for (int i = 0; i < TOGETHER<N>; i++)
      pixels[i] = blend_from<Pixel, N> (stage + (at[i].y * pitch + at[i].x * Pixel::BYTES + origin),
          pitch, at[i].fx, at[i].fy, type);
  });
}

__device__ __noinline__ void
warp_tile_in_double (const CuvWarpJob &job, int left, int top)
{
  const int right = cuv_min (left + TILE_WIDTH, job.dst.width),
            bottom = cuv_min (top + TILE_HEIGHT, job.dst.height);

  for (int y = top + threadIdx.y; y < bottom; y += BLOCK_ROWS) {
    for (int x = left + threadIdx.x; x < right; x += WARP) {
      const CuvPoint at = cuv_homography_apply (&job.to_source, x, y);

      cuv_interpolate_by (
          &job.src, job.src.method, at.x, at.y, cuv_plane_row (&job.dst, y) + x * job.dst.step);
    }
  }
}

template <class Pixel, int N>
__device__ void
warp_tile (const CuvWarpJob &job, int left, int top)
{
  __shared__ Tile mapped;

  if (threadIdx.x == 0 && threadIdx.y == 0)
    mapped = map_tile<N> (job, left, top, job.stage_bytes);
  __syncthreads ();
  const Tile tile = mapped;

  if (tile.kind == TileKind::STAGED)
    warp_staged<Pixel, N> (job, tile, left, top);
  else if (tile.kind == TileKind::GATHERED)
    fill_tile<Pixel, TOGETHER<N>> (job.dst, tile, left, top,
        [&] (const auto &at, auto &pixels) { gather<Pixel, N> (job.src, at, pixels); });
  else if (tile.kind == TileKind::OUTSIDE)
    fill_tile<Pixel, COLUMNS> (job.dst, tile, left, top,
        [&] (const auto &, auto &pixels) { pixels[0] = pixels[1] = job.src.border_word; });
  else
    warp_tile_in_double (job, left, top);
}

/* Shared memory comes out of the cache, which gathered tiles need. So ask for no more than the
 * tiles at the centre and the corners would use. */
template <int N>
int
stage_bytes_for (const CuvWarpJob &job, int pixel_bytes)
{
  const int right = job.dst.width - TILE_WIDTH, bottom = job.dst.height - TILE_HEIGHT;
  const int probes[][2] = { { right / 2, bottom / 2 }, { 0, 0 }, { right, 0 }, { 0, bottom },
    { right, bottom } };
  int most = 0;

  for (const auto &[left, top] : probes) {
    const Tile tile = map_tile<N> (job, left, top, 0);
    const int bytes = stage_pitch ((tile.x.count + 1) * pixel_bytes) * (tile.y.count + 1);

    if (bytes <= MAX_STAGE_BYTES)
      most = cuv_max (most, bytes);
  }
  return most;
}

template <class Pixel, int N>
void
launch_words (CuvExecutor *executor, CuvWarpJob *jobs, int n_jobs)
{
  const int stage_bytes = stage_bytes_for<N> (jobs[0], jobs[n_jobs - 1].dst.step);

  for (int p = 0; p < n_jobs; p++)
    jobs[p].stage_bytes = stage_bytes;
  launch_tiles<warp_tile<Pixel, N>, warp_tile<typename Pixel::Luma, N>> (executor,
      { "warp 8- or 10-bit pixels", TILE_WIDTH, TILE_HEIGHT, (size_t) stage_bytes }, jobs, n_jobs);
}

template <CuvMethod METHOD>
__device__ void
warp_any (const CuvWarpJob *job, int x, int y)
{
  const CuvPoint at = cuv_homography_apply (&job->to_source, x, y);

  cuv_interpolate_by (
      &job->src, METHOD, at.x, at.y, cuv_plane_row (&job->dst, y) + x * job->dst.step);
}

} // namespace

void
cuv_warp_gpu (CuvExecutor *executor, CuvWarpJob *jobs, int n_jobs)
{
  const CuvSampler &src = jobs[0].src;

  if (!blends_as_word (src.plane) || src.plane.type.bits > 10) {
    return dispatch_method (src.method, [&] (auto method) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<warp_any<decltype (method)::value>> (executor, generic (executor, "warp"),
            jobs[p], jobs[p].dst.width, jobs[p].dst.height, interpolation_work (jobs[p].src));
    });
  }
  dispatch_words (src.plane, [&] (auto pixel) {
    using Pixel = decltype (pixel);

    if constexpr (!Pixel::IS_FLOAT)
      dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
        launch_words<Pixel, decltype (taps)::value> (executor, jobs, n_jobs);
      });
  });
}
