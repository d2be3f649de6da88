/* The use of a device for one call of an operation.
 *
 * All calls on a GPU share one stream, which takes turns with the default stream. Each call that is
 * under way has an executor to itself, and leaves it for a later call. */
#pragma once

#include "kernels/core/executor.h"
#include "python/native/gpu.h"

typedef struct CuvStation CuvStation;

typedef struct {
  int device_id;           /* -1 for the host */
  GstCudaContext *context; /* current until the lease ends. NULL for the host. */
  CuvExecutor *executor;
  gboolean must_wait; /* the host waits for the work when the lease ends */
  CuvStation *station;
} CuvLease;

/* @threads is as the property "n-threads". */
gboolean cuv_lease_begin (CuvLease *lease, int device_id, int threads, GError **error);

/* Gives the executor's failure, if any. Later leases start afresh. */
gboolean cuv_lease_end (CuvLease *lease, GError **error);

/* Make our stream wait for another one, and the other way round. A failure is the executor's. */
void cuv_lease_follow (CuvLease *lease, CuvGpuQueue other);
void cuv_lease_precede (CuvLease *lease, CuvGpuQueue other);

/* A buffer on the device for @size bytes: a frame of @video, or with NULL a matrix. Returns NULL
 * after failing the executor. */
GstBuffer *cuv_lease_new_buffer (CuvLease *lease, const CuvFormat *video, gsize size);
