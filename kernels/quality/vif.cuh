/* How VIF's kernels add up their pixels. */
#pragma once

#include "kernels/measure/reduce.cuh"
#include "kernels/quality/vif_job.h"

namespace vif {

/* Blocks add integers, whose sum does not depend on their order. */
constexpr float TALLY_UNITS_PER_BIT = 1 << 16;

struct Tally {
  unsigned long long kept[CUV_VIF_SCALES], total[CUV_VIF_SCALES];
  unsigned arrived;
};

struct Bits {
  float kept, total;

  __device__ Bits operator+ (const Bits &other) const
  {
    return { kept + other.kept, total + other.total };
  }
};

/* The terms of up to 8 pixels, which is as many as a float has the range for. */
struct Product {
  CuvVifTerms all = { 1, 1, 1, 0 };

  __device__ void include (const CuvVifTerms &terms)
  {
    all = { all.source * terms.source, all.signal * terms.signal, all.noise * terms.noise,
      all.flat + terms.flat };
  }

  __device__ Bits bits () const
  {
    return { __log2f (cuv_vif_ratio (all.signal, all.noise)) + all.flat, __log2f (all.source) };
  }
};

/* All threads of the block call this. */
template <int THREADS>
__device__ void
add_to_tally (Tally *tally, int scale, Bits bits)
{
  using Reduce = cub::BlockReduce<Bits, THREADS>;
  __shared__ typename Reduce::TempStorage storage;

  bits = Reduce (storage).Sum (bits);
  if (threadIdx.x == 0) {
    atomicAdd (&tally->kept[scale], __float2ll_rn (bits.kept * TALLY_UNITS_PER_BIT));
    atomicAdd (&tally->total[scale], __float2ll_rn (bits.total * TALLY_UNITS_PER_BIT));
  }
}

bool suits_tensor_cores (const CuvExecutor *executor, const CuvVifJob &job);
void score_on_tensor_cores (CuvExecutor *executor, const CuvVifJob &job, Tally *tally);

} // namespace vif
