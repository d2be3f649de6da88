/* The 8-bit conversion. A thread reads a patch of 4×4 pixels into registers, with chroma
 * interpolated in integers, and writes it in the other layout. Four pixels are one 16-byte access
 * of RGBA, so a warp's accesses are contiguous. Memory bandwidth bounds it.
 *
 * Channels are taken in the order of their bytes, and the matrix is permuted to suit. */
#include "kernels/color/convert.h"
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"

namespace {

constexpr int PATCH = 4;
constexpr int BLOCK_WARPS = 4;
constexpr int CHROMA_UNIT = 16;   /* upsampled chroma is in sixteenths */
constexpr int SUBSAMPLE_UNIT = 8; /* quarters across, halves down */

enum class Layout { GRAY, PACKED3, PACKED4, PLANAR, CHROMA_PAIRS, CHROMA_PLANES };
enum class Result { GRAY, FULL, SUBSAMPLED };

constexpr __host__ __device__ bool
is_subsampled (Layout layout)
{
  return layout == Layout::CHROMA_PAIRS || layout == Layout::CHROMA_PLANES;
}

struct Frame {
  uint8_t *data[3];
  int stride[3];
  Layout layout;
  bool half_height;
  uint32_t rotation; /* the bits by which ARGB and ABGR are off */

  __device__ uint8_t *at (int plane, int byte, int y) const
  {
    return data[plane] + (ptrdiff_t) y * stride[plane] + byte;
  }
};

struct Job {
  Frame src, dst;
  int width, height;
  float weight[3][3], offset[3];
  uint32_t opaque;                /* ORed into alpha */
  int far_across[2], far_down[2]; /* cuv_upsample_quarters() of even and odd pixels */
  int from_left, from_right;      /* cuv_subsample_quarters() */
};

struct Pixel {
  uint32_t sample[3], alpha;
};

/* Reads the first plane of any layout, and all three of PLANAR. */
template <Layout L>
__device__ void
read_row (const Job &job, int x, int y, Pixel (&row)[PATCH])
{
  constexpr int C = L == Layout::PACKED4 ? 4 : L == Layout::PACKED3 ? 3 : 1;
  constexpr int PLANES = L == Layout::PLANAR ? 3 : 1;

#pragma unroll
  for (int p = 0; p < PLANES; p++) {
    Quad<C> quad = *(const Quad<C> *) job.src.at (p, x * C, y);

#pragma unroll
    for (int i = 0; i < PATCH; i++) {
      if constexpr (C == 4)
        quad.word[i] = __funnelshift_r (quad.word[i], quad.word[i], job.src.rotation);
#pragma unroll
      for (int slot = 0; slot < cuv_min (C, 3); slot++)
        row[i].sample[p + slot] = quad.sample (i, slot);
      row[i].alpha = C == 4 ? quad.sample (i, C - 1) | job.opaque : UINT8_MAX;
    }
  }
}

/* Chroma travels with both samples in a word, 16 bits each, so one multiplication serves both. */
template <Layout L>
__device__ uint32_t
read_chroma (const Frame &src, int x, int y)
{
  if constexpr (L == Layout::CHROMA_PAIRS)
    return __byte_perm (*(const uint16_t *) src.at (1, 2 * x, y), 0, 0x4140);
  else
    return *src.at (1, x, y) | *src.at (2, x, y) << 16;
}

/* One row of chroma, upsampled to the patch's columns, in quarters. */
template <Layout L>
__device__ void
read_chroma_row (const Job &job, int x, int y, uint32_t (&row)[PATCH])
{
  const int first = x / 2, last = (job.width - 1) / 2;
  uint32_t both;

  if constexpr (L == Layout::CHROMA_PAIRS)
    both = *(const uint32_t *) job.src.at (1, x, y);
  else
    both = __byte_perm (*(const uint16_t *) job.src.at (1, first, y),
        *(const uint16_t *) job.src.at (2, first, y), 0x5140);

  const uint32_t a = __byte_perm (both, 0, 0x4140),
                 b = __byte_perm (both, 0, first < last ? 0x4342 : 0x4140);
  const int even = job.far_across[0], odd = job.far_across[1];
  const uint32_t left = even ? read_chroma<L> (job.src, max (first - 1, 0), y) : 0;
  const uint32_t right = odd ? read_chroma<L> (job.src, min (first + 2, last), y) : 0;

  row[0] = (4 - even) * a + even * left;
  row[1] = (4 - odd) * a + odd * b;
  row[2] = (4 - even) * b + even * a;
  row[3] = (4 - odd) * b + odd * right;
}

template <Layout L>
__device__ void
read_patch (const Job &job, int x, int y, Pixel (&patch)[PATCH][PATCH])
{
#pragma unroll
  for (int j = 0; j < PATCH; j++)
    read_row<L> (job, x, min (y + j, job.height - 1), patch[j]);

  if constexpr (is_subsampled (L)) {
    const bool halved = job.src.half_height;
    const int top = halved ? y / 2 - 1 : y, bottom = halved ? (job.height - 1) / 2 : job.height - 1;
    uint32_t rows[PATCH][PATCH] = {};

#pragma unroll
    for (int j = 0; j < PATCH; j++)
      if (j == 1 || j == 2 || !halved || job.far_down[j % 2])
        read_chroma_row<L> (job, x, cuv_clamp (top + j, 0, bottom), rows[j]);

#pragma unroll
    for (int j = 0; j < PATCH; j++) {
      const int near = 1 + j / 2, far = j % 2 ? near + 1 : near - 1;
      /* Without vertical subsampling, row j is the one that counts, be it called near or far. */
      const int from_far = halved ? job.far_down[j % 2] : far == j ? 4 : 0;

#pragma unroll
      for (int i = 0; i < PATCH; i++) {
        const uint32_t chroma = (4 - from_far) * rows[near][i] + from_far * rows[far][i];

        patch[j][i].sample[1] = chroma & 0xffff;
        patch[j][i].sample[2] = chroma >> 16;
      }
    }
  }
}

template <Layout L>
__device__ int
transform (const Job &job, int channel, const Pixel &pixel)
{
  float sum = job.offset[channel];

#pragma unroll
  for (int k = 0; k < (L == Layout::GRAY ? 1 : 3); k++)
    sum = fmaf (job.weight[channel][k], as_tiny (pixel.sample[k]), sum);
  return round_sum (sum);
}

template <Layout L>
__device__ void
write_channel (const Job &job, int channel, int x, int y, const Pixel (&row)[PATCH])
{
  *(uint32_t *) job.dst.at (channel, x, y) =
      pack_bytes (transform<L> (job, channel, row[0]), transform<L> (job, channel, row[1]),
          transform<L> (job, channel, row[2]), transform<L> (job, channel, row[3]));
}

/* Every lane of the warp calls this, for the sake of three-byte pixels. */
template <Layout L>
__device__ void
write_full (const Job &job, int x, int y, const Pixel (&row)[PATCH])
{
  __shared__ uint32_t staged[BLOCK_WARPS][3 * WARP];
  uint32_t word[PATCH];

#pragma unroll
  for (int i = 0; i < PATCH; i++)
    word[i] = pack_bytes (transform<L> (job, 0, row[i]), transform<L> (job, 1, row[i]),
        transform<L> (job, 2, row[i]), row[i].alpha);

  if (job.dst.layout == Layout::PACKED3) {
    /* Twelve bytes a lane would write each sector in pieces, so the warp regroups them. */
    uint32_t *words = staged[threadIdx.y];
    const int lane = threadIdx.x, byte = 3 * PATCH * WARP * blockIdx.x + sizeof (uint4) * lane;

    words[3 * lane] = __byte_perm (word[0], word[1], 0x4210);
    words[3 * lane + 1] = __byte_perm (word[1], word[2], 0x5421);
    words[3 * lane + 2] = __byte_perm (word[2], word[3], 0x6542);
    __syncwarp ();
    if (4 * lane < 3 * WARP && byte < 3 * job.width)
      *(uint4 *) job.dst.at (0, byte, y) = { words[4 * lane], words[4 * lane + 1],
        words[4 * lane + 2], words[4 * lane + 3] };
    __syncwarp ();
  } else if (x >= job.width) {
    return;
  } else if (job.dst.layout == Layout::PACKED4) {
    Quad<4> quad;

#pragma unroll
    for (int i = 0; i < PATCH; i++)
      quad.word[i] = __funnelshift_l (word[i], word[i], job.dst.rotation);
    *(Quad<4> *) job.dst.at (0, 4 * x, y) = quad;
  } else {
#pragma unroll
    for (int p = 0; p < 3; p++) {
      const uint32_t pick = 0x40 + 0x11 * p;

      *(uint32_t *) job.dst.at (p, x, y) = __byte_perm (
          __byte_perm (word[0], word[1], pick), __byte_perm (word[2], word[3], pick), 0x5410);
    }
  }
}

/* The two chroma sites of a row, as sums of the input in quarters. */
template <Layout L>
__device__ void
gather_sites (const Job &job, int x, int y, const Pixel (&row)[PATCH], Pixel (&sites)[2])
{
  Pixel before[PATCH] = {};

  if (!is_subsampled (L) && job.from_left && x > 0)
    read_row<L> (job, x - PATCH, min (y, job.height - 1), before);
  else
    before[PATCH - 1] = row[0];

#pragma unroll
  for (int i = 0; i < 2; i++) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      const uint32_t left = (i ? row[1] : before[PATCH - 1]).sample[k], here = row[2 * i].sample[k];
      const uint32_t right = x + 2 * i + 1 < job.width ? row[2 * i + 1].sample[k] : here;

      sites[i].sample[k] = job.from_left * left + 2 * here + job.from_right * right;
    }
  }
}

template <Layout L>
__device__ void
write_chroma (const Job &job, int x, int y, const Pixel (&upper)[2], const Pixel (&lower)[2])
{
  Pixel site[2];

#pragma unroll
  for (int i = 0; i < 2; i++)
#pragma unroll
    for (int k = 0; k < 3; k++)
      site[i].sample[k] = upper[i].sample[k] + lower[i].sample[k];

  const uint32_t pairs = pack_bytes (transform<L> (job, 1, site[0]), transform<L> (job, 2, site[0]),
      transform<L> (job, 1, site[1]), transform<L> (job, 2, site[1]));
  if (job.dst.layout == Layout::CHROMA_PAIRS) {
    *(uint32_t *) job.dst.at (1, x, y) = pairs;
  } else {
    *(uint16_t *) job.dst.at (1, x / 2, y) = __byte_perm (pairs, 0, 0x20);
    *(uint16_t *) job.dst.at (2, x / 2, y) = __byte_perm (pairs, 0, 0x31);
  }
}

template <Layout L, Result R>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) convert_bytes (const __grid_constant__ Job job)
{
  const int x = PATCH * thread_x (), y = PATCH * thread_y ();
  Pixel patch[PATCH][PATCH] = {};

  if (y >= job.height || (R != Result::FULL && x >= job.width))
    return;
  read_patch<L> (job, x < job.width ? x : 0, y, patch);

  if constexpr (R == Result::SUBSAMPLED) {
    Pixel sites[PATCH][2];

#pragma unroll
    for (int j = 0; j < PATCH; j++)
      gather_sites<L> (job, x, y + j, patch[j], sites[j]);
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
      if (y + j < job.height && !job.dst.half_height)
        write_chroma<L> (job, x, y + j, sites[j], sites[j]);
      else if (y + j < job.height && j % 2 == 0)
        write_chroma<L> (job, x, (y + j) / 2, sites[j], sites[j | 1]);
    }
  }

#pragma unroll
  for (int j = 0; j < PATCH; j++) {
    if (y + j >= job.height)
      break;
    if constexpr (R == Result::FULL)
      write_full<L> (job, x, y + j, patch[j]);
    else
      write_channel<L> (job, 0, x, y + j, patch[j]);
  }
}

/* Fills in @frame, and @order with the colour channels in the order of their bytes. */
void
describe (const CuvImage *image, Frame &frame, int (&order)[3])
{
  const CuvPlane &first = image->planes[0], &last = image->planes[image->n_planes - 1];
  int found = 0;

  for (int p = 0; p < image->n_planes; p++) {
    frame.data[p] = image->planes[p].data;
    frame.stride[p] = image->planes[p].stride;
    for (int slot = 0; slot < image->planes[p].slots; slot++)
      if (cuv_conversion_row (&image->planes[p], slot) != CUV_ALPHA)
        order[found++] = image->planes[p].channel[slot];
  }

  frame.half_height = last.grid_y != CUV_GRID_FULL;
  frame.rotation = cuv_conversion_row (&first, 0) == CUV_ALPHA ? 8 : 0;
  if (last.grid_x != CUV_GRID_FULL)
    frame.layout = last.slots == 2 ? Layout::CHROMA_PAIRS : Layout::CHROMA_PLANES;
  else if (image->n_planes == 3)
    frame.layout = Layout::PLANAR;
  else
    frame.layout = first.slots == 4 ? Layout::PACKED4 :
        first.slots == 3            ? Layout::PACKED3 :
                                      Layout::GRAY;
}

bool
is_covered (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &from = src->planes[src->n_planes - 1], &to = dst->planes[dst->n_planes - 1];

  if (from.type.depth != CUV_U8 || to.type.depth != CUV_U8 || src->n_planes > 3)
    return false;
  if (to.grid_y != from.grid_y && to.grid_y != CUV_GRID_FULL &&
      (to.grid_y == CUV_GRID_COSITED || from.grid_y != CUV_GRID_FULL))
    return false;
  if (from.grid_x == CUV_GRID_FULL || to.grid_x == CUV_GRID_FULL)
    return true;

  /* Chroma that stays in place is repeated and averaged, which luma must not see. */
  return from.grid_x == to.grid_x && conversion->weight[0][1] == 0 && conversion->weight[0][2] == 0;
}

} // namespace

bool
cuv_convert_bytes_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  if (!is_covered (conversion, src, dst))
    return false;

  const CuvPlane &from = src->planes[src->n_planes - 1], &to = dst->planes[dst->n_planes - 1];
  int src_order[3] = { 0, 1, 2 }, dst_order[3] = { 0, 1, 2 };
  Job job = {};

  describe (src, job.src, src_order);
  describe (dst, job.dst, dst_order);
  job.width = dst->planes[0].width;
  job.height = dst->planes[0].height;
  job.opaque = src->has_alpha && dst->has_alpha ? 0 : UINT8_MAX;

  const bool same_across = from.grid_x == to.grid_x, same_down = from.grid_y == to.grid_y;
  for (int odd = 0; odd < 2; odd++) {
    job.far_across[odd] =
        cuv_upsample_quarters (from.grid_x, odd, conversion->nearest_chroma || same_across);
    job.far_down[odd] =
        cuv_upsample_quarters (from.grid_y, odd, conversion->nearest_chroma || same_down);
  }
  job.from_left = cuv_subsample_quarters (same_across ? CUV_GRID_CENTRED : to.grid_x, -1);
  job.from_right = 2 - job.from_left;

  for (int c = 0; c < 3; c++) {
    job.offset[c] = conversion->offset[dst_order[c]] * OFFSET_SCALE;
    for (int k = 0; k < 3; k++) {
      const int unit = (k > 0 && is_subsampled (job.src.layout) ? CHROMA_UNIT : 1) *
          (c > 0 && is_subsampled (job.dst.layout) ? SUBSAMPLE_UNIT : 1);

      job.weight[c][k] = conversion->weight[dst_order[c]][src_order[k]] * WEIGHT_SCALE / unit;
    }
  }

  const Result result = is_subsampled (job.dst.layout) ? Result::SUBSAMPLED :
      job.dst.layout == Layout::GRAY                   ? Result::GRAY :
                                                         Result::FULL;
  const Launch shape = { "convert 8-bit colours",
    cover (job.width, job.height, { PATCH * WARP, PATCH * BLOCK_WARPS }), { WARP, BLOCK_WARPS } };
  dispatch<Layout::GRAY, Layout::PACKED3, Layout::PACKED4, Layout::PLANAR, Layout::CHROMA_PAIRS,
      Layout::CHROMA_PLANES> (job.src.layout, [&] (auto layout) {
    dispatch<Result::GRAY, Result::FULL, Result::SUBSAMPLED> (result, [&] (auto kind) {
      launch (
          executor, shape, convert_bytes<decltype (layout)::value, decltype (kind)::value>, job);
    });
  });
  return true;
}
