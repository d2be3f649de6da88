#include "kernels/color/model.h"

#include "kernels/color/spaces.h"

static const double BT601_KR = 0.299, BT601_KB = 0.114;

/* Below this, a weight is what rounding left of terms that cancel. */
static const double NEGLIGIBLE = 1e-12;

typedef struct {
  double m[3][3];
} Matrix;

/* code = zero + span × signal, where the signal runs from 0 to 1, or for chroma from -0.5 to
 * 0.5. */
typedef struct {
  double zero, span;
} Coding;

static Coding
coding_of (const CuvColorModel *model, CuvSampleType type, int channel)
{
  const bool chroma = (model->family == CUV_FAMILY_YUV || model->family == CUV_FAMILY_YCRCB) &&
      channel > 0 && channel < CUV_ALPHA;

  if (type.depth == CUV_F32 || cuv_family_is_curved (model->family))
    return (Coding){ chroma ? 0.5 : 0, 1 };

  const double unit = 1 << (type.bits - 8), highest = (1 << type.bits) - 1;
  if (!model->limited_range || channel == CUV_ALPHA)
    return (Coding){ chroma ? 128 * unit : 0, highest };
  return chroma ? (Coding){ 128 * unit, 224 * unit } : (Coding){ 16 * unit, 219 * unit };
}

/* YCrCb has OpenCV's factors of three digits, which are not quite each other's inverse. */
static Matrix
to_rgb (const CuvColorModel *model)
{
  const double kr = model->kr, kb = model->kb, kg = 1 - kr - kb;

  switch (model->family) {
  case CUV_FAMILY_GRAY:
    return (Matrix){ { { 1 }, { 1 }, { 1 } } };
  case CUV_FAMILY_YUV:
    return (Matrix){ {
        { 1, 0, 2 * (1 - kr) },
        { 1, -2 * kb * (1 - kb) / kg, -2 * kr * (1 - kr) / kg },
        { 1, 2 * (1 - kb), 0 },
    } };
  case CUV_FAMILY_YCRCB:
    return (Matrix){ { { 1, 1.403, 0 }, { 1, -0.714, -0.344 }, { 1, 0, 1.773 } } };
  case CUV_FAMILY_XYZ:
    return (Matrix){ CUV_XYZ_TO_RGB };
  default:
    return (Matrix){ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
  }
}

static Matrix
from_rgb (const CuvColorModel *model)
{
  const bool yuv = model->family == CUV_FAMILY_YUV;
  const double kr = yuv ? model->kr : BT601_KR, kb = yuv ? model->kb : BT601_KB, kg = 1 - kr - kb;

  switch (model->family) {
  case CUV_FAMILY_GRAY:
    return (Matrix){ { { kr, kg, kb } } };
  case CUV_FAMILY_YUV:
    return (Matrix){ {
        { kr, kg, kb },
        { -kr / (2 * (1 - kb)), -kg / (2 * (1 - kb)), 0.5 },
        { 0.5, -kg / (2 * (1 - kr)), -kb / (2 * (1 - kr)) },
    } };
  case CUV_FAMILY_YCRCB:
    return (Matrix){ {
        { kr, kg, kb },
        { 0.713 * (1 - kr), -0.713 * kg, -0.713 * kb },
        { -0.564 * kr, -0.564 * kg, 0.564 * (1 - kb) },
    } };
  case CUV_FAMILY_XYZ:
    return (Matrix){ CUV_RGB_TO_XYZ };
  default:
    return to_rgb (model);
  }
}

CuvColorMatrix
cuv_color_matrix (const CuvColorModel *from, CuvSampleType from_type, const CuvColorModel *to,
    CuvSampleType to_type, bool alpha)
{
  const Matrix decode = to_rgb (from), encode = from_rgb (to);
  const double opaque = coding_of (to, to_type, CUV_ALPHA).span;
  CuvColorMatrix matrix = { 0 };

  for (int c = 0; c < 3; c++) {
    const Coding out = coding_of (to, to_type, c);
    double offset = out.zero;

    for (int k = 0; k < 3; k++) {
      const Coding in = coding_of (from, from_type, k);
      double weight = 0;

      for (int i = 0; i < 3; i++)
        weight += encode.m[c][i] * decode.m[i][k];
      weight = fabs (weight) < NEGLIGIBLE ? 0 : weight * out.span / in.span;
      matrix.weight[c][k] = (float) weight;
      offset -= weight * in.zero;
    }
    matrix.offset[c] = (float) offset;
  }

  if (alpha)
    matrix.weight[CUV_ALPHA][CUV_ALPHA] =
        (float) (opaque / coding_of (from, from_type, CUV_ALPHA).span);
  else
    matrix.offset[CUV_ALPHA] = (float) opaque;
  return matrix;
}
