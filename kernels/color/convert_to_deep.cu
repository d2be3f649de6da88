/* The instances of patch.cuh that make YUV of 10 or 12 bits. */
#include "kernels/color/patch.cuh"

using namespace patch;

bool
cuv_convert_to_deep_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst)
{
  if (!is_covered (conversion, src, dst))
    return false;

  const Job job = plan (conversion, src, dst);
  Kernel kernel = nullptr;
  dispatch<Layout::PACKED3, Layout::PACKED4, Layout::PLANAR, Layout::CHROMA_PAIRS,
      Layout::CHROMA_PLANES, Layout::DEEP_PLANAR, Layout::DEEP_PAIRS, Layout::DEEP_PLANES> (
      job.src.layout, [&] (auto layout) {
        dispatch<Result::DEEP_FULL, Result::DEEP_SUBSAMPLED> (result_of (job), [&] (auto kind) {
          kernel = convert_patches<decltype (layout)::value, decltype (kind)::value>;
        });
      });
  return launch_patches (executor, kernel, job);
}
