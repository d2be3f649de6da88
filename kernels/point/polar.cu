/* A thread takes a group of four pairs, from two planes or from the two slots of one. Memory bounds
 * it. Floats are too coarse for s32, where a thread takes one pair in double. */
#include "kernels/core/each.cuh"
#include "kernels/point/frame.cuh"
#include "kernels/point/polar.h"

using namespace point;

namespace {

/* atan2() of integers, which need none of its care for extremes. The polynomial is Abramowitz and
 * Stegun's 4.4.49, which is good to 2e-8. */
__device__ float
angle_of_integers (float x, float y)
{
  constexpr float TERMS[] = { 0.0028662257f, -0.0161657367f, 0.0429096138f, -0.0752896400f,
    0.1065626393f, -0.1420889944f, 0.1999355085f, -0.3333314528f, 1 };
  const float across = fabsf (x), up = fabsf (y);
  const float slope = fminf (across, up) * cuv_reciprocal (fmaxf (fmaxf (across, up), 1));
  float angle = 0;

#pragma unroll
  for (const float term : TERMS)
    angle = angle * (slope * slope) + term;
  angle = up > across ? (float) M_PI_2 - angle * slope : angle * slope;
  return copysignf (x < 0 ? (float) M_PI - angle : angle, y);
}

template <int BYTES, CuvPolarOperation OPERATION>
__global__ void
__launch_bounds__ (THREADS) convert_groups (const __grid_constant__ CuvPolarJob job)
{
  await_earlier_kernels ();

  const int group = thread_x (), y = blockIdx.y;
  const bool interleaved = job.in_spacing == 2;
  const Decoder<BYTES> decode (job.in[0].type);
  float results[GROUP][2];

  if (group * GROUP >= job.in[0].width * job.in[0].slots)
    return;

  const auto *row = (const Group<BYTES> *) cuv_plane_row (&job.in[0], y);
  const Group<BYTES> loaded[] = { row[group * job.in_spacing],
    interleaved ? row[2 * group + 1] :
                  ((const Group<BYTES> *) cuv_plane_row (&job.in[1], y))[group] };

#pragma unroll
  for (int i = 0; i < GROUP; i++) {
    const float a = interleaved ? decode (loaded[i / 2], i % 2 * 2) : decode (loaded[0], i),
                b = interleaved ? decode (loaded[i / 2], i % 2 * 2 + 1) : decode (loaded[1], i);

    if constexpr (BYTES < 4 && (OPERATION == CUV_PHASE || OPERATION == CUV_CART_TO_POLAR)) {
      results[i][0] = sqrtf (a * a + b * b);
      results[i][OPERATION != CUV_PHASE] =
          cuv_phase_of_angle (angle_of_integers (a, b), job.degrees);
    } else {
      cuv_polar_of (OPERATION, job.degrees, a, b, results[i]);
    }
    results[i][0] = i == job.kept_slot ? a : results[i][0];
  }

#pragma unroll
  for (int k = 0; k <= (OPERATION >= CUV_CART_TO_POLAR); k++) {
    if (OPERATION >= CUV_CART_TO_POLAR && job.out_spacing == 2)
      ((float4 *) cuv_plane_row (&job.out[0], y))[2 * group + k] = { results[2 * k][0],
        results[2 * k][1], results[2 * k + 1][0], results[2 * k + 1][1] };
    else
      ((float4 *) cuv_plane_row (&job.out[k], y))[group] = { results[0][k], results[1][k],
        results[2][k], results[3][k] };
  }
}

} // namespace

void
cuv_polar_gpu (CuvExecutor *executor, const CuvPolarJob *job)
{
  const CuvPlane &first = job->in[0];

  if (first.type.depth == CUV_S32) {
    launch_each<cuv_polar_at> (executor, generic (executor, "convert pairs"), *job,
        first.width * first.slots, first.height);
    return;
  }
  dispatch<1, 2, 4> (cuv_depth_size (first.type.depth), [&] (auto bytes) {
    constexpr int BYTES = decltype (bytes)::value;

    dispatch<CUV_MAGNITUDE, CUV_MAGNITUDE_SQUARED, CUV_PHASE, CUV_CART_TO_POLAR,
        CUV_POLAR_TO_CART> (job->operation, [&] (auto operation) {
      launch (executor, over_groups ("convert pairs as floats", first, 1),
          convert_groups<BYTES, decltype (operation)::value>, *job);
    });
  });
}
