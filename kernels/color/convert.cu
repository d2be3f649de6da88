/* The conversion of any layout and depth. A thread makes one pixel of one plane, and looks up the
 * types as it goes, so instructions bound it. convert_bytes.cu has the tuned 8-bit path. */
#include "kernels/color/convert.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"

namespace {

struct Job {
  CuvPlane channels[4], planes[3];
  float weight[4][4], offset[4];
  bool nearest;
};

__device__ float
resample (const Job &job, const CuvPlane &channel, const CuvPlane &target, int x, int y)
{
  if (channel.grid_x == target.grid_x && channel.grid_y == target.grid_y)
    return load_sample<float> (channel.type, cuv_plane_row (&channel, y) + x * channel.step, 0);

  const CuvPlane &frame = job.planes[0];
  const CuvResampleTaps across =
      cuv_resample_taps (channel.grid_x, target.grid_x, x, frame.width, job.nearest);
  const CuvResampleTaps down =
      cuv_resample_taps (channel.grid_y, target.grid_y, y, frame.height, job.nearest);
  float sum = 0;

#pragma unroll
  for (int j = 0; j < CUV_RESAMPLE_TAPS; j++) {
#pragma unroll
    for (int i = 0; i < CUV_RESAMPLE_TAPS; i++) {
      const float weight = down.weight[j] * across.weight[i];
      const uint8_t *at =
          cuv_plane_row (&channel, down.first + j) + (across.first + i) * channel.step;

      if (weight != 0)
        sum += weight * load_sample<float> (channel.type, at, 0);
    }
  }
  return sum;
}

__global__ void
convert_any (const __grid_constant__ Job job)
{
  const CuvPlane &plane = job.planes[blockIdx.z];
  const int x = thread_x (), y = thread_y ();
  float sum[CUV_MAX_INTERLEAVED] = {};

  if (x >= plane.width || y >= plane.height)
    return;

#pragma unroll 1
  for (int k = 0; k < 4; k++) {
    float weight[CUV_MAX_INTERLEAVED];
    bool needed = false;

#pragma unroll
    for (int slot = 0; slot < CUV_MAX_INTERLEAVED; slot++) {
      weight[slot] = slot < plane.slots ? job.weight[cuv_conversion_row (&plane, slot)][k] : 0;
      needed |= weight[slot] != 0;
    }
    if (!needed)
      continue;

    const float value = resample (job, job.channels[k], plane, x, y);
#pragma unroll
    for (int slot = 0; slot < CUV_MAX_INTERLEAVED; slot++)
      if (weight[slot] != 0)
        sum[slot] += weight[slot] * value;
  }

#pragma unroll
  for (int slot = 0; slot < CUV_MAX_INTERLEAVED; slot++)
    if (slot < plane.slots)
      store_sample (plane.type, cuv_plane_row (&plane, y), x * plane.slots + slot,
          sum[slot] + job.offset[cuv_conversion_row (&plane, slot)]);
}

} // namespace

void
cuv_convert_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  if (cuv_convert_bytes_gpu (executor, conversion, src, dst))
    return;

  Job job = {};
  job.nearest = conversion->nearest_chroma;
  for (int k = 0; k < src->channels; k++)
    job.channels[k] = cuv_image_channel (src, k);
  for (int p = 0; p < dst->n_planes; p++)
    job.planes[p] = dst->planes[p];
  for (int c = 0; c < 4; c++) {
    job.offset[c] = conversion->offset[c];
    for (int k = 0; k < 4; k++)
      job.weight[c][k] = conversion->weight[c][k];
  }

  const dim3 block (WARP, 8);
  launch (executor,
      { "convert colours",
          cover (dst->planes[0].width, dst->planes[0].height, block, dst->n_planes), block },
      convert_any, job);
}
