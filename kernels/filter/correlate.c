#include "kernels/filter/correlate.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/lines.h"
#include "kernels/filter/reach.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* What arithmetic may add to the rounding of the result: code values, and shares of the range. */
static const double INTEGER_TOLERANCE = 0.1, FLOAT_TOLERANCE = 1e-5;

/* Factors past this, or below its inverse, could leave the range of a float. */
static const double LARGEST_FACTOR = 0x1p64;

CuvGain
cuv_gain_of (const double *weights, int count)
{
  CuvGain gain = { .whole = true };

  for (int i = 0; i < count; i++) {
    gain.gain += fabs (weights[i]);
    gain.taps += weights[i] != 0;
    gain.whole &= weights[i] == rint (weights[i]);
  }
  return gain;
}

static double
peak_of (CuvSampleType type)
{
  return cuv_depth_is_float (type.depth) ? FLT_MAX : cuv_sample_highest (type) + 1.0;
}

static bool
is_moderate (double factor)
{
  return factor <= LARGEST_FACTOR && factor >= 1 / LARGEST_FACTOR;
}

bool
cuv_digits_suffice (int digits, CuvGain gain, const CuvSumTarget *target)
{
  enum { FINAL_ROUNDINGS = 4 }; /* of a root, the scale, the offset and their sum */
  const CuvSampleType in = target->original.type, out = target->dst.type;
  const double unit = ldexp (1, -digits), largest_sum = gain.gain * peak_of (in);
  const double scale = fabs (target->scaling.scale), offset = fabs (target->scaling.offset);
  const bool exact = gain.whole && !cuv_depth_is_float (in.depth) && largest_sum * unit <= 1;
  const double relative_error = exact ? 0 : (gain.taps + 1) * unit;

  if (digits <= FLT_MANT_DIG && !(is_moderate (gain.gain) && is_moderate (scale)))
    return false;
  if (cuv_depth_is_float (out.depth))
    return relative_error * fmax (gain.gain, 1) <= FLOAT_TOLERANCE;

  /* A larger result saturates, whatever its error. */
  const double largest_result = fmin (largest_sum * scale, peak_of (out)) + offset;
  return relative_error * largest_sum * scale + FINAL_ROUNDINGS * unit * largest_result <=
      INTEGER_TOLERANCE;
}

CuvSumTarget
cuv_sum_target (const CuvLinearParams *params, const CuvImage *src, const CuvImage *dst, int plane)
{
  const CuvPlane *original = &src->planes[plane];

  return (CuvSumTarget){ dst->planes[plane], params->scaling,
    cuv_image_unfiltered_slot (src, original, params->keep_alpha), *original };
}

size_t
cuv_correlation_key (const CuvCorrelation *job, CuvCorrelationKey *key)
{
  const int count = job->window.width * job->window.height;

  key->window = job->window;
  key->n_terms = job->n_terms;
  for (int t = 0; t < job->n_terms; t++)
    memcpy (key->weights + t * count, job->terms[t].weights, sizeof (double) * count);
  return offsetof (CuvCorrelationKey, weights) + sizeof (double) * count * job->n_terms;
}

/* The rows of one term that its window covers, and their sums. */
typedef struct {
  CuvLineType type;
  size_t pitch;
  uint8_t *lines;
  void *sums;
} Ring;

/* Appends a tap for each of @count weights, one pixel apart from @line on. */
static CuvTap *
list_taps (CuvTap *next, const CuvPlane *src, CuvLineType type, const uint8_t *line,
    const double *weights, int count)
{
  for (int i = 0; i < count; i++)
    if (weights[i] != 0 || cuv_depth_is_float (src->type.depth))
      *next++ = (CuvTap){ line + i * src->slots * (int) type, weights[i] };
  return next;
}

/* Takes the next row of @term into @ring, and sums row @y if the window is @complete. */
static void
sum_row (CuvWindow window, const CuvTerm *term, const Ring *ring, int y, bool complete)
{
  const CuvPlane *src = &term->src;
  const int count = src->width * src->slots, newest = y + window.height - 1;
  const int columns = term->across ? 1 : window.width;
  uint8_t *line = ring->lines + newest % window.height * ring->pitch;
  CuvTap taps[CUV_WINDOW_MAX_TAPS], *end = taps;

  cuv_line_read (ring->type, src, &term->border, newest - window.anchor_y, window.anchor_x,
      window.width - 1 - window.anchor_x, term->across ? ring->sums : line);
  if (term->across)
    cuv_line_weigh (ring->type, taps,
        list_taps (taps, src, ring->type, ring->sums, term->across, window.width), count, line);
  if (!complete)
    return;

  for (int row = 0; row < window.height; row++)
    end = list_taps (end, src, ring->type, ring->lines + (y + row) % window.height * ring->pitch,
        term->weights + row * columns, columns);
  cuv_line_weigh (ring->type, taps, end, count, ring->sums);
}

/* Defines a function that makes the results of row @y in the first term's sums. */
#define DEFINE_FINISH(name, Real, sqrt, fabs, Kept) \
  CUV_VECTORIZED static void name (const CuvCorrelation *job, const Ring *rings, int y) \
  { \
    typedef Real Sum; \
    const CuvSumTarget target = job->target; \
    const Sum scale = target.scaling.scale, offset = target.scaling.offset; \
    const Sum *second = rings[job->n_terms - 1].sums; \
    const CuvSampleType type = Kept; \
    const int count = target.dst.width * target.dst.slots; \
    Sum *sums = rings[0].sums; \
\
    for (int i = 0; job->magnitude && i < count; i++) \
      sums[i] = sqrt (sums[i] * sums[i] + second[i] * second[i]); \
    for (int i = 0; !job->magnitude && job->n_terms > 1 && i < count; i++) \
      sums[i] += second[i]; \
    for (int i = 0; (scale != 1 || offset != 0) && i < count; i++) \
      sums[i] = sums[i] * scale + offset; \
    for (int i = 0; target.scaling.absolute && i < count; i++) \
      sums[i] = fabs (sums[i]); \
    for (int i = target.kept_slot; target.kept_slot >= 0 && i < count; i += target.dst.slots) \
      sums[i] = cuv_sample_get_integer (type, cuv_plane_row (&target.original, y), i); \
  }

DEFINE_FINISH (finish_floats, float, sqrtf, fabsf, (CuvSampleType){ CUV_U8 })
DEFINE_FINISH (finish_doubles, double, sqrt, fabs, target.original.type)

static CuvLineType
line_type_of (const CuvCorrelation *job)
{
  return job->in_floats && job->terms[0].src.type.depth == CUV_U8 ? CUV_LINE_FLOAT :
                                                                    CUV_LINE_DOUBLE;
}

static size_t
line_pitch_of (const CuvCorrelation *job)
{
  const CuvPlane *dst = &job->target.dst;

  return cuv_line_size (line_type_of (job), (dst->width + job->window.width - 1) * dst->slots);
}

/* For each term, scratch memory holds a line of sums and then the ring's lines. */
static Ring
ring_of (const CuvCorrelation *job, const CuvBand *band, int term)
{
  const size_t pitch = line_pitch_of (job);
  uint8_t *sums = (uint8_t *) band->scratch + term * pitch * (1 + job->window.height);

  return (Ring){ line_type_of (job), pitch, sums + pitch, sums };
}

static void
correlate_band (const void *data, const CuvBand *band)
{
  const CuvCorrelation *job = data;
  const CuvLineType type = line_type_of (job);
  const Ring rings[CUV_MAX_TERMS] = { ring_of (job, band, 0),
    ring_of (job, band, job->n_terms - 1) };

  for (int y = band->first; y < band->end; y++) {
    for (int t = 0; t < job->n_terms; t++)
      sum_row (job->window, &job->terms[t], &rings[t], y, y >= band->first_kept);
    if (y < band->first_kept)
      continue;
    (type == CUV_LINE_FLOAT ? finish_floats : finish_doubles) (job, rings, y);
    cuv_line_write (type, &job->target.dst, y, rings[0].sums);
  }
}

static void
correlate_cpu (CuvExecutor *executor, const CuvCorrelation *job)
{
  const CuvPlane *dst = &job->target.dst;
  const CuvWindow window = job->window;
  const int taps =
      job->terms[0].across ? window.width + window.height : window.width * window.height;

  cuv_bands_run (executor,
      &(CuvBands){ correlate_band, job, dst->height,
          (double) dst->width * dst->slots * job->n_terms * taps,
          .scratch_size = job->n_terms * line_pitch_of (job) * (1 + window.height),
          .lead_rows = window.height - 1 });
}

void
cuv_correlation_run (CuvExecutor *executor, const CuvCorrelation *job)
{
  const int mark = cuv_scratch_mark (executor);

  if (!executor->on_gpu)
    correlate_cpu (executor, job);
  else if (!cuv_correlate_narrow_gpu (executor, job) && !cuv_correlate_small_gpu (executor, job) &&
      !cuv_correlate_tensor_gpu (executor, job))
    cuv_correlate_gpu (executor, job);
  cuv_scratch_rewind (executor, mark);
}

void
cuv_correlation_run_alone (CuvExecutor *executor, CuvCorrelation *job)
{
  const int count = job->window.width * job->window.height;

  job->in_floats = true;
  for (int t = 0; t < job->n_terms; t++)
    job->in_floats &=
        cuv_digits_suffice (FLT_MANT_DIG, cuv_gain_of (job->terms[t].weights, count), &job->target);
  cuv_correlation_run (executor, job);
}

/* Shrinks the window of a job of one term to what reach.h allows, with its new weights in @room. */
static void
shorten_window (CuvCorrelation *job, double *room)
{
  CuvTerm *term = &job->terms[0];
  const CuvWindow full = job->window;
  const int width = term->src.width, height = term->src.height;
  /* A far tap may move to the other side of the anchor, so a shortened axis reaches both ways. */
  const bool narrower = full.width > 2 * width + 1, lower = full.height > 2 * height + 1;
  const int left = narrower ? width : full.anchor_x, top = lower ? height : full.anchor_y;
  const int reach_x = narrower ? width : full.width, reach_y = lower ? height : full.height;
  const CuvWindow window = { narrower ? 2 * width + 1 : full.width,
    lower ? 2 * height + 1 : full.height, left, top };
  const CuvBorderMode mode = term->border.mode;

  if (!narrower && !lower)
    return;

  job->window = window;
  memset (room, 0, sizeof (double) * window.width * window.height);
  for (int y = 0; y < full.height; y++) {
    const int row = top + cuv_offset_within_reach (mode, height, reach_y, y - full.anchor_y);

    for (int x = 0; x < full.width; x++)
      room[row * window.width + left +
          cuv_offset_within_reach (mode, width, reach_x, x - full.anchor_x)] +=
          term->weights[y * full.width + x];
  }
  term->weights = room;
}

void
cuv_correlate (CuvExecutor *executor, const CuvLinearParams *params, CuvWindow window,
    const double *weights, const CuvImage *src, const CuvImage *dst)
{
  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    CuvCorrelation job = {
      .window = window,
      .n_terms = 1,
      .terms = { { *plane, cuv_plane_border (&params->border, plane), weights } },
      .target = cuv_sum_target (params, src, dst, p),
    };
    double shortened[CUV_WINDOW_MAX_TAPS];

    /* The GPU pays for whole tiles anyway. With floats, joining taps could turn NaN into infinity.
     */
    if (!executor->on_gpu && !cuv_depth_is_float (plane->type.depth))
      shorten_window (&job, shortened);
    cuv_correlation_run_alone (executor, &job);
  }
}
