/* A thread mixes four 8-bit pixels, and reads only one of the images where their weights allow.
 * Memory bounds it. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/each.cuh"
#include "kernels/select/mix.h"

template <int C>
static __global__ void
mix_bytes (const __grid_constant__ CuvMixJob job)
{
  await_earlier_kernels ();

  const int quad = thread_x (), y = thread_y ();

  if (4 * quad >= job.dst.width || y >= job.dst.height)
    return;

  auto at = [&] (const CuvPlane &plane) -> Quad<C> & {
    return ((Quad<C> *) cuv_plane_row (&plane, y))[quad];
  };
  const uint32_t weights = ((const uint32_t *) cuv_plane_row (&job.weights, y))[quad];
  if (weights == 0 || weights == ~0u) {
    at (job.dst) = at (weights ? job.result : job.input);
    return;
  }

  const Quad<C> input = at (job.input), result = at (job.result);
  Quad<C> mixed = {};
#pragma unroll
  for (int i = 0; i < 4 * C; i++) {
    const int x = i / C, slot = i % C;
    const uint32_t byte =
        cuv_mix_unsigned (input.sample (x, slot), result.sample (x, slot), byte_of (weights, x));

    mixed.word[i / 4] |= byte << i % 4 * 8;
  }
  at (job.dst) = mixed;
}

void
cuv_mix_gpu (CuvExecutor *executor, const CuvMixJob *job)
{
  const CuvPlane &dst = job->dst;
  const dim3 block (WARP, 8);

  if (dst.type.depth != CUV_U8)
    launch_each<cuv_mix_at> (
        executor, generic (executor, "mix by a selection"), *job, dst.width, dst.height);
  else
    dispatch<1, 2, 3, 4> (dst.slots, [&] (auto slots) {
      launch (executor,
          { "mix bytes by a selection", cover (cuv_ceil_div (dst.width, 4), dst.height, block),
              block },
          mix_bytes<decltype (slots)::value>, *job);
    });
}
