#include "kernels/segment/mixture_fit.h"

static void
gather_row (const CuvLesson *lesson, int y)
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
      lesson->moments[row][m] += moments[row][m];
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
  for (int y = 0; cuv_cpu_goes_on (executor) && y < examples->picture.height; y++)
    gather_row (&lesson, y);
  for (int side = 0; side < 2; side++)
    cuv_lesson_fit_at (&lesson, side, 0);
}
