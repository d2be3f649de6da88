#include "kernels/geometry/flip.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/geometry/warp.h"

#include <string.h>

/* The source rows that a transposition keeps in the cache. */
enum { STRIP_WIDTH = 32 };

enum { TRANSPOSED_PIXEL_WORK = 8 };

/* Inlined with a constant @bytes, each copy is one move. A band of a transposition counts strips of
 * columns, and any other counts rows. */
CUV_INLINE void
flip_as (int bytes, const CuvFlipJob *job, const CuvBand *band)
{
  const CuvFlip flip = job->flip;
  const int width = job->dst.width, strip = flip.transpose ? STRIP_WIDTH : width;
  const ptrdiff_t down = flip.reverse_y ? -job->src.stride : job->src.stride;
  const int top = flip.transpose ? 0 : band->first,
            bottom = flip.transpose ? job->dst.height : band->end;
  const int right = flip.transpose ? band->end * strip : width;

  for (int left = flip.transpose ? band->first * strip : 0; left < right; left += strip) {
    const int count = cuv_min (strip, width - left);

    for (int y = top; y < bottom; y++) {
      const uint8_t *restrict from = cuv_flip_source (job, left, y);
      uint8_t *restrict to = cuv_plane_row (&job->dst, y) + left * bytes;

      if (flip.transpose)
        for (ptrdiff_t x = 0; x < count; x++)
          memcpy (to + x * bytes, from + x * down, bytes);
      else if (flip.reverse_x)
        for (ptrdiff_t x = 0; x < count; x++)
          memcpy (to + x * bytes, from - x * bytes, bytes);
      else
        memcpy (to, from, (size_t) count * bytes);
    }
  }
}

CUV_VECTORIZED static void
flip_band (const void *data, const CuvBand *band)
{
  const CuvFlipJob *job = data;

  if (job->dst.step == 1)
    flip_as (1, job, band);
  else if (job->dst.step == 2)
    flip_as (2, job, band);
  else if (job->dst.step == 3)
    flip_as (3, job, band);
  else if (job->dst.step == 4)
    flip_as (4, job, band);
  else
    flip_as (job->dst.step, job, band);
}

static void
flip_cpu (CuvExecutor *executor, const CuvFlipJob *job)
{
  const CuvPlane *dst = &job->dst;

  if (job->flip.transpose)
    cuv_bands_run (executor,
        &(CuvBands){ flip_band, job, cuv_ceil_div (dst->width, STRIP_WIDTH),
            STRIP_WIDTH * dst->height * TRANSPOSED_PIXEL_WORK });
  else
    cuv_bands_run (executor, &(CuvBands){ flip_band, job, dst->height, cuv_plane_row_bytes (dst) });
}

static void
transpose_422_chroma (CuvExecutor *executor, CuvFlip flip, CuvImage src, CuvImage dst)
{
  const CuvWarpParams params = {
    .to_source = { {
        { 0, flip.reverse_x ? -1 : 1, flip.reverse_x ? src.planes[0].width - 1 : 0 },
        { flip.reverse_y ? -1 : 1, 0, flip.reverse_y ? src.planes[0].height - 1 : 0 },
        { 0, 0, 1 },
    } },
    .method = CUV_METHOD_BILINEAR,
    .border = { CUV_BORDER_REPLICATE },
  };

  src.n_planes = dst.n_planes = cuv_min (src.n_planes, CUV_ALPHA) - 1;
  for (int p = 0; p < src.n_planes; p++) {
    src.planes[p] = src.planes[p + 1];
    dst.planes[p] = dst.planes[p + 1];
  }
  cuv_warp (executor, &params, &src, &dst);
}

void
cuv_flip (CuvExecutor *executor, CuvFlip flip, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane *chroma = cuv_image_chroma (src);
  const bool chroma_apart =
      flip.transpose && cuv_grid_span (chroma->grid_x) != cuv_grid_span (chroma->grid_y);
  CuvFlipJob jobs[CUV_MAX_PLANES];
  int n_jobs = 0;

  if (chroma_apart)
    transpose_422_chroma (executor, flip, *src, *dst);
  for (int p = 0; p < src->n_planes; p++)
    if (!chroma_apart || src->planes[p].grid_x == CUV_GRID_FULL)
      jobs[n_jobs++] = (CuvFlipJob){ src->planes[p], dst->planes[p], flip };

  if (executor->on_gpu) {
    cuv_flip_gpu (executor, jobs, n_jobs);
  } else {
    for (int p = 0; p < n_jobs; p++)
      flip_cpu (executor, &jobs[p]);
  }
}
