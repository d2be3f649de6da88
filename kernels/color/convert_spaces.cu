/* The instances of patch.cuh between video and interleaved HSV, HLS, Lab or Luv. Memory bounds the
 * first two, and the special function unit, with up to 12 steps a pixel, the others. */
#include "kernels/color/patch.cuh"

using namespace patch;

namespace {

template <CuvColorFamily TO>
Kernel
encoder (const Job &job)
{
  Kernel kernel = nullptr;

  dispatch<Layout::PACKED3, Layout::PACKED4, Layout::CHROMA_PAIRS, Layout::CHROMA_PLANES> (
      job.src.layout, [&] (auto layout) {
        kernel = convert_patches<decltype (layout)::value, Result::FULL, STRAIGHT, TO>;
      });
  return job.dst.layout == Layout::PACKED3 ? kernel : nullptr;
}

template <CuvColorFamily FROM>
Kernel
decoder (const Job &job)
{
  Kernel kernel = nullptr;

  dispatch<Result::FULL, Result::SUBSAMPLED> (result_of (job),
      [&] (auto kind) { kernel = convert_patches<Layout::PACKED3, decltype (kind)::value, FROM>; });
  return job.src.layout == Layout::PACKED3 ? kernel : nullptr;
}

} // namespace

bool
cuv_convert_spaces_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  const bool encodes = cuv_family_is_curved (conversion->to);

  if (!is_covered (conversion, src, dst) || encodes == cuv_family_is_curved (conversion->from))
    return false;

  const Job job = plan (conversion, src, dst);
  Kernel kernel = nullptr;
  dispatch<CUV_FAMILY_HSV, CUV_FAMILY_HLS, CUV_FAMILY_LAB, CUV_FAMILY_LUV> (
      encodes ? conversion->to : conversion->from, [&] (auto family) {
        constexpr CuvColorFamily FAMILY = decltype (family)::value;

        kernel = encodes ? encoder<FAMILY> (job) : decoder<FAMILY> (job);
      });
  return launch_patches (executor, kernel, job);
}
