#include "kernels/measure/histogram.h"
#include "kernels/measure/similarity.h"
#include "kernels/measure/sums.h"
#include "tests/bench/rows.cuh"

#include <numeric>

namespace {

constexpr int BINS = 256, CHECKED_BIN = 77; /* which a flat frame fills */

template <class Result>
Result *
results_of (CuvExecutor *executor)
{
  return (Result *) cuv_results (executor, RESULT_BYTES);
}

bool
is_real (const CuvPlane &plane)
{
  return plane.type.depth == CUV_F32;
}

/* NPP has no even bins for floats, so it gets a list of edges. */
int
npp_histogram (const NppCall &c)
{
  static const Uploaded<Npp32f> edges ([] {
    std::vector<Npp32f> each (BINS + 1);

    std::iota (each.begin (), each.end (), 0.f);
    return each;
  }());

  if (is_real (c.plane))
    return nppiHistogramRange_32f_C1R_Ctx (
        c.in, c.in_step, c.size, c.out, edges.get (), BINS + 1, c.spare[0], c.context);
  return c.choose (nppiHistogramEven_8u_C1R_Ctx, nullptr, nppiHistogramEven_16u_C1R_Ctx) (c.in,
      c.in_step, c.size, c.out, BINS + 1, 0, 1 << 8 * cuv_depth_size (c.plane.type.depth),
      c.spare[0]);
}

Row
histogram (const std::string &name, const char *format, Content content = Content::NOISE)
{
  Row row = { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvHistogramParams params = { BINS, 0,
        is_real (f.in.planes[0]) ? BINS : exp2 (f.in.planes[0].type.bits) };
      cuv_histogram (executor, &params, &f.in, nullptr, results_of<uint32_t> (executor));
    },
    { on_each_plane (npp_histogram) }, 1, content };

  row.figure = [] (const void *results) { return ((const uint32_t *) results)[CHECKED_BIN]; };
  row.npp_ratio = [figure = row.figure] (const void *npps, const void *results) {
    return figure (npps) / figure (results);
  };
  return row;
}

int
npp_deviation (const NppCall &c)
{
  return c.choose (nppiMean_StdDev_8u_C1R_Ctx, nullptr, nppiMean_StdDev_16u_C1R_Ctx,
      nppiMean_StdDev_32f_C1R_Ctx) (
      c.in, c.in_step, c.size, c.spare[0], (Npp64f *) c.out + 1, c.out);
}

/* NPP has only the mean and deviation in one call, and not for four channels. It takes P010's
 * samples for 64 times as much. */
Row
stats (const std::string &name, const char *format)
{
  Row row = { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      cuv_stats (executor, &f.in, nullptr, results_of<CuvStats> (executor));
    },
    {}, 1, content_for (format) };
  const double unit = label (format) == "P010" ? 64 : 1;

  if (label (format) != "RGBA")
    row.npp.push_back (on_each_plane (npp_deviation));
  row.figure = [] (const void *results) {
    return cuv_moments_variance (
        &((const CuvStats *) results)->moments, ((const CuvStats *) results)->count);
  };
  row.npp_ratio = [=, figure = row.figure] (const void *npps, const void *results) {
    return *(const Npp64f *) npps / unit / sqrt (figure (results));
  };
  return row;
}

/* One kernel serves q, PSNR and the norms. */
Row
pair_sums (const std::string &name, const char *format, NppWay npp,
    std::function<double (const void *, const void *)> npp_ratio)
{
  return { name, format, nullptr,
    [] (CuvExecutor *executor, const Frames &f) {
      cuv_pair_sums (executor, &f.in, &f.second, nullptr, results_of<CuvPairSums> (executor));
    },
    { on_each_plane (npp) }, 2, content_for (format),
    [] (const void *results) {
      return ((const CuvPairSums *) results)->squared *
          cuv_pair_quality_index ((const CuvPairSums *) results);
    },
    npp_ratio };
}

Row
norms ()
{
  return pair_sums (
      "Norms of a difference GRAY8", "GRAY8",
      [] (const NppCall &c) {
        return nppiNormDiff_L2_8u_C1R_Ctx (
            c.in, c.in_step, c.second, c.in_step, c.size, c.out, c.spare[0], c.context);
      },
      [] (const void *npps, const void *results) {
        return *(const Npp64f *) npps / sqrt (((const CuvPairSums *) results)->squared);
      });
}

Row
quality_index (const char *format)
{
  return pair_sums (
      "Quality index q " + label (format), format,
      [] (const NppCall &c) {
        return c.choose (nppiQualityIndex_8u32f_C1R_Ctx, nullptr, nppiQualityIndex_16u32f_C1R_Ctx,
            nppiQualityIndex_32f_C1R_Ctx) (
            c.in, c.in_step, c.second, c.in_step, c.size, c.out, c.spare[0]);
      },
      [] (const void *npps, const void *results) {
        return *(const Npp32f *) npps / cuv_pair_quality_index ((const CuvPairSums *) results);
      });
}

int
npp_ssim (const NppCall &c)
{
  return nppiSSIM_8u_C1R_Ctx (
      c.in, c.in_step, c.second, c.in_step, c.size, c.out, c.spare[0], c.context);
}

double
mean_score (const void *results)
{
  return ((const CuvScoreSum *) results)->sum / ((const CuvScoreSum *) results)->count;
}

Row
similarity (const char *format, CuvSimilarityWindow window, std::vector<NppWay> npp = {})
{
  return { (window == CUV_WINDOW_SSIM ? "SSIM " : "UQI ") + label (format), format, nullptr,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvSampleType type = f.in.planes[0].type;
      const CuvSimilarityParams params = { window,
        type.depth == CUV_F32 ? UINT8_MAX : exp2 (type.bits) - 1 };
      cuv_similarity (
          executor, &params, &f.in, &f.second, nullptr, results_of<CuvScoreSum> (executor));
    },
    npp, 2, content_for (format), [] (const void *results) { return 0.1 + mean_score (results); },
    [] (const void *npps, const void *results) {
      return *(const Npp32f *) npps / mean_score (results);
    } };
}

} // namespace

std::vector<Row>
measure_rows ()
{
  return {
    histogram ("Histogram GRAY8, random", "GRAY8"),
    histogram ("Histogram GRAY8, flat", "GRAY8", Content::FLAT),
    histogram ("Histogram NV12", "NV12"),
    histogram ("Histogram P010", "P010_10LE"),
    histogram ("Histogram GRAY16", "GRAY16_LE"),
    histogram ("Histogram f32", "f32x1", Content::PHOTOGRAPH),
    stats ("All statistics GRAY8, against mean and deviation", "GRAY8"),
    stats ("All statistics RGBA", "RGBA"),
    stats ("All statistics NV12", "NV12"),
    stats ("All statistics P010", "P010_10LE"),
    stats ("All statistics f32", "f32x1"),
    norms (),
    quality_index ("GRAY8"),
    quality_index ("NV12"),
    quality_index ("P010_10LE"),
    quality_index ("f32x1"),
    similarity ("GRAY8", CUV_WINDOW_SSIM, { npp_ssim }),
    similarity ("NV12", CUV_WINDOW_SSIM, { on_each_plane (npp_ssim) }),
    similarity ("P010_10LE", CUV_WINDOW_SSIM),
    similarity ("GRAY16_LE", CUV_WINDOW_SSIM),
    similarity ("f32x1", CUV_WINDOW_SSIM),
    similarity ("GRAY8", CUV_WINDOW_UQI),
    similarity ("GRAY16_LE", CUV_WINDOW_UQI),
  };
}
