/* Walking over a plane in groups of 16 pixels, with several loads in flight. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/core/plane_jobs.cuh"

constexpr int GROUP_PIXELS = 16, GROUP_WORDS = 4;

/* Pixels of C bytes, as they lie in memory. */
template <int C> struct alignas (sizeof (uint4)) Group {
  uint32_t raw[GROUP_WORDS * C];

  /* One slot of the pixels 4 × @w to 4 × @w + 3. */
  __device__ uint32_t word (int slot, int w) const
  {
    const uint32_t *quad = raw + w * C;

    if constexpr (C == 1)
      return quad[0];
    else if constexpr (C == 2)
      return __byte_perm (quad[0], quad[1], slot ? 0x7531 : 0x6420);
    else if constexpr (C == 3)
      return __byte_perm (__byte_perm (quad[0], quad[1], 0x30 + 0x11 * slot),
          __byte_perm (quad[1], quad[2], 0x52 + 0x11 * slot), 0x5410);
    else
      return __byte_perm (__byte_perm (quad[0], quad[1], 0x40 + 0x11 * slot),
          __byte_perm (quad[2], quad[3], 0x40 + 0x11 * slot), 0x5410);
  }

  /* One slot of the pixels 2 × @w and 2 × @w + 1, if they have one or two of 16 bits. */
  __device__ uint32_t halves (int slot, int w) const
  {
    if constexpr (C == 2)
      return raw[w];
    else
      return __byte_perm (raw[2 * w], raw[2 * w + 1], slot ? 0x7632 : 0x5410);
  }

  /* Sample @i, if they are of 16 bits. */
  __device__ uint32_t half (int i) const
  {
    return __byte_perm (raw[i / 2], 0, i % 2 ? 0x4432 : 0x4410);
  }

  __device__ static Group load (const CuvPlane &plane, int x, int y)
  {
    const uint4 *chunks = (const uint4 *) (plane.data + (ptrdiff_t) y * (int) plane.stride + x * C);
    Group group;

#pragma unroll
    for (int i = 0; i < C; i++)
      ((uint4 *) group.raw)[i] =
          i == 0 || x * C + i * (int) sizeof (uint4) < plane.width * C ? chunks[i] : uint4{};
    return group;
  }
};

inline __host__ __device__ int
groups_in_row (const CuvPlane &plane)
{
  return cuv_ceil_div (plane.width, GROUP_PIXELS);
}

/* Calls @visit (a, b, selected, index) for each of this thread's groups, in raster order. A byte of
 * `selected` is 255 for a pixel that is selected and inside the row. */
template <int C, bool PAIRED, class Job, class Visit>
__device__ void
for_each_group (const PlaneJob<Job> &own, const CuvPlane &a, const CuvPlane &b, Visit visit)
{
  constexpr int LOADS = PAIRED ? 2 * C : C, BATCH = LOADS > 2 ? 1 : 4 / LOADS;
  const int per_row = groups_in_row (a), total = per_row * a.height,
            threads = own.blocks * blockDim.x;
  const CuvPlane &weights = own.job.weights;

  for (int first = own.block * blockDim.x + threadIdx.x; first < total; first += BATCH * threads) {
    Group<C> from_a[BATCH], from_b[BATCH];
    Group<1> selected[BATCH];
    int remaining[BATCH];

#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      const unsigned index = min (first + i * threads, total - 1), y = index / per_row,
                     x = (index - y * per_row) * GROUP_PIXELS;

      from_a[i] = Group<C>::load (a, x, y);
      from_b[i] = PAIRED ? Group<C>::load (b, x, y) : from_a[i];
      selected[i] =
          weights.data ? Group<1>::load (weights, x, y) : Group<1>{ { ~0u, ~0u, ~0u, ~0u } };
      remaining[i] = a.width - x;
    }

#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (remaining[i] < GROUP_PIXELS) {
#pragma unroll
        for (int w = 0; w < GROUP_WORDS; w++)
          selected[i].raw[w] &= __funnelshift_lc (~0u, 0, 8 * max (remaining[i] - 4 * w, 0));
      }
      if (first + i * threads < total)
        visit (from_a[i], from_b[i], selected[i].raw, first + i * threads);
    }
  }
}
