/* A thread packs or unpacks one group of words. The count of 16-bit accesses bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/core/packing.h"

namespace {

template <CuvPackingKind KIND, bool PACKS, bool ALIGNED>
__device__ void
repack_at (const CuvRepacking *job, int x, int y)
{
  if (x >= job->first_whole && x < job->end_whole)
    cuv_repack_group (job, KIND, PACKS, true, ALIGNED, x, y);
  else
    cuv_repack_group (job, KIND, PACKS, false, ALIGNED, x, y);
}

bool
is_aligned (const CuvRepacking &job)
{
  bool aligned = ((uintptr_t) job.words | job.stride) % sizeof (uint32_t) == 0;

  for (const CuvLooseChannel &channel : job.channels)
    aligned &= ((uintptr_t) channel.data | channel.stride) % sizeof (uint16_t) == 0;
  return aligned;
}

} // namespace

void
cuv_repack_gpu (CuvExecutor *executor, const CuvRepacking *job)
{
  dispatch<CUV_PACKED_V210, CUV_PACKED_RGB10A2> (job->kind, [&] (auto kind) {
    dispatch<false, true> (job->packs, [&] (auto packs) {
      dispatch<false, true> (is_aligned (*job), [&] (auto aligned) {
        launch_each<
            repack_at<decltype (kind)::value, decltype (packs)::value, decltype (aligned)::value>> (
            executor, job->packs ? "pack samples" : "unpack samples", *job, job->groups, job->rows);
      });
    });
  });
}
