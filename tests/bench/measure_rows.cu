#include "kernels/measure/histogram.h"
#include "kernels/measure/similarity.h"
#include "kernels/measure/sums.h"
#include "tests/bench/rows.cuh"

namespace {

template <class Result>
Result *
results_of (CuvExecutor *executor)
{
  return (Result *) cuv_results (executor, RESULT_BYTES);
}

Row
histogram (
    const std::string &name, const char *format, std::vector<NppWay> npp = {}, bool flat = false)
{
  Row row = { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvHistogramParams params = { 256, 0, exp2 (f.in.planes[0].type.bits) };
      cuv_histogram (executor, &params, &f.in, nullptr, results_of<uint32_t> (executor));
    },
    npp };

  row.content = flat ? Content::FLAT : Content::NOISE;
  row.figure = [] (const void *results) { return ((const uint32_t *) results)[100]; };
  return row;
}

Row
stats (const std::string &name, const char *format, std::vector<NppWay> npp = {})
{
  Row row = { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      cuv_stats (executor, &f.in, nullptr, results_of<CuvStats> (executor));
    },
    npp };

  row.figure = [] (const void *results) {
    return cuv_moments_variance (
        &((const CuvStats *) results)->moments, ((const CuvStats *) results)->count);
  };
  return row;
}

/* One kernel serves q, PSNR and the norms. */
Row
pair_sums (const std::string &name, const char *format, std::vector<NppWay> npp = {})
{
  Row row = { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      cuv_pair_sums (executor, &f.in, &f.second, nullptr, results_of<CuvPairSums> (executor));
    },
    npp, 2 };

  row.figure = [] (const void *results) {
    return ((const CuvPairSums *) results)->squared *
        cuv_pair_quality_index ((const CuvPairSums *) results);
  };
  return row;
}

Row
similarity (const std::string &name, const char *format, CuvSimilarityWindow window)
{
  Row row = { name, format, nullptr,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvSampleType type = f.in.planes[0].type;
      const CuvSimilarityParams params = { window,
        type.depth == CUV_F32 ? UINT8_MAX : exp2 (type.bits) - 1 };
      cuv_similarity (
          executor, &params, &f.in, &f.second, nullptr, results_of<CuvScoreSum> (executor));
    },
    {}, 2 };

  row.figure = [] (const void *results) {
    return 0.1 + ((const CuvScoreSum *) results)->sum / ((const CuvScoreSum *) results)->count;
  };
  return row;
}

/* Random bits would be floats of every size. */
Row
of_photograph (Row row)
{
  row.content = Content::PHOTOGRAPH;
  return row;
}

} // namespace

std::vector<Row>
measure_rows ()
{
  const NppWay even_bins = [] (const NppCall &c) {
    return nppiHistogramEven_8u_C1R_Ctx (
        c.in, c.in_step, c.size, (Npp32s *) c.spare[1], 257, 0, 256, c.spare[0], c.context);
  };
  const NppWay mean_and_deviation = [] (const NppCall &c) {
    return nppiMean_StdDev_8u_C1R_Ctx (c.in, c.in_step, c.size, c.spare[0], (Npp64f *) c.spare[1],
        (Npp64f *) c.spare[1] + 1, c.context);
  };
  const NppWay norm = [] (const NppCall &c) {
    return nppiNormDiff_L2_8u_C1R_Ctx (c.in, c.in_step, c.frames.second.planes[0].data, c.in_step,
        c.size, (Npp64f *) c.spare[1], c.spare[0], c.context);
  };
  const NppWay quality_index = [] (const NppCall &c) {
    return nppiQualityIndex_8u32f_C1R_Ctx (c.in, c.in_step, c.frames.second.planes[0].data,
        c.in_step, c.size, (Npp32f *) c.spare[1], c.spare[0], c.context);
  };

  return {
    histogram ("Histogram GRAY8, random", "GRAY8", { even_bins }),
    histogram ("Histogram GRAY8, flat", "GRAY8", { even_bins }, true),
    histogram ("Histogram NV12", "NV12"),
    histogram ("Histogram P010", "P010_10LE"),
    stats ("All statistics GRAY8, against mean and deviation", "GRAY8", { mean_and_deviation }),
    stats ("All statistics RGBA", "RGBA"),
    stats ("All statistics NV12", "NV12"),
    stats ("All statistics P010", "P010_10LE"),
    of_photograph (stats ("All statistics f32", "f32x1")),
    pair_sums ("Norms of a difference GRAY8", "GRAY8", { norm }),
    pair_sums ("Quality index q GRAY8", "GRAY8", { quality_index }),
    pair_sums ("Quality index q NV12", "NV12"),
    pair_sums ("Quality index q P010", "P010_10LE"),
    of_photograph (pair_sums ("Quality index q f32", "f32x1")),
    similarity ("SSIM GRAY8", "GRAY8", CUV_WINDOW_SSIM),
    similarity ("SSIM NV12", "NV12", CUV_WINDOW_SSIM),
    similarity ("SSIM P010", "P010_10LE", CUV_WINDOW_SSIM),
    similarity ("SSIM GRAY16", "GRAY16_LE", CUV_WINDOW_SSIM),
    of_photograph (similarity ("SSIM f32", "f32x1", CUV_WINDOW_SSIM)),
    similarity ("UQI GRAY8", "GRAY8", CUV_WINDOW_UQI),
    similarity ("UQI GRAY16", "GRAY16_LE", CUV_WINDOW_UQI),
  };
}
