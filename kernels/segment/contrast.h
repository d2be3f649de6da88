/* GrabCut's first colour models, after Lempitsky, Kohli, Rother and Sharp, "Image segmentation with
 * a bounding box prior" (2009). */
#pragma once

#include "kernels/segment/mixture.h"

CUV_BEGIN_DECLS

/* Learns both @mixtures afresh, with no wait for the GPU.
 *
 * The background is first learnt from a strip: the background seeds near any other seed, and
 * @with_edges the unknown ones near the frame's edges. The third of the unknown pixels that it
 * explains worst then joins the foreground seeds, but for colours that are usual in the strip. The
 * third that it explains best joins the strip. */
void cuv_mixtures_learn_by_contrast (CuvExecutor *executor, const CuvPlane *picture,
    const CuvPlane *seeds, bool with_edges, CuvMixtures *mixtures);

/* Private to the operation. A "rank" is a colour's cost as background, on a scale of ten bits. */

enum { CUV_RANK_BITS = 10, CUV_RANKS = 1 << CUV_RANK_BITS };

typedef struct {
  uint32_t unknown[CUV_RANKS], strip[CUV_RANKS]; /* how many such pixels have each rank */
  int background_below, foreground_from;
} CuvRanking;

typedef struct {
  CuvPlane picture, seeds;
  int strip; /* its width in pixels */
  bool with_edges;
  /* Holds the seeds, dilated by that width, and afterwards the side that each pixel is an example
   * for, or CUV_UNKNOWN. */
  CuvPlane classes;
  CuvPlane ranks, is_unknown, in_strip;
  const CuvMixtures *mixtures;
  CuvRanking *ranking;
} CuvContrastJob;

CUV_INLINE void
cuv_contrast_strip_at (const CuvContrastJob *job, int x, int y)
{
  const int seed = cuv_plane_row (&job->seeds, y)[x];
  const int from_edge =
      cuv_min (cuv_min (x, job->seeds.width - 1 - x), cuv_min (y, job->seeds.height - 1 - y));
  uint8_t *side = cuv_plane_row (&job->classes, y) + x;
  const bool in_strip =
      seed == CUV_BACKGROUND ? *side != CUV_BACKGROUND : job->with_edges && from_edge < job->strip;

  *side = seed == CUV_FOREGROUND ? CUV_FOREGROUND : in_strip ? CUV_BACKGROUND : CUV_UNKNOWN;
}

/* Ranks go in steps of 1/16 nat at first, and from 8 nats on in 64 steps for each doubling. */
CUV_INLINE void
cuv_contrast_rank_at (const CuvContrastJob *job, int x, int y)
{
  enum { STEP_BITS = 4, STEPS = 64 };
  const bool is_unknown = !cuv_seed_is_certain (cuv_plane_row (&job->seeds, y)[x]);
  const bool in_strip = cuv_plane_row (&job->classes, y)[x] == CUV_BACKGROUND;
  int index, rank = 0, cost = 0;

  if (is_unknown || in_strip)
    cost = cuv_mixture_cost (&job->mixtures->of[0], *cuv_pixel_at (&job->picture, x, y), &index) >>
        (CUV_COST_BITS - STEP_BITS);
  for (; cost >= 2 * STEPS; cost /= 2)
    rank += STEPS;
  ((uint16_t *) cuv_plane_row (&job->ranks, y))[x] =
      (uint16_t) cuv_clamp (rank + cost, 0, CUV_RANKS - 1);
  cuv_plane_row (&job->is_unknown, y)[x] = is_unknown;
  cuv_plane_row (&job->in_strip, y)[x] = in_strip;
}

/* The first rank at which the pixels so far are more than @parts in @whole of all. */
CUV_INLINE int
cuv_rank_quantile (const uint32_t *counts, int parts, int whole)
{
  uint64_t total = 0, so_far = 0;
  int quantile = 0;

  for (int rank = 0; rank < CUV_RANKS; rank++)
    total += counts[rank];
  for (int rank = 0; rank < CUV_RANKS; rank++) {
    so_far += counts[rank];
    quantile += so_far * whole <= total * parts;
  }
  return quantile;
}

/* Pixels of one rank stay together. A small subject leaves most of its third to the background, so
 * ranks that are usual in the strip are kept out of it. */
CUV_INLINE void
cuv_contrast_divide_at (const CuvContrastJob *job, int unused_x, int unused_y)
{
  enum { USUAL_PERCENT = 95 };
  CuvRanking *ranking = job->ranking;

  ranking->background_below = cuv_rank_quantile (ranking->unknown, 1, 3);
  ranking->foreground_from = cuv_max (cuv_rank_quantile (ranking->unknown, 2, 3),
      cuv_rank_quantile (ranking->strip, USUAL_PERCENT, 100) + 1);
}

CUV_INLINE void
cuv_contrast_choose_at (const CuvContrastJob *job, int x, int y)
{
  const int rank = ((const uint16_t *) cuv_plane_row (&job->ranks, y))[x];
  uint8_t *side = cuv_plane_row (&job->classes, y) + x;

  if (!cuv_plane_row (&job->is_unknown, y)[x])
    return;
  if (rank >= job->ranking->foreground_from)
    *side = CUV_FOREGROUND;
  else if (rank < job->ranking->background_below)
    *side = CUV_BACKGROUND;
}

void cuv_contrast_strip_gpu (CuvExecutor *executor, const CuvContrastJob *job);
void cuv_contrast_rank_gpu (CuvExecutor *executor, const CuvContrastJob *job);
void cuv_contrast_choose_gpu (CuvExecutor *executor, const CuvContrastJob *job); /* and divide */

CUV_END_DECLS
