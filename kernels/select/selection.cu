/* A layer of the grid paints one box, 16 pixels a thread. With no mask, or one of the frame's size
 * in bytes, those are one access and memory bounds it. Other masks are sampled pixel by pixel. */
#include "kernels/core/each.cuh"
#include "kernels/select/selection.h"

namespace {

constexpr int GROUP = sizeof (uint4);

__global__ void
paint_bytes (const __grid_constant__ CuvPainting job)
{
  await_earlier_kernels ();

  const CuvRect bounds = cuv_paint_bounds (&job, blockIdx.z);
  const int x = (bounds.x / GROUP + thread_x ()) * GROUP, y = bounds.y + thread_y ();
  if (thread_y () >= bounds.height)
    return;

  const CuvRect box = cuv_paint_row (&job, blockIdx.z, y);
  const int right = box.x + box.width;
  const CuvSelection &selection = job.selection;
  uint4 group = { ~0u, ~0u, ~0u, ~0u };

  if (x >= right)
    return;
  if (x < box.x || x + GROUP > right) {
    for (int i = max (x, box.x); i < min (x + GROUP, right); i++)
      cuv_paint_at (&job, i, y);
    return;
  }

  if (selection.mask.n_channels)
    group =
        *(const uint4 *) (cuv_plane_row (&selection.mask.channels[0], job.top + y) + job.left + x);
  auto weigh = [&] (uint32_t word) {
    return (selection.blend ? word : __vcmpne4 (word, 0)) ^ (selection.invert ? ~0u : 0);
  };
  *(uint4 *) (cuv_plane_row (&job.weights, y) + x) = { weigh (group.x), weigh (group.y),
    weigh (group.z), weigh (group.w) };
}

__global__ void
paint_any (const __grid_constant__ CuvPainting job)
{
  await_earlier_kernels ();

  const CuvRect bounds = cuv_paint_bounds (&job, blockIdx.z);
  if (thread_y () >= bounds.height)
    return;

  const CuvRect row = cuv_paint_row (&job, blockIdx.z, bounds.y + thread_y ());
  if (thread_x () < row.width)
    cuv_paint_at (&job, row.x + thread_x (), row.y);
}

} // namespace

void
cuv_paint_gpu (CuvExecutor *executor, const CuvPainting *job)
{
  const dim3 block (WARP, 8);
  int width = 0, height = 0;

  for (int i = 0; i < job->n_boxes; i++) {
    const CuvRect bounds = cuv_paint_bounds (job, i);

    width = cuv_max (width, bounds.width);
    height = cuv_max (height, bounds.height);
  }
  if (job->selection.mask.n_channels == 0 || cuv_mask_is_ready (&job->selection))
    launch (executor,
        { "paint a selection of bytes", cover (width / GROUP + 2, height, block, job->n_boxes),
            block },
        paint_bytes, *job);
  else
    launch (executor,
        { generic (executor, "paint a selection"), cover (width, height, block, job->n_boxes),
            block },
        paint_any, *job);
}

void
cuv_subsample_weights_gpu (CuvExecutor *executor, const CuvWeights *weights)
{
  launch_each<cuv_subsample_weight_at> (executor, "subsample a selection", *weights,
      weights->planes[1].width, weights->planes[1].height);
}
