/* Products on the tensor cores, and pairs of halves as the words that those take. A kernel may use
 * the products only if its executor has `tensor_cores`. */
#pragma once

#include <cuda_fp16.h>
#include <stdint.h>

__device__ inline __half2
as_halves (uint32_t bits)
{
  return *(const __half2 *) &bits;
}

__device__ inline uint32_t
as_bits (__half2 halves)
{
  return *(const uint32_t *) &halves;
}

__device__ inline uint32_t
to_halves (float first, float second)
{
  return as_bits (__floats2half2_rn (first, second));
}

/* Adds the product of a 16×16 @matrix of halves and one of 16×8. A lane's share of the sums is two
 * adjacent ones in row lane / 4, and the two 8 rows below. */
__device__ inline void
multiply_add (float (&sum)[4], const uint4 &matrix, uint32_t first, uint32_t second)
{
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(matrix.x), "r"(matrix.y), "r"(matrix.z), "r"(matrix.w), "r"(first), "r"(second));
#else
  __trap ();
#endif
}

/* The same for 16×32 and 32×8 bytes. The sums wrap. */
__device__ inline void
multiply_add (uint32_t (&sum)[4], const uint4 &matrix, uint32_t first, uint32_t second)
{
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(matrix.x), "r"(matrix.y), "r"(matrix.z), "r"(matrix.w), "r"(first), "r"(second));
#else
  __trap ();
#endif
}
