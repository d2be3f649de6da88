/* The instances of patch.cuh for conversions that a matrix makes. */
#include "kernels/color/patch.cuh"

using namespace patch;

bool
cuv_convert_bytes_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  if (!is_covered (conversion, src, dst))
    return false;

  const Job job = plan (conversion, src, dst);
  dispatch<Layout::GRAY, Layout::PACKED3, Layout::PACKED4, Layout::PLANAR, Layout::CHROMA_PAIRS,
      Layout::CHROMA_PLANES, Layout::MOSAIC8, Layout::MOSAIC16> (job.src.layout, [&] (auto layout) {
    dispatch<Result::GRAY, Result::FULL, Result::SUBSAMPLED> (result_of (job), [&] (auto kind) {
      launch (executor, over_patches (job),
          convert_bytes<decltype (layout)::value, decltype (kind)::value>, job);
    });
  });
  return true;
}
