/* From a mosaic of u8 to 4:2:0, and from one of u16 to RGBA64. Demosaicing and the matrix are both
 * linear, so a channel is a weighted sum of a pixel's own sample and three sums of its neighbours.
 * The host works out the weights for each place in the pattern, and the kernels never ask which
 * colour a sample has. Instructions bound the first kernel, and memory bandwidth the second. */
#include "kernels/color/convert.h"
#include "kernels/color/mosaic.h"
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"

namespace {

constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;
constexpr int YUV_WIDTH = 8, RGBA_WIDTH = 2, ROWS = 4; /* the pixels that a thread makes */
constexpr int TERMS = 4;                               /* the arguments of cuv_demosaic() */

/* Channels are in the order of their bytes. */
struct Job {
  CuvPlane src, dst[3];
  float weight[2][2][3][TERMS]; /* by the parity of the row and of the column, and by channel */
  float offset[3];
  float from_left, from_right; /* a chroma site's share of each pixel beside it */
};

/* The samples around the pixels of a thread, as tiny floats. There is a second column on the left,
 * for the pixel before the first chroma site. */
template <class Sample, int WIDTH> struct Window {
  static constexpr int LEFT = 2;
  float raw[ROWS + 2][LEFT + WIDTH + 1];

  __device__ Window (const CuvPlane &src, int x, int y)
  {
    constexpr int PER_WORD = 4 / sizeof (Sample);
    struct alignas (WIDTH * sizeof (Sample)) Words {
      uint32_t at[WIDTH / PER_WORD];
    };

#pragma unroll
    for (int j = 0; j < ROWS + 2; j++) {
      const Sample *row =
          (const Sample *) cuv_plane_row (&src, cuv_mosaic_index (y + j - 1, src.height));
      const Words words = *(const Words *) (row + x);

      raw[j][0] = as_tiny (row[cuv_mosaic_index (x - 2, src.width)]);
      raw[j][1] = as_tiny (row[cuv_mosaic_index (x - 1, src.width)]);
      raw[j][LEFT + WIDTH] = as_tiny (row[cuv_mosaic_index (x + WIDTH, src.width)]);
#pragma unroll
      for (int i = 0; i < WIDTH; i++) {
        const uint32_t word = words.at[i / PER_WORD];

        raw[j][LEFT + i] = as_tiny (PER_WORD == 4 ? byte_of (word, i % 4) :
                i % 2                             ? word >> 16 :
                                                    word & 0xffff);
      }
    }
    if (x + WIDTH > src.width) {
#pragma unroll
      for (int i = 1; i < WIDTH; i++)
#pragma unroll
        for (int j = 0; j < ROWS + 2; j++)
          raw[j][LEFT + i] = x + i == src.width ? raw[j][LEFT + i - 2] : raw[j][LEFT + i];
    }
  }

  /* The scaled sum for channel @c of the pixel in column @i, which may be -1, and row @j. */
  __device__ float channel (const Job &job, int c, int i, int j) const
  {
    const float *weight = job.weight[j & 1][i & 1][c], *row = raw[j + 1] + LEFT;
    auto down = [&] (int column) { return raw[j][LEFT + column] + raw[j + 2][LEFT + column]; };
    const float terms[TERMS] = { row[i], row[i - 1] + row[i + 1], down (i),
      down (i - 1) + down (i + 1) };
    float sum = job.offset[c];

#pragma unroll
    for (int t = 0; t < TERMS; t++)
      sum = fmaf (weight[t], terms[t], sum);
    return sum;
  }
};

__global__ void
__launch_bounds__ (BLOCK_THREADS) demosaic_to_yuv (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int x = YUV_WIDTH * thread_x (), y = ROWS * thread_y ();

  if (x >= job.src.width || y >= job.src.height)
    return;

  const Window<uint8_t, YUV_WIDTH> window (job.src, x, y);
#pragma unroll
  for (int j = 0; j < ROWS; j += 2) {
    const bool has_lower = y + j + 1 < job.src.height;
    auto luma = [&] (int i, int row) { return round_sum (window.channel (job, 0, i, row)); };
    auto four_lumas = [&] (int i, int row) {
      return pack_bytes (luma (i, row), luma (i + 1, row), luma (i + 2, row), luma (i + 3, row));
    };
    /* Outside the frame, a pixel repeats its neighbour. */
    auto column = [&] (int c, int i) {
      const float upper = window.channel (job, c, i, j), lower = window.channel (job, c, i, j + 1);

      return upper + (has_lower ? lower : upper);
    };
    auto site = [&] (int c, int i) {
      const float left = column (c, i - 1), here = column (c, i), right = column (c, i + 1);

      return round_sum (fmaf (job.from_left, i > 0 || x > 0 ? left : here,
          fmaf (job.from_right, x + i + 1 < job.src.width ? right : here, 0.25f * here)));
    };
    auto two_pairs = [&] (int i) {
      return pack_bytes (site (1, i), site (2, i), site (1, i + 2), site (2, i + 2));
    };
    auto at = [&] (int plane, int byte, int row) {
      return cuv_plane_row (&job.dst[plane], row) + byte;
    };
    const uint2 upper = { four_lumas (0, j), four_lumas (4, j) },
                lower = { four_lumas (0, j + 1), four_lumas (4, j + 1) };
    const uint2 pairs = { two_pairs (0), two_pairs (4) };

    if (y + j >= job.src.height)
      return;
    *(uint2 *) at (0, x, y + j) = upper;
    if (has_lower)
      *(uint2 *) at (0, x, y + j + 1) = lower;
    if (job.dst[1].slots == 2) {
      *(uint2 *) at (1, x, (y + j) / 2) = pairs;
    } else {
      *(uint32_t *) at (1, x / 2, (y + j) / 2) = __byte_perm (pairs.x, pairs.y, 0x6420);
      *(uint32_t *) at (2, x / 2, (y + j) / 2) = __byte_perm (pairs.x, pairs.y, 0x7531);
    }
  }
}

/* Saturates two integers into the halves of a word, the first lowest. */
__device__ uint32_t
pack_halves (int a, int b)
{
  uint32_t word;

  asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(word) : "r"(b), "r"(a));
  return word;
}

__global__ void
__launch_bounds__ (BLOCK_THREADS) demosaic_to_rgba64 (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int x = RGBA_WIDTH * thread_x (), y = ROWS * thread_y ();

  if (x >= job.src.width || y >= job.src.height)
    return;

  const Window<uint16_t, RGBA_WIDTH> window (job.src, x, y);
#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    auto code = [&] (int c, int i) { return round_sum (window.channel (job, c, i, j)); };
    const uint4 pixels = { pack_halves (code (0, 0), code (1, 0)),
      pack_halves (code (2, 0), UINT16_MAX), pack_halves (code (0, 1), code (1, 1)),
      pack_halves (code (2, 1), UINT16_MAX) };

    if (y + j < job.src.height)
      ((uint4 *) cuv_plane_row (&job.dst[0], y + j))[thread_x ()] = pixels;
  }
}

void
weigh_terms (const CuvConversion *conversion, int channel, int place, Job &job)
{
  job.offset[place] = conversion->matrix.offset[channel] * OFFSET_SCALE;
  for (int y = 0; y < 2; y++) {
    for (int x = 0; x < 2; x++) {
      for (int t = 0; t < TERMS; t++) {
        const CuvColor rgb = cuv_demosaic (cuv_mosaic_is_green (conversion->mosaic, x, y),
            cuv_mosaic_row_has_red (conversion->mosaic, y), t == 0, t == 1, t == 2, t == 3);

        for (int k = 0; k < 3; k++)
          job.weight[y][x][place][t] +=
              conversion->matrix.weight[channel][k] * rgb.c[k] * WEIGHT_SCALE;
      }
    }
  }
}

Job
plan (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  Job job = { src->planes[0] };
  int place = 0;

  for (int p = 0; p < dst->n_planes; p++) {
    job.dst[p] = dst->planes[p];
    for (int slot = 0; slot < dst->planes[p].slots && place < 3; slot++)
      weigh_terms (conversion, dst->planes[p].channel[slot], place++, job);
  }
  job.from_left = cuv_subsample_quarters (cuv_image_chroma (dst)->grid_x, -1) / 8.f;
  job.from_right = 0.25f - job.from_left;
  return job;
}

bool
is_rgba64 (const CuvPlane &plane)
{
  return plane.slots == 4 && plane.type.depth == CUV_U16 && plane.type.bits == 16 &&
      plane.channel[0] == 0;
}

bool
is_420_of_bytes (const CuvImage *image)
{
  const CuvPlane *chroma = cuv_image_chroma (image);

  return !image->has_alpha && chroma->type.depth == CUV_U8 && chroma->grid_x != CUV_GRID_FULL &&
      chroma->grid_y == CUV_GRID_CENTRED;
}

} // namespace

bool
cuv_demosaic_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  const CuvPlane &raw = src->planes[0];
  const bool to_yuv = raw.type.depth == CUV_U8 && is_420_of_bytes (dst);

  if (!to_yuv && !(raw.type.depth == CUV_U16 && raw.type.shift == 0 && is_rgba64 (dst->planes[0])))
    return false;

  launch (executor,
      { to_yuv ? "demosaic to 4:2:0" : "demosaic to RGBA64",
          cover (raw.width, raw.height,
              dim3 (WARP * (to_yuv ? YUV_WIDTH : RGBA_WIDTH), BLOCK_WARPS * ROWS)),
          { WARP, BLOCK_WARPS } },
      to_yuv ? demosaic_to_yuv : demosaic_to_rgba64, plan (conversion, src, dst));
  return true;
}
