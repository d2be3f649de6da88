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

/* Every kernel must call this first. From sm_90 on, launch() lets a kernel start while the previous
 * kernel is being retired, which hides most of the gap between them. This call waits until the
 * previous kernel's results can be read. */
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
  cuv_note (executor, CUV_NOTE_LAUNCH, shape.name);
  cuv_check (executor, cudaLaunchKernelEx (&config, kernel, arguments...), shape.name);
}

/* Returns @name, after telling the executor's listener that a generic kernel is running because no
 * tuned kernel covers the case. */
inline const char *
generic (const CuvExecutor *executor, const char *name)
{
  cuv_note (executor, CUV_NOTE_GENERIC_KERNEL, name);
  return name;
}

/* Work is counted in taps: a load and a multiply-add of floats, of which an H200 does at least
 * 2 × 10^12 a second. Doubles count for more than they cost there, since desktop cards have very
 * few units for them. */
constexpr double DOUBLE_TAP_WORK = 16, TENSOR_TAP_WORK = 1.0 / 32;
template <class Real> constexpr double TAP_WORK = sizeof (Real) == 8 ? DOUBLE_TAP_WORK : 1;

/* Launches a kernel that may run for long. If the @work of the whole grid is more than one launch
 * may do, the grid is cut into pieces of whole rows of blocks. The kernel's last parameter receives
 * the piece's first row, which the kernel adds to blockIdx.y.
 *
 * The host waits between pieces, and leaves out the rest once the executor is interrupted. So the
 * result must not be one that is kept for later frames. */
template <class... Parameters, class... Arguments>
void
launch_in_pieces (CuvExecutor *executor, Launch shape, double work, void (*kernel) (Parameters...),
    const Arguments &...arguments)
{
  const int rows = shape.grid.y;
  const int piece_rows = work > executor->launch_work ?
      cuv_max ((int) (rows * (executor->launch_work / work)), 1) :
      rows;

  for (int first = 0; first < rows; first += piece_rows) {
    if (first > 0 &&
        (!cuv_executor_wait_because (executor, "long work is launched in pieces") ||
            cuv_executor_is_interrupted (executor)))
      return;
    shape.grid.y = cuv_min (piece_rows, rows - first);
    launch (executor, shape, kernel, arguments..., first);
  }
}

/* The grid of blocks that covers @width × @height items, when each block takes @tile items. */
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

/* Starts the 128 bytes around @address on their way into the L2 cache. */
__device__ inline void
prefetch (const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* The global address that is @rows below @address. Left to itself, the compiler takes the sum
 * apart, and spends more instructions or a pair of registers on each load. */
__device__ inline const uint8_t *
rows_below (const uint8_t *address, unsigned rows, unsigned stride)
{
  const uint8_t *below;

  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(below) : "r"(rows), "r"(stride), "l"(address));
  __builtin_assume (__isGlobal (below));
  return below;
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
