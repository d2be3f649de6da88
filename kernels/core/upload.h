/* Sending a short list to the GPU for each frame.
 *
 * The host writes into a ring of pinned memory, from which a kernel fetches the list. A copy from
 * pageable memory may make the host wait for the stream, and keeps the next kernel from starting
 * early. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Returns host memory to write @size bytes to, or NULL on failure. */
void *cuv_upload_begin (CuvExecutor *executor, size_t size);

/* Returns scratch memory in which later kernels find those bytes, or NULL on failure. */
const void *cuv_upload_end (CuvExecutor *executor);

/* Private to the executor. */

typedef struct {
  CuvBlock ring;
  cudaEvent_t fetched[2]; /* for each half of the ring: all that was in it has been read */
  int half;               /* that is being filled */
  size_t start, end;      /* of the latest list, within that half */
} CuvUploads;

CuvUploads *cuv_executor_uploads (CuvExecutor *executor);
void cuv_uploads_clear (CuvExecutor *executor);
void cuv_upload_fetch (CuvExecutor *executor, const void *from, void *to, size_t size);

CUV_END_DECLS
