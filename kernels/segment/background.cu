/* A thread for each pixel. A pixel at rest reads and writes 21 bytes of its model, against the 2.5
 * of its NV12 frame and mask, so the model's traffic and its latency bound the kernel. Listing the
 * busy pixels, to go through them with full warps, is slower. */
#include "kernels/core/launch.cuh"
#include "kernels/segment/background_pixel.h"

namespace {

constexpr int THREADS = 128;

template <int COLORS, CuvDepth DEPTH>
__global__ void
__launch_bounds__ (THREADS) subtract (const __grid_constant__ CuvBackgroundJob job)
{
  await_earlier_kernels ();

  const int x = thread_x (), y = blockIdx.y;
  CuvColor samples = {}, color = {};

  if (x >= job.mask.width)
    return;
  for (int c = 0; c < COLORS; c++)
    samples.c[c] =
        cuv_background_sample (&job.channels[c], DEPTH, cuv_background_row (&job, c, y), x);
  for (int c = 0; c < COLORS; c++)
    color.c[c] = cuv_background_color (&job, COLORS, samples, c);
  cuv_plane_row (&job.mask, y)[x] =
      cuv_background_step (&job, COLORS, y * job.mask.width + x, color);
}

} // namespace

void
cuv_background_gpu (CuvExecutor *executor, const CuvBackgroundJob *job)
{
  const Launch shape = { "subtract the background",
    cover (job->mask.width, job->mask.height, THREADS), THREADS };

  dispatch<1, 3> (job->colors, [&] (auto colors) {
    dispatch<CUV_U8, CUV_U16, CUV_F32> (job->channels[0].type.depth, [&] (auto depth) {
      launch (executor, shape, subtract<decltype (colors)::value, decltype (depth)::value>, *job);
    });
  });
}
