#include "kernels/segment/seeds.h"

#include "kernels/filter/gaussian.h"

/* The blur that puts a mask's edge in doubt, as a share of the frame's longer side. */
static const double DOUBT = 1.0 / 64, SIGMAS = 2.5;

/* The weights of the mask alone, or of the boxes alone. */
static CuvPlane
weigh (CuvExecutor *executor, const CuvSelection *given, bool of_mask)
{
  const CuvImage shape = cuv_image_of (cuv_plane_shape (given->width, given->height, 1, CUV_U8));
  CuvSelection selection = *given;

  selection.blend = true;
  if (of_mask)
    selection.has_boxes = false;
  else
    selection.mask = (CuvMask){ 0 };
  return cuv_selection_weigh (
      executor, &selection, (CuvRect){ 0, 0, given->width, given->height }, &shape)
      .planes[0];
}

CuvPlane
cuv_seeds_from_trimap (CuvExecutor *executor, const CuvSelection *given)
{
  const CuvTrimapJob job = { weigh (executor, given, false), given->mask };

  if (executor->on_gpu)
    cuv_seeds_from_trimap_gpu (executor, &job);
  for (int y = 0; cuv_cpu_goes_on (executor) && y < given->height; y++)
    for (int x = 0; x < given->width; x++)
      cuv_seed_from_trimap_at (&job, x, y);
  return job.seeds;
}

CuvPlane
cuv_seeds_from_soft_mask (CuvExecutor *executor, const CuvSelection *given)
{
  const double sigma = fmax (DOUBT * cuv_max (given->width, given->height), 1);
  const CuvGaussianAxis axis = { sigma, (int) ceil (SIGMAS * sigma) };
  const CuvGaussianParams blur = { axis, axis, { CUV_BORDER_REPLICATE } };
  const CuvImage mask = cuv_image_of (weigh (executor, given, true));
  CuvImage blurred = mask;

  if (!cuv_scratch_image (executor, &blurred))
    return blurred.planes[0];
  cuv_gaussian (executor, &blur, &mask, &blurred);

  const CuvSoftMaskJob job = { mask.planes[0], blurred.planes[0], weigh (executor, given, false) };
  if (executor->on_gpu)
    cuv_seeds_from_soft_mask_gpu (executor, &job);
  for (int y = 0; cuv_cpu_goes_on (executor) && y < given->height; y++)
    for (int x = 0; x < given->width; x++)
      cuv_seed_from_soft_mask_at (&job, x, y);
  return job.seeds;
}
