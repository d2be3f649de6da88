/* A copy of a frame's planes with no gaps between pixels, rows or planes. */
#pragma once

#include "library/mapping.h"

typedef struct {
  void *data;
  GstCudaContext *context; /* a reference, or NULL if the copy is on the host */
  CuvImage image;          /* only the planes that were copied may be used */
} CuvDenseCopy;

/* Copies one @plane of @source, or CUV_ALL_PLANES, on the device where it is mapped. The copy is
 * complete on return. @copy starts as zeros, and must be cleared even after a failure. */
gboolean cuv_dense_copy_make (
    CuvDenseCopy *copy, const CuvMapping *source, int plane, GError **error);
gboolean cuv_dense_copy_clear (CuvDenseCopy *copy, GError **error);
