/* A block makes a tile of 64×32 pixels. Floats cannot hold a position in a large frame to 1/1000
 * pixel, so one thread maps the tile's centre in double, and the rest work in floats relative to
 * it. Most tiles then lie wholly inside the source and check no bounds. A warp covers 16×2 pixels,
 * which keeps its taps within few cache lines under rotation. Instructions and those lines bound
 * it.
 *
 * Samples of more than 10 bits need finer positions than that, and take double for every pixel. */
#include "kernels/core/launch.cuh"
#include "kernels/geometry/blend.cuh"
#include "kernels/geometry/warp.h"

namespace {

constexpr int TILE_WIDTH = 64, TILE_HEIGHT = 32;
constexpr int BLOCK_WIDTH = 16, BLOCK_HEIGHT = 8;

/* How far from its centre a tile may sample before floats are too coarse. */
constexpr float MAX_REACH = 256;

enum class TileKind { INSIDE, AT_EDGE, OUTSIDE, WILD };

/* One coordinate of the source, at (dx, dy) from the tile's centre, is
 * origin + fraction + (by_x dx + by_y dy) / (1 + w_by_x dx + w_by_y dy). */
struct Coordinate {
  int origin; /* of the first tap */
  float fraction, by_x, by_y;
};

struct Tile {
  Coordinate x, y;
  float w_by_x, w_by_y;
  TileKind kind;
};

struct Position {
  int x, y;
  float fx, fy;
};

template <int N>
__device__ Tile
map_tile (const CuvWarpJob &job, int centre_x, int centre_y)
{
  const auto &m = job.to_source.m;
  const double scale = 1 / (m[2][0] * centre_x + m[2][1] * centre_y + m[2][2]);
  Tile tile = { {}, {}, (float) (m[2][0] * scale), (float) (m[2][1] * scale) };
  const float least_w =
      1 - fabsf (tile.w_by_x) * (TILE_WIDTH / 2) - fabsf (tile.w_by_y) * (TILE_HEIGHT / 2);
  bool tame = least_w > 0.5f, inside = true, outside = false;

  auto map = [&] (const double (&row)[3], int size) {
    const double at = (row[0] * centre_x + row[1] * centre_y + row[2]) * scale;
    const double shifted = at + (N == 1 ? 0.5 : N == 4 ? -1 : 0), whole = floor (shifted);
    const Coordinate c = { (int) whole, (float) (shifted - whole),
      (float) ((row[0] - at * m[2][0]) * scale), (float) ((row[1] - at * m[2][1]) * scale) };
    const float reach = __fdividef (
        fabsf (c.by_x) * (TILE_WIDTH / 2) + fabsf (c.by_y) * (TILE_HEIGHT / 2), least_w);
    const float low = c.origin - reach - 1, high = c.origin + reach + N + 1;

    tame &= reach < MAX_REACH && fabsf (low) < 0x1p20f;
    inside &= low >= 0 && high < size;
    outside |= high < 0 || low >= size;
    return c;
  };
  tile.x = map (m[0], job.src.width);
  tile.y = map (m[1], job.src.height);

  const bool whole_tile =
      centre_x + TILE_WIDTH / 2 <= job.dst.width && centre_y + TILE_HEIGHT / 2 <= job.dst.height;
  tile.kind = !tame                                     ? TileKind::WILD :
      inside && whole_tile                              ? TileKind::INSIDE :
      outside && job.border.mode == CUV_BORDER_CONSTANT ? TileKind::OUTSIDE :
                                                          TileKind::AT_EDGE;
  return tile;
}

__device__ void
locate (const Coordinate &c, float dx, float dy, float scale, int &whole, float &fraction)
{
  constexpr float UNITS = 0x1.8p23f; /* added to it, a number's integer part fills the low bits */
  const float offset = fmaf (fmaf (c.by_x, dx, c.by_y * dy), scale, c.fraction);
  const float floored = __fadd_rd (offset, UNITS);

  whole = __float_as_int (floored) + (c.origin - __float_as_int (UNITS));
  fraction = offset - (floored - UNITS);
}

__device__ Position
locate (const Tile &tile, float dx, float dy)
{
  float scale;
  Position at;

  asm("rcp.approx.ftz.f32 %0, %1;"
      : "=f"(scale)
      : "f"(fmaf (tile.w_by_x, dx, fmaf (tile.w_by_y, dy, 1))));
  locate (tile.x, dx, dy, scale, at.x, at.fx);
  locate (tile.y, dx, dy, scale, at.y, at.fy);
  return at;
}

__device__ __noinline__ void
warp_pixel_in_double (const CuvWarpJob &job, int x, int y)
{
  cuv_warp_pixel (&job, job.method, x, y);
}

__device__ __noinline__ int
far_index (CuvBorderMode mode, int i, int size)
{
  return cuv_border_index (mode, i, size);
}

template <class Pixel, int N>
__device__ uint32_t
sample_inside (const CuvPlane &src, const Position &at)
{
  const uint8_t *corner =
      src.data + (ptrdiff_t) at.y * (int) src.stride + (unsigned) at.x * Pixel::BYTES;
  uint32_t taps[N][N];

#pragma unroll
  for (int t = 0; t < N * N; t++)
    taps[t / N][t % N] = Pixel::load (corner + t / N * src.stride + t % N * Pixel::BYTES);
  return blend<Pixel> (taps, at.fx, at.fy, src.type);
}

template <class Pixel, int N>
__device__ uint32_t
sample_at_edge (const CuvWarpJob &job, const Position &at, uint32_t border_pixel)
{
  auto index = [&] (int i, int size) {
    return (unsigned) i < (unsigned) size      ? i :
        job.border.mode == CUV_BORDER_CONSTANT ? -1 :
                                                 far_index (job.border.mode, i, size);
  };
  int columns[N], rows[N];
  uint32_t taps[N][N];

#pragma unroll
  for (int t = 0; t < N; t++) {
    columns[t] = index (at.x + t, job.src.width);
    rows[t] = index (at.y + t, job.src.height);
  }
#pragma unroll
  for (int t = 0; t < N * N; t++) {
    const int x = columns[t % N], y = rows[t / N];

    taps[t / N][t % N] =
        (x | y) < 0 ? border_pixel : Pixel::load (cuv_plane_row (&job.src, y) + x * Pixel::BYTES);
  }
  return blend<Pixel> (taps, at.fx, at.fy, job.src.type);
}

template <class Pixel, int N>
__global__ void
__launch_bounds__ (BLOCK_WIDTH *BLOCK_HEIGHT, N == 4 ? 6 : 10)
    warp_words (const __grid_constant__ CuvWarpJob job, uint32_t border_pixel)
{
  constexpr int COLUMNS = TILE_WIDTH / BLOCK_WIDTH, TOGETHER = N == 4 ? 1 : COLUMNS;
  const int centre_x = blockIdx.x * TILE_WIDTH + TILE_WIDTH / 2,
            centre_y = blockIdx.y * TILE_HEIGHT + TILE_HEIGHT / 2;
  const int first_dx = (int) threadIdx.x - TILE_WIDTH / 2,
            first_dy = (int) threadIdx.y - TILE_HEIGHT / 2;
  __shared__ Tile mapped;

  if (threadIdx.x == 0 && threadIdx.y == 0)
    mapped = map_tile<N> (job, centre_x, centre_y);
  __syncthreads ();
  const Tile tile = mapped;

#pragma unroll 1
  for (int dy = first_dy; dy < TILE_HEIGHT / 2 && centre_y + dy < job.dst.height;
       dy += BLOCK_HEIGHT) {
    uint8_t *centre = cuv_plane_row (&job.dst, centre_y + dy) + centre_x * Pixel::BYTES;

    if (tile.kind == TileKind::INSIDE) {
#pragma unroll 1
      for (int column = 0; column < COLUMNS; column += TOGETHER) {
        const int dx = first_dx + column * BLOCK_WIDTH;
        uint32_t pixels[TOGETHER];

#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
          pixels[i] =
              sample_inside<Pixel, N> (job.src, locate (tile, (float) dx + i * BLOCK_WIDTH, dy));
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
          Pixel::store (centre + dx * Pixel::BYTES + i * BLOCK_WIDTH * Pixel::BYTES, pixels[i]);
      }
      continue;
    }

#pragma unroll 1
    for (int dx = first_dx; dx < TILE_WIDTH / 2 && centre_x + dx < job.dst.width;
         dx += BLOCK_WIDTH) {
      if (tile.kind == TileKind::WILD)
        warp_pixel_in_double (job, centre_x + dx, centre_y + dy);
      else
        Pixel::store (centre + dx * Pixel::BYTES,
            tile.kind == TileKind::OUTSIDE ?
                border_pixel :
                sample_at_edge<Pixel, N> (job, locate (tile, dx, dy), border_pixel));
    }
  }
}

template <CuvMethod METHOD>
__global__ void
warp_any (const __grid_constant__ CuvWarpJob job)
{
  if (thread_x () < job.dst.width && thread_y () < job.dst.height)
    cuv_warp_pixel (&job, METHOD, thread_x (), thread_y ());
}

template <class Pixel>
void
launch_words (CuvExecutor *executor, const CuvWarpJob *job)
{
  const Launch shape = { "warp 8- or 10-bit pixels",
    cover (job->dst.width, job->dst.height, { TILE_WIDTH, TILE_HEIGHT }),
    { BLOCK_WIDTH, BLOCK_HEIGHT } };
  uint32_t border_pixel = 0;

  for (int slot = 0; slot < Pixel::SLOTS; slot++)
    border_pixel |= (uint32_t) job->border.value[slot] << job->src.type.shift
                                                       << slot * (Pixel::IS_BYTES ? 8 : 16);
  dispatch<1, 2, 4> (cuv_method_taps (job->method), [&] (auto taps) {
    launch (executor, shape, warp_words<Pixel, decltype (taps)::value>, *job, border_pixel);
  });
}

} // namespace

void
cuv_warp_gpu (CuvExecutor *executor, const CuvWarpJob *job)
{
  const CuvPlane &src = job->src;
  const dim3 block (BLOCK_WIDTH, BLOCK_HEIGHT);

  if (src.type.depth == CUV_U8)
    dispatch<1, 2, 3, 4> (src.slots, [&] (auto slots) {
      launch_words<WordPixel<uint8_t, decltype (slots)::value>> (executor, job);
    });
  else if (src.type.bits <= 10 && src.slots <= 2)
    dispatch<1, 2> (src.slots, [&] (auto slots) {
      launch_words<WordPixel<uint16_t, decltype (slots)::value>> (executor, job);
    });
  else
    dispatch<CUV_METHOD_BILINEAR, CUV_METHOD_NEAREST, CUV_METHOD_BICUBIC> (
        job->method, [&] (auto method) {
          launch (executor, { "warp", cover (job->dst.width, job->dst.height, block), block },
              warp_any<decltype (method)::value>, *job);
        });
}
