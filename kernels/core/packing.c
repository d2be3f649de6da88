#include "kernels/core/packing.h"

#include "kernels/core/bands.h"
#include "kernels/core/copy.h"

enum { WORD_WORK = 16 };

/* The job is copied, so that the compiler knows that storing a sample cannot change it. */
CUV_INLINE void
repack_as (CuvPackingKind kind, bool packs, CuvRepacking job, const CuvBand *band)
{
  for (int y = band->first; y < band->end; y++) {
    for (int x = job.first_whole; x < job.end_whole; x++)
      cuv_repack_group (&job, kind, packs, true, false, x, y);
    for (int x = 0; x < job.first_whole; x++)
      cuv_repack_group (&job, kind, packs, false, false, x, y);
    for (int x = job.end_whole; x < job.groups; x++)
      cuv_repack_group (&job, kind, packs, false, false, x, y);
  }
}

static void
repack_band (const void *data, const CuvBand *band)
{
  const CuvRepacking *job = data;

  if (job->kind == CUV_PACKED_V210 && job->packs)
    repack_as (CUV_PACKED_V210, true, *job, band);
  else if (job->kind == CUV_PACKED_V210)
    repack_as (CUV_PACKED_V210, false, *job, band);
  else if (job->packs)
    repack_as (CUV_PACKED_RGB10A2, true, *job, band);
  else
    repack_as (CUV_PACKED_RGB10A2, false, *job, band);
}

static bool
holds (const CuvImage *image, int channel)
{
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++)
    if (memchr (plane->channel, channel, plane->slots))
      return true;
  return false;
}

static CuvRepacking
plan (const CuvImage *packed, const CuvImage *loose, bool packs)
{
  const CuvPlane *first = packed->planes;
  CuvRepacking job = {
    .kind = first->packing.kind,
    .packs = packs,
    .words = first->data,
    .stride = first->stride,
    .groups = cuv_plane_row_bytes (first) / first->step,
    .rows = first->height,
    .first_whole = first->packing.skipped > 0,
    .end_whole = (first->packing.skipped + first->width) / first->packing.pixels,
  };

  for (int c = 0; c < packed->channels; c++) {
    if (!holds (loose, c)) {
      job.end_whole = 0;
      continue;
    }

    const CuvPacking packing = cuv_image_channel (packed, c).packing;
    const CuvPlane plane = cuv_image_channel (loose, c);
    job.channels[c] = (CuvLooseChannel){ plane.data, plane.stride, plane.step, plane.width,
      packing.pixels, packing.skipped };
  }
  job.end_whole = cuv_max (job.end_whole, job.first_whole);
  return job;
}

/* The words of a packed image, as bytes. */
static CuvImage
bytes_of (const CuvPlane *plane)
{
  CuvImage image = { 1, 1,
    .planes = { cuv_plane_shape (cuv_plane_row_bytes (plane), plane->height, 1, CUV_U8) } };

  image.planes[0].data = plane->data;
  image.planes[0].stride = plane->stride;
  return image;
}

/* Words stay as they are, unless a crop has moved the pixels within their groups. */
static void
copy_packed (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  const CuvImage from = bytes_of (src->planes), to = bytes_of (dst->planes);
  CuvImage loose = *dst;

  if (src->planes[0].packing.skipped == dst->planes[0].packing.skipped) {
    cuv_copy (executor, &from, &to);
  } else if (cuv_scratch_image (executor, &loose)) {
    cuv_copy (executor, src, &loose);
    cuv_copy (executor, &loose, dst);
  }
  cuv_scratch_rewind (executor, mark);
}

void
cuv_repack (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst)
{
  const bool packs = dst->planes[0].packing.kind;

  if (packs && src->planes[0].packing.kind) {
    copy_packed (executor, src, dst);
    return;
  }

  const CuvRepacking job = packs ? plan (dst, src, true) : plan (src, dst, false);
  if (executor->on_gpu)
    cuv_repack_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){
            repack_band, &job, job.rows, job.groups * cuv_group_of (job.kind).words * WORD_WORK });
}
