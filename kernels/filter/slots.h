/* Copying the slot that a filter passes through. */
#pragma once

#include "kernels/core/copy.h"

/* Copies @slot of @src, which may be padding, to the same slot of @dst. Does nothing for -1. */
static inline void
cuv_copy_slot (CuvExecutor *executor, const CuvPlane *src, const CuvPlane *dst, int slot)
{
  CuvImage views[] = { { 1, 1, .planes = { *src } }, { 1, 1, .planes = { *dst } } };

  if (slot < 0)
    return;
  for (CuvImage *view = views; view < views + 2; view++) {
    view->planes[0].data += slot * cuv_depth_size (src->type.depth);
    view->planes[0].slots = 1;
    view->planes[0].channel[0] = 0;
  }
  cuv_copy (executor, &views[0], &views[1]);
}
