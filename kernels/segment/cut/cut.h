/* The exact minimum cut of a grid of pixels. */
#pragma once

#include "kernels/core/executor.h"

#include <math.h>

CUV_BEGIN_DECLS

enum {
  CUV_CUT_MAX_SIZE = 8192,
  CUV_CUT_ARC_BITS = 27,
  CUV_CUT_MAX_ARC = (1 << CUV_CUT_ARC_BITS) - 1,
  CUV_CUT_MAX_NEIGHBOURS = 8,
};

/* Channel 0 is each pixel's terminal capacity, source minus sink. The others are the arcs that
 * leave it: left, right, top, bottom, top-left, top-right, bottom-left, bottom-right. An arc that
 * leaves the grid is never read. */
typedef struct {
  int width, height;
  int neighbours; /* 4 or 8 */
  CuvDepth depth; /* s32 or f32 */
  struct {
    const uint8_t *data;
    ptrdiff_t stride;
  } channels[1 + CUV_CUT_MAX_NEIGHBOURS];
} CuvNetwork;

typedef struct {
  int64_t deadline; /* by g_get_monotonic_time(), or 0 for none */
  bool cautious;    /* for tests: the GPU runs only the slow rounds that it falls back on */
} CuvCutParams;

typedef struct {
  double flow;    /* the maximum flow, or a lower bound if the solve was stopped */
  int foreground; /* the number of pixels labelled 255 */
  bool converged; /* false if the solve was stopped before the flow was maximal */
  /* The first invalid capacity: a NaN, or an arc that is negative, infinite, or in s32 above
   * CUV_CUT_MAX_ARC. If `found` is set, the other results are meaningless. */
  struct {
    bool found;
    int x, y, channel;
  } fault;
} CuvCut;

/* Sets the u8 @labels to 255 where a pixel cannot reach the sink once the flow is maximal, and to 0
 * elsewhere. Waits for the result. If the deadline passes, it returns the flow and the best labels
 * so far.
 *
 * f32 capacities are rounded to multiples of one step. The step is the smallest power of two for
 * which the largest arc is under 2^27 steps. */
CuvCut cuv_cut (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels);

/* @capacities has 5 or 9 planes of one channel each. */
CuvNetwork cuv_network_of (const CuvImage *capacities);

/* Whether @executor is interrupted, or the deadline has passed. */
bool cuv_cut_must_stop (const CuvExecutor *executor, const CuvCutParams *params);

/* Where arc @k, which is channel @k + 1, leads. */
CUV_INLINE int
cuv_arc_dx (int k)
{
  return k == 2 || k == 3 ? 0 : k % 2 ? 1 : -1;
}

CUV_INLINE int
cuv_arc_dy (int k)
{
  return k < 2 ? 0 : k == 3 || k > 5 ? 1 : -1;
}

CUV_INLINE int
cuv_arc_opposite (int k)
{
  return k ^ (k < 4 ? 1 : 3);
}

/* The arc that stands for pair @i of opposite ones: right, bottom, bottom-left, bottom-right. */
CUV_INLINE int
cuv_forward_arc (int i)
{
  return i < 2 ? 2 * i + 1 : i + 4;
}

/* Private to the operation. */

enum {
  /* More than all of a pixel's arcs can carry, so clamping to it changes neither the flow nor the
   * cut. With it no excess can overflow. */
  CUV_CUT_MAX_TERMINAL = 1 << 30,
  CUV_CUT_BAD_CAPACITY = INT32_MIN,
  CUV_CUT_MAX_SCALE_BITS = 126,
};

/* NULL if there is no such pixel or arc. */
CUV_INLINE const void *
cuv_network_at (const CuvNetwork *network, int channel, int x, int y)
{
  const int to_x = channel ? x + cuv_arc_dx (channel - 1) : x,
            to_y = channel ? y + cuv_arc_dy (channel - 1) : y;

  if (cuv_min (to_x, to_y) < 0 || cuv_max (x, to_x) >= network->width ||
      cuv_max (y, to_y) >= network->height)
    return NULL;
  return network->channels[channel].data + y * network->channels[channel].stride +
      x * sizeof (int32_t);
}

/* The largest valid arc that leaves one pixel of an f32 network. */
CUV_INLINE float
cuv_network_largest_arc (const CuvNetwork *network, int x, int y)
{
  float largest = 0;

  for (int k = 0; k < network->neighbours; k++) {
    const float *arc = (const float *) cuv_network_at (network, k + 1, x, y);

    if (arc && *arc > largest && *arc < INFINITY)
      largest = *arc;
  }
  return largest;
}

/* What f32 capacities are multiplied by. */
CUV_INLINE float
cuv_network_scale (float largest_arc)
{
  int exponent = -CUV_CUT_MAX_SCALE_BITS;

  if (largest_arc > 0)
    frexpf (largest_arc, &exponent);
  return ldexpf (1, cuv_min (CUV_CUT_ARC_BITS - exponent, CUV_CUT_MAX_SCALE_BITS));
}

/* The integer that the solvers work with, or CUV_CUT_BAD_CAPACITY. */
CUV_INLINE int32_t
cuv_network_capacity (const CuvNetwork *network, float scale, int channel, int x, int y)
{
  const void *at = cuv_network_at (network, channel, x, y);

  if (network->depth == CUV_S32) {
    const int32_t value = at ? *(const int32_t *) at : 0;

    if (channel == 0)
      return cuv_clamp (value, -CUV_CUT_MAX_TERMINAL, CUV_CUT_MAX_TERMINAL);
    return value >= 0 && value <= CUV_CUT_MAX_ARC ? value : CUV_CUT_BAD_CAPACITY;
  }

  const float value = at ? *(const float *) at : 0, limit = CUV_CUT_MAX_TERMINAL;
  if (value != value || (channel > 0 && (value < 0 || value == INFINITY)))
    return CUV_CUT_BAD_CAPACITY;
  return (int32_t) rintf (fminf (fmaxf (value * scale, -limit), limit));
}

CuvCut cuv_cut_cpu (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels);
CuvCut cuv_cut_gpu (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels);

CUV_END_DECLS
