#include "elements/files/vmaf_file.h"
#include "elements/measure/fidelity.h"
#include "elements/measure/vmaf.h"
#include "kernels/quality/ms_ssim.h"

/* These follow CuvFidelityMetrics. They score luma, or the picture as a whole. */
enum {
  METRIC_VMAF = 1 << 5,
  METRIC_MS_SSIM = 1 << 6,
  METRIC_CAMBI = 1 << 7,
};

enum { CAMBI_MOST = 1000, LEAST_ENCODE_DEPTH = 6 };

typedef struct {
  guint metrics;
  double peak;
  CuvFile *model;
  int encode_width, encode_height, encode_depth;
} Settings;

static const CuvEnum metrics_flags = {
  "GstCudaVisionMetrics",
  .flags =
      (const GFlagsValue[]){
          { CUV_METRIC_Q, "The quality index of the whole frame, as NPP's", "q" },
          { CUV_METRIC_UQI, "The mean quality index of all 8x8 windows", "uqi" },
          { CUV_METRIC_SSIM, "Structural similarity", "ssim" },
          { CUV_METRIC_PSNR, "Peak signal-to-noise ratio, and mean squared error", "psnr" },
          { CUV_METRIC_NORM, "The L1, L2 and infinity norms of the difference", "norm" },
          { METRIC_VMAF, "Netflix's estimate of what viewers would say", "vmaf" },
          { METRIC_MS_SSIM, "Structural similarity at five scales", "ms-ssim" },
          { METRIC_CAMBI, "Visible banding, which needs no reference", "cambi" },
          { 0 },
      },
};

static const CuvProperty properties[] = {
  CUV_FLAGS (
      "metrics", metrics, CUV_FIDELITY_METRICS, &metrics_flags, "What to compute, joined by +"),
  CUV_DOUBLE ("peak", peak, 0, 0, 1e30,
      "The signal's range, for PSNR and SSIM (0: all of an integer type, or 1 for f32)"),
  { "vmaf-model", "The name of one of Netflix's models, or the path of a model's file",
      CUV_PROPERTY_FILE, offsetof (Settings, model), .file_type = &cuv_vmaf_model_file,
      .initial_text = "vmaf_v0.6.1" },
  CUV_INT ("encode-width", encode_width, 0, 0, CUV_MAX_SIZE,
      "For CAMBI: the encode's width before it was scaled (0: the frame's)"),
  CUV_INT ("encode-height", encode_height, 0, 0, CUV_MAX_SIZE,
      "For CAMBI: the encode's height before it was scaled (0: the frame's)"),
  CUV_INT ("encode-depth", encode_depth, 0, 0, 16,
      "For CAMBI: the encode's bits before they were converted (0: the frame's)"),
  { 0 },
};

/* What the kernels write for a frame, in pinned memory. */
typedef struct {
  CuvFidelitySums fidelity;
  CuvVmafSums vmaf;
  CuvMsSsimSums ms_ssim;
  CuvCambiSums cambi;
} Sums;

/* A frame between process() and conclude(). */
typedef struct {
  guint64 frame;
  guint metrics; /* 0 if it gets no report */
  const Sums *sums;
  CuvMilestone done;
  CuvFidelityFrame fidelity;
  CuvCambiParams cambi;
  guint64 vmaf_number;
} Pending;

typedef struct {
  Pending pending[CUV_VMAF_FRAMES];
  CuvBlock deferred_sums;
  CuvVmaf vmaf;
  guint64 frames, unmatched;
  CuvSummary summary;
} State;

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (!self->metrics)
    return cuv_bad_property (error, "metrics", "expected at least one");
  if ((self->metrics & METRIC_VMAF) && !self->model)
    return cuv_bad_property (error, "vmaf-model", "expected a model's name or path");
  if (!self->encode_width != !self->encode_height)
    return cuv_bad_property (error, "encode-width", "expected it and encode-height, or neither");
  return !self->encode_depth || self->encode_depth >= LEAST_ENCODE_DEPTH ||
      cuv_bad_property (error, "encode-depth", "expected 0, or from %d to 16, not %d",
          LEAST_ENCODE_DEPTH, self->encode_depth);
}

static gboolean
needs_reference (const Settings *self)
{
  return self->metrics != METRIC_CAMBI;
}

static CuvPadNeed
reference_need (gconstpointer settings, const CuvFormat *in)
{
  return needs_reference (settings) ? CUV_PAD_NEEDED : CUV_PAD_IGNORED;
}

static CuvCambiParams
cambi_of (const Settings *self)
{
  return (CuvCambiParams){ self->encode_width, self->encode_height, self->encode_depth,
    .most = CAMBI_MOST };
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvCambiParams cambi = cambi_of (self);

  if (self->metrics & ~(CUV_METRIC_Q | CUV_METRIC_PSNR | CUV_METRIC_NORM))
    out->fields = CUV_MIXES_FIELDS;
  return (!(self->metrics & METRIC_VMAF) ||
             cuv_vmaf_check_format (self->model->content, &cambi, in, error)) &&
      (!(self->metrics & METRIC_MS_SSIM) ||
          cuv_check_luma ("ms-ssim", CUV_MS_SSIM_LEAST_SIDE, in, error)) &&
      (!(self->metrics & METRIC_CAMBI) || cuv_check_cambi ("cambi", &cambi, in, error));
}

static CuvHistory
history (gconstpointer settings, const CuvFormat *in)
{
  const Settings *self = settings;

  return (CuvHistory){
    .after = self->metrics & METRIC_VMAF ? cuv_vmaf_delay (self->model->content) : 0
  };
}

/* Sums that are read in a later run need memory of their own. */
static Sums *
find_sums (State *state, const CuvWork *work)
{
  if (!work->is_deferred)
    return cuv_results (work->executor, sizeof (Sums));

  state->deferred_sums.pinned = true;
  Sums *all =
      cuv_block_reserve (work->executor, &state->deferred_sums, CUV_VMAF_FRAMES * sizeof (Sums));
  return all ? &all[work->frame % CUV_VMAF_FRAMES] : NULL;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvImage *reference = work->sides[0];
  State *state = work->state;
  Pending *pending = &state->pending[work->frame % CUV_VMAF_FRAMES];

  pending->metrics = 0;
  if (work->weights && (self->metrics & ~CUV_FIDELITY_METRICS)) {
    cuv_bad_property (work->error, "metrics",
        "vmaf, ms-ssim and cambi score whole frames, so they take no roi and no mask; to score a "
        "part, crop both streams with cudaresize");
    return;
  }
  if (!reference && needs_reference (self)) {
    state->unmatched++;
    return;
  }

  Sums *sums = find_sums (state, work);
  if (!sums)
    return;
  *pending = (Pending){ work->frame, self->metrics, sums, pending->done, .cambi = cambi_of (self) };
  if (self->metrics & METRIC_VMAF)
    pending->vmaf_number =
        cuv_vmaf_measure (&state->vmaf, self->model, &pending->cambi, work, reference, &sums->vmaf);
  if (self->metrics & CUV_FIDELITY_METRICS)
    pending->fidelity =
        cuv_fidelity_measure (self->metrics, self->peak, work, reference, &sums->fidelity);
  if (self->metrics & METRIC_MS_SSIM)
    cuv_ms_ssim (work->executor, reference->planes, work->in.planes, &sums->ms_ssim);
  if (self->metrics & METRIC_CAMBI)
    cuv_cambi (work->executor, &pending->cambi, work->in.planes, &sums->cambi);
  if (work->is_deferred)
    cuv_milestone_set (work->executor, &pending->done);
}

static void
add_score (const CuvWork *work, const char *name, gboolean lower_is_worse, double score)
{
  gst_structure_set (work->report, name, G_TYPE_DOUBLE, score, NULL);
  cuv_summary_add (&((State *) work->state)->summary, name, lower_is_worse, score, work->frame);
}

static void
add_vmaf (const CuvWork *work, guint64 number)
{
  CuvVmaf *vmaf = &((State *) work->state)->vmaf;
  const CuvVmafModel *model = cuv_vmaf_model_of (vmaf, number);
  double features[CUV_N_FEATURES];

  add_score (work, "vmaf", TRUE, cuv_vmaf_score (vmaf, work->executor, number, features));
  for (const CuvFeature *input = model->inputs; input < model->inputs + model->n_inputs; input++)
    add_score (
        work, cuv_features[*input].field, cuv_features[*input].lower_is_worse, features[*input]);
}

static void
conclude (const CuvWork *work)
{
  State *state = work->state;
  const Pending *pending = &state->pending[work->frame % CUV_VMAF_FRAMES];
  const Sums *sums = pending->sums;

  if (!pending->metrics || pending->frame != work->frame ||
      !(work->is_deferred ? cuv_milestone_wait (work->executor, &pending->done) :
                            cuv_executor_wait (work->executor)))
    return;

  state->frames++;
  if (pending->metrics & CUV_FIDELITY_METRICS)
    cuv_fidelity_report (&pending->fidelity, &sums->fidelity, work, &state->summary);
  if (pending->metrics & METRIC_MS_SSIM)
    add_score (work, "ms-ssim", TRUE, cuv_ms_ssim_score (&sums->ms_ssim));
  if (pending->metrics & METRIC_CAMBI)
    add_score (work, "cambi", FALSE, cuv_cambi_score (&pending->cambi, &sums->cambi));
  if (pending->metrics & METRIC_VMAF)
    add_vmaf (work, pending->vmaf_number);
}

static void
finish (gconstpointer settings, const CuvWork *work)
{
  const State *state = work->state;

  gst_structure_set (work->report, "frames", G_TYPE_UINT64, state->frames, "unmatched",
      G_TYPE_UINT64, state->unmatched, NULL);
  cuv_summary_write (&state->summary, work->report);
}

static void
free_state (gpointer data, CuvExecutor *executor)
{
  State *state = data;

  cuv_blocks_clear (executor, &state->deferred_sums, 1);
  for (int i = 0; i < CUV_VMAF_FRAMES; i++)
    cuv_milestone_clear (executor, &state->pending[i].done);
  cuv_vmaf_clear (&state->vmaf, executor);
  cuv_summary_clear (&state->summary);
}

const CuvElement cuv_qualityindex_element = {
  .name = "cudaqualityindex",
  .title = "CUDA quality index",
  .category = "Filter/Analyzer/Video",
  .description =
      "Scores each frame against that of the reference pad, and posts a summary at the end",
  .example = { "", "Scores a coarse JPEG against its source", .clip = "BIRD",
      .before = "cudacvtcolor format=I420 ! jpegenc quality=10 ! jpegdec",
      .side = "cudacvtcolor format=I420" },
  .flags = CUV_KEEPS_ROWS | CUV_MEASURES,
  .selection = CUV_SELECTION_WEIGHTS,
  .pads = { { "reference", CUV_READ_AS_REFERENCE, .matched = TRUE, .need = reference_need },
      CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .result = result,
  .history = history,
  .process = process,
  .conclude = conclude,
  .finish = finish,
  .state_size = sizeof (State),
  .free_state = free_state,
};
