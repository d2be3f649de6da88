/* The value of a plane between its samples, in double. Pixel centres lie at integers. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_METHOD_BILINEAR,
  CUV_METHOD_NEAREST,
  CUV_METHOD_BICUBIC,
  CUV_METHOD_AREA,    /* for cuv_resize() alone */
  CUV_METHOD_LANCZOS, /* likewise */
} CuvMethod;

enum {
  CUV_METHOD_MAX_TAPS = 4,
  CUV_FAR_AWAY = 1 << 30, /* positions are clamped to this */
};

typedef struct {
  double x, y;
} CuvPoint;

/* A plane, and how to read it anywhere. */
typedef struct {
  CuvPlane plane;
  CuvMethod method;
  CuvPlaneBorder border;
  uint32_t border_word; /* the border's value as it is stored, if a pixel fits in a word */
  float border_floats[CUV_MAX_INTERLEAVED]; /* the same for each slot, for sums in floats */
} CuvSampler;

CuvSampler cuv_sampler (const CuvPlane *plane, CuvMethod method, const CuvBorder *border);

/* The CPU path of cuv_interpolate(), for @count adjacent pixels of @out. */
void cuv_interpolate_row (const CuvSampler *src, const CuvPoint *at, int count, uint8_t *out);

/* OpenCV's cubic, with a = -0.75, at a distance from 0 to 1 and from 1 to 2. */
#define CUV_CUBIC_NEAR(d) ((1.25f * (d) -2.25f) * (d) * (d) + 1)
#define CUV_CUBIC_FAR(d) (((-0.75f * (d) + 3.75f) * (d) -6) * (d) + 3)

CUV_INLINE int
cuv_method_taps (CuvMethod method)
{
  return method == CUV_METHOD_NEAREST ? 1 : method == CUV_METHOD_BILINEAR ? 2 : 4;
}

/* Writes the @index and @weight of each tap around @position, along an axis of @size samples. An
 * index of -1 means the border's constant. */
CUV_INLINE void
cuv_method_axis (
    CuvMethod method, CuvBorderMode border, double position, int size, int *index, double *weight)
{
  position = position < -CUV_FAR_AWAY ? -CUV_FAR_AWAY : position;
  position = position > CUV_FAR_AWAY ? CUV_FAR_AWAY : position;
  position += method == CUV_METHOD_NEAREST ? 0.5 : 0;

  const int truncated = (int) position, whole = truncated - (truncated > position);
  const double f = position - whole;

  if (method == CUV_METHOD_BICUBIC) {
    weight[0] = CUV_CUBIC_FAR (1 + f);
    weight[1] = CUV_CUBIC_NEAR (f);
    weight[2] = CUV_CUBIC_NEAR (1 - f);
    weight[3] = CUV_CUBIC_FAR (2 - f);
  } else {
    weight[0] = method == CUV_METHOD_NEAREST ? 1 : 1 - f;
    weight[1] = f;
  }
  for (int t = 0; t < cuv_method_taps (method); t++)
    index[t] = cuv_border_index (border, whole + t - (method == CUV_METHOD_BICUBIC), size);
}

/* Inlined with a constant @method, its loops unroll. */
CUV_INLINE void
cuv_interpolate_by (const CuvSampler *sampler, CuvMethod method, double x, double y, uint8_t *out)
{
  const CuvPlane *src = &sampler->plane;
  const CuvPlaneBorder *border = &sampler->border;
  const bool lost = x != x || y != y;
  const CuvBorderMode mode = lost ? CUV_BORDER_CONSTANT : border->mode;
  int columns[CUV_METHOD_MAX_TAPS] = { 0 }, rows[CUV_METHOD_MAX_TAPS] = { 0 };
  double across[CUV_METHOD_MAX_TAPS] = { 0 }, down[CUV_METHOD_MAX_TAPS] = { 0 };

  cuv_method_axis (method, mode, lost ? -CUV_METHOD_MAX_TAPS : x, src->width, columns, across);
  cuv_method_axis (method, mode, lost ? -CUV_METHOD_MAX_TAPS : y, src->height, rows, down);

  for (int slot = 0; slot < src->slots; slot++) {
    double sum = 0;

    for (int j = 0; j < cuv_method_taps (method); j++) {
      double line = 0;

      for (int i = 0; i < cuv_method_taps (method); i++)
        line += across[i] *
            ((columns[i] | rows[j]) < 0 ? border->value[slot] :
                                          cuv_sample_get (src->type, cuv_plane_row (src, rows[j]),
                                              columns[i] * src->slots + slot));
      sum += down[j] * line;
    }
    cuv_sample_set (src->type, out, slot, sum);
  }
}

/* Writes one pixel to @out. A position that is NaN gives the border's value. */
CUV_INLINE void
cuv_interpolate (const CuvSampler *src, double x, double y, uint8_t *out)
{
  if (src->method == CUV_METHOD_BILINEAR)
    cuv_interpolate_by (src, CUV_METHOD_BILINEAR, x, y, out);
  else if (src->method == CUV_METHOD_NEAREST)
    cuv_interpolate_by (src, CUV_METHOD_NEAREST, x, y, out);
  else
    cuv_interpolate_by (src, CUV_METHOD_BICUBIC, x, y, out);
}

CUV_END_DECLS
