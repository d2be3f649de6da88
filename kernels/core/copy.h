/* Copying between layouts. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Copies each channel of @dst from the same channel of @src, which has the same size and depth.
 * Planes need not be plain: this is what unpacks YUY2 and v210, swaps bytes and realigns rows.
 * Nothing outside the samples of @dst is written, but for the rest of a group of words where both
 * images are packed. A packed image must have all its planes. */
void cuv_copy (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* One part of a copy: `rows` rows of `count` evenly spaced items. Strides are the bytes between
 * rows, and steps the bytes between items. */
typedef struct {
  const uint8_t *src;
  uint8_t *dst;
  ptrdiff_t src_stride, dst_stride;
  int src_step, dst_step;
  int count, rows;
  int item_bytes;
  int byte_flip; /* XORed with a byte's index in its item, to swap the byte order; or 0 */
} CuvCopyRun;

CUV_INLINE bool
cuv_copy_run_is_solid (const CuvCopyRun *run)
{
  return run->src_step == run->item_bytes && run->dst_step == run->item_bytes && !run->byte_flip;
}

CUV_INLINE void
cuv_copy_item (const CuvCopyRun *run, int x, int y)
{
  const uint8_t *from = run->src + y * run->src_stride + x * run->src_step;
  uint8_t *to = run->dst + y * run->dst_stride + x * run->dst_step;

  for (int i = 0; i < run->item_bytes; i++)
    to[i] = from[i ^ run->byte_flip];
}

void cuv_copy_gpu (CuvExecutor *executor, const CuvCopyRun *runs, int n_runs);

/* Returns false, having done nothing, unless the runs unpack or pack a format such as YUY2. */
bool cuv_weave_gpu (CuvExecutor *executor, const CuvCopyRun *runs, int n_runs);

CUV_END_DECLS
