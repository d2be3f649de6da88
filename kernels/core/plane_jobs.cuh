/* One launch for the planes of a frame, by sharing the blocks of a flat grid among them. */
#pragma once

#include "kernels/core/launch.cuh"

/* One block's assignment: it is number `block` of the `blocks` that work on plane `plane`. */
template <class Job> struct PlaneJob {
  const Job &job;
  int plane, block, blocks;
};

template <class Job> struct PlaneJobs {
  Job jobs[PLANES_PER_LAUNCH];
  int first[PLANES_PER_LAUNCH], blocks[PLANES_PER_LAUNCH];
  int planes = 0;
  unsigned grid = 0;

  void add (const Job &job, int its_blocks)
  {
    jobs[planes] = job;
    first[planes] = grid;
    blocks[planes++] = its_blocks;
    grid += its_blocks;
  }

  /* The assignment of the calling block. A plane of more than two SLOTS is the only one in its
   * launch, so its job lies at a fixed address. */
  template <int SLOTS> __device__ PlaneJob<Job> of_this_block () const
  {
    int p = 0;

#pragma unroll
    for (int next = 1; SLOTS <= 2 && next < PLANES_PER_LAUNCH; next++)
      p += next < planes && (int) blockIdx.x >= first[next];
    return { jobs[p], p, (int) blockIdx.x - first[p], blocks[p] };
  }
};

/* How many of @blocks go to plane @p of @image, in proportion to its samples. At least 1. */
inline int
fair_share (int blocks, const CuvImage *image, int p)
{
  auto samples = [] (const CuvPlane &it) { return (int64_t) it.width * it.slots * it.height; };
  const int first = p - p % PLANES_PER_LAUNCH;
  int64_t all = 0;

  for (int i = first; i < cuv_min (first + PLANES_PER_LAUNCH, image->n_planes); i++)
    all += samples (image->planes[i]);
  return cuv_max (blocks * samples (image->planes[p]) / all, 1);
}

/* Takes the planes of @image in groups that fit one launch. Calls @add (all_jobs, p) for each plane
 * of a group, and then @run (all_jobs). */
template <class Job, class Add, class Run>
void
launch_planes (const CuvImage *image, Add add, Run run)
{
  for (int first = 0; first < image->n_planes; first += PLANES_PER_LAUNCH) {
    PlaneJobs<Job> all_jobs = {};

    for (int p = first; p < cuv_min (first + PLANES_PER_LAUNCH, image->n_planes); p++)
      add (all_jobs, p);
    run (all_jobs);
  }
}

/* The most slots in any plane, which the last plane has. If it has 2, the first plane may have 1,
 * as in NV12. */
inline int
most_slots (const CuvImage *image)
{
  return image->planes[image->n_planes - 1].slots;
}

/* Calls @body with a plane's @slots as a compile-time constant. MOST is the most_slots() that the
 * kernel was instantiated for. */
template <int MOST, class Body>
__device__ void
with_slots (int slots, Body body)
{
  constexpr int LEAST = MOST == 2 ? 1 : MOST;

  if (LEAST < MOST && slots == LEAST)
    body (std::integral_constant<int, LEAST> ());
  else
    body (std::integral_constant<int, MOST> ());
}
