#include "kernels/geometry/flip.h"
#include "kernels/geometry/remap.h"
#include "kernels/geometry/resize.h"
#include "kernels/geometry/warp.h"
#include "tests/bench/rows.cuh"

#include <map>

namespace {

using Resizing = std::function<NppiSize (NppiSize)>;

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

Row
warp (const char *format, bool perspective = false)
{
  const auto map = perspective ? perspective_map : affine_map;
  const NppWay npp = [=] (const NppCall &c) {
    const CuvHomography forward = map (c.size.width, c.size.height);

    return (perspective           ? c.choose (NPP_ALL_TYPES (nppiWarpPerspective)) :
            c.plane.step == 2 * 4 ? c.choose (nppiWarpAffine_8u_C1R_Ctx, nppiWarpAffine_8u_C4R_Ctx,
                                        nppiWarpAffine_16u_C4R_Ctx, nppiWarpAffine_32f_C1R_Ctx) :
                                    c.choose (NPP_ALL_TYPES (nppiWarpAffine))) (
        c.in, c.size, c.in_step, c.all, c.out, c.out_step, c.all, forward.m, NPPI_INTER_LINEAR);
  };

  return { "Warp " + label (format) + (perspective ? ", perspective" : ", affine"), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvHomography forward = map (f.in.planes[0].width, f.in.planes[0].height);
      CuvWarpParams params = { {}, CUV_METHOD_BILINEAR, { CUV_BORDER_CONSTANT } };

      cuv_homography_invert (&forward, &params.to_source);
      cuv_warp (executor, &params, &f.in, &f.out);
    },
    { on_each_plane (npp) }, 1, content_for (format) };
}

/* A barrel's distortion. */
CuvMapEntry
source_of (NppiSize size, int column, int row)
{
  const float middle = size.width / 2.f, x = column - middle, y = row - size.height / 2.f;
  const float gain = 1 - 0.2f * (x * x + y * y) / (middle * middle);

  return { middle + x * gain, size.height / 2.f + y * gain };
}

/* So that every row of a map is aligned. */
int
map_pitch (NppiSize size)
{
  return cuv_round_up (size.width, 64);
}

void
fill_map (const void *key, void *table)
{
  const NppiSize size = *(const NppiSize *) key;

  for (int i = 0; i < map_pitch (size) * size.height; i++)
    ((CuvMapEntry *) table)[i] = source_of (size, i % map_pitch (size), i / map_pitch (size));
}

/* All of x, and then all of y. */
const Npp32f *
npp_map (NppiSize size)
{
  static std::map<std::pair<int, int>, Uploaded<Npp32f>> by_size;
  const std::pair key = { size.width, size.height };
  const int count = map_pitch (size) * size.height;

  if (!by_size.count (key)) {
    std::vector<Npp32f> map (2 * count);

    for (int i = 0; i < count; i++) {
      const CuvMapEntry source = source_of (size, i % map_pitch (size), i / map_pitch (size));

      map[i] = source.x;
      map[count + i] = source.y;
    }
    by_size.emplace (key, std::move (map));
  }
  return by_size.at (key).get ();
}

Row
remap (const char *format)
{
  Row row = { "Remap " + label (format), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const NppiSize size = { f.out.planes[0].width, f.out.planes[0].height };
      CuvRemapParams params = { cuv_plane_shape (size.width, size.height, 2, CUV_F32),
        CUV_METHOD_BILINEAR, { CUV_BORDER_CONSTANT } };

      params.map.stride = map_pitch (size) * sizeof (CuvMapEntry);
      params.map.data = (uint8_t *) cuv_table (
          executor, fill_map, &size, sizeof size, params.map.stride * size.height);
      cuv_remap (executor, &params, &f.in, &f.out);
    },
    { on_each_plane ([] (const NppCall &c) {
      const Npp32f *xs = npp_map (c.size);
      const int pitch = map_pitch (c.size), step = pitch * sizeof (Npp32f);

      return c.choose (NPP_INTEGERS (nppiRemap)) (c.in, c.size, c.in_step, c.all, xs, step,
          xs + pitch * c.size.height, step, c.out, c.out_step, c.size, NPPI_INTER_LINEAR);
    }) } };

  row.map_bytes = sizeof (CuvMapEntry);
  return row;
}

std::vector<NppWay>
npp_resizes (CuvMethod method)
{
  const int interpolation = method == CUV_METHOD_NEAREST ? NPPI_INTER_NN :
      method == CUV_METHOD_BICUBIC                       ? NPPI_INTER_CUBIC :
      method == CUV_METHOD_AREA                          ? NPPI_INTER_SUPER :
      method == CUV_METHOD_LANCZOS                       ? NPPI_INTER_LANCZOS :
                                                           NPPI_INTER_LINEAR;
  std::vector<NppWay> ways = { on_each_plane ([=] (const NppCall &c) {
    return c.choose (c.plane.slots == 3 ? nppiResize_8u_C3R_Ctx : nppiResize_8u_C1R_Ctx,
        nppiResize_8u_C4R_Ctx, nppiResize_16u_C1R_Ctx, nppiResize_32f_C1R_Ctx) (
        c.in, c.in_step, c.size, c.all, c.out, c.out_step, c.out_size, c.out_all, interpolation);
  }) };

  /* This one does not widen Lanczos's window, and so aliases. */
  if (method != CUV_METHOD_LANCZOS)
    ways.push_back (on_each_plane ([=] (const NppCall &c) {
      return c.choose (NPP_ALL_TYPES (nppiResizeSqrPixel)) (c.in, c.size, c.in_step, c.all, c.out,
          c.out_step, c.out_all, (double) c.out_size.width / c.size.width,
          (double) c.out_size.height / c.size.height, 0, 0, interpolation);
    }));
  return ways;
}

Row
resize (const std::string &name, const char *format, Resizing out_size, CuvMethod method,
    bool antialias)
{
  Row row = { name, format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvPlane &in = f.in.planes[0], &out = f.out.planes[0];
      const CuvResizeParams params = { { 0, 0, in.width, in.height },
        { 0, 0, out.width, out.height }, method, {}, antialias };

      cuv_resize (executor, &params, &f.in, &f.out);
    },
    {}, 1, content_for (format) };

  row.out_size = out_size;
  if (!antialias || method == CUV_METHOD_LANCZOS)
    row.npp = npp_resizes (method);
  return row;
}

Resizing
times (int numerator, int denominator)
{
  return [=] (NppiSize in) {
    return NppiSize{ in.width * numerator / denominator, in.height * numerator / denominator };
  };
}

std::string
to_ratio (const char *format, int numerator, int denominator)
{
  return label (format) + " to " + std::to_string (numerator) + "/" + std::to_string (denominator);
}

Row
resize (const char *format, int numerator, int denominator, const char *suffix = "",
    CuvMethod method = CUV_METHOD_BILINEAR)
{
  return resize ("Resize " + to_ratio (format, numerator, denominator) + suffix, format,
      times (numerator, denominator), method, false);
}

Row
lanczos (const char *format, int numerator, int denominator)
{
  return resize ("Lanczos " + to_ratio (format, numerator, denominator), format,
      times (numerator, denominator), CUV_METHOD_LANCZOS, true);
}

/* RGBA may be faster as one s32 than as four bytes. */
NppWay
npp_flip (bool transpose, bool as_words)
{
  const NppWay way = [=] (const NppCall &c) {
    auto call = [&] (auto mirror, auto swap_axes) {
      return transpose ?
          swap_axes (c.in, c.in_step, c.out, c.out_step, c.size, c.context) :
          mirror (c.in, c.in_step, c.out, c.out_step, c.size, NPP_VERTICAL_AXIS, c.context);
    };

    return c.plane.step == 1            ? call (nppiMirror_8u_C1R_Ctx, nppiTranspose_8u_C1R_Ctx) :
        c.plane.step == 2               ? call (nppiMirror_16u_C1R_Ctx, nppiTranspose_16u_C1R_Ctx) :
        c.plane.slots == 4 && !as_words ? call (nppiMirror_8u_C4R_Ctx, nppiTranspose_8u_C4R_Ctx) :
                                          call (nppiMirror_32s_C1R_Ctx, nppiTranspose_32s_C1R_Ctx);
  };

  return on_each_plane (way, true);
}

Row
flip (const char *format, bool transpose = false)
{
  Row row = { (transpose ? "Transpose " : "Flip ") + label (format), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      cuv_flip (executor, { !transpose, false, transpose }, &f.in, &f.out);
    },
    { npp_flip (transpose, false), npp_flip (transpose, true) } };

  if (transpose)
    row.out_size = [] (NppiSize in) { return NppiSize{ in.height, in.width }; };
  return row;
}

} // namespace

std::vector<Row>
geometry_rows ()
{
  const Resizing thumbnail = [] (NppiSize) { return NppiSize{ 97, 55 }; };

  return {
    warp ("RGBA"),
    warp ("RGBA", true),
    warp ("GRAY8"),
    warp ("NV12"),
    warp ("P010_10LE"),
    warp ("GRAY16_LE"),
    warp ("f32x1"),
    warp ("RGBA64_LE"),
    remap ("RGBA"),
    remap ("GRAY8"),
    remap ("NV12"),
    remap ("P010_10LE"),
    resize ("RGBA", 2, 3),
    resize ("GRAY8", 2, 3),
    resize ("NV12", 2, 3),
    resize ("P010_10LE", 2, 3),
    resize ("GRAY16_LE", 2, 3),
    resize ("f32x1", 2, 3),
    resize ("RGBA", 2, 3, ", nearest", CUV_METHOD_NEAREST),
    resize ("RGBA", 2, 3, ", bicubic", CUV_METHOD_BICUBIC),
    resize ("NV12", 2, 3, ", bicubic", CUV_METHOD_BICUBIC),
    resize ("RGBA", 1, 3, ", area", CUV_METHOD_AREA),
    resize ("NV12", 1, 3, ", area", CUV_METHOD_AREA),
    flip ("RGBA"),
    flip ("GRAY8"),
    flip ("NV12"),
    flip ("P010_10LE"),
    flip ("RGBA", true),
    flip ("NV12", true),
    lanczos ("RGBA", 2, 3),
    lanczos ("RGBA", 1, 2),
    lanczos ("RGBA", 1, 3),
    lanczos ("RGBA", 1, 6),
    lanczos ("NV12", 2, 3),
    lanczos ("NV12", 1, 2),
    lanczos ("NV12", 1, 3),
    lanczos ("NV12", 1, 6),
    resize ("Lanczos NV12 to 97x55", "NV12", thumbnail, CUV_METHOD_LANCZOS, true),
    lanczos ("NV12", 1, 12),
    lanczos ("NV12", 1, 15),
    lanczos ("RGB", 1, 2),
    lanczos ("P010_10LE", 1, 2),
    lanczos ("I420_10LE", 1, 2),
    lanczos ("GRAY16_LE", 1, 2),
    resize ("Antialiased bilinear NV12 to 1/3", "NV12", times (1, 3), CUV_METHOD_BILINEAR, true),
  };
}
