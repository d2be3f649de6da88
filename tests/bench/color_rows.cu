#include "kernels/color/convert.h"
#include "kernels/color/cube.h"
#include "kernels/color/lookup.h"
#include "tests/bench/rows.cuh"

#include <memory>

namespace {

constexpr CuvColorModel RGB = { CUV_FAMILY_RGB }, BT709 = { CUV_FAMILY_YUV, true, 0.2126, 0.0722 },
                        BAYER = { CUV_FAMILY_RGB, false, 0, 0, CUV_MOSAIC_RGGB },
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

/* Any bytes on the GPU serve as its table. */
int
npp_table (const NppCall &c)
{
  return nppiLUTPalette_8u_C1R_Ctx (
      c.in, c.in_step, c.out, c.out_step, c.size, (const Npp8u *) c.taps, 8, c.context);
}

Row
table (const std::string &name, const char *format, int bits, std::vector<NppWay> npp = {})
{
  const int top = (1 << bits) - 1;
  const auto gamma = std::make_shared<std::vector<double>> ();

  for (int i = 0; i <= top; i++)
    gamma->push_back (top * pow ((double) i / top, 1 / 2.2));
  return { name, format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvLookupParams params = { gamma->data (), 1 };
      cuv_lookup (executor, &params, &f.in, &f.out);
    },
    npp };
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

Row
cube (const std::string &name, const char *format, CuvColorModel model, int size,
    CuvCubeInterpolation interpolation = CUV_CUBE_TETRAHEDRAL)
{
  const auto look = std::make_shared<Look> (size);

  return { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
            const CuvCubeParams params = { &look->cube, 0, interpolation, model };
            cuv_cube_apply (executor, &params, &f.in, &f.out);
          } };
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
    convert ("Bayer of 16 bits to RGBA64", "GRAY16_LE", "RGBA64_LE", { BAYER, RGB }),
    convert ("P010 to NV12", "P010_10LE", "NV12", { BT709, BT709 }),
    convert ("P010 to NV12, dithered", "P010_10LE", "NV12", { BT709, BT709, false, true }),
    convert ("P010 to RGBA", "P010_10LE", "RGBA", { BT709, RGB }),
    convert ("NV12 to P010", "NV12", "P010_10LE", { BT709, BT709 }),
    convert ("RGBA to P010", "RGBA", "P010_10LE", { RGB, BT709 }),
    convert ("I422_10LE to NV12", "I422_10LE", "NV12", { BT709, BT709 }),
    convert ("I422_10LE to RGBA", "I422_10LE", "RGBA", { BT709, RGB }),
    convert ("NV12 to I422_10LE", "NV12", "I422_10LE", { BT709, BT709 }),
    convert ("RGBA to I422_10LE", "RGBA", "I422_10LE", { RGB, BT709 }),
    table ("Table GRAY8", "GRAY8", 8, { npp_table }),
    table ("Table RGBA", "RGBA", 8),
    table ("Table GRAY16", "GRAY16_LE", 16),
    cube ("Cube NV12, 33 points", "NV12", BT709, 33),
    cube ("Cube NV12, 33 points, trilinear", "NV12", BT709, 33, CUV_CUBE_TRILINEAR),
    cube ("Cube NV12, 65 points", "NV12", BT709, 65),
    cube ("Cube P010, 33 points", "P010_10LE", BT709, 33),
    cube ("Cube RGBA, 33 points", "RGBA", RGB, 33),
  };
}
