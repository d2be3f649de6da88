/* An image that a caller lends to an operation, and making it fit for kernels. */
#pragma once

#include "elements/core/format.h"

typedef struct {
  CuvImage image; /* where the executor computes, in any layout */
  const CuvFormat *format;
  const uint8_t *end;     /* of the memory around it, which kernels may use as the rows' padding */
  gboolean keeps_padding; /* for an output: the bytes between its rows must not change */
} CuvView;

/* The first @n_planes of an input, copied to scratch memory where they are not plain. */
CuvImage cuv_view_read (const CuvView *view, CuvExecutor *executor, int n_planes);

/* Plain planes in this @shape: the output's own where they serve, and else scratch memory,
 * which cuv_view_commit() then copies in. */
CuvImage cuv_view_canvas (const CuvView *view, CuvExecutor *executor, const CuvImage *shape);
void cuv_view_commit (const CuvView *view, CuvExecutor *executor, const CuvImage *canvas);
