#include "kernels/color/balance.h"
#include "kernels/color/chromakey.h"
#include "tests/bench/rows.cuh"

namespace {

Row
balance (const char *format, CuvColorModel model, double gamma)
{
  const CuvBalanceParams params = { 0.05, 1.2, 0.1, 1.3, gamma, 0.1 };

  return { "Balance " + label (format) + (gamma == 1 ? "" : ", with gamma"), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      cuv_balance (executor, &params, &model, &f.in, &f.out);
    } };
}

Row
chroma_key (const char *in, CuvColorModel model, const char *out)
{
  const CuvChromaKeyParams params = { model, RGB, { 0, 1, 0 }, 0.7, 0.7, 1 };

  return { "Chroma key " + label (in), in, out, [=] (CuvExecutor *executor, const Frames &f) {
            cuv_chroma_key (executor, &params, &f.in, &f.out);
          } };
}

} // namespace

std::vector<Row>
grading_rows ()
{
  return {
    balance ("NV12", BT709, 1),
    balance ("NV12", BT709, 1.5),
    balance ("I420", BT709, 1),
    balance ("P010_10LE", BT709, 1.5),
    balance ("RGB", RGB, 1),
    balance ("RGBA", RGB, 1),
    balance ("RGBA", RGB, 1.5),
    chroma_key ("NV12", BT709, "RGBA"),
    chroma_key ("I420", BT709, "RGBA"),
    chroma_key ("RGBA", RGB, "RGBA"),
    chroma_key ("P010_10LE", BT709, "RGBA64_LE"),
  };
}
