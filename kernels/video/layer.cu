/* A thread prepares one pixel. Writing 16 bytes for it is the bound, unless it is relit. */
#include "kernels/core/each.cuh"
#include "kernels/video/layer.cuh"

namespace {

template <CuvLayerKind KIND>
__device__ void
prepare_pixel (const CuvLayerJob *job, int x, int y)
{
  const CuvTint tint = cuv_layer_finish (job, tint_at<KIND> (job->src, x, y), job->look.relights);

  ((float4 *) cuv_plane_row (&job->dst, y))[x] =
      make_float4 (tint.color.c[0], tint.color.c[1], tint.color.c[2], tint.alpha);
}

} // namespace

void
cuv_layer_prepare_gpu (CuvExecutor *executor, const CuvLayerJob *job)
{
  const char *name = "prepare a layer";
  const int width = job->dst.width, height = job->dst.height;

  if (job->src.kind == CUV_LAYER_BYTES)
    launch_each<prepare_pixel<CUV_LAYER_BYTES>> (executor, name, *job, width, height);
  else
    launch_each<prepare_pixel<CUV_LAYER_FLOATS>> (executor, name, *job, width, height);
}
