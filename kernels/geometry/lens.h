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

/* The pinhole camera whose picture is wanted, as ROS's R and P describe one of a stereo pair. */
typedef struct {
  double fx, fy, skew, cx, cy;
  double to_lens[3][3]; /* turns a ray of this camera into a ray of the real one */
} CuvLensView;

typedef struct {
  int width, height; /* the calibrated size, or 0 to take the numbers as they are at any size */
  double fx, fy, skew, cx, cy;
  /* The distortion coefficients, in the order that `model` lists. */
  double k[CUV_LENS_COEFFICIENTS];
  CuvLensModel model;
  CuvLensView view; /* all zeros for the lens's own direction, centre and focal length */
} CuvLens;

/* Fills @map, a plane of two f32, so that cuv_remap() undistorts frames of the map's size. The
 * result is what the camera in `view` would see, with @zoom times its focal length.
 *
 * Far from the axis a model's polynomial may turn back, and would show the picture a second time.
 * Entries beyond that radius are NaN, and so are the entries of rays that point behind the
 * camera. */
void cuv_lens_map (CuvExecutor *executor, const CuvLens *lens, double zoom, const CuvPlane *map);

/* Private to the operation. */

typedef struct {
  CuvLens lens; /* scaled to the map, and with its view filled in */
  double zoom;
  double fold_r2; /* the squared radius at which the model turns back, or infinity */
  CuvPlane map;
} CuvLensJob;

/* The factor by which the lens moves a point away from its axis. @r2 is the point's squared
 * distance from the axis, in focal lengths. */
CUV_INLINE double
cuv_lens_gain (const CuvLens *lens, double r2)
{
  const double *k = lens->k;

  if (lens->model == CUV_LENS_RATIONAL)
    return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) /
        (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));

  const double r = sqrt (r2), angle = atan (r), a2 = angle * angle;
  const double bent = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
  return r > 0 ? bent / r : 1;
}

CUV_INLINE void
cuv_lens_map_pixel (const CuvLensJob *job, int column, int row)
{
  const CuvLens *lens = &job->lens;
  const CuvLensView *view = &lens->view;
  const double down = (row - view->cy) / (view->fy * job->zoom),
               across = ((column - view->cx) / job->zoom - view->skew * down) / view->fx;
  float *entry = (float *) cuv_plane_row (&job->map, row) + 2 * column;
  double ray[3];

  for (int i = 0; i < 3; i++)
    ray[i] = view->to_lens[i][0] * across + view->to_lens[i][1] * down + view->to_lens[i][2];

  const double x = ray[0] / ray[2], y = ray[1] / ray[2], r2 = x * x + y * y;
  if (ray[2] <= 0 || r2 > job->fold_r2) {
    entry[0] = entry[1] = NAN;
    return;
  }

  const double gain = cuv_lens_gain (lens, r2);
  double u = gain * x, v = gain * y;
  if (lens->model == CUV_LENS_RATIONAL) {
    const double p1 = lens->k[2], p2 = lens->k[3];

    u += 2 * p1 * x * y + p2 * (r2 + 2 * x * x);
    v += 2 * p2 * x * y + p1 * (r2 + 2 * y * y);
  }
  entry[0] = (float) (lens->fx * u + lens->skew * v + lens->cx);
  entry[1] = (float) (lens->fy * v + lens->cy);
}

void cuv_lens_map_gpu (CuvExecutor *executor, const CuvLensJob *job);

CUV_END_DECLS
