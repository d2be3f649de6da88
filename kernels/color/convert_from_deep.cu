/* The instances of patch.cuh from YUV of 10 or 12 bits to 8 bits. */
#include "kernels/color/patch.cuh"

using namespace patch;

bool
cuv_convert_from_deep_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst)
{
  if (!is_covered (conversion, src, dst))
    return false;

  const Job job = plan (conversion, src, dst);
  Kernel kernel = nullptr;
  dispatch<Layout::DEEP_PLANAR, Layout::DEEP_PAIRS, Layout::DEEP_PLANES> (
      job.src.layout, [&] (auto layout) {
        dispatch<Result::GRAY, Result::FULL, Result::SUBSAMPLED> (result_of (job), [&] (auto kind) {
          kernel = convert_patches<decltype (layout)::value, decltype (kind)::value>;
        });
      });
  return launch_patches (executor, kernel, job);
}
