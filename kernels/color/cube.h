/* Grading colours by the curves and the lattice of a .cube file. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* RGB results at evenly spaced inputs. Inputs beyond the ends take those of the ends. */
typedef struct {
  int size;              /* points along an axis: from 2, or 0 for a stage that is left out */
  float low[3], high[3]; /* the inputs of the first and last */
  const float *points;   /* three numbers each. In a lattice, red changes fastest. */
} CuvCubeStage;

typedef struct {
  CuvCubeStage curves, lattice; /* applied in this order */
  float lowest, highest;        /* of the lattice's numbers */
} CuvCube;

typedef enum { CUV_CUBE_TETRAHEDRAL, CUV_CUBE_TRILINEAR } CuvCubeInterpolation;

typedef struct {
  const CuvCube *cube;
  size_t serial; /* differs whenever the cube does */
  CuvCubeInterpolation interpolation;
  CuvColorModel model; /* grey, RGB or YUV */
} CuvCubeParams;

/* Takes each pixel to RGB from 0 to 1, through the cube and back to the code values of @src, which
 * is of u8, u16 or f32. A subsampled chroma sample serves each of its pixels and becomes the mean
 * of their results, so a cube that changes no colour blurs none. RGB is clipped on its way to YUV.
 * A fourth channel is kept. @dst has the planes and slots of @src, or for YUV may be luma alone. */
void cuv_cube_apply (
    CuvExecutor *executor, const CuvCubeParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  float c[4]; /* the fourth makes it one load */
} __attribute__ ((aligned (16))) CuvCubePoint;

typedef struct {
  const CuvCubePoint *points; /* NULL for a stage that is left out */
  int size;
  float scale[3], offset[3]; /* take its inputs to between 0 and 1 */
} CuvCubeAxes;

typedef struct {
  CuvColorMatrix to_rgb, from_rgb;
  CuvCubeAxes curves, lattice;
  bool trilinear, clips;
  int span_x, span_y; /* of a chroma sample */
} CuvCubeJob;

/* The corners that count, from the first of a cell, and their weights. */
typedef struct {
  int offset[8];
  float weight[8];
} CuvCubeCorners;

CUV_INLINE int
cuv_cube_corner_count (bool trilinear)
{
  return trilinear ? 8 : 4;
}

/* Four corners, on the way along the axis of the largest fraction first and the smallest last. */
CUV_INLINE CuvCubeCorners
cuv_cube_tetrahedron (const float fraction[3], const int step[3])
{
  const float r = fraction[0], g = fraction[1], b = fraction[2];
  const float upper = cuv_greater (r, g), lower = cuv_lesser (r, g);
  const float most = cuv_greater (upper, b), least = cuv_lesser (lower, b),
              middle = cuv_greater (lower, cuv_lesser (upper, b));
  const int along_upper = r > g ? step[0] : step[1], along_lower = r > g ? step[1] : step[0];
  const int all = step[0] + step[1] + step[2];
  const CuvCubeCorners corners = {
    { 0, b > upper ? step[2] : along_upper, all - (b < lower ? step[2] : along_lower), all },
    { 1 - most, most - middle, middle - least, least },
  };

  return corners;
}

CUV_INLINE CuvCubeCorners
cuv_cube_box (const float fraction[3], const int step[3])
{
  CuvCubeCorners corners = { { 0 }, { 1 } };

  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 4 && i < 1 << axis; i++) {
      corners.offset[i + (1 << axis)] = corners.offset[i] + step[axis];
      corners.weight[i + (1 << axis)] = corners.weight[i] * fraction[axis];
      corners.weight[i] -= corners.weight[i + (1 << axis)];
    }
  }
  return corners;
}

/* The point before @value along axis @c, and in @fraction the rest. */
CUV_INLINE int
cuv_cube_cell (const CuvCubeAxes *axes, int c, float value, float *fraction)
{
  const float along =
      cuv_saturate (value * axes->scale[c] + axes->offset[c]) * (float) (axes->size - 1);
  const int cell = cuv_min ((int) along, axes->size - 2);

  *fraction = along - (float) cell;
  return cell;
}

CUV_INLINE float
cuv_cube_curve (const CuvCubeAxes *curves, int c, float value)
{
  float fraction;
  const CuvCubePoint *at = curves->points + cuv_cube_cell (curves, c, value, &fraction);

  return at[0].c[c] + fraction * (at[1].c[c] - at[0].c[c]);
}

/* The corners around @rgb, with offsets from the first point of @lattice. */
CUV_INLINE CuvCubeCorners
cuv_cube_locate (const CuvCubeAxes *lattice, bool trilinear, CuvColor rgb)
{
  const int step[3] = { 1, lattice->size, lattice->size * lattice->size };
  float fraction[3];
  int cell = 0;

  for (int c = 0; c < 3; c++)
    cell += step[c] * cuv_cube_cell (lattice, c, rgb.c[c], &fraction[c]);

  CuvCubeCorners corners =
      trilinear ? cuv_cube_box (fraction, step) : cuv_cube_tetrahedron (fraction, step);
  for (int i = 0; i < cuv_cube_corner_count (trilinear); i++)
    corners.offset[i] += cell;
  return corners;
}

void cuv_cube_gpu (CuvExecutor *executor, const CuvCubeParams *params, const CuvCubeJob *job,
    const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
