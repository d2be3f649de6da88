#include "kernels/color/convert.h"
#include "kernels/color/cube.h"
#include "kernels/color/lookup.h"
#include "tests/bench/rows.cuh"

#include <memory>

namespace {

constexpr CuvColorModel BAYER = { CUV_FAMILY_RGB, false, 0, 0, CUV_MOSAIC_RGGB },
                        HSV = { CUV_FAMILY_HSV }, LAB = { CUV_FAMILY_LAB };

Row
convert (const std::string &name, const char *in, const char *out, CuvConvertParams params,
    std::vector<NppWay> npp = {})
{
  return { name, in, out,
    [=] (
        CuvExecutor *executor, const Frames &f) { cuv_convert (executor, &params, &f.in, &f.out); },
    npp };
}

NppWay
npp_pixels (decltype (nppiRGBToHSV_8u_C3R_Ctx) *function)
{
  return [=] (const NppCall &c) {
    return function (c.in, c.in_step, c.out, c.out_step, c.size, c.context);
  };
}

/* NPP takes only even sizes. */
NppiRect
even (const NppCall &c)
{
  return { 0, 0, c.size.width & ~1, c.size.height & ~1 };
}

int
npp_bayer_to_rgb (const NppCall &c)
{
  return nppiCFAToRGB_8u_C1C3R_Ctx (c.in, c.in_step, { even (c).width, even (c).height }, even (c),
      c.out, c.out_step, NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, c.context);
}

int
npp_bayer_to_rgba (const NppCall &c)
{
  return nppiCFAToRGBA_8u_C1AC4R_Ctx (c.in, c.in_step, { even (c).width, even (c).height },
      even (c), c.out, c.out_step, NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, UINT8_MAX, c.context);
}

int
npp_deep_bayer (const NppCall &c)
{
  return nppiCFAToRGBA_16u_C1AC4R_Ctx (c.in, c.in_step, { even (c).width, even (c).height },
      even (c), c.out, c.out_step, NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, UINT16_MAX, c.context);
}

int
npp_nv12_to_rgb (const NppCall &c)
{
  const Npp8u *planes[] = { c.in, c.frames.in.planes[1].data };

  return nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx (
      planes, c.in_step, c.out, c.out_step, { even (c).width, even (c).height }, c.context);
}

int
npp_to_gray (const NppCall &c)
{
  return nppiRGBToGray_8u_AC4C1R_Ctx (c.in, c.in_step, c.out, c.out_step, c.size, c.context);
}

int
npp_change_depth (const NppCall &c)
{
  return c.plane.type.depth == CUV_U8 ?
      nppiScale_8u16u_C1R_Ctx (c.in, c.in_step, c.out, c.out_step, c.size, c.context) :
      nppiScale_16u8u_C1R_Ctx (
          c.in, c.in_step, c.out, c.out_step, c.size, NPP_ALG_HINT_NONE, c.context);
}

template <class T>
Row
table (const char *format)
{
  constexpr int BITS = 8 * sizeof (T), TOP = (1 << BITS) - 1;
  const auto gamma = std::make_shared<std::vector<double>> ();

  for (int i = 0; i <= TOP; i++)
    gamma->push_back (TOP * pow ((double) i / TOP, 1 / 2.2));
  return { "Table " + label (format), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvLookupParams params = { gamma->data (), 1 };
      cuv_lookup (executor, &params, &f.in, &f.out);
    },
    { [table = Uploaded (std::vector<T> (gamma->begin (), gamma->end ()))] (const NppCall &c) {
      /* All channels have one table, so NPP may take them as one. */
      const NppiSize samples = { c.size.width * c.plane.slots, c.size.height };

      return c.choose (
          nppiLUTPalette_8u_C1R_Ctx, nppiLUTPalette_8u_C1R_Ctx, nppiLUTPalette_16u_C1R_Ctx) (
          c.in, c.in_step, c.out, c.out_step, samples, table.get (), BITS);
    } } };
}

/* More contrast, and some of each channel in the next. */
struct Look {
  std::vector<float> points;
  CuvCube cube;

  explicit Look (int size)
  {
    for (int i = 0; i < size * size * size; i++) {
      const int place[] = { i % size, i / size % size, i / size / size };

      for (int c = 0; c < 3; c++) {
        const float x = (0.8f * place[c] + 0.2f * place[(c + 1) % 3]) / (size - 1);

        points.push_back (std::min (x * x * (3 - 2 * x), 1.f));
      }
    }
    cube = { {}, { size, { 0, 0, 0 }, { 1, 1, 1 }, points.data () }, 0, 1 };
  }
};

/* NPP has only trilinear interpolation, and bytes for points. */
NppWay
npp_cube (const Look &look, int size)
{
  std::vector<Npp8u> points, levels;

  for (int i = 0; i < 4 * size * size * size; i++)
    points.push_back (i % 4 < 3 ? lrintf (UINT8_MAX * look.points[i / 4 * 3 + i % 4]) : 0);
  for (int i = 0; i < size; i++)
    levels.push_back (lrint (UINT8_MAX * i / (size - 1.0)));
  return [=, values = Uploaded (points)] (const NppCall &c) mutable {
    Npp8u *edges[] = { levels.data (), levels.data (), levels.data () };
    int sizes[] = { size, size, size };

    return nppiLUT_Trilinear_8u_AC4R_Ctx (
        c.in, c.in_step, c.out, c.out_step, c.size, values.get (), edges, sizes, c.context);
  };
}

Row
cube (const std::string &name, const char *format, CuvColorModel model, int size,
    CuvCubeInterpolation interpolation = CUV_CUBE_TETRAHEDRAL)
{
  const auto look = std::make_shared<Look> (size);
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const CuvCubeParams params = { &look->cube, 0, interpolation, model };
               cuv_cube_apply (executor, &params, &f.in, &f.out);
             } };

  if (model.family == CUV_FAMILY_RGB)
    row.npp.push_back (npp_cube (*look, size));
  return row;
}

} // namespace

std::vector<Row>
color_rows ()
{
  return {
    convert ("RGB to HSV", "RGB", "u8x3", { RGB, HSV }, { npp_pixels (nppiRGBToHSV_8u_C3R_Ctx) }),
    convert ("HSV to RGB", "u8x3", "RGB", { HSV, RGB }, { npp_pixels (nppiHSVToRGB_8u_C3R_Ctx) }),
    convert ("BGR to Lab", "BGR", "u8x3", { RGB, LAB }, { npp_pixels (nppiBGRToLab_8u_C3R_Ctx) }),
    convert ("Bayer to RGB", "GRAY8", "RGB", { BAYER, RGB }, { npp_bayer_to_rgb }),
    convert ("Bayer to RGBA", "GRAY8", "RGBA", { BAYER, RGB }, { npp_bayer_to_rgba }),
    convert ("Bayer to NV12", "GRAY8", "NV12", { BAYER, BT709 }),
    convert (
        "Bayer of 16 bits to RGBA64", "GRAY16_LE", "RGBA64_LE", { BAYER, RGB }, { npp_deep_bayer }),
    convert (
        "NV12 to RGB, nearest chroma", "NV12", "RGB", { BT709, RGB, true }, { npp_nv12_to_rgb }),
    convert ("NV12 to RGBA", "NV12", "RGBA", { BT709, RGB }),
    convert ("RGBA to NV12", "RGBA", "NV12", { RGB, BT709 }),
    convert ("RGBA to GRAY8", "RGBA", "GRAY8", { RGB, GRAY }, { npp_to_gray }),
    convert ("P010 to NV12", "P010_10LE", "NV12", { BT709, BT709 },
        { on_each_plane (npp_change_depth) }),
    convert ("P010 to NV12, dithered", "P010_10LE", "NV12", { BT709, BT709, false, true }),
    convert ("P010 to RGBA", "P010_10LE", "RGBA", { BT709, RGB }),
    convert ("NV12 to P010", "NV12", "P010_10LE", { BT709, BT709 },
        { on_each_plane (npp_change_depth) }),
    convert ("RGBA to P010", "RGBA", "P010_10LE", { RGB, BT709 }),
    convert ("I422_10LE to NV12", "I422_10LE", "NV12", { BT709, BT709 }),
    convert ("I422_10LE to RGBA", "I422_10LE", "RGBA", { BT709, RGB }),
    convert ("NV12 to I422_10LE", "NV12", "I422_10LE", { BT709, BT709 }),
    convert ("RGBA to I422_10LE", "RGBA", "I422_10LE", { RGB, BT709 }),
    table<Npp8u> ("GRAY8"),
    table<Npp8u> ("RGBA"),
    table<Npp16u> ("GRAY16_LE"),
    cube ("Cube NV12, 33 points", "NV12", BT709, 33),
    cube ("Cube NV12, 33 points, trilinear", "NV12", BT709, 33, CUV_CUBE_TRILINEAR),
    cube ("Cube NV12, 65 points", "NV12", BT709, 65),
    cube ("Cube P010, 33 points", "P010_10LE", BT709, 33),
    cube ("Cube RGBA, 33 points", "RGBA", RGB, 33),
  };
}
