/* Reductions in one launch: each block leaves its part, and the last one to do so finishes. */
#pragma once

#include "kernels/core/launch.cuh"

#include <cub/block/block_reduce.cuh>

/* Whether this block is the last of @blocks to get here. The counter @arrived is in cuv_tally()
 * memory. */
__device__ inline bool
is_last_block (unsigned *arrived, unsigned blocks)
{
  __shared__ bool last;

  __threadfence ();
  __syncthreads ();
  if (threadIdx.x == 0)
    last = atomicInc (arrived, blocks - 1) == blocks - 1;
  __syncthreads ();
  if (last)
    __threadfence ();
  return last;
}

/* The memory for reduce_grid(), for each layer of a grid. */
template <class Part> struct GridParts {
  Part *parts;
  unsigned *arrived;

  GridParts (CuvExecutor *executor, dim3 grid)
      : parts ((Part *) cuv_scratch (executor, sizeof (Part) * grid.x * grid.y * grid.z)),
        arrived ((unsigned *) cuv_tally (executor, sizeof (unsigned) * grid.z))
  {
  }
};

/* Merges the @part of every thread in some @blocks into @result, always in the same order, so that
 * floats come out the same on every run. The caller is number @block of them. */
template <int THREADS, class Part, class Merge>
__device__ void
reduce_blocks (
    Part *parts, unsigned *arrived, int block, int blocks, Part part, Merge merge, Part *result)
{
  using Reduce = cub::BlockReduce<Part, THREADS>;
  __shared__ typename Reduce::TempStorage storage;

  part = Reduce (storage).Reduce (part, merge);
  if (threadIdx.x == 0)
    parts[block] = part;
  if (!is_last_block (arrived, blocks))
    return;

  for (int i = threadIdx.x; i < blocks; i += THREADS)
    part = i < THREADS ? parts[i] : merge (part, parts[i]);
  part = Reduce (storage).Reduce (part, merge, min (blocks, THREADS));
  if (threadIdx.x == 0)
    *result = part;
}

/* The same for the blocks in a layer of the grid. */
template <int THREADS, class Part, class Merge>
__device__ void
reduce_grid (const GridParts<Part> &memory, Part part, Merge merge, Part *result)
{
  const int blocks = gridDim.x * gridDim.y;

  reduce_blocks<THREADS> (memory.parts + blockIdx.z * blocks, memory.arrived + blockIdx.z,
      blockIdx.y * gridDim.x + blockIdx.x, blocks, part, merge, result);
}
