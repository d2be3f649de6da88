/* A block sums one cell, and writes it to pinned memory. The latency of its loads bounds it. */
#include "kernels/core/launch.cuh"
#include "kernels/segment/survey.h"

#include <cub/block/block_reduce.cuh>

namespace {

constexpr int WARPS = 32, THREADS = WARP * WARPS;

struct MergeCells {
  __device__ CuvSurveyCell operator() (CuvSurveyCell sum, const CuvSurveyCell &part) const
  {
    cuv_counts_merge (&sum.counts, &part.counts);
    for (int c = 0; c < CUV_COLORS; c++)
      sum.colors[c] += part.colors[c];
    return sum;
  }
};

__global__ void
__launch_bounds__ (THREADS)
    survey_cells (const __grid_constant__ CuvSurveyJob job, CuvSurveyCell *cells)
{
  await_earlier_kernels ();

  using Reduce = cub::BlockReduce<CuvSurveyCell, THREADS>;
  __shared__ Reduce::TempStorage storage;
  const CuvRect rect = cuv_survey_cell (&job.picture, blockIdx.x);
  CuvSurveyCell cell = {};

  for (int y = threadIdx.x / WARP; y < rect.height; y += WARPS)
    for (int x = threadIdx.x % WARP; x < rect.width; x += WARP)
      cuv_survey_add_pixel (&cell, &job, rect.x + x, rect.y + y);
  cell = Reduce (storage).Reduce (cell, MergeCells ());
  if (threadIdx.x == 0)
    cells[blockIdx.x] = cell;
}

} // namespace

void
cuv_survey_gpu (CuvExecutor *executor, const CuvSurveyJob *job, CuvSurveyCell *cells)
{
  launch (executor, { "survey a picture", CUV_SURVEY_CELLS, THREADS }, survey_cells, *job, cells);
}
