#include "kernels/filter/bilateral.h"
#include "kernels/filter/median.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr NppiPoint ORIGIN = { 0, 0 };

std::string
name_of (const char *filter, const char *format, int side)
{
  return filter + (" " + label (format)) + ", " + std::to_string (side) + "x" +
      std::to_string (side);
}

Row
median (const char *format, int side)
{
  Row row = { name_of ("Median", format, side), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvMedianParams params = { side / 2, true };
      cuv_median (executor, &params, &f.in, &f.out);
    } };

  row.content = Content::PHOTOGRAPH;
  return row;
}

Row
median_against_npp (int side)
{
  Row row = median ("GRAY8", side);

  row.npp.push_back ([=] (const NppCall &c) {
    return nppiFilterMedianBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
        c.size, { side, side }, { side / 2, side / 2 }, c.spare[0], NPP_BORDER_REPLICATE,
        c.context);
  });
  return row;
}

Row
bilateral (const char *format, bool is_yuv, std::vector<NppWay> npp = {})
{
  return { name_of ("Bilateral", format, 9), format, format,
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
      c.out_step, c.size, 4, 1, 25 * 25, 3 * 3, NPP_BORDER_REPLICATE, c.context);
}

} // namespace

std::vector<Row>
denoise_rows ()
{
  return {
    median_against_npp (3),
    median_against_npp (5),
    median_against_npp (9),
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
