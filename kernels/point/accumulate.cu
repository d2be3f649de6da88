/* A thread takes the cells of a group of frame.cuh, so that it reads each of their words as one
 * 16-byte access. The state's traffic bounds it. Signed samples, and results that a float
 * cannot give, take a thread each and work in double. */
#include "kernels/core/each.cuh"
#include "kernels/point/accumulate.cuh"
#include "kernels/point/frame.cuh"

using namespace point;

namespace {

constexpr int ROWS = 2, BYTE_ROWS = 4;

template <int BYTES, CuvStatistic STATISTIC>
__global__ void
__launch_bounds__ (THREADS) accumulate_groups (const __grid_constant__ CuvAccumulateJob job)
{
  await_earlier_kernels ();

  const int top = top_row (job, ROWS), group = thread_x ();
  auto has = [] (unsigned words, int w) {
    return (cuv_statistic_is_spread (STATISTIC) || w < CUV_SECOND_LOW || w == CUV_COUNT) &&
        (words >> w & 1);
  };
  CuvCellRule rule = job.rule;
  Group<BYTES> samples[ROWS];
  Group<4> words[CUV_CELL_WORDS][ROWS] = {};

  if (group * GROUP >= job.src.width * job.src.slots)
    return;

  rule.statistic = STATISTIC;
  load_groups (samples, job.src, group, top);
#pragma unroll
  for (int w = 0; w < CUV_CELL_WORDS; w++)
    if (has (job.read, w))
      load_groups (words[w], job.words[w], group, top);

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const int y = top + r;
    float shown[GROUP];

    if (y >= job.src.height)
      return;
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      const uint32_t word = samples[r].word[i * BYTES / 4];
      const uint32_t sample =
          BYTES == 1 ? byte_of (word, i) : (uint16_t) (word >> i % 2 * 16) >> job.src.type.shift;
      const uint32_t own[] = { words[0][r].word[i], words[1][r].word[i], words[2][r].word[i],
        words[3][r].word[i], has (job.read, CUV_COUNT) ? words[CUV_COUNT][r].word[i] : job.frames };
      CuvCell cell = cuv_cell_of (own);

      if (cuv_accumulate_selects (&job, group * GROUP + i, y))
        cuv_cell_add_whole (&rule, &cell, sample);
#pragma unroll
      for (int w = 0; w < CUV_CELL_WORDS; w++)
        words[w][r].word[i] = cuv_cell_word (&cell, w);
      if (job.dst.data) {
        cuv_cell_show_whole (&rule, &cell, &shown[i]);
        /* Alpha is one of four slots, or a plane of its own. */
        shown[i] = (job.src.slots == 1 ? 0 : i) == job.kept_slot ? sample : shown[i];
      }
    }

#pragma unroll
    for (int w = 0; w < CUV_CELL_WORDS; w++)
      if (has (job.written, w))
        ((Group<4> *) cuv_plane_row (&job.words[w], y))[group] = words[w][r];
    if (job.dst.data)
      store_group (job.dst.type, cuv_plane_row (&job.dst, y), group, shown);
  }
}

/* The usual mean, whose cells are one word and share their count. Conversions to float and back
 * would bound it, so it divides in integers. @inverse is UINT32_MAX / that count. */
__global__ void
__launch_bounds__ (THREADS)
    average_bytes (const __grid_constant__ CuvAccumulateJob job, uint32_t inverse)
{
  await_earlier_kernels ();

  const int top = top_row (job, BYTE_ROWS), group = thread_x ();
  const uint32_t count = job.frames + 1;
  const uint32_t kept = job.kept_slot < 0 ? 0 :
      job.src.slots == 1                  ? ~0u :
                                            0xffu << 8 * job.kept_slot;
  uint32_t samples[BYTE_ROWS];
  Group<4> sums[BYTE_ROWS];

  if (group * GROUP >= job.src.width * job.src.slots)
    return;

    /* The frames are marked as streaming, which leaves the cache to the sums. */
#pragma unroll
  for (int r = 0; r < BYTE_ROWS; r++)
    samples[r] = __ldcs (
        (const uint32_t *) cuv_plane_row (&job.src, min (top + r, job.src.height - 1)) + group);
  load_groups (sums, job.words[CUV_FIRST_LOW], group, top);

#pragma unroll
  for (int r = 0; r < BYTE_ROWS; r++) {
    uint32_t means = 0;

    if (top + r >= job.src.height)
      return;
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      const uint32_t sum = sums[r].word[i] += byte_of (samples[r], i);
      uint32_t mean = __umulhi (sum, inverse);

      mean += sum - mean * count >= count;
      mean += 2 * (sum - mean * count) + (mean & 1) > count;
      means += mean << 8 * i;
    }
    ((Group<4> *) cuv_plane_row (&job.words[CUV_FIRST_LOW], top + r))[group] = sums[r];
    __stcs ((uint32_t *) cuv_plane_row (&job.dst, top + r) + group,
        (means & ~kept) | (samples[r] & kept));
  }
}

bool
averages_bytes (const CuvAccumulateJob &job)
{
  return job.rule.statistic == CUV_STATISTIC_MEAN && job.src.type.depth == CUV_U8 && job.dst.data &&
      job.dst.type.depth == CUV_U8 && job.read == 1 << CUV_FIRST_LOW && job.written == job.read;
}

bool
suits_floats (const CuvAccumulateJob &job)
{
  const CuvDepth depth = job.dst.type.depth;

  return job.rule.whole &&
      (!job.dst.data || depth == CUV_F32 ||
          (depth <= CUV_S16 && !cuv_statistic_is_spread (job.rule.statistic)));
}

} // namespace

void
cuv_accumulate_gpu (CuvExecutor *executor, const CuvAccumulateJob *job)
{
  const CuvPlane &src = job->src;

  if (averages_bytes (*job)) {
    launch (executor, over_groups ("average bytes", src, BYTE_ROWS), average_bytes, *job,
        UINT32_MAX / (job->frames + 1));
    return;
  }
  if (cuv_accumulate_floats_gpu (executor, job))
    return;
  if (!suits_floats (*job)) {
    launch_each<cuv_accumulate_at> (executor, generic (executor, "accumulate samples"), *job,
        src.width * src.slots, src.height);
    return;
  }
  dispatch<CUV_STATISTIC_MEAN, CUV_STATISTIC_SUM, CUV_STATISTIC_SUM_SQUARES, CUV_STATISTIC_WEIGHTED,
      CUV_STATISTIC_VARIANCE, CUV_STATISTIC_STDDEV, CUV_STATISTIC_MIN, CUV_STATISTIC_MAX> (
      job->rule.statistic, [&] (auto statistic) {
        constexpr CuvStatistic STATISTIC = decltype (statistic)::value;

        launch (executor, over_groups ("accumulate groups of samples", src, ROWS),
            src.type.depth == CUV_U8 ? accumulate_groups<1, STATISTIC> :
                                       accumulate_groups<2, STATISTIC>,
            *job);
      });
}
