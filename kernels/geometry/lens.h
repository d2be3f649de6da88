/* The map that undoes a camera's distortion, in OpenCV's models. */
#pragma once

#include "kernels/core/executor.h"

#include <math.h>

CUV_BEGIN_DECLS

typedef enum {
  CUV_LENS_RATIONAL,    /* k1, k2, p1, p2, k3, k4, k5, k6 */
  CUV_LENS_EQUIDISTANT, /* k1, k2, k3, k4 */
} CuvLensModel;

enum { CUV_LENS_COEFFICIENTS = 8 };

typedef struct {
  int width, height; /* of the frames that the rest describes, or 0 for any */
  double fx, fy, skew, cx, cy;
  double k[CUV_LENS_COEFFICIENTS];
  CuvLensModel model;
} CuvLens;

/* Fills @map, of two f32, for cuv_remap() of frames of its size. They come out as a pinhole camera
 * with the same centre and @zoom times the focal length would see them. */
void cuv_lens_map (CuvExecutor *executor, const CuvLens *lens, double zoom, const CuvPlane *map);

/* Private to the operation. */

typedef struct {
  CuvLens lens; /* scaled to the map */
  double zoom;
  CuvPlane map;
} CuvLensJob;

CUV_INLINE void
cuv_lens_map_pixel (const CuvLensJob *job, int column, int row)
{
  const CuvLens *lens = &job->lens;
  const double *k = lens->k;
  const double y = (row - lens->cy) / (lens->fy * job->zoom),
               x = ((column - lens->cx) / job->zoom - lens->skew * y) / lens->fx;
  const double r2 = x * x + y * y;
  float *entry = (float *) cuv_plane_row (&job->map, row) + 2 * column;
  double u, v;

  if (lens->model == CUV_LENS_EQUIDISTANT) {
    const double r = sqrt (r2), angle = atan (r), a2 = angle * angle;
    const double bent = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
    const double gain = r > 0 ? bent / r : 1;

    u = gain * x;
    v = gain * y;
  } else {
    const double gain =
        (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));

    u = gain * x + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x);
    v = gain * y + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y);
  }
  entry[0] = (float) (lens->fx * u + lens->skew * v + lens->cx);
  entry[1] = (float) (lens->fy * v + lens->cy);
}

void cuv_lens_map_gpu (CuvExecutor *executor, const CuvLensJob *job);

CUV_END_DECLS
