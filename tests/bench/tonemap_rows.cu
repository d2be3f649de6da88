#include "kernels/color/tonemap.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr CuvColorModel BT2020 = { CUV_FAMILY_YUV, true, 0.2627, 0.0593 };
constexpr CuvPrimaries WIDE = {
  { { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 }, { 0.3127, 0.3290 } },
};

Row
tonemap (const std::string &name, const char *in, const char *out, CuvTransfer transfer,
    CuvColorModel to = BT709)
{
  const CuvTonemapParams params = { BT2020, to, WIDE, transfer, 0, CUV_TONE_BT2390, 1000, 203,
    false, true };

  return { name, in, out, [=] (CuvExecutor *executor, const Frames &f) {
            cuv_tonemap (executor, &params, &f.in, &f.out);
          } };
}

} // namespace

std::vector<Row>
tonemap_rows ()
{
  return {
    tonemap ("Tone mapping, PQ P010 to NV12", "P010_10LE", "NV12", CUV_TRANSFER_PQ),
    tonemap ("Tone mapping, HLG P010 to NV12", "P010_10LE", "NV12", CUV_TRANSFER_HLG),
    tonemap ("Tone mapping, PQ P010 to I420", "P010_10LE", "I420", CUV_TRANSFER_PQ),
    tonemap ("Tone mapping, PQ P010 to RGBA", "P010_10LE", "RGBA", CUV_TRANSFER_PQ, RGB),
  };
}
