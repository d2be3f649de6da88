/* A thread loads two or three vectors of 8- or 16-bit samples, changes them in registers, and
 * stores them. Luma, chroma and alpha share the blocks of one launch. Gamma is two special
 * functions a pixel and needs no table. Memory bandwidth bounds both tuned kernels. */
#include "kernels/color/balance.h"
#include "kernels/color/codes.cuh"
#include "kernels/core/each.cuh"
#include "kernels/core/plane_jobs.cuh"
#include "kernels/core/sample.h"

#include <utility>

namespace {

constexpr int BLOCK_WARPS = 4;
constexpr int PACKED_ROWS = 2; /* that a thread takes of interleaved RGB */

/* Adjacent samples of BYTES each. */
template <int BYTES, int WORDS = 4> struct alignas (WORDS == 4 ? 16 : 4) Vector {
  static constexpr int IN_WORD = 4 / BYTES, SAMPLES = WORDS * IN_WORD;
  uint32_t word[WORDS];

  /* The code value of sample @i, less the whole number @pivot. The sample becomes the low bits of
   * the float 2^23, as in as_code(). */
  __device__ float code (int i, int shift, float pivot = 0) const
  {
    const uint32_t stored = word[i / IN_WORD];
    const uint32_t bits = BYTES == 1 ? __byte_perm (stored, 0x4b000000, 0x7440 + i % 4) :
                                       __byte_perm (stored >> shift & (0xffff >> shift) * 0x10001u,
                                           0x4b000000, i % 2 ? 0x7432 : 0x7410);

    return __uint_as_float (bits) - (0x1p23f + pivot);
  }

  /* Rounds @codes, which lie within the type's range. */
  __device__ void set (const float (&codes)[SAMPLES], int shift)
  {
#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      auto whole = [&] (int i) { return (uint32_t) round_code (codes[IN_WORD * w + i]); };

      if constexpr (BYTES == 1)
        word[w] = pack_bytes (whole (0), whole (1), whole (2), whole (3));
      else
        word[w] = __byte_perm (whole (0), whole (1), 0x5410) << shift;
    }
  }
};

/* The rows of a plane, or every second one of them. */
struct Rows {
  const uint8_t *src;
  uint8_t *dst;
  int src_stride, dst_stride, height;

  template <class V> __device__ V load (int x, int y) const
  {
    return y < height ? ((const V *) (src + (ptrdiff_t) y * src_stride))[x] : V{};
  }

  template <class V> __device__ void store (int x, int y, const V &vector) const
  {
    if (y < height)
      ((V *) (dst + (ptrdiff_t) y * dst_stride))[x] = vector;
  }
};

enum class Kind { LUMA, CHROMA_PAIRS, CHROMA_PLANES, ALPHA };

/* A thread takes a vector from each of `rows`: the U and V planes, or a plane's even and odd rows.
 */
struct Part {
  Rows rows[2];
  Kind kind;
  int vectors, columns; /* in a row, and the blocks that cover those */
};

template <bool CURVED, class V>
__device__ void
change_luma (const CuvBalance &balance, int shift, V &luma)
{
  float codes[V::SAMPLES];

#pragma unroll
  for (int i = 0; i < V::SAMPLES; i++)
    codes[i] = cuv_balance_luma (&balance, CURVED, luma.code (i, shift, balance.pivot));
  luma.set (codes, shift);
}

template <bool PAIRS, class V>
__device__ void
change_chroma (const CuvBalance &balance, int shift, V (&both)[2])
{
  float codes[2][V::SAMPLES];

#pragma unroll
  for (int j = 0; j < 2; j++) {
#pragma unroll
    for (int i = 0; i < V::SAMPLES; i++)
      codes[j][i] = PAIRS ?
          cuv_balance_chroma (
              &balance, i % 2, both[j].code (i & ~1, shift), both[j].code (i | 1, shift)) :
          cuv_balance_chroma (&balance, j, both[0].code (i, shift), both[1].code (i, shift));
  }
  both[0].set (codes[0], shift);
  both[1].set (codes[1], shift);
}

template <int BYTES, bool CURVED>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) balance_yuv (const __grid_constant__ PlaneJobs<Part> parts,
    const __grid_constant__ CuvBalance balance, int shift)
{
  await_earlier_kernels ();

  using V = Vector<BYTES>;
  const PlaneJob<Part> mine = parts.of_this_block<1> ();
  const Part &part = mine.job;
  const int band = (unsigned) mine.block / (unsigned) part.columns;
  const int x = (mine.block - band * part.columns) * WARP + threadIdx.x,
            y = band * BLOCK_WARPS + threadIdx.y;

  if (x >= part.vectors)
    return;

  V both[2] = { part.rows[0].load<V> (x, y), part.rows[1].load<V> (x, y) };
  if (part.kind == Kind::LUMA) {
    change_luma<CURVED> (balance, shift, both[0]);
    change_luma<CURVED> (balance, shift, both[1]);
  } else if (part.kind == Kind::CHROMA_PAIRS) {
    change_chroma<true> (balance, shift, both);
  } else if (part.kind == Kind::CHROMA_PLANES) {
    change_chroma<false> (balance, shift, both);
  }
  part.rows[0].store (x, y, both[0]);
  part.rows[1].store (x, y, both[1]);
}

struct RgbJob {
  CuvBalance balance; /* with the colours in the order in which they are stored */
  Rows planes[3];
  int vectors, shift;
};

/* With one slot, the colours are three planes. FIRST is the slot of the first colour. */
template <int BYTES, int SLOTS, int FIRST, bool CURVED>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) balance_rgb (const __grid_constant__ RgbJob job)
{
  await_earlier_kernels ();

  using V = Vector<BYTES, SLOTS == 3 ? 3 : 4>;
  constexpr int PLANES = SLOTS == 1 ? 3 : 1, ROWS = SLOTS == 1 ? 1 : PACKED_ROWS;
  const int x = thread_x (), top = ROWS * thread_y ();
  V in[ROWS][PLANES];

  if (x >= job.vectors)
    return;

#pragma unroll
  for (int i = 0; i < ROWS * PLANES; i++)
    in[i / PLANES][i % PLANES] = job.planes[i % PLANES].load<V> (x, top + i / PLANES);

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    float codes[PLANES][V::SAMPLES];

#pragma unroll
    for (int i = 0; i < PLANES * V::SAMPLES; i++)
      codes[i % PLANES][i / PLANES] = in[r][i % PLANES].code (i / PLANES, job.shift);
#pragma unroll
    for (int i = 0; i < V::SAMPLES; i += SLOTS) {
      auto at = [&] (int k) -> float & { return codes[k % PLANES][i + FIRST + k / PLANES]; };
      const CuvColor rgb =
          cuv_balance_rgb (&job.balance, CURVED, cuv_color (at (0), at (1), at (2)));

      at (0) = rgb.c[0];
      at (1) = rgb.c[1];
      at (2) = rgb.c[2];
    }
#pragma unroll
    for (int p = 0; p < PLANES; p++) {
      in[r][p].set (codes[p], job.shift);
      job.planes[p].store (x, top + r, in[r][p]);
    }
  }
}

struct AnyJob {
  CuvBalance balance;
  CuvPlane src[4], dst[4]; /* a view of each channel */
  int channels;
};

/* Grey or RGB, a pixel at a time. */
__device__ void
balance_at (const AnyJob *job, int x, int y)
{
  const CuvBalance *balance = &job->balance;
  float codes[4] = {};

#pragma unroll
  for (int c = 0; c < 4; c++)
    if (const CuvPlane &src = job->src[c]; c < job->channels)
      codes[c] = load_sample<float> (src.type, cuv_plane_row (&src, y) + x * src.step, 0);

  const CuvColor color = job->channels == 1 ?
      cuv_color (cuv_balance_luma (balance, balance->curved, codes[0] - balance->pivot), 0, 0) :
      cuv_balance_rgb (balance, balance->curved, cuv_color (codes[0], codes[1], codes[2]));
#pragma unroll
  for (int c = 0; c < 4; c++)
    if (const CuvPlane &dst = job->dst[c]; c < job->channels)
      store_sample (dst.type, cuv_plane_row (&dst, y) + x * dst.step, 0,
          c == CUV_ALPHA ? codes[c] : color.c[c % 3]);
}

/* Every @every rows of plane @p, from @first on. */
Rows
rows_of (const CuvImage *src, const CuvImage *dst, int p, int first = 0, int every = 1)
{
  const CuvPlane &from = src->planes[p], &to = dst->planes[p];

  return { cuv_plane_row (&from, first), cuv_plane_row (&to, first), (int) from.stride * every,
    (int) to.stride * every, cuv_ceil_div (from.height - first, every) };
}

/* Calls @body with the bytes of a sample and whether there is a curve, as constants. */
template <class Body>
void
dispatch_samples (const CuvBalance &balance, CuvSampleType type, Body body)
{
  dispatch<1, 2> (cuv_depth_size (type.depth), [&] (auto bytes) {
    dispatch<false, true> (balance.curved, [&] (auto curved) { body (bytes, curved); });
  });
}

void
launch_yuv (CuvExecutor *executor, CuvBalance balance, const CuvImage *src, const CuvImage *dst)
{
  const CuvSampleType type = src->planes[0].type;
  PlaneJobs<Part> parts = {};

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane &plane = src->planes[p];
    const int channel = plane.channel[0];
    Part part = { { rows_of (src, dst, p, 0, 2), rows_of (src, dst, p, 1, 2) },
      channel == 0 ? Kind::LUMA : Kind::ALPHA,
      cuv_ceil_div (cuv_plane_row_bytes (&plane), sizeof (uint4)) };

    if (channel == 2) {
      /* V is stored before U. */
      std::swap (balance.turn[0], balance.turn[1]);
      for (float *turn : balance.turn)
        std::swap (turn[0], turn[1]);
    }
    if (plane.slots == 2) {
      part.kind = Kind::CHROMA_PAIRS;
    } else if (channel == 1 || channel == 2) {
      part.kind = Kind::CHROMA_PLANES;
      part.rows[0] = rows_of (src, dst, p);
      part.rows[1] = rows_of (src, dst, ++p);
    }
    part.columns = cuv_ceil_div (part.vectors, WARP);
    parts.add (part, part.columns * cuv_ceil_div (part.rows[0].height, BLOCK_WARPS));
  }
  dispatch_samples (balance, type, [&] (auto bytes, auto curved) {
    launch (executor, { "balance colours", parts.grid, { WARP, BLOCK_WARPS } },
        balance_yuv<decltype (bytes)::value, decltype (curved)::value>, parts, balance,
        (int) type.shift);
  });
}

void
launch_rgb (
    CuvExecutor *executor, const CuvBalance &balance, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &plane = src->planes[0];
  const int slots = plane.slots, first = cuv_color_row (&plane, 0) == CUV_ALPHA;
  const int vector_bytes = slots == 3 ? sizeof (uint3) : sizeof (uint4);
  RgbJob job = { balance, {}, cuv_ceil_div (cuv_plane_row_bytes (&plane), vector_bytes),
    plane.type.shift };

  for (int p = 0; p < src->n_planes; p++)
    job.planes[p] = rows_of (src, dst, p);
  for (int i = 0; i < 3; i++) {
    const int c = slots == 1 ? src->planes[i].channel[0] : plane.channel[first + i];

    job.balance.to_rgb.offset[i] = balance.to_rgb.offset[c];
    for (int k = 0; k < 3; k++) {
      job.balance.to_yuv.weight[k][i] = balance.to_yuv.weight[k][c];
      job.balance.to_rgb.weight[i][k] = balance.to_rgb.weight[c][k];
    }
  }

  const dim3 tile (WARP, BLOCK_WARPS * (slots == 1 ? 1 : PACKED_ROWS));
  dispatch_samples (balance, plane.type, [&] (auto bytes, auto curved) {
    constexpr int BYTES = decltype (bytes)::value;
    constexpr bool CURVED = decltype (curved)::value;

    launch (executor,
        { "balance colours", cover (job.vectors, plane.height, tile), { WARP, BLOCK_WARPS } },
        slots == 1     ? balance_rgb<BYTES, 1, 0, CURVED> :
            slots == 3 ? balance_rgb<BYTES, 3, 0, CURVED> :
            first      ? balance_rgb<BYTES, 4, 1, CURVED> :
                         balance_rgb<BYTES, 4, 0, CURVED>,
        job);
  });
}

} // namespace

void
cuv_balance_gpu (
    CuvExecutor *executor, const CuvBalance *balance, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &plane = src->planes[0];
  const bool whole = plane.type.depth != CUV_F32;

  if (whole && balance->family != CUV_FAMILY_RGB)
    return launch_yuv (executor, *balance, src, dst);
  if (whole && src->n_planes <= PLANES_PER_LAUNCH)
    return launch_rgb (executor, *balance, src, dst);

  AnyJob job = { *balance, {}, {}, src->channels };
  for (int c = 0; c < src->channels; c++) {
    job.src[c] = cuv_image_channel (src, c);
    job.dst[c] = cuv_image_channel (dst, c);
  }
  launch_each<balance_at> (
      executor, generic (executor, "balance any colours"), job, plane.width, plane.height);
}
