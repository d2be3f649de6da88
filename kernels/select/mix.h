/* Putting a filter's result where it is selected. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

/* dst = input + (result - input) × weight / 255, in code values, rounded. A weight of 0 gives
 * exactly the input and 255 exactly the result, even if the other image holds NaN or garbage
 * there. */
void cuv_mix (CuvExecutor *executor, const CuvImage *input, const CuvImage *result,
    const CuvWeights *weights, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane input, result, weights, dst;
} CuvMixJob;

/* 255 is odd, so there are no halves to round. */
CUV_INLINE uint32_t
cuv_mix_unsigned (uint32_t input, uint32_t result, uint32_t weight)
{
  return (input * (UINT8_MAX - weight) + result * weight + UINT8_MAX / 2) / UINT8_MAX;
}

CUV_INLINE void
cuv_mix_at (const CuvMixJob *job, int x, int y)
{
  const int weight = cuv_plane_row (&job->weights, y)[x];
  const uint8_t *input = cuv_plane_row (&job->input, y), *result = cuv_plane_row (&job->result, y);
  uint8_t *out = cuv_plane_row (&job->dst, y);

  for (int i = x * job->dst.slots; i < (x + 1) * job->dst.slots; i++) {
    if (job->dst.type.depth <= CUV_U16) {
      cuv_sample_set_integer (job->dst.type, out, i,
          (int32_t) cuv_mix_unsigned (cuv_sample_get_integer (job->input.type, input, i),
              cuv_sample_get_integer (job->result.type, result, i), weight));
    } else {
      const double a = cuv_sample_get (job->input.type, input, i),
                   b = cuv_sample_get (job->result.type, result, i);

      cuv_sample_set (job->dst.type, out, i,
          weight == 0             ? a :
              weight == UINT8_MAX ? b :
                                    a + (b - a) * weight / UINT8_MAX);
    }
  }
}

void cuv_mix_gpu (CuvExecutor *executor, const CuvMixJob *job);

CUV_END_DECLS
