/* Pointwise arithmetic: each result comes from one sample of an image and the matching sample of an
 * operand. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/real.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_OP_ADD,
  CUV_OP_SUBTRACT,
  CUV_OP_MULTIPLY,
  CUV_OP_DIVIDE, /* division by 0 gives 0 if input and result are integers */
  CUV_OP_ABSDIFF,
  CUV_OP_MIN,
  CUV_OP_MAX,

  /* These give 255 or 0. */
  CUV_OP_GT,
  CUV_OP_GE,
  CUV_OP_LT,
  CUV_OP_LE,
  CUV_OP_EQ,
  CUV_OP_NE,

  /* These take no operand. The logarithm and the root are of the absolute value. */
  CUV_OP_EXP,
  CUV_OP_LOG,
  CUV_OP_SQRT,
  CUV_OP_ABS,

  /* These work on the bits of code values. The result has the input's type, and is not scaled. */
  CUV_OP_AND,
  CUV_OP_OR,
  CUV_OP_XOR,
  CUV_OP_NOT,
  CUV_OP_COPY, /* the result is the operand */
} CuvSampleOp;

typedef struct {
  CuvSampleOp operation;
  /* An image with the planes, slots and type of the input, or NULL to use `values`. */
  const CuvImage *operand;
  /* A scalar for each channel. An operation on bits rounds and saturates them first. */
  double values[CUV_MAX_CHANNELS];
  double scale;    /* multiplies the result, so 1 leaves it unchanged */
  bool keep_alpha; /* copy the input's alpha; by default it is computed too */
} CuvArithmeticParams;

/* @dst has the planes and slots of @src. Neither is of f16 or f64. Integer results are exact if a
 * float holds the scalars, and else within 1. */
void cuv_arithmetic (CuvExecutor *executor, const CuvArithmeticParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvSampleOp operation;
  CuvPlane src, operand, dst; /* with no data in the operand, the values take its place */
  double values[CUV_MAX_INTERLEAVED], scale;
  int kept_slot; /* the slot that is copied from the input, or -1 */
  bool whole;    /* input and result are integers */
} CuvArithmeticJob;

void cuv_arithmetic_gpu (CuvExecutor *executor, const CuvArithmeticJob *job);

CUV_END_DECLS

/* @a / @b for integer samples, or 0 if @b is 0. In floats it multiplies by the reciprocal and
 * corrects once, which makes a tie exact at a third of the cost of IEEE division. */
CUV_FORMULA Real
cuv_whole_quotient (Real a, Real b)
{
  Real quotient;

  if (sizeof (Real) == sizeof (float)) {
    const Real inverse = cuv_reciprocal (b), estimate = a * inverse;

    quotient = fma (fma (-estimate, b, a), inverse, estimate);
  } else {
    quotient = a / b;
  }
  return b == 0 ? 0 : quotient;
}

CUV_FORMULA Real
cuv_operate (CuvSampleOp operation, Real a, Real b, Real scale, bool whole)
{
  switch (operation) {
  case CUV_OP_ADD:
    return (a + b) * scale;
  case CUV_OP_SUBTRACT:
    return (a - b) * scale;
  case CUV_OP_MULTIPLY:
    return a * b * scale;
  case CUV_OP_DIVIDE:
    return whole ? cuv_whole_quotient (a * scale, b) : a * scale / b;
  case CUV_OP_ABSDIFF:
    return fabs (a - b) * scale;
  case CUV_OP_MIN:
    return (a < b || b != b ? a : b) * scale;
  case CUV_OP_MAX:
    return (a > b || b != b ? a : b) * scale;
  case CUV_OP_GT:
    return a > b ? (Real) UINT8_MAX : 0;
  case CUV_OP_GE:
    return a >= b ? (Real) UINT8_MAX : 0;
  case CUV_OP_LT:
    return a < b ? (Real) UINT8_MAX : 0;
  case CUV_OP_LE:
    return a <= b ? (Real) UINT8_MAX : 0;
  case CUV_OP_EQ:
    return a == b ? (Real) UINT8_MAX : 0;
  case CUV_OP_NE:
    return a != b ? (Real) UINT8_MAX : 0;
  case CUV_OP_EXP:
    return exp (a) * scale;
  case CUV_OP_LOG:
    return log (fabs (a)) * scale;
  case CUV_OP_SQRT:
    return sqrt (fabs (a)) * scale;
  default:
    return fabs (a) * scale;
  }
}

CUV_INLINE void
cuv_arithmetic_at (const CuvArithmeticJob *job, int i, int y)
{
  const int slot = i % job->src.slots;
  const double a = cuv_sample_get (job->src.type, cuv_plane_row (&job->src, y), i);
  const double b = job->operand.data ?
      cuv_sample_get (job->operand.type, cuv_plane_row (&job->operand, y), i) :
      job->values[slot];

  cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), i,
      slot == job->kept_slot ? a : cuv_operate (job->operation, a, b, job->scale, job->whole));
}
