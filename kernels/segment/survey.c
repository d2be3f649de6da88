#include "kernels/segment/survey.h"

#include "kernels/core/bands.h"

/* Thumbnails are unrelated if they differ by this share of what two that are drawn independently
 * would, and by more than noise or a flickering lamp explains. */
static const double UNRELATED = 0.4, LEAST_CHANGE = 12;

/* The share of the open pixels of two frames that must be open in both. */
static const double SAME_PLACE = 0.6;

static CuvSurveyCell
survey_cell (const CuvSurveyJob *job, CuvRect rect)
{
  CuvSurveyCell cell = { 0 };

  for (int y = rect.y; y < rect.y + rect.height; y++)
    for (int x = rect.x; x < rect.x + rect.width; x++)
      cuv_survey_add_pixel (&cell, job, x, y);
  return cell;
}

typedef struct {
  const CuvSurveyJob *job;
  CuvSurveyCell *cells;
} Surveying;

/* A band counts cells. */
static void
survey_band (const void *data, const CuvBand *band)
{
  const Surveying *self = data;

  for (int i = band->first; i < band->end; i++)
    self->cells[i] = survey_cell (self->job, cuv_survey_cell (&self->job->picture, i));
}

static void
survey_cpu (CuvExecutor *executor, const CuvSurveyJob *job, CuvSurveyCell *cells)
{
  const Surveying self = { job, cells };
  const double cell_pixels = (double) job->picture.width * job->picture.height / CUV_SURVEY_CELLS;

  cuv_bands_run (executor,
      &(CuvBands){ survey_band, &self, CUV_SURVEY_CELLS, cell_pixels * CUV_WORK_OF_SCALAR });
}

bool
cuv_survey (CuvExecutor *executor, const CuvSurveyJob *job, CuvSurvey *survey)
{
  CuvSurveyCell *cells = cuv_results (executor, sizeof (CuvSurveyCell) * CUV_SURVEY_CELLS);

  if (cells)
    (executor->on_gpu ? cuv_survey_gpu : survey_cpu) (executor, job, cells);
  if (!cells || !cuv_executor_wait (executor) || cuv_executor_is_interrupted (executor))
    return false;

  survey->counts = (CuvCounts){ 0 };
  for (int i = 0; i < CUV_SURVEY_CELLS; i++) {
    const CuvRect rect = cuv_survey_cell (&job->picture, i);
    const CuvSurveyCell cell = cells[i];

    cuv_counts_merge (&survey->counts, &cell.counts);
    for (int c = 0; c < CUV_COLORS; c++)
      survey->thumbnail[i][c] =
          (float) cell.colors[c] / (float) cuv_max (rect.width * rect.height, 1);
  }
  return true;
}

bool
cuv_survey_shows_new_scene (const CuvSurvey *before, const CuvSurvey *now)
{
  double change = 0, unrelated = 0;

  for (int c = 0; c < CUV_COLORS; c++) {
    double sum_before = 0, sum_now = 0;

    for (int i = 0; i < CUV_SURVEY_CELLS; i++) {
      const double a = before->thumbnail[i][c], b = now->thumbnail[i][c];

      change += (a - b) * (a - b);
      unrelated += a * a + b * b;
      sum_before += a;
      sum_now += b;
    }
    unrelated -= 2 * sum_before * sum_now / CUV_SURVEY_CELLS;
  }
  return change >
      fmax (UNRELATED * unrelated, LEAST_CHANGE * LEAST_CHANGE * CUV_COLORS * CUV_SURVEY_CELLS) ||
      now->counts.open_twice < SAME_PLACE * now->counts.open;
}
