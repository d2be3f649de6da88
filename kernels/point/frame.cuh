/* What the pointwise kernels share. A row is a run of samples, and a thread takes the same group
 * of four in each of a few rows. So a warp's accesses are contiguous whatever the types, and the
 * slots of a thread's samples never change. All loads come before the first store, which keeps
 * enough of them in flight for memory to bound the kernel. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"

#include <cuda_fp16.h>

namespace point {

constexpr int GROUP = 4, THREADS = 128;

/* Samples of 1, 2 or 4 bytes, as they are stored. */
template <int BYTES> using Group = Quad<BYTES>;

inline int
groups_in (const CuvPlane &plane)
{
  return cuv_ceil_div (plane.width * plane.slots, GROUP);
}

inline Launch
over_groups (const char *name, const CuvPlane &plane, int rows, int layers = 1)
{
  return { name, cover (groups_in (plane), plane.height, dim3 (THREADS, rows), layers), THREADS };
}

/* The slot of sample @i of a group. */
__device__ inline int
slot_of (int group, int i, int slots)
{
  return slots == 3 ? (group + i) % 3 : i & (slots - 1);
}

/* Loads one group from each of ROWS rows. Rows past the end of the plane repeat its last row. */
template <class Stored, int ROWS>
__device__ inline void
load_groups (Stored (&groups)[ROWS], const CuvPlane &plane, int group, int top)
{
  const uint8_t *first = cuv_plane_row (&plane, top) + group * sizeof (Stored);
  const int last = plane.height - 1 - top;

#pragma unroll
  for (int r = 0; r < ROWS; r++)
    groups[r] = *(const Stored *) (first + (ptrdiff_t) min (r, last) * (int) plane.stride);
}

/* Turns stored bits into a float without a conversion instruction: added to 2^23, or to less for
 * samples that are shifted, a float's low bits are an integer. */
template <int BYTES> struct Decoder {
  uint32_t exponent, kept;
  float zero;

  __device__ explicit Decoder (CuvSampleType type)
      : exponent ((150u - type.shift) << 23 | (type.depth == CUV_S16 ? 0x8000 : 0)),
        kept (0xffff >> type.shift << type.shift)
  {
    zero = __uint_as_float (exponent);
  }

  __device__ float operator() (uint32_t bits) const
  {
    if constexpr (BYTES == 4)
      return __uint_as_float (bits);
    else
      return __uint_as_float ((bits & kept) ^ exponent) - zero;
  }

  __device__ float operator() (const Group<BYTES> &group, int i) const
  {
    if constexpr (BYTES == 1)
      return __uint_as_float (__byte_perm (group.word[0], 0x4b000000, 0x7440 + i)) - 0x1p23f;
    else
      return (*this) (group.word[i * BYTES / 4] >> i * BYTES % 4 * 8);
  }
};

/* Rounds and saturates. The type is neither s32 nor f64. */
__device__ inline void
store_group (CuvSampleType type, uint8_t *row, int group, const float (&value)[GROUP])
{
  auto whole = [&] (int i) { return __float2int_rn (value[i]); };

  if (type.depth == CUV_U8) {
    ((uint32_t *) row)[group] = pack_bytes (whole (0), whole (1), whole (2), whole (3));
  } else if (type.depth == CUV_F32) {
    ((float4 *) row)[group] = { value[0], value[1], value[2], value[3] };
  } else if (type.depth == CUV_F16) {
    const __half2 pairs[] = { __floats2half2_rn (value[0], value[1]),
      __floats2half2_rn (value[2], value[3]) };

    ((uint2 *) row)[group] = { *(const uint32_t *) &pairs[0], *(const uint32_t *) &pairs[1] };
  } else {
    const int low = cuv_sample_lowest (type), high = cuv_sample_highest (type);
    auto pair = [&] (int i) {
      return __byte_perm (
                 cuv_clamp (whole (i), low, high), cuv_clamp (whole (i + 1), low, high), 0x5410)
          << type.shift;
    };

    ((uint2 *) row)[group] = { pair (0), pair (2) };
  }
}

/* The bits of a float's fraction that @value needs: over 24 if no float holds it. */
inline int
significant_bits (double value)
{
  int exponent, bits = 0;

  for (double rest = frexp (value, &exponent); rest != trunc (rest); rest *= 2)
    bits++;
  return value == 0 || (exponent > -100 && exponent < 100) ? bits : 64;
}

} // namespace point
