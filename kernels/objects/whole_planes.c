#include "kernels/objects/whole_planes.h"

#include "kernels/point/recast.h"

bool
cuv_whole_planes (CuvExecutor *executor, const CuvImage *image, int channels, CuvImage *planar)
{
  const CuvDepth depth = image->planes[0].type.depth;
  const bool is_whole = depth == CUV_U8 || depth == CUV_U16;
  CuvRecastParams stretch = { .normalize = true };
  CuvImage views = { channels, channels };

  for (int c = 0; c < channels; c++)
    views.planes[c] = cuv_image_channel (image, c);
  *planar = views;
  if (is_whole && image->planes[0].slots == 1)
    return true;

  for (int c = 0; !is_whole && c < channels; c++) {
    planar->planes[c].type = cuv_sample_type (CUV_U16);
    stretch.scale[c] = 1;
  }
  if (!cuv_scratch_image (executor, planar))
    return false;

  CuvImage colors = *image;
  if (channels < image->channels)
    cuv_image_drop_alpha (&colors);
  cuv_recast (executor, is_whole ? NULL : &stretch, is_whole ? &views : &colors, planar);
  return true;
}
