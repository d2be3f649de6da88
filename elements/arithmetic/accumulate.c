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
  gboolean is_shown; /* the last frame had an output */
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

static int
outputs (gconstpointer settings, gconstpointer state, const GArray *regions, gboolean ending)
{
  const Settings *self = settings;
  const int kept = frames_kept (self, state);

  if (ending)
    return self->emit == EMIT_LAST && kept > 0 && !((const State *) state)->is_shown;
  return self->emit == EMIT_EACH || kept + 1 == frames_of_run (self);
}

static CuvAccumulateParams
params_of (const Settings *self, const CuvWork *work)
{
  return (
      CuvAccumulateParams){ self->operation, self->weight, work->weights, !self->process_alpha };
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvAccumulateParams params = params_of (self, work);
  State *state = work->state;

  if (!frames_kept (self, state))
    cuv_accumulator_restart (&state->accumulator);
  state->operation = self->operation;
  state->depth = self->depth;
  state->is_shown = work->out.n_planes > 0;
  cuv_accumulate (
      work->executor, &state->accumulator, &params, &work->in, state->is_shown ? &work->out : NULL);
}

static void
finish (gconstpointer settings, const CuvWork *work)
{
  const CuvAccumulateParams params = params_of (settings, work);
  State *state = work->state;

  cuv_accumulator_show (work->executor, &state->accumulator, &params, &work->in, &work->out);
  state->is_shown = TRUE;
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  cuv_accumulator_clear (executor, &((State *) state)->accumulator);
}

const CuvElement cuv_accumulate_element = {
  .name = "cudaaccumulate",
  .title = "CUDA accumulator",
  .category = "Filter/Effect/Video",
  .description = "Gives the mean, sum, spread or extreme of each sample over the frames so far",
  .example = { "operation=min", "Keeps the darkest that each pixel has been",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_WEIGHTS,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .changes = changes,
  .result = result,
  .outputs = outputs,
  .process = process,
  .finish = finish,
  .free_state = free_state,
};
