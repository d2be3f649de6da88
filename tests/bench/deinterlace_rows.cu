#include "kernels/video/deinterlace.h"
#include "tests/bench/rows.cuh"

namespace {

/* The benchmark has two inputs, so the second stands for both neighbours, as it does at the start
 * of a stream. Later frames read one more field from memory: five instead of four. */
Row
deinterlace (const char *format, bool adaptive)
{
  Row row = { (adaptive ? "Deinterlace " : "Bob ") + label (format), format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvDeinterlaceParams alone = {},
                                 among = { 0, { &f.second, &f.second }, { &f.in, &f.second } };

      cuv_deinterlace (executor, adaptive ? &among : &alone, &f.in, &f.out);
    } };

  row.inputs = adaptive ? 2 : 1;
  return row;
}

} // namespace

std::vector<Row>
deinterlace_rows ()
{
  return { deinterlace ("NV12", true), deinterlace ("P010_10LE", true),
    deinterlace ("NV12", false) };
}
