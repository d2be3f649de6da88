/* Scaling a rectangle of one frame to a rectangle of another. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvRect from, to; /* within src and dst, and not empty */
  CuvMethod method;
  CuvBorder border; /* its value fills dst around `to`, whatever its mode */
  bool antialias;   /* widens bilinear and bicubic by the reduction */

  /* With `split`, src and dst each hold one field of a frame: its even rows (0) or its odd ones
   * (1). The rectangles are still those of the frames, and each has a row of its field. */
  struct {
    bool split;
    int src_parity, dst_parity;
  } fields;

  double sharpening; /* gives the antialiased cubic an a of -0.5 - sharpening */
} CuvResizeParams;

/* Scales the rectangle `from` of @src to the rectangle `to` of @dst, edge to edge. Nothing outside
 * `from` is read: its edges are replicated. CUV_METHOD_AREA gives each sample the mean of the area
 * that it covers. Subsampled planes are mapped at their chroma sites. Results are within one code
 * value. CUV_METHOD_NEAREST is exact, and a tie goes to the pixel on the right or below.
 *
 * CUV_METHOD_LANCZOS and `antialias` use the windows of window.h, which are cut at the edges of
 * `from` instead. */
void cuv_resize (
    CuvExecutor *executor, const CuvResizeParams *params, const CuvImage *src, const CuvImage *dst);

/* The pixels of dst that show the part of @box within `from`, or all zeros. */
CuvRect cuv_resize_bounds (const CuvResizeParams *params, CuvRect box);

/* Private to the operation. */

typedef struct {
  int first, count;     /* the samples of dst that show the picture */
  double origin, scale; /* sample first + i is centred on origin + scale × i in the source */
  int taps;             /* the most source samples that one sample reads */

  /* Origin and scale in 32.32 fixed point, giving the first tap and the fraction past it. */
  int64_t fixed_origin, fixed_scale;
} CuvResizeAxis;

typedef struct {
  CuvSampler src; /* of `from` alone, so its rows are aligned to a pixel and no more */
  CuvPlane dst;
  CuvResizeAxis x, y;
  bool floats_suffice;
  int lanes;      /* threads that share the box of an area: a power of two */
  float per_area; /* 1 / the source area that one output sample covers */
} CuvResizeJob;

CUV_INLINE bool
cuv_resize_shows (const CuvResizeAxis *axis, int i)
{
  return (unsigned) (i - axis->first) < (unsigned) axis->count;
}

CUV_INLINE double
cuv_resize_centre (const CuvResizeAxis *axis, int i)
{
  return axis->origin + axis->scale * (i - axis->first);
}

/* The weight of tap @t in the box of sample @i, and its @index among @size samples. A tap of no
 * weight repeats the first, so that it cannot bring in a neighbour's NaN. */
CUV_INLINE double
cuv_resize_area_tap (const CuvResizeAxis *axis, int i, int t, int size, int *index)
{
  const double low = cuv_resize_centre (axis, i) + (1 - axis->scale) / 2, whole = floor (low);
  const double covered = fmin (whole + t + 1, low + axis->scale) - fmax (whole + t, low);

  *index = cuv_clamp ((int) whole + (covered > 0 ? t : 0), 0, size - 1);
  return fmax (covered, 0.0) / axis->scale;
}

/* One thread's share of the mean of a box: the columns @lane, @lane + @lanes, and so on. */
CUV_INLINE double
cuv_resize_area_part (const CuvResizeJob *job, int x, int y, int slot, int lane, int lanes)
{
  const CuvPlane *src = &job->src.plane;
  double sum = 0;

  for (int j = 0, row; j < job->y.taps; j++) {
    const double down = cuv_resize_area_tap (&job->y, y, j, src->height, &row);

    for (int i = lane, column; i < job->x.taps; i += lanes) {
      const double across = cuv_resize_area_tap (&job->x, x, i, src->width, &column);

      sum += down * across *
          cuv_sample_get (src->type, cuv_plane_row (src, row), column * src->slots + slot);
    }
  }
  return sum;
}

CUV_INLINE void
cuv_resize_fill (const CuvResizeJob *job, int x, int y)
{
  for (int slot = 0; slot < job->dst.slots; slot++)
    cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), x * job->dst.slots + slot,
        job->src.border.value[slot]);
}

/* These fill dst around the picture. */
void cuv_resize_bars_cpu (CuvExecutor *executor, const CuvResizeJob *job);
void cuv_resize_bars_gpu (CuvExecutor *executor, const CuvResizeJob *job);

void cuv_resize_cpu (CuvExecutor *executor, const CuvResizeJob *job);
void cuv_resize_gpu (CuvExecutor *executor, CuvResizeJob *jobs, int n_jobs);

/* Returns false, having done nothing, unless bytes fill dst at 1/2, 1/3, 1/4 or 2/3 of their size.
 */
bool cuv_resize_ratio_gpu (CuvExecutor *executor, const CuvResizeJob *jobs, int n_jobs);

CUV_END_DECLS
