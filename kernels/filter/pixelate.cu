/* A thread block takes a strip of whole blocks from one row of them. Each thread sums a group of
 * four samples down the rows. The sums meet in shared memory, and the threads write the means back
 * down the same columns. Each sample is read once and written once, so memory bounds it. */
#include "kernels/core/plane_jobs.cuh"
#include "kernels/filter/pixelate.h"

namespace {

constexpr int GROUP = 4, THREADS = 128;

/* A strip is one round of the threads, unless a single block is wider. It may start and end within
 * a group. */
constexpr int USUAL_STRIP = GROUP * THREADS,
              WIDEST_STRIP = CUV_PIXELATE_MAX_SIZE * CUV_MAX_INTERLEAVED + 2 * GROUP;

struct Job : CuvPixelateJob {
  int blocks_in_strip, strips;
};

template <class Sample> struct alignas (GROUP * sizeof (Sample)) Group {
  Sample sample[GROUP];
};

__device__ long long
divide_to_even (long long sum, int count)
{
  const unsigned long long size = llabs (sum);
  /* The short division is several times quicker. */
  const unsigned long long whole = size >> 32 ? size / count : (unsigned) size / count;
  const long long rounded = whole + (2 * (size - whole * count) + whole % 2 > count);

  return sum < 0 ? -rounded : rounded;
}

template <class Sample, class Sum>
__global__ void
__launch_bounds__ (THREADS) pixelate (const __grid_constant__ PlaneJobs<Job> all_jobs)
{
  await_earlier_kernels ();

  constexpr bool FLOATS = std::is_floating_point_v<Sample>;
  __shared__ Sum columns[WIDEST_STRIP];
  const PlaneJob<Job> own = all_jobs.of_this_block<1> ();
  const Job &job = own.job;
  const int slots = job.src.slots, shift = job.src.type.shift;
  const int row = own.block / job.strips,
            first_block = own.block % job.strips * job.blocks_in_strip;
  const int top = cuv_block_start (&job.y, row), rows = cuv_block_start (&job.y, row + 1) - top;
  const int begin = cuv_block_start (&job.x, first_block) * slots, base = begin / GROUP * GROUP,
            end = cuv_block_start (&job.x, first_block + job.blocks_in_strip) * slots;

  if (rows == 0)
    return;
  for (int at = base + GROUP * threadIdx.x; at < end; at += USUAL_STRIP) {
    const uint8_t *from = cuv_plane_row (&job.src, top) + at * sizeof (Sample);
    Sum sums[GROUP] = {};

#pragma unroll 8
    for (int y = 0; y < rows; y++, from += job.src.stride) {
      const Group<Sample> group = *(const Group<Sample> *) from;

#pragma unroll
      for (int i = 0; i < GROUP; i++) {
        /* Floats are scaled first, so that large ones cannot add up to infinity. */
        if constexpr (FLOATS)
          sums[i] += group.sample[i] * (1.f / rows);
        else
          sums[i] += group.sample[i] >> shift;
      }
    }
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      columns[at - base + i] = sums[i];
  }
  __syncthreads ();

  for (int i = threadIdx.x; i < job.blocks_in_strip * slots; i += THREADS) {
    const int left = cuv_block_start (&job.x, first_block + i / slots),
              width = cuv_block_start (&job.x, first_block + i / slots + 1) - left;
    Sum *column = columns + left * slots + i % slots - base;
    std::conditional_t<FLOATS, float, long long> mean = 0;

    for (int x = 0; x < width; x++) {
      if constexpr (FLOATS)
        mean += column[x * slots] * (1.f / width);
      else
        mean += column[x * slots];
    }
    if constexpr (!FLOATS)
      mean = divide_to_even (mean, max (width * rows, 1)) * (1 << shift);
    for (int x = 0; x < width; x++)
      column[x * slots] = mean;
  }
  __syncthreads ();

  for (int at = base + GROUP * threadIdx.x; at < end; at += USUAL_STRIP) {
    uint8_t *to = cuv_plane_row (&job.dst, top) + at * sizeof (Sample);
    Group<Sample> group;

#pragma unroll
    for (int i = 0; i < GROUP; i++)
      group.sample[i] = columns[at - base + i];
    if (at >= begin && at + GROUP <= end) {
      for (int y = 0; y < rows; y++, to += job.dst.stride)
        *(Group<Sample> *) to = group;
      continue;
    }
    for (int y = 0; y < rows; y++, to += job.dst.stride)
#pragma unroll
      for (int i = 0; i < GROUP; i++)
        if (at + i >= begin && at + i < end)
          ((Sample *) to)[i] = group.sample[i];
  }
}

} // namespace

void
cuv_pixelate_gpu (CuvExecutor *executor, const CuvPixelateJob *jobs, const CuvImage *src)
{
  const CuvDepth depth = src->planes[0].type.depth;
  const auto kernel = depth == CUV_U8 ? pixelate<uint8_t, int> :
      depth == CUV_U16                ? pixelate<uint16_t, int> :
      depth == CUV_S16                ? pixelate<int16_t, int> :
      depth == CUV_S32                ? pixelate<int32_t, long long> :
                                        pixelate<float, float>;

  launch_planes<Job> (
      src,
      [&] (PlaneJobs<Job> &all_jobs, int p) {
        const CuvPixelateJob &job = jobs[p];
        const int widest = cuv_ceil_div (job.x.size, job.x.span) * job.src.slots,
                  in_strip = cuv_max (USUAL_STRIP / widest, 1),
                  strips = cuv_ceil_div (cuv_block_count (&job.x), in_strip);

        all_jobs.add ({ job, in_strip, strips }, strips * cuv_block_count (&job.y));
      },
      [&] (const PlaneJobs<Job> &all_jobs) {
        launch (executor, { "average blocks", all_jobs.grid, THREADS }, kernel, all_jobs);
      });
}
