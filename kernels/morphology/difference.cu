/* A thread takes 16 bytes of u8, or one sample of another type. Memory bandwidth bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/morphology/difference.h"

namespace {

__global__ void
subtract_bytes (const __grid_constant__ CuvDifference d)
{
  await_earlier_kernels ();

  const int at = thread_x (), y = thread_y ();

  if (at * (int) sizeof (uint4) >= cuv_plane_row_bytes (&d.dst) || y >= d.dst.height)
    return;

  auto load = [&] (const CuvPlane &plane) {
    return ((const uint4 *) cuv_plane_row (&plane, y))[at];
  };
  const uint32_t alpha = d.alpha_slot < 0 ? 0 : 0xffu << 8 * d.alpha_slot;
  const uint4 a = load (d.minuend), b = load (d.subtrahend), kept = alpha ? load (d.original) : a;
  auto subtract = [&] (uint32_t a, uint32_t b, uint32_t kept) {
    return (__vsubus4 (a, b) & ~alpha) | (kept & alpha);
  };

  ((uint4 *) cuv_plane_row (&d.dst, y))[at] = { subtract (a.x, b.x, kept.x),
    subtract (a.y, b.y, kept.y), subtract (a.z, b.z, kept.z), subtract (a.w, b.w, kept.w) };
}

} // namespace

void
cuv_difference_gpu (CuvExecutor *executor, const CuvDifference *difference)
{
  const CuvPlane &dst = difference->dst;
  const int samples = dst.width * dst.slots;
  const dim3 block (WARP, 8);

  if (dst.type.depth == CUV_U8)
    launch (executor,
        { "subtract 8-bit extrema",
            cover (cuv_ceil_div (samples, sizeof (uint4)), dst.height, block), block },
        subtract_bytes, *difference);
  else
    launch_each<cuv_difference_at> (
        executor, generic (executor, "subtract extrema"), *difference, samples, dst.height);
}
