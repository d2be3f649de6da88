/* The layouts that patch.cuh converts between, and planning a job for it. */
#pragma once

#include "kernels/color/codes.cuh"
#include "kernels/color/convert.h"
#include "kernels/color/spaces.h"
#include "kernels/core/launch.cuh"

namespace patch {

constexpr int PATCH = 4;
constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;
constexpr int CHROMA_UNIT = 16;       /* upsampled chroma is in sixteenths */
constexpr int SUBSAMPLE_UNIT = 8;     /* quarters across, halves down */
constexpr int DECODED_UNIT = 1 << 16; /* the white of a curved family's RGB */
constexpr int MOST_DEEP_BITS = 12;    /* so that upsampled chroma fits 16 bits */

enum class Layout {
  GRAY,
  PACKED3,
  PACKED4,
  PLANAR,
  CHROMA_PAIRS,
  CHROMA_PLANES,
  MOSAIC8,
  MOSAIC16,
  DEEP_PLANAR,
  DEEP_PAIRS,
  DEEP_PLANES
};
enum class Result { GRAY, FULL, SUBSAMPLED, DEEP_FULL, DEEP_SUBSAMPLED };

/* Stands for any family that is not curved, and so needs only the matrix. */
constexpr CuvColorFamily STRAIGHT = CUV_FAMILY_RGB;

constexpr __host__ __device__ bool
is_mosaic (Layout layout)
{
  return layout == Layout::MOSAIC8 || layout == Layout::MOSAIC16;
}

constexpr __host__ __device__ bool
is_subsampled (Layout layout)
{
  return layout == Layout::CHROMA_PAIRS || layout == Layout::CHROMA_PLANES ||
      layout == Layout::DEEP_PAIRS || layout == Layout::DEEP_PLANES;
}

constexpr __host__ __device__ bool
is_deep (Layout layout)
{
  return layout >= Layout::DEEP_PLANAR;
}

/* Whether a conversion from @layout can lose bits. Its kernels always add the dither, which may be
 * zero. */
constexpr __host__ __device__ bool
dithers (Layout layout)
{
  return is_deep (layout) || layout == Layout::MOSAIC16;
}

struct Frame {
  uint8_t *data[3];
  int stride[3];
  Layout layout;
  bool half_height;
  uint32_t rotation;  /* the bits to rotate by, to put the alpha of ARGB and ABGR last */
  int shift, highest; /* of deep samples */

  __device__ uint8_t *at (int plane, int byte, int y) const
  {
    return data[plane] + (ptrdiff_t) y * stride[plane] + byte;
  }
};

struct Job {
  Frame src, dst;
  int width, height;
  float weight[3][3], offset[3];
  uint32_t opaque;                /* ORed into alpha */
  int far_across[2], far_down[2]; /* cuv_upsample_quarters() of even and odd pixels */
  int from_left, from_right;      /* cuv_subsample_quarters() */
  CuvMosaic mosaic;
  float dither; /* OFFSET_SCALE, or 0 for none */
};

struct Pixel {
  uint32_t sample[3], alpha;
  float dither; /* scaled as the offsets are */
};

/* Fills in @frame, and @order with the colour channels in the order of their bytes. */
inline void
describe (const CuvImage *image, Frame &frame, int (&order)[3])
{
  const CuvPlane &first = image->planes[0], &chroma = *cuv_image_chroma (image);
  const bool deep = first.type.depth != CUV_U8;
  int found = 0;

  for (int p = 0; p < image->n_planes; p++) {
    frame.data[p] = image->planes[p].data;
    frame.stride[p] = image->planes[p].stride;
    for (int slot = 0; slot < image->planes[p].slots; slot++)
      if (cuv_color_row (&image->planes[p], slot) != CUV_ALPHA)
        order[found++] = image->planes[p].channel[slot];
  }

  frame.half_height = chroma.grid_y != CUV_GRID_FULL;
  frame.rotation = cuv_color_row (&first, 0) == CUV_ALPHA ? 8 : 0;
  frame.shift = first.type.shift;
  frame.highest = (1 << first.type.bits) - 1;
  if (chroma.slots == 2)
    frame.layout = deep ? Layout::DEEP_PAIRS : Layout::CHROMA_PAIRS;
  else if (chroma.grid_x != CUV_GRID_FULL)
    frame.layout = deep ? Layout::DEEP_PLANES : Layout::CHROMA_PLANES;
  else if (image->n_planes == 3)
    frame.layout = deep ? Layout::DEEP_PLANAR : Layout::PLANAR;
  else
    frame.layout = first.slots == 4 ? Layout::PACKED4 :
        first.slots == 3            ? Layout::PACKED3 :
                                      Layout::GRAY;
}

/* There is no layout for a plane of alpha, nor for pairs of chroma at full size. */
inline bool
has_layout (const CuvImage *image)
{
  const CuvPlane &chroma = *cuv_image_chroma (image);

  return image->n_planes <= PLANES_PER_LAUNCH &&
      (chroma.slots != 2 || chroma.grid_x != CUV_GRID_FULL) &&
      (chroma.type.depth == CUV_U8 || (image->n_planes > 1 && chroma.type.bits <= MOST_DEEP_BITS));
}

inline bool
is_covered (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &from = *cuv_image_chroma (src), &to = *cuv_image_chroma (dst);
  const float *luma = conversion->matrix.weight[0];

  if (!(conversion->mosaic ? from.type.depth <= CUV_U16 : has_layout (src)) || !has_layout (dst))
    return false;
  if (to.grid_y != from.grid_y && to.grid_y != CUV_GRID_FULL &&
      (to.grid_y == CUV_GRID_COSITED || from.grid_y != CUV_GRID_FULL))
    return false;
  if (from.grid_x == CUV_GRID_FULL || to.grid_x == CUV_GRID_FULL)
    return true;

  /* Chroma that keeps its grid is repeated and then averaged. That is right only if luma does not
   * depend on it. */
  return from.grid_x == to.grid_x && luma[1] == 0 && luma[2] == 0;
}

inline Job
plan (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &from = *cuv_image_chroma (src), &to = *cuv_image_chroma (dst);
  int src_order[3] = { 0, 1, 2 }, dst_order[3] = { 0, 1, 2 };
  Job job = {};

  describe (src, job.src, src_order);
  describe (dst, job.dst, dst_order);
  job.width = dst->planes[0].width;
  job.height = dst->planes[0].height;
  job.opaque = src->has_alpha && dst->has_alpha ? 0 : UINT8_MAX;
  job.dither = conversion->dither ? OFFSET_SCALE : 0;
  job.mosaic = conversion->mosaic;
  if (job.mosaic)
    job.src.layout = from.type.depth == CUV_U8 ? Layout::MOSAIC8 : Layout::MOSAIC16;

  const bool same_across = from.grid_x == to.grid_x, same_down = from.grid_y == to.grid_y;
  for (int odd = 0; odd < 2; odd++) {
    job.far_across[odd] =
        cuv_upsample_quarters (from.grid_x, odd, conversion->nearest_chroma || same_across);
    job.far_down[odd] =
        cuv_upsample_quarters (from.grid_y, odd, conversion->nearest_chroma || same_down);
  }
  job.from_left = cuv_subsample_quarters (same_across ? CUV_GRID_CENTRED : to.grid_x, -1);
  job.from_right = 2 - job.from_left;

  for (int c = 0; c < 3; c++) {
    job.offset[c] = conversion->matrix.offset[dst_order[c]] * OFFSET_SCALE;
    for (int k = 0; k < 3; k++) {
      const int unit = (k > 0 && is_subsampled (job.src.layout) ? CHROMA_UNIT : 1) *
          (c > 0 && is_subsampled (job.dst.layout) ? SUBSAMPLE_UNIT : 1) *
          (cuv_family_is_curved (conversion->from) ? DECODED_UNIT : 1);

      job.weight[c][k] =
          conversion->matrix.weight[dst_order[c]][src_order[k]] * WEIGHT_SCALE / unit;
    }
  }
  return job;
}

inline Result
result_of (const Job &job)
{
  if (is_deep (job.dst.layout))
    return is_subsampled (job.dst.layout) ? Result::DEEP_SUBSAMPLED : Result::DEEP_FULL;
  return is_subsampled (job.dst.layout) ? Result::SUBSAMPLED :
      job.dst.layout == Layout::GRAY    ? Result::GRAY :
                                          Result::FULL;
}

} // namespace patch
