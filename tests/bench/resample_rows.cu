#include "kernels/geometry/resize.h"
#include "tests/bench/rows.cuh"

namespace {

/* NPP has no call for pairs of U and V, so it gets each half of their plane as a plane, and is
 * spared the splitting and merging. */
int
npp_lanczos (const NppCall &call)
{
  int status = 0;

  for (int p = 0; p < call.frames.in.n_planes; p++) {
    const CuvPlane &in = call.frames.in.planes[p], &out = call.frames.out.planes[p];
    auto resize = [&] (auto function, auto sample) {
      using T = decltype (sample);

      for (int half = 0; half < (in.slots == 2 ? 2 : 1); half++)
        status |= function ((T *) (in.data + half * in.stride / 2), in.stride,
            { in.width, in.height }, { 0, 0, in.width, in.height },
            (T *) (out.data + half * out.stride / 2), out.stride, { out.width, out.height },
            { 0, 0, out.width, out.height }, NPPI_INTER_LANCZOS, call.context);
    };

    if (in.type.depth == CUV_U16)
      resize (nppiResize_16u_C1R_Ctx, Npp16u ());
    else
      resize (in.slots == 4 ? nppiResize_8u_C4R_Ctx :
              in.slots == 3 ? nppiResize_8u_C3R_Ctx :
                              nppiResize_8u_C1R_Ctx,
          Npp8u ());
  }
  return status;
}

Row
antialiased (const std::string &name, const char *format, CuvMethod method,
    std::function<NppiSize (NppiSize)> out_size)
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const CuvPlane &in = f.in.planes[0], &out = f.out.planes[0];
               const CuvResizeParams params = { { 0, 0, in.width, in.height },
                 { 0, 0, out.width, out.height }, method, {}, true };

               cuv_resize (executor, &params, &f.in, &f.out);
             } };

  row.out_size = out_size;
  if (method == CUV_METHOD_LANCZOS)
    row.npp.push_back (npp_lanczos);
  return row;
}

auto
times (int numerator, int denominator)
{
  return [=] (NppiSize in) {
    return NppiSize{ in.width * numerator / denominator, in.height * numerator / denominator };
  };
}

Row
lanczos (const char *format, int numerator, int denominator)
{
  return antialiased ("Lanczos " + label (format) + " to " + std::to_string (numerator) + "/" +
          std::to_string (denominator),
      format, CUV_METHOD_LANCZOS, times (numerator, denominator));
}

} // namespace

std::vector<Row>
resample_rows ()
{
  std::vector<Row> rows;

  for (const char *format : { "RGBA", "NV12" }) {
    rows.push_back (lanczos (format, 2, 3));
    for (const int denominator : { 2, 3, 6 })
      rows.push_back (lanczos (format, 1, denominator));
  }
  rows.insert (rows.end (),
      {
          antialiased ("Lanczos NV12 to 97x55", "NV12", CUV_METHOD_LANCZOS,
              [] (NppiSize) {
                return NppiSize{ 97, 55 };
              }),
          lanczos ("NV12", 1, 12),
          lanczos ("NV12", 1, 15),
          lanczos ("RGB", 1, 2),
          lanczos ("P010_10LE", 1, 2),
          lanczos ("I420_10LE", 1, 2),
          lanczos ("GRAY16_LE", 1, 2),
          antialiased (
              "Antialiased bilinear NV12 to 1/3", "NV12", CUV_METHOD_BILINEAR, times (1, 3)),
      });
  return rows;
}
