/* What a started element computes with: an executor, and on the GPU a context and a stream. */
#pragma once

#include "elements/core/format.h"
#include "kernels/core/executor.h"
#include "plugin/memory/compat.h"

typedef struct {
  GstCudaContext *context; /* NULL on the CPU */
  CuvExecutor *executor;
  gboolean must_wait;          /* the host waits for this frame's work before it goes on */
  gboolean peer_shares_stream; /* another plugin's element follows, and reads on our stream */

  /*< private >*/
  GMutex lock; /* side pads propose the stream from their own threads */
  CuvStream *stream;
  cudaEvent_t handover, milestone;
  guint frames;
} CuvEngine;

CuvEngine *cuv_engine_new (GstCudaContext *context, GError **error);
void cuv_engine_free (CuvEngine *engine);

/* All work lies between these, which make the context current. Leaving frees the scratch memory
 * for the next frame, and keeps the host from running far ahead of the GPU. */
gboolean cuv_engine_enter (CuvEngine *engine, GError **error);
gboolean cuv_engine_leave (CuvEngine *engine, GError **error);

/* Turns the executor's failure, if any, into @error. */
gboolean cuv_engine_check (const CuvEngine *engine, GError **error);

/* A failure lasts. The call that came across it gave the error, so callers need not repeat it. */
gboolean cuv_engine_has_failed (const CuvEngine *engine);

/* Fails the engine, as a pool gave no output frame, and sets @error to the cause. Returns FALSE. */
gboolean cuv_engine_fail_to_allocate (CuvEngine *engine, GError **error);

/* Makes later work on @after wait for the work that is now on @before. */
void cuv_engine_order (CuvEngine *engine, cudaStream_t before, cudaStream_t after);

/* Answers the allocation query on @pad with CUDA memory on our stream, or with pinned memory.
 * @held is how many of upstream's buffers stay with us and with the elements after us. */
gboolean cuv_engine_propose_allocation (
    CuvEngine *engine, GstPad *pad, GstQuery *query, guint held);

/* Puts a pool of ours first in downstream's answer. Takes over the stream of a CUDA pool that it
 * finds there, so that a chain shares one. */
gboolean cuv_engine_decide_allocation (CuvEngine *engine, GstQuery *query, GError **error);
