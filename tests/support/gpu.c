#include "tests/support/gpu.h"

#include <cuda_runtime_api.h>

static gboolean present, demanded;

void
gpu_probe (void)
{
  int count = 0;

  present = cudaGetDeviceCount (&count) == cudaSuccess && count > 0;
  demanded = g_strcmp0 (g_getenv ("GST_CUDAVISION_BACKEND"), "cuda") == 0;
}

gboolean
gpu_is_present (void)
{
  return present;
}

void
gpu_skip (const char *what)
{
  g_autofree char *message = g_strdup_printf ("needs %s", what);

  if (demanded)
    g_error ("This test %s", message);
  g_test_skip (message);
}
