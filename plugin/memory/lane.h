/* One direction of traffic between the host and the GPU. A lane has a stream of its own and two
 * blocks of GPU memory, so one frame is copied while kernels work on the other.
 *
 * All calls need the context to be current. Failures go to the executor. */
#pragma once

#include "kernels/core/executor.h"
#include "plugin/memory/compat.h"

enum { CUV_LANE_SLOTS = 2 };

typedef struct {
  uint8_t *data;
  gsize size;
  cudaEvent_t copied, computed;
  GstMemory *bounce; /* pinned, for input that is not */
} CuvLaneSlot;

/* Starts out as zeros. */
typedef struct {
  cudaStream_t stream;
  CuvLaneSlot slots[CUV_LANE_SLOTS];
  int current;
  gboolean repeat;       /* the next upload is of the same bytes as the last */
  const GstBuffer *last; /* only to compare */
} CuvLane;

/* The bytes of @buffer on the GPU, for work on the executor's stream until cuv_lane_release(). */
uint8_t *cuv_lane_upload (
    CuvLane *lane, CuvExecutor *executor, GstCudaContext *context, GstBuffer *buffer);
void cuv_lane_release (CuvLane *lane, CuvExecutor *executor);

/* Room for work on the executor's stream to fill, which cuv_lane_download() then sends to the
 * pinned @memory. The room starts out zeroed. */
uint8_t *cuv_lane_reserve (CuvLane *lane, CuvExecutor *executor, gsize size);
void cuv_lane_download (CuvLane *lane, CuvExecutor *executor, GstMemory *memory);

/* Waits for the lane's copies, and frees everything. */
void cuv_lane_clear (CuvLane *lane, CuvExecutor *executor);
