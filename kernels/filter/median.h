/* The median of a window around each sample. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MEDIAN_MAX_RADIUS = 31 };

typedef struct {
  int radius; /* in pixels. Along a subsampled axis it is halved, and rounded up. */
  bool keep_alpha;
} CuvMedianParams;

/* Filters each channel by itself, and repeats the pixels at the frame's edges. A result is always
 * one of its window's samples, bit for bit. Floats are ordered by sign and magnitude, so NaN lies
 * beyond the infinity of its sign. */
void cuv_median (
    CuvExecutor *executor, const CuvMedianParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* The tallest window that is sorted by a network. */
enum { CUV_MEDIAN_SMALL_SIDE = 5 };

typedef struct {
  CuvPlane src, dst;
  int width, height; /* of the window: odd, at least 3, and no wider than high */
  int kept_slot;     /* which is copied, or -1 */
} CuvMedianJob;

/* Sample @i of @row as a key: an unsigned number that sorts as the sample does. */
CUV_INLINE uint32_t
cuv_median_key (CuvDepth depth, const uint8_t *row, int i)
{
  if (depth == CUV_U8)
    return row[i];
  if (cuv_depth_size (depth) == sizeof (uint16_t))
    return ((const uint16_t *) row)[i] ^ (depth == CUV_S16 ? 0x8000U : 0);

  const uint32_t bits = ((const uint32_t *) row)[i];
  return depth == CUV_F32 && bits >> 31 ? ~bits : bits ^ 0x80000000U;
}

CUV_INLINE void
cuv_median_put (CuvDepth depth, uint8_t *row, int i, uint32_t key)
{
  if (depth == CUV_U8)
    row[i] = (uint8_t) key;
  else if (cuv_depth_size (depth) == sizeof (uint16_t))
    ((uint16_t *) row)[i] = (uint16_t) (key ^ (depth == CUV_S16 ? 0x8000U : 0));
  else
    ((uint32_t *) row)[i] = depth == CUV_F32 && !(key >> 31) ? ~key : key ^ 0x80000000U;
}

/* The key in @slot of the pixel of @plane that is nearest to @x, @y. */
CUV_INLINE uint32_t
cuv_median_key_near (const CuvPlane *plane, int x, int y, int slot)
{
  return cuv_median_key (plane->type.depth,
      cuv_plane_row (plane, cuv_clamp (y, 0, plane->height - 1)),
      cuv_clamp (x, 0, plane->width - 1) * plane->slots + slot);
}

/* The CPU's ways. Each leaves anything in the kept slot. */
void cuv_median_by_network (CuvExecutor *executor, const CuvMedianJob *job);
void cuv_median_by_sliding (CuvExecutor *executor, const CuvMedianJob *job);

void cuv_median_gpu (CuvExecutor *executor, const CuvMedianJob *job);

/* These return false, with nothing done, for a job that they do not cover. The second is for
 * 8 bits. */
bool cuv_median_small_gpu (CuvExecutor *executor, const CuvMedianJob *job);
bool cuv_median_tensor_gpu (CuvExecutor *executor, const CuvMedianJob *job);

CUV_END_DECLS
