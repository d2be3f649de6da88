#include "kernels/color/cube.h"

#include "kernels/color/float_rows.h"
#include "kernels/core/row.h"

#include <string.h>

typedef struct {
  const float *points;
  size_t count, serial;
} Key;

static void
fill_points (const void *data, void *table)
{
  const Key *key = data;
  const float *from = key->points;

  for (size_t i = 0; i < key->count; i++, from += 3)
    ((CuvCubePoint *) table)[i] = (CuvCubePoint){ { from[0], from[1], from[2] } };
}

static CuvCubeAxes
axes_of (CuvExecutor *executor, const CuvCubeStage *stage, size_t count, size_t serial)
{
  const Key key = { stage->points, count, serial };
  CuvCubeAxes axes = { .size = stage->size };

  if (count > 0)
    axes.points =
        cuv_table (executor, fill_points, &key, sizeof key, count * sizeof (CuvCubePoint));
  for (int c = 0; count > 0 && c < 3; c++) {
    axes.scale[c] = 1 / (stage->high[c] - stage->low[c]);
    axes.offset[c] = -stage->low[c] * axes.scale[c];
  }
  return axes;
}

/* Adds to the second and third channels of @out, where pixels may share a sample. */
CUV_VECTORIZED static void
grade_row (CuvCubeJob job, const CuvFloatRows *in, const CuvFloatRows *out, int width)
{
  const int shift = job.span_x / 2;

  for (int x = 0; x < width; x++) {
    const CuvColor codes = cuv_color (in->of[0][x], in->of[1][x >> shift], in->of[2][x >> shift]);
    const CuvColor graded = cuv_color_transform (&job.from_rgb, cuv_cube_grade (&job, codes));

    out->of[0][x] = graded.c[0];
    out->of[1][x >> shift] += graded.c[1];
    out->of[2][x >> shift] += graded.c[2];
  }
}

static void
cube_cpu (CuvExecutor *executor, const CuvCubeJob *job, const CuvImage *src, const CuvImage *dst)
{
  const int width = src->planes[0].width, height = src->planes[0].height;
  const int sites = cuv_ceil_div (width, job->span_x);
  CuvFloatRows in, out;

  if (!cuv_float_rows_init (&in, executor, width) || !cuv_float_rows_init (&out, executor, width))
    return;
  out.of[CUV_ALPHA] = in.of[CUV_ALPHA];
  for (int c = 1; c < 3; c++)
    memset (in.of[c], 0, sites * sizeof (float));

  for (int top = 0; top < height; top += job->span_y) {
    const int rows = cuv_min (job->span_y, height - top);

    for (int p = 1; p < src->n_planes; p++)
      cuv_float_rows_read (&in, &src->planes[p], top / job->span_y);
    for (int c = 1; c < 3; c++)
      memset (out.of[c], 0, sites * sizeof (float));

    for (int y = top; y < top + rows; y++) {
      cuv_float_rows_read (&in, &src->planes[0], y);
      grade_row (*job, &in, &out, width);
      cuv_float_rows_write (&out, &dst->planes[0], y);
    }

    for (int c = 1; job->span_x > 1 && c < 3; c++)
      for (int i = 0; i < sites; i++)
        out.of[c][i] /= (float) (rows * cuv_min (2, width - 2 * i));
    for (int p = 1; p < dst->n_planes; p++)
      cuv_float_rows_write (&out, &dst->planes[p], top / job->span_y);
  }
}

void
cuv_cube_apply (
    CuvExecutor *executor, const CuvCubeParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvCube *cube = params->cube;
  const CuvColorModel rgb = { CUV_FAMILY_RGB };
  const CuvSampleType codes = src->planes[0].type, real = cuv_sample_type (CUV_F32);
  const CuvPlane *chroma = &src->planes[src->n_planes - 1];
  const size_t side = cube->lattice.size;
  const int mark = cuv_scratch_mark (executor);
  const CuvCubeJob job = {
    .to_rgb = cuv_color_matrix (&params->model, codes, &rgb, real, false),
    .from_rgb = cuv_color_matrix (&rgb, real, &params->model, codes, false),
    .curves = axes_of (executor, &cube->curves, cube->curves.size, params->serial),
    .lattice = axes_of (executor, &cube->lattice, side * side * side, params->serial),
    .trilinear = params->interpolation == CUV_CUBE_TRILINEAR,
    .clips = params->model.family == CUV_FAMILY_YUV,
    .span_x = cuv_grid_span (chroma->grid_x),
    .span_y = cuv_grid_span (chroma->grid_y),
  };

  if (executor->on_gpu)
    cuv_cube_gpu (executor, params, &job, src, dst);
  else if (!cuv_executor_failure (executor))
    cube_cpu (executor, &job, src, dst);
  cuv_scratch_rewind (executor, mark);
}
