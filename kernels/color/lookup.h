/* Replacing each sample by its entry in a table. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  /* The table, row by row, with a row for each code value from the lowest up. */
  const double *values;
  int columns;        /* one for each channel, or 1 for all channels */
  size_t serial;      /* must change whenever the values do, since cached tables are keyed on it */
  bool process_alpha; /* look alpha up too; by default it is kept */
} CuvLookupParams;

/* @src is of u8, u16 or s16, and its planes have one shape. @dst has the same planes and slots, of
 * any depth but f16 and f64, to which the entries are rounded and saturated. */
void cuv_lookup (
    CuvExecutor *executor, const CuvLookupParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  const uint8_t *src[CUV_MAX_PLANES];
  uint8_t *dst[CUV_MAX_PLANES];
  int src_stride[CUV_MAX_PLANES], dst_stride[CUV_MAX_PLANES];
  int n_planes, slots, samples, height; /* samples in a row */
  int src_bytes, dst_bytes;
  const void *table; /* results as they are stored: `entries` for each slot of each plane */
  int entries, shift;
} CuvLookupJob;

/* The table index for a stored 16-bit sample. It is clamped, since stray bits above the format's
 * depth would reach outside the table. */
CUV_INLINE int
cuv_lookup_index (const CuvLookupJob *job, int stored)
{
  return cuv_min (stored >> job->shift, job->entries - 1);
}

void cuv_lookup_gpu (CuvExecutor *executor, const CuvLookupJob *job);

CUV_END_DECLS
