/* Two operations for box_sum.cuh. Writing the sums to memory bounds them. */
#include "kernels/filter/box_moments.h"
#include "kernels/filter/box_sum.cuh"

namespace {

constexpr int GROUP = 4;

/* The first C terms are the samples, and the others their squares. */
template <int C> struct OfBytes : box::Terms<uint32_t, GROUP, 2 * C> {
  static constexpr int WIDEST_WINDOW = CUV_MOMENTS_MAX_SIZE, THREADS = C == 1 ? 768 : 512,
                       BATCH = C == 1 ? 8 : 4;
  using Group = box::Bytes<GROUP * C>;

  CuvBoxMoments moments;

  __device__ Group load (const uint8_t *at) const { return *(const Group *) at; }

  __device__ uint32_t add (uint32_t sum, const Group &group, int pixel, int term, int sign) const
  {
    const int i = pixel * C + term % C;

    return term < C ? group.add_to (sum, i, sign) :
                      box::add_signed (sum, group[i] * group[i], sign);
  }

  template <class Extra, class SumAt>
  __device__ void finish (int x, int y, const Extra &, SumAt sum_at) const
  {
    box::Bytes<sizeof (uint32_t) * GROUP * C> sums, squares;

#pragma unroll
    for (int i = 0; i < GROUP * C; i++) {
      sums.word[i] = sum_at (i / C, i % C);
      squares.word[i] = sum_at (i / C, C + i % C);
    }
    ((decltype (sums) *) cuv_plane_row (&moments.sums, y))[x / GROUP] = sums;
    ((decltype (sums) *) cuv_plane_row (&moments.squares, y))[x / GROUP] = squares;
  }
};

/* A layer of the grid takes a slot. */
struct OfAny : box::Terms<uint64_t, GROUP, 2> {
  static constexpr int WIDEST_WINDOW = CUV_MOMENTS_MAX_SIZE, BATCH = 2;
  using Group = box::Samples<GROUP>;

  CuvPlane src;
  CuvBoxMoments moments;
  const float *unit;
  float inverse_unit;

  __device__ void start () { inverse_unit = unit ? 1 / *unit : 0; }

  __device__ Group load (const uint8_t *at) const { return Group::load (src, at, blockIdx.z); }

  __device__ Sum add (Sum sum, const Group &group, int pixel, int term, int sign) const
  {
    const int32_t stored = group.value[pixel],
                  value = unit ?
        cuv_box_fixed (__int_as_float (stored), inverse_unit, CUV_MOMENTS_FLOAT_BITS) :
        stored;

    return box::add_signed<Sum> (sum, term ? (int64_t) value * value : value, sign);
  }

  template <class SumAt> __device__ void finish (int x, int y, const Extra &, SumAt sum_at) const
  {
#pragma unroll
    for (int pixel = 0; pixel < GROUP; pixel++) {
      const int i = (x + pixel) * src.slots + blockIdx.z;

      ((Sum *) cuv_plane_row (&moments.sums, y))[i] = sum_at (pixel, 0);
      ((Sum *) cuv_plane_row (&moments.squares, y))[i] = sum_at (pixel, 1);
    }
  }
};

} // namespace

void
cuv_box_moments_gpu (CuvExecutor *executor, const CuvMomentsJob *job)
{
  const CuvPlane &src = job->sum.src;

  if (src.type.depth != CUV_U8) {
    box::run (executor, generic (executor, "sum samples and squares"), job->sum,
        OfAny{ {}, src, job->moments, job->unit }, src.slots);
    return;
  }
  dispatch<1, 2, 3, 4> (src.slots, [&] (auto slots) {
    box::run (executor, "sum bytes and squares", job->sum,
        OfBytes<decltype (slots)::value>{ {}, job->moments });
  });
}
