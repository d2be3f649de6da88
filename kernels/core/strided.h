/* Reading tensors whose samples lie in any order, or are of a type that no image has. */
#pragma once

#include "kernels/core/executor.h"

#include <string.h>

CUV_BEGIN_DECLS

typedef enum {
  CUV_STRIDED_SAME,  /* the samples have the image's type */
  CUV_STRIDED_BOOL,  /* they become u8 of 0 and 255 */
  CUV_STRIDED_INT64, /* they become s32, and saturate */
} CuvStridedType;

/* The steps are in bytes, and may be zero or negative. Samples need not be aligned. */
typedef struct {
  const uint8_t *data;
  ptrdiff_t x_step, y_step, channel_step;
  CuvStridedType type;
} CuvStrided;

/* Points the planes of @image, a matrix of its size and channels, at @src. Returns false unless the
 * samples have the image's type, and each row is contiguous and follows the one before. */
bool cuv_strided_as_image (const CuvStrided *src, CuvImage *image);

/* Fills the plain matrix @dst from @src, which has its size and channels. */
void cuv_strided_read (CuvExecutor *executor, const CuvStrided *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvStrided src; /* starts at the plane's first channel */
  CuvPlane dst;
} CuvStridedJob;

CUV_INLINE void
cuv_strided_read_pixel (const CuvStridedJob *job, int x, int y)
{
  const int size = cuv_depth_size (job->dst.type.depth);
  const uint8_t *from = job->src.data + y * job->src.y_step + x * job->src.x_step;
  uint8_t *to = cuv_plane_row (&job->dst, y) + x * job->dst.step;

  for (int slot = 0; slot < job->dst.slots; slot++, from += job->src.channel_step, to += size) {
    if (job->src.type == CUV_STRIDED_BOOL) {
      *to = *from ? UINT8_MAX : 0;
    } else if (job->src.type == CUV_STRIDED_INT64) {
      int64_t wide;

      memcpy (&wide, from, sizeof wide);
      *(int32_t *) to = wide > INT32_MAX ? INT32_MAX :
          wide < INT32_MIN               ? INT32_MIN :
                                           (int32_t) wide;
    } else {
      for (int i = 0; i < size; i++)
        to[i] = from[i];
    }
  }
}

void cuv_strided_read_gpu (CuvExecutor *executor, const CuvStridedJob *job);

CUV_END_DECLS
