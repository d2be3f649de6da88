/* The formulas of BT.2100 and BT.2390 in doubles, and the tables and matrices made of them. */
#include "kernels/color/dither.h"
#include "kernels/color/tonemap_pixel.h"

#include <math.h>

static const double PQ_NITS = 10000, PQ_M1 = 2610.0 / 16384, PQ_M2 = 2523.0 / 32,
                    PQ_C1 = 3424.0 / 4096, PQ_C2 = 2413.0 / 128, PQ_C3 = 2392.0 / 128;
static const double HLG_A = 0.17883277, HLG_B = 0.28466892, HLG_C = 0.55991073;

/* Taken off every signal, so that rounding errors cannot lift black, where BT.1886 is steepest. */
static const float BLACK_MARGIN = 3e-7F;

/* The light of black, which keeps it from dividing by zero and is far too dark to see. */
static const float GLIMMER = 1e-20F;

typedef struct {
  double m[3][3];
} Matrix;

static const CuvPrimaries BT709 = {
  { { 0.64, 0.33 }, { 0.30, 0.60 }, { 0.15, 0.06 }, { 0.3127, 0.3290 } },
};

/* From XYZ to the responses of the cones, in which one white is adapted to another. */
static const Matrix BRADFORD = {
  { { 0.8951, 0.2664, -0.1614 }, { -0.7502, 1.7135, 0.0367 }, { 0.0389, -0.0685, 1.0296 } },
};

/* What the tables depend on. It has no padding, since its bytes are compared. */
typedef struct {
  double gamma, peak, white; /* the last two in nits */
  CuvTransfer transfer;
  int dither;
} Key;

static double
pq_to_nits (double signal)
{
  const double root = pow (signal, 1 / PQ_M2);

  return PQ_NITS * pow (fmax (root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1);
}

static double
nits_to_pq (double nits)
{
  const double power = pow (nits / PQ_NITS, PQ_M1);

  return pow ((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
}

/* BT.2100 has one formula for the usual displays, and another for the rest. */
static double
hlg_system_gamma (double peak)
{
  return peak >= 400 && peak <= 2000 ? 1.2 + 0.42 * log10 (peak / 1000) :
                                       1.2 * pow (1.111, log2 (peak / 1000));
}

static double
light_of (const Key *key, double signal)
{
  if (key->transfer == CUV_TRANSFER_PQ)
    return pq_to_nits (signal) / key->white;
  if (key->transfer == CUV_TRANSFER_HLG)
    return signal <= 0.5 ? signal * signal / 3 : (exp ((signal - HLG_C) / HLG_A) + HLG_B) / 12;
  return pow (signal, key->gamma);
}

/* BT.2390's EETF: straight up to a knee, and then a spline in PQ that levels out at the peak. */
static double
curve_of (const Key *key, double light)
{
  if (key->peak <= key->white || light * key->white >= key->peak)
    return fmin (light, 1);

  const double top = nits_to_pq (key->peak), most = nits_to_pq (key->white) / top;
  const double knee = 1.5 * most - 0.5;
  const double t = (nits_to_pq (light * key->white) / top - knee) / (1 - knee);

  if (t <= 0)
    return light;
  return pq_to_nits (top * (most - (most - knee) * pow (1 - t, 3))) / key->white;
}

static CuvSegment
chord (double (*function) (const Key *, double), const Key *key, double from, double to)
{
  const double first = function (key, from), slope = (function (key, to) - first) / (to - from);

  return (CuvSegment){ (float) (first - slope * from), (float) slope };
}

static double
curve_knot (int index)
{
  return cuv_tone_float ((CUV_CURVE_FIRST + index) << CUV_CURVE_SHIFT);
}

static void
fill_tables (const void *data, void *memory)
{
  const Key *key = data;
  CuvToneTables *tables = memory;

  for (int y = 0; y < CUV_DITHER_SIDE; y++)
    for (int x = 0; x < CUV_DITHER_SIDE; x++)
      tables->dither[y][x] = key->dither ? cuv_dither_offset (x, y) : 0;
  for (int i = 0; i <= CUV_LIGHT_SEGMENTS; i++)
    tables->light[i] =
        chord (light_of, key, (double) i / CUV_LIGHT_SEGMENTS, (i + 1.0) / CUV_LIGHT_SEGMENTS);
  tables->light[0].intercept = GLIMMER;
  for (int i = 0; i <= CUV_CURVE_SEGMENTS; i++)
    tables->curve[i] = chord (curve_of, key, curve_knot (i), curve_knot (i + 1));
}

static Matrix
product (Matrix a, Matrix b)
{
  Matrix result = { 0 };

  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      for (int k = 0; k < 3; k++)
        result.m[i][j] += a.m[i][k] * b.m[k][j];
  return result;
}

static Matrix
inverse (Matrix a)
{
  Matrix result;
  double determinant = 0;

  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      result.m[j][i] = a.m[(i + 1) % 3][(j + 1) % 3] * a.m[(i + 2) % 3][(j + 2) % 3] -
          a.m[(i + 1) % 3][(j + 2) % 3] * a.m[(i + 2) % 3][(j + 1) % 3];
  for (int j = 0; j < 3; j++)
    determinant += a.m[0][j] * result.m[j][0];
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      result.m[i][j] /= determinant;
  return result;
}

/* From linear RGB to the responses of the cones, each of which is 1 for white. */
static Matrix
to_cones (const CuvPrimaries *primaries)
{
  const double (*xy)[2] = primaries->xy;
  const double white[3] = { xy[3][0], xy[3][1], 1 - xy[3][0] - xy[3][1] };
  Matrix xyz, strengths = { 0 };

  for (int c = 0; c < 3; c++) {
    xyz.m[0][c] = xy[c][0];
    xyz.m[1][c] = xy[c][1];
    xyz.m[2][c] = 1 - xy[c][0] - xy[c][1];
  }

  const Matrix back = inverse (xyz);
  for (int c = 0; c < 3; c++)
    for (int k = 0; k < 3; k++)
      strengths.m[c][c] += back.m[c][k] * white[k];

  Matrix cones = product (BRADFORD, product (xyz, strengths));
  for (int i = 0; i < 3; i++) {
    const double of_white = cones.m[i][0] + cones.m[i][1] + cones.m[i][2];

    for (int c = 0; c < 3; c++)
      cones.m[i][c] /= of_white;
  }
  return cones;
}

static Key
key_of (const CuvTonemapParams *params, const CuvImage *dst)
{
  Key key = { params->gamma, 1, 1, params->transfer,
    params->dither && dst->planes[0].type.depth != CUV_F32 };

  if (params->transfer != CUV_TRANSFER_POWER) {
    key.white = fmin (params->source_peak, params->target_peak);
    key.peak = params->curve == CUV_TONE_CLIP ? key.white : params->source_peak;
  }
  return key;
}

CuvToneMap
cuv_tone_map_plan (
    CuvExecutor *executor, const CuvTonemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvColorModel rgb = { CUV_FAMILY_RGB };
  const CuvSampleType floats = cuv_sample_type (CUV_F32), from = src->planes[0].type,
                      to = dst->planes[0].type;
  const CuvColorMatrix direct =
      cuv_color_matrix (&params->from, from, &params->to, to, src->has_alpha && dst->has_alpha);
  const Matrix gamut = product (inverse (to_cones (&BT709)), to_cones (&params->primaries));
  const Key key = key_of (params, dst);
  CuvToneMap map = {
    .decode = cuv_color_matrix (&params->from, from, &rgb, floats, false),
    .encode = cuv_color_matrix (&rgb, floats, &params->to, to, false),
    .hlg = params->transfer == CUV_TRANSFER_HLG,
    .nearest_chroma = params->nearest_chroma,
    .tables = cuv_table (executor, fill_tables, &key, sizeof key, sizeof (CuvToneTables)),
  };

  map.decode.weight[CUV_ALPHA][CUV_ALPHA] = direct.weight[CUV_ALPHA][CUV_ALPHA];
  map.decode.offset[CUV_ALPHA] = direct.offset[CUV_ALPHA];
  for (int c = 0; c < 3; c++) {
    map.decode.offset[c] -= BLACK_MARGIN;
    for (int k = 0; k < 3; k++)
      map.gamut[c][k] = (float) gamut.m[c][k];
  }
  if (map.hlg) {
    map.hlg_power = (float) (hlg_system_gamma (params->source_peak) - 1);
    map.hlg_stops = (float) log2 (params->source_peak / key.white);
  }
  return map;
}
