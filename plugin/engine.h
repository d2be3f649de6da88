/* What a started element computes with: an executor, and on the GPU a context and a stream. */
#pragma once

#include "elements/core/format.h"
#include "kernels/core/executor.h"
#include "plugin/memory/compat.h"

typedef struct {
  GstCudaContext *context; /* NULL on the CPU */
  CuvExecutor *executor;
  const char *must_wait;       /* why the host waits for this frame's work, or NULL */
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

/* A reference to the stream of an engine on the GPU. Any thread may ask. */
CuvStream *cuv_engine_ref_stream (CuvEngine *engine);

/* Takes @stream, and works on it from now on. Call it between entering and leaving. */
void cuv_engine_take_stream (CuvEngine *engine, CuvStream *stream);
