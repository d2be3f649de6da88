#include "kernels/filter/bilateral.h"
#include "kernels/filter/median.h"
#include "tests/bench/rows.cuh"

namespace {

/* Beyond this, NPP takes seconds for a frame. */
constexpr int NPP_LARGEST_MEDIAN = 15;

int
npp_median (const NppCall &c, NppiSize window)
{
  Npp32u needed = 0;

  c.choose (NPP_INTEGERS (nppiFilterMedianBorderGetBufferSize)) (c.size, window, &needed, EDGE);
  return needed > 2 * SPARE_BYTES ?
      NPP_NO_MEMORY_ERROR :
      c.choose (NPP_INTEGERS (nppiFilterMedianBorder)) (c.in, c.in_step, c.size, ORIGIN, c.out,
          c.out_step, c.size, window, NppiPoint{ window.width / 2, window.height / 2 }, c.spare[0],
          EDGE);
}

/* Chroma has half the radius, for NPP as for us. */
Row
median (const char *format, int side)
{
  Row row = { "Median " + label (format) + ", " + square (side), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvMedianParams params = { side / 2, true };
      cuv_median (executor, &params, &f.in, &f.out);
    } };

  row.content = Content::PHOTOGRAPH;
  if (side <= NPP_LARGEST_MEDIAN)
    row.npp.push_back (on_each_plane ([=] (const NppCall &c) {
      const int own = 2 * cuv_ceil_div (side / 2, cuv_grid_span (c.plane.grid_x)) + 1;

      return npp_median (c, { own, own });
    }));
  return row;
}

Row
bilateral (const char *format, bool is_yuv, std::vector<NppWay> npp = {})
{
  return { "Bilateral " + label (format) + ", 9x9", format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvBilateralParams params = { 4, 25, 3, is_yuv, true };
      cuv_bilateral (executor, &params, &f.in, &f.out);
    },
    npp };
}

int
npp_bilateral (const NppCall &c)
{
  return nppiFilterBilateralGaussBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out,
      c.out_step, c.size, 4, 1, 25 * 25, 3 * 3, EDGE, c.context);
}

} // namespace

std::vector<Row>
denoise_rows ()
{
  return {
    median ("GRAY8", 3),
    median ("GRAY8", 5),
    median ("GRAY8", 9),
    median ("GRAY8", 15),
    median ("GRAY8", 63),
    median ("NV12", 5),
    median ("NV12", 15),
    median ("RGBA", 3),
    median ("RGBA", 5),
    median ("RGBA", 15),
    median ("P010_10LE", 5),
    median ("P010_10LE", 63),
    bilateral ("GRAY8", false, { npp_bilateral }),
    bilateral ("NV12", true),
    bilateral ("RGBA", false),
  };
}
