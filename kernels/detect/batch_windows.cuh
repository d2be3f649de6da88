/* The windows of an item as the operands of resample_product.cuh, which a warp computes. */
#pragma once

#include "kernels/detect/batch.cuh"
#include "kernels/geometry/resample_product.cuh"

namespace batch {

using namespace resample;

/* The windows of an item along one axis of one grid. Tiles count from the first that shows any of
 * the frame. The host and the GPU agree on `steps`, since no float that leads to it is a sum. */
struct Windows : Axis {
  /* In fixed point: how early a tile starts, and all that rounding can move its start by. */
  static constexpr int ONE = 1 << FRACTION_BITS, HEAD_START = ONE / 256, SLACK = ONE / 32;
  float origin, scale, spread;
  int skipped, count; /* the pixels of the first tile that show nothing, and those that follow */

  __host__ __device__ Windows (
      const CuvBatchParams &params, const Run<float> &run, int grid, int pixels, bool across)
  {
    const float per_pixel = grid == CUV_GRID_FULL ? 1 : 0.5f;

    origin = (run.origin - (grid == CUV_GRID_CENTRED ? 0.5f : 0)) * per_pixel;
    scale = run.scale * per_pixel;
    spread = cuv_batch_widens (&params) ? fmaxf (scale, 1) : 1;
    skipped = run.first & (TILE - 1);
    count = run.end - run.first;

    const int reach = (int) cuv_batch_filter (&params) * (int) (spread * ONE);
    size = grid == CUV_GRID_FULL ? pixels : (pixels + 1) >> 1;
    mask = across ? -4 : -1;
    stride = (int) (scale * (TILE * ONE));
    offset = (int) ((origin - skipped * scale) * ONE) - reach + ONE - HEAD_START;
    last_first = cuv_max ((size * ONE + ONE / 2 - reach - HEAD_START) >> FRACTION_BITS, 0);
    extent = ((stride - (stride >> 4) + 2 * reach + SLACK) >> FRACTION_BITS) + 1 + ~mask;
    steps = (extent + TILE - 1) >> 4;
  }

  /* A warp writes the weights of @tile. Those of a pixel that shows nothing are its neighbour's. */
  __device__ void write (CuvWindowFilter filter, bool across, int tile, uint4 *out) const
  {
    const int lane = threadIdx.x % WARP;
    const float own = first (tile) + input_of (across, lane, 0), edge = size - own;
    const float slope = cuv_reciprocal (spread);
    float centres[2];

#pragma unroll
    for (int n = 0; n < 2; n++) {
      const int output = TILE * tile + resample::output_of (across, lane, across ? 4 * n : 2 * n);

      centres[n] = fmaf (cuv_clamp (output - skipped, 0, count - 1), scale, origin - own);
      centres[n] = fminf (fmaxf (centres[n], -0.5f - own), edge - 0.5f);
    }

    /* @weigh gets a distance, and 1 for an input within the plane or else 0. */
    auto write_by = [&] (auto weigh) {
      auto weight = [&] (int n, int step, int i) {
        const float input = (float) TILE * step + i;

        return weigh (fabsf (centres[n] - input), __saturatef (edge - input));
      };
      float gains[2] = {};

#pragma unroll 1
      for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < 8; i++)
          gains[i / 4] += weight (i / 4, step, i % 4);
#pragma unroll
      for (float &gain : gains) {
        gain += __shfl_xor_sync (ALL_LANES, gain, 1);
        gain += __shfl_xor_sync (ALL_LANES, gain, 2);
        gain = (across ? ACROSS_GAIN : DOWN_GAIN) * cuv_reciprocal (gain);
      }
#pragma unroll 1
      for (int step = 0; step < steps; step++) {
        auto two = [&] (int n, int i) {
          return to_halves (weight (n, step, i) * gains[n], weight (n, step, i + 1) * gains[n]);
        };
        const uint32_t late = two (0, 2), early = two (1, 0);

        out[WARP * step + lane] = { two (0, 0), across ? late : early, across ? early : late,
          two (1, 2) };
      }
    };

    auto by = [&] (auto constant) {
      write_by ([&] (float d, float inside) {
        return inside * cuv_window_filter (constant (), d * slope);
      });
    };

    if (filter == CUV_WINDOW_TENT)
      write_by ([&] (float d, float inside) { return __saturatef (inside - d * slope); });
    else if (filter == CUV_WINDOW_CUBIC)
      by ([] { return CUV_WINDOW_CUBIC; });
    else
      by ([] { return CUV_WINDOW_LANCZOS; });
  }
};

__host__ __device__ inline Windows
windows_across (const Work<float> &work, const Item<float> &item, int grid)
{
  const Source &source = work.sources[item.source];

  return { work.output.params, item.x, grid ? source.grid_x : CUV_GRID_FULL, source.width, true };
}

__host__ __device__ inline Windows
windows_down (const Work<float> &work, const Item<float> &item, int grid)
{
  const Source &source = work.sources[item.source];

  return { work.output.params, item.y, grid ? source.grid_y : CUV_GRID_FULL, source.height, false };
}

} // namespace batch
