/* Most pixels are at rest, and take few instructions. The others take several times as many, and
 * are scattered, so that one of them would hold up nearly every warp. A block therefore lists them,
 * and goes through the list with full warps. The model's traffic then bounds the kernel: a pixel at
 * rest reads and writes 20 bytes of it, against the 2.5 of its NV12 frame and its mask. */
#include "kernels/core/launch.cuh"
#include "kernels/segment/background_pixel.h"

namespace {

/* A thread takes ROWS pixels of one column. */
constexpr int THREADS = 128, ROWS = 2;

template <int COLORS, CuvDepth DEPTH>
__device__ CuvColor
color_at (const CuvBackgroundJob &job, int x, int y)
{
  CuvColor samples = {}, color = {};

  for (int c = 0; c < COLORS; c++)
    samples.c[c] =
        cuv_background_sample (&job.channels[c], DEPTH, cuv_background_row (&job, c, y), x);
  for (int c = 0; c < COLORS; c++)
    color.c[c] = cuv_background_color (&job, COLORS, samples, c);
  return color;
}

template <int COLORS, CuvDepth DEPTH>
__global__ void
__launch_bounds__ (THREADS) subtract (const __grid_constant__ CuvBackgroundJob job)
{
  await_earlier_kernels ();

  __shared__ uint16_t busy[THREADS * ROWS];
  __shared__ int n_busy;
  const int width = job.mask.width, left = blockIdx.x * THREADS, top = blockIdx.y * ROWS,
            x = left + threadIdx.x, rows = x < width ? job.mask.height - top : 0;
  CuvColor colors[ROWS];
  CuvHeaviestMode modes[ROWS];

  if (threadIdx.x == 0)
    n_busy = 0;
  __syncthreads ();

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const int column = min (x, width - 1), y = min (top + r, job.mask.height - 1);

    colors[r] = color_at<COLORS, DEPTH> (job, column, y);
    modes[r] = cuv_heaviest_mode (&job, COLORS, y * width + column);
  }
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    if (r >= rows)
      break;
    if (cuv_background_step_at_rest (&job, COLORS, (top + r) * width + x, modes[r], colors[r]))
      cuv_plane_row (&job.mask, top + r)[x] = CUV_STILL;
    else
      busy[atomicAdd (&n_busy, 1)] = r * THREADS + threadIdx.x;
  }
  __syncthreads ();

  for (int i = threadIdx.x; i < n_busy; i += THREADS) {
    const int column = left + busy[i] % THREADS, y = top + busy[i] / THREADS;

    cuv_plane_row (&job.mask, y)[column] = cuv_background_step (
        &job, COLORS, y * width + column, color_at<COLORS, DEPTH> (job, column, y));
  }
}

} // namespace

void
cuv_background_gpu (CuvExecutor *executor, const CuvBackgroundJob *job)
{
  const Launch shape = { "subtract the background",
    cover (job->mask.width, job->mask.height, dim3 (THREADS, ROWS)), THREADS };

  dispatch<1, 3> (job->colors, [&] (auto colors) {
    dispatch<CUV_U8, CUV_U16, CUV_F32> (job->channels[0].type.depth, [&] (auto depth) {
      launch (executor, shape, subtract<decltype (colors)::value, decltype (depth)::value>, *job);
    });
  });
}
