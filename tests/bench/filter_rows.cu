#include "kernels/filter/gaussian.h"
#include "kernels/filter/pixelate.h"
#include "kernels/geometry/homography.h"
#include "tests/bench/rows.cuh"

#include <numeric>

namespace {

Uploaded<float>
taps_of (CuvGaussianAxis axis)
{
  std::vector<float> taps;

  for (int i = -axis.radius; i <= axis.radius; i++)
    taps.push_back (exp (-i * i / (2 * axis.sigma * axis.sigma)));

  const float sum = std::accumulate (taps.begin (), taps.end (), 0.f);
  for (float &tap : taps)
    tap /= sum;
  return Uploaded (taps);
}

/* Chroma has half the sigma, for NPP as for us. */
std::vector<NppWay>
npp_gaussians (CuvGaussianAxis axis)
{
  const CuvGaussianAxis half = { axis.sigma / 2, (axis.radius + 1) / 2 };
  const Uploaded<float> taps[] = { taps_of (axis), taps_of (half) };
  const int counts[] = { 2 * axis.radius + 1, 2 * half.radius + 1 };
  std::vector<NppWay> ways = { on_each_plane ([=] (const NppCall &c) {
    const bool chroma = c.plane.grid_x != CUV_GRID_FULL;

    return npp_separable (c, c.in, c.spare[0], taps[chroma].get (), counts[chroma]);
  }) };

  if (counts[0] <= 31)
    ways.push_back (on_each_plane ([=] (const NppCall &c) {
      const bool chroma = c.plane.grid_x != CUV_GRID_FULL;

      return c.choose (NPP_ALL_TYPES (nppiFilterGaussAdvancedBorder)) (c.in, c.in_step, c.size,
          ORIGIN, c.out, c.out_step, c.size, counts[chroma], taps[chroma].get (), EDGE);
    }));
  if (counts[0] == 5 || counts[0] == 15)
    ways.push_back (on_each_plane ([=] (const NppCall &c) {
      return c.choose (NPP_ALL_TYPES (nppiFilterGaussBorder)) (c.in, c.in_step, c.size, ORIGIN,
          c.out, c.out_step, c.size,
          c.plane.grid_x != CUV_GRID_FULL ? NPP_MASK_SIZE_9_X_9 :
              counts[0] == 5              ? NPP_MASK_SIZE_5_X_5 :
                                            NPP_MASK_SIZE_15_X_15,
          EDGE);
    }));
  return ways;
}

Row
gaussian (const char *format, const std::string &size, CuvGaussianAxis axis)
{
  return { "Gaussian " + label (format) + ", " + size, format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvGaussianParams params = { axis, axis };
      cuv_gaussian (executor, &params, &f.in, &f.out);
    },
    npp_gaussians (axis), 1, content_for (format) };
}

/* OpenCV's sigma for that many taps. */
CuvGaussianAxis
axis_of (int taps)
{
  return { 0.3 * (taps / 2 - 1) + 0.8, taps / 2 };
}

Row
gaussian (const char *format, int taps)
{
  return gaussian (format, std::to_string (taps) + " taps", axis_of (taps));
}

/* The weights are the first bytes of each row of the second input. */
Row
gaussian_under_mask (const char *format, int taps)
{
  return { gaussian (format, taps).name + ", under a mask", format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      CuvWeights weights = {};
      const CuvGaussianParams params = { axis_of (taps), axis_of (taps), {}, &weights };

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
  return { "Pixelate " + label (format), format, format,
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvPixelateParams params = { 16 };
      cuv_pixelate (executor, &params, &f.in, &f.out);
    } };
}

} // namespace

std::vector<Row>
filter_rows ()
{
  return {
    gaussian ("RGBA", 5),
    gaussian ("RGBA", 15),
    gaussian ("RGBA", 31),
    gaussian ("GRAY8", 5),
    gaussian ("GRAY8", 15),
    gaussian ("NV12", 15),
    gaussian ("P010_10LE", 15),
    gaussian ("NV12", "sigma 25", { 25, 75 }),
    gaussian ("GRAY16_LE", 15),
    gaussian ("f32x1", 15),
    gaussian ("NV12", 65),
    gaussian_under_mask ("NV12", 65),
    pixelate ("NV12"),
    pixelate ("RGBA"),
  };
}

NppWay
npp_main_line ()
{
  constexpr CuvGaussianAxis SIGMA_3 = { 3, 9 };

  return [=, taps = taps_of (SIGMA_3)] (const NppCall &c) {
    const int step = c.out_step, with_alpha[] = { 0, 1, 2, 3 };
    const Npp8u *planes[] = { c.in, c.frames.in.planes[1].data };
    const Frames in_rgba = { c.frames.out, c.frames.out };
    const CuvHomography turn =
        cuv_homography_rotation ({ (c.size.width - 1) / 2.0, (c.size.height - 1) / 2.0 }, 5, 1);
    int status =
        nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx (planes, c.in_step, c.spare[0], step, c.size, c.context);

    status |= nppiSwapChannels_8u_C3C4R_Ctx (
        c.spare[0], step, c.spare[1], step, c.size, with_alpha, UINT8_MAX, c.context);
    status |= npp_separable (
        { in_rgba, c.context }, c.spare[1], c.spare[0], taps.get (), 2 * SIGMA_3.radius + 1);
    status |= nppiDilate3x3Border_8u_C4R_Ctx (
        c.out, step, c.size, ORIGIN, c.spare[0], step, c.size, EDGE, c.context);
    status |= nppiErode3x3Border_8u_C4R_Ctx (
        c.spare[0], step, c.size, ORIGIN, c.spare[1], step, c.size, EDGE, c.context);
    return status |
        nppiWarpAffine_8u_C4R_Ctx (c.spare[1], c.size, step, c.all, c.out, step, c.all, turn.m,
            NPPI_INTER_LINEAR, c.context);
  };
}
