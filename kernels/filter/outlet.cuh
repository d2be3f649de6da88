/* The end of a tuned linear filter: scales a thread's sums, and stores them at any depth but f16
 * and f64. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/filter/correlate.h"

template <int COUNT> struct alignas (COUNT % 4 == 0 ? 16 : COUNT % 2 == 0 ? 8 : 4) Words {
  uint32_t word[COUNT];
};

/* Saturates two integers into the signed halves of a word, the first lowest. */
__device__ inline uint32_t
pack_shorts (int a, int b)
{
  uint32_t word;

  asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(word) : "r"(b), "r"(a));
  return word;
}

/* For sums of integers, which can neither overflow nor vanish when they are squared. */
__device__ inline float
length_of (float a, float b)
{
  float root;

  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(a * a + b * b));
  return root;
}

struct Outlet {
  CuvSumTarget target;
  float scale, offset;
  int row_bytes;

  /* @unit is what a code value of 1 is in the sums. */
  static Outlet of (const CuvSumTarget &target, double unit)
  {
    return { target, (float) (target.scaling.scale / unit), (float) target.scaling.offset,
      cuv_plane_row_bytes (&target.dst) };
  }

  /* Stores N samples from pixel @x on. @x is a multiple of the N / C pixels that they make up. If C
   * is 4, the input's samples must be bytes. */
  template <int C, int N, class SumAt> __device__ void store (int x, int y, SumAt sum_at) const
  {
    float values[N];

#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = sum_at (i) * scale + offset;
    if (target.scaling.absolute) {
#pragma unroll
      for (int i = 0; i < N; i++)
        values[i] = fabsf (values[i]);
    }
    if constexpr (C == CUV_MAX_INTERLEAVED) {
      if (target.kept_slot >= 0) {
        const Quad<C> quad = *(const Quad<C> *) (cuv_plane_row (&target.original, y) + x * C);

#pragma unroll
        for (int i = 0; i < N; i++)
          if (i % C == target.kept_slot)
            values[i] = byte_of (quad.word[i / C], target.kept_slot);
      }
    }
    store_samples (x * C, y, values);
  }

private:
  /* Skips stores that lie wholly past the end of the row, since a row is padded only to a multiple
   * of four pixels. */
  template <int COUNT, class WordAt>
  __device__ void store_words (int byte, int y, WordAt word_at) const
  {
    constexpr int STEP = alignof (Words<COUNT>) / 4;
    Words<STEP> *to = (Words<STEP> *) (cuv_plane_row (&target.dst, y) + byte);

#pragma unroll
    for (int first = 0; first < COUNT; first += STEP) {
      Words<STEP> words;

#pragma unroll
      for (int w = 0; w < STEP; w++)
        words.word[w] = word_at (first + w);
      if (first == 0 || byte + 4 * first < row_bytes)
        to[first / STEP] = words;
    }
  }

  template <int N> __device__ void store_samples (int first, int y, const float (&values)[N]) const
  {
    const CuvSampleType type = target.dst.type;
    auto whole = [&] (int i) { return __float2int_rn (values[i]); };
    auto code = [&] (int i) { return min (__float2uint_rn (values[i]), (1u << type.bits) - 1); };

    if (type.depth == CUV_U8) {
      store_words<N / 4> (first, y, [&] (int w) {
        return pack_bytes (whole (4 * w), whole (4 * w + 1), whole (4 * w + 2), whole (4 * w + 3));
      });
    } else if (type.depth == CUV_S16) {
      store_words<N / 2> (
          2 * first, y, [&] (int w) { return pack_shorts (whole (2 * w), whole (2 * w + 1)); });
    } else if (type.depth == CUV_U16) {
      store_words<N / 2> (2 * first, y, [&] (int w) {
        return __byte_perm (code (2 * w), code (2 * w + 1), 0x5410) << type.shift;
      });
    } else if (type.depth == CUV_S32) {
      store_words<N> (4 * first, y, whole);
    } else {
      store_words<N> (4 * first, y, [&] (int w) { return __float_as_uint (values[w]); });
    }
  }
};
