#include "kernels/point/accumulate.h"
#include "kernels/point/arithmetic.h"
#include "kernels/point/polar.h"
#include "kernels/point/recast.h"
#include "tests/bench/rows.cuh"

#include <memory>

namespace {

Row
arithmetic (const std::string &name, const char *in, const char *out, CuvSampleOp operation,
    int inputs, double value, std::vector<NppWay> npp = {})
{
  return { name, in, out,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvArithmeticParams params = { operation, inputs == 2 ? &f.second : nullptr,
        { value, value, value, value }, 1, true };

      cuv_arithmetic (executor, &params, &f.in, &f.out);
    },
    npp, inputs };
}

Row
recast (const std::string &name, const char *in, const char *out, double scale,
    std::vector<NppWay> npp = {})
{
  return { name, in, out,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvRecastParams params = { { scale, scale, scale, scale } };

      cuv_recast (executor, &params, &f.in, &f.out);
    },
    npp };
}

Row
polar (const std::string &name, const char *out, CuvPolarOperation operation)
{
  return { name, "s16x1", out,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvPolarParams params = { operation, false, true, &f.second };

      cuv_polar (executor, &params, &f.in, &f.out);
    },
    {}, 2 };
}

/* A state stays in one place from frame to frame, for us as for NPP. Ours is the executor's, so
 * each size and backend starts with a frame that shows it, which is the one that is checked. */
Row
accumulate (const std::string &name, CuvStatistic statistic, const char *in, const char *out,
    bool shows, NppWay npp)
{
  struct Run {
    CuvAccumulator accumulator;
    int width;
  };

  return { name, in, out,
    [=, run = std::make_shared<Run> ()] (CuvExecutor *executor, const Frames &f) {
      const CuvAccumulateParams params = { statistic, 0.05, nullptr, true };
      Run on_cpu = {}, *state = executor->on_gpu ? run.get () : &on_cpu;
      const bool first = state->width != f.in.planes[0].width;

      if (first)
        cuv_accumulator_restart (&state->accumulator);
      state->width = f.in.planes[0].width;
      cuv_accumulate (
          executor, &state->accumulator, &params, &f.in, first || shows ? &f.out : nullptr);
      cuv_accumulator_clear (executor, &on_cpu.accumulator);
    },
    { npp }, 1, content_for (in) };
}

/* An NPP function of two inputs, and any @more arguments after the size. */
template <class Function, class... More>
std::vector<NppWay>
npp_of_two (Function function, More... more)
{
  return { [=] (const NppCall &c) {
    return function (
        c.second, c.in_step, c.in, c.in_step, c.out, c.out_step, c.size, more..., c.context);
  } };
}

template <class Function>
std::vector<NppWay>
npp_of_one (Function function)
{
  return { [=] (const NppCall &c) {
    return function (c.in, c.in_step, c.out, c.out_step, c.size, c.context);
  } };
}

/* NPP multiplies bytes by integers alone: here by 154 / 128. */
int
npp_multiply (const NppCall &c)
{
  const Npp8u factors[] = { 154, 154, 154 };

  return nppiMulC_8u_AC4RSfs_Ctx (
      c.in, c.in_step, factors, c.out, c.out_step, c.size, 7, c.context);
}

int
npp_merge (const NppCall &c)
{
  const CuvPlane *from = c.frames.in.planes;
  const Npp8u *planes[] = { from[0].data, from[1].data, from[2].data };

  return nppiCopy_8u_P3C3R_Ctx (planes, c.in_step, c.out, c.out_step, c.size, c.context);
}

Row
sum_of_squares ()
{
  Row row = accumulate ("Sum of squares GRAY8, emit=last", CUV_STATISTIC_SUM_SQUARES, "GRAY8",
      "f32x1", false, [] (const NppCall &c) {
        return nppiAddSquare_8u32f_C1IR_Ctx (
            c.in, c.in_step, c.spare[0], c.out_step, c.size, c.context);
      });

  row.npp_output = [] (const NppCall &c) {
    CuvPlane sums = c.out_plane;

    sums.data = c.spare[0];
    return sums;
  };
  return row;
}

Row
mean_of_frames (const char *format)
{
  return accumulate ("Mean of frames " + label (format), CUV_STATISTIC_MEAN, format, format, true,
      [frames = 0] (const NppCall &c) mutable {
        const int step = cuv_round_up (c.size.width * sizeof (Npp32f), 512);
        const int status = c.choose (
            nppiAddWeighted_8u32f_C1IR_Ctx, nullptr, nullptr, nppiAddWeighted_32f_C1IR_Ctx) (
            c.in, c.in_step, c.spare[0], step, c.size, 1.f / ++frames);

        return status |
            (c.plane.type.depth == CUV_F32 ?
                    nppiCopy_32f_C1R_Ctx (c.spare[0], step, c.out, c.out_step, c.size, c.context) :
                    nppiConvert_32f8u_C1R_Ctx (
                        c.spare[0], step, c.out, c.out_step, c.size, NPP_RND_NEAR, c.context));
      });
}

} // namespace

std::vector<Row>
point_rows ()
{
  return {
    arithmetic (
        "Absdiff RGBA", "RGBA", "RGBA", CUV_OP_ABSDIFF, 2, 0, npp_of_two (nppiAbsDiff_8u_C4R_Ctx)),
    arithmetic ("Multiply RGBA by 1.2", "RGBA", "RGBA", CUV_OP_MULTIPLY, 1, 1.2, { npp_multiply }),
    arithmetic (
        "Divide RGBA", "RGBA", "RGBA", CUV_OP_DIVIDE, 2, 0, npp_of_two (nppiDiv_8u_AC4RSfs_Ctx, 0)),
    arithmetic ("Add f32", "f32x1", "f32x1", CUV_OP_ADD, 2, 0, npp_of_two (nppiAdd_32f_C1R_Ctx)),
    arithmetic ("XOR RGB", "RGB", "RGB", CUV_OP_XOR, 2, 0, npp_of_two (nppiXor_8u_C3R_Ctx)),
    arithmetic (
        "Compare GRAY8 with a number", "GRAY8", "GRAY8", CUV_OP_GT, 1, 25, { npp_above (25) }),
    arithmetic ("Logarithm of GRAY8", "GRAY8", "f32x1", CUV_OP_LOG, 1, 0),
    polar ("Magnitude of s16", "f32x1", CUV_MAGNITUDE),
    polar ("Cartesian s16 to polar", "f32x2", CUV_CART_TO_POLAR),
    recast ("RGB to planar f32", "RGB", "f32x3p", 1 / 255.),
    recast ("GRAY8 to f32", "GRAY8", "f32x1", 1, npp_of_one (nppiConvert_8u32f_C1R_Ctx)),
    recast ("One channel of RGBA", "RGBA", "GRAY8", 1, npp_of_one (nppiCopy_8u_C4C1R_Ctx)),
    recast ("Merge RGBP to RGB", "RGBP", "RGB", 1, { npp_merge }),
    sum_of_squares (),
    mean_of_frames ("GRAY8"),
    mean_of_frames ("f32x1"),
  };
}
