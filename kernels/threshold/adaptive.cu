/* For 8 bits, a plain mean is compared as box_sum.cuh finds it. Stored means are compared 16 to a
 * thread, which memory bounds. */
#include "kernels/core/each.cuh"
#include "kernels/filter/box_sum.cuh"
#include "kernels/threshold/adaptive.h"

namespace {

/* Marks the pixels from @x on. Each sample's excess is scaled, and saturates to 0 or 255. */
template <int PIXELS, class MeanAt>
__device__ void
mark (const CuvAdaptiveJob &job, int x, int y, const box::Bytes<PIXELS> &samples, MeanAt mean_at)
{
  box::Bytes<PIXELS> marks;
  auto excess = [&] (int i) {
    return __dp4a (samples.word[i / 4], 255u << i % 4 * 8,
        (unsigned) (-255 * mean_at (i) - 255 * (int) job.lead));
  };

#pragma unroll
  for (int i = 0; i < PIXELS; i += 4)
    marks.word[i / 4] = pack_bytes (excess (i), excess (i + 1), excess (i + 2), excess (i + 3)) ^
        job.flip * 0x01010101u;
  *(decltype (marks) *) (cuv_plane_row (&job.dst, y) + x) = marks;
}

template <int PIXELS> struct AboveBox : box::ByteTerms<1, PIXELS> {
  using Extra = box::Bytes<PIXELS>;

  CuvAdaptiveJob job;
  box::ByteMean mean;

  __device__ Extra load_extra (int x, int y) const
  {
    return this->load (cuv_plane_row (&job.src, y) + x);
  }

  template <class SumAt>
  __device__ void finish (int x, int y, const Extra &samples, SumAt sum_at) const
  {
    int means[PIXELS];

    mean.take (means, [&] (int pixel) { return sum_at (pixel, 0); });
    mark (job, x, y, samples, [&] (int pixel) { return means[pixel]; });
  }
};

constexpr int GROUP = 16;

__device__ void
mark_group (const CuvAdaptiveJob *job, int group, int y)
{
  using Group = box::Bytes<GROUP>;
  const Group samples = ((const Group *) cuv_plane_row (&job->src, y))[group],
              means = ((const Group *) cuv_plane_row (&job->means, y))[group];

  mark (*job, group * GROUP, y, samples, [&] (int pixel) { return (int) means[pixel]; });
}

} // namespace

void
cuv_mark_above_box_gpu (CuvExecutor *executor, const CuvAdaptiveJob *job, int size)
{
  const CuvBoxSum sum = cuv_box_sum_around (&job->src, size, size, { CUV_BORDER_REPLICATE });

  box::run (executor, "mark bytes above their boxes", sum,
      AboveBox<GROUP>{ {}, *job, box::ByteMean::of (sum.window) });
}

void
cuv_mark_adaptive_gpu (CuvExecutor *executor, const CuvAdaptiveJob *job)
{
  const CuvPlane &dst = job->dst;

  if (job->src.type.depth == CUV_U8)
    launch_each<mark_group> (executor, "mark bytes above their means", *job,
        cuv_ceil_div (dst.width, GROUP), dst.height);
  else
    launch_each<cuv_mark_adaptive_at> (executor,
        generic (executor, "mark samples above their means"), *job, dst.width, dst.height);
}
