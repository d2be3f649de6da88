/* Launching kernels, and choosing among their instances. */
#pragma once

#include "kernels/core/executor.h"

#include <type_traits>

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int PLANES_PER_LAUNCH = 3; /* all those of a YUV frame */

struct Launch {
  const char *name; /* completes "could not ..." */
  dim3 grid, block;
  size_t shared_bytes = 0;
};

/* Every kernel starts with this. From sm_90 on, launch() lets a kernel start while the one before
 * it is being retired, which hides most of the gap between them. */
__device__ inline void
await_earlier_kernels ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class... Parameters, class... Arguments>
void
launch (CuvExecutor *executor, const Launch &shape, void (*kernel) (Parameters...),
    const Arguments &...arguments)
{
  if (cuv_executor_failure (executor))
    return;

  cudaLaunchAttribute early = { cudaLaunchAttributeProgrammaticStreamSerialization };
  early.val.programmaticStreamSerializationAllowed = 1;

  const cudaLaunchConfig_t config = { shape.grid, shape.block, shape.shared_bytes, executor->stream,
    &early, executor->starts_early };
  executor->last_kernel = shape.name;
  cuv_check (executor, cudaLaunchKernelEx (&config, kernel, arguments...), shape.name);
}

/* The blocks that cover @width × @height items, when each takes @tile of them. */
inline dim3
cover (int width, int height, dim3 tile, int layers = 1)
{
  return dim3 (cuv_ceil_div (width, tile.x), cuv_ceil_div (height, tile.y), layers);
}

/* Calls @body with whichever of the Choices equals @value, as a compile-time constant. */
template <auto... Choices, class Value, class Body>
void
dispatch (Value value, Body body)
{
  ((value == Choices ? body (std::integral_constant<decltype (Choices), Choices> ()) : void ()),
      ...);
}

__device__ inline int
thread_x ()
{
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int
thread_y ()
{
  return blockIdx.y * blockDim.y + threadIdx.y;
}

template <class Job, void (*AT) (const Job *, int, int)>
__global__ void
visit_each (const __grid_constant__ Job job, int width, int height)
{
  await_earlier_kernels ();

  if (thread_x () < width && thread_y () < height)
    AT (&job, thread_x (), thread_y ());
}

/* Runs a function that the CPU path shares, with a thread for each place. */
template <auto AT, class Job>
void
launch_each (CuvExecutor *executor, const char *name, const Job &job, int width, int height)
{
  const dim3 block (WARP, 8);

  launch (executor, { name, cover (width, height, block), block }, visit_each<Job, AT>, job, width,
      height);
}
