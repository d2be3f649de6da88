#include "kernels/color/convert.h"
#include "kernels/filter/gaussian.h"
#include "kernels/filter/pixelate.h"
#include "kernels/geometry/warp.h"
#include "kernels/morphology/morphology.h"
#include "tests/bench/rows.cuh"

#include <cstring>

namespace {

constexpr NppiPoint ORIGIN = { 0, 0 };
constexpr NppiBorderType EDGE = NPP_BORDER_REPLICATE;
constexpr CuvColorModel BT709 = { CUV_FAMILY_YUV, true, 0.2126, 0.0722 };

bool
is_rgba (const char *format)
{
  return strcmp (format, "RGBA") == 0;
}

int
npp_separable (const NppCall &c, bool rgba, const Npp8u *in, Npp8u *between, int taps)
{
  const auto row = rgba ? nppiFilterRowBorder32f_8u_C4R_Ctx : nppiFilterRowBorder32f_8u_C1R_Ctx;
  const auto column =
      rgba ? nppiFilterColumnBorder32f_8u_C4R_Ctx : nppiFilterColumnBorder32f_8u_C1R_Ctx;
  const int status = row (in, c.out_step, c.size, ORIGIN, between, c.out_step, c.size, c.taps, taps,
      taps / 2, EDGE, c.context);

  return status |
      column (between, c.out_step, c.size, ORIGIN, c.out, c.out_step, c.size, c.taps, taps,
          taps / 2, EDGE, c.context);
}

Row
gaussian (const std::string &name, const char *format, CuvGaussianAxis axis)
{
  return { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
            const CuvGaussianParams params = { axis, axis };
            cuv_gaussian (executor, &params, &f.in, &f.out);
          } };
}

/* Random bits would be floats of every size, whose sums cancel. */
Row
on_photograph (Row row)
{
  row.content = Content::PHOTOGRAPH;
  return row;
}

/* The weights are the first bytes of each row of the second input. */
Row
gaussian_under_mask (const std::string &name, const char *format, CuvGaussianAxis axis)
{
  return { name, format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      CuvWeights weights = {};
      const CuvGaussianParams params = { axis, axis, {}, &weights };

      for (int p = 0; p < f.second.n_planes; p++) {
        weights.planes[p] = f.second.planes[p];
        weights.planes[p].slots = weights.planes[p].step = 1;
      }
      cuv_gaussian (executor, &params, &f.in, &f.out);
    },
    {}, 2 };
}

Row
pixelate (const char *format)
{
  return { "Pixelate " + std::string (format), format, format,
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvPixelateParams params = { 16 };
      cuv_pixelate (executor, &params, &f.in, &f.out);
    } };
}

Row
gaussian_against_npp (const char *format, int taps)
{
  const bool rgba = is_rgba (format);
  Row row = gaussian ("Gaussian " + std::string (format) + ", " + std::to_string (taps) + " taps",
      format, { 0.3 * (taps / 2 - 1) + 0.8, taps / 2 });

  row.npp.push_back (
      [=] (const NppCall &c) { return npp_separable (c, rgba, c.in, c.spare[0], taps); });
  row.npp.push_back ([=] (const NppCall &c) {
    return (rgba ? nppiFilterGaussAdvancedBorder_8u_C4R_Ctx :
                   nppiFilterGaussAdvancedBorder_8u_C1R_Ctx) (
        c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step, c.size, taps, c.taps, EDGE, c.context);
  });
  if (taps == 5 || taps == 15)
    row.npp.push_back ([=] (const NppCall &c) {
      return (rgba ? nppiFilterGaussBorder_8u_C4R_Ctx : nppiFilterGaussBorder_8u_C1R_Ctx) (c.in,
          c.in_step, c.size, ORIGIN, c.out, c.out_step, c.size,
          taps == 5 ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_15_X_15, EDGE, c.context);
    });
  return row;
}

Row
dilate (const char *format, int side, CuvShape shape = CUV_SHAPE_RECT)
{
  const std::string size = std::to_string (side) + "x" + std::to_string (side);
  const std::string name = format,
                    depth = name == "GRAY16_LE" ? "GRAY16" :
      name == "f32x1"                           ? "f32" :
                                                  name;
  Row row = { "Dilate " + depth + ", " + size + (shape == CUV_SHAPE_RECT ? "" : " ellipse"), format,
    format, [=] (CuvExecutor *executor, const Frames &f) {
      const CuvMorphParams params = { CUV_MORPH_DILATE, shape, nullptr, side, side, side / 2,
        side / 2, 1, false };
      cuv_morph (executor, &params, &f.in, &f.out);
    } };

  if (depth == "GRAY16") {
    row.npp.push_back ([] (const NppCall &c) {
      return nppiDilate3x3Border_16u_C1R_Ctx ((const Npp16u *) c.in, c.in_step, c.size, ORIGIN,
          (Npp16u *) c.out, c.out_step, c.size, EDGE, c.context);
    });
  } else if (depth == "f32") {
    row.npp.push_back ([] (const NppCall &c) {
      return nppiDilate3x3Border_32f_C1R_Ctx ((const Npp32f *) c.in, c.in_step, c.size, ORIGIN,
          (Npp32f *) c.out, c.out_step, c.size, EDGE, c.context);
    });
  } else if (side == 3) {
    row.npp.push_back ([=] (const NppCall &c) {
      return (is_rgba (format) ? nppiDilate3x3Border_8u_C4R_Ctx : nppiDilate3x3Border_8u_C1R_Ctx) (
          c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step, c.size, EDGE, c.context);
    });
  } else if (side <= 31 && shape == CUV_SHAPE_RECT) {
    row.npp.push_back ([=] (const NppCall &c) {
      const int status = nppiFilterMaxBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN,
          c.spare[0], c.in_step, c.size, { side, 1 }, { side / 2, 0 }, EDGE, c.context);
      return status |
          nppiFilterMaxBorder_8u_C1R_Ctx (c.spare[0], c.in_step, c.size, ORIGIN, c.out, c.out_step,
              c.size, { 1, side }, { 0, side / 2 }, EDGE, c.context);
    });
  }
  return row;
}

Row
closing (const char *format, int side)
{
  const std::string size = std::to_string (side) + "x" + std::to_string (side);
  Row row = { "Close " + label (format) + ", " + size, format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvMorphParams params = { CUV_MORPH_CLOSE, CUV_SHAPE_RECT, nullptr, side, side,
        side / 2, side / 2, 1, true };
      cuv_morph (executor, &params, &f.in, &f.out);
    } };

  if (side == 3) {
    row.npp.push_back ([=] (const NppCall &c) {
      const bool rgba = is_rgba (format);
      const int status = (rgba ? nppiDilate3x3Border_8u_C4R_Ctx : nppiDilate3x3Border_8u_C1R_Ctx) (
          c.in, c.in_step, c.size, ORIGIN, c.spare[0], c.in_step, c.size, EDGE, c.context);
      return status |
          (rgba ? nppiErode3x3Border_8u_C4R_Ctx : nppiErode3x3Border_8u_C1R_Ctx) (
              c.spare[0], c.in_step, c.size, ORIGIN, c.out, c.out_step, c.size, EDGE, c.context);
    });
  }
  return row;
}

Row
convert (const std::string &name, const char *in, const char *out, CuvConvertParams params,
    std::vector<NppWay> npp)
{
  return { name, in, out,
    [=] (
        CuvExecutor *executor, const Frames &f) { cuv_convert (executor, &params, &f.in, &f.out); },
    npp };
}

int
npp_nv12_to_rgb (const NppCall &c, Npp8u *out)
{
  const Npp8u *planes[] = { c.in, c.frames.in.planes[1].data };

  return nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx (
      planes, c.in_step, out, c.out_step, { c.size.width & ~1, c.size.height & ~1 }, c.context);
}

int
npp_warp (const NppCall &c, const Npp8u *in, const CuvHomography &map)
{
  const NppiRect all = { 0, 0, c.size.width, c.size.height };

  return (map.m[2][0] == 0 ? nppiWarpAffine_8u_C4R_Ctx : nppiWarpPerspective_8u_C4R_Ctx) (
      in, c.size, c.out_step, all, c.out, c.out_step, all, map.m, NPPI_INTER_LINEAR, c.context);
}

CuvHomography
affine_map (int width, int height)
{
  return { { { 0.985, -0.174, height * 0.1 }, { 0.174, 0.985, width * -0.08 }, { 0, 0, 1 } } };
}

CuvHomography
perspective_map (int, int)
{
  return { { { 1.1, 0.1, -20 }, { 0.02, 1.15, -30 }, { 2e-5, 4e-5, 1 } } };
}

/* An affine warp of one channel of u16 or f32. */
int
npp_warp_deep (const NppCall &c, const CuvHomography &map)
{
  const NppiRect all = { 0, 0, c.size.width, c.size.height };
  auto call = [&] (auto function, auto sample) {
    using T = decltype (sample);

    return function ((T *) c.in, c.size, c.in_step, all, (T *) c.out, c.out_step, all, map.m,
        NPPI_INTER_LINEAR, c.context);
  };

  return c.frames.in.planes[0].type.depth == CUV_F32 ?
      call (nppiWarpAffine_32f_C1R_Ctx, Npp32f ()) :
      call (nppiWarpAffine_16u_C1R_Ctx, Npp16u ());
}

Row
warp (const std::string &name, const char *format, CuvHomography (*map) (int, int))
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const CuvHomography forward = map (f.in.planes[0].width, f.in.planes[0].height);
               CuvWarpParams params = { {}, CUV_METHOD_BILINEAR, { CUV_BORDER_CONSTANT } };
               cuv_homography_invert (&forward, &params.to_source);
               cuv_warp (executor, &params, &f.in, &f.out);
             } };

  if (is_rgba (format))
    row.npp.push_back (
        [=] (const NppCall &c) { return npp_warp (c, c.in, map (c.size.width, c.size.height)); });
  else if (label (format) == "GRAY16_LE" || label (format) == "f32x1")
    row.npp.push_back (
        [=] (const NppCall &c) { return npp_warp_deep (c, map (c.size.width, c.size.height)); });
  /* Random bits are floats of every size, which leave no range to be accurate in. */
  if (label (format) == "f32x1")
    row.content = Content::PHOTOGRAPH;
  return row;
}

} // namespace

std::vector<Row>
filter_rows ()
{
  const CuvColorModel rgb = { CUV_FAMILY_RGB }, gray = { CUV_FAMILY_GRAY };

  return {
    gaussian_against_npp ("RGBA", 5),
    gaussian_against_npp ("RGBA", 15),
    gaussian_against_npp ("RGBA", 31),
    gaussian_against_npp ("GRAY8", 5),
    gaussian_against_npp ("GRAY8", 15),
    gaussian ("Gaussian NV12, 15 taps", "NV12", { 2.6, 7 }),
    gaussian ("Gaussian P010, 15 taps", "P010_10LE", { 2.6, 7 }),
    gaussian ("Gaussian NV12, sigma 25", "NV12", { 25, 75 }),
    gaussian ("Gaussian GRAY16, 15 taps", "GRAY16_LE", { 2.6, 7 }),
    on_photograph (gaussian ("Gaussian f32, 15 taps", "f32x1", { 2.6, 7 })),
    gaussian ("Gaussian NV12, 65 taps", "NV12", { 10.1, 32 }),
    gaussian_under_mask ("Gaussian NV12, 65 taps, under a mask", "NV12", { 10.1, 32 }),
    dilate ("GRAY8", 3),
    dilate ("RGBA", 3),
    dilate ("GRAY16_LE", 3),
    dilate ("f32x1", 3),
    dilate ("GRAY8", 15),
    dilate ("GRAY8", 31),
    dilate ("GRAY8", 151),
    dilate ("GRAY8", 31, CUV_SHAPE_ELLIPSE),
    closing ("GRAY8", 3),
    closing ("RGBA", 3),
    closing ("RGBA", 5),
    convert ("NV12 to RGB, nearest chroma", "NV12", "RGB", { BT709, rgb, true },
        { [] (const NppCall &c) { return npp_nv12_to_rgb (c, c.out); } }),
    convert ("NV12 to RGBA", "NV12", "RGBA", { BT709, rgb }, {}),
    convert ("RGBA to NV12", "RGBA", "NV12", { rgb, BT709 }, {}),
    convert ("RGBA to GRAY8", "RGBA", "GRAY8", { rgb, gray }, { [] (const NppCall &c) {
      return nppiRGBToGray_8u_AC4C1R_Ctx (c.in, c.in_step, c.out, c.out_step, c.size, c.context);
    } }),
    pixelate ("NV12"),
    pixelate ("RGBA"),
    warp ("Warp RGBA, affine", "RGBA", affine_map),
    warp ("Warp RGBA, perspective", "RGBA", perspective_map),
    warp ("Warp GRAY8, affine", "GRAY8", affine_map),
    warp ("Warp NV12, affine", "NV12", affine_map),
    warp ("Warp P010, affine", "P010_10LE", affine_map),
    warp ("Warp GRAY16, affine", "GRAY16_LE", affine_map),
    warp ("Warp f32, affine", "f32x1", affine_map),
    warp ("Warp RGBA64, affine", "RGBA64_LE", affine_map),
  };
}

int
npp_main_line (const NppCall &c)
{
  constexpr int TAPS_OF_SIGMA_3 = 19, WITH_ALPHA[] = { 0, 1, 2, 3 };
  const CuvPoint centre = { (c.size.width - 1) / 2.0, (c.size.height - 1) / 2.0 };
  const int step = c.out_step;
  int status = npp_nv12_to_rgb (c, c.spare[0]);

  status |= nppiSwapChannels_8u_C3C4R_Ctx (
      c.spare[0], step, c.spare[1], step, c.size, WITH_ALPHA, 255, c.context);
  status |= npp_separable (c, true, c.spare[1], c.spare[0], TAPS_OF_SIGMA_3);
  status |= nppiDilate3x3Border_8u_C4R_Ctx (
      c.out, step, c.size, ORIGIN, c.spare[0], step, c.size, EDGE, c.context);
  status |= nppiErode3x3Border_8u_C4R_Ctx (
      c.spare[0], step, c.size, ORIGIN, c.spare[1], step, c.size, EDGE, c.context);
  return status | npp_warp (c, c.spare[1], cuv_homography_rotation (centre, 5, 1));
}
