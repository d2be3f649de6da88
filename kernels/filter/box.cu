/* The box filter, as operations for box_sum.cuh. */
#include "kernels/filter/box.h"
#include "kernels/filter/box_sum.cuh"

namespace {

/* A row is padded to whole groups of any of these sizes. */
template <int C, int PIXELS = (C > 2 ? 4 : 16 / C)> struct OfBytes : box::ByteTerms<C, PIXELS> {
  CuvPlane dst;
  box::ByteMean mean;

  template <class Extra, class SumAt>
  __device__ void finish (int x, int y, const Extra &, SumAt sum_at) const
  {
    box::Bytes<PIXELS * C> result;
    int means[PIXELS * C];

    mean.take (means, [&] (int i) { return sum_at (i / C, i % C); });
#pragma unroll
    for (int i = 0; i < PIXELS * C; i += 4)
      result.word[i / 4] = pack_bytes (means[i], means[i + 1], means[i + 2], means[i + 3]);
    *(decltype (result) *) (cuv_plane_row (&dst, y) + x * C) = result;
  }
};

/* Rounds half to even. */
__device__ __noinline__ int64_t
divide (int64_t sum, int count)
{
  const uint64_t size = llabs (sum), whole = size / count;
  const int64_t rounded = whole + (2 * (size - whole * count) + whole % 2 > count);

  return sum < 0 ? -rounded : rounded;
}

/* A layer of the grid takes a slot. The second term of floats counts those that are not finite. */
template <bool FLOATS> struct OfAny : box::Terms<uint64_t, 4, 1 + FLOATS> {
  static constexpr int PIXELS = 4, THREADS = 768;
  using Group = box::Samples<PIXELS>;

  CuvPlane dst;
  int count;
  const float *found_unit;
  float unit, inverse_unit;

  __device__ void start ()
  {
    unit = FLOATS ? *found_unit : 1;
    inverse_unit = 1 / unit;
  }

  __device__ Group load (const uint8_t *at) const { return Group::load (dst, at, blockIdx.z); }

  __device__ uint64_t add (uint64_t sum, const Group &group, int pixel, int term, int sign) const
  {
    const float real = __int_as_float (group.value[pixel]);

    return box::add_signed<uint64_t> (sum,
        !FLOATS  ? group.value[pixel] :
            term ? !isfinite (real) :
                   cuv_box_fixed (real, inverse_unit, CUV_BOX_FLOAT_BITS),
        sign);
  }

  template <class Extra, class SumAt>
  __device__ void finish (int x, int y, const Extra &, SumAt sum_at) const
  {
    constexpr float FIXED_STEP = 1.f / (1LL << CUV_BOX_FLOAT_BITS);
    uint8_t *row = cuv_plane_row (&dst, y);

#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
      const int i = (x + pixel) * dst.slots + blockIdx.z;
      const int64_t sum = sum_at (pixel, 0);

      if constexpr (FLOATS)
        ((float *) row)[i] = sum_at (pixel, 1) ? NAN : divide (sum, count) * FIXED_STEP * unit;
      else if (dst.type.depth == CUV_U16)
        cuv_sample_set_integer (dst.type, row, i, cuv_box_mean (sum, sum, count, 1.f / count));
      else
        cuv_sample_set_integer (dst.type, row, i, divide (sum, count));
    }
  }
};

} // namespace

void
cuv_box_gpu (CuvExecutor *executor, const CuvBoxJob *job)
{
  const CuvBoxSum &sum = job->sum;

  if (job->dst.type.depth == CUV_U8) {
    dispatch<1, 2, 3, 4> (job->dst.slots, [&] (auto slots) {
      box::run (executor, "average boxes of bytes", sum,
          OfBytes<decltype (slots)::value>{ {}, job->dst, box::ByteMean::of (sum.window) });
    });
    return;
  }
  dispatch<false, true> (job->unit != nullptr, [&] (auto floats) {
    box::run (executor, generic (executor, "average boxes"), sum,
        OfAny<decltype (floats)::value>{
            {}, job->dst, sum.window.width * sum.window.height, job->unit },
        job->dst.slots);
  });
}
