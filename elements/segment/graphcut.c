#include "elements/core/depth.h"
#include "elements/segment/network.h"
#include "elements/segment/picture.h"
#include "kernels/segment/downscale.h"
#include "kernels/segment/energy.h"

enum { MAX_ITERATIONS = 1000, MAX_TIME_LIMIT = 3600 * 1000 };

typedef enum { MODE_GRABCUT, MODE_REFINE, MODE_NETWORK } Mode;
typedef enum { OUTPUT_MASK, OUTPUT_ALPHA } Output;
typedef enum { START_BOX, START_CONTRAST } Start;

typedef struct {
  Mode mode;
  Output output;
  Start start;
  double time_limit, smoothness;
  int connectivity, downscale, iterations;
  gboolean temporal;
} Settings;

static const CuvEnum mode_enum = {
  "GstCudaVisionGraphCutMode",
  (const GEnumValue[]){
      { MODE_GRABCUT, "Find the subject in the boxes, or by the trimap on the seeds pad",
          "grabcut" },
      { MODE_REFINE, "Snap the soft mask on the seeds pad to the picture's edges", "refine" },
      { MODE_NETWORK, "Cut a matrix of capacities", "network" },
      { 0 },
  },
};

static const CuvEnum output_enum = {
  "GstCudaVisionGraphCutOutput",
  (const GEnumValue[]){
      { OUTPUT_MASK, "GRAY8, with 255 for the foreground", "mask" },
      { OUTPUT_ALPHA, "RGBA, with the mask as alpha", "alpha" },
      { 0 },
  },
};

static const CuvEnum start_enum = {
  "GstCudaVisionGraphCutStart",
  (const GEnumValue[]){
      { START_BOX, "All of the box, against all that is outside it", "box" },
      { START_CONTRAST, "The third of the box that is least like a strip around it", "contrast" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("mode", mode, MODE_GRABCUT, &mode_enum, "What is cut"),
  CUV_ENUM ("output", output, OUTPUT_MASK, &output_enum, "How the result comes out"),
  CUV_DOUBLE ("time-limit", time_limit, 0, 0, MAX_TIME_LIMIT,
      "Milliseconds after which a frame gets the best labels so far (0: no limit)"),
  CUV_INT ("connectivity", connectivity, 8, 4, 8, "A pixel's neighbours: 4 or 8"),
  CUV_DOUBLE ("smoothness", smoothness, 50, 0, CUV_MAX_SMOOTHNESS,
      "The cost of parting neighbours of one colour"),
  CUV_INT ("downscale", downscale, 1, 1, CUV_MAX_DOWNSCALE,
      "Cut a grid that is so many times coarser. The mask still has the frame's size"),
  CUV_ENUM (
      "start", start, START_BOX, &start_enum, "What grabcut first takes for the subject's colours"),
  CUV_INT ("iterations", iterations, 5, 1, MAX_ITERATIONS,
      "Rounds of learning and cutting on grabcut's first frame"),
  CUV_BOOLEAN (
      "temporal", temporal, TRUE, "Give grabcut's later frames one round, from the models before"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (self->connectivity != 4 && self->connectivity != 8)
    return cuv_bad_property (error, "connectivity", "expected 4 or 8, not %d", self->connectivity);
  if (self->mode == MODE_NETWORK && self->output == OUTPUT_ALPHA)
    return cuv_bad_property (error, "output", "expected \"mask\", since a network has no picture");
  return TRUE;
}

static CuvPadNeed
seeds_need (gconstpointer settings, const CuvFormat *in)
{
  return ((const Settings *) settings)->mode == MODE_REFINE ? CUV_PAD_NEEDED : CUV_PAD_OPTIONAL;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  if (MAX (in->width, in->height) > CUV_CUT_MAX_SIZE) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected a frame of at most %dx%d, not %dx%d", CUV_CUT_MAX_SIZE, CUV_CUT_MAX_SIZE,
        in->width, in->height);
    return FALSE;
  }
  out->format = cuv_format_as_video (
      in, self->output == OUTPUT_ALPHA ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_GRAY8);
  return (self->mode == MODE_NETWORK ? cuv_check_network : cuv_check_picture) (in, error);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const gint64 allowed = (gint64) (self->time_limit * G_TIME_SPAN_MILLISECOND);
  const CuvSegmentParams params = {
    .refine = self->mode == MODE_REFINE,
    .neighbours = self->connectivity,
    .downscale = self->downscale,
    .smoothness = self->smoothness,
    .iterations = self->iterations,
    .temporal = self->temporal,
    .by_contrast = self->start == START_CONTRAST,
    .cut.deadline = self->time_limit > 0 ? g_get_monotonic_time () + allowed : 0,
  };
  const CuvCut cut = self->mode == MODE_NETWORK ? cuv_cut_network (work, &params.cut) :
                                                  cuv_cut_picture (work, &params);
  const double pixels = work->in_format->width * work->in_format->height;

  gst_structure_set (work->report, "flow", G_TYPE_DOUBLE, cut.flow, "foreground-fraction",
      G_TYPE_DOUBLE, cut.foreground / pixels, "converged", G_TYPE_BOOLEAN, cut.converged, NULL);
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  cuv_segmenter_clear (executor, state);
}

const CuvElement cuv_graphcut_element = {
  .name = "cudagraphcut",
  .title = "CUDA graph cut",
  .category = "Filter/Analyzer/Video",
  .description = "Parts a subject from its background by the exact minimum cut of the pixel grid",
  .example = { "downscale=2 iterations=2",
      "Finds the subject in the default box, which the crop makes fit the bird", .clip = "BIRD",
      .before = "cudaresize crop=310,0,700,720 width=350 height=360" },
  .flags = CUV_REARRANGES | CUV_REPORTS,
  .selection = CUV_SELECTION_RAW,
  .pads = { { "seeds", CUV_READ_AS_MASK, .need = seeds_need } },
  .settings_size = sizeof (Settings),
  .state_size = sizeof (CuvSegmenter),
  .properties = properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
  .free_state = free_state,
};
