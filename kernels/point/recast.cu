/* A thread gathers the four samples of its group one by one, from wherever their channels lie, and
 * stores them as one: see frame.cuh. Adjacent blocks make the planes of the same pixels, so an
 * interleaved input leaves memory once. Memory bounds it. Where floats are too coarse, a thread
 * makes one sample in double. */
#include "kernels/core/each.cuh"
#include "kernels/point/frame.cuh"
#include "kernels/point/recast.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace point;

namespace {

constexpr int ROWS = 4, JOBS_PER_LAUNCH = 4;

struct Batch {
  CuvRecastJob jobs[JOBS_PER_LAUNCH];
  float scale[JOBS_PER_LAUNCH][CUV_MAX_INTERLEAVED], offset[JOBS_PER_LAUNCH][CUV_MAX_INTERLEAVED];
  int count;
};

template <class Stored, int SLOTS>
__global__ void
__launch_bounds__ (THREADS) recast_groups (const __grid_constant__ Batch batch)
{
  await_earlier_kernels ();

  const int p = blockIdx.x % batch.count, group = blockIdx.x / batch.count * THREADS + threadIdx.x;
  const CuvRecastJob &job = batch.jobs[p];
  const int top = blockIdx.y * ROWS, rows = job.dst.height - top;
  float value[ROWS][GROUP];

  if (group * GROUP >= job.dst.width * SLOTS)
    return;

#pragma unroll
  for (int i = 0; i < GROUP; i++) {
    const int x = (group * GROUP + i) / SLOTS, slot = slot_of (group, i, SLOTS);
    const CuvPlane &source = job.slots[slot].source;
    const uint8_t *at = cuv_plane_row (&source, top) + x * source.step;
    const Decoder<sizeof (Stored)> decode (source.type);

#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const Stored bits =
          source.data && r < rows ? __ldg ((const Stored *) (at + r * source.stride)) : 0;

      value[r][i] = sizeof (Stored) == 2 && source.type.depth == CUV_F16 ?
          __half2float (__ushort_as_half (bits)) :
          decode (bits);
    }
  }

  if (job.stretch) {
    const auto [unit, low, gain, base] = job.stretch->single;

#pragma unroll
    for (int n = 0; n < ROWS * GROUP; n++)
      value[n / GROUP][n % GROUP] =
          fmaf (fmaf (value[n / GROUP][n % GROUP], unit, -low), gain, base);
  }

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      const int slot = slot_of (group, i, SLOTS);

      value[r][i] = fmaf (value[r][i], batch.scale[p][slot], batch.offset[p][slot]);
      value[r][i] = job.absolute ? fabsf (value[r][i]) : value[r][i];
    }
    if (r < rows)
      store_group (job.dst.type, cuv_plane_row (&job.dst, top + r), group, value[r]);
  }
}

/* Planes of bytes that are only interleaved are read four pixels at a time. */
template <int SLOTS>
__global__ void
__launch_bounds__ (THREADS) interleave_bytes (const __grid_constant__ CuvRecastJob job)
{
  await_earlier_kernels ();

  const int group = thread_x (), top = blockIdx.y * ROWS;
  Group<1> planes[SLOTS][ROWS];

  if (group * GROUP >= job.dst.width)
    return;

#pragma unroll
  for (int slot = 0; slot < SLOTS; slot++)
    load_groups (planes[slot], job.slots[slot].source, group, top);
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    auto sample = [&] (int i) { return planes[i % SLOTS][r].sample (i / SLOTS, 0); };
    Quad<SLOTS> pixels;

#pragma unroll
    for (int i = 0; i < GROUP * SLOTS; i += 4)
      pixels.word[i / 4] = pack_bytes (sample (i), sample (i + 1), sample (i + 2), sample (i + 3));
    if (top + r < job.dst.height)
      ((Quad<SLOTS> *) cuv_plane_row (&job.dst, top + r))[group] = pixels;
  }
}

__global__ void
find_stretch (const CuvStats *stats, int channels, CuvSampleType type, CuvStretch *stretch)
{
  await_earlier_kernels ();

  *stretch = cuv_stretch_of (stats, channels, type);
}

bool
is_wide (CuvDepth depth)
{
  return depth == CUV_S32 || depth == CUV_F64;
}

/* Whether floats give the exact integer where the numbers are short, and else come within one. */
bool
suits_floats (const CuvRecastSlot &slot, CuvSampleType to)
{
  const CuvSampleType from = slot.source.type;
  const int scale_bits = significant_bits (slot.scale),
            offset_bits = significant_bits (slot.offset);

  if (is_wide (from.depth) || is_wide (to.depth) ||
      (slot.scale != 0 && !std::isnormal ((float) slot.scale)))
    return false;
  if (!slot.source.data || (scale_bits <= 1 && slot.offset == 0))
    return true;
  if (cuv_depth_is_float (to.depth))
    return offset_bits <= FLT_MANT_DIG ||
        fabs (slot.offset) <=
        16 * fabs (slot.scale) * (cuv_depth_is_float (from.depth) ? 1 : 1 << from.bits);
  if (cuv_depth_is_float (from.depth) || cuv_max (scale_bits, offset_bits) > FLT_MANT_DIG)
    return fabs (slot.offset) < 0x1p20;

  /* A result that does not saturate has room for so many bits after the point. */
  const double unit = ldexp (1, FLT_MANT_DIG - to.bits);
  return fmod (slot.scale * unit, 1) == 0 && fmod (slot.offset * unit, 1) == 0;
}

bool
only_interleaves (const CuvRecastJob &job)
{
  return job.dst.slots > 1 && job.dst.type.depth == CUV_U8 && !job.stretch &&
      std::all_of (job.slots, job.slots + job.dst.slots, [] (const CuvRecastSlot &slot) {
        const CuvPlane &source = slot.source;

        return source.data && source.step == 1 && slot.scale == 1 && slot.offset == 0 &&
            ((uintptr_t) source.data | source.stride) % GROUP == 0;
      });
}

void
launch_batch (CuvExecutor *executor, const Batch &batch, int bytes)
{
  const CuvPlane &dst = batch.jobs[0].dst;
  Launch shape = over_groups ("recast samples as floats", dst, ROWS);

  shape.grid.x *= batch.count;
  dispatch<1, 2, 3, 4> (dst.slots, [&] (auto slots) {
    constexpr int SLOTS = decltype (slots)::value;

    launch (executor, shape,
        bytes == 1     ? recast_groups<uint8_t, SLOTS> :
            bytes == 2 ? recast_groups<uint16_t, SLOTS> :
                         recast_groups<uint32_t, SLOTS>,
        batch);
  });
}

} // namespace

void
cuv_stretch_gpu (CuvExecutor *executor, const CuvStats *stats, int channels, CuvSampleType type,
    CuvStretch *stretch)
{
  launch (executor, { "find the range of samples", 1, 1 }, find_stretch, stats, channels, type,
      stretch);
}

void
cuv_recast_gpu (CuvExecutor *executor, const CuvRecastJob *jobs, int n_jobs)
{
  Batch batch = {};
  int bytes = 1;

  if (n_jobs == 1 && only_interleaves (*jobs)) {
    const dim3 grid = cover (jobs->dst.width, jobs->dst.height, dim3 (GROUP * THREADS, ROWS));

    return dispatch<2, 3, 4> (jobs->dst.slots, [&] (auto slots) {
      launch (executor, { "interleave bytes", grid, THREADS },
          interleave_bytes<decltype (slots)::value>, *jobs);
    });
  }
  for (const CuvRecastJob *job = jobs; job < jobs + n_jobs; job++) {
    bool in_floats = true;

    for (int slot = 0; slot < job->dst.slots; slot++) {
      const CuvRecastSlot &from = job->slots[slot];

      in_floats &= suits_floats (from, job->dst.type);
      bytes = cuv_max (bytes, cuv_depth_size (from.source.type.depth));
      batch.scale[batch.count][slot] = from.scale;
      batch.offset[batch.count][slot] = from.offset;
    }
    if (in_floats)
      batch.jobs[batch.count++] = *job;
    else
      launch_each<cuv_recast_at> (executor, generic (executor, "recast samples"), *job,
          job->dst.width * job->dst.slots, job->dst.height);

    /* The planes of a launch have one shape. */
    if (batch.count &&
        (batch.count == JOBS_PER_LAUNCH || job + 1 == jobs + n_jobs ||
            job[1].dst.width != job->dst.width || job[1].dst.height != job->dst.height ||
            job[1].dst.slots != job->dst.slots)) {
      launch_batch (executor, batch, bytes);
      batch.count = 0;
    }
  }
}
