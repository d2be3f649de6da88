/* Bilinear and area resizing of bytes by 1/2, 1/3, 1/4 or 2/3, where the weights repeat after a few
 * words and are whole eighths. IN words of IN rows make OUT words of OUT rows. A thread takes two
 * such periods across, and weighs four bytes in one instruction whatever their slots. Memory
 * bandwidth bounds it. */
#include "kernels/core/bytes.cuh"
#include "kernels/geometry/resize.h"
#include "kernels/geometry/tiles.cuh"

namespace {

constexpr int PERIODS = 2, EIGHTHS = 8;

template <int IN, int OUT> struct Job {
  /* How many words of input a word of output reads. They start a word early, for chroma that is
   * sited on the left. */
  static constexpr int REACH = OUT == 1 ? IN + 1 : IN;

  CuvPlane src, dst;              /* as bytes */
  int edge_shift;                 /* moves a word's first pixel to its end */
  uint32_t across[OUT][4][REACH]; /* for each byte of output, a weight for each byte of input */
  uint32_t down[OUT][IN];         /* for each row of output, a weight for each row of input */
  float scale;                    /* 1 / the sum of a sample's weights */

  static constexpr __host__ __device__ int first_word (int word) { return word * IN / OUT - 1; }
};

template <int IN, int OUT>
__device__ void
resize_periods (const Job<IN, OUT> &job, int left, int top)
{
  const int x = left + threadIdx.x * OUT * sizeof (uint2), y = top + threadIdx.y * OUT;
  const int from_x = x / OUT * IN;
  uint32_t words[IN][1 + PERIODS * IN] = {};

  if (x >= job.dst.width || y >= job.dst.height)
    return;

#pragma unroll
  for (int r = 0; r < IN; r++) {
    const uint2 *row = (const uint2 *) (cuv_plane_row (&job.src, y / OUT * IN + r) + from_x);

    if (job.down[0][r] + job.down[OUT - 1][r] == 0)
      continue;
    words[r][0] = ((const uint32_t *) row)[x > 0 ? -1 : 0];
#pragma unroll
    for (int i = 0; i < IN; i++) {
      const uint2 pair = from_x + i * (int) sizeof (uint2) < job.src.width ? row[i] : uint2{};

      words[r][1 + 2 * i] = pair.x;
      words[r][2 + 2 * i] = pair.y;
    }
  }
#pragma unroll
  for (int r = 0; r < IN; r++)
    words[r][0] <<= x > 0 ? 0 : job.edge_shift;

  Quad<PERIODS * OUT> results[OUT];
#pragma unroll
  for (int w = 0; w < PERIODS * OUT; w++) {
    uint32_t sums[OUT][4] = {};

#pragma unroll
    for (int n = 0; n < IN * 4; n++) {
      const int r = n / 4, byte = n % 4;
      uint32_t sum = 0;

#pragma unroll
      for (int i = 0; i < job.REACH; i++)
        sum = __dp4a (words[r][1 + job.first_word (w) + i], job.across[w % OUT][byte][i], sum);
#pragma unroll
      for (int j = 0; j < OUT; j++)
        sums[j][byte] += job.down[j][r] * sum;
    }
#pragma unroll
    for (int j = 0; j < OUT; j++) {
      auto code = [&] (int byte) { return __float_as_int (as_tiny (sums[j][byte]) * job.scale); };

      results[j].word[w] = pack_bytes (code (0), code (1), code (2), code (3));
    }
  }

#pragma unroll
  for (int j = 0; j < OUT; j++)
    *(Quad<PERIODS * OUT> *) (cuv_plane_row (&job.dst, y + j) + x) = results[j];
}

/* In whole eighths, how much the source's sample @at weighs in sample @i. It is rounded down, so
 * weights that are not whole do not reach their total. */
int
weight_of (CuvMethod method, const CuvResizeAxis &axis, int i, int at)
{
  const double distance = fabs (cuv_resize_centre (&axis, i) - at);
  const double reach = method == CUV_METHOD_AREA ? (axis.scale + 1) / 2 : 1;

  return cuv_clamp ((int) (EIGHTHS * (reach - distance)), 0, EIGHTHS);
}

CuvPlane
as_bytes (CuvPlane plane)
{
  plane.width *= plane.slots;
  plane.slots = plane.step = 1;
  return plane;
}

/* Returns false unless @from has this ratio, and weights that are whole eighths within reach. */
template <int IN, int OUT>
bool
plan (const CuvResizeJob &from, Job<IN, OUT> &job)
{
  const CuvPlane &src = from.src.plane, &dst = from.dst;
  const CuvMethod method = from.src.method;
  const int slots = src.slots, total = method == CUV_METHOD_AREA ? EIGHTHS * IN / OUT : EIGHTHS;
  auto fills = [] (const CuvResizeAxis &axis, int src_size, int dst_size) {
    return axis.scale * OUT == IN && axis.count == dst_size && src_size * OUT == dst_size * IN;
  };

  if (!fills (from.x, src.width, dst.width) || !fills (from.y, src.height, dst.height) ||
      (uintptr_t) src.data % sizeof (uint2) != 0)
    return false;

  job = { as_bytes (src), as_bytes (dst), 8 * (4 - slots), {}, {}, 1.f / (total * total) };
  for (int out = 0; out < 4 * OUT; out++) {
    int sum = 0;

    for (int i = out % slots; i < 4 * job.REACH; i += slots) {
      const int at = job.first_word (out / 4) * 4 / slots + i / slots;
      const int weight = at < -1 ? 0 : weight_of (method, from.x, out / slots, at);

      job.across[out / 4][out % 4][i / 4] |= weight << i % 4 * 8;
      sum += weight;
    }
    if (sum != total)
      return false;
  }
  for (int j = 0; j < OUT; j++) {
    int sum = 0;

    for (int r = 0; r < IN; r++)
      sum += job.down[j][r] = weight_of (method, from.y, j, r);
    if (sum != total)
      return false;
  }
  return true;
}

template <int IN, int OUT>
bool
try_ratio (CuvExecutor *executor, const CuvResizeJob *planes, int n_planes)
{
  Job<IN, OUT> jobs[CUV_MAX_PLANES];

  for (int p = 0; p < n_planes; p++)
    if (!plan (planes[p], jobs[p]))
      return false;
  launch_tiles<resize_periods<IN, OUT>> (executor,
      { "resize by a simple ratio", WARP * OUT * (int) sizeof (uint2), BLOCK_ROWS * OUT }, jobs,
      n_planes);
  return true;
}

} // namespace

bool
cuv_resize_ratio_gpu (CuvExecutor *executor, const CuvResizeJob *jobs, int n_jobs)
{
  const CuvSampler &src = jobs[0].src;

  return src.plane.type.depth == CUV_U8 && src.plane.slots != 3 &&
      (src.method == CUV_METHOD_BILINEAR || src.method == CUV_METHOD_AREA) &&
      (try_ratio<2, 1> (executor, jobs, n_jobs) || try_ratio<3, 1> (executor, jobs, n_jobs) ||
          try_ratio<4, 1> (executor, jobs, n_jobs) || try_ratio<3, 2> (executor, jobs, n_jobs));
}
