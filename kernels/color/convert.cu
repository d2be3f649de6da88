/* The conversion of any layout and depth. A thread makes one pixel of one plane, and looks up the
 * types as it goes, so instructions bound it. patch.cuh has the tuned path. */
#include "kernels/color/convert.h"
#include "kernels/color/dither.h"
#include "kernels/color/mosaic.h"
#include "kernels/color/spaces.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"

namespace {

constexpr int FLOAT_ROWS = 2;

struct Job : CuvConversion {
  CuvPlane channels[4], planes[4];
};

__device__ float
sample_at (const CuvPlane &channel, int x, int y)
{
  return load_sample<float> (channel.type, cuv_plane_row (&channel, y) + x * channel.step, 0);
}

__device__ float
resample (const Job &job, const CuvPlane &channel, const CuvPlane &target, int x, int y)
{
  if (channel.grid_x == target.grid_x && channel.grid_y == target.grid_y)
    return sample_at (channel, x, y);

  const CuvPlane &frame = job.planes[0];
  const CuvResampleTaps across =
      cuv_resample_taps (channel.grid_x, target.grid_x, x, frame.width, job.nearest_chroma);
  const CuvResampleTaps down =
      cuv_resample_taps (channel.grid_y, target.grid_y, y, frame.height, job.nearest_chroma);
  float sum = 0;

#pragma unroll
  for (int j = 0; j < CUV_RESAMPLE_TAPS; j++) {
#pragma unroll
    for (int i = 0; i < CUV_RESAMPLE_TAPS; i++) {
      const float weight = down.weight[j] * across.weight[i];

      if (weight != 0)
        sum += weight * sample_at (channel, across.first + i, down.first + j);
    }
  }
  return sum;
}

__global__ void
convert_any (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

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
      weight[slot] = slot < plane.slots ? job.matrix.weight[cuv_color_row (&plane, slot)][k] : 0;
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

  const float dither = job.dither ? cuv_dither_offset (x, y) : 0;
#pragma unroll
  for (int slot = 0; slot < CUV_MAX_INTERLEAVED; slot++) {
    const int c = cuv_color_row (&plane, slot);

    if (slot < plane.slots)
      store_sample (plane.type, cuv_plane_row (&plane, y), x * plane.slots + slot,
          sum[slot] + job.matrix.offset[c] + (c == CUV_ALPHA ? 0 : dither));
  }
}

__device__ CuvColor
demosaic (const Job &job, int x, int y)
{
  const CuvPlane &first = job.channels[0];
  const int left = cuv_mosaic_index (x - 1, first.width),
            right = cuv_mosaic_index (x + 1, first.width),
            above = cuv_mosaic_index (y - 1, first.height),
            below = cuv_mosaic_index (y + 1, first.height);
  auto at = [&] (int column, int row) { return sample_at (first, column, row); };
  auto beside = [&] (int row) { return at (left, row) + at (right, row); };

  return cuv_demosaic (cuv_mosaic_is_green (job.mosaic, x, y),
      cuv_mosaic_row_has_red (job.mosaic, y), at (x, y), beside (y), at (x, above) + at (x, below),
      beside (above) + beside (below));
}

/* The RGB of a pixel of a mosaic or a curved family. */
__device__ CuvColor
decode (const Job &job, int x, int y)
{
  const CuvPlane &first = job.channels[0];

  if (job.mosaic)
    return demosaic (job, x, y);
  return cuv_space_decode (job.from, first.type.depth == CUV_U8,
      { { sample_at (first, x, y), sample_at (job.channels[1], x, y),
          sample_at (job.channels[2], x, y) } });
}

__device__ CuvColor
resample_decoded (const Job &job, const CuvPlane &target, int x, int y)
{
  const CuvPlane &frame = job.planes[0];
  const int across = target.grid_x != CUV_GRID_FULL, down = target.grid_y != CUV_GRID_FULL;
  CuvColor sum = {};

  for (int j = -down; j <= down; j++) {
    for (int i = -across; i <= across; i++) {
      const float weight = (across ? cuv_subsample_quarters (target.grid_x, i) / 4.f : 1) *
          (down ? cuv_subsample_quarters (target.grid_y, j) / 4.f : 1);

      if (weight == 0)
        continue;

      const CuvColor rgb = decode (job, cuv_clamp ((x << across) + i, 0, frame.width - 1),
          cuv_clamp ((y << down) + j, 0, frame.height - 1));
      for (int k = 0; k < 3; k++)
        sum.c[k] += weight * rgb.c[k];
    }
  }
  return sum;
}

/* For a mosaic or a curved family on either side, where there is no alpha to carry. */
__global__ void
convert_through_rgb (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const CuvPlane &plane = job.planes[blockIdx.z];
  const int x = thread_x (), y = thread_y ();
  CuvColor color = {};

  if (x >= plane.width || y >= plane.height)
    return;

  if (job.mosaic || cuv_family_is_curved (job.from)) {
    color = resample_decoded (job, plane, x, y);
  } else {
#pragma unroll
    for (int k = 0; k < 3; k++)
      color.c[k] = job.channels[k].data ? resample (job, job.channels[k], plane, x, y) : 0;
  }

  color = cuv_color_transform (&job.matrix, color);
  if (cuv_family_is_curved (job.to))
    color = cuv_space_encode (job.to, plane.type.depth == CUV_U8, color);
  if (job.dither)
    for (float &value : color.c)
      value += cuv_dither_offset (x, y);
  for (int slot = 0; slot < plane.slots; slot++) {
    const int c = cuv_color_row (&plane, slot);
    const float value = c == 0 ? color.c[0] :
        c == 1                 ? color.c[1] :
        c == 2                 ? color.c[2] :
                                 job.matrix.offset[CUV_ALPHA];

    store_sample (plane.type, cuv_plane_row (&plane, y), x * plane.slots + slot, value);
  }
}

/* From three interleaved floats to three, which needs no look-ups. Memory bounds it. */
__global__ void
convert_floats (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const CuvPlane &src = job.channels[0], &dst = job.planes[0];
  const int x = thread_x (), top = FLOAT_ROWS * thread_y ();
  CuvColor colors[FLOAT_ROWS];

  if (x >= dst.width)
    return;

#pragma unroll
  for (int r = 0; r < FLOAT_ROWS; r++)
    colors[r] = ((const CuvColor *) cuv_plane_row (&src, min (top + r, src.height - 1)))[x];
#pragma unroll
  for (int r = 0; r < FLOAT_ROWS; r++) {
    CuvColor color = colors[r];

    if (cuv_family_is_curved (job.from))
      color = cuv_space_decode (job.from, false, color);
    color = cuv_color_transform (&job.matrix, color);
    if (cuv_family_is_curved (job.to))
      color = cuv_space_encode (job.to, false, color);
    if (top + r < dst.height)
      ((CuvColor *) cuv_plane_row (&dst, top + r))[x] = color;
  }
}

bool
is_three_floats (const CuvPlane &plane)
{
  return plane.type.depth == CUV_F32 && plane.slots == 3;
}

} // namespace

void
cuv_convert_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  const bool curved =
      cuv_family_is_curved (conversion->from) || cuv_family_is_curved (conversion->to);
  const auto tuned = curved                                      ? cuv_convert_spaces_gpu :
      dst->planes[0].type.depth != CUV_U8                        ? cuv_convert_to_deep_gpu :
      src->planes[0].type.depth != CUV_U8 && !conversion->mosaic ? cuv_convert_from_deep_gpu :
                                                                   cuv_convert_bytes_gpu;

  if (conversion->mosaic && !curved && cuv_demosaic_gpu (executor, conversion, src, dst))
    return;
  if (tuned (executor, conversion, src, dst))
    return;

  Job job = { *conversion };
  for (int k = 0; k < src->channels; k++)
    job.channels[k] = cuv_image_channel (src, k);
  for (int p = 0; p < dst->n_planes; p++)
    job.planes[p] = dst->planes[p];

  const int width = dst->planes[0].width, height = dst->planes[0].height;
  const dim3 block (WARP, 8);
  if (is_three_floats (src->planes[0]) && is_three_floats (dst->planes[0]))
    launch (executor,
        { "convert float colours", cover (width, height, { block.x, block.y * FLOAT_ROWS }),
            block },
        convert_floats, job);
  else
    launch (executor,
        { generic (executor, "convert colours"), cover (width, height, block, dst->n_planes),
            block },
        curved || conversion->mosaic ? convert_through_rgb : convert_any, job);
}
