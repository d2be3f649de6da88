/* Sampling a plane in global memory at scattered positions. */
#pragma once

#include "kernels/geometry/blend.cuh"

/* A position in the source: its first tap, and the fraction by which it lies between the taps. */
struct Position {
  int x, y;
  float fx, fy;
};

/* A Position with this x gives the border's value, in every border mode. */
constexpr int NOWHERE = INT32_MIN;

/* How many pixels a thread has the registers to sample at once, with N×N taps each. */
template <int N> constexpr int TOGETHER = N == 4 ? 2 : 4;

static __device__ __noinline__ int
index_beyond (CuvBorderMode mode, int i, int size)
{
  return i < NOWHERE + CUV_METHOD_MAX_TAPS ? -1 : cuv_border_index (mode, i, size);
}

/* Finds every index before the first load, so that no branch keeps the loads apart. */
template <class Pixel, int N, int COUNT>
__device__ void
gather_at_edge (const CuvSampler &src, const Position (&at)[COUNT], uint32_t (&pixels)[COUNT])
{
  const unsigned width = src.plane.width, height = src.plane.height;
  unsigned columns[COUNT * N], rows[COUNT * N];

#pragma unroll
  for (int i = 0; i < COUNT * N; i++) {
    columns[i] = at[i / N].x + i % N;
    rows[i] = at[i / N].y + i % N;
  }
  if (src.border.mode != CUV_BORDER_CONSTANT) {
#pragma unroll
    for (int i = 0; i < COUNT * N; i++) {
      if (columns[i] >= width)
        columns[i] = index_beyond (src.border.mode, columns[i], width);
      if (rows[i] >= height)
        rows[i] = index_beyond (src.border.mode, rows[i], height);
    }
  }

  uint32_t taps[COUNT][N][N];
#pragma unroll
  for (int t = 0; t < COUNT * N * N; t++) {
    const int i = t / (N * N), down = t / N % N, across = t % N;
    const unsigned x = columns[i * N + across], y = rows[i * N + down];
    const uint8_t *tap = src.plane.data + y * src.plane.stride + (size_t) x * Pixel::BYTES;

    taps[i][down][across] = x < width && y < height ? Pixel::load (tap) : src.border_word;
  }
#pragma unroll
  for (int i = 0; i < COUNT; i++)
    pixels[i] = blend<Pixel> (taps[i], at[i].fx, at[i].fy, src.plane.type);
}

template <class Pixel, int N, int COUNT>
__device__ void
gather (const CuvSampler &src, const Position (&at)[COUNT], uint32_t (&pixels)[COUNT])
{
  const CuvPlane &plane = src.plane;
  const unsigned columns = cuv_max (plane.width - N + 1, 0),
                 rows = cuv_max (plane.height - N + 1, 0);
  bool inside = true;

#pragma unroll
  for (int i = 0; i < COUNT; i++)
    inside &= (unsigned) at[i].x < columns && (unsigned) at[i].y < rows;
  if (!inside)
    return gather_at_edge<Pixel, N> (src, at, pixels);

#pragma unroll
  for (int i = 0; i < COUNT; i++)
    pixels[i] = blend_from<Pixel, N> (
        plane.data + (ptrdiff_t) at[i].y * (int) plane.stride + (unsigned) at[i].x * Pixel::BYTES,
        plane.stride, at[i].fx, at[i].fy, plane.type);
}

/* Whether a pixel has four 16-bit samples, as in RGBA64, and so is one load. */
__device__ inline bool
has_wide_pixels (const CuvPlane &plane)
{
  return plane.type.depth == CUV_U16 && plane.type.bits == 16 && plane.slots == 4;
}

/* Such a pixel at @at, among the taps that @tap_at (i, j) gives. */
template <int N, class TapAt>
__device__ uint2
blend_wide_pixels (Position at, TapAt tap_at)
{
  using Pair = WordPixel<uint16_t, 2>;
  constexpr CuvSampleType TYPE = { CUV_U16, 16 };
  float across[N] = { 1 }, down[N] = { 1 }, sums[2][2] = {};

  if constexpr (N > 1) {
    weigh_axis (at.fx, 1, across);
    weigh_axis (at.fy, 1, down);
  }
#pragma unroll
  for (int t = 0; t < N * N; t++) {
    const uint2 pixel = tap_at (t % N, t / N);
    const float weight = Pair::UNIT_WEIGHT * down[t / N] * across[t % N];

#pragma unroll
    for (int slot = 0; slot < 4; slot++)
      sums[slot / 2][slot % 2] +=
          weight * Pair::sample (slot < 2 ? pixel.x : pixel.y, slot % 2, TYPE);
  }
  return { Pair::pack (sums[0], TYPE), Pair::pack (sums[1], TYPE) };
}

__device__ inline uint2
wide_border (const CuvSampler &src)
{
  auto sample = [&] (int slot) { return (uint32_t) src.border_floats[slot]; };

  return { sample (0) | sample (1) << 16, sample (2) | sample (3) << 16 };
}

/* Writes the pixel at @at to @out, for u16, s16 or f32 in any number of slots. */
template <int N>
__device__ void
gather_samples (const CuvSampler &src, Position at, uint8_t *out)
{
  const CuvPlane &plane = src.plane;
  const CuvSampleType type = plane.type;
  int columns[N], rows[N];
  float across[N] = { 1 }, down[N] = { 1 };

  auto index = [&] (int i, int size) {
    return (unsigned) i < (unsigned) size ? i : index_beyond (src.border.mode, i, size);
  };
#pragma unroll
  for (int i = 0; i < N; i++) {
    columns[i] = index (at.x + i, plane.width);
    rows[i] = index (at.y + i, plane.height);
  }

  if (has_wide_pixels (plane)) {
    *(uint2 *) out = blend_wide_pixels<N> (at, [&] (int i, int j) {
      return (columns[i] | rows[j]) < 0 ?
          wide_border (src) :
          ((const uint2 *) cuv_plane_row (&plane, rows[j]))[columns[i]];
    });
    return;
  }
  if constexpr (N > 1) {
    weigh_axis (at.fx, 1, across);
    weigh_axis (at.fy, 1, down);
  }

  auto blend_slots = [&] (auto load) {
#pragma unroll 1
    for (int slot = 0; slot < plane.slots; slot++) {
      float sum = 0;

#pragma unroll
      for (int j = 0; j < N; j++) {
        const uint8_t *row = cuv_plane_row (&plane, rows[j]);
        float line = 0;

#pragma unroll
        for (int i = 0; i < N; i++)
          line += across[i] *
              ((columns[i] | rows[j]) < 0 ? src.border_floats[slot] :
                                            load (row, columns[i] * plane.slots + slot));
        sum += down[j] * line;
      }
      store_sample (type, out, slot, sum);
    }
  };

  /* Without a switch on the type for each tap, the loads overlap. */
  if (type.depth == CUV_F32)
    blend_slots ([] (const uint8_t *row, int i) { return ((const float *) row)[i]; });
  else if (type.depth == CUV_S16)
    blend_slots ([] (const uint8_t *row, int i) { return (float) ((const int16_t *) row)[i]; });
  else
    blend_slots ([&] (const uint8_t *row, int i) {
      return (float) (((const uint16_t *) row)[i] >> type.shift);
    });
}
