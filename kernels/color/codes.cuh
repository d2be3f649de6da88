/* Between code values and ordinary floats, without conversion instructions: see bytes.cuh. */
#pragma once

#include "kernels/core/bytes.cuh"

__device__ inline float
as_code (uint32_t sample)
{
  return __uint_as_float (sample | 0x4b000000) - 0x1p23f;
}

/* Rounds @value to an integer. A negative value gives an unspecified negative integer. Join two
 * results with __byte_perm(): CUDA 13.0 compiles `round_code (x) << 16` to 0. */
__device__ inline int
round_code (float value)
{
  return __float_as_int (value * 0x1p-149f);
}
