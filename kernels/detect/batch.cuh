/* What the GPU kernels of cuv_batch_fill() share. Frames and items reach them in the parameters of
 * a launch, so nothing is uploaded and nothing waited for. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/detect/batch_job.h"

#include <cuda_fp16.h>
#include <vector>

namespace batch {

constexpr int CHANNELS = CUV_BATCH_CHANNELS;

/* A frame. Its inputs are its channels of colour, in the order of planes and slots. */
struct Source {
  const uint8_t *data[CHANNELS]; /* each input's first sample. Grey has one input. */
  ptrdiff_t stride[CHANNELS];
  float weight[CHANNELS][CHANNELS], offset[CHANNELS]; /* from the inputs to colours from 0 to 1 */
  CuvSampleType type;
  short width, height;
  uint8_t grid_x, grid_y; /* of all inputs but the first */
  uint8_t slots[2];       /* in the plane of the first input, and in that of the others, or 0 */

  __device__ float color (int c, float first, float second, float third) const
  {
    return __saturatef (
        offset[c] + weight[c][0] * first + weight[c][1] * second + weight[c][2] * third);
  }
};

/* A CuvBatchRun in fewer bytes. */
template <class Real> struct Run {
  Real origin, scale;
  short first, end;

  __device__ bool shows (int pixel) const
  {
    return (unsigned) (pixel - first) < (unsigned) (end - first);
  }
};

template <class Real> struct Item {
  Run<Real> x, y;
  int source; /* among those of the launch */
  int place;  /* in the output */
};

struct Output {
  uint8_t *data;
  CuvBatchParams params; /* with `gain` and `fill` for colours from 0 to 1 */
  int channels;
  unsigned item_step, channel_step, pixel_step; /* in samples */

  __device__ size_t index (unsigned place, int c, int x, int y) const
  {
    return (size_t) place * item_step + (c * channel_step + (y * params.width + x) * pixel_step);
  }

  __device__ float normalize (int c, float color) const
  {
    return color * params.gain[c] + params.bias[c];
  }

  /* Calls @body with the output's memory, as samples of its type. */
  template <class Body> __device__ void with_samples (Body body) const
  {
    if (params.depth == CUV_F16)
      body ((__half *) data);
    else if (params.depth == CUV_F32)
      body ((float *) data);
    else
      body (data);
  }
};

template <class Sample>
__device__ void
store (Sample *at, float value)
{
  if constexpr (sizeof (Sample) == 1)
    *at = cuv_clamp (__float2int_rn (value), 0, UINT8_MAX);
  else
    *at = Sample (value);
}

/* The work of one launch, with an item for each blockIdx.z. Before CUDA 12.1, all the parameters of
 * a kernel have to fit 4 KiB. */
template <class Real> struct Work {
  static constexpr int SOURCES = 16, ITEMS = 2048 / sizeof (Item<Real>);

  Output output;
  int count;
  Item<Real> items[ITEMS];
  Source sources[SOURCES];
};

Source source_of (const CuvBatchParams *params, const CuvBatchFrame *frame);
Output output_of (const CuvBatchParams *params, uint8_t *out);

/* Calls @launch_work with each Work that the @jobs at @places make. */
template <class Real, class Function>
void
for_each_work (const CuvBatchParams *params, const CuvBatchJob *jobs,
    const std::vector<int> &places, uint8_t *out, Function launch_work)
{
  auto pack = [] (const CuvBatchRun &run) {
    return Run<Real>{ (Real) run.origin, (Real) run.scale, (short) run.first, (short) run.end };
  };

  for (size_t next = 0; next < places.size ();) {
    Work<Real> work = { output_of (params, out) };
    const CuvBatchFrame *frame = nullptr;

    for (int sources = 0; next < places.size () && work.count < work.ITEMS; next++) {
      const CuvBatchJob &job = jobs[places[next]];

      if (job.frame != frame && sources == work.SOURCES)
        break;
      if (job.frame != frame)
        work.sources[sources++] = source_of (params, job.frame);
      frame = job.frame;
      work.items[work.count++] = { pack (job.x), pack (job.y), sources - 1, places[next] };
    }
    launch_work (work);
  }
}

/* Makes the items that suit the tensor cores, and returns the places of the others. */
std::vector<int> fill_from_bytes (CuvExecutor *executor, const CuvBatchParams *params,
    const CuvBatchJob *jobs, int count, uint8_t *out);

} // namespace batch
