/* The instances of patch.cuh between video and interleaved HSV, HLS, Lab or Luv. Memory bounds the
 * first two, and the special function unit, with up to 12 steps a pixel, the others. */
#include "kernels/color/patch.cuh"

using namespace patch;

namespace {

/* From interleaved RGB to Lab or Luv. Each block tabulates the light of the 256 codes, which halves
 * the special function unit's steps. */
template <Layout L, CuvColorFamily TO>
__global__ void
__launch_bounds__ (BLOCK_THREADS) encode_by_table (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  __shared__ float lights[UINT8_MAX + 1];
  const int x = PATCH * thread_x (), y = PATCH * thread_y ();
  /* The matrix scales all channels alike, and at most swaps the first and the last. */
  const bool blue_first = job.weight[0][0] == 0;
  Pixel patch[PATCH][PATCH];

  read_patch<L, STRAIGHT> (job, x < job.width ? x : 0, y, patch);
#pragma unroll
  for (int first = 0; first <= UINT8_MAX; first += BLOCK_THREADS) {
    const int code = first + threadIdx.y * WARP + threadIdx.x;

    lights[code] = cuv_srgb_to_light (
        fmaf (job.weight[1][1], as_tiny (code), job.offset[1]) * (1 / OFFSET_SCALE));
  }
  __syncthreads ();

#pragma unroll
  for (int j = 0; j < PATCH; j++) {
    uint32_t word[PATCH];

#pragma unroll
    for (int i = 0; i < PATCH; i++) {
      auto light = [&] (int k) { return lights[patch[j][i].sample[k]]; };
      const float first = light (0), last = light (2);
      const CuvColor color = cuv_light_to_cie (
          TO, true, blue_first ? last : first, light (1), blue_first ? first : last);

      word[i] =
          pack_bytes (round_code (color.c[0]), round_code (color.c[1]), round_code (color.c[2]), 0);
    }
    if (y + j < job.height)
      write_triples (job, y + j, word);
  }
}

template <CuvColorFamily TO>
Kernel
encoder (const Job &job, CuvColorFamily from)
{
  Kernel kernel = nullptr;

  dispatch<Layout::PACKED3, Layout::PACKED4, Layout::CHROMA_PAIRS, Layout::CHROMA_PLANES> (
      job.src.layout, [&] (auto layout) {
        kernel = convert_patches<decltype (layout)::value, Result::FULL, STRAIGHT, TO>;
      });
  if constexpr (TO == CUV_FAMILY_LAB || TO == CUV_FAMILY_LUV) {
    if (from == CUV_FAMILY_RGB)
      dispatch<Layout::PACKED3, Layout::PACKED4> (job.src.layout,
          [&] (auto layout) { kernel = encode_by_table<decltype (layout)::value, TO>; });
  }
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

        kernel = encodes ? encoder<FAMILY> (job, conversion->from) : decoder<FAMILY> (job);
      });
  return launch_patches (executor, kernel, job);
}
