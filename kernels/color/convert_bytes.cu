/* The instances of patch.cuh for conversions of 8 bits that a matrix makes, and for mosaics. */
#include "kernels/color/patch.cuh"

using namespace patch;

bool
cuv_convert_bytes_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  if (!is_covered (conversion, src, dst))
    return false;

  const Job job = plan (conversion, src, dst);
  Kernel kernel = nullptr;
  dispatch<Layout::GRAY, Layout::PACKED3, Layout::PACKED4, Layout::PLANAR, Layout::CHROMA_PAIRS,
      Layout::CHROMA_PLANES, Layout::MOSAIC8, Layout::MOSAIC16> (job.src.layout, [&] (auto layout) {
    dispatch<Result::GRAY, Result::FULL, Result::SUBSAMPLED> (result_of (job), [&] (auto kind) {
      kernel = convert_patches<decltype (layout)::value, decltype (kind)::value>;
    });
  });
  return launch_patches (executor, kernel, job);
}
