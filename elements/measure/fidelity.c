#include "elements/measure/fidelity.h"

#include "elements/measure/fields.h"

enum { N_FIELDS = 8 };

static const struct {
  const char *name;
  CuvFidelityMetrics metric;
  gboolean lower_is_worse;
} fields[N_FIELDS] = {
  { "q", CUV_METRIC_Q, TRUE },
  { "uqi", CUV_METRIC_UQI, TRUE },
  { "ssim", CUV_METRIC_SSIM, TRUE },
  { "psnr", CUV_METRIC_PSNR, TRUE },
  { "mse", CUV_METRIC_PSNR },
  { "norm-l1", CUV_METRIC_NORM },
  { "norm-l2", CUV_METRIC_NORM },
  { "norm-inf", CUV_METRIC_NORM },
};

/* The fields of @count channels from @first: indices are averaged, and differences pooled. */
static void
score (const CuvFidelitySums *sums, int first, int count, double peak, double *values)
{
  double q = 0, uqi = 0, ssim = 0;
  CuvPairSums pooled = { 0 };

  for (int c = first; c < first + count; c++) {
    q += cuv_pair_quality_index (&sums->pairs[c]) / count;
    uqi += sums->uqi[c].sum / sums->uqi[c].count / count;
    ssim += sums->ssim[c].sum / sums->ssim[c].count / count;
    cuv_pair_sums_merge (&pooled, &sums->pairs[c]);
  }

  const double mse = pooled.squared / pooled.count;
  const double scores[N_FIELDS] = { q, uqi, ssim, 10 * log10 (peak * peak / mse), mse,
    pooled.absolute, sqrt (pooled.squared), pooled.worst };
  memcpy (values, scores, sizeof scores);
}

static void
warn_if_too_small (CuvWarnings *warnings, guint metrics, const CuvImage *image)
{
  const CuvPlane *smallest = cuv_image_chroma (image);
  const int side = MIN (smallest->width, smallest->height);
  const gboolean ssim = (metrics & CUV_METRIC_SSIM) && side < CUV_WINDOW_SSIM,
                 uqi = (metrics & CUV_METRIC_UQI) && side < CUV_WINDOW_UQI;

  if (!ssim && !uqi)
    return;
  cuv_warn_once (warnings, "a plane of %dx%d is smaller than the window of %s, so its score is NaN",
      smallest->width, smallest->height,
      ssim && uqi ? "ssim and uqi" :
          ssim    ? "ssim" :
                    "uqi");
}

CuvFidelityFrame
cuv_fidelity_measure (CuvFidelityMetrics metrics, double peak, const CuvWork *work,
    const CuvImage *reference, CuvFidelitySums *sums)
{
  const CuvSampleType type = work->in.planes[0].type;
  CuvImage in = work->in;

  if (peak == 0)
    peak = type.depth == CUV_F32 ? 1 : exp2 (type.bits) - 1;
  *sums = (CuvFidelitySums){ 0 };
  cuv_image_drop_alpha (&in);
  if (metrics & (CUV_METRIC_Q | CUV_METRIC_PSNR | CUV_METRIC_NORM))
    cuv_pair_sums (work->executor, &in, reference, work->weights, sums->pairs);
  if (metrics & CUV_METRIC_UQI)
    cuv_similarity (work->executor, &(CuvSimilarityParams){ CUV_WINDOW_UQI }, &in, reference,
        work->weights, sums->uqi);
  if (metrics & CUV_METRIC_SSIM)
    cuv_similarity (work->executor, &(CuvSimilarityParams){ CUV_WINDOW_SSIM, peak }, &in, reference,
        work->weights, sums->ssim);
  warn_if_too_small (work->warnings, metrics, &in);

  /* Here a matrix of three or four channels is RGB. */
  const CuvFormat format = cuv_format_is_matrix (work->in_format) && in.channels == 3 ?
      cuv_format_as_video (work->in_format, GST_VIDEO_FORMAT_RGB) :
      *work->in_format;
  return (CuvFidelityFrame){ metrics, peak, format, cuv_named_channels (&in) };
}

void
cuv_fidelity_report (const CuvFidelityFrame *frame, const CuvFidelitySums *sums,
    const CuvWork *work, CuvSummary *summary)
{
  for (int c = CUV_OVERALL; c < frame->named_channels; c++) {
    const int count = c == CUV_OVERALL ? cuv_overall_channels (&frame->format) : 1;
    double values[N_FIELDS];

    score (sums, MAX (c, 0), count, frame->peak, values);
    for (int f = 0; f < N_FIELDS; f++) {
      if (!(frame->metrics & fields[f].metric))
        continue;
      gst_structure_set (work->report, cuv_field_name (fields[f].name, &frame->format, c).text,
          G_TYPE_DOUBLE, values[f], NULL);
      if (c == CUV_OVERALL)
        cuv_summary_add (summary, fields[f].name, fields[f].lower_is_worse, values[f], work->frame);
    }
  }
}
