/* Planes that a filter only copies, such as the chroma of YUV. On the GPU they ride in the launch
 * of one of the filter's own kernels, which saves a launch and fills that kernel's last wave.
 *
 *   executor->passengers = &passengers;
 *   ...any operation, which must not write those planes...
 *   cuv_passengers_finish (executor); */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MAX_PASSENGERS = 3 };

typedef struct CuvPassengers {
  int count;
  CuvPlane src[CUV_MAX_PASSENGERS], dst[CUV_MAX_PASSENGERS]; /* plain, and alike in pairs */
} CuvPassengers;

/* Copies the executor's passengers, if no kernel has taken them. */
void cuv_passengers_finish (CuvExecutor *executor);

CUV_END_DECLS
