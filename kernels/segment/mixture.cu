/* A thread walks down a short column, and sums in registers while its pixels go to one component,
 * as neighbours mostly do. A block's sums fit in 32 bits. The costs of the components bound it. */
#include "kernels/core/each.cuh"
#include "kernels/segment/mixture_fit.h"

namespace {

constexpr int COLUMN = 8, WARPS = 8;
constexpr int SUMS = 2 * CUV_COMPONENTS * CUV_MOMENTS;

__global__ void
gather (const __grid_constant__ CuvLesson lesson)
{
  await_earlier_kernels ();

  __shared__ uint32_t sums[SUMS];
  const CuvPlane &picture = lesson.examples.picture;
  const int x = thread_x (), top = thread_y () * COLUMN, thread = threadIdx.y * WARP + threadIdx.x;
  const int bottom = x < picture.width ? min (top + COLUMN, picture.height) : 0;
  uint32_t run[CUV_MOMENTS] = {};

  if (thread < SUMS)
    sums[thread] = 0;
  __syncthreads ();

  for (int y = top, current = -1; y <= bottom; y++) {
    const int row = y < bottom ? cuv_lesson_assign (&lesson, x, y) : -1;

    if (row != current && current >= 0) {
#pragma unroll
      for (int m = 0; m < CUV_MOMENTS; m++) {
        atomicAdd (&sums[current * CUV_MOMENTS + m], run[m]);
        run[m] = 0;
      }
    }
    current = row;
    if (row >= 0)
      cuv_moments_add_pixel (run, *cuv_pixel_at (&picture, x, y));
  }
  __syncthreads ();

  if (thread < SUMS && sums[thread])
    atomicAdd (&lesson.moments[thread / CUV_MOMENTS][thread % CUV_MOMENTS], sums[thread]);
}

} // namespace

void
cuv_mixtures_learn_gpu (CuvExecutor *executor, const CuvLesson *lesson)
{
  const CuvPlane &picture = lesson->examples.picture;

  launch (executor,
      { "sum the moments of colours",
          cover (picture.width, picture.height, dim3 (WARP, WARPS * COLUMN)), dim3 (WARP, WARPS) },
      gather, *lesson);
  launch_each<cuv_lesson_fit_at> (executor, "fit colour models", *lesson, 2, 1);
}
