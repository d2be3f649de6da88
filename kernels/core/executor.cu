#include "kernels/core/executor.h"

static __global__ void
probe ()
{
}

cudaError_t
cuv_kernel_architecture (int *architecture)
{
  cudaFuncAttributes attributes = {};
  const cudaError_t status = cudaFuncGetAttributes (&attributes, probe);

  *architecture = attributes.ptxVersion;
  return status;
}
