#include "kernels/point/accumulate.h"
#include "kernels/point/arithmetic.h"
#include "kernels/point/polar.h"
#include "kernels/point/recast.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvDepth
random_depth (Rig *rig)
{
  return (CuvDepth[]){ CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32 }[rig_int (rig, 0, 4)];
}

static Twin *
twin_of_depth (Rig *rig, const Twin *like, CuvDepth depth)
{
  CuvImage shape = like->on[CPU];

  for (int p = 0; depth != like->on[CPU].planes[0].type.depth && p < shape.n_planes; p++)
    shape.planes[p].type = cuv_sample_type (depth);
  return rig_twin (rig, &shape);
}

/* Whole, a short fraction, any float, or any double. */
typedef enum { WHOLE, SHORT, SINGLE, DOUBLE } Precision;

static double
random_scalar (Rig *rig, Precision precision, double low, double high)
{
  const double value = rig_real (rig, low, high);

  return (double[]){ rint (value), rint (value * 8) / 8, (float) value, value }[precision];
}

static void
arithmetic (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *src = rig_twin_of (rig, &format), *operand = rig_twin_of (rig, &format);
  const Precision precision = rig_int (rig, WHOLE, DOUBLE);
  const gboolean paired = rig_int (rig, 0, 1);
  CuvArithmeticParams params = { rig_int (rig, 0, CUV_OP_COPY), .scale = 1 };
  const gboolean bits = params.operation >= CUV_OP_AND,
                 math = !bits && params.operation >= CUV_OP_EXP;
  const CuvDepth depth = bits || rig_int (rig, 0, 1) ? format.depth : random_depth (rig);
  Twin *dst = twin_of_depth (rig, src, depth);

  params.keep_alpha = rig_keeps_alpha (rig, &format);
  if (params.operation <= CUV_OP_MAX && rig_int (rig, 0, 1))
    params.scale = random_scalar (rig, precision, -2, 2);
  for (int c = 0; c < format.channels; c++)
    params.values[c] = random_scalar (rig, precision, precision == WHOLE ? 0 : -20, 255);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    params.operand = paired ? &operand->on[b] : NULL;
    cuv_arithmetic (rig->on[b], &params, &src->on[b], &dst->on[b]);
  }

  const gboolean rounded = precision == DOUBLE || format.depth == CUV_F32 || depth == CUV_F32;
  rig_compare (rig, dst, math || (params.operation <= CUV_OP_MAX && rounded));
  if (bits ||
      (format.depth == CUV_U8 && depth == CUV_U8 && paired && params.scale == 1 &&
          params.operation == CUV_OP_ABSDIFF))
    rig_assert_kernel (rig, "operate on words");
  else if (format.depth != CUV_S32 && depth == CUV_F32)
    rig_assert_kernel (rig, "operate on samples as floats");
  else if (format.depth == CUV_U8 && depth == CUV_U8 && params.operation == CUV_OP_MULTIPLY &&
      precision == SHORT)
    rig_assert_kernel (rig, "operate on bytes as floats");
}

static void
recast (Rig *rig)
{
  const CuvFormat from = rig_format (rig);
  CuvFormat to = cuv_format_as_matrix (&from);
  const Precision precision = rig_int (rig, WHOLE, DOUBLE);
  CuvRecastParams params = { .absolute = rig_int (rig, 0, 1) };

  to.depth = rig_int (rig, 0, 5) ? random_depth (rig) : CUV_F64;
  to.channels = cuv_format_is_subsampled (&from) ? 1 : from.channels;
  to.planar = to.channels > CUV_MAX_INTERLEAVED || rig_int (rig, 0, 1);
  params.normalize = rig_int (rig, 0, 4) == 0;
  for (int c = 0; c < to.channels; c++) {
    params.scale[c] = random_scalar (rig, precision, -3, 3);
    params.offset[c] = random_scalar (rig, precision, -100, 100);
  }

  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_recast (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst,
      precision == DOUBLE || params.normalize || from.depth == CUV_F32 || to.depth >= CUV_F32);
  if (precision <= SHORT && from.depth != CUV_S32 && to.depth != CUV_S32 && to.depth != CUV_F64)
    rig_assert_kernel (rig, "recast samples as floats");
}

static void
interleave (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  CuvFormat format = {
    .width = size.width, .height = size.height, .depth = CUV_U8, .planar = TRUE
  };

  format.channels = rig_int (rig, 2, CUV_MAX_INTERLEAVED);
  const Twin *src = rig_twin_of (rig, &format);
  format.planar = FALSE;
  Twin *dst = rig_twin_of (rig, &format);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_recast (rig->on[b], NULL, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  rig_assert_kernel (rig, "interleave bytes");
}

static void
polar (Rig *rig)
{
  CuvFormat format = rig_format (rig), result;
  const gboolean paired = rig_int (rig, 0, 1);
  CuvPolarParams params = { rig_int (rig, 0, CUV_POLAR_TO_CART),
    .keep_alpha = !cuv_format_is_yuv (&format) };
  const gboolean two_results = params.operation >= CUV_CART_TO_POLAR;

  params.degrees = rig_int (rig, 0, 1);
  if (!paired || two_results) {
    format = cuv_format_as_matrix (&format);
    format.channels = paired ? 1 : 2;
  }
  result = cuv_format_retype (&format, CUV_F32, 1 + two_results);

  const Twin *src = rig_twin_of (rig, &format), *second = rig_twin_of (rig, &format);
  Twin *dst =
      paired && !two_results ? twin_of_depth (rig, src, CUV_F32) : rig_twin_of (rig, &result);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    params.second = paired ? &second->on[b] : NULL;
    cuv_polar (rig->on[b], &params, &src->on[b], &dst->on[b]);
  }

  /* A coordinate near 0 has the error of the magnitude's range, which 16 bits make wider. */
  rig_compare (rig, dst,
      params.operation == CUV_POLAR_TO_CART && cuv_depth_size (format.depth) == 2 ? 64 : 1);
  if (format.depth != CUV_S32)
    rig_assert_kernel (rig, "convert pairs as floats");
}

static void
accumulate (Rig *rig)
{
  CuvFormat format = rig_format (rig);
  CuvAccumulateParams params = { rig_int (rig, 0, CUV_STATISTIC_MAX) };
  const CuvDepth depth = rig_int (rig, 0, 1) ? format.depth : random_depth (rig);
  const gboolean selects = rig_int (rig, 0, 1), late = rig_int (rig, 0, 1);
  CuvAccumulator accumulators[N_BACKENDS] = { 0 };
  CuvWeights weights[N_BACKENDS];

  format.height = MIN (format.height, 40);
  params.weight = rig_real (rig, 0, 1);
  params.keep_alpha = rig_int (rig, 0, 1);
  for (int left = rig_int (rig, 0, 4); left >= 0; left--) {
    const Twin *src = rig_twin_of (rig, &format);
    Twin *dst = twin_of_depth (rig, src, depth);
    const gboolean selected = selects && rig_int (rig, 0, 2);

    rig_weights (rig, &src->on[CPU], FALSE, weights);
    for (Backend b = CPU; b < N_BACKENDS; b++) {
      params.selection = selected ? &weights[b] : NULL;
      cuv_accumulate (
          rig->on[b], &accumulators[b], &params, &src->on[b], late ? NULL : &dst->on[b]);
      if (late)
        cuv_accumulator_show (rig->on[b], &accumulators[b], &params, &src->on[b], &dst->on[b]);
    }
    rig_compare (rig, dst,
        depth == CUV_F32 || params.statistic == CUV_STATISTIC_WEIGHTED ||
            (format.depth > CUV_U16 && cuv_statistic_is_spread (params.statistic)));
  }
  if (format.depth <= CUV_U16 && depth == CUV_F32)
    rig_assert_kernel (rig, "accumulate groups of samples");
  if (format.depth == CUV_F32 && depth == CUV_F32)
    rig_assert_kernel (rig, "accumulate floats");
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_accumulator_clear (rig->on[b], &accumulators[b]);
}

static void
average_bytes (Rig *rig)
{
  CuvFormat format = rig_format (rig);
  const CuvAccumulateParams params = { CUV_STATISTIC_MEAN, .keep_alpha = rig_int (rig, 0, 1) };
  CuvAccumulator accumulators[N_BACKENDS] = { 0 };

  while (format.depth != CUV_U8)
    format = rig_format (rig);
  format.height = MIN (format.height, 20);

  const Twin *sources[] = { rig_twin_of (rig, &format), rig_twin_of (rig, &format) };
  Twin *dst = rig_twin_of (rig, &format);
  for (int left = rig_int (rig, 2, 12); left > 0; left--)
    for (Backend b = CPU; b < N_BACKENDS; b++)
      cuv_accumulate (
          rig->on[b], &accumulators[b], &params, &sources[left % 3 == 1]->on[b], &dst->on[b]);
  rig_assert_kernel (rig, "average bytes");
  rig_compare (rig, dst, 0);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_accumulator_clear (rig->on[b], &accumulators[b]);
}

/* Some frames are too large or too small for floats. The state is read as f64, which shows all its
 * bits. */
static void
accumulate_floats (Rig *rig)
{
  const CuvFormat format = {
    .width = rig_int (rig, 1, 200), .height = rig_int (rig, 1, 4), .depth = CUV_F32, .channels = 1
  };
  CuvAccumulateParams params = { rig_int (rig, 0, CUV_STATISTIC_MAX) };
  const float usual = (float[]){ 1, 1e-9F, 1e9F, 1e-30F }[rig_int (rig, 0, 3)];
  const bool squares =
      params.statistic == CUV_STATISTIC_SUM_SQUARES || params.statistic == CUV_STATISTIC_VARIANCE;
  CuvAccumulator accumulators[N_BACKENDS] = { 0 };
  Twin *src = rig_twin_of (rig, &format), *dst = twin_of_depth (rig, src, CUV_F64);
  double largest = 0;

  params.weight = rig_real (rig, 0, 1);
  for (int left = rig_int (rig, 1, 9); left > 0; left--) {
    const float factor = rig_int (rig, 0, 9) ? usual : 1e25F * (float) rig_int (rig, 0, 1);

    src = rig_twin_of (rig, &format);
    rig_scale_floats (src, factor);
    largest = MAX (largest, 100. * factor);
    for (Backend b = CPU; b < N_BACKENDS; b++)
      cuv_accumulate (rig->on[b], &accumulators[b], &params, &src->on[b], NULL);
    rig_assert_kernel (rig, "accumulate floats");
  }

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_accumulator_show (rig->on[b], &accumulators[b], &params, &src->on[b], &dst->on[b]);

  const CuvImage got = rig_download (rig, dst);
  for (int y = 0; y < format.height; y++)
    for (int x = 0; x < format.width; x++)
      g_assert_cmpfloat (fabs (((double *) cuv_plane_row (got.planes, y))[x] -
                             ((double *) cuv_plane_row (dst->on[CPU].planes, y))[x]),
          <=, 1e-12 * largest * (squares ? largest : 1));
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_accumulator_clear (rig->on[b], &accumulators[b]);
}

void
add_point_tests (void)
{
  rig_add ("/point/arithmetic", arithmetic);
  rig_add ("/point/recast", recast);
  rig_add ("/point/interleave", interleave);
  rig_add ("/point/polar", polar);
  rig_add ("/point/accumulate", accumulate);
  rig_add_on_gpu ("/point/average-bytes", average_bytes);
  rig_add_on_gpu ("/point/accumulate-floats", accumulate_floats);
}
