#include "kernels/objects/match.h"
#include "kernels/objects/peaks.h"
#include "tests/bench/rows.cuh"

#include <map>
#include <memory>

namespace {

/* Where the template is cut from the frame. */
constexpr int CORNER = 512;

/* All that the element does for a frame, with its wait for the peaks. The template is prepared once
 * for each backend. */
Row
match (const char *format, int side)
{
  /* By the frame's width, since the template is cut from the frame. */
  const auto on_gpu = std::make_shared<std::map<int, CuvTemplate>> ();
  Row row = { "Match " + label (format) + ", " + square (side), format, "f32x1",
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvPeaksParams params = { 0.8f, side / 2 - 1, side / 2 - 1, 256 };
      CuvTemplate on_cpu = {},
                  *prepared = executor->on_gpu ? &(*on_gpu)[f.in.planes[0].width] : &on_cpu;
      CuvPlane scores = f.out.planes[0];
      CuvImage part = f.in;

      cuv_image_crop (&part, { CORNER, CORNER, side, side });
      if (!prepared->channels)
        cuv_template_prepare (executor, &part, 1, prepared);
      cuv_match (executor, prepared, &f.in, &scores);
      cuv_peaks (executor, &params, &scores);
      cuv_template_clear (executor, &on_cpu);
    } };

  row.content = Content::PHOTOGRAPH;
  row.out_size = [=] (NppiSize in) {
    return NppiSize{ in.width - side + 1, in.height - side + 1 };
  };
  row.npp.push_back ([=] (const NppCall &c) {
    const Samples part = { cuv_plane_row (&c.plane, CORNER) + CORNER * c.plane.step };

    return c.choose (nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx, nullptr,
        nppiCrossCorrValid_NormLevel_16u32f_C1R_Ctx) (c.in, c.in_step, c.size, part, c.in_step,
        NppiSize{ side, side }, c.out, c.out_step, c.spare[0]);
  });
  return row;
}

} // namespace

std::vector<Row>
match_rows ()
{
  return { match ("GRAY8", 32), match ("GRAY8", 64), match ("GRAY8", 256),
    match ("P010_10LE", 32) };
}
