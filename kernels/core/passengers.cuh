/* The passengers of passengers.h, as a kernel's parameter. The grid gets more rows of blocks, in
 * which each warp copies 512 bytes of a few rows. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/core/passengers.h"

class Passengers {
public:
  /* Takes the executor's passengers, if it has any, and adds their blocks to @shape. */
  Passengers (CuvExecutor *executor, Launch &shape) : first_row (shape.grid.y)
  {
    const CuvPassengers *waiting = executor->passengers;
    int warps = 0;

    if (!waiting || waiting->count == 0)
      return;
    for (int p = 0; p < waiting->count; p++) {
      const CuvPlane &src = waiting->src[p], &dst = waiting->dst[p];
      const int words = cuv_ceil_div (cuv_plane_row_bytes (&src), sizeof (uint4));

      planes[p] = { src.data, dst.data, (int) src.stride, (int) dst.stride, words, src.height,
        cuv_ceil_div (words, WARP) * cuv_ceil_div (src.height, ROWS) };
      warps += planes[p].warps;
    }

    /* Over a small box of a huge frame, they could need more rows than a grid may have. */
    const int rows = cuv_ceil_div (warps * WARP, shape.grid.x * shape.block.x * shape.block.y);
    if (first_row + rows > MOST_GRID_ROWS)
      return;
    shape.grid.y += rows;
    executor->passengers = nullptr;
  }

  /* Returns true if this block is one of the added ones, and has done its copying. */
  __device__ bool carry (int piece_row = 0) const
  {
    const int grid_row = piece_row + (int) blockIdx.y - first_row;

    if (grid_row < 0)
      return false;

    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    int warp =
        (grid_row * gridDim.x + blockIdx.x) * (blockDim.x * blockDim.y / WARP) + thread / WARP;
    int p = 0;

    while (p < CUV_MAX_PASSENGERS - 1 && warp >= planes[p].warps)
      warp -= planes[p++].warps;
    if (blockIdx.z == 0 && warp < planes[p].warps)
      planes[p].copy (warp, thread % WARP);
    return true;
  }

private:
  static constexpr int ROWS = 4, MOST_GRID_ROWS = 65535;

  struct Plane {
    const uint8_t *src;
    uint8_t *dst;
    int src_stride, dst_stride, words, rows, warps;

    __device__ void copy (unsigned warp, int lane) const
    {
      const unsigned across = (words + WARP - 1u) / WARP;
      const int x = min (warp % across * WARP + lane, words - 1u), top = warp / across * ROWS;
      auto y = [&] (int r) { return (ptrdiff_t) min (top + r, rows - 1); };
      uint4 loaded[ROWS];

#pragma unroll
      for (int r = 0; r < ROWS; r++)
        loaded[r] = ((const uint4 *) (src + y (r) * src_stride))[x];
#pragma unroll
      for (int r = 0; r < ROWS; r++)
        ((uint4 *) (dst + y (r) * dst_stride))[x] = loaded[r];
    }
  };

  int first_row;
  Plane planes[CUV_MAX_PASSENGERS] = {};
};

/* As launch() and launch_in_pieces(), for a kernel that takes Passengers after its other arguments,
 * and returns at once if they carry(). Its blocks are whole warps. */
template <class Kernel, class... Arguments>
void
launch_with_passengers (
    CuvExecutor *executor, Launch shape, Kernel kernel, const Arguments &...arguments)
{
  const Passengers passengers (executor, shape);

  launch (executor, shape, kernel, arguments..., passengers);
}

template <class Kernel, class... Arguments>
void
launch_pieces_with_passengers (
    CuvExecutor *executor, Launch shape, double work, Kernel kernel, const Arguments &...arguments)
{
  const Passengers passengers (executor, shape);

  launch_in_pieces (executor, shape, work, kernel, arguments..., passengers);
}
