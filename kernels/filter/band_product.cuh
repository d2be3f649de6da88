/* Separable 8-bit filtering as products with banded matrices, on the tensor cores.
 *
 * A warp holds a tile of 16×16 pixels. Lane 4g + t has the pixels 4t to 4t + 3 of rows g and g + 8,
 * which mma.m16n8k16 allows because the order of a product's rows and columns is free. The product
 * across leaves its result in just the registers that the product down reads, so nothing goes
 * through shared memory. Bytes enter as subnormal halves, and the taps are scaled to make up. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/core/tensor_cores.cuh"
#include "kernels/filter/fold.cuh"

namespace band {

constexpr int TILE = 16;
constexpr double ACROSS_SCALE = 32768, DOWN_SCALE = 512; /* their product is 1 / the smallest f16 */

/* Once this is added to a sum, the float's second byte is the rounded sum. */
constexpr float ROUNDING_START = 32768.5f;

/* How many tiles of input, along one axis, contribute to one tile of output. */
constexpr int
steps_for (int radius)
{
  return (radius + TILE / 2 - 1) / (TILE / 2) + 1;
}

/* How far the first of those tiles starts before the output. */
constexpr __host__ __device__ int
halo_of (int steps)
{
  return TILE / 2 * (steps - 1);
}

/* Writes @steps matrices for 2 × @radius + 1 @taps, as each lane holds them. */
inline void
fill_matrices (__half *next, const double *taps, int radius, int steps, bool across)
{
  auto position = [&] (int index) {
    return across ? index % 8 / 2 * 4 + index / 8 * 2 + index % 2 : index;
  };

  for (int step = 0; step < steps; step++) {
    for (int lane = 0; lane < WARP; lane++) {
      for (int i = 0; i < 8; i++) {
        const int output = lane / 4 + i / 2 % 2 * 8, input = lane % 4 * 2 + i % 2 + i / 4 * 8;
        const int distance = TILE * step - halo_of (steps) + position (input) - position (output);

        *next++ = __double2half (abs (distance) > radius ?
                0 :
                taps[distance + radius] * (across ? ACROSS_SCALE : DOWN_SCALE));
      }
    }
  }
}

struct Planes {
  const uint8_t *src;
  uint8_t *dst;
  int src_stride, dst_stride;
  Fold x, y;
  bool constant_border;
  uint32_t border_pixel;

  static Planes of (const CuvPlane &src, const CuvPlane &dst, const CuvPlaneBorder &border)
  {
    Planes planes = { src.data, dst.data, (int) src.stride, (int) dst.stride,
      Fold::of (border.mode, src.width), Fold::of (border.mode, src.height),
      border.mode == CUV_BORDER_CONSTANT };

    for (int slot = 0; slot < src.slots; slot++)
      planes.border_pixel |= (uint32_t) border.value[slot]
          << (src.type.shift + 8 * cuv_depth_size (src.type.depth) * slot);
    return planes;
  }
};

template <int C>
__device__ Quad<C>
quad_of (const uint32_t (&pixel)[4])
{
  if constexpr (C == 4)
    return { { pixel[0], pixel[1], pixel[2], pixel[3] } };
  else if constexpr (C == 3)
    return { { __byte_perm (pixel[0], pixel[1], 0x4210), __byte_perm (pixel[1], pixel[2], 0x5421),
        __byte_perm (pixel[2], pixel[3], 0x6542) } };
  else if constexpr (C == 2)
    return { { __byte_perm (pixel[0], pixel[1], 0x5410),
        __byte_perm (pixel[2], pixel[3], 0x5410) } };
  else
    return { { __byte_perm (
        __byte_perm (pixel[0], pixel[1], 0x40), __byte_perm (pixel[2], pixel[3], 0x40), 0x5410) } };
}

template <int C>
__device__ uint32_t
load_pixel (const uint8_t *row, int x)
{
  if constexpr (C == 4)
    return ((const uint32_t *) row)[x];
  else if constexpr (C == 3)
    return row[3 * x] | row[3 * x + 1] << 8 | row[3 * x + 2] << 16;
  else if constexpr (C == 2)
    return ((const uint16_t *) row)[x];
  else
    return row[x];
}

/* This lane's part of COUNT adjacent tiles, whose corner is the same for the whole warp. */
template <int C, int COUNT>
__device__ void
load_tiles (const Planes &planes, int left, int top, Quad<C> (&tiles)[COUNT][2])
{
  const int x = left + threadIdx.x % 4 * 4, y = top + threadIdx.x / 4;
  const uint8_t *rows[2];

#pragma unroll
  for (int half = 0; half < 2; half++)
    rows[half] = planes.src + (ptrdiff_t) planes.y (y + 8 * half) * planes.src_stride;

  const bool real_rows = !planes.constant_border || (top >= 0 && top + TILE <= planes.y.size);
  auto load_whole = [&] (int i) {
    tiles[i][0] = *(const Quad<C> *) (rows[0] + (x + i * TILE) * C);
    tiles[i][1] = *(const Quad<C> *) (rows[1] + (x + i * TILE) * C);
  };

  if (real_rows && left >= 0 && left + COUNT * TILE <= planes.x.size) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      load_whole (i);
    return;
  }

#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    uint32_t pixels[2][4];

    if (real_rows && left + i * TILE >= 0 && left + (i + 1) * TILE <= planes.x.size) {
      load_whole (i);
      continue;
    }
#pragma unroll
    for (int p = 0; p < 4; p++) {
      const int at = x + i * TILE + p, column = planes.x (at);

#pragma unroll
      for (int half = 0; half < 2; half++)
        pixels[half][p] =
            planes.constant_border && !(planes.x.holds (at) && planes.y.holds (y + 8 * half)) ?
            planes.border_pixel :
            load_pixel<C> (rows[half], column);
    }
    tiles[i][0] = quad_of<C> (pixels[0]);
    tiles[i][1] = quad_of<C> (pixels[1]);
  }
}

/* Starts COUNT tiles on their way into the L2 cache. */
template <int C, int COUNT>
__device__ void
prefetch_tiles (const Planes &planes, int left, int top)
{
  const int x = min (left + threadIdx.x % 2 * COUNT * TILE / 2, planes.x.size - 1),
            y = top + threadIdx.x / 2;

  if (planes.y.holds (y))
    prefetch (planes.src + (ptrdiff_t) y * planes.src_stride + x * C);
}

/* One slot of the pixels 2 × @pair and 2 × @pair + 1, as halves. */
template <int C>
__device__ uint32_t
halves_of (const Quad<C> &quad, int slot, int pair)
{
  if constexpr (C == 1) {
    return __byte_perm (quad.word[0], 0, pair ? 0x4342 : 0x4140);
  } else if constexpr (C == 2) {
    return __byte_perm (quad.word[pair], 0, slot ? 0x4341 : 0x4240);
  } else if constexpr (C == 3) {
    const int first = 2 * pair + slot;

    return __byte_perm (quad.word[pair], quad.word[pair + 1], first | (first + 3) << 8) &
        0x00ff00ff;
  } else {
    const uint32_t two_slots =
        __byte_perm (quad.word[2 * pair], quad.word[2 * pair + 1], slot < 2 ? 0x5140 : 0x7362);

    return __byte_perm (two_slots, 0, slot % 2 ? 0x4342 : 0x4140);
  }
}

constexpr int TEN_BIT_SHIFT = 6; /* of P010's samples in their words */

/* halves_of() for the C slots of ten bits in @quad. */
template <int C>
__device__ uint32_t
ten_bit_halves (const Quad<2 * C> &quad, int slot, int pair)
{
  uint32_t both = quad.word[pair];

  if constexpr (C == 2)
    both = __byte_perm (quad.word[2 * pair], quad.word[2 * pair + 1], slot ? 0x7632 : 0x5410);
  return both >> TEN_BIT_SHIFT & 0x03ff03ff;
}

template <int C>
__device__ void
add_across (float (&sum)[4], const uint4 &matrix, const Quad<C> &quad, int slot)
{
  multiply_add (sum, matrix, halves_of (quad, slot, 0), halves_of (quad, slot, 1));
}

/* The same with each pixel scaled by its weight. Slot C stands for a sample of 255. */
template <int C>
__device__ void
add_across (
    float (&sum)[4], const uint4 &matrix, const Quad<C> &quad, const Quad<1> &weights, int slot)
{
  /* 1024 + w as a half has w in its low bits. The scale lifts products out of the subnormals. */
  constexpr uint32_t TWICE_1024 = 0x64006400, TWICE_128 = 0x58005800, TWICE_255 = 0x00ff00ff;
  __half2 weighted[2];

#pragma unroll
  for (int pair = 0; pair < 2; pair++) {
    const __half2 weight =
        __hsub2 (as_halves (halves_of (weights, 0, pair) | TWICE_1024), as_halves (TWICE_1024));

    weighted[pair] = __hmul2 (as_halves (slot < C ? halves_of (quad, slot, pair) : TWICE_255),
        __hmul2 (weight, as_halves (TWICE_128)));
  }
  multiply_add (sum, matrix, as_bits (weighted[0]), as_bits (weighted[1]));
}

/* One slot of a tile that has been filtered across, from the sums of its upper and lower rows. */
__device__ inline uint4
to_fragment (const float (&sums)[2][4])
{
  return { to_halves (sums[0][0], sums[0][1]), to_halves (sums[1][0], sums[1][1]),
    to_halves (sums[0][2], sums[0][3]), to_halves (sums[1][2], sums[1][3]) };
}

/* A tile of output. */
template <int C> struct Sums {
  float sum[C][2][4] = {};

  /* Call this once, just before store(). The tensor cores truncate as they add, so the large
   * constant must come last in a long sum. */
  __device__ void add_rounding ()
  {
#pragma unroll
    for (int i = 0; i < 8 * C; i++)
      sum[i / 8][i / 4 % 2][i % 4] += ROUNDING_START;
  }

  __device__ void divide_by (const Sums<1> &white)
  {
#pragma unroll
    for (int i = 0; i < 8 * C; i++)
      sum[i / 8][i / 4 % 2][i % 4] *= __fdividef (UINT8_MAX, white.sum[0][i / 4 % 2][i % 4]);
  }

  __device__ void add_down (const uint4 &matrix, const uint4 &fragment, int slot)
  {
    multiply_add (sum[slot][0], matrix, fragment.x, fragment.y);
    multiply_add (sum[slot][1], matrix, fragment.z, fragment.w);
  }

  __device__ void store (const Planes &planes, int left, int top) const
  {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int x = left + threadIdx.x % 4 * 4, y = top + threadIdx.x / 4 + 8 * half;
      auto bits = [&] (int byte) {
        return __float_as_uint (sum[byte % C][byte / C / 2][2 * half + byte / C % 2]);
      };
      Quad<C> quad;

#pragma unroll
      for (int w = 0; w < C; w++)
        quad.word[w] = __byte_perm (__byte_perm (bits (4 * w), bits (4 * w + 1), 0x51),
            __byte_perm (bits (4 * w + 2), bits (4 * w + 3), 0x51), 0x5410);
      if (x < planes.x.size && y < planes.y.size)
        *(Quad<C> *) (planes.dst + (ptrdiff_t) y * planes.dst_stride + x * C) = quad;
    }
  }
};

} // namespace band
