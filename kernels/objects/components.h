/* Connected components: the blobs of a mask, their measures and their labels. */
#pragma once

#include "kernels/objects/byte_mask.h"

CUV_BEGIN_DECLS

enum { CUV_MAX_LISTED_BLOBS = 65536 };

typedef struct {
  bool diagonals; /* pixels that share only a corner touch too */
  int min_area;   /* smaller blobs are neither listed nor counted */
  int limit;      /* the most blobs to list, from 1 to CUV_MAX_LISTED_BLOBS */
} CuvComponentsParams;

typedef struct {
  uint64_t sum_x, sum_y; /* of its pixels' columns and rows */
  int area;
  /* Grows with the place of its first pixel in raster order. If there are labels, it is the
   * blob's. */
  int order;
  uint16_t left, top, right, bottom; /* its outermost pixels */
} CuvBlob;

typedef struct {
  uint64_t count;
  uint64_t omitted; /* how many more were large enough, but past the limit */
  CuvBlob blobs[];
} CuvBlobList;

CUV_INLINE size_t
cuv_blob_list_size (int limit)
{
  return sizeof (CuvBlobList) + limit * sizeof (CuvBlob);
}

/* Lists the largest blobs of @mask, in no particular order. Among those of one area, the earlier
 * first pixel in raster order wins. @list is from cuv_results(), and no other blob reaches the
 * host.
 *
 * @labels is NULL, or one channel of s32. That gets 0 where the mask is not set, and elsewhere the
 * number of the blob, listed or not. Blobs are numbered from 1, by first pixel in raster order. */
void cuv_components (CuvExecutor *executor, const CuvComponentsParams *params,
    const CuvByteMask *mask, const CuvPlane *labels, CuvBlobList *list);

/* Puts the largest first, and then the earliest. The executor must have been waited for. */
void cuv_blobs_sort (CuvBlob *blobs, size_t count);

/* Private to the operation. */

void cuv_components_gpu (CuvExecutor *executor, const CuvComponentsParams *params,
    const CuvByteMask *mask, const CuvPlane *labels, CuvBlobList *list);

CUV_END_DECLS
