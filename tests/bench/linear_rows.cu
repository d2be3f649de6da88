#include "kernels/core/passengers.h"
#include "kernels/filter/derivative.h"
#include "kernels/measure/integral.h"
#include "tests/bench/rows.cuh"

namespace {

CuvImage
first_plane (CuvImage image)
{
  image.n_planes = 1;
  return image;
}

/* NPP convolves, so it gets the weights in reverse. */
NppWay
npp_filter (const std::vector<double> &weights, int side)
{
  return [=, taps = Uploaded (std::vector<float> (weights.rbegin (), weights.rend ()))] (
             const NppCall &c) {
    const CuvPlane &from = c.frames.in.planes[1], &to = c.frames.out.planes[1];
    int status = c.choose (NPP_INTEGERS (nppiFilterBorder32f)) (c.in, c.in_step, c.size, ORIGIN,
        c.out, c.out_step, c.size, taps.get (), NppiSize{ side, side },
        NppiPoint{ side / 2, side / 2 }, EDGE);

    if (c.frames.in.n_planes > 1)
      status |= nppiCopy_8u_C1R_Ctx (from.data, from.stride, to.data, to.stride,
          { cuv_plane_row_bytes (&from), from.height }, c.context);
    return status;
  };
}

/* As the element does: chroma is copied. Alpha is filtered, as NPP does. */
Row
filter (const char *format, int side)
{
  std::vector<double> weights (side * side);

  for (size_t i = 0; i < weights.size (); i++)
    weights[i] = (1 + sin (i)) / weights.size ();
  return { square (side) + " filter " + label (format), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvLinearParams params = { { 1 }, { CUV_BORDER_REPLICATE } };
      const CuvImage in = first_plane (f.in), out = first_plane (f.out);
      const CuvPassengers chroma = { f.in.n_planes - 1, { f.in.planes[1] }, { f.out.planes[1] } };

      executor->passengers = &chroma;
      cuv_correlate (
          executor, &params, { side, side, side / 2, side / 2 }, weights.data (), &in, &out);
      cuv_passengers_finish (executor);
    },
    { npp_filter (weights, side) } };
}

Row
derivative (const std::string &name, const char *in, const char *out, CuvDerivative kernel,
    std::vector<NppWay> npp = {})
{
  return { name, in, out,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvLinearParams params = { { 1, 0, f.out.planes[0].type.depth == CUV_U8 }, {}, true };
      const CuvImage luma = first_plane (f.in);

      cuv_differentiate (executor, &params, &kernel, &luma, &f.out);
    },
    npp };
}

int
npp_sobel (const NppCall &c)
{
  return nppiFilterSobelHorizBorder_8u16s_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out,
      c.out_step, c.size, NPP_MASK_SIZE_3_X_3, EDGE, c.context);
}

int
npp_laplacian (const NppCall &c)
{
  return nppiFilterLaplaceBorder_8u16s_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
      c.size, NPP_MASK_SIZE_3_X_3, EDGE, c.context);
}

int
npp_laplacian_of_bytes (const NppCall &c)
{
  return nppiFilterLaplaceBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
      c.size, NPP_MASK_SIZE_3_X_3, EDGE, c.context);
}

/* NPP's table is a row and a column larger than ours. */
template <class NppIntegral = std::nullptr_t>
Row
integral (const char *format, const std::string &depth, const char *out, NppIntegral npp = nullptr)
{
  constexpr int MORE_BYTES = 256;
  Row row = { "Integral " + label (format) + " to " + depth, format, out,
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvIntegralParams params = { false, false, true };
      const CuvImage luma = first_plane (f.in);

      cuv_integral (executor, &params, &luma, &f.out);
    } };

  if constexpr (!std::is_null_pointer_v<NppIntegral>)
    row.npp.push_back ([=] (const NppCall &c) {
      return npp (c.in, c.in_step, c.spare[0], c.out_step + MORE_BYTES, c.size, 0, c.context);
    });
  row.npp_output = [] (const NppCall &c) {
    CuvPlane table = c.out_plane;

    table.stride += MORE_BYTES;
    table.data = c.spare[0].data + table.stride + table.step;
    return table;
  };
  return row;
}

} // namespace

std::vector<Row>
linear_rows ()
{
  const CuvDerivative down = { CUV_DERIVATIVE_PARTIAL, 0, 1, 3 };
  const CuvDerivative length = { CUV_DERIVATIVE_MAGNITUDE, 0, 0, 3 };
  const CuvDerivative laplacian = { CUV_DERIVATIVE_LAPLACIAN, 0, 0, 1 };

  return {
    filter ("RGBA", 3),
    filter ("RGBA", 7),
    filter ("RGBA", 15),
    filter ("GRAY8", 7),
    filter ("NV12", 7),
    filter ("P010_10LE", 7),
    filter ("P010_10LE", 15),
    derivative ("Sobel 3x3 GRAY8 to s16", "GRAY8", "s16x1", down, { npp_sobel }),
    derivative ("Sobel 3x3 NV12 to s16", "NV12", "s16x1", down, { npp_sobel }),
    derivative ("Sobel 3x3 P010 to s16", "P010_10LE", "s16x1", down),
    derivative ("Sobel 3x3 GRAY8, magnitude", "GRAY8", "GRAY8", length),
    derivative ("Laplacian GRAY8", "GRAY8", "GRAY8", laplacian, { npp_laplacian_of_bytes }),
    derivative ("Laplacian GRAY8 to s16", "GRAY8", "s16x1", laplacian, { npp_laplacian }),
    integral ("GRAY8", "s32", "s32x1", nppiIntegral_8u32s_C1R_Ctx),
    integral ("NV12", "s32", "s32x1", nppiIntegral_8u32s_C1R_Ctx),
    integral ("P010_10LE", "s32", "s32x1"),
    integral ("GRAY8", "f32", "f32x1", nppiIntegral_8u32f_C1R_Ctx),
  };
}
