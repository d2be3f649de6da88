#include "kernels/core/launch.cuh"

static __global__ void
probe ()
{
  await_earlier_kernels ();
}

cudaError_t
cuv_kernel_architecture (int *architecture)
{
  cudaFuncAttributes attributes = {};
  const cudaError_t status = cudaFuncGetAttributes (&attributes, probe);

  *architecture = attributes.ptxVersion;
  return status;
}
