/* Sums over a window that slides across a plane, at a cost that does not grow with the window.
 *
 * An operation says which terms each pixel adds to the sums, and what becomes of each window's
 * sums. On the CPU it does that with a CuvBoxTerms, and on the GPU with a struct that box_sum.cuh
 * describes. box_moments.h is such an operation, ready made: the sums of samples and of squares.
 *
 * Sums are integers of 32 or 64 bits, which wrap. So a term can be taken out again exactly, and a
 * sum that fits is the same on both backends. Floats enter in fixed point. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

#include <float.h>
#include <string.h>

CUV_BEGIN_DECLS

enum { CUV_BOX_MAX_SIZE = 1531 };

typedef struct {
  int width, height; /* up to CUV_BOX_MAX_SIZE */
  int left, top;     /* how many of its columns and rows lie before the pixel that it belongs to */
} CuvBoxWindow;

typedef struct {
  CuvPlane src;
  CuvBoxWindow window;
  int width, height; /* the pixels of @src, from its corner, that get a result */
  CuvPlaneBorder border;
} CuvBoxSum;

/* The sums for every pixel of @src. An even window has one more pixel before than after. */
static inline CuvBoxSum
cuv_box_sum_around (const CuvPlane *src, int width, int height, CuvPlaneBorder border)
{
  const CuvBoxSum sum = { *src, { width, height, width / 2, height / 2 }, src->width, src->height,
    border };

  return sum;
}

/* Rows of sums on the CPU, each of uint32_t or each of uint64_t. */
typedef struct {
  uint8_t *data;
  size_t pitch;
} CuvBoxLines;

CUV_INLINE void *
cuv_box_line (CuvBoxLines lines, int index)
{
  return lines.data + index * lines.pitch;
}

/* A pixel has `slots` adjacent terms in each of `lines` lines. */
typedef struct {
  int lines, slots;
  bool wide; /* sums have 64 bits */
  /* Adds @weight times the terms of each of the @count pixels in @row to @columns. */
  void (*add) (const void *data, const uint8_t *row, int count, int weight, CuvBoxLines columns);
  /* Makes row @y of the result. It may overwrite @sums. */
  void (*finish) (const void *data, int y, CuvBoxLines sums);
  const void *data;
} CuvBoxTerms;

void cuv_box_sum_cpu (CuvExecutor *executor, const CuvBoxSum *sum, const CuvBoxTerms *terms);

/* The unit for floats in fixed point: a power of two that is more than half the size of each finite
 * sample of the f32 @image, and of @least. It lies in scratch memory, so on the GPU only kernels
 * can read it. Returns NULL on failure. */
const float *cuv_box_find_unit (CuvExecutor *executor, const CuvImage *image, float least);

/* @value in fixed point, rounded, where a unit is 2^@bits. NaN and infinity count as 0. */
CUV_INLINE int64_t
cuv_box_fixed (float value, float inverse_unit, int bits)
{
#ifdef __CUDA_ARCH__
  const float scaled = fabsf (value) <= FLT_MAX ? value * inverse_unit * (float) (1LL << bits) : 0;

  return (int64_t) rintf (scaled);
#else
  /* This vectorises. Added to 1.5 × 2^52, a double's low bits are the nearest integer. */
  const uint64_t bits_of_zero = 0x4338000000000000;
  const double sum = (double) value * inverse_unit * (double) (1LL << bits) + 0x1.8p52;
  uint64_t stored;

  memcpy (&stored, &sum, sizeof stored);
  return (int64_t) (stored - bits_of_zero) & -(int64_t) (fabsf (value) <= FLT_MAX);
#endif
}

/* The mean of @count unsigned samples of up to 16 bits, rounded half to even. It takes their sum
 * as a float, which gives an estimate, and that sum's low bits, which correct the estimate. */
CUV_INLINE int32_t
cuv_box_mean (float sum, uint32_t low_bits, int32_t count, float inverse_count)
{
  const int32_t near = (int32_t) (sum * inverse_count + 0.5F); // NOLINT(*-incorrect-roundings)
  const int32_t twice_rest = 2 * (int32_t) (low_bits - (uint32_t) near * count), odd = near & 1;

  return near + (twice_rest + odd > count) - (twice_rest - odd < -count);
}

/* Private to the operation. */

/* The bits of the largest power of two that is at most the size of the float with @bits, or 0 if
 * that is not a normal number. */
CUV_INLINE uint32_t
cuv_box_unit_bits (uint32_t bits)
{
  const uint32_t exponent = 0x7f800000;

  return (bits & exponent) == exponent ? 0 : bits & exponent;
}

/* Writes a pixel of the constant border. */
static inline void
cuv_box_border_pixel (const CuvBoxSum *sum, uint8_t *pixel)
{
  for (int slot = 0; slot < sum->src.slots; slot++)
    cuv_sample_set (sum->src.type, pixel, slot, sum->border.value[slot]);
}

void cuv_box_find_unit_gpu (
    CuvExecutor *executor, const CuvImage *image, uint32_t least, uint32_t *unit);

CUV_END_DECLS
