#include "elements/core/element.h"
#include "elements/measure/fields.h"
#include "kernels/measure/similarity.h"
#include "kernels/measure/sums.h"

typedef enum {
  METRIC_Q = 1 << 0,
  METRIC_UQI = 1 << 1,
  METRIC_SSIM = 1 << 2,
  METRIC_PSNR = 1 << 3,
  METRIC_NORM = 1 << 4,
  METRIC_ALL = (1 << 5) - 1,
} Metrics;

typedef struct {
  guint metrics;
  double peak;
} Settings;

static const CuvEnum metrics_flags = {
  "GstCudaVisionMetrics",
  .flags =
      (const GFlagsValue[]){
          { METRIC_Q, "The quality index of the whole frame, as NPP's", "q" },
          { METRIC_UQI, "The mean quality index of all 8x8 windows", "uqi" },
          { METRIC_SSIM, "Structural similarity", "ssim" },
          { METRIC_PSNR, "Peak signal-to-noise ratio, and mean squared error", "psnr" },
          { METRIC_NORM, "The L1, L2 and infinity norms of the difference", "norm" },
          { 0 },
      },
};

static const CuvProperty properties[] = {
  CUV_FLAGS ("metrics", metrics, METRIC_ALL, &metrics_flags, "What to compute, joined by +"),
  CUV_DOUBLE ("peak", peak, 0, 0, 1e30,
      "The signal's range, for PSNR and SSIM (0: all of an integer type, or 1 for f32)"),
  { 0 },
};

enum { N_FIELDS = 8 };

static const struct {
  const char *name;
  Metrics metric;
  gboolean lower_is_worse;
} fields[N_FIELDS] = {
  { "q", METRIC_Q, TRUE },
  { "uqi", METRIC_UQI, TRUE },
  { "ssim", METRIC_SSIM, TRUE },
  { "psnr", METRIC_PSNR, TRUE },
  { "mse", METRIC_PSNR },
  { "norm-l1", METRIC_NORM },
  { "norm-l2", METRIC_NORM },
  { "norm-inf", METRIC_NORM },
};

typedef struct {
  CuvPairSums sums[CUV_MAX_CHANNELS];
  CuvScoreSum uqi[CUV_MAX_CHANNELS], ssim[CUV_MAX_CHANNELS];
} Results;

typedef struct {
  guint64 frames, unmatched;
  guint metrics;
  struct {
    guint64 count;
    double sum, worst;
    gint64 worst_frame;
  } of[N_FIELDS];
} Summary;

static gboolean
check (gconstpointer settings, GError **error)
{
  return ((const Settings *) settings)->metrics ||
      cuv_bad_property (error, "metrics", "expected at least one");
}

static CuvPadNeed
reference_need (gconstpointer settings, const CuvFormat *in)
{
  return CUV_PAD_NEEDED;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  if (((const Settings *) settings)->metrics & (METRIC_UQI | METRIC_SSIM))
    out->fields = CUV_MIXES_FIELDS;
  return TRUE;
}

/* The fields of @count channels from @first: indices are averaged, and differences pooled. */
static void
score (const Results *results, int first, int count, double peak, double *values)
{
  double q = 0, uqi = 0, ssim = 0;
  CuvPairSums pooled = { 0 };

  for (int c = first; c < first + count; c++) {
    q += cuv_pair_quality_index (&results->sums[c]) / count;
    uqi += results->uqi[c].sum / results->uqi[c].count / count;
    ssim += results->ssim[c].sum / results->ssim[c].count / count;
    cuv_pair_sums_merge (&pooled, &results->sums[c]);
  }

  const double mse = pooled.squared / pooled.count;
  const double scores[N_FIELDS] = { q, uqi, ssim, 10 * log10 (peak * peak / mse), mse,
    pooled.absolute, sqrt (pooled.squared), pooled.worst };
  memcpy (values, scores, sizeof scores);
}

static void
add_to_summary (Summary *summary, guint metrics, const double *values, guint64 frame)
{
  summary->frames++;
  summary->metrics |= metrics;
  for (int f = 0; f < N_FIELDS; f++) {
    if (!(metrics & fields[f].metric) || isnan (values[f]))
      continue;
    if (summary->of[f].count++ == 0 ||
        (fields[f].lower_is_worse ? values[f] < summary->of[f].worst :
                                    values[f] > summary->of[f].worst)) {
      summary->of[f].worst = values[f];
      summary->of[f].worst_frame = (gint64) frame;
    }
    summary->of[f].sum += values[f];
  }
}

static void
warn_if_too_small (CuvWarnings *warnings, guint metrics, const CuvImage *image)
{
  const CuvPlane *smallest = cuv_image_chroma (image);
  const int side = MIN (smallest->width, smallest->height);
  const gboolean ssim = (metrics & METRIC_SSIM) && side < CUV_WINDOW_SSIM,
                 uqi = (metrics & METRIC_UQI) && side < CUV_WINDOW_UQI;

  if (!ssim && !uqi)
    return;
  cuv_warn_once (warnings, "a plane of %dx%d is smaller than the window of %s, so its score is NaN",
      smallest->width, smallest->height,
      ssim && uqi ? "ssim and uqi" :
          ssim    ? "ssim" :
                    "uqi");
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  GstStructure *report = work->report;
  const Settings *self = settings;
  const CuvSampleType type = work->in.planes[0].type;
  const double peak = self->peak > 0 ? self->peak :
      type.depth == CUV_F32          ? 1 :
                                       exp2 (type.bits) - 1;
  Results *results = cuv_results (work->executor, sizeof (Results));
  const CuvImage *reference = work->sides[0];
  CuvImage in = work->in;

  ((Summary *) work->state)->unmatched += !reference;
  if (!reference || !results)
    return;

  *results = (Results){ 0 };
  cuv_image_drop_alpha (&in);
  if (self->metrics & (METRIC_Q | METRIC_PSNR | METRIC_NORM))
    cuv_pair_sums (work->executor, &in, reference, work->weights, results->sums);
  if (self->metrics & METRIC_UQI)
    cuv_similarity (work->executor, &(CuvSimilarityParams){ CUV_WINDOW_UQI }, &in, reference,
        work->weights, results->uqi);
  if (self->metrics & METRIC_SSIM)
    cuv_similarity (work->executor, &(CuvSimilarityParams){ CUV_WINDOW_SSIM, peak }, &in, reference,
        work->weights, results->ssim);
  if (!cuv_executor_wait (work->executor))
    return;

  /* Here a matrix of three or four channels is RGB. */
  const CuvFormat format = cuv_format_is_matrix (work->in_format) && in.channels == 3 ?
      cuv_format_as_video (work->in_format, GST_VIDEO_FORMAT_RGB) :
      *work->in_format;
  for (int c = CUV_OVERALL; c < cuv_named_channels (&in); c++) {
    double values[N_FIELDS];

    score (
        results, MAX (c, 0), c == CUV_OVERALL ? cuv_overall_channels (&format) : 1, peak, values);
    for (int f = 0; f < N_FIELDS; f++)
      if (self->metrics & fields[f].metric)
        gst_structure_set (report, cuv_field_name (fields[f].name, &format, c).text, G_TYPE_DOUBLE,
            values[f], NULL);
    if (c == CUV_OVERALL)
      add_to_summary (work->state, self->metrics, values, work->frame);
  }
  warn_if_too_small (work->warnings, self->metrics, &in);
}

static void
finish (gconstpointer settings, const CuvWork *work)
{
  const Summary *summary = work->state;
  GstStructure *message = work->report;

  gst_structure_set (message, "frames", G_TYPE_UINT64, summary->frames, "unmatched", G_TYPE_UINT64,
      summary->unmatched, NULL);
  for (int f = 0; f < N_FIELDS; f++) {
    g_autofree char *mean = g_strconcat (fields[f].name, "-mean", NULL);
    g_autofree char *worst = g_strconcat (fields[f].name, "-worst", NULL);
    g_autofree char *worst_frame = g_strconcat (worst, "-frame", NULL);
    const guint64 count = summary->of[f].count;

    if (summary->metrics & fields[f].metric)
      gst_structure_set (message, mean, G_TYPE_DOUBLE, summary->of[f].sum / (double) count, worst,
          G_TYPE_DOUBLE, count ? summary->of[f].worst : NAN, worst_frame, G_TYPE_INT64,
          count ? summary->of[f].worst_frame : (gint64) -1, NULL);
  }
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
  .process = process,
  .finish = finish,
  .state_size = sizeof (Summary),
};
