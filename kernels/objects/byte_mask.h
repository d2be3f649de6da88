/* A mask in the one form that the operations on objects read. */
#pragma once

#include "kernels/select/selection.h"

CUV_BEGIN_DECLS

/* A pixel is set if its sample is above `black`. */
typedef struct {
  CuvPlane plane; /* one plain channel of u8 */
  uint8_t black;  /* less than 128 */
} CuvByteMask;

/* The pixels that @selection selects, which neither blends nor inverts. A mask that has this form
 * already is used where it lies, and any other is painted in scratch memory. */
CuvByteMask cuv_byte_mask (CuvExecutor *executor, const CuvSelection *selection);

/* Keeps the top bit of each of four @samples that is above @black, and clears all other bits. */
CUV_INLINE uint32_t
cuv_bytes_above (uint32_t samples, uint32_t black)
{
  return (((samples & 0x7f7f7f7f) + (0x7f - black) * 0x01010101) | samples) & 0x80808080;
}

CUV_END_DECLS
