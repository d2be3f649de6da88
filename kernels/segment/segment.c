#include "kernels/segment/segment.h"

#include "kernels/measure/sums.h"
#include "kernels/segment/contrast.h"
#include "kernels/segment/downscale.h"
#include "kernels/segment/energy.h"
#include "kernels/segment/seeds.h"

/* A side with this many times fewer certain seeds than the other learns from the unknown too. */
enum { OUTNUMBERED = 16 };

/* A share of the frame. */
static const double AMPLE_BACKGROUND = 0.25;

/* A soft mask is learnt from where it is this near to either end, in about so many rows. */
enum { NEARLY_CERTAIN = 48, SAMPLED_ROWS = 256 };

enum { RESCUE_EMPHASIS = 4 };

/* One frame's work, on the coarse grid. */
typedef struct {
  CuvExecutor *executor;
  const CuvSegmentParams *params;
  CuvPrecedent now;
  CuvMixtures *mixtures;
  CuvSurvey survey;
} Work;

static bool
keep_planes (Work *work, const CuvPlane *picture, CuvSegmenter *state)
{
  const int width = cuv_ceil_div (picture->width, work->params->downscale),
            height = cuv_ceil_div (picture->height, work->params->downscale);
  CuvPrecedent *now = &work->now;

  now->picture = cuv_plane_shape (width, height, sizeof (CuvPixel), CUV_U8);
  now->seeds = now->labels = cuv_plane_shape (width, height, 1, CUV_U8);
  work->mixtures = cuv_block_reserve (work->executor, &state->mixtures, sizeof (CuvMixtures));
  return cuv_block_plane (work->executor, &state->pictures[state->turn], &now->picture) &&
      cuv_block_plane (work->executor, &state->seeds[state->turn], &now->seeds) &&
      cuv_block_plane (work->executor, &state->labels[state->turn], &now->labels);
}

static CuvPlane
some_rows (CuvPlane plane)
{
  const int step = cuv_max (plane.height / SAMPLED_ROWS, 1);

  plane.stride *= step;
  plane.height /= step;
  return plane;
}

static void
learn_from_seeds (const Work *work)
{
  const CuvCounts *counts = &work->survey.counts;
  CuvExamples examples = { work->now.picture, work->now.seeds, { CUV_BACKGROUND, CUV_FOREGROUND },
    { CUV_BACKGROUND, CUV_FOREGROUND } };

  if (work->params->refine) {
    examples.high[0] += NEARLY_CERTAIN;
    examples.low[1] -= NEARLY_CERTAIN;
    examples.picture = some_rows (examples.picture);
    examples.classes = some_rows (examples.classes);
  } else if (counts->foreground * OUTNUMBERED < counts->background) {
    examples.low[1] = CUV_BACKGROUND + 1;
  } else if (counts->background * OUTNUMBERED < counts->foreground) {
    examples.high[0] = CUV_FOREGROUND - 1;
  }
  cuv_mixtures_learn_afresh (work->executor, &examples, work->mixtures);
}

/* The frame's edges are only a guess at background, and a wrong one where the subject runs out of
 * the frame, as a portrait does. So they serve only if little background is certain. */
static void
learn_by_contrast (const Work *work)
{
  const CuvPlane *seeds = &work->now.seeds;
  const bool with_edges =
      work->survey.counts.background < AMPLE_BACKGROUND * seeds->width * seeds->height;

  cuv_mixtures_learn_by_contrast (
      work->executor, &work->now.picture, seeds, with_edges, work->mixtures);
}

static void
learn_from_labels (const Work *work)
{
  const CuvExamples examples = { work->now.picture, work->now.labels,
    { CUV_BACKGROUND, CUV_FOREGROUND }, { CUV_BACKGROUND, CUV_FOREGROUND } };

  cuv_mixtures_learn (work->executor, &examples, false, work->mixtures);
}

/* A cut that the deadline stops gives way to the whole one before it.
 *
 * The first model of the foreground has all the colours of a box, and may be too weak to pay for a
 * small subject's outline. If nothing is found, the second cut lets colours count for more. */
static CuvCut
iterate (const Work *work, CuvEnergy *energy, int iterations)
{
  CuvExecutor *executor = work->executor;
  const CuvCutParams *params = &work->params->cut;
  CuvPlane attempt = work->now.labels;

  if (!cuv_scratch_plane (executor, &attempt))
    return (CuvCut){ 0 };
  cuv_energy_weigh (executor, energy, 1);

  CuvCut best = cuv_cut (executor, params, &energy->network, &work->now.labels);
  for (int i = 1; i < iterations && best.converged; i++) {
    const bool empty = best.foreground == 0;
    CuvCut cut = { 0 };

    if (empty && (i > 1 || i == iterations - 1))
      break;
    if (!cuv_cut_must_stop (executor, params)) {
      if (!empty)
        learn_from_labels (work);
      cuv_energy_weigh (executor, energy, empty ? RESCUE_EMPHASIS : 1);
      cut = cuv_cut (executor, params, &energy->network, &attempt);
    }
    best.converged = cut.converged;
    if (cut.converged) {
      best = cut;
      cuv_copy_plane (executor, &attempt, &work->now.labels);
    }
  }
  return best;
}

static CuvCut
label (Work *work, const CuvSegmenter *state)
{
  const CuvSegmentParams *params = work->params;
  const CuvPrecedent none = { 0 };
  bool follows = params->temporal && !params->refine && state->downscale == params->downscale;
  const CuvSurveyJob survey = { work->now.picture, work->now.seeds, follows ? state->before : none,
    params->neighbours };
  const CuvCounts *counts = &work->survey.counts;
  CuvEnergy energy;

  if (!cuv_survey (work->executor, &survey, &work->survey))
    return (CuvCut){ 0 };
  follows = follows && !cuv_survey_shows_new_scene (&state->survey, &work->survey);
  if (!follows && params->by_contrast && !params->refine)
    learn_by_contrast (work);
  else if (!follows)
    learn_from_seeds (work);

  const CuvEnergyParams terms = {
    .picture = work->now.picture,
    .seeds = work->now.seeds,
    .before = follows ? state->before : none,
    .mixtures = work->mixtures,
    .neighbours = params->neighbours,
    /* A coarser grid shrinks areas by this much more than outlines. */
    .smoothness = params->smoothness / params->downscale,
    .mean_contrast = (double) counts->contrast / fmax (counts->pairs, 1),
  };
  if (!cuv_energy_init (work->executor, &terms, &energy))
    return (CuvCut){ 0 };
  return iterate (work, &energy, follows || params->refine ? 1 : params->iterations);
}

static int
count_foreground (CuvExecutor *executor, const CuvPlane *mask)
{
  const CuvImage image = cuv_image_of (*mask);
  CuvStats *stats = cuv_results (executor, sizeof (CuvStats));

  if (!stats)
    return 0;
  cuv_stats (executor, &image, NULL, stats);
  return cuv_executor_wait (executor) ? (int) stats->nonzero : 0;
}

CuvCut
cuv_segment (CuvExecutor *executor, const CuvSegmentParams *params, CuvSegmenter *state,
    const CuvPlane *picture, const CuvSelection *given, const CuvPlane *mask)
{
  const int mark = cuv_scratch_mark (executor);
  const CuvPlane seeds =
      (params->refine ? cuv_seeds_from_soft_mask : cuv_seeds_from_trimap) (executor, given);
  Work work = { executor, params };
  CuvCut cut = { 0 };

  if (keep_planes (&work, picture, state)) {
    const CuvDownscale grids = { params->downscale, *picture, seeds, work.now, *mask };

    cuv_downscale_input (executor, &grids);
    cut = label (&work, state);
    cuv_downscale_output (executor, &grids);
  }
  cuv_scratch_rewind (executor, mark);

  const bool leads = params->temporal && !params->refine && cut.foreground > 0;
  state->downscale = leads ? params->downscale : 0;
  state->turn = !state->turn;
  state->before = work.now;
  state->survey = work.survey;
  if (params->downscale > 1)
    cut.foreground = count_foreground (executor, mask);
  if (leads)
    learn_from_labels (&work);
  cut.flow /= CUV_NAT;
  return cut;
}

void
cuv_segmenter_clear (CuvExecutor *executor, CuvSegmenter *state)
{
  cuv_blocks_clear (executor, &state->mixtures, 1);
  cuv_blocks_clear (executor, state->pictures, 2);
  cuv_blocks_clear (executor, state->seeds, 2);
  cuv_blocks_clear (executor, state->labels, 2);
  *state = (CuvSegmenter){ 0 };
}
