/* For 8 bits a thread takes 16 pixels, and compares four samples at a time. Memory bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/measure/groups.cuh"
#include "kernels/threshold/range.h"

namespace {

constexpr uint32_t EACH_BYTE = 0x01010101, TOP_BITS = 0x80808080;

/* The top bit of each byte says whether that of @a is at least that of @b. */
__device__ uint32_t
at_least (uint32_t a, uint32_t b)
{
  const uint32_t by_low_bits = (a & ~TOP_BITS) + TOP_BITS - (b & ~TOP_BITS);

  return (a & ~b) | (~(a ^ b) & by_low_bits);
}

/* Fills each byte with its top bit. */
__device__ uint32_t
spread (uint32_t word)
{
  asm("prmt.b32 %0, %0, 0, 0xba98;" : "+r"(word));
  return word;
}

/* The samples of @plane for the pixels from @x on. Two threads share a subsampled group. */
template <int C>
__device__ Group<C>
load (const CuvPlane &plane, int x, int y)
{
  return Group<C>::load (plane, plane.grid_x != CUV_GRID_FULL ? x / 2 & -GROUP_PIXELS : x,
      y >> (plane.grid_y != CUV_GRID_FULL));
}

/* Clears the top bits of @marks for the pixels whose samples in @group are out of bounds. */
template <int C>
__device__ void
narrow (const CuvRangeJob &job, const CuvPlane &plane, const Group<C> &group, int x,
    uint32_t (&marks)[GROUP_WORDS])
{
#pragma unroll
  for (int slot = 0; slot < C; slot++) {
    if (plane.channel[slot] == CUV_PADDING)
      continue;

    const uint32_t low = cuv_range_low (&job, plane.channel[slot]) * EACH_BYTE,
                   high = job.bounds[plane.channel[slot]].high * EACH_BYTE;
    auto within = [&] (uint32_t samples) {
      return at_least (samples, low) & at_least (high, samples);
    };

    if (C > 2 || plane.grid_x == CUV_GRID_FULL) {
#pragma unroll
      for (int w = 0; w < GROUP_WORDS; w++)
        marks[w] &= within (group.word (slot, w));
    } else {
#pragma unroll
      for (int w = 0; w < GROUP_WORDS / 2; w++) {
        const uint32_t both =
            within (x & GROUP_PIXELS ? group.word (slot, 2 + w) : group.word (slot, w));

        marks[2 * w] &= __byte_perm (both, 0, 0x1100);
        marks[2 * w + 1] &= __byte_perm (both, 0, 0x3322);
      }
    }
  }
}

/* The first plane has FIRST slots, and any others have REST. */
template <int FIRST, int REST>
__global__ void
mark_bytes (const __grid_constant__ CuvRangeJob job)
{
  await_earlier_kernels ();

  const int x = thread_x () * GROUP_PIXELS, y = thread_y ();
  const CuvPlane *planes = job.src.planes;
  const uint32_t flip = job.flip * EACH_BYTE;
  uint32_t marks[GROUP_WORDS] = { ~0u, ~0u, ~0u, ~0u };

  if (x >= job.dst.width || y >= job.dst.height)
    return;

  const Group<FIRST> first = Group<FIRST>::load (planes[0], x, y);
  if constexpr (REST > 0) {
    for (int p = 1; p < (REST == 2 ? 2 : job.src.n_planes); p++)
      narrow (job, planes[p], load<REST> (planes[p], x, y), x, marks);
  }
  narrow (job, planes[0], first, x, marks);
#pragma unroll
  for (uint32_t &word : marks)
    word = spread (word);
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
    launch (
        executor, shape, most_slots (&job->src) == 2 ? mark_bytes<1, 2> : mark_bytes<1, 1>, *job);
  else
    dispatch<1, 2, 3, 4> (job->src.planes[0].slots, [&] (auto slots) {
      launch (executor, shape, mark_bytes<decltype (slots)::value, 0>, *job);
    });
}
