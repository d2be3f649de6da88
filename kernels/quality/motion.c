#include "kernels/quality/motion.h"

#include "kernels/core/bands.h"
#include "kernels/core/copy.h"
#include "kernels/core/row.h"
#include "kernels/quality/wide_luma.h"

#include <stdlib.h>

enum { RADIUS = CUV_MOTION_RADIUS, TAPS = CUV_MOTION_TAPS };

typedef struct {
  const CuvMotionJob *job;
  uint32_t *row_sums;
} Comparison;

CUV_INLINE void
blur_down (const CuvMotionJob *job, bool is_bytes, int y, int32_t *restrict blurred)
{
  const CuvSampleType type = job->now.type;
  const int width = job->now.width;
  const uint8_t *earlier[TAPS], *now[TAPS];

  for (int t = 0; t < TAPS; t++) {
    const int row = cuv_mirror_once (y + t - RADIUS, job->now.height);

    earlier[t] = cuv_plane_row (&job->earlier, row);
    now[t] = cuv_plane_row (&job->now, row);
  }
  for (int x = 0; x < width; x++) {
    int32_t changes[TAPS];

    for (int t = 0; t < TAPS; t++)
      changes[t] = (int32_t) cuv_wide_sample (type, is_bytes, earlier[t], x) -
          (int32_t) cuv_wide_sample (type, is_bytes, now[t], x);
    blurred[x] = cuv_motion_blur (changes);
  }
}

CUV_VECTORIZED static void
compare_band (const void *data, const CuvBand *band)
{
  const Comparison *comparison = data;
  const CuvMotionJob *job = comparison->job;
  const int width = job->now.width;
  int32_t *blurred = (int32_t *) band->scratch + RADIUS;

  for (int y = band->first; y < band->end; y++) {
    uint32_t sum = 0;

    if (job->now.type.depth == CUV_U8)
      blur_down (job, true, y, blurred);
    else
      blur_down (job, false, y, blurred);
    for (int i = 1; i <= RADIUS; i++) {
      blurred[-i] = blurred[i];
      blurred[width - 1 + i] = blurred[width - 1 - i];
    }
    for (int x = 0; x < width; x++)
      sum += abs (cuv_motion_blur (blurred + x - RADIUS));
    comparison->row_sums[y] = sum;
    memcpy (cuv_plane_row (&job->copy, y), cuv_plane_row (&job->now, y),
        cuv_plane_row_bytes (&job->now));
  }
}

static void
motion_cpu (CuvExecutor *executor, const CuvMotionJob *job, CuvMotionSum *sum)
{
  const int mark = cuv_scratch_mark (executor), width = job->now.width, height = job->now.height;
  const Comparison comparison = { job, cuv_scratch (executor, sizeof (uint32_t) * height) };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ compare_band, &comparison, height, 2 * TAPS * width,
          .scratch_size = sizeof (int32_t) * (width + 2 * RADIUS) });

  sum->sum = 0;
  for (int y = 0; done && y < height; y++)
    sum->sum += comparison.row_sums[y];
  cuv_scratch_rewind (executor, mark);
}

void
cuv_motion (CuvExecutor *executor, const CuvPlane *now, const CuvPlane *earlier,
    const CuvPlane *copy, CuvMotionSum *sum)
{
  if (!earlier)
    cuv_copy (executor, &(CuvImage){ 1, 1, .planes = { *now } },
        &(CuvImage){ 1, 1, .planes = { *copy } });
  else if (executor->on_gpu)
    cuv_motion_gpu (executor, &(CuvMotionJob){ *now, *earlier, *copy }, sum);
  else
    motion_cpu (executor, &(CuvMotionJob){ *now, *earlier, *copy }, sum);
}

double
cuv_motion_score (const CuvMotionSum *sum, int width, int height)
{
  return (double) sum->sum / (1 << (CUV_WIDE_BITS - 8)) / width / height;
}
