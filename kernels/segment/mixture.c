#include "kernels/segment/mixture_fit.h"

#include "kernels/core/bands.h"

#include <string.h>

enum { PIXEL_WORK = 4 * CUV_WORK_OF_SCALAR, SETTLING_LESSONS = 2 };

/* The moments of the rows that one thread has gone through. */
typedef struct {
  unsigned long long moments[2 * CUV_COMPONENTS][CUV_MOMENTS];
} Tally;

static void
clear_tally (const void *data, void *scratch)
{
  memset (scratch, 0, sizeof (Tally));
}

static void
gather_row (const CuvLesson *lesson, int y, Tally *tally)
{
  const CuvPlane *picture = &lesson->examples.picture;
  uint32_t moments[2 * CUV_COMPONENTS][CUV_MOMENTS] = { 0 };

  for (int x = 0; x < picture->width; x++) {
    const int row = cuv_lesson_assign (lesson, x, y);

    if (row >= 0)
      cuv_moments_add_pixel (moments[row], *cuv_pixel_at (picture, x, y));
  }
  for (int row = 0; row < 2 * CUV_COMPONENTS; row++)
    for (int m = 0; m < CUV_MOMENTS; m++)
      tally->moments[row][m] += moments[row][m];
}

static void
gather_band (const void *data, const CuvBand *band)
{
  for (int y = band->first; y < band->end; y++)
    gather_row (data, y, band->scratch);
}

static void
add_tally (const void *data, const void *scratch)
{
  const CuvLesson *lesson = data;
  const Tally *tally = scratch;

  for (int row = 0; row < 2 * CUV_COMPONENTS; row++)
    for (int m = 0; m < CUV_MOMENTS; m++)
      lesson->moments[row][m] += tally->moments[row][m];
}

void
cuv_mixtures_learn (
    CuvExecutor *executor, const CuvExamples *examples, bool afresh, CuvMixtures *mixtures)
{
  CuvLesson lesson = { *examples, afresh, mixtures };

  lesson.moments = cuv_tally (executor, sizeof *lesson.moments * 2 * CUV_COMPONENTS);
  if (!lesson.moments)
    return;
  if (executor->on_gpu) {
    cuv_mixtures_learn_gpu (executor, &lesson);
    return;
  }
  cuv_bands_run (executor,
      &(CuvBands){ gather_band, &lesson, examples->picture.height,
          examples->picture.width * PIXEL_WORK, .scratch_size = sizeof (Tally),
          .prepare = clear_tally, .collect = add_tally });
  for (int side = 0; side < 2; side++)
    cuv_lesson_fit_at (&lesson, side, 0);
}

/* The mixtures gain a component in each lesson, and settle in the last ones. */
void
cuv_mixtures_learn_afresh (
    CuvExecutor *executor, const CuvExamples *examples, CuvMixtures *mixtures)
{
  for (int i = 0; i < CUV_COMPONENTS + SETTLING_LESSONS; i++)
    cuv_mixtures_learn (executor, examples, i == 0, mixtures);
}
