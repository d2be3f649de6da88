#include "tests/bench/operations.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr NppiSize HD = { 1920, 1080 }, UHD = { 3840, 2160 };

/* The second input is a blurred copy of the first, and is scored against it. */
Row
score (const std::string &name, const char *format, const std::string &metric, NppiSize size = {},
    const std::string &model = "vmaf_v0.6.1")
{
  const std::string settings = "metrics=" + metric + " vmaf-model=" + model;
  Row row = { name, format, nullptr, [=] (CuvExecutor *executor, const Frames &f) {
               score_next_frame (
                   executor, settings.c_str (), metric.c_str (), format, &f.second, &f.in);
             } };

  row.inputs = 2;
  row.content = Content::PHOTOGRAPH;
  row.in_size = size;
  row.figure = [] (const void *results) { return *(const double *) results; };
  row.tolerance = metric == "vmaf" ? 0.05 : 0;
  return row;
}

int
npp_ms_ssim (const NppCall &c)
{
  return nppiWMSSSIM_8u_C1R_Ctx (
      c.in, c.in_step, c.second, c.in_step, c.size, c.out, c.spare[0], c.context);
}

} // namespace

std::vector<Row>
quality_rows ()
{
  const char *v1 = "vmaf_v1.0.16_3d0h";
  Row ms_ssim = score ("MS-SSIM GRAY8", "GRAY8", "ms-ssim");

  ms_ssim.npp = { npp_ms_ssim };
  ms_ssim.npp_ratio = [] (const void *npps, const void *results) {
    return *(const Npp32f *) npps / *(const double *) results;
  };
  return {
    score ("VMAF v0.6.1, 1080p NV12", "NV12", "vmaf", HD),
    score ("VMAF v0.6.1, 4K NV12", "NV12", "vmaf", UHD, "vmaf_4k_v0.6.1"),
    score ("VMAF v0.6.1, 1080p P010", "P010_10LE", "vmaf", HD),
    score ("VMAF v1, 1080p NV12", "NV12", "vmaf", HD, v1),
    score ("VMAF v1, 1080p P010", "P010_10LE", "vmaf", HD, v1),
    score ("VMAF v1, 4K NV12", "NV12", "vmaf", UHD, "vmaf_v1.0.16_1d5h_2160"),
    score ("CAMBI, 1080p NV12", "NV12", "cambi", HD),
    ms_ssim,
    score ("MS-SSIM P010", "P010_10LE", "ms-ssim"),
  };
}
