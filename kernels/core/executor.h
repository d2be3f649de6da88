/* Where operations run: on the CPU, or on a CUDA stream of the current context.
 *
 * Operations return nothing. The first failure is kept in the executor, later launches are
 * dropped, and the caller asks cuv_executor_failure() once a frame. One thread uses an executor at
 * a time. */
#pragma once

#include "kernels/core/image.h"

#include <cuda_runtime_api.h>

CUV_BEGIN_DECLS

typedef struct CuvExecutorPrivate CuvExecutorPrivate;

/* What an executor tells its listener. All but a launch are reasons for being slow. */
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
  int multiprocessors;
  bool tensor_cores;       /* the loaded code has mma.m16n8k16 */
  bool starts_early;       /* the loaded code has griddepcontrol */
  double launch_work;      /* the most work for one launch, as launch.cuh counts it */
  const char *last_kernel; /* lets tests see which path was taken */

  /* May be NULL. @what is a string constant. */
  void (*listen) (void *listener, CuvNote note, const char *what);
  void *listener;

  CuvExecutorPrivate *priv;
} CuvExecutor;

CuvExecutor *cuv_executor_new_cpu (void);

/* Has failed already if the current device cannot run our kernels. */
CuvExecutor *cuv_executor_new_gpu (cudaStream_t stream);

void cuv_executor_free (CuvExecutor *executor);

/* A sentence on the first failure, or NULL. */
const char *cuv_executor_failure (const CuvExecutor *executor);

/* Records a failure to @action, such as "copy a frame". Returns whether all is still well. */
bool cuv_check (CuvExecutor *executor, cudaError_t status, const char *action);

/* Passes @what on to the listener, if there is one. */
void cuv_note (const CuvExecutor *executor, CuvNote note, const char *what);

/* These wait for all that was launched, and return whether all is still well. The listener hears of
 * the @reason, which for the first is that the host needs a result. */
bool cuv_executor_wait (CuvExecutor *executor);
bool cuv_executor_wait_because (CuvExecutor *executor, const char *reason);

/* Any thread may ask a long operation to give up. Its result is then undefined. */
void cuv_executor_interrupt (CuvExecutor *executor, bool interrupted);
bool cuv_executor_is_interrupted (const CuvExecutor *executor);

/* Scratch memory is a stack of blocks that grow as needed and are kept, so the same calls for the
 * next frame allocate nothing. Rewinding to a mark gives back the blocks taken since. */
int cuv_scratch_mark (const CuvExecutor *executor);
void cuv_scratch_rewind (CuvExecutor *executor, int mark);

/* NULL on failure. */
void *cuv_scratch (CuvExecutor *executor, size_t size);

/* Points @plane or @image, of which only the shape counts, at plain scratch memory. */
bool cuv_scratch_plane (CuvExecutor *executor, CuvPlane *plane);
bool cuv_scratch_image (CuvExecutor *executor, CuvImage *image);

/* The one block that kernels write results to, which the host reads after cuv_executor_wait(). */
void *cuv_results (CuvExecutor *executor, size_t size);

/* The one block of counters. It holds zeros, and a kernel that uses it leaves it so. */
void *cuv_tally (CuvExecutor *executor, size_t size);

/* Memory that an operation's state owns from frame to frame. Starts out as zeros. */
typedef struct {
  void *data;
  size_t size;
  bool pinned; /* on the GPU backend, it is host memory that kernels can write */
} CuvBlock;

/* Grows @block to at least @size, and returns its memory, or NULL on failure. When it grows, what
 * it held is replaced by zeros. */
void *cuv_block_reserve (CuvExecutor *executor, CuvBlock *block, size_t size);

/* Points @plane or @image, of which only the shape counts, at plain memory in @block. */
bool cuv_block_plane (CuvExecutor *executor, CuvBlock *block, CuvPlane *plane);
bool cuv_block_image (CuvExecutor *executor, CuvBlock *block, CuvImage *image);

/* Frees the memory of @count blocks. */
void cuv_blocks_clear (CuvExecutor *executor, CuvBlock *blocks, int count);

/* A read-only table of @size bytes, which @fill computes on the host from @key. Recent tables are
 * kept, and found by @fill and the bytes of @key. NULL on failure. */
typedef void (*CuvTableFill) (const void *key, void *table);
const void *cuv_table (
    CuvExecutor *executor, CuvTableFill fill, const void *key, size_t key_size, size_t size);

/* The architecture that the loaded kernels were compiled for, such as 80. */
cudaError_t cuv_kernel_architecture (int *architecture);

CUV_END_DECLS
