/* Samples are worked on as floats, in the groups of frame.cuh, and memory bounds it. Where floats
 * are too coarse, a thread makes one sample in double. */
#include "kernels/core/each.cuh"
#include "kernels/point/arithmetic.h"
#include "kernels/point/frame.cuh"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace point;

namespace {

template <int BYTES> constexpr int ROWS = BYTES == 1 ? 8 : 8 / BYTES;

struct Scalars {
  float values[CUV_MAX_INTERLEAVED], scale;
};

/* Only a division depends on whether it is of WHOLE numbers. */
template <int BYTES, CuvSampleOp OPERATION, bool WHOLE>
__global__ void
__launch_bounds__ (THREADS) operate_on_groups (const __grid_constant__ CuvArithmeticJob job,
    const __grid_constant__ Scalars scalars, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  const int group = thread_x (), top = blockIdx.y * ROWS<BYTES>;
  const bool paired = OPERATION < CUV_OP_EXP && job.operand.data;
  const Decoder<BYTES> decode (job.src.type);
  Group<BYTES> first[ROWS<BYTES>], second[ROWS<BYTES>] = {};
  float value[GROUP];
  bool kept[GROUP];

  if (group * GROUP >= job.src.width * job.src.slots)
    return;

  load_groups (first, job.src, group, top);
  if (paired)
    load_groups (second, job.operand, group, top);

#pragma unroll
  for (int i = 0; i < GROUP; i++) {
    const int slot = slot_of (group, i, job.src.slots);

    value[i] = scalars.values[slot];
    kept[i] = slot == job.kept_slot;
  }

#pragma unroll
  for (int r = 0; r < ROWS<BYTES>; r++) {
    float result[GROUP];

#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      const float a = decode (first[r], i), b = paired ? decode (second[r], i) : value[i];
      const float operated = cuv_operate (OPERATION, a, b, scalars.scale, WHOLE);

      result[i] = kept[i] ? a : operated;
    }
    if (top + r < job.dst.height)
      store_group (job.dst.type, cuv_plane_row (&job.dst, top + r), group, result);
  }
}

/* From bytes to bytes, the choices that the above makes for each sample would bound it. */
template <CuvSampleOp OPERATION, bool PAIRED>
__global__ void
__launch_bounds__ (THREADS) operate_on_bytes (const __grid_constant__ CuvArithmeticJob job,
    const __grid_constant__ Scalars scalars, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  const int group = thread_x (), top = blockIdx.y * ROWS<1>;
  const uint32_t kept = job.kept_slot < 0 ? 0 : 0xffu << 8 * job.kept_slot;
  const Decoder<1> decode (job.src.type);
  Group<1> first[ROWS<1>], second[ROWS<1>] = {};

  if (group * GROUP >= job.src.width * job.src.slots)
    return;

  load_groups (first, job.src, group, top);
  if (PAIRED)
    load_groups (second, job.operand, group, top);

  float values[GROUP];
#pragma unroll
  for (int i = 0; i < GROUP; i++)
    values[i] = scalars.values[slot_of (group, i, job.src.slots)];

  uint8_t *out = cuv_plane_row (&job.dst, top) + group * GROUP;
#pragma unroll
  for (int r = 0; r < ROWS<1>; r++, out += job.dst.stride) {
    auto result = [&] (int i) {
      const float b = PAIRED ? decode (second[r], i) : values[i];

      return __float2int_rn (cuv_operate (OPERATION, decode (first[r], i), b, scalars.scale, true));
    };
    const uint32_t word = pack_bytes (result (0), result (1), result (2), result (3));

    if (top + r < job.dst.height)
      *(uint32_t *) out = (word & ~kept) | (first[r].word[0] & kept);
  }
}

bool
is_comparison (CuvSampleOp operation)
{
  return operation >= CUV_OP_GT && operation <= CUV_OP_NE;
}

/* A float that compares with every other as @value does. */
float
threshold (CuvSampleOp operation, double value)
{
  const float near = value;

  if (near == value)
    return near;
  if (operation == CUV_OP_EQ || operation == CUV_OP_NE)
    return NAN;

  const bool down = operation == CUV_OP_GT || operation == CUV_OP_LE;
  return (near < value) == down ? near : nextafterf (near, down ? -INFINITY : INFINITY);
}

/* The largest power of two, up to 1, that divides @value. */
double
unit_of (double value)
{
  return value == 0 ? 1 : std::min (ldexp (1, ilogb (value) + 1 - significant_bits (value)), 1.);
}

/* Whether floats give the exact integer where they hold the scalars, and else come within one. */
bool
suits_floats (const CuvArithmeticJob &job, double value)
{
  const CuvSampleType from = job.src.type, to = job.dst.type;
  const bool product = job.operation == CUV_OP_MULTIPLY || job.operation == CUV_OP_DIVIDE;
  auto moderate = [] (double x) { return x == 0 || (fabs (x) > 0x1p-40 && fabs (x) < 0x1p40); };

  if (from.depth == CUV_S32 || to.depth == CUV_S32)
    return false;
  if (is_comparison (job.operation))
    return true;
  if (!moderate (value) || !moderate (job.scale))
    return false;
  if (cuv_depth_is_float (to.depth))
    return true;
  if (!job.whole || cuv_max (significant_bits (value), significant_bits (job.scale)) > FLT_MANT_DIG)
    return product || fabs (value * job.scale) < 0x1p20;

  /* A quotient that is not a tie must be further from one than a float's error. */
  if (job.operation == CUV_OP_DIVIDE)
    return ldexp (fabs (job.scale), from.bits + 2 - FLT_MANT_DIG) <=
        std::min (unit_of (job.scale), unit_of (value));

  /* A result that does not saturate has room for so many bits after the point. */
  return unit_of (value) * unit_of (job.scale) >= ldexp (1, to.bits - FLT_MANT_DIG);
}

template <int BYTES, int... OPERATIONS>
void
launch_groups (CuvExecutor *executor, const CuvArithmeticJob &job, const Scalars &scalars,
    std::integer_sequence<int, OPERATIONS...>)
{
  dispatch<OPERATIONS...> (job.operation, [&] (auto operation) {
    constexpr CuvSampleOp OPERATION = (CuvSampleOp) decltype (operation)::value;
    constexpr bool WHOLE_DIFFERS = OPERATION == CUV_OP_DIVIDE && BYTES != 4;

    launch_with_passengers (executor,
        over_groups ("operate on samples as floats", job.src, ROWS<BYTES>),
        job.whole ? operate_on_groups<BYTES, OPERATION, WHOLE_DIFFERS> :
                    operate_on_groups<BYTES, OPERATION, false>,
        job, scalars);
  });
}

} // namespace

void
cuv_arithmetic_gpu (CuvExecutor *executor, const CuvArithmeticJob *job)
{
  Scalars scalars = { {}, (float) job->scale };

  for (int slot = 0; slot < job->src.slots; slot++) {
    if (!suits_floats (*job, job->values[slot])) {
      return launch_each<cuv_arithmetic_at> (executor, generic (executor, "operate on samples"),
          *job, job->src.width * job->src.slots, job->src.height);
    }
    scalars.values[slot] = is_comparison (job->operation) ?
        threshold (job->operation, job->values[slot]) :
        (float) job->values[slot];
  }
  if (job->operation <= CUV_OP_DIVIDE && job->src.type.depth == CUV_U8 &&
      job->dst.type.depth == CUV_U8) {
    return dispatch<CUV_OP_ADD, CUV_OP_SUBTRACT, CUV_OP_MULTIPLY, CUV_OP_DIVIDE> (
        job->operation, [&] (auto operation) {
          constexpr CuvSampleOp OPERATION = decltype (operation)::value;

          launch_with_passengers (executor,
              over_groups ("operate on bytes as floats", job->src, ROWS<1>),
              job->operand.data ? operate_on_bytes<OPERATION, true> :
                                  operate_on_bytes<OPERATION, false>,
              *job, scalars);
        });
  }
  dispatch<1, 2, 4> (cuv_depth_size (job->src.type.depth), [&] (auto bytes) {
    launch_groups<decltype (bytes)::value> (
        executor, *job, scalars, std::make_integer_sequence<int, CUV_OP_ABS + 1> ());
  });
}
