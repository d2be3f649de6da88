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
accumulate (const std::string &name, CuvStatistic statistic, const char *out, bool shows,
    std::vector<NppWay> npp = {})
{
  struct Run {
    CuvAccumulator accumulator;
    int width;
  };

  return { name, "GRAY8", out,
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
    npp };
}

const Npp8u *
second (const NppCall &c)
{
  return c.frames.second.planes[0].data;
}

} // namespace

std::vector<Row>
point_rows ()
{
  Row mean_of_floats = accumulate ("Mean of frames f32", CUV_STATISTIC_MEAN, "f32x1", true);

  /* Random bits would be floats of every size. */
  mean_of_floats.in = "f32x1";
  mean_of_floats.content = Content::PHOTOGRAPH;
  return {
    arithmetic ("Absdiff RGBA", "RGBA", "RGBA", CUV_OP_ABSDIFF, 2, 0, { [] (const NppCall &c) {
      return nppiAbsDiff_8u_C4R_Ctx (
          c.in, c.in_step, second (c), c.in_step, c.out, c.out_step, c.size, c.context);
    } }),
    arithmetic ("Multiply RGBA by 1.2", "RGBA", "RGBA", CUV_OP_MULTIPLY, 1, 1.2),
    arithmetic ("Divide RGBA", "RGBA", "RGBA", CUV_OP_DIVIDE, 2, 0),
    arithmetic ("Add f32", "f32x1", "f32x1", CUV_OP_ADD, 2, 0),
    arithmetic ("XOR RGB", "RGB", "RGB", CUV_OP_XOR, 2, 0),
    arithmetic ("Compare GRAY8 with a number", "GRAY8", "GRAY8", CUV_OP_GT, 1, 25),
    arithmetic ("Logarithm of GRAY8", "GRAY8", "f32x1", CUV_OP_LOG, 1, 0),
    polar ("Magnitude of s16", "f32x1", CUV_MAGNITUDE),
    polar ("Cartesian s16 to polar", "f32x2", CUV_CART_TO_POLAR),
    recast ("RGB to planar f32", "RGB", "f32x3p", 1 / 255.),
    recast ("GRAY8 to f32", "GRAY8", "f32x1", 1),
    recast ("One channel of RGBA", "RGBA", "GRAY8", 1),
    recast ("Merge RGBP to RGB", "RGBP", "RGB", 1),
    accumulate ("Sum of squares GRAY8, emit=last", CUV_STATISTIC_SUM_SQUARES, "f32x1", false,
        { [] (const NppCall &c) {
          return nppiAddSquare_8u32f_C1IR_Ctx (
              c.in, c.in_step, (Npp32f *) c.spare[0], c.out_step, c.size, c.context);
        } }),
    accumulate ("Mean of frames GRAY8", CUV_STATISTIC_MEAN, "GRAY8", true),
    mean_of_floats,
  };
}
