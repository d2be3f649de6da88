/* An executor says where operations run: on the CPU, or on a CUDA stream of the current context.
 *
 * Operations do not return errors. The executor keeps the first failure and skips later launches,
 * and the caller checks cuv_executor_failure() once a frame. Only one thread may use an executor at
 * a time. */
#pragma once

#include "kernels/core/image.h"

#include <cuda_runtime_api.h>

CUV_BEGIN_DECLS

typedef struct CuvExecutorPrivate CuvExecutorPrivate;

/* The events that an executor reports to its listener. Each but CUV_NOTE_LAUNCH is a reason why a
 * frame may be slow. */
typedef enum {
  CUV_NOTE_LAUNCH,
  CUV_NOTE_GENERIC_KERNEL, /* no tuned kernel covers the format or the settings */
  CUV_NOTE_STAGING_COPY,
  CUV_NOTE_TRANSFER,
  CUV_NOTE_HOST_WAIT,
} CuvNote;

typedef struct {
  bool on_gpu;
  int threads; /* how many the CPU path may use, or 0 for one on each core */
  cudaStream_t stream;
  int multiprocessors;     /* of the GPU */
  bool tensor_cores;       /* the loaded code has mma.m16n8k16 */
  bool starts_early;       /* the loaded code has griddepcontrol */
  double launch_work;      /* the most work for one launch, as launch.cuh counts it */
  const char *last_kernel; /* lets tests see which path was taken */
  const struct CuvPassengers *passengers; /* that wait for a launch: see passengers.h */

  /* Called with `listener` for each cuv_note(), unless it is NULL. @what is a string constant. */
  void (*listen) (void *listener, CuvNote note, const char *what);
  void *listener;

  CuvExecutorPrivate *priv;
} CuvExecutor;

CuvExecutor *cuv_executor_new_cpu (void);

/* If the current device cannot run our kernels, the new executor already holds a failure. */
CuvExecutor *cuv_executor_new_gpu (cudaStream_t stream);

void cuv_executor_free (CuvExecutor *executor);

/* A sentence that describes the first failure, or NULL if nothing has failed. */
const char *cuv_executor_failure (const CuvExecutor *executor);

/* If @status is an error, records it as a failure to @action, such as "copy a frame". Returns true
 * if the executor has had no failure so far. */
bool cuv_check (CuvExecutor *executor, cudaError_t status, const char *action);

/* Passes @what on to the listener, if there is one. */
void cuv_note (const CuvExecutor *executor, CuvNote note, const char *what);

/* Both wait for all launched work, and return true if the executor has had no failure. On the GPU
 * they report the wait to the listener, with @reason. The reason that cuv_executor_wait() gives is
 * that the host needs a result. */
bool cuv_executor_wait (CuvExecutor *executor);
bool cuv_executor_wait_because (CuvExecutor *executor, const char *reason);

/* Any thread may ask a long operation to give up. The operation's result is then undefined. */
void cuv_executor_interrupt (CuvExecutor *executor, bool interrupted);
bool cuv_executor_is_interrupted (const CuvExecutor *executor);

/* Scratch memory is a stack of blocks that grow as needed and are kept, so the same calls for the
 * next frame allocate nothing. Rewinding to a mark gives back the blocks taken since. */
int cuv_scratch_mark (const CuvExecutor *executor);
void cuv_scratch_rewind (CuvExecutor *executor, int mark);

/* Takes the next block of scratch memory, of at least @size bytes. Returns NULL on failure. */
void *cuv_scratch (CuvExecutor *executor, size_t size);

/* These give @plane or @image plain scratch memory. The caller sets the shape, and they set the
 * data and the stride. They return false on failure. */
bool cuv_scratch_plane (CuvExecutor *executor, CuvPlane *plane);
bool cuv_scratch_image (CuvExecutor *executor, CuvImage *image);

/* Memory for results that kernels write and the host reads after cuv_executor_wait(). An executor
 * has only one such block, so every call reuses it. */
void *cuv_results (CuvExecutor *executor, size_t size);

/* Memory for kernels' counters. An executor has only one such block. It holds zeros, and a kernel
 * that uses it must leave zeros behind. */
void *cuv_tally (CuvExecutor *executor, size_t size);

/* Memory that an operation's state keeps from frame to frame. Initialise the struct with zeros. */
typedef struct {
  void *data;
  size_t size;
  bool pinned; /* on the GPU backend, it is host memory that kernels can write */
} CuvBlock;

/* Grows @block to at least @size, and returns its memory, or NULL on failure. When it grows, what
 * it held is replaced by zeros. */
void *cuv_block_reserve (CuvExecutor *executor, CuvBlock *block, size_t size);

/* As cuv_scratch_plane() and cuv_scratch_image(), but with the memory of @block. */
bool cuv_block_plane (CuvExecutor *executor, CuvBlock *block, CuvPlane *plane);
bool cuv_block_image (CuvExecutor *executor, CuvBlock *block, CuvImage *image);

/* Frees the memory of @count blocks. */
void cuv_blocks_clear (CuvExecutor *executor, CuvBlock *blocks, int count);

/* Returns a read-only table of @size bytes, or NULL on failure. @fill computes the table on the
 * host from @key. Recent tables are cached, and are looked up by @fill and the bytes of @key. */
typedef void (*CuvTableFill) (const void *key, void *table);
const void *cuv_table (
    CuvExecutor *executor, CuvTableFill fill, const void *key, size_t key_size, size_t size);

/* The architecture that the loaded kernels were compiled for, such as 80. */
cudaError_t cuv_kernel_architecture (int *architecture);

CUV_END_DECLS
