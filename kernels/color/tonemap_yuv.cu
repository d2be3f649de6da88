/* Tone mapping from 4:2:0 or 4:2:2 of up to 12 bits, to 4:2:0 or to four bytes a pixel. A thread
 * takes a patch of 8×2 pixels, a row at a time. Patches are numbered in reading order, and each
 * block stays to take many, since it first copies the tables to shared memory.
 *
 * Cosited chroma needs the mapped pixel to the left of a patch, which comes from the lane before.
 * So a warp's first lane repeats the last patch of the warp before, and writes nothing.
 * Instructions bound the kernel. */
#include "kernels/color/codes.cuh"
#include "kernels/color/tonemap_pixel.h"
#include "kernels/core/launch.cuh"

namespace {

constexpr int PATCH = 8, SITES = PATCH / 2;
constexpr int BLOCK_WARPS = 8, BLOCK_THREADS = WARP * BLOCK_WARPS;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 4;
constexpr int CHROMA_UNIT = 16; /* upsampled chroma is in sixteenths */
constexpr int MOST_BITS = 12;   /* so that those fit in 16 bits */

enum class Result { BYTES, WORDS, PACKED };

/* U comes before V. */
struct Frame {
  uint8_t *data[3];
  unsigned stride[3];
  bool paired; /* both chroma channels are in plane 1 */
  int shift, highest;

  __device__ uint8_t *at (int plane, int byte, int y) const
  {
    return data[plane] + (y * stride[plane] + byte);
  }
};

struct Job {
  CuvToneMap map;
  Frame src, dst;
  int width, height;
  unsigned columns, patches;

  int chroma_rows, chroma_shift;  /* the shift turns a row of src into its row of chroma */
  int far_across[2], far_down[2]; /* cuv_upsample_quarters() of even and odd pixels */
  uint32_t code_mask;             /* the bits of two code values in a word */
  float luma_offset, chroma_bias; /* the bias is 2^23 and the chroma of grey */

  int first_row;            /* -1 if the output's chroma also depends on the row above */
  float across[3], down[3]; /* cuv_tone_share() */
  uint32_t pick_bytes;      /* arranges R, G, B and 255 as a packed pixel */
};

constexpr uint32_t LOW_HALF = 0x7410, HIGH_HALF = 0x7432;

/* 2^23 plus one half of @word. */
__device__ float
half_as_float (uint32_t word, uint32_t pick)
{
  return __uint_as_float (__byte_perm (word, 0x4b000000, pick));
}

/* Reads 2 × @N samples, into the halves of @N words. */
template <class Sample, int N>
__device__ void
read_halves (const uint8_t *from, uint32_t (&words)[N])
{
  const auto stored = *(const Quad<N * sizeof (Sample) / 2> *) from;

#pragma unroll
  for (int i = 0; i < N; i++) {
    if constexpr (sizeof (Sample) == 2)
      words[i] = stored.word[i];
    else
      words[i] = __byte_perm (stored.word[i / 2], 0, i % 2 ? 0x4342 : 0x4140);
  }
}

template <class Sample>
__device__ uint32_t
codes_of (const Job &job, uint32_t word)
{
  return sizeof (Sample) == 2 ? word >> job.src.shift & job.code_mask : word;
}

template <class Sample, bool PAIRED>
__device__ uint32_t
read_site (const Frame &src, int site, int y)
{
  constexpr int SIZE = sizeof (Sample);

  if constexpr (!PAIRED)
    return *(const Sample *) src.at (1, site * SIZE, y) |
        (uint32_t) * (const Sample *) src.at (2, site * SIZE, y) << 16;
  else if constexpr (SIZE == 2)
    return *(const uint32_t *) src.at (1, 4 * site, y);
  else
    return __byte_perm (*(const uint16_t *) src.at (1, 2 * site, y), 0, 0x4140);
}

/* The patch's sites on row @y of chroma, and one on each side. A word holds both channels. */
template <class Sample, bool PAIRED>
__device__ void
read_sites (const Job &job, int x, int y, uint32_t (&sites)[SITES + 2])
{
  constexpr int SIZE = sizeof (Sample);

  if constexpr (PAIRED) {
    uint32_t pairs[SITES];

    read_halves<Sample> (job.src.at (1, x * SIZE, y), pairs);
#pragma unroll
    for (int i = 0; i < SITES; i++)
      sites[1 + i] = pairs[i];
  } else {
    uint32_t first[SITES / 2], second[SITES / 2];

    read_halves<Sample> (job.src.at (1, x / 2 * SIZE, y), first);
    read_halves<Sample> (job.src.at (2, x / 2 * SIZE, y), second);
#pragma unroll
    for (int i = 0; i < SITES; i++)
      sites[1 + i] = __byte_perm (first[i / 2], second[i / 2], i % 2 ? 0x7632 : 0x5410);
  }
  sites[0] = read_site<Sample, PAIRED> (job.src, max (x / 2 - 1, 0), y);
  sites[SITES + 1] =
      read_site<Sample, PAIRED> (job.src, min (x / 2 + SITES, (job.width - 1) / 2), y);
}

/* The output's R'G'B' for the eight pixels from (@x, @y) on. */
template <class Sample, bool PAIRED, bool HLG>
__device__ void
map_row (const Job &job, const CuvToneTables &tables, int x, int y, CuvColor (&rgb)[PATCH])
{
  const int near_y = y >> job.chroma_shift, from_far = y & 1 ? job.far_down[1] : job.far_down[0];
  const int far_y = cuv_clamp (near_y + (y & 1 ? 1 : -1), 0, job.chroma_rows - 1);
  const auto &weight = job.map.decode.weight;
  uint32_t luma[PATCH / 2], sites[SITES + 2], far[SITES + 2];

  read_halves<Sample> (job.src.at (0, x * (int) sizeof (Sample), y), luma);
  read_sites<Sample, PAIRED> (job, x, near_y, sites);
  read_sites<Sample, PAIRED> (job, x, far_y, far);
#pragma unroll
  for (int i = 0; i < SITES + 2; i++)
    sites[i] = (4 - from_far) * codes_of<Sample> (job, sites[i]) +
        from_far * codes_of<Sample> (job, far[i]);

    /* Past the right edge, the last site is repeated. */
#pragma unroll
  for (int i = 1; i < SITES; i++)
    sites[1 + i] = x + 2 * i < job.width ? sites[1 + i] : sites[SITES + 1];

#pragma unroll
  for (int i = 0; i < PATCH; i++) {
    const int beside = job.far_across[i % 2], near = 1 + i / 2;
    const uint32_t chroma = (4 - beside) * sites[near] + beside * sites[near + (i % 2 ? 1 : -1)];
    const float u = half_as_float (chroma, LOW_HALF) - job.chroma_bias,
                v = half_as_float (chroma, HIGH_HALF) - job.chroma_bias;
    const float code =
        half_as_float (codes_of<Sample> (job, luma[i / 2]), i % 2 ? HIGH_HALF : LOW_HALF) - 0x1p23f;
    const float grey = job.luma_offset + weight[0][0] * code;

    rgb[i] = cuv_tone_pixel (&job.map, &tables, HLG,
        cuv_color_saturate (cuv_color (grey + weight[0][2] * v,
            grey + weight[1][1] * u + weight[1][2] * v, grey + weight[2][1] * u)));
  }

  /* The last site of an odd width takes the last pixel twice. */
  if (x + PATCH > job.width) {
#pragma unroll
    for (int i = 1; i < PATCH; i += 2)
      rgb[i] = x + i == job.width ? rgb[i - 1] : rgb[i];
  }
}

__device__ int
encode (const Job &job, int channel, CuvColor rgb, float dither)
{
  return round_code (cuv_color_channel (&job.map.encode, channel, rgb) + dither);
}

/* Saturates @N code values, and writes them from sample @x of a row on. */
template <Result R, int N>
__device__ void
write_codes (const Frame &dst, int plane, int x, int y, const int (&codes)[N])
{
  constexpr int SIZE = R == Result::WORDS ? 2 : 1;
  auto limit = [&] (int i) { return (uint32_t) cuv_clamp (codes[i], 0, dst.highest); };
  Quad<N * SIZE / 4> packed;

#pragma unroll
  for (int i = 0; i < N * SIZE / 4; i++) {
    if constexpr (SIZE == 2)
      packed.word[i] = (limit (2 * i) | limit (2 * i + 1) << 16) << dst.shift;
    else
      packed.word[i] =
          pack_bytes (codes[4 * i], codes[4 * i + 1], codes[4 * i + 2], codes[4 * i + 3]);
  }
  *(Quad<N * SIZE / 4> *) dst.at (plane, x * SIZE, y) = packed;
}

/* The offsets for four samples from (@x, @y) on, where @x is a multiple of four. */
struct alignas (16) Offsets {
  float of[4];
};

__device__ Offsets
dither_at (const CuvToneTables &tables, unsigned x, unsigned y)
{
  return *(const Offsets *) &tables.dither[y % CUV_DITHER_SIDE][x % CUV_DITHER_SIDE];
}

template <Result R>
__device__ void
write_pixels (
    const Job &job, const CuvToneTables &tables, int x, int y, const CuvColor (&rgb)[PATCH])
{
  const Offsets dither[2] = { dither_at (tables, 0, y), dither_at (tables, 4, y) };
  auto code = [&] (int c, int i) { return encode (job, c, rgb[i], dither[i / 4].of[i % 4]); };

  if constexpr (R == Result::PACKED) {
    auto plain = [&] (int c, int i) {
      return round_code (job.map.encode.offset[c] + job.map.encode.weight[c][c] * rgb[i].c[c] +
          dither[i / 4].of[i % 4]);
    };
    Quad<4> quads[2];

#pragma unroll
    for (int i = 0; i < PATCH; i++)
      quads[i / 4].word[i % 4] = __byte_perm (
          pack_bytes (plain (0, i), plain (1, i), plain (2, i), UINT8_MAX), 0, job.pick_bytes);
    *(Quad<4> *) job.dst.at (0, 4 * x, y) = quads[0];
    if (x + 4 < job.width)
      *(Quad<4> *) job.dst.at (0, 4 * (x + 4), y) = quads[1];
  } else {
    int luma[PATCH];

#pragma unroll
    for (int i = 0; i < PATCH; i++)
      luma[i] = code (0, i);
    write_codes<R> (job.dst, 0, x, y, luma);
  }
}

template <Result R>
__device__ void
write_sites (
    const Job &job, const CuvToneTables &tables, int x, int row, const CuvColor (&sites)[SITES])
{
  const Offsets dither = dither_at (tables, x / 2, row);
  int first[SITES], second[SITES], pairs[2 * SITES];

#pragma unroll
  for (int i = 0; i < SITES; i++) {
    pairs[2 * i] = first[i] = encode (job, 1, sites[i], dither.of[i]);
    pairs[2 * i + 1] = second[i] = encode (job, 2, sites[i], dither.of[i]);
  }
  if (job.dst.paired) {
    write_codes<R> (job.dst, 1, x, row, pairs);
  } else {
    write_codes<R> (job.dst, 1, x / 2, row, first);
    write_codes<R> (job.dst, 2, x / 2, row, second);
  }
}

__device__ void
add (CuvColor &sum, float weight, CuvColor color)
{
#pragma unroll
  for (int c = 0; c < 3; c++)
    sum.c[c] += weight * color.c[c];
}

/* Every lane of the warp must call this. */
template <class Sample, bool PAIRED, Result R, bool HLG>
__device__ void
map_patch (const Job &job, const CuvToneTables &tables, int x, int row, bool writes)
{
  /* The extra site gathers what this patch gives to the first site of the next. */
  CuvColor sites[SITES] = {}, extra = {};

#pragma unroll 1
  for (int j = job.first_row; j <= 1; j++) {
    const int y = 2 * row + j;
    CuvColor rgb[PATCH];

    map_row<Sample, PAIRED, HLG> (job, tables, x, cuv_clamp (y, 0, job.height - 1), rgb);
    if constexpr (R != Result::PACKED) {
      const float down = job.down[j + 1], left = down * job.across[0];

      add (sites[0], x == 0 ? left : 0, rgb[0]);
#pragma unroll
      for (int i = 0; i < SITES; i++) {
        add (sites[i], down * job.across[1], rgb[2 * i]);
        add (sites[i], down * job.across[2], rgb[2 * i + 1]);
        add (i + 1 < SITES ? sites[(i + 1) % SITES] : extra, left, rgb[2 * i + 1]);
      }
    }
    if (writes && j >= 0 && y < job.height)
      write_pixels<R> (job, tables, x, y, rgb);
  }

  if constexpr (R != Result::PACKED) {
#pragma unroll
    for (int c = 0; c < 3; c++)
      extra.c[c] = __shfl_up_sync (ALL_LANES, extra.c[c], 1);
    add (sites[0], x > 0, extra);
    if (writes)
      write_sites<R> (job, tables, x, row, sites);
  }
}

/* How many of a warp's lanes only repeat a patch. */
constexpr __host__ __device__ int
repeating_lanes (Result result)
{
  return result != Result::PACKED;
}

template <class Sample, bool PAIRED, Result R, bool HLG>
__global__ void
__launch_bounds__ (BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    map_yuv (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int REPEATS = repeating_lanes (R), FRESH = WARP - REPEATS;
  __shared__ CuvToneTables tables;
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

  for (unsigned i = threadIdx.x; i < sizeof tables / sizeof (uint4); i += BLOCK_THREADS)
    ((uint4 *) &tables)[i] = ((const uint4 *) job.map.tables)[i];
  __syncthreads ();

  /* Warps are counted across the blocks, so that the last round is spread over the whole GPU. */
  for (unsigned first = (warp * gridDim.x + blockIdx.x) * FRESH; first < job.patches;
       first += gridDim.x * BLOCK_WARPS * FRESH) {
    const int wanted = (int) first + lane - REPEATS;
    const unsigned patch = cuv_clamp (wanted, 0, job.patches - 1), row = patch / job.columns;

    map_patch<Sample, PAIRED, R, HLG> (job, tables, PATCH * (patch - row * job.columns), row,
        lane >= REPEATS && wanted == (int) patch);
  }
}

/* With no alpha, and not with V before U in one plane. */
bool
is_subsampled_yuv (const CuvImage *image)
{
  return image->n_planes > 1 && image->planes[1].grid_x != CUV_GRID_FULL &&
      image->planes[0].type.depth <= CUV_U16 && image->channels == 3 &&
      (image->planes[1].slots == 1 || image->planes[1].channel[0] == 1);
}

/* Whether Frame::at() can reach every row with an offset of 32 bits. */
bool
is_compact (const CuvImage *image)
{
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++)
    if (plane->stride < 0 || plane->stride * plane->height > UINT32_MAX)
      return false;
  return true;
}

/* Whether @image has four bytes a pixel, and @encode only scales R, G and B to get them. */
bool
is_packed_rgb (const CuvImage *image, const CuvColorMatrix *encode)
{
  return image->n_planes == 1 && image->planes[0].slots == 4 &&
      image->planes[0].type.depth == CUV_U8 && encode->weight[0][1] == 0;
}

bool
is_covered (const CuvToneMap *map, const CuvImage *src, const CuvImage *dst)
{
  if (!is_subsampled_yuv (src) || src->planes[0].type.bits > MOST_BITS || !is_compact (src) ||
      !is_compact (dst))
    return false;
  return is_packed_rgb (dst, &map->encode) ||
      (is_subsampled_yuv (dst) && dst->planes[1].grid_y != CUV_GRID_FULL);
}

Frame
frame_of (const CuvImage *image)
{
  const CuvSampleType type = image->planes[0].type;
  Frame frame = { {}, {}, image->n_planes == 2, type.shift, (1 << type.bits) - 1 };

  for (int p = 0; p < image->n_planes; p++) {
    const int place = p == 0 ? 0 : image->planes[p].channel[0];

    frame.data[place] = image->planes[p].data;
    frame.stride[place] = image->planes[p].stride;
  }
  return frame;
}

void
plan_input (Job &job, const CuvImage *src)
{
  const CuvPlane &chroma = src->planes[1];
  const int grey = 1 << (chroma.type.bits - 1);
  CuvColorMatrix &decode = job.map.decode;

  job.chroma_rows = chroma.height;
  job.chroma_shift = chroma.grid_y != CUV_GRID_FULL;
  for (int odd = 0; odd < 2; odd++) {
    job.far_across[odd] = cuv_upsample_quarters (chroma.grid_x, odd, job.map.nearest_chroma);
    job.far_down[odd] = cuv_upsample_quarters (chroma.grid_y, odd, job.map.nearest_chroma);
  }
  job.code_mask = job.src.highest * 0x10001u;
  job.luma_offset = decode.offset[0] + decode.weight[0][2] * grey;
  job.chroma_bias = 0x1p23f + grey * CHROMA_UNIT;
  for (int c = 0; c < 3; c++)
    for (int k = 1; k < 3; k++)
      decode.weight[c][k] /= CHROMA_UNIT;
}

void
plan_output (Job &job, const CuvImage *dst)
{
  if (dst->n_planes == 1) {
    for (int slot = 0; slot < 4; slot++)
      job.pick_bytes |= cuv_color_row (&dst->planes[0], slot) << 4 * slot;
    return;
  }

  const CuvPlane &chroma = dst->planes[1];
  for (int offset = -1; offset <= 1; offset++) {
    job.across[offset + 1] = cuv_tone_share (chroma.grid_x, offset);
    job.down[offset + 1] = cuv_tone_share (chroma.grid_y, offset);
  }
  job.first_row = job.down[0] > 0 ? -1 : 0;
}

} // namespace

bool
cuv_tonemap_yuv_gpu (
    CuvExecutor *executor, const CuvToneMap *map, const CuvImage *src, const CuvImage *dst)
{
  if (!is_covered (map, src, dst))
    return false;

  Job job = { *map, frame_of (src), frame_of (dst), src->planes[0].width, src->planes[0].height };
  job.columns = cuv_ceil_div (job.width, PATCH);
  job.patches = job.columns * cuv_ceil_div (job.height, 2);
  plan_input (job, src);
  plan_output (job, dst);

  const Result result = dst->n_planes == 1 ? Result::PACKED :
      dst->planes[0].type.depth == CUV_U8  ? Result::BYTES :
                                             Result::WORDS;
  const int blocks =
      cuv_min (cuv_ceil_div (job.patches, BLOCK_WARPS * (WARP - repeating_lanes (result))),
          executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
  const Launch shape = { "map the tones of YUV", dim3 (blocks), dim3 (BLOCK_THREADS) };
  const bool bytes = src->planes[0].type.depth == CUV_U8;

  dispatch<Result::BYTES, Result::WORDS, Result::PACKED> (result, [&] (auto r) {
    dispatch<false, true> (job.src.paired, [&] (auto paired) {
      dispatch<false, true> (map->hlg, [&] (auto hlg) {
        constexpr Result R = decltype (r)::value;
        constexpr bool PAIRED = decltype (paired)::value, HLG = decltype (hlg)::value;

        launch (executor, shape,
            bytes ? map_yuv<uint8_t, PAIRED, R, HLG> : map_yuv<uint16_t, PAIRED, R, HLG>, job);
      });
    });
  });
  return true;
}
