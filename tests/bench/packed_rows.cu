/* What cameras give, beside NV16, which has the same samples in planes. These rows run an element's
 * whole operation, since that is what unpacks and packs. */
#include "tests/bench/operations.h"
#include "tests/bench/rows.cuh"

namespace {

Row
filter (const std::string &name, const char *in, const char *out, const char *element,
    const char *settings)
{
  return { name, in, out, [=] (CuvExecutor *executor, const Frames &f) {
            filter_next_frame (executor, element, settings, in, &f.in, &f.out);
          } };
}

Row
halve (const char *format)
{
  Row row = { "Resize " + label (format) + " to 1/2", format, format,
    [=] (CuvExecutor *executor, const Frames &f) {
      const std::string settings = "width=" + std::to_string (f.out.planes[0].width) +
          " height=" + std::to_string (f.out.planes[0].height);

      filter_next_frame (executor, "cudaresize", settings.c_str (), format, &f.in, &f.out);
    } };

  row.out_size = [] (NppiSize in) { return NppiSize{ in.width / 2, in.height / 2 }; };
  return row;
}

} // namespace

std::vector<Row>
packed_rows ()
{
  std::vector<Row> rows;

  for (const char *format : { "NV16", "YUY2", "UYVY" }) {
    const std::string name = format;

    rows.insert (rows.end (),
        {
            filter (name + " to NV12", format, "NV12", "cudacvtcolor", "format=NV12"),
            filter (name + " to RGBA", format, "RGBA", "cudacvtcolor", "format=RGBA"),
            filter (
                "Gaussian " + name + ", 15 taps", format, format, "cudagaussian", "kernel-size=15"),
            filter ("Multiply " + name + " by 1.2", format, format, "cudaarith",
                "operation=multiply value=1.2"),
            halve (format),
        });
  }
  return rows;
}
