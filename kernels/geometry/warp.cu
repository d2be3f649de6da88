/* A block makes a tile of 64×16 to 64×64 pixels. Floats cannot hold a position in a large frame to
 * 1/1000 pixel, so one thread maps the tile's centre in double, and the rest work in floats
 * relative to it. Most tiles read a small rectangle inside the source, which they first copy to
 * shared memory: under rotation, a warp's taps in global memory would lie in many cache lines.
 * Instructions then bound it.
 *
 * Samples of more than 10 bits need FINE positions, whose coefficients are each two floats. Only
 * s32, and tiles at the horizon or of a great reduction, take double for every pixel. */
#include "kernels/core/each.cuh"
#include "kernels/core/real.h"
#include "kernels/geometry/gather.cuh"
#include "kernels/geometry/tiles.cuh"
#include "kernels/geometry/warp.h"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int FLAT = 16, SHORT = 32, TALL = 64; /* the heights of tiles */
constexpr int CHUNK = sizeof (uint4), CHUNKS_PER_LINE = 8;
constexpr int MAX_STAGE_BYTES = 32 << 10, MAX_TALL_STAGE_BYTES = 24 << 10;

/* Tall tiles spread the cost of mapping and staging, if there are enough to fill the GPU. */
constexpr int MIN_TALL_PIXELS = 1 << 20;

/* How far from its centre a tile may sample before floats are too coarse. */
constexpr float MAX_REACH = 256;

/* More than the rounding errors of a position. */
constexpr float SLACK = 1.f / 64;

enum class TileKind { STAGED, STAGED_WITH_BORDER, GATHERED, OUTSIDE, WILD };

/* A linear function of the place (dx, dy) from the tile's centre. For fine positions, by_x and by_y
 * are cut so short that floats hold its values exactly, and the rests have what was cut. */
struct Slope {
  float by_x, by_y, rest_x, rest_y;

  __device__ float at (float dx, float dy, float start = 0) const
  {
    return fmaf (by_y, dy, fmaf (by_x, dx, start));
  }
  __device__ float rest_at (float dx, float dy) const { return fmaf (rest_y, dy, rest_x * dx); }
};

/* For a function that stays below @limit, which is a power of two. */
template <bool FINE>
__host__ __device__ Slope
slope_of (double by_x, double by_y, double limit)
{
  if (!FINE)
    return { (float) by_x, (float) by_y };

  const double unit = limit * 0x1p-23;
  const double x = rint (by_x / unit) * unit, y = rint (by_y / unit) * unit;
  return { (float) x, (float) y, (float) (by_x - x), (float) (by_y - y) };
}

/* One coordinate of the source is origin + fraction + slope / (1 + the tile's w). */
struct Coordinate {
  int origin; /* of the first tap */
  float fraction;
  Slope slope;
  int low, count; /* the taps of the whole tile */

  __device__ bool lies_within (int size) const { return low >= 0 && low + count <= size; }
};

struct Tile {
  Coordinate x, y;
  Slope w;
  TileKind kind;
};

/* An odd number of chunks spreads a column over the banks. It allows for any alignment. */
__host__ __device__ int
stage_pitch (int row_bytes)
{
  return (cuv_ceil_div (row_bytes + CHUNK - 1, CHUNK) | 1) * CHUNK;
}

template <int N, bool FINE>
__host__ __device__ Tile
map_tile (const CuvWarpJob &job, int left, int top, int stage_bytes)
{
  const auto &m = job.to_source.m;
  const double centre_x = left + TILE_WIDTH / 2, centre_y = top + job.tile_height / 2;
  const double scale = 1 / (m[2][0] * centre_x + m[2][1] * centre_y + m[2][2]);
  Tile tile = { {}, {}, slope_of<FINE> (m[2][0] * scale, m[2][1] * scale, 2) };
  auto most = [&] (const Slope &slope) {
    return fabsf (slope.by_x) * (TILE_WIDTH / 2) + fabsf (slope.by_y) * (job.tile_height / 2);
  };
  const float least_w = 1 - most (tile.w);
  const float stretch = 1 / least_w;
  bool tame = least_w > 0.5f, inside = true, outside = false;

  auto map = [&] (const double (&row)[3], int size) {
    const double at = (row[0] * centre_x + row[1] * centre_y + row[2]) * scale;
    const double shifted = at + (N == 1 ? 0.5 : N == 4 ? -1 : 0), whole = floor (shifted);
    const Slope slope = slope_of<FINE> (
        (row[0] - at * m[2][0]) * scale, (row[1] - at * m[2][1]) * scale, MAX_REACH);
    const float fraction = shifted - whole, reach = most (slope) * stretch + SLACK;

    tame &= reach < MAX_REACH && fabs (whole) < 0x1p20;
    if (!tame)
      return Coordinate{};

    const int origin = whole, low = origin + (int) floorf (fraction - reach),
              end = origin + (int) (fraction + reach) + N;
    inside &= low >= 0 && end <= size;
    outside |= end <= 0 || low >= size;
    return Coordinate{ origin, fraction, slope, low, end - low };
  };
  tile.x = map (m[0], job.src.plane.width);
  tile.y = map (m[1], job.src.plane.height);

  const bool fits = stage_pitch (tile.x.count * job.dst.step) * tile.y.count <= stage_bytes;
  const bool constant = job.src.border.mode == CUV_BORDER_CONSTANT;

  /* A chunk of three-byte pixels holds no whole number of them. */
  tile.kind = !tame                         ? TileKind::WILD :
      inside && fits                        ? TileKind::STAGED :
      outside && constant                   ? TileKind::OUTSIDE :
      fits && constant && job.dst.step != 3 ? TileKind::STAGED_WITH_BORDER :
                                              TileKind::GATHERED;
  return tile;
}

/* Added to this, a number's integer part fills the low bits. */
constexpr float UNITS = 0x1.8p23f;

__device__ void
split (int origin, float offset, int &whole, float &fraction)
{
  const float floored = __fadd_rd (offset, UNITS);

  whole = __float_as_int (floored) + (origin - __float_as_int (UNITS));
  fraction = offset - (floored - UNITS);
}

/* A fine position is a long division: a whole quotient, and then the remainder's small one. */
template <bool FINE>
__device__ Position
locate (const Tile &tile, float dx, float dy)
{
  const float w = tile.w.at (dx, dy, 1), w_rest = tile.w.rest_at (dx, dy);
  const float scale = cuv_reciprocal (FINE ? w + w_rest : w);
  Position at;

  auto divide = [&] (const Coordinate &c, int &whole, float &fraction) {
    float dividend = c.slope.at (dx, dy);
    int origin = c.origin;

    if constexpr (FINE) {
      const float rounded = fmaf (dividend, scale, UNITS), quotient = rounded - UNITS;

      origin += __float_as_int (rounded) - __float_as_int (UNITS);
      dividend = fmaf (-quotient, w, dividend) + fmaf (-quotient, w_rest, c.slope.rest_at (dx, dy));
    }
    split (origin, fmaf (dividend, scale, c.fraction), whole, fraction);
  };
  divide (tile.x, at.x, at.fx);
  divide (tile.y, at.y, at.fy);
  return at;
}

/* @sample turns an array of positions into one of pixels. */
template <class Pixel, int COUNT, bool FINE, class Sample>
__device__ void
fill_tile (const CuvWarpJob &job, const Tile &tile, int left, int top, Sample sample)
{
  const CuvPlane dst = job.dst;
  constexpr int STEP = COUNT / COLUMNS * BLOCK_ROWS;
  const int end = cuv_min (top + job.tile_height, dst.height);
  const float dx = (int) threadIdx.x - TILE_WIDTH / 2;
  float dy = (int) threadIdx.y - job.tile_height / 2;

#pragma unroll 1
  for (int y = top + threadIdx.y; y < end; y += STEP, dy += STEP) {
    Position at[COUNT];
    uint32_t pixels[COUNT];

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      at[i] = locate<FINE> (tile, dx + across_of (i), dy + down_of (i));
    sample (at, pixels);
    store_pixels<Pixel> (dst, left + threadIdx.x, y, pixels);
  }
}

/* The same for an affine map and pixels of one or two bytes. There is no division, and a thread
 * stores four adjacent pixels at once. @sample turns one position into a pixel. */
template <class Pixel, class Sample>
__device__ void
fill_affine_tile (const CuvWarpJob &job, const Tile &tile, int left, int top, Sample sample)
{
  constexpr int LANES = 8, WARPS = TILE_WIDTH / (4 * LANES); /* across */
  constexpr int STEP = 4 * BLOCK_THREADS / TILE_WIDTH;
  const int column = 4 * (threadIdx.y % WARPS * LANES + threadIdx.x % LANES),
            row = threadIdx.y / WARPS * (WARP / LANES) + threadIdx.x / LANES;
  const int end = cuv_min (job.tile_height, job.dst.height - top);
  const ptrdiff_t stride = job.dst.stride;
  uint8_t *out = cuv_plane_row (&job.dst, top + row) + (left + column) * Pixel::BYTES;
  const float dx = column - TILE_WIDTH / 2;
  float dy = row - job.tile_height / 2;

  if (left + column >= job.dst.width)
    return;
#pragma unroll 1
  for (int y = row; y < end; y += STEP, dy += STEP, out += STEP * stride) {
    uint32_t pixels[4];

#pragma unroll
    for (int i = 0; i < 4; i++) {
      Position at;

      split (tile.x.origin, tile.x.slope.at (dx + i, dy, tile.x.fraction), at.x, at.fx);
      split (tile.y.origin, tile.y.slope.at (dx + i, dy, tile.y.fraction), at.y, at.fy);
      pixels[i] = sample (at);
    }
    if constexpr (Pixel::BYTES == 1)
      *(uint32_t *) out = pack_bytes (pixels[0], pixels[1], pixels[2], pixels[3]);
    else
      *(uint2 *) out = { __byte_perm (pixels[0], pixels[1], 0x5410),
        __byte_perm (pixels[2], pixels[3], 0x5410) };
  }
}

/* Stages the chunk at byte @x of row @y, where it lies wholly or partly in a constant border. */
template <class Pixel>
__device__ void
stage_border (const CuvSampler &src, int x, int y, uint8_t *to)
{
  const uint32_t word = src.border_word *
      (Pixel::BYTES == 1        ? 0x01010101 :
              Pixel::BYTES == 2 ? 0x00010001 :
                                  1);
  const int inside =
      x >= 0 && (unsigned) y < (unsigned) src.plane.height ? src.plane.width * Pixel::BYTES - x : 0;
  const uint4 read = inside > 0 ? *(const uint4 *) (cuv_plane_row (&src.plane, y) + x) : uint4{};
  auto merge = [&] (uint32_t pixels, int first_byte) {
    const uint32_t outside = __funnelshift_lc (0, ~0u, 8 * cuv_max (inside - first_byte, 0));

    return (pixels & ~outside) | (word & outside);
  };

  *(uint4 *) to = { merge (read.x, 0), merge (read.y, 4), merge (read.z, 8), merge (read.w, 12) };
}

template <class Pixel, int N, bool FINE>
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
  const CuvPlane &src = job.src.plane;

  /* Before sm_80 a copy waits for its load, so unroll over the lines that a row usually has. */
  constexpr int LINE = CHUNKS_PER_LINE * CHUNK, LINES = Pixel::BYTES / 2 + 1;
  auto each_chunk = [&] (auto copy) {
#pragma unroll 1
    for (int y = thread / CHUNKS_PER_LINE; y < tile.y.count; y += BLOCK_THREADS / CHUNKS_PER_LINE) {
      const uint8_t *row = cuv_plane_row (&src, tile.y.low + y) + first_byte;

#pragma unroll 1
      for (int first = thread % CHUNKS_PER_LINE * CHUNK; first < bytes; first += LINES * LINE) {
#pragma unroll
        for (int at = first; at < first + LINES * LINE; at += LINE)
          if (at < bytes)
            copy (stage + y * pitch + at, row + at, first_byte + at, tile.y.low + y);
      }
    }
  };
  if (Pixel::BYTES == 3 || tile.kind == TileKind::STAGED)
    each_chunk ([] (uint8_t *to, const uint8_t *from, int, int) {
      __pipeline_memcpy_async (to, from, CHUNK);
    });
  else
    each_chunk ([&] (uint8_t *to, const uint8_t *from, int x, int y) {
      if (x >= 0 && x + CHUNK <= src.width * Pixel::BYTES && (unsigned) y < (unsigned) src.height)
        __pipeline_memcpy_async (to, from, CHUNK);
      else
        stage_border<Pixel> (job.src, x, y, to);
    });
  __pipeline_commit ();
  __pipeline_wait_prior (0);
  __syncthreads ();

  const int origin = -(tile.y.low * pitch + first_byte);
  auto sample = [&] (Position at) {
    return blend_from<Pixel, N> (
        stage + (at.y * pitch + at.x * Pixel::BYTES + origin), pitch, at.fx, at.fy, type);
  };
  if constexpr (Pixel::BYTES <= 2 && N <= 2 && !FINE)
    if (tile.w.by_x == 0 && tile.w.by_y == 0)
      return fill_affine_tile<Pixel> (job, tile, left, top, sample);
  fill_tile<Pixel, TOGETHER<N>, FINE> (job, tile, left, top, [&] (const auto &at, auto &pixels) {
#pragma unroll
    for (int i = 0; i < TOGETHER<N>; i++)
      pixels[i] = sample (at[i]);
  });
}

__device__ __noinline__ void
warp_tile_in_double (const CuvWarpJob &job, int left, int top)
{
  const int right = cuv_min (left + TILE_WIDTH, job.dst.width),
            bottom = cuv_min (top + job.tile_height, job.dst.height);

  for (int y = top + threadIdx.y; y < bottom; y += BLOCK_ROWS) {
    for (int x = left + threadIdx.x; x < right; x += WARP) {
      const CuvPoint at = cuv_homography_apply (&job.to_source, x, y);

      cuv_interpolate_by (
          &job.src, job.src.method, at.x, at.y, cuv_plane_row (&job.dst, y) + x * job.dst.step);
    }
  }
}

/* One thread maps the tile for the whole block. */
template <int N, bool FINE>
__device__ Tile
share_tile (const CuvWarpJob &job, int left, int top)
{
  __shared__ Tile mapped;

  if (threadIdx.x == 0 && threadIdx.y == 0)
    mapped = map_tile<N, FINE> (job, left, top, job.stage_bytes);
  __syncthreads ();
  return mapped;
}

template <class Pixel, int N, bool FINE>
__device__ void
warp_tile (const CuvWarpJob &job, int left, int top)
{
  const Tile tile = share_tile<N, FINE> (job, left, top);

  if (tile.kind == TileKind::STAGED || tile.kind == TileKind::STAGED_WITH_BORDER)
    warp_staged<Pixel, N, FINE> (job, tile, left, top);
  else if (tile.kind == TileKind::GATHERED)
    fill_tile<Pixel, TOGETHER<N>, FINE> (job, tile, left, top,
        [&] (const auto &at, auto &pixels) { gather<Pixel, N> (job.src, at, pixels); });
  else if (tile.kind == TileKind::OUTSIDE)
    fill_tile<Pixel, COLUMNS, false> (job, tile, left, top,
        [&] (const auto &, auto &pixels) { pixels[0] = pixels[1] = job.src.border_word; });
  else
    warp_tile_in_double (job, left, top);
}

__device__ void
prefetch_taps (const CuvPlane &src, const Tile &tile)
{
  constexpr int LINE = 128, LANES = 8; /* that share a row */
  const int thread = threadIdx.y * WARP + threadIdx.x;
  const int first = max (tile.x.low, 0) * src.step,
            end = min (tile.x.low + tile.x.count, src.width) * src.step;

  for (int y = max (tile.y.low, 0) + thread / LANES;
       y < min (tile.y.low + tile.y.count, src.height); y += BLOCK_THREADS / LANES)
    for (int at = (first & -LINE) + thread % LANES * LINE; at < end; at += LANES * LINE)
      prefetch (cuv_plane_row (&src, y) + at);
}

/* For a tile of full width. @tap_at (x, y) gives a pixel of the source. */
template <int N, class TapAt>
__device__ void
warp_wide_pixels (const CuvWarpJob &job, const Tile &tile, int left, int top, TapAt tap_at)
{
  const float dx = (int) threadIdx.x - TILE_WIDTH / 2;

#pragma unroll 1
  for (int y = threadIdx.y; y < cuv_min (job.tile_height, job.dst.height - top); y += BLOCK_ROWS) {
    uint2 *out = (uint2 *) cuv_plane_row (&job.dst, top + y) + left + threadIdx.x;
    uint2 pixels[COLUMNS];

#pragma unroll
    for (int n = 0; n < COLUMNS; n++) {
      const Position at = locate<true> (tile, dx + across_of (n), y - job.tile_height / 2);

      pixels[n] =
          blend_wide_pixels<N> (at, [&] (int i, int j) { return tap_at (at.x + i, at.y + j); });
    }
#pragma unroll
    for (int n = 0; n < COLUMNS; n++)
      out[across_of (n)] = pixels[n];
  }
}

/* For pixels that blends_as_word() refuses. A thread makes few at a time, so the latency of its
 * taps bounds it, and flat tiles let the last blocks end soon. */
template <int N>
__device__ void
warp_samples (const CuvWarpJob &job, int left, int top)
{
  const Tile tile = share_tile<N, true> (job, left, top);
  const int width = cuv_min (TILE_WIDTH, job.dst.width - left),
            height = cuv_min (job.tile_height, job.dst.height - top);

  if (tile.kind == TileKind::WILD)
    return warp_tile_in_double (job, left, top);
  /* A great reduction skips most of what its tile covers. */
  if (tile.x.count * tile.y.count <= 4 * TILE_WIDTH * job.tile_height)
    prefetch_taps (job.src.plane, tile);
  if (const CuvPlane &src = job.src.plane; has_wide_pixels (src) && width == TILE_WIDTH) {
    const uint2 border = wide_border (job.src);
    auto inside = [&] (int x, int y) {
      return ((const uint2 *) (src.data + (ptrdiff_t) y * (int) src.stride))[x];
    };

    if (tile.x.lies_within (src.width) && tile.y.lies_within (src.height))
      return warp_wide_pixels<N> (job, tile, left, top, inside);
    if (job.src.border.mode == CUV_BORDER_CONSTANT)
      return warp_wide_pixels<N> (job, tile, left, top, [&] (int x, int y) {
        return (unsigned) x < (unsigned) src.width && (unsigned) y < (unsigned) src.height ?
            inside (x, y) :
            border;
      });
  }
#pragma unroll 1
  for (int x = threadIdx.x; x < width; x += WARP) {
    uint8_t *out = cuv_plane_row (&job.dst, top + threadIdx.y) + (left + x) * job.dst.step;
    const float dx = x - TILE_WIDTH / 2;
    float dy = (int) threadIdx.y - job.tile_height / 2;

#pragma unroll 1
    for (int y = threadIdx.y; y < height; y += BLOCK_ROWS) {
      gather_samples<N> (job.src, locate<true> (tile, dx, dy), out);
      out += BLOCK_ROWS * job.dst.stride;
      dy += BLOCK_ROWS;
    }
  }
}

/* Shared memory comes out of the cache, which gathered tiles need. So ask for no more than the
 * tiles at the centre and the corners would use. */
template <int N>
int
stage_bytes_for (const CuvWarpJob &job, int pixel_bytes)
{
  const int right = job.dst.width - TILE_WIDTH, bottom = job.dst.height - job.tile_height;
  const int probes[][2] = { { right / 2, bottom / 2 }, { 0, 0 }, { right, 0 }, { 0, bottom },
    { right, bottom } };
  int most = 0;

  for (const auto &[left, top] : probes) {
    const Tile tile = map_tile<N, false> (job, left, top, 0);
    const int bytes = stage_pitch ((tile.x.count + 1) * pixel_bytes) * (tile.y.count + 1);

    if (tile.kind != TileKind::WILD && bytes <= MAX_STAGE_BYTES)
      most = cuv_max (most, bytes);
  }
  return most;
}

template <class Pixel, int N, bool FINE>
void
launch_words (CuvExecutor *executor, CuvWarpJob *jobs, int n_jobs)
{
  const int pixel_bytes = jobs[n_jobs - 1].dst.step;
  CuvWarpJob tall = jobs[0];

  tall.tile_height = TALL;
  const int tall_bytes = stage_bytes_for<N> (tall, pixel_bytes);
  const auto &w = tall.to_source.m[2];
  const bool is_tall = Pixel::IS_BYTES && pixel_bytes <= 2 && N <= 2 && w[0] == 0 && w[1] == 0 &&
      tall_bytes > 0 && tall_bytes <= MAX_TALL_STAGE_BYTES &&
      tall.dst.width * tall.dst.height >= MIN_TALL_PIXELS;
  const int stage_bytes = is_tall ? tall_bytes : stage_bytes_for<N> (jobs[0], pixel_bytes);

  for (int p = 0; p < n_jobs; p++) {
    jobs[p].stage_bytes = stage_bytes;
    jobs[p].tile_height = is_tall ? TALL : SHORT;
  }
  launch_tiles<warp_tile<Pixel, N, FINE>, warp_tile<typename Pixel::Luma, N, FINE>> (executor,
      { "warp words", TILE_WIDTH, jobs[0].tile_height, (size_t) stage_bytes }, jobs, n_jobs);
}

template <CuvMethod METHOD>
__device__ void
warp_in_double (const CuvWarpJob *job, int x, int y)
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

  if (needs_double (src.plane)) {
    return dispatch_method (src.method, [&] (auto method) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<warp_in_double<decltype (method)::value>> (executor, generic (executor, "warp"),
            jobs[p], jobs[p].dst.width, jobs[p].dst.height, interpolation_work (jobs[p].src));
    });
  }
  for (int p = 0; p < n_jobs; p++)
    jobs[p].tile_height = blends_as_word (src.plane) ? SHORT : FLAT;
  dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
    constexpr int N = decltype (taps)::value;

    if (!blends_as_word (src.plane))
      return launch_tiles<warp_samples<N>> (executor,
          { generic (executor, "warp in floats"), TILE_WIDTH, jobs[0].tile_height }, jobs, n_jobs);
    dispatch_words (src.plane, [&] (auto pixel) {
      using Pixel = decltype (pixel);
      constexpr int TAPS = decltype (taps)::value;

      /* Only the two kinds of u16 differ here, and only if they are blended. */
      if (src.plane.type.bits > 10)
        launch_words<Pixel, TAPS, (TAPS > 1 && !Pixel::IS_BYTES)> (executor, jobs, n_jobs);
      else
        launch_words<Pixel, TAPS, (TAPS > 1 && Pixel::IS_FLOAT)> (executor, jobs, n_jobs);
    });
  });
}
