#include "kernels/objects/distance.h"
#include "elements/core/depth.h"
#include "elements/core/mask.h"

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_one_channel (out, in, CUV_F32);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const CuvSelection set = { work->in_format->width, work->in_format->height,
    cuv_mask_of (&work->in, work->in_format, FALSE) };
  const CuvByteMask mask = cuv_byte_mask (work->executor, &set);

  cuv_distance (work->executor, &mask, work->out.planes);
}

const CuvElement cuv_distance_element = {
  .name = "cudadistance",
  .title = "CUDA distance transform",
  .category = "Filter/Analyzer/Video",
  .description =
      "Gives each pixel its exact distance from the nearest black one, as a matrix of f32",
  .example = { "",
      "Measures how deep each pixel lies in a bright area. That is then scaled to be seen",
      .clip = "BOARD", .before = "cudacompare value=100",
      .after = "cudaconvertto depth=u8 scale=8" },
  .flags = CUV_REARRANGES,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
