#include "kernels/objects/canny.h"
#include "elements/core/depth.h"

typedef struct {
  double low, high;
  gboolean l2;
} Settings;

static const CuvProperty properties[] = {
  CUV_DOUBLE ("low", low, 50, 0, G_MAXDOUBLE, "A gradient above this continues an edge"),
  CUV_DOUBLE ("high", high, 150, 0, G_MAXDOUBLE, "A gradient above this starts an edge"),
  CUV_BOOLEAN ("l2", l2, FALSE, "Take the gradient's true length, instead of |dx| + |dy|"),
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_one_channel (out, in, CUV_U8);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvCannyParams params = { MIN (self->low, self->high), MAX (self->low, self->high),
    self->l2 };

  cuv_canny (work->executor, &params, &work->in, work->out.planes);
}

const CuvElement cuv_canny_element = {
  .name = "cudacanny",
  .title = "CUDA Canny edges",
  .category = "Filter/Effect/Video",
  .description = "Gives 255 on thin, connected edges, else 0. Of YUV it reads luma",
  .example = { "low=60 high=180", "Traces the edges" },
  .flags = CUV_REARRANGES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
