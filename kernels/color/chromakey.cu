/* A thread converts a few rows of pixels to RGB in registers, keys them, and stores 16 bytes of
 * RGBA in each row, so a warp's stores are contiguous. For 8 bits that is a patch of 4×4, which
 * patch.cuh reads, and for deeper samples one of 2×4. Memory bandwidth bounds both, though from
 * 8-bit 4:2:0 instructions come close. */
#include "kernels/color/chromakey.h"
#include "kernels/color/patch.cuh"

namespace {

using patch::Layout;
using patch::PATCH;

constexpr int BLOCK_WARPS = 4;
constexpr int PAIR = 2, PAIR_ROWS = 4;

/* The key's colours are in the order of their bytes, and in the unit of patch::weigh(). */
struct ByteKey : CuvKey {
  float chroma_side[2][3]; /* the sides as weights of the two chroma samples, and an offset */
};

/* A USUAL result has alpha last and a black of 0. If its input is subsampled, its first colour does
 * not depend on the first chroma sample nor its third on the second, as from NV12 to RGBA. */
template <Layout L, bool USUAL>
__device__ uint32_t
key_byte_pixel (const patch::Job &job, const ByteKey &key, const patch::Pixel &pixel)
{
  constexpr bool YUV = patch::is_subsampled (L);
  CuvColor rgb;

#pragma unroll
  for (int c = 0; c < 3; c++) {
    rgb.c[c] = job.offset[c];
#pragma unroll
    for (int k = 0; k < 3; k++)
      if (!(USUAL && YUV && ((c == 0 && k == 1) || (c == 2 && k == 2))))
        rgb.c[c] = fmaf (job.weight[c][k], as_tiny (pixel.sample[k]), rgb.c[c]);
  }

  auto side = [&] (const float (&weight)[3]) {
    return fmaf (weight[0], as_tiny (pixel.sample[1]),
        fmaf (weight[1], as_tiny (pixel.sample[2]), weight[2]));
  };
  const float excess = YUV ? fminf (side (key.chroma_side[0]), side (key.chroma_side[1])) :
                             cuv_key_excess (&key, rgb);
  const float light = cuv_key_brightest (&key, rgb) - (USUAL ? 0 : key.black);
  const float alpha = cuv_key_apply (&key, excess, light, &rgb) * as_tiny (pixel.alpha);
  const uint32_t word = pack_bytes (
      round_sum (rgb.c[0]), round_sum (rgb.c[1]), round_sum (rgb.c[2]), __float_as_int (alpha));

  return USUAL ? word : __funnelshift_l (word, word, job.dst.rotation);
}

template <Layout L, bool USUAL>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS)
    key_bytes (const __grid_constant__ patch::Job job, const __grid_constant__ ByteKey key)
{
  await_earlier_kernels ();

  const int x = PATCH * thread_x (), y = PATCH * thread_y ();
  patch::Pixel pixels[PATCH][PATCH] = {};

  if (x >= job.width || y >= job.height)
    return;
  patch::read_patch<L, patch::STRAIGHT> (job, x, y, pixels);

#pragma unroll
  for (int j = 0; j < PATCH; j++) {
    Quad<4> quad;

#pragma unroll
    for (int i = 0; i < PATCH; i++)
      quad.word[i] = key_byte_pixel<L, USUAL> (job, key, pixels[j][i]);
    if (y + j < job.height)
      *(Quad<4> *) job.dst.at (0, 4 * x, y + j) = quad;
  }
}

/* How a thread finds the channels of its pixels. The first two stand for any format that is laid
 * out like them, and load two or more samples at once. */
enum class Source { RGBA64, P010, FULL, HALF_WIDTH, HALF_BOTH };

/* The rows of the matrix and the key's colours are in the order in which dst stores them. */
struct PairJob {
  CuvKey key;
  CuvColorMatrix matrix;
  CuvPlane channels[4], dst;        /* missing alpha has no data */
  float far_across[2], far_down[2]; /* cuv_upsample_quarters() / 4, of even and odd pixels */
  bool alpha_first;
};

using Pairs = float[PAIR_ROWS][PAIR];

/* A frame is under 4 GiB. */
template <class Stored>
__device__ Stored
load (const CuvPlane &channel, int x, int y)
{
  return *(const Stored *) (channel.data + (y * (uint32_t) channel.stride + x * channel.step));
}

/* With a uint32_t as Stored, @half picks one of its two samples. */
template <class Stored>
__device__ float
code_at (const CuvPlane &channel, int x, int y, int half = 0)
{
  const uint32_t stored = load<Stored> (channel, x, y);

  return as_code (sizeof (Stored) == 1 ?
          stored :
          (half ? stored >> 16 : stored & 0xffff) >> channel.type.shift);
}

/* The second pixel of a pair may lie in the row's padding. */
template <class Stored>
__device__ void
read_full (const CuvPlane &channel, int x, int y, Pairs &codes)
{
#pragma unroll
  for (int j = 0; j < PAIR_ROWS; j++) {
    const int row = min (y + j, channel.height - 1);

#pragma unroll
    for (int i = 0; i < PAIR; i++)
      codes[j][i] = sizeof (Stored) == 4 ? code_at<Stored> (channel, x, row, i) :
                                           code_at<Stored> (channel, x + i, row);
  }
}

__device__ float
mix (float near, float far, float share)
{
  return near + share * (far - near);
}

template <class Stored, bool HALF_HEIGHT>
__device__ void
read_chroma (const PairJob &job, const CuvPlane &channel, int x, int y, Pairs &codes, int half = 0)
{
  static_assert (PAIR_ROWS == 4, "only then are as many rows read, with or without HALF_HEIGHT");
  const int site = x / 2, top = HALF_HEIGHT ? y / 2 - 1 : y;
  Pairs rows;

#pragma unroll
  for (int j = 0; j < PAIR_ROWS; j++) {
    const int row = cuv_clamp (top + j, 0, channel.height - 1);
    auto at = [&] (int column) { return code_at<Stored> (channel, column, row, half); };

    rows[j][0] = mix (at (site), at (max (site - 1, 0)), job.far_across[0]);
    rows[j][1] = mix (at (site), at (min (site + 1, channel.width - 1)), job.far_across[1]);
  }
#pragma unroll
  for (int j = 0; j < PAIR_ROWS; j++) {
    const int near = 1 + j / 2, far = j % 2 ? near + 1 : near - 1;

#pragma unroll
    for (int i = 0; i < PAIR; i++)
      codes[j][i] =
          HALF_HEIGHT ? mix (rows[near][i], rows[far][i], job.far_down[j % 2]) : rows[j][i];
  }
}

template <class Sample, Source S>
__device__ void
read_pairs (const PairJob &job, int x, int y, Pairs (&codes)[4])
{
  const CuvPlane &first = job.channels[0];

  if constexpr (S == Source::RGBA64) {
#pragma unroll
    for (int j = 0; j < PAIR_ROWS; j++) {
      const Quad<4> both =
          ((const Quad<4> *) cuv_plane_row (&first, min (y + j, first.height - 1)))[x / PAIR];

#pragma unroll
      for (int i = 0; i < 4 * PAIR; i++)
        codes[i % 4][j][i / 4] =
            as_code ((both.word[i / 2] >> 16 * (i % 2) & 0xffff) >> first.type.shift);
    }
  } else if constexpr (S == Source::P010) {
    read_full<uint32_t> (first, x, y, codes[0]);
    read_chroma<uint32_t, true> (job, job.channels[1], x, y, codes[1], 0);
    read_chroma<uint32_t, true> (job, job.channels[1], x, y, codes[2], 1);
  } else {
    read_full<Sample> (first, x, y, codes[0]);
#pragma unroll
    for (int c = 1; c < 3; c++) {
      if constexpr (S == Source::FULL)
        read_full<Sample> (job.channels[c], x, y, codes[c]);
      else
        read_chroma<Sample, S == Source::HALF_BOTH> (job, job.channels[c], x, y, codes[c]);
    }
    if (job.channels[CUV_ALPHA].data)
      read_full<Sample> (job.channels[CUV_ALPHA], x, y, codes[CUV_ALPHA]);
  }
}

/* The two words of a pixel of RGBA in 16-bit samples. */
__device__ uint2
pack_deep (const PairJob &job, const int (&codes)[4])
{
  const CuvSampleType type = job.dst.type;
  auto pack = [&] (int low, int high) {
    const uint32_t top = ((1u << type.bits) - 1) * 0x10001u;
    uint32_t word;

    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(word) : "r"(high), "r"(low));
    return __vminu2 (word, top) << type.shift;
  };
  const uint32_t a = pack (codes[0], codes[1]), b = pack (codes[2], codes[3]);
  const int rotation = job.alpha_first ? 16 : 0;

  return { __funnelshift_l (b, a, rotation), __funnelshift_l (a, b, rotation) };
}

__device__ uint32_t
pack_shallow (const PairJob &job, const int (&codes)[4])
{
  const uint32_t word = pack_bytes (codes[0], codes[1], codes[2], codes[3]);

  return __funnelshift_l (word, word, job.alpha_first ? 8 : 0);
}

template <class Sample, Source S>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) key_pairs (const __grid_constant__ PairJob job)
{
  await_earlier_kernels ();

  const int x = PAIR * thread_x (), y = PAIR_ROWS * thread_y ();
  Pairs in[4] = {};

  if (x >= job.dst.width || y >= job.dst.height)
    return;
  read_pairs<Sample, S> (job, x, y, in);

#pragma unroll
  for (int j = 0; j < PAIR_ROWS; j++) {
    int out[PAIR][4];

#pragma unroll
    for (int i = 0; i < PAIR; i++) {
      CuvColor rgb =
          cuv_color_transform (&job.matrix, cuv_color (in[0][j][i], in[1][j][i], in[2][j][i]));

      out[i][CUV_ALPHA] = round_code (cuv_key_pixel (&job.key, &rgb) *
          (job.matrix.offset[CUV_ALPHA] +
              job.matrix.weight[CUV_ALPHA][CUV_ALPHA] * in[CUV_ALPHA][j][i]));
#pragma unroll
      for (int c = 0; c < 3; c++)
        out[i][c] = round_code (rgb.c[c]);
    }

    uint8_t *row = cuv_plane_row (&job.dst, y + j);
    if (y + j < job.dst.height && job.dst.type.depth == CUV_U8) {
      ((uint2 *) row)[x / PAIR] = { pack_shallow (job, out[0]), pack_shallow (job, out[1]) };
    } else if (y + j < job.dst.height) {
      const uint2 left = pack_deep (job, out[0]), right = pack_deep (job, out[1]);

      ((uint4 *) row)[x / PAIR] = { left.x, left.y, right.x, right.y };
    }
  }
}

/* The colour that @plane stores as its @i th. */
int
color_at (const CuvPlane &plane, int i)
{
  return plane.channel[i + (plane.channel[0] == CUV_ALPHA)];
}

CuvKey
in_order_of (const CuvPlane &plane, const CuvKey &key)
{
  CuvKey ordered = key;

  for (int i = 0; i < 3; i++) {
    ordered.side[0][i] = key.side[0][color_at (plane, i)];
    ordered.side[1][i] = key.side[1][color_at (plane, i)];
    ordered.cast[i] = key.cast[color_at (plane, i)];
  }
  return ordered;
}

void
launch_bytes (CuvExecutor *executor, ByteKey key, const CuvColorMatrix &matrix, const CuvImage *src,
    const CuvImage *dst)
{
  const CuvConversion conversion = { matrix, CUV_FAMILY_RGB, CUV_FAMILY_RGB };
  const patch::Job job = patch::plan (&conversion, src, dst);
  const bool usual = job.dst.rotation == 0 && key.black == 0 &&
      (!patch::is_subsampled (job.src.layout) || (job.weight[0][1] == 0 && job.weight[2][2] == 0));

  /* Luma adds the same to each colour, and so nothing to the excess. */
  for (int s = 0; s < 2; s++) {
    for (int c = 0; c < 3; c++) {
      key.chroma_side[s][0] += key.side[s][c] * job.weight[c][1];
      key.chroma_side[s][1] += key.side[s][c] * job.weight[c][2];
      key.chroma_side[s][2] += key.side[s][c] * job.offset[c];
    }
  }
  key.black *= OFFSET_SCALE;
  key.dim *= OFFSET_SCALE;
  dispatch<Layout::PACKED3, Layout::PACKED4, Layout::PLANAR, Layout::CHROMA_PAIRS,
      Layout::CHROMA_PLANES> (job.src.layout, [&] (auto layout) {
    constexpr Layout L = decltype (layout)::value;

    launch (executor,
        { "key 8-bit colours", cover (job.width, job.height, { PATCH * WARP, PATCH * BLOCK_WARPS }),
            { WARP, BLOCK_WARPS } },
        usual ? key_bytes<L, true> : key_bytes<L, false>, job, key);
  });
}

void
launch_pairs (CuvExecutor *executor, const CuvKey &key, const CuvColorMatrix &matrix,
    const CuvImage *src, const CuvPlane &dst)
{
  PairJob job = { key, matrix, {}, dst };
  const CuvPlane &first = src->planes[0], &chroma = job.channels[1];
  const bool deep = first.type.depth == CUV_U16;

  for (int c = 0; c < src->channels; c++)
    job.channels[c] = cuv_image_channel (src, c);
  for (int i = 0; i < 3; i++) {
    memcpy (job.matrix.weight[i], matrix.weight[color_at (dst, i)], sizeof matrix.weight[i]);
    job.matrix.offset[i] = matrix.offset[color_at (dst, i)];
  }
  for (int odd = 0; odd < 2; odd++) {
    job.far_across[odd] = cuv_upsample_quarters (chroma.grid_x, odd, false) / 4.f;
    job.far_down[odd] = cuv_upsample_quarters (chroma.grid_y, odd, false) / 4.f;
  }
  job.alpha_first = dst.channel[0] == CUV_ALPHA;

  const Source source = chroma.grid_y != CUV_GRID_FULL ? Source::HALF_BOTH :
      chroma.grid_x != CUV_GRID_FULL                   ? Source::HALF_WIDTH :
                                                         Source::FULL;
  const Launch shape = { deep ? "key deep colours" : generic (executor, "key any colours"),
    cover (dst.width, dst.height, { PAIR * WARP, PAIR_ROWS * BLOCK_WARPS }),
    { WARP, BLOCK_WARPS } };

  if (deep && first.slots == 4 && first.channel[0] == 0 && first.channel[1] == 1)
    return launch (executor, shape, key_pairs<uint16_t, Source::RGBA64>, job);
  if (deep && source == Source::HALF_BOTH && src->n_planes == 2 && src->planes[1].channel[0] == 1)
    return launch (executor, shape, key_pairs<uint16_t, Source::P010>, job);
  dispatch<Source::FULL, Source::HALF_WIDTH, Source::HALF_BOTH> (source, [&] (auto kind) {
    constexpr Source S = decltype (kind)::value;

    launch (executor, shape, deep ? key_pairs<uint16_t, S> : key_pairs<uint8_t, S>, job);
  });
}

} // namespace

void
cuv_chroma_key_gpu (CuvExecutor *executor, const CuvKey *key, const CuvColorMatrix *matrix,
    const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &plane = dst->planes[0];

  if (src->planes[0].type.depth == CUV_U8 && plane.type.depth == CUV_U8 && patch::has_layout (src))
    launch_bytes (executor, { in_order_of (plane, *key) }, *matrix, src, dst);
  else
    launch_pairs (executor, in_order_of (plane, *key), *matrix, src, plane);
}
