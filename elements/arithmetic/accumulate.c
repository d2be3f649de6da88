#include "kernels/point/accumulate.h"
#include "elements/core/depth.h"

typedef enum { EMIT_EACH, EMIT_LAST } Emit;

typedef struct {
  CuvStatistic operation;
  double weight;
  int frames, depth;
  Emit emit;
  gboolean process_alpha;
} Settings;

typedef struct {
  CuvAccumulator accumulator;
  CuvStatistic operation;
  int depth;
} State;

static const CuvEnum operations = {
  "GstCudaVisionAccumulateOperation",
  (const GEnumValue[]){
      { CUV_STATISTIC_MEAN, "Mean", "mean" },
      { CUV_STATISTIC_SUM, "Sum", "sum" },
      { CUV_STATISTIC_SUM_SQUARES, "Sum of squares", "sum-squares" },
      { CUV_STATISTIC_WEIGHTED, "Running mean that favours new frames", "weighted" },
      { CUV_STATISTIC_VARIANCE, "Population variance", "variance" },
      { CUV_STATISTIC_STDDEV, "Population standard deviation", "stddev" },
      { CUV_STATISTIC_MIN, "Minimum", "min" },
      { CUV_STATISTIC_MAX, "Maximum", "max" },
      { 0 },
  },
};

static const CuvEnum emissions = {
  "GstCudaVisionEmit",
  (const GEnumValue[]){
      { EMIT_EACH, "A result for each frame", "each" },
      { EMIT_LAST, "Only before a restart and at the end", "last" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_STATISTIC_MEAN, &operations, "What to keep of each sample"),
  CUV_DOUBLE ("weight", weight, 0.05, 0, 1, "The new frame's share in the weighted mean"),
  CUV_INT ("frames", frames, 0, 0, G_MAXINT, "Restart after so many frames (0: the maximum)"),
  CUV_ENUM ("emit", emit, EMIT_EACH, &emissions, "When to send a result"),
  CUV_ENUM ("depth", depth, CUV_SAME_DEPTH, &cuv_sum_depth_enum,
      "The type of the result's samples (same: f32 for sums, variance and stddev)"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static int
depth_of (const Settings *self)
{
  const gboolean grows = self->operation == CUV_STATISTIC_SUM ||
      self->operation == CUV_STATISTIC_SUM_SQUARES || cuv_statistic_is_spread (self->operation);

  return self->depth == CUV_SAME_DEPTH && grows ? CUV_F32 : self->depth;
}

static CuvChanges
changes (gconstpointer settings)
{
  return depth_of (settings) == CUV_SAME_DEPTH ? 0 : CUV_CHANGES_TYPE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_filter (out, in, depth_of (settings), CUV_YUV_ALL_PLANES);
  return TRUE;
}

static int
frames_of_run (const Settings *self)
{
  return self->frames ? self->frames : G_MAXINT;
}

/* How many frames the next one is added to. */
static int
frames_kept (const Settings *self, const State *state)
{
  const gboolean continues = state->operation == self->operation && state->depth == self->depth &&
      state->accumulator.frames < frames_of_run (self);

  return continues ? state->accumulator.frames : 0;
}

static gboolean
swallows (gconstpointer settings, gconstpointer state)
{
  const Settings *self = settings;

  return self->emit == EMIT_LAST && frames_kept (self, state) + 1 < frames_of_run (self);
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  const Settings *self = settings;
  const CuvAccumulateParams params = { self->operation, self->weight, job->weights,
    !self->process_alpha };
  State *state = job->state;

  if (job->draining) {
    cuv_accumulator_show (job->executor, &state->accumulator, &params, &job->in, &job->out);
    return;
  }
  if (!frames_kept (self, state))
    cuv_accumulator_restart (&state->accumulator);
  state->operation = self->operation;
  state->depth = self->depth;
  cuv_accumulate (
      job->executor, &state->accumulator, &params, &job->in, job->out.n_planes ? &job->out : NULL);
}

const CuvElement cuv_accumulate_element = {
  .name = "cudaaccumulate",
  .title = "CUDA accumulator",
  .category = "Filter/Effect/Video",
  .description = "Gives the mean, sum, spread or extreme of each sample over the frames so far",
  .flags = CUV_SELECTS | CUV_SHOWS_STATE,
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .changes = changes,
  .result = result,
  .process = process,
  .swallows = swallows,
};
