#include "kernels/objects/match.h"

#include "kernels/core/bands.h"
#include "kernels/objects/whole_planes.h"

static void
digits_band (const void *data, const CuvBand *band)
{
  const CuvDigitsJob job = *(const CuvDigitsJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.src.width; x++)
      cuv_digits_at (&job, x, y);
}

/* Returns how many @digits there are, or 0 on failure. */
static int
split_digits (CuvExecutor *executor, const CuvPlane *plane, CuvPlane *digits)
{
  if (plane->type.depth == CUV_U8) {
    digits[0] = *plane;
    return 1;
  }

  digits[0] = digits[1] = cuv_plane_shape (plane->width, plane->height, 1, CUV_U8);
  if (!cuv_scratch_plane (executor, &digits[0]) || !cuv_scratch_plane (executor, &digits[1]))
    return 0;

  const CuvDigitsJob job = { *plane, { digits[0], digits[1] } };
  if (executor->on_gpu)
    cuv_digits_gpu (executor, &job);
  else
    cuv_bands_run (executor, &(CuvBands){ digits_band, &job, plane->height, plane->width });
  return CUV_MATCH_MAX_DIGITS;
}

static void
prepare_channel (CuvExecutor *executor, const CuvPlane *plane, int channel, CuvTemplate *prepared)
{
  CuvMatchJob job = { .area = plane->width * plane->height, .channel = channel };
  CuvPlane digits[CUV_MATCH_MAX_DIGITS];

  prepared->digits = split_digits (executor, plane, digits);
  for (int d = 0; d < prepared->digits; d++)
    cuv_pattern_prepare (executor, &digits[d], &prepared->patterns[channel][d]);
  job.totals = cuv_block_reserve (executor, &prepared->totals, sizeof *job.totals);
  if (!cuv_box_moments (executor, plane, plane->width, plane->height, NULL, &job.moments))
    return;
  if (executor->on_gpu)
    cuv_template_totals_gpu (executor, &job);
  else
    cuv_template_totals_at (&job, 0, 0);
}

void
cuv_template_prepare (
    CuvExecutor *executor, const CuvImage *image, int channels, CuvTemplate *prepared)
{
  const int mark = cuv_scratch_mark (executor);
  CuvImage planar;

  prepared->channels = channels;
  if (cuv_whole_planes (executor, image, channels, &planar))
    for (int c = 0; c < channels; c++)
      prepare_channel (executor, &planar.planes[c], c, prepared);
  cuv_scratch_rewind (executor, mark);
}

void
cuv_template_clear (CuvExecutor *executor, CuvTemplate *prepared)
{
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    for (int d = 0; d < CUV_MATCH_MAX_DIGITS; d++)
      cuv_blocks_clear (executor, &prepared->patterns[c][d].form, 1);
  cuv_blocks_clear (executor, &prepared->totals, 1);
}

static void
match_band (const void *data, const CuvBand *band)
{
  const CuvMatchJob job = *(const CuvMatchJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.scores.width; x++)
      cuv_match_at (&job, x, y);
}

static void
match_channel (
    CuvExecutor *executor, const CuvTemplate *prepared, const CuvPlane *plane, CuvMatchJob *job)
{
  const CuvPattern *patterns = prepared->patterns[job->channel];
  const CuvPlane *scores = &job->scores;
  CuvPlane digits[CUV_MATCH_MAX_DIGITS];

  job->n_products = split_digits (executor, plane, digits) * prepared->digits;
  for (int i = 0; i < job->n_products; i++) {
    const int own = i / prepared->digits, other = i % prepared->digits;

    job->shifts[i] = 8 * (own + other);
    job->products[i] = cuv_plane_shape (scores->width, scores->height, 1, CUV_S32);
    cuv_scratch_plane (executor, &job->products[i]);
    cuv_products (executor, &patterns[other], &digits[own], &job->products[i]);
  }
  if (cuv_executor_failure (executor) ||
      !cuv_box_moments (executor, plane, patterns->width, patterns->height, NULL, &job->moments))
    return;
  if (executor->on_gpu)
    cuv_match_gpu (executor, job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ match_band, job, scores->height, CUV_WORK_OF_SCALAR * scores->width });
}

void
cuv_match (
    CuvExecutor *executor, const CuvTemplate *prepared, const CuvImage *src, const CuvPlane *scores)
{
  const int mark = cuv_scratch_mark (executor), channels = prepared->channels;
  CuvMatchJob job = {
    .totals = prepared->totals.data,
    .area = prepared->patterns[0]->width * prepared->patterns[0]->height,
    .scores = *scores,
    .variances = *scores,
  };
  CuvImage planar;

  if (cuv_whole_planes (executor, src, channels, &planar) &&
      (channels == 1 || cuv_scratch_plane (executor, &job.variances))) {
    const int channel_mark = cuv_scratch_mark (executor);

    for (; job.channel < channels; job.channel++) {
      job.is_last = job.channel == channels - 1;
      match_channel (executor, prepared, &planar.planes[job.channel], &job);
      cuv_scratch_rewind (executor, channel_mark);
    }
  }
  cuv_scratch_rewind (executor, mark);
}
