/* The frame or batch that a call of an operation returns. */
#pragma once

#include "elements/run/formats.h"
#include "elements/run/view.h"
#include "python/native/ops/lease.h"
#include "python/native/sample.h"

typedef struct {
  GstBuffer *buffer;
  GstCaps *caps;
  GstMapInfo map;
  CuvView first; /* item */
  int batch;
  gsize spacing; /* the bytes from one item to the next */
} CuvOutput;

/* Allocates and maps room for the result of @formats, or for a dense @batch of those. @like is the
 * input's caps, or NULL. A failure to allocate is the executor's, and leaves @error alone. */
gboolean cuv_output_open (CuvOutput *output, CuvLease *lease, const CuvFormats *formats, int batch,
    const GstCaps *like, GError **error);

const CuvView *cuv_output_view (const CuvOutput *output, int item, CuvView *view);

/* Gives the output the times and flags of @input, and the metas that are as true of the result. */
void cuv_output_inherit (
    CuvOutput *output, GstBuffer *input, const CuvElement *element, const CuvFormats *formats);

/* Returns the output as a sample, in the segment of @input, which may be NULL. */
GstSample *cuv_output_close (CuvOutput *output, CuvLease *lease, GstSample *input);
