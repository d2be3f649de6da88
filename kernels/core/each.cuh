/* The kernel for work that needs no tuning: a thread for each position. */
#pragma once

#include "kernels/core/passengers.cuh"

template <class Job, void (*AT) (const Job *, int, int)>
__global__ void
visit_each (const __grid_constant__ Job job, int width, int height,
    const __grid_constant__ Passengers passengers, int first_row)
{
  await_earlier_kernels ();
  if (passengers.carry (first_row))
    return;

  const int y = first_row * blockDim.y + thread_y ();

  if (thread_x () < width && y < height)
    AT (&job, thread_x (), y);
}

/* Calls AT (job, x, y), a function that the CPU path shares, with a thread for each position. If AT
 * is slow enough to need launch_in_pieces(), pass its cost in taps as @work_per_place. */
template <auto AT, class Job>
void
launch_each (CuvExecutor *executor, const char *name, const Job &job, int width, int height,
    double work_per_place = 0)
{
  const dim3 block (WARP, 8);

  launch_pieces_with_passengers (executor, { name, cover (width, height, block), block },
      work_per_place * width * height, visit_each<Job, AT>, job, width, height);
}
