#include "kernels/point/premultiply.h"

#include "kernels/core/bands.h"

enum { CHROMA_ALPHA = CUV_ALPHA + 1, FIRST_CHROMA = 1 };

static void
multiply_band (const void *data, const CuvBand *band)
{
  const CuvAlphaJob job = *(const CuvAlphaJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.dst.width * job.dst.slots; i++)
      cuv_premultiply_at (&job, i, y);
}

static void
divide_band (const void *data, const CuvBand *band)
{
  const CuvAlphaJob job = *(const CuvAlphaJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.dst.width * job.dst.slots; i++)
      cuv_unpremultiply_at (&job, i, y);
}

static void
run (CuvExecutor *executor, CuvAlphaJob job, const CuvBorder *blank, bool undo)
{
  job.alpha_slot = -1;
  job.slots_shift = job.dst.slots / 2;
  for (int slot = 0; slot < job.dst.slots; slot++) {
    job.blank[slot] = (float) blank->value[job.dst.channel[slot]];
    if (job.dst.channel[slot] >= CUV_ALPHA)
      job.alpha_slot = slot;
  }

  if (executor->on_gpu)
    cuv_premultiply_gpu (executor, &job, undo);
  else
    cuv_bands_run (executor,
        &(CuvBands){ undo ? divide_band : multiply_band, &job, job.dst.height,
            job.dst.width * job.dst.slots * CUV_WORK_OF_SCALAR });
}

static bool
is_subsampled (const CuvPlane *plane)
{
  return plane->grid_x != CUV_GRID_FULL || plane->grid_y != CUV_GRID_FULL;
}

static bool
take_floats_like (CuvExecutor *executor, const CuvImage *image, CuvImage *floats)
{
  CuvPlane chroma_alpha = cuv_image_channel (image, FIRST_CHROMA);

  *floats = *image;
  if (is_subsampled (&chroma_alpha)) {
    chroma_alpha.channel[0] = CHROMA_ALPHA;
    floats->planes[floats->n_planes++] = chroma_alpha;
    floats->channels++;
  }
  for (int p = 0; p < floats->n_planes; p++) {
    floats->planes[p].type = cuv_sample_type (CUV_F32);
    floats->planes[p].step = cuv_plane_pixel_bytes (&floats->planes[p]);
  }
  return cuv_scratch_image (executor, floats);
}

bool
cuv_premultiply (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst,
    const CuvBorder *blank, CuvBorder *border, CuvPremultiplied *weighed)
{
  const CuvPlane alpha = cuv_image_channel (src, CUV_ALPHA);

  weighed->blank = *blank;
  weighed->mark = cuv_scratch_mark (executor);
  if (!take_floats_like (executor, src, &weighed->src) ||
      !take_floats_like (executor, dst, &weighed->dst))
    return false;

  for (int c = 0; c < CUV_ALPHA; c++)
    border->value[c] = (border->value[c] - blank->value[c]) * border->value[CUV_ALPHA];
  border->value[CHROMA_ALPHA] = border->value[CUV_ALPHA];

  for (int p = 0; p < weighed->src.n_planes; p++) {
    const CuvAlphaJob job = { p < src->n_planes ? src->planes[p] : alpha, weighed->src.planes[p],
      alpha };

    run (executor, job, blank, false);
  }
  return true;
}

void
cuv_unpremultiply (CuvExecutor *executor, const CuvPremultiplied *weighed, const CuvImage *dst)
{
  for (int p = 0; p < dst->n_planes; p++) {
    const CuvPlane *plane = &dst->planes[p];
    const CuvAlphaJob job = { weighed->dst.planes[p], *plane,
      cuv_image_channel (&weighed->dst, is_subsampled (plane) ? CHROMA_ALPHA : CUV_ALPHA) };

    run (executor, job, &weighed->blank, true);
  }
  cuv_scratch_rewind (executor, weighed->mark);
}
