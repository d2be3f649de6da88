/* Gaussian mixtures of the colours of the background and the foreground.
 *
 * Whatever is done for each pixel is in integers, so that learning gives the same models on every
 * run and on both backends. */
#pragma once

#include "kernels/segment/picture.h"

#include <math.h>

CUV_BEGIN_DECLS

enum {
  CUV_COMPONENTS = 5,
  CUV_COST_BITS = 13, /* fraction bits of a cost, which is a negative natural logarithm */
  CUV_WHITEN_BITS = 14,
  CUV_IMPOSSIBLE = 1 << 30, /* the cost of any colour under a mixture with no components */
};

/* A colour costs bias + |whiten × colour - centre|² / 2. */
typedef struct {
  int32_t whiten[CUV_COLORS * (CUV_COLORS + 1) / 2]; /* a lower triangle, row by row */
  int32_t centre[CUV_COLORS];
  int32_t bias;
} CuvComponent;

typedef struct {
  int32_t count; /* components in use */
  CuvComponent components[CUV_COMPONENTS];
} CuvMixture;

typedef struct {
  CuvMixture of[2]; /* the background, and the foreground */
} CuvMixtures;

/* A pixel is an example for mixture i if its class is from low[i] to high[i]. */
typedef struct {
  CuvPlane picture, classes;
  int low[2], high[2];
} CuvExamples;

/* One round of learning. Assigns each example to its likeliest component, and fits each component
 * to its examples. A mixture with fewer than CUV_COMPONENTS then splits its widest component. With
 * @afresh, the old components are ignored. @mixtures is in the executor's memory: on the GPU for a
 * GPU executor. */
void cuv_mixtures_learn (
    CuvExecutor *executor, const CuvExamples *examples, bool afresh, CuvMixtures *mixtures);

/* Enough rounds to learn both mixtures from nothing. */
void cuv_mixtures_learn_afresh (
    CuvExecutor *executor, const CuvExamples *examples, CuvMixtures *mixtures);

/* The cost of @pixel under the mixture's likeliest component. @index receives that component. */
CUV_INLINE int32_t
cuv_mixture_cost (const CuvMixture *mixture, CuvPixel pixel, int *index)
{
  enum { DROPPED_BITS = CUV_WHITEN_BITS - (CUV_COST_BITS - 1) / 2 };
  int32_t least = CUV_IMPOSSIBLE;

  *index = 0;
  for (int i = 0; i < mixture->count; i++) {
    const CuvComponent *component = &mixture->components[i];
    const int32_t *whiten = component->whiten;
    int32_t cost = component->bias;

    for (int row = 0; row < CUV_COLORS; row++) {
      int32_t distance = -component->centre[row];

      for (int c = 0; c <= row; c++)
        distance += *whiten++ * pixel.color[c];
      cost += (distance >> DROPPED_BITS) * (distance >> DROPPED_BITS);
    }
    *index = cost < least ? i : *index;
    least = cuv_min (least, cost);
  }
  return least;
}

CUV_END_DECLS
