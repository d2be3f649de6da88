#include "kernels/morphology/morphology.h"
#include "tests/bench/rows.cuh"

namespace {

Row
morph (const char *verb, CuvMorphOperation operation, const char *format, int side, CuvShape shape,
    NppWay npp)
{
  return { verb + (" " + label (format)) + ", " + square (side) +
        (shape == CUV_SHAPE_RECT ? "" : " ellipse"),
    format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvMorphParams params = { operation, shape, nullptr, side, side, side / 2, side / 2, 1,
        operation == CUV_MORPH_CLOSE };
      cuv_morph (executor, &params, &f.in, &f.out);
    },
    { npp } };
}

/* A square is a row and then a column, by way of the second spare frame. */
int
npp_square (const NppCall &c, Samples in, Samples out, int side, bool smallest)
{
  const auto lines = smallest ? c.choose (NPP_ALL_TYPES (nppiFilterMinBorder)) :
                                c.choose (NPP_ALL_TYPES (nppiFilterMaxBorder));
  const auto three = smallest ? c.choose (NPP_ALL_TYPES (nppiErode3x3Border)) :
                                c.choose (NPP_ALL_TYPES (nppiDilate3x3Border));

  if (side == 3)
    return three (in, c.in_step, c.size, ORIGIN, out, c.in_step, c.size, EDGE);

  const int status = lines (in, c.in_step, c.size, ORIGIN, c.spare[1], c.in_step, c.size,
      NppiSize{ side, 1 }, NppiPoint{ side / 2, 0 }, EDGE);
  return status |
      lines (c.spare[1], c.in_step, c.size, ORIGIN, out, c.in_step, c.size, NppiSize{ 1, side },
          NppiPoint{ 0, side / 2 }, EDGE);
}

Row
dilate (const char *format, int side)
{
  return morph ("Dilate", CUV_MORPH_DILATE, format, side, CUV_SHAPE_RECT,
      [=] (const NppCall &c) { return npp_square (c, c.in, c.out, side, false); });
}

Row
closing (const char *format, int side)
{
  return morph ("Close", CUV_MORPH_CLOSE, format, side, CUV_SHAPE_RECT, [=] (const NppCall &c) {
    const int status = npp_square (c, c.in, c.spare[0], side, false);

    return status | npp_square (c, c.spare[0], c.out, side, true);
  });
}

Row
ellipse (int side)
{
  std::vector<Npp8u> cells;

  for (int i = 0; i < side * side; i++)
    cells.push_back (hypot (i % side - side / 2, i / side - side / 2) < side / 2.0);
  return morph ("Dilate", CUV_MORPH_DILATE, "GRAY8", side, CUV_SHAPE_ELLIPSE,
      [=, mask = Uploaded (cells)] (const NppCall &c) {
        return nppiDilateBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
            c.size, mask.get (), { side, side }, { side / 2, side / 2 }, EDGE, c.context);
      });
}

} // namespace

std::vector<Row>
morphology_rows ()
{
  return {
    dilate ("GRAY8", 3),
    dilate ("RGBA", 3),
    dilate ("GRAY16_LE", 3),
    dilate ("f32x1", 3),
    dilate ("GRAY8", 15),
    dilate ("GRAY8", 31),
    dilate ("GRAY8", 151),
    ellipse (31),
    closing ("GRAY8", 3),
    closing ("RGBA", 3),
    closing ("RGBA", 5),
  };
}
