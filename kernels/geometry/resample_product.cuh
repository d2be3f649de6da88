/* Resampling as two products with banded matrices, on the tensor cores (mma.m16n8k16).
 *
 * The first product filters down, and makes a band of 16 rows. It needs no knowledge of channels:
 * each warp streams blocks of columns through its own cp.async queue, and reads their samples as
 * subnormal halves. The band goes to shared memory as halves, already shaped as operands of the
 * second product, which filters across. Both take their weights from shared memory, and it is up to
 * the kernel how the weights get there. */
#pragma once

#include "kernels/filter/band_product.cuh"

namespace resample {

using band::TILE;

/* Slabs of 16 rows × 64 bytes that each warp has in flight. Deeper queues gain little. */
constexpr int QUEUE_DEPTH = 2, SLAB = 2 * WARP, QUEUE = QUEUE_DEPTH * SLAB;

/* The weights are scaled by these. Together they undo the 2^-24 of a sample read as a half. */
constexpr float DOWN_GAIN = 32768, ACROSS_GAIN = 512;

/* How pixels of @slots samples go through the products. Deep samples are 10 bits in 16. */
struct Layout {
  int slots;
  bool deep;

  constexpr __host__ __device__ int pixel_bytes () const { return deep ? 2 * slots : slots; }

  /* A block is 8 lanes wide, and each lane reads this many samples of a row. */
  constexpr __host__ __device__ int lane_samples () const { return deep ? 4 : slots == 3 ? 6 : 8; }
  constexpr __host__ __device__ int block_pixels () const { return 8 * lane_samples () / slots; }

  /* The runs of 4 pixels that a lane holds after the first product. */
  constexpr __host__ __device__ int runs () const { return block_pixels () / 16; }

  /* One half is too coarse a weight for 10 bits, so a second holds what the first one misses. */
  constexpr __host__ __device__ int weight_parts () const { return deep ? 2 : 1; }

  /* Deep samples cross the band less this, which doubles the precision of its halves. */
  constexpr __host__ __device__ float middle () const { return deep ? 512 : 0; }

  /* The pitch of a band, and the row that a lane takes from it, avoid bank conflicts. */
  constexpr int pitch (int blocks) const
  {
    return runs () == 1 ? 4 * (blocks | 1) : 4 * runs () * blocks + 1;
  }
  __device__ int own_row () const
  {
    return runs () == 1 ? threadIdx.x % WARP / 4 : __brev (threadIdx.x % WARP / 4) >> 29;
  }
};

/* Each tile of 16 outputs reads `extent` of the `size` inputs from first(), in `steps` of 16. */
struct Axis {
  static constexpr int FRACTION_BITS = 16;
  int size, extent, steps;
  int offset, stride; /* in fixed point */
  int last_first, mask;

  __host__ __device__ int first (int tile) const
  {
    return cuv_clamp ((offset + tile * stride) >> FRACTION_BITS, 0, last_first) & mask;
  }
};

/* Weights are laid out as [tile][step][part][lane], with 8 halves for a lane. Lane 4g + t holds the
 * inputs 4t to 4t + 3 of the step for two outputs. Across, those outputs are so chosen that a
 * thread ends with four adjacent pixels. These say where half number @i of @lane belongs. */
constexpr __host__ __device__ int
output_of (bool across, int lane, int i)
{
  return across ? lane / 8 * 4 + lane / 4 % 2 + i / 4 * 2 : lane / 4 + i / 2 % 2 * 8;
}

constexpr __host__ __device__ int
input_of (bool across, int lane, int i)
{
  return lane % 4 * 4 + (across ? i % 4 : i / 4 * 2 + i % 2);
}

__device__ inline void
copy_async (uint4 *to, const void *from)
{
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"((uint32_t) __cvta_generic_to_shared (to)), "l"(from)
               : "memory");
#endif
}

__device__ inline void
end_group_of_copies ()
{
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

__device__ inline void
await_oldest_copies ()
{
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(QUEUE_DEPTH - 1) : "memory");
#endif
}

/* A warp's share of the first product. For each band, it takes the blocks at the bytes `begin`,
 * `begin` + `skip` and so on, below `end`. Its queue runs ahead across blocks and bands. */
template <int C, bool DEEP> struct Down {
  const uint8_t *src;
  unsigned stride;
  int shift; /* the unused bits below a deep sample */
  Axis y;
  int begin, skip, end;
  int last_byte; /* that is worth reading in a row */
  int band, end_band;
  uint4 *queue;

  /* Where the next slab comes from, and where it goes. */
  int x = begin, step = 0, top = y.first (band), place = 0;

  /* A slab is stored as [row % 4][row / 4], and the halves of its last 8 rows trade places. */
  __device__ void fetch ()
  {
    if (band < end_band && x < end) {
      const int lane = threadIdx.x % WARP, t = lane / 4 % 4;
      const int column = min (x + lane % 4 * 16, last_byte & -16);
      const int row = top + TILE * step + 4 * t + lane / 16,
                last = min (top + y.extent, y.size) - 1;

#pragma unroll
      for (int i = 0; i < 2; i++)
        copy_async (queue + place + WARP * i + (lane ^ (t & 2)),
            src + (min (row + 2 * i, last) * stride + column));
      if (++step == y.steps) {
        step = 0;
        x += skip;
        if (x >= end) {
          x = begin;
          top = y.first (++band);
        }
      }
    }
    end_group_of_copies ();
    place = place == QUEUE - SLAB ? 0 : place + SLAB;
  }

  __device__ void start ()
  {
#pragma unroll
    for (int i = 0; i < QUEUE_DEPTH; i++)
      fetch ();
  }

  /* The samples that lane 4g + t has of row 4t + @i of the oldest slab. */
  __device__ uint2 read (int i) const
  {
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    const uint2 *row = (const uint2 *) (queue + place) + WARP * i + 8 * t;

    if constexpr (C == 3) {
      auto pair = [&] (int n) -> uint32_t {
        return ((const uint16_t *) row)[(3 * g + n) ^ (t & 2) * 8];
      };

      return { pair (0) | pair (1) << 16, pair (2) };
    } else {
      return row[g ^ (t & 2) * 2];
    }
  }

  /* Writes the next band as [slot][g][run], where `out` stands for pixel 0 of the source. Each
   * element is 4 pixels of the rows g and g + 8. The queue is the same for any number of slots but
   * three, so warps that read different planes can share one Down, and name their own SLOTS. */
  template <int SLOTS = C> __device__ void run (const uint4 *weights, uint4 *out, int pitch)
  {
    constexpr Layout LAYOUT = { SLOTS, DEEP };
    constexpr int SAMPLES = LAYOUT.lane_samples (), RUNS = LAYOUT.runs ();
    constexpr int PARTS = LAYOUT.weight_parts (), RUN_BYTES = 4 * LAYOUT.pixel_bytes ();
    constexpr float START = DEEP ? -LAYOUT.middle () / ACROSS_GAIN : 0;
    const int lane = threadIdx.x % WARP;

#pragma unroll 1
    for (int block = begin; block < end; block += skip) {
      float sum[SAMPLES][4];

#pragma unroll
      for (int i = 0; i < 4 * SAMPLES; i++)
        sum[i / 4][i % 4] = START;
#pragma unroll 1
      for (int n = 0; n < y.steps; n++) {
        await_oldest_copies ();
        __syncwarp ();

        const uint4 *own = weights + WARP * PARTS * n + lane;
        const uint4 matrix = own[0], rest = own[WARP * (PARTS - 1)];
        const uint2 rows[4] = { read (0), read (1), read (2), read (3) };

        __syncwarp ();
        fetch ();
#pragma unroll
        for (int j = 0; j < (DEEP ? SAMPLES : SAMPLES / 2); j++) {
          /* The j-th 16 bits of the rows i and i + 1. */
          auto both = [&] (int i) {
            return __byte_perm (j < 2 ? rows[i].x : rows[i].y,
                j < 2 ? rows[i + 1].x : rows[i + 1].y, j % 2 ? 0x7632 : 0x5410);
          };

          if constexpr (DEEP) {
            const uint32_t upper = both (0) >> shift & 0x03ff03ff;
            const uint32_t lower = both (2) >> shift & 0x03ff03ff;

            multiply_add (sum[j], matrix, upper, lower);
            multiply_add (sum[j], rest, upper, lower);
          } else {
            multiply_add (sum[2 * j], matrix, both (0) & 0x00ff00ff, both (2) & 0x00ff00ff);
            multiply_add (sum[2 * j + 1], matrix, __byte_perm (both (0), 0, 0x4341),
                __byte_perm (both (2), 0, 0x4341));
          }
        }
      }
#pragma unroll
      for (int n = 0; n < RUNS * SLOTS; n++) {
        auto at = [&] (int half, int pixel) {
          const int i = (n / SLOTS * 4 + pixel) * SLOTS + n % SLOTS;

          return sum[i % SAMPLES][2 * half + i / SAMPLES];
        };
        auto two = [&] (int half, int pixel) {
          return to_halves (at (half, pixel), at (half, pixel + 1));
        };
        const int run = (unsigned) block / RUN_BYTES + lane % 4 * RUNS + n / SLOTS;

        out[(n % SLOTS * 8 + lane / 4) * pitch + run] = { two (0, 0), two (1, 0), two (0, 2),
          two (1, 2) };
      }
    }
  }
};

/* The second product, for a tile of 16×16. Lane 4g + t gets the pixels 4t to 4t + 3 of the rows
 * own_row() and own_row() + 8, in code values. */
template <int C, bool DEEP> struct Across {
  float sum[C][2][4];

  __device__ Across (const uint4 *band, int pitch, const Axis &x, int tile, const uint4 *weights)
  {
    constexpr Layout LAYOUT = { C, DEEP };
    constexpr int PARTS = LAYOUT.weight_parts ();

#pragma unroll
    for (int i = 0; i < 8 * C; i++)
      sum[i / 8][i / 4 % 2][i % 4] = LAYOUT.middle ();
    band += LAYOUT.own_row () * pitch + (x.first (tile) >> 2) + threadIdx.x % 4;
#pragma unroll 1
    for (int n = 0; n < x.steps; n++) {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        const uint4 matrix = weights[WARP * (PARTS * n + part) + threadIdx.x % WARP];

#pragma unroll
        for (int slot = 0; slot < C; slot++) {
          const uint4 pixels = band[8 * slot * pitch + 4 * n];

          multiply_add (sum[slot][0], pixels, matrix.x, matrix.y);
          multiply_add (sum[slot][1], pixels, matrix.z, matrix.w);
        }
      }
    }
  }

  __device__ float at (int half, int pixel, int slot) const
  {
    return sum[slot][pixel / 2][2 * half + pixel % 2];
  }
};

} // namespace resample
