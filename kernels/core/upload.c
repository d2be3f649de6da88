#include "kernels/core/upload.h"

#include <glib.h>

enum { ALIGNMENT = 128, SMALLEST_HALF = 1 << 19 };

static size_t
half_size (const CuvUploads *uploads)
{
  return uploads->ring.size / 2;
}

static uint8_t *
latest_list (const CuvUploads *uploads)
{
  return (uint8_t *) uploads->ring.data + uploads->half * half_size (uploads) + uploads->start;
}

/* The host waits only if it is a whole half ahead of the GPU. */
static void
change_halves (CuvExecutor *executor, CuvUploads *uploads)
{
  cudaEvent_t *filled = &uploads->fetched[uploads->half], next = uploads->fetched[!uploads->half];

  if (*filled ||
      cuv_check (
          executor, cudaEventCreateWithFlags (filled, cudaEventDisableTiming), "create an event"))
    cuv_check (executor, cudaEventRecord (*filled, executor->stream), "record an event");
  if (next)
    cuv_check (executor, cudaEventSynchronize (next), "finish the work on the GPU");
  uploads->half = !uploads->half;
  uploads->end = 0;
}

void *
cuv_upload_begin (CuvExecutor *executor, size_t size)
{
  CuvUploads *uploads = cuv_executor_uploads (executor);
  const size_t room = (MAX (size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

  uploads->ring.pinned = true;
  if (room > half_size (uploads)) {
    cuv_block_reserve (
        executor, &uploads->ring, (size_t) 2 << g_bit_storage (MAX (room, SMALLEST_HALF) - 1));
    uploads->end = 0;
  } else if (uploads->end + room > half_size (uploads) && !cuv_executor_failure (executor)) {
    change_halves (executor, uploads);
  }
  if (cuv_executor_failure (executor))
    return NULL;
  uploads->start = uploads->end;
  uploads->end += room;
  return latest_list (uploads);
}

const void *
cuv_upload_end (CuvExecutor *executor)
{
  const CuvUploads *uploads = cuv_executor_uploads (executor);
  /* Lists change their size with every frame, and the block should not grow each time. */
  void *list = cuv_scratch (executor, half_size (uploads));

  if (list)
    cuv_upload_fetch (executor, latest_list (uploads), list, uploads->end - uploads->start);
  return list;
}

void
cuv_uploads_clear (CuvExecutor *executor)
{
  CuvUploads *uploads = cuv_executor_uploads (executor);

  cuv_blocks_clear (executor, &uploads->ring, 1);
  for (int half = 0; half < 2; half++)
    if (uploads->fetched[half])
      cuv_check (executor, cudaEventDestroy (uploads->fetched[half]), "destroy an event");
}
