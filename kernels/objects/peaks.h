/* The separate peaks of a plane of scores. */
#pragma once

#include "kernels/core/executor.h"

#include <string.h>

CUV_BEGIN_DECLS

typedef struct {
  float threshold;
  int reach_x, reach_y;
  int limit;
} CuvPeaksParams;

/* A score and its place as one number. The greater key has the higher score, or of equal scores the
 * earlier place in raster order. No key is 0. */
typedef uint64_t CuvPeakKey;

typedef struct {
  CuvPeakKey best;    /* of the whole plane, whatever the threshold */
  int count, omitted; /* the peaks that are listed, and those past the limit */
  CuvPeakKey keys[];  /* the greatest first */
} CuvPeaks;

typedef struct {
  int x, y;
  float score;
} CuvPeak;

/* A peak is above the threshold, and has the greatest key within the reach each way. @scores is of
 * f32, with no NaN. Waits for the executor, and returns its cuv_results(), or NULL if it has failed
 * or is interrupted. */
const CuvPeaks *cuv_peaks (
    CuvExecutor *executor, const CuvPeaksParams *params, const CuvPlane *scores);

enum { CUV_PEAK_PLACE_BITS = 28, CUV_PEAK_KEY_BITS = 32 + CUV_PEAK_PLACE_BITS };

CUV_INLINE CuvPeak
cuv_peak_of (CuvPeakKey key)
{
  const uint32_t place = ~key & ((1 << CUV_PEAK_PLACE_BITS) - 1),
                 order = (uint32_t) (key >> CUV_PEAK_PLACE_BITS),
                 bits = order >> 31 ? order ^ 0x80000000U : ~order;
  CuvPeak peak = { (int) (place % CUV_MAX_SIZE), (int) (place / CUV_MAX_SIZE), 0 };

  memcpy (&peak.score, &bits, sizeof bits);
  return peak;
}

/* Private to the operation.
 *
 * The plane is cut into cells whose pixels are all within reach of each other. So only the best of
 * each cell can be a peak, and the cost does not grow with the reach. */

typedef struct {
  CuvPeaksParams params;
  CuvPlane scores;
  int across, down; /* cells */
  CuvPeakKey *keys; /* with room for one from each cell */
  CuvPeaks *result;
} CuvPeaksJob;

CUV_INLINE CuvRect
cuv_peaks_cell (const CuvPeaksJob *job, int column, int row)
{
  const int width = job->params.reach_x + 1, height = job->params.reach_y + 1;
  const CuvRect cell = { column * width, row * height, width, height };

  return cell;
}

CUV_INLINE CuvRect
cuv_peaks_reach (const CuvPeaksJob *job, CuvPeak peak)
{
  const int x = job->params.reach_x, y = job->params.reach_y;
  const CuvRect reach = { peak.x - x, peak.y - y, 2 * x + 1, 2 * y + 1 };

  return reach;
}

/* The greatest key in a part of @area, or 0. The part has a pixel in every block of the size of
 * @comb, at the place of @comb. */
CUV_INLINE CuvPeakKey
cuv_peaks_best_in (const CuvPlane *scores, CuvRect area, CuvRect comb)
{
  const CuvRect whole = { 0, 0, scores->width, scores->height };
  CuvPeakKey best = 0;

  area = cuv_rect_intersect (area, whole);
  for (int x = area.x + comb.x; x < area.x + area.width; x += comb.width) {
    for (int y = area.y + comb.y; y < area.y + area.height; y += comb.height) {
      const uint32_t bits = ((const uint32_t *) cuv_plane_row (scores, y))[x];
      const CuvPeakKey order = bits >> 31 ? ~bits : bits ^ 0x80000000U,
                       key = ((order + 1) << CUV_PEAK_PLACE_BITS) - 1 - (y * CUV_MAX_SIZE + x);

      best = key > best ? key : best;
    }
  }
  return best;
}

/* Leaves the keys in any order. */
void cuv_peaks_gpu (CuvExecutor *executor, const CuvPeaksJob *job);

CUV_END_DECLS
