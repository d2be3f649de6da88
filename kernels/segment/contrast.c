#include "kernels/segment/contrast.h"

#include "kernels/core/bands.h"
#include "kernels/measure/histogram.h"
#include "kernels/morphology/morphology.h"

/* The frame's longer side over the strip's width. The paper has 10 pixels in pictures of 640. */
enum { STRIPS = 64 };

enum { PIXEL_WORK = 4 * CUV_WORK_OF_SCALAR };

typedef struct {
  const CuvContrastJob *job;
  void (*at) (const CuvContrastJob *job, int x, int y);
} Pass;

static void
pass_band (const void *data, const CuvBand *band)
{
  const Pass *pass = data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < pass->job->seeds.width; x++)
      pass->at (pass->job, x, y);
}

static void
run_pass (CuvExecutor *executor, Pass pass)
{
  const CuvPlane *seeds = &pass.job->seeds;

  cuv_bands_run (
      executor, &(CuvBands){ pass_band, &pass, seeds->height, seeds->width * PIXEL_WORK });
}

static void
mark_strip (CuvExecutor *executor, const CuvContrastJob *job)
{
  const CuvMorphParams dilation = { CUV_MORPH_DILATE, CUV_SHAPE_RECT, NULL, 2 * job->strip + 1,
    2 * job->strip + 1, job->strip, job->strip, .iterations = 1 };
  const CuvImage seeds = cuv_image_of (job->seeds), dilated = cuv_image_of (job->classes);

  cuv_morph (executor, &dilation, &seeds, &dilated);
  if (executor->on_gpu)
    cuv_contrast_strip_gpu (executor, job);
  else
    run_pass (executor, (Pass){ job, cuv_contrast_strip_at });
}

static void
add_thirds (CuvExecutor *executor, const CuvContrastJob *job)
{
  const CuvImage ranks = cuv_image_of (job->ranks);
  const CuvHistogramParams bins = { CUV_RANKS, 0, CUV_RANKS };

  if (executor->on_gpu)
    cuv_contrast_rank_gpu (executor, job);
  else
    run_pass (executor, (Pass){ job, cuv_contrast_rank_at });
  cuv_histogram (
      executor, &bins, &ranks, &(CuvWeights){ { job->is_unknown } }, job->ranking->unknown);
  cuv_histogram (executor, &bins, &ranks, &(CuvWeights){ { job->in_strip } }, job->ranking->strip);
  if (executor->on_gpu) {
    cuv_contrast_choose_gpu (executor, job);
  } else {
    cuv_contrast_divide_at (job, 0, 0);
    run_pass (executor, (Pass){ job, cuv_contrast_choose_at });
  }
}

void
cuv_mixtures_learn_by_contrast (CuvExecutor *executor, const CuvPlane *picture,
    const CuvPlane *seeds, bool with_edges, CuvMixtures *mixtures)
{
  const int mark = cuv_scratch_mark (executor);
  CuvContrastJob job = {
    .picture = *picture,
    .seeds = *seeds,
    .strip = cuv_max (cuv_max (seeds->width, seeds->height) / STRIPS, 1),
    .with_edges = with_edges,
    .classes = *seeds,
    .ranks = cuv_plane_shape (seeds->width, seeds->height, 1, CUV_U16),
    .is_unknown = *seeds,
    .in_strip = *seeds,
    .mixtures = mixtures,
    .ranking = cuv_scratch (executor, sizeof (CuvRanking)),
  };

  job.ranks.type.bits = CUV_RANK_BITS;
  if (job.ranking && cuv_scratch_plane (executor, &job.classes) &&
      cuv_scratch_plane (executor, &job.ranks) && cuv_scratch_plane (executor, &job.is_unknown) &&
      cuv_scratch_plane (executor, &job.in_strip)) {
    const CuvExamples examples = { job.picture, job.classes, { CUV_BACKGROUND, CUV_FOREGROUND },
      { CUV_BACKGROUND, CUV_FOREGROUND } };

    mark_strip (executor, &job);
    cuv_mixtures_learn_afresh (executor, &examples, mixtures);
    add_thirds (executor, &job);
    cuv_mixtures_learn_afresh (executor, &examples, mixtures);
  }
  cuv_scratch_rewind (executor, mark);
}
