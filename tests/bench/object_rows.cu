#include "kernels/objects/canny.h"
#include "kernels/objects/components.h"
#include "kernels/objects/distance.h"
#include "tests/bench/rows.cuh"

namespace {

constexpr int LOW = 30, HIGH = 90;

/* Half of the pixels of noise are set, and all those of a mask that are 255. */
CuvByteMask
mask_of (const Frames &frames)
{
  return { frames.in.planes[0], 127 };
}

/* The list is that of the element's defaults, and ends up on the host. */
Row
components (const std::string &name, Content content, bool labels, std::vector<NppWay> npp = {})
{
  Row row = { name, "GRAY8", labels ? "s32x1" : nullptr,
    [=] (CuvExecutor *executor, const Frames &f) {
      const CuvComponentsParams params = { true, 1, 1024 };
      const CuvByteMask mask = mask_of (f);
      cuv_components (executor, &params, &mask, labels ? f.out.planes : nullptr,
          (CuvBlobList *) cuv_results (executor, cuv_blob_list_size (params.limit)));
    },
    npp, 1, content };

  row.figure = [] (const void *results) {
    return ((const CuvBlobList *) results)->count + ((const CuvBlobList *) results)->omitted;
  };
  return row;
}

Row
canny (const std::string &name, const char *format, Content content, std::vector<NppWay> npp = {})
{
  return { name, format, "GRAY8",
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvCannyParams params = { LOW, HIGH };
      cuv_canny (executor, &params, &f.in, f.out.planes);
    },
    npp, 1, content };
}

Row
distance (const std::string &name, Content content, std::vector<NppWay> npp = {})
{
  return { name, "GRAY8", "f32x1",
    [] (CuvExecutor *executor, const Frames &f) {
      const CuvByteMask mask = mask_of (f);
      cuv_distance (executor, &mask, f.out.planes);
    },
    npp, 1, content };
}

} // namespace

std::vector<Row>
object_rows ()
{
  const NppWay label_markers = [] (const NppCall &c) {
    return nppiLabelMarkersUF_8u32u_C1R_Ctx (
        c.in, c.in_step, c.out, c.out_step, c.size, nppiNormInf, c.spare[0], c.context);
  };
  const NppWay edges = [] (const NppCall &c) {
    return nppiFilterCannyBorder_8u_C1R_Ctx (c.in, c.in_step, c.size, ORIGIN, c.out, c.out_step,
        c.size, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, LOW, HIGH, nppiNormL1, EDGE, c.spare[0],
        c.context);
  };
  const NppWay banding = [] (const NppCall &c) {
    size_t needed = 0;

    /* Its scratch memory may take both spare frames, which lie end to end. */
    nppiDistanceTransformPBAGetBufferSize (c.size, &needed);
    return needed > 2 * SPARE_BYTES ?
        NPP_NO_MEMORY_ERROR :
        nppiDistanceTransformPBA_8u32f_C1R_Ctx (c.in, c.in_step, 0, 0, nullptr, 0, nullptr, 0,
            nullptr, 0, c.out, c.out_step, c.size, c.spare[0], c.context);
  };

  return {
    canny ("Canny GRAY8", "GRAY8", Content::PHOTOGRAPH, { edges }),
    canny ("Canny GRAY8, noise", "GRAY8", Content::NOISE, { edges }),
    canny ("Canny RGBA", "RGBA", Content::PHOTOGRAPH),
    components ("Components GRAY8", Content::MASK, false),
    components ("Components GRAY8, with labels", Content::MASK, true, { label_markers }),
    components ("Components GRAY8, noise", Content::NOISE, false),
    distance ("Distance transform GRAY8", Content::MASK, { banding }),
  };
}
