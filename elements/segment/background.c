#include "kernels/segment/background.h"
#include "elements/core/colorspace.h"
#include "elements/core/depth.h"

/* No two colours are further apart than this, even in the least variance. */
enum { MAX_THRESHOLD = 65536 };

typedef struct {
  int history;
  double threshold, learning_rate;
  gboolean shadows;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("history", history, 500, 1, G_MAXINT, "About how many frames the model remembers"),
  CUV_DOUBLE ("threshold", threshold, 16, 0, MAX_THRESHOLD,
      "A pixel moves if its squared distance from the background is this many variances"),
  CUV_BOOLEAN ("shadows", shadows, FALSE, "Mark what is only darker than the background as 127"),
  CUV_DOUBLE ("learning-rate", learning_rate, -1, -1, 1,
      "Each frame's share in the model (0: stop learning, negative: follow history)"),
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  g_autofree char *input = cuv_format_describe (in);

  if (!cuv_format_is_gray_rgb_or_yuv (in)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected grey, RGB or YUV of u8, u16 or f32, not %s", input);
    return FALSE;
  }
  if ((gint64) in->width * in->height > CUV_BACKGROUND_MAX_PIXELS) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected a frame of at most %d pixels, not %s", CUV_BACKGROUND_MAX_PIXELS, input);
    return FALSE;
  }
  out->format = cuv_format_as_video (in, GST_VIDEO_FORMAT_GRAY8);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvBackgroundParams params = {
    .model = cuv_format_color_model (work->in_format),
    .interlaced = work->first_field != CUV_WHOLE_FRAME,
    .history = self->history,
    .threshold = self->threshold,
    .learning_rate = self->learning_rate,
    .shadows = self->shadows,
  };

  cuv_background_subtract (work->executor, &params, work->state, &work->in, work->out.planes);
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  cuv_background_clear (executor, state);
}

const CuvElement cuv_background_element = {
  .name = "cudabackground",
  .title = "CUDA background subtraction",
  .category = "Filter/Analyzer/Video",
  .description = "Learns the scene before a fixed camera, and gives a mask of what moves in it",
  .example = { "shadows=true", "Marks the walkers in white, and their shadows in grey" },
  .flags = CUV_REARRANGES | CUV_KEEPS_ROWS,
  .settings_size = sizeof (Settings),
  .state_size = sizeof (CuvBackground),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
  .free_state = free_state,
};
