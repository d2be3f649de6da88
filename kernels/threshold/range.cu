/* For 8 bits a thread takes 16 pixels, and compares four samples at a time. Memory bounds it. */
#include "kernels/measure/groups.cuh"
#include "kernels/threshold/range.h"

namespace {

constexpr uint32_t EACH_BYTE = 0x01010101;

/* Clears the bytes of @marks whose pixels are out of bounds in @plane. */
template <int C>
__device__ void
narrow (const CuvRangeJob &job, const CuvPlane &plane, int x, int y, uint32_t (&marks)[GROUP_WORDS])
{
  /* Two threads share a subsampled group. */
  const bool halved = C <= 2 && plane.grid_x != CUV_GRID_FULL, second = x & GROUP_PIXELS;
  const Group<C> group = Group<C>::load (
      plane, halved ? x / 2 & -GROUP_PIXELS : x, y >> (plane.grid_y != CUV_GRID_FULL));

#pragma unroll
  for (int slot = 0; slot < C; slot++) {
    if (plane.channel[slot] == CUV_PADDING)
      continue;

    const int low = cuv_range_low (&job, plane.channel[slot]),
              high = job.bounds[plane.channel[slot]].high;
#pragma unroll
    for (int w = 0; w < GROUP_WORDS; w++) {
      const uint32_t samples = !halved ?
          group.word (slot, w) :
          __byte_perm (second ? group.word (slot, 2 + w / 2) : group.word (slot, w / 2), 0,
              w % 2 ? 0x3322 : 0x1100);

      marks[w] &= low > high ?
          0 :
          __vcmpgeu4 (samples, low * EACH_BYTE) & __vcmpleu4 (samples, high * EACH_BYTE);
    }
  }
}

/* MOST is the most slots in a plane. If ALONE, there is only one plane. */
template <int MOST, bool ALONE>
__global__ void
mark_bytes (const __grid_constant__ CuvRangeJob job)
{
  await_earlier_kernels ();

  const int x = thread_x () * GROUP_PIXELS, y = thread_y ();
  const uint32_t flip = job.flip * EACH_BYTE;
  uint32_t marks[GROUP_WORDS] = { ~0u, ~0u, ~0u, ~0u };

  if (x >= job.dst.width || y >= job.dst.height)
    return;
  for (int p = 0; p < (ALONE ? 1 : job.src.n_planes); p++)
    with_slots<MOST> (job.src.planes[p].slots, [&] (auto slots) {
      narrow<decltype (slots)::value> (job, job.src.planes[p], x, y, marks);
    });
  *(uint4 *) (cuv_plane_row (&job.dst, y) + x) = { marks[0] ^ flip, marks[1] ^ flip,
    marks[2] ^ flip, marks[3] ^ flip };
}

__device__ void
mark_any (const CuvRangeJob *job, int x, int y)
{
  bool within = true;

  for (const CuvPlane *plane = job->src.planes; plane < job->src.planes + job->src.n_planes;
       plane++) {
    const uint8_t *pixel = cuv_plane_row (plane, y >> (plane->grid_y != CUV_GRID_FULL)) +
        (x >> (plane->grid_x != CUV_GRID_FULL)) * plane->step;

    for (int slot = 0; slot < plane->slots; slot++) {
      const int channel = (int) plane->channel[slot];

      if (channel == CUV_PADDING)
        continue;
      if (plane->type.depth == CUV_F32) {
        const float value = ((const float *) pixel)[slot];

        within &= value >= job->bounds[channel].real_low && value <= job->bounds[channel].real_high;
      } else {
        const int32_t value = cuv_sample_get_integer (plane->type, pixel, slot);

        within &= value >= cuv_range_low (job, channel) && value <= job->bounds[channel].high;
      }
    }
  }
  cuv_plane_row (&job->dst, y)[x] = (within ? UINT8_MAX : 0) ^ job->flip;
}

} // namespace

void
cuv_mark_range_gpu (CuvExecutor *executor, const CuvRangeJob *job)
{
  const CuvPlane &dst = job->dst;
  const dim3 block (WARP, 8);
  const Launch shape = { "mark bytes in a range", cover (groups_in_row (dst), dst.height, block),
    block };

  if (job->src.planes[0].type.depth != CUV_U8)
    launch_each<mark_any> (
        executor, generic (executor, "mark samples in a range"), *job, dst.width, dst.height);
  else if (job->src.n_planes > 1)
    launch (executor, shape, mark_bytes<2, false>, *job);
  else
    dispatch<1, 2, 3, 4> (job->src.planes[0].slots, [&] (auto slots) {
      launch (executor, shape, mark_bytes<decltype (slots)::value, true>, *job);
    });
}
