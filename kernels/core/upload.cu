/* A thread fetches 16 bytes from the host. The latency of the bus bounds it. */
#include "kernels/core/launch.cuh"
#include "kernels/core/upload.h"

namespace {

constexpr int THREADS = 128;

__global__ void
fetch_words (const uint4 *from, uint4 *to, int count)
{
  await_earlier_kernels ();

  if (thread_x () < count)
    to[thread_x ()] = __ldcv (from + thread_x ());
}

} // namespace

void
cuv_upload_fetch (CuvExecutor *executor, const void *from, void *to, size_t size)
{
  const int count = size / sizeof (uint4);

  launch (executor, { "fetch a list", cover (count, 1, THREADS), THREADS }, fetch_words,
      (const uint4 *) from, (uint4 *) to, count);
}
