#include "kernels/filter/box.h"
#include "kernels/filter/guided.h"
#include "kernels/threshold/adaptive.h"
#include "kernels/threshold/otsu.h"
#include "kernels/threshold/range.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr NppiPoint ORIGIN = { 0, 0 };
constexpr int OFFSET = 5;

Row
box (const char *format, int size)
{
  return { "Box " + label (format) + ", " + std::to_string (size), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvBoxParams params = { size, size, { CUV_BORDER_REPLICATE } };
      cuv_box (executor, &params, &f.in, &f.out);
    } };
}

Row
box_against_npp (int size)
{
  Row row = box ("GRAY8", size);

  row.npp.push_back ([=] (const NppCall &c) {
    return nppiFilterBoxBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
        c.size, { size, size }, { size / 2, size / 2 }, NPP_BORDER_REPLICATE, c.context);
  });
  return row;
}

Row
adaptive (int size)
{
  return { "Adaptive threshold GRAY8, " + std::to_string (size), "GRAY8", "GRAY8",
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvAdaptiveParams params = { size, 0, OFFSET };
      cuv_mark_adaptive (executor, &params, f.in.planes, f.out.planes);
    },
    { [=] (const NppCall &c) {
      return nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN,
          c.out, c.out_step, c.size, { size, size }, OFFSET, 255, 0, NPP_BORDER_REPLICATE,
          c.context);
    } } };
}

Row
range (const std::string &name, const char *format, double upper)
{
  return { name, format, "GRAY8", [=] (CuvExecutor *executor, const Frames &f) {
            const CuvRangeParams params = { { 128, 20, 20, 20 }, { upper, upper, upper, upper } };
            cuv_mark_range (executor, &params, &f.in, f.out.planes);
          } };
}

Row
otsu ()
{
  Row row = { "Otsu's threshold GRAY8", "GRAY8", "GRAY8",
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvRangeParams params = { { 0 }, { 255 }, cuv_otsu (executor, f.in.planes) };
      cuv_mark_range (executor, &params, &f.in, f.out.planes);
    } };

  row.content = Content::PHOTOGRAPH;
  return row;
}

/* The first input is the guide. What is filtered is the second one's luma. */
Row
guided (const char *format, CuvColorModel model, int radius)
{
  Row row = { "Guided by " + label (format) + ", radius " + std::to_string (radius), format,
    "GRAY8", [=] (CuvExecutor *executor, const Frames &f) {
      const CuvGuidedParams params = { radius, 1e-3, model };
      const CuvImage luma = { 1, 1, false, { f.second.planes[0] } };
      cuv_guided (executor, &params, &f.in, &luma, &f.out);
    } };

  row.inputs = 2;
  row.content = Content::PHOTOGRAPH;
  return row;
}

} // namespace

std::vector<Row>
box_rows ()
{
  const CuvColorModel gray = { CUV_FAMILY_GRAY }, bt709 = { CUV_FAMILY_YUV, true, 0.2126, 0.0722 };

  return {
    box_against_npp (15),
    box_against_npp (51),
    box ("GRAY8", 255),
    box ("GRAY8", CUV_BOX_MAX_SIZE),
    box ("NV12", 15),
    box ("RGBA", 15),
    box ("P010_10LE", 15),
    adaptive (15),
    adaptive (51),
    range ("Threshold GRAY8", "GRAY8", 255),
    range ("Range RGBA", "RGBA", 200),
    range ("Range NV12", "NV12", 200),
    otsu (),
    guided ("GRAY8", gray, 8),
    guided ("GRAY8", gray, 60),
    guided ("NV12", bt709, 8),
  };
}
