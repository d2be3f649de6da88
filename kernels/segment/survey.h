/* What the host must know of a frame before it is segmented. */
#pragma once

#include "kernels/segment/cut/cut.h"
#include "kernels/segment/picture.h"

CUV_BEGIN_DECLS

enum { CUV_SURVEY_SIDE = 16, CUV_SURVEY_CELLS = CUV_SURVEY_SIDE * CUV_SURVEY_SIDE };

/* Sums over a part of the frame. */
typedef struct {
  uint64_t contrast; /* the sum of cuv_contrast() over the pairs of neighbours */
  uint32_t pairs;
  uint32_t background, foreground; /* seeds that are certain */
  /* Pixels that are not certain background: in at least one of this frame and the previous frame,
   * and in both. */
  uint32_t open, open_twice;
} CuvCounts;

typedef struct {
  CuvCounts counts;
  float thumbnail[CUV_SURVEY_CELLS][CUV_COLORS];
} CuvSurvey;

typedef struct {
  CuvPlane picture, seeds;
  CuvPrecedent before;
  int neighbours;
} CuvSurveyJob;

/* Waits for the result. Returns false on failure or interruption. */
bool cuv_survey (CuvExecutor *executor, const CuvSurveyJob *job, CuvSurvey *survey);

/* Whether the models learnt from the frame @before are of no use @now. That is so if the thumbnails
 * are unrelated, or if the area that may hold the subject has moved too far. */
bool cuv_survey_shows_new_scene (const CuvSurvey *before, const CuvSurvey *now);

/* Private to the operation. */

typedef struct {
  CuvCounts counts;
  uint32_t colors[CUV_COLORS];
} CuvSurveyCell;

/* The part of @picture that cell @index of the thumbnail covers. In a tiny frame, some cells are
 * empty. */
CUV_INLINE CuvRect
cuv_survey_cell (const CuvPlane *picture, int index)
{
  const int column = index % CUV_SURVEY_SIDE, row = index / CUV_SURVEY_SIDE;
  const int x = column * picture->width / CUV_SURVEY_SIDE,
            y = row * picture->height / CUV_SURVEY_SIDE;
  const CuvRect cell = { x, y, (column + 1) * picture->width / CUV_SURVEY_SIDE - x,
    (row + 1) * picture->height / CUV_SURVEY_SIDE - y };

  return cell;
}

CUV_INLINE void
cuv_counts_merge (CuvCounts *sum, const CuvCounts *part)
{
  sum->contrast += part->contrast;
  sum->pairs += part->pairs;
  sum->background += part->background;
  sum->foreground += part->foreground;
  sum->open += part->open;
  sum->open_twice += part->open_twice;
}

CUV_INLINE void
cuv_survey_add_pixel (CuvSurveyCell *cell, const CuvSurveyJob *job, int x, int y)
{
  const CuvPixel pixel = *cuv_pixel_at (&job->picture, x, y);
  const int seed = cuv_plane_row (&job->seeds, y)[x];
  const bool is_open = seed != CUV_BACKGROUND;
  const bool was_open =
      job->before.seeds.data && cuv_plane_row (&job->before.seeds, y)[x] != CUV_BACKGROUND;
  CuvCounts counts = { 0, 0, !is_open, seed == CUV_FOREGROUND, is_open || was_open,
    is_open && was_open };

  for (int i = 0; i < CUV_CUT_MAX_NEIGHBOURS / 2; i++) {
    const int to_x = x + cuv_arc_dx (cuv_forward_arc (i)),
              to_y = y + cuv_arc_dy (cuv_forward_arc (i));

    if (i < job->neighbours / 2 && to_x >= 0 && to_x < job->picture.width &&
        to_y < job->picture.height) {
      counts.contrast += cuv_contrast (pixel, *cuv_pixel_at (&job->picture, to_x, to_y));
      counts.pairs++;
    }
  }
  cuv_counts_merge (&cell->counts, &counts);
  for (int c = 0; c < CUV_COLORS; c++)
    cell->colors[c] += pixel.color[c];
}

void cuv_survey_gpu (CuvExecutor *executor, const CuvSurveyJob *job, CuvSurveyCell *cells);

CUV_END_DECLS
