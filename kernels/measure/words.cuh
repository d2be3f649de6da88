/* Arithmetic on the 16 samples that one slot has in a group, all those of a word at a time. */
#pragma once

#include "kernels/measure/groups.cuh"

using Wide = unsigned long long;

/* Unsigned samples of 1 or 2 BYTES. Those that are not selected are 0. */
template <int BYTES> struct Words {
  static constexpr int COUNT = GROUP_WORDS * BYTES;
  static constexpr uint32_t HIGHEST = (1 << 8 * BYTES) - 1, ONES = ~0u / HIGHEST;
  using Sum = std::conditional_t<BYTES == 1, uint32_t, Wide>;

  uint32_t at[COUNT];

  template <class Make> __device__ static Words each (Make make)
  {
    Words words;

#pragma unroll
    for (int w = 0; w < COUNT; w++)
      words.at[w] = make (w);
    return words;
  }

  /* HIGHEST where for_each_group() says that a pixel is @selected. */
  __device__ static Words mask (const uint32_t (&selected)[GROUP_WORDS])
  {
    return each ([&] (int w) {
      return BYTES == 1 ? selected[w] : __byte_perm (selected[w / 2], 0, w % 2 ? 0x3322 : 0x1100);
    });
  }

  /* What is added to the samples of @type, so that none is negative. */
  __device__ static uint32_t bias (CuvSampleType type)
  {
    return BYTES == 2 && type.depth == CUV_S16 ? -INT16_MIN : 0;
  }

  template <int GROUP_BYTES>
  __device__ static Words of (
      const Group<GROUP_BYTES> &group, int slot, CuvSampleType type, const Words &mask)
  {
    return each ([&] (int w) {
      if constexpr (BYTES == 1)
        return group.word (slot, w) & mask.at[w];
      else
        return (group.halves (slot, w) >> type.shift ^ bias (type) * ONES) &
            (HIGHEST >> type.shift) * ONES & mask.at[w];
    });
  }

  __device__ Words gaps_to (const Words &other) const
  {
    return each ([&] (int w) {
      return BYTES == 1 ? __vabsdiffu4 (at[w], other.at[w]) :
                          __vmaxu2 (at[w], other.at[w]) - __vminu2 (at[w], other.at[w]);
    });
  }

  /* The top bit of each sample that is not 0. */
  __device__ Words nonzero () const
  {
    constexpr uint32_t LOW = HIGHEST / 2 * ONES;

    return each ([&] (int w) { return (((at[w] & LOW) + LOW) | at[w]) & ~LOW; });
  }

  __device__ void add_to (Sum &total) const
  {
    uint32_t sum = BYTES == 1 ? total : 0;

#pragma unroll
    for (const uint32_t word : at)
      sum = BYTES == 1 ? __dp4a (word, ONES, sum) : __dp2a_lo (word, 0x0101u, sum);
    total = BYTES == 1 ? sum : total + sum;
  }

  /* A 16-bit factor is taken a byte at a time. */
  __device__ void add_products_to (Sum &total, const Words &other) const
  {
    uint32_t low = 0, high = 0;

#pragma unroll
    for (int w = 0; w < COUNT; w++) {
      if constexpr (BYTES == 1) {
        total = __dp4a (at[w], other.at[w], total);
      } else {
        const uint32_t bytes = __byte_perm (other.at[w], 0, 0x3120);

        low = __dp2a_lo (at[w], bytes, low);
        high = __dp2a_hi (at[w], bytes, high);
      }
    }
    total += low + ((Sum) high << 8);
  }

  /* The upper byte of a 16-bit maximum is right whatever the lower bytes hold. */
  __device__ Sum largest () const
  {
    uint32_t best = 0;

#pragma unroll
    for (const uint32_t word : at)
      best = BYTES == 1 ? __vmaxu2 (__vmaxu2 (best, word), word << 8) : __vmaxu2 (best, word);
    return max (best, best << 16) >> (32 - 8 * BYTES);
  }
};
