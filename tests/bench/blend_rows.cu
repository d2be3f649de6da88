#include "kernels/video/blend.h"
#include "tests/bench/operations.h"
#include "tests/bench/rows.cuh"

namespace {

/* The input is the layer, and the output is the frame that is drawn on. */
Row
whole_frame (const std::string &name, const char *frame, CuvColorModel model, int frame_bytes,
    std::vector<NppWay> npp = {})
{
  Row row = { name, "RGBA", frame,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvBlendParams params = { 0, 0, 1, model };
      const CuvLayer layer = { f.in, RGB };

      cuv_blend (executor, &params, &layer, &f.out);
    },
    npp };

  row.map_bytes = frame_bytes;
  return row;
}

void
logo (CuvExecutor *executor, const Frames &f)
{
  const CuvBlendParams params = { 41, 41, 1, BT709 };
  CuvLayer layer = { f.in, RGB };

  cuv_image_crop (&layer.image, { 0, 0, 400, 200 });
  cuv_blend (executor, &params, &layer, &f.out);
}

/* The second input's luma serves as alpha. */
void
keyed_planes (CuvExecutor *executor, const Frames &f)
{
  const CuvBlendParams params = { 0, 0, 1, BT709 };
  CuvLayer layer = { f.in, BT709 };

  layer.image.planes[CUV_ALPHA] = f.second.planes[0];
  layer.image.planes[CUV_ALPHA].channel[0] = CUV_ALPHA;
  layer.image.n_planes = layer.image.channels = 4;
  layer.image.has_alpha = true;
  cuv_blend (executor, &params, &layer, &f.out);
}

Row
detections (const char *format, int count)
{
  return { "Draw, " + std::to_string (count) + " labelled boxes on " + label (format), format,
    format, [=] (CuvExecutor *executor, const Frames &f) {
      draw_detections (executor, format, &f.out, count);
    } };
}

int
npp_over (const NppCall &c)
{
  return nppiAlphaComp_8u_AC4R_Ctx (
      c.in, c.in_step, c.out, c.out_step, c.out, c.out_step, c.size, NPPI_OP_ALPHA_OVER, c.context);
}

} // namespace

std::vector<Row>
blend_rows ()
{
  return {
    whole_frame ("Overlay, RGBA on RGBA", "RGBA", RGB, 4, { npp_over }),
    whole_frame ("Overlay, RGBA on NV12", "NV12", BT709, 1),
    whole_frame ("Overlay, RGBA on P010", "P010_10LE", BT709, 3),
    { "Overlay, A420 on NV12", "I420", "NV12", keyed_planes, {}, 2 },
    { "Overlay, a 400x200 logo on NV12", "RGBA", "NV12", logo },
    detections ("NV12", 100),
    detections ("RGBA", 100),
    detections ("NV12", 3000),
  };
}
