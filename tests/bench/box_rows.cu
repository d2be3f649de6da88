#include "kernels/filter/box.h"
#include "kernels/filter/guided.h"
#include "kernels/threshold/adaptive.h"
#include "kernels/threshold/otsu.h"
#include "kernels/threshold/range.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr int OFFSET = 5;

/* NPP's own box filter reads the whole window for each pixel, so a row and a column are faster. */
Row
box (const char *format, int size)
{
  const int half = 2 * ((size / 2 + 1) / 2) + 1;
  const Uploaded<float> taps[] = { Uploaded (std::vector (size, 1.f / size)),
    Uploaded (std::vector (half, 1.f / half)) };

  return { "Box " + label (format) + ", " + std::to_string (size), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvBoxParams params = { size, size, { CUV_BORDER_REPLICATE } };
      cuv_box (executor, &params, &f.in, &f.out);
    },
    { on_each_plane ([=] (const NppCall &c) {
      const bool chroma = c.plane.grid_x != CUV_GRID_FULL;

      return npp_separable (c, c.in, c.spare[0], taps[chroma].get (), chroma ? half : size);
    }) } };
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
          c.out, c.out_step, c.size, { size, size }, OFFSET, 255, 0, EDGE, c.context);
    } } };
}

Row
range (const std::string &name, const char *format, double upper, std::vector<NppWay> npp = {})
{
  return { name, format, "GRAY8",
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvRangeParams params = { { 128, 20, 20, 20 }, { upper, upper, upper, upper } };
      cuv_mark_range (executor, &params, &f.in, f.out.planes);
    },
    npp };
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
  return {
    box ("GRAY8", 15),
    box ("GRAY8", 51),
    box ("GRAY8", 255),
    box ("GRAY8", CUV_BOX_MAX_SIZE),
    box ("NV12", 15),
    box ("RGBA", 15),
    box ("P010_10LE", 15),
    adaptive (15),
    adaptive (51),
    range ("Threshold GRAY8", "GRAY8", 255, { npp_above (127) }),
    range ("Range RGBA", "RGBA", 200),
    range ("Range NV12", "NV12", 200),
    otsu (),
    guided ("GRAY8", GRAY, 8),
    guided ("GRAY8", GRAY, 60),
    guided ("NV12", BT709, 8),
  };
}
