#include "kernels/segment/seeds.h"

#include "kernels/core/bands.h"
#include "kernels/filter/gaussian.h"

/* The blur that puts a mask's edge in doubt, as a share of the frame's longer side, and its
 * reach. */
static const double DOUBT = 1.0 / 64, SIGMAS = 2.5;

/* So wide a blur needs no longer side than about this. */
enum { BLURRED_SIDE = 256 };

static CuvImage
weigh (CuvExecutor *executor, const CuvSelection *selection)
{
  const CuvRect all = { 0, 0, selection->width, selection->height };
  const CuvImage shape = cuv_image_of (cuv_plane_shape (all.width, all.height, 1, CUV_U8));

  return cuv_image_of (cuv_selection_weigh (executor, selection, all, &shape).planes[0]);
}

static CuvPlane
paint_boxes (CuvExecutor *executor, CuvSelection selection)
{
  selection.mask = (CuvMask){ 0 };
  return weigh (executor, &selection).planes[0];
}

static void
trimap_band (const void *data, const CuvBand *band)
{
  const CuvTrimapJob job = *(const CuvTrimapJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.seeds.width; x++)
      cuv_seed_from_trimap_at (&job, x, y);
}

CuvPlane
cuv_seeds_from_trimap (CuvExecutor *executor, const CuvSelection *given)
{
  const CuvTrimapJob job = { paint_boxes (executor, *given), given->mask };

  if (executor->on_gpu)
    cuv_seeds_from_trimap_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ trimap_band, &job, job.seeds.height, job.seeds.width * CUV_WORK_OF_SCALAR });
  return job.seeds;
}

static CuvMask
blur (CuvExecutor *executor, const CuvSelection *given)
{
  const int longer = cuv_max (given->width, given->height),
            step = cuv_max (longer / BLURRED_SIDE, 1);
  const double sigma = fmax (DOUBT * longer / step, 1);
  const CuvGaussianAxis axis = { sigma, (int) ceil (SIGMAS * sigma) };
  const CuvGaussianParams params = { axis, axis, { CUV_BORDER_REPLICATE } };
  const CuvSelection small = { cuv_ceil_div (given->width, step),
    cuv_ceil_div (given->height, step), given->mask, .blend = true };
  const CuvImage sharp = weigh (executor, &small);
  CuvImage blurred = sharp;

  if (cuv_scratch_image (executor, &blurred))
    cuv_gaussian (executor, &params, &sharp, &blurred);
  return (CuvMask){ 1, { blurred.planes[0] }, .share = { 1 }, .white = UINT8_MAX };
}

static void
soft_mask_band (const void *data, const CuvBand *band)
{
  const CuvSoftMaskJob job = *(const CuvSoftMaskJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.seeds.width; x++)
      cuv_seed_from_soft_mask_at (&job, x, y);
}

CuvPlane
cuv_seeds_from_soft_mask (CuvExecutor *executor, const CuvSelection *given)
{
  CuvSoftMaskJob job = { paint_boxes (executor, *given),
    { given->width, given->height, given->mask, .blend = true } };

  job.blurred = job.sharp;
  job.blurred.mask = blur (executor, given);
  if (executor->on_gpu)
    cuv_seeds_from_soft_mask_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){
            soft_mask_band, &job, job.seeds.height, job.seeds.width * CUV_WORK_OF_SCALAR });
  return job.seeds;
}
