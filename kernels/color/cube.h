/* Grading colours by the curves and the lattice of a .cube file. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* One stage of a cube: RGB results at evenly spaced inputs. The stage is either three curves or a
 * 3D lattice. An input beyond either end gets the result at that end. */
typedef struct {
  int size;              /* points along an axis: at least 2, or 0 to skip the stage */
  float low[3], high[3]; /* for each channel, the inputs of the first and last point */
  const float *points;   /* three numbers each. In a lattice, red changes fastest. */
} CuvCubeStage;

typedef struct {
  CuvCubeStage curves, lattice; /* applied in this order */
  float lowest, highest;        /* the smallest and largest number in the lattice */
} CuvCube;

typedef enum { CUV_CUBE_TETRAHEDRAL, CUV_CUBE_TRILINEAR } CuvCubeInterpolation;

typedef struct {
  const CuvCube *cube;
  size_t serial; /* must change whenever the cube does, since cached tables are keyed on it */
  CuvCubeInterpolation interpolation;
  CuvColorModel model; /* of src: grey, RGB or YUV */
} CuvCubeParams;

/* Converts each pixel to RGB from 0 to 1, looks it up in the cube, and converts the result back to
 * the code values of @src. @src is of u8, u16 or f32. @dst has the planes and slots of @src, or for
 * YUV may be luma alone.
 *
 * Each pixel uses the subsampled chroma sample that covers it, and that sample becomes the mean of
 * its pixels' results. So a cube that changes no colour does not blur chroma. RGB is clipped before
 * it is converted to YUV. A fourth channel is kept. */
void cuv_cube_apply (
    CuvExecutor *executor, const CuvCubeParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  float c[4]; /* the fourth makes it one load */
} __attribute__ ((aligned (16))) CuvCubePoint;

typedef struct {
  const CuvCubePoint *points; /* NULL for a stage that is left out */
  int size;
  float scale[3], offset[3]; /* map the stage's inputs to between 0 and 1 */
} CuvCubeAxes;

typedef struct {
  CuvColorMatrix to_rgb, from_rgb;
  CuvCubeAxes curves, lattice;
  bool trilinear, clips;
  int span_x, span_y; /* the pixels that a chroma sample covers */
} CuvCubeJob;

/* The corners of a cell that an interpolation uses, as offsets from its first corner, and their
 * weights. */
typedef struct {
  int offset[8];
  float weight[8];
} CuvCubeCorners;

CUV_INLINE int
cuv_cube_corner_count (bool trilinear)
{
  return trilinear ? 8 : 4;
}

/* The four corners of tetrahedral interpolation. They lie on the path through the cell that takes
 * the axis with the largest fraction first, and the axis with the smallest last. */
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

/* Returns the index of the point before @value along axis @c. @fraction receives how far @value
 * lies towards the next point. */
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
