#include "kernels/geometry/flip.h"
#include "kernels/geometry/remap.h"
#include "kernels/geometry/resize.h"
#include "tests/bench/rows.cuh"

#include <map>

namespace {

NppiRect
all_of (const CuvPlane &plane)
{
  return { 0, 0, plane.width, plane.height };
}

NppiSize
size_of (const CuvPlane &plane)
{
  return { plane.width, plane.height };
}

int
npp_method (CuvMethod method)
{
  constexpr int METHODS[] = { NPPI_INTER_LINEAR, NPPI_INTER_NN, NPPI_INTER_CUBIC,
    NPPI_INTER_SUPER };

  return METHODS[method];
}

using PlaneCall = std::function<int (const CuvPlane &in, const CuvPlane &out, NppStreamContext)>;

/* NPP has no call for pairs of U and V, so it gets each half of their plane as a plane, and is
 * spared the splitting and merging. */
NppWay
on_each_channel (PlaneCall call)
{
  return [=] (const NppCall &c) {
    int status = 0;

    for (int p = 0; p < c.frames.in.n_planes; p++) {
      CuvPlane in = c.frames.in.planes[p], out = c.frames.out.planes[p];

      if (in.slots == 2) {
        in.slots = out.slots = 1;
        status |= call (in, out, c.context);
        in.data += in.stride / 2;
        out.data += out.stride / 2;
      }
      status |= call (in, out, c.context);
    }
    return status;
  };
}

/* Calls @body with the NPP function for @plane, and a sample of its type. */
template <class Bytes, class Words, class Body>
int
by_type (const CuvPlane &plane, Bytes gray, Bytes rgba, Words deep, Body body)
{
  return plane.type.depth == CUV_U16 ? body (deep, Npp16u ()) :
                                       body (plane.slots == 1 ? gray : rgba, Npp8u ());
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

/* All of x, and then all of y. NPP reports a failure here as a null pointer. */
const Npp32f *
npp_map (NppiSize size)
{
  static std::map<int, Npp32f *> by_width;
  Npp32f *&map = by_width[size.width];
  const int count = map_pitch (size) * size.height;

  if (map)
    return map;

  std::vector<Npp32f> host (2 * count);
  for (int i = 0; i < count; i++) {
    const CuvMapEntry source = source_of (size, i % map_pitch (size), i / map_pitch (size));

    host[i] = source.x;
    host[count + i] = source.y;
  }
  if (cudaMalloc (&map, host.size () * sizeof (Npp32f)) != cudaSuccess ||
      cudaMemcpy (map, host.data (), host.size () * sizeof (Npp32f), cudaMemcpyHostToDevice) !=
          cudaSuccess)
    map = nullptr;
  return map;
}

Row
remap (const std::string &name, const char *format, CuvMethod method = CUV_METHOD_BILINEAR)
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const NppiSize size = size_of (f.out.planes[0]);
               CuvRemapParams params = { cuv_plane_shape (size.width, size.height, 2, CUV_F32),
                 method, { CUV_BORDER_CONSTANT } };

               params.map.stride = map_pitch (size) * sizeof (CuvMapEntry);
               params.map.data = (uint8_t *) cuv_table (
                   executor, fill_map, &size, sizeof size, params.map.stride * size.height);
               cuv_remap (executor, &params, &f.in, &f.out);
             } };

  row.map_bytes = sizeof (CuvMapEntry);
  row.npp.push_back (
      on_each_channel ([=] (const CuvPlane &in, const CuvPlane &out, NppStreamContext context) {
        const Npp32f *xs = npp_map (size_of (out));
        const int pitch = map_pitch (size_of (out)), step = pitch * sizeof (Npp32f);

        return by_type (in, nppiRemap_8u_C1R_Ctx, nppiRemap_8u_C4R_Ctx, nppiRemap_16u_C1R_Ctx,
            [&] (auto function, auto sample) {
              using T = decltype (sample);

              return function ((T *) in.data, size_of (in), in.stride, all_of (in), xs, step,
                  xs + pitch * out.height, step, (T *) out.data, out.stride, size_of (out),
                  npp_method (method), context);
            });
      }));
  return row;
}

Row
resize (const std::string &name, const char *format, int numerator, int denominator,
    CuvMethod method = CUV_METHOD_BILINEAR)
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const CuvPlane &in = f.in.planes[0], &out = f.out.planes[0];
               const CuvResizeParams params = { { 0, 0, in.width, in.height },
                 { 0, 0, out.width, out.height }, method };

               cuv_resize (executor, &params, &f.in, &f.out);
             } };

  row.out_size = [=] (NppiSize in) {
    return NppiSize{ in.width * numerator / denominator, in.height * numerator / denominator };
  };
  row.npp.push_back (
      on_each_channel ([=] (const CuvPlane &in, const CuvPlane &out, NppStreamContext context) {
        return by_type (in, nppiResize_8u_C1R_Ctx, nppiResize_8u_C4R_Ctx, nppiResize_16u_C1R_Ctx,
            [&] (auto function, auto sample) {
              using T = decltype (sample);

              return function ((T *) in.data, in.stride, size_of (in), all_of (in), (T *) out.data,
                  out.stride, size_of (out), all_of (out), npp_method (method), context);
            });
      }));
  row.npp.push_back (
      on_each_channel ([=] (const CuvPlane &in, const CuvPlane &out, NppStreamContext context) {
        return by_type (in, nppiResizeSqrPixel_8u_C1R_Ctx, nppiResizeSqrPixel_8u_C4R_Ctx,
            nppiResizeSqrPixel_16u_C1R_Ctx, [&] (auto function, auto sample) {
              using T = decltype (sample);

              return function ((T *) in.data, size_of (in), in.stride, all_of (in), (T *) out.data,
                  out.stride, all_of (out), (double) out.width / in.width,
                  (double) out.height / in.height, 0, 0, npp_method (method), context);
            });
      }));
  return row;
}

/* Random bits are floats of every size, which leave no range to be accurate in. */
Row
resize_floats (const std::string &name, int numerator, int denominator)
{
  Row row = resize (name, "f32x1", numerator, denominator);

  row.content = Content::PHOTOGRAPH;
  row.npp = { [] (const NppCall &c) {
    const CuvPlane &in = c.frames.in.planes[0], &out = c.frames.out.planes[0];

    return nppiResize_32f_C1R_Ctx ((Npp32f *) in.data, in.stride, size_of (in), all_of (in),
        (Npp32f *) out.data, out.stride, size_of (out), all_of (out), NPPI_INTER_LINEAR, c.context);
  } };
  return row;
}

/* To NPP, a pair of U and V is one wider sample. */
int
npp_flip (const CuvPlane &in, const CuvPlane &out, bool transpose, NppStreamContext context)
{
  auto call = [&] (auto mirror, auto swap_axes, auto sample) {
    using T = decltype (sample);

    return transpose ?
        swap_axes ((T *) in.data, in.stride, (T *) out.data, out.stride, size_of (in), context) :
        mirror ((T *) in.data, in.stride, (T *) out.data, out.stride, size_of (in),
            NPP_VERTICAL_AXIS, context);
  };

  return in.step == 1 ? call (nppiMirror_8u_C1R_Ctx, nppiTranspose_8u_C1R_Ctx, Npp8u ()) :
      in.step == 2    ? call (nppiMirror_16u_C1R_Ctx, nppiTranspose_16u_C1R_Ctx, Npp16u ()) :
      in.slots == 4   ? call (nppiMirror_8u_C4R_Ctx, nppiTranspose_8u_C4R_Ctx, Npp8u ()) :
                        call (nppiMirror_32s_C1R_Ctx, nppiTranspose_32s_C1R_Ctx, Npp32s ());
}

Row
flip (const std::string &name, const char *format, bool transpose = false)
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               cuv_flip (executor, { !transpose, false, transpose }, &f.in, &f.out);
             } };

  if (transpose)
    row.out_size = [] (NppiSize in) { return NppiSize{ in.height, in.width }; };
  /* RGBA may be faster as one s32 than as four bytes. */
  for (const bool as_one_sample : { false, true })
    row.npp.push_back ([=] (const NppCall &c) {
      int status = 0;

      for (int p = 0; p < c.frames.in.n_planes; p++) {
        CuvPlane in = c.frames.in.planes[p];

        in.slots = as_one_sample ? 1 : in.slots;
        status |= npp_flip (in, c.frames.out.planes[p], transpose, c.context);
      }
      return status;
    });
  return row;
}

} // namespace

std::vector<Row>
geometry_rows ()
{
  return {
    remap ("Remap RGBA", "RGBA"),
    remap ("Remap GRAY8", "GRAY8"),
    remap ("Remap NV12", "NV12"),
    remap ("Remap P010", "P010_10LE"),
    resize ("Resize RGBA to 2/3", "RGBA", 2, 3),
    resize ("Resize GRAY8 to 2/3", "GRAY8", 2, 3),
    resize ("Resize NV12 to 2/3", "NV12", 2, 3),
    resize ("Resize P010 to 2/3", "P010_10LE", 2, 3),
    resize ("Resize GRAY16 to 2/3", "GRAY16_LE", 2, 3),
    resize_floats ("Resize f32 to 2/3", 2, 3),
    resize ("Resize RGBA to 2/3, nearest", "RGBA", 2, 3, CUV_METHOD_NEAREST),
    resize ("Resize RGBA to 2/3, bicubic", "RGBA", 2, 3, CUV_METHOD_BICUBIC),
    resize ("Resize NV12 to 2/3, bicubic", "NV12", 2, 3, CUV_METHOD_BICUBIC),
    resize ("Resize RGBA to 1/3, area", "RGBA", 1, 3, CUV_METHOD_AREA),
    resize ("Resize NV12 to 1/3, area", "NV12", 1, 3, CUV_METHOD_AREA),
    flip ("Flip RGBA", "RGBA"),
    flip ("Flip GRAY8", "GRAY8"),
    flip ("Flip NV12", "NV12"),
    flip ("Flip P010", "P010_10LE"),
    flip ("Transpose RGBA", "RGBA", true),
    flip ("Transpose NV12", "NV12", true),
  };
}
