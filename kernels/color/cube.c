#include "kernels/color/cube.h"

#include "kernels/color/band_rows.h"
#include "kernels/core/copy.h"
#include "kernels/core/row.h"

#include <string.h>

/* The pixels that pass through all stages at a time. */
enum { STRIP = 128 };

/* A CuvCubePoint for arithmetic. */
typedef float Point __attribute__ ((vector_size (sizeof (CuvCubePoint)), may_alias));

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

CUV_INLINE void
transform (CuvColorMatrix matrix, bool clips, int count, float *restrict a, float *restrict b,
    float *restrict c)
{
  for (int x = 0; x < count; x++) {
    const CuvColor in = cuv_color (a[x], b[x], c[x]);
    const CuvColor out = cuv_color_transform (&matrix, clips ? cuv_color_saturate (in) : in);

    a[x] = out.c[0];
    b[x] = out.c[1];
    c[x] = out.c[2];
  }
}

/* Finding the corners vectorises over pixels, and blending them over channels. */
CUV_INLINE void
interpolate (CuvCubeAxes lattice, bool trilinear, int count, float *r, float *g, float *b)
{
  int offsets[8][STRIP];
  float weights[8][STRIP];
  CuvCubePoint sums[STRIP];

  for (int x = 0; x < count; x++) {
    const CuvCubeCorners corners =
        cuv_cube_locate (&lattice, trilinear, cuv_color (r[x], g[x], b[x]));

    for (int i = 0; i < cuv_cube_corner_count (trilinear); i++) {
      offsets[i][x] = corners.offset[i];
      weights[i][x] = corners.weight[i];
    }
  }
  for (int x = 0; x < count; x++) {
    Point sum = { 0 };

    for (int i = 0; i < cuv_cube_corner_count (trilinear); i++)
      sum += weights[i][x] * *(const Point *) &lattice.points[offsets[i][x]];
    *(Point *) &sums[x] = sum;
  }
  for (int x = 0; x < count; x++) {
    r[x] = sums[x].c[0];
    g[x] = sums[x].c[1];
    b[x] = sums[x].c[2];
  }
}

/* From code values to code values, in place. */
CUV_VECTORIZED static void
grade_row (const CuvCubeJob *job, const CuvFloatRows *rows, int width)
{
  for (int x = 0; x < width; x += STRIP) {
    float *const at[] = { rows->of[0] + x, rows->of[1] + x, rows->of[2] + x };
    const int count = cuv_min (STRIP, width - x);

    transform (job->to_rgb, false, count, at[0], at[1], at[2]);
    for (int c = 0; job->curves.points && c < 3; c++)
      for (int i = 0; i < count; i++)
        at[c][i] = cuv_cube_curve (&job->curves, c, at[c][i]);
    if (job->lattice.points && job->trilinear)
      interpolate (job->lattice, true, count, at[0], at[1], at[2]);
    else if (job->lattice.points)
      interpolate (job->lattice, false, count, at[0], at[1], at[2]);
    transform (job->from_rgb, job->clips, count, at[0], at[1], at[2]);
  }
}

/* Grades the rows from @top that share a row of chroma. */
CUV_VECTORIZED static void
grade_subsampled (const CuvCubeJob *job, const CuvFloatRows *pixels, const CuvFloatRows *chroma,
    const CuvImage *src, const CuvImage *dst, int top)
{
  const int sites = src->planes[1].width, width = src->planes[0].width;
  const int rows = cuv_min (job->span_y, src->planes[0].height - top);
  /* The input lies in the rows of luma and alpha, which chroma does not need. */
  const CuvFloatRows given = { { NULL, chroma->of[0], chroma->of[CUV_ALPHA] } };

  for (int p = 1; p < src->n_planes; p++)
    cuv_float_rows_read (&given, &src->planes[p], top / job->span_y);
  for (int y = top; y < top + rows; y++) {
    cuv_float_rows_read (pixels, &src->planes[0], y);
    /* An odd row ends on a copy of its last pixel, which leaves the mean as it is. */
    pixels->of[0][width] = pixels->of[0][width - 1];
    for (int c = 1; c < 3; c++)
      for (int i = 0; i < sites; i++)
        pixels->of[c][2 * i] = pixels->of[c][2 * i + 1] = given.of[c][i];
    grade_row (job, pixels, 2 * sites);
    cuv_float_rows_write (pixels, &dst->planes[0], y);
    for (int c = 1; c < 3; c++)
      for (int i = 0; i < sites; i++)
        chroma->of[c][i] = (y > top ? chroma->of[c][i] : 0) +
            (pixels->of[c][2 * i] + pixels->of[c][2 * i + 1]) / (float) (2 * rows);
  }
  for (int p = 1; p < dst->n_planes; p++)
    cuv_float_rows_write (chroma, &dst->planes[p], top / job->span_y);
}

static void
grade_full (const CuvCubeJob *job, const CuvFloatRows *pixels, const CuvImage *src,
    const CuvImage *dst, int y)
{
  for (int c = src->channels; c < 3; c++)
    memset (pixels->of[c], 0, src->planes[0].width * sizeof (float));
  for (int p = 0; p < src->n_planes; p++)
    cuv_float_rows_read (pixels, &src->planes[p], y);
  grade_row (job, pixels, src->planes[0].width);
  for (int p = 0; p < dst->n_planes; p++)
    cuv_float_rows_write (pixels, &dst->planes[p], y);
}

typedef struct {
  const CuvCubeJob *job;
  const CuvImage *src, *dst;
} Grading;

/* A band counts rows of chroma. */
static void
grade_band (const void *data, const CuvBand *band)
{
  const Grading *self = data;
  const int width = self->src->planes[0].width;
  const CuvFloatRows pixels = cuv_band_rows (band, width, 0),
                     chroma = cuv_band_rows (band, width, 1);

  for (int row = band->first; row < band->end; row++) {
    const int y = row * self->job->span_y;

    if (self->job->span_x > 1)
      grade_subsampled (self->job, &pixels, &chroma, self->src, self->dst, y);
    else
      grade_full (self->job, &pixels, self->src, self->dst, y);
  }
}

static void
cube_cpu (CuvExecutor *executor, const CuvCubeJob *job, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane *first = &src->planes[0];
  const Grading grading = { job, src, dst };

  cuv_bands_run (executor,
      &(CuvBands){ grade_band, &grading, cuv_ceil_div (first->height, job->span_y),
          first->width * job->span_y * CUV_WORK_OF_SCALAR,
          .scratch_size = 2 * cuv_band_rows_size (first->width) });
}

/* Copies the alpha of subsampled YUV, which is not graded and lies on another grid than chroma. */
static void
set_alpha_aside (CuvExecutor *executor, CuvImage *src, CuvImage *dst)
{
  if (dst->n_planes > CUV_ALPHA)
    cuv_copy (executor, src, &(CuvImage){ .n_planes = 1, .planes = { dst->planes[CUV_ALPHA] } });
  cuv_image_drop_alpha (src);
  cuv_image_drop_alpha (dst);
}

void
cuv_cube_apply (
    CuvExecutor *executor, const CuvCubeParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvCube *cube = params->cube;
  const CuvColorModel rgb = { CUV_FAMILY_RGB };
  const CuvSampleType codes = src->planes[0].type, real = cuv_sample_type (CUV_F32);
  const CuvPlane *chroma = cuv_image_chroma (src);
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
  CuvImage from = *src, to = *dst;

  if (job.span_x > 1)
    set_alpha_aside (executor, &from, &to);
  if (executor->on_gpu)
    cuv_cube_gpu (executor, params, &job, &from, &to);
  else
    cube_cpu (executor, &job, &from, &to);
  cuv_scratch_rewind (executor, mark);
}
