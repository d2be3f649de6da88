/* The separable blur of any type, through a plane of floats. Across, a block converts a stretch of
 * one row into shared memory. Down, a thread slides over the input of several rows. Loads for the
 * multiply-adds bound both. gaussian_tensor.cu and gaussian_tiles.cu have the tuned paths. */
#include "kernels/core/each.cuh"
#include "kernels/core/sample.h"
#include "kernels/filter/gaussian.h"

#include <algorithm>
#include <vector>

namespace {

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;
constexpr int STRETCH = THREADS * PER_THREAD;

/* Long kernels are staged in parts, so that doubles fit in shared memory. */
constexpr int TAPS_PER_STAGE = 512;

template <class Real> struct Job {
  CuvPlane src, dst, between;
  CuvBorderMode border;
  Real border_value[CUV_MAX_INTERLEAVED];
  int radius_x, radius_y;
  const Real *across, *down;
};

template <class Real>
__global__ void
blur_across (const __grid_constant__ Job<Real> job, int first_row)
{
  await_earlier_kernels ();

  __shared__ Real staged[STRETCH + TAPS_PER_STAGE * CUV_MAX_INTERLEAVED];
  const int slots = job.src.slots, count = job.src.width * slots, n_taps = 2 * job.radius_x + 1;
  const int first = blockIdx.x * STRETCH, y = first_row + blockIdx.y;
  const uint8_t *row = cuv_plane_row (&job.src, y);
  Real sum[PER_THREAD] = {};

  for (int stage = 0; stage < n_taps; stage += TAPS_PER_STAGE) {
    const int taps = min (n_taps - stage, TAPS_PER_STAGE);

    __syncthreads ();
    for (int i = threadIdx.x; i < STRETCH + (taps - 1) * slots; i += THREADS) {
      const int at = first + i + (stage - job.radius_x) * slots;

      if ((unsigned) at < (unsigned) count) {
        staged[i] = load_sample<Real> (job.src.type, row, at);
      } else {
        const int slot = (first + i) % slots;
        const int x = cuv_border_index (job.border, (at - slot) / slots, job.src.width);

        staged[i] = x < 0 ? job.border_value[slot] :
                            load_sample<Real> (job.src.type, row, x * slots + slot);
      }
    }
    __syncthreads ();

    for (int t = 0; t < taps; t++) {
      const Real tap = job.across[stage + t];

#pragma unroll
      for (int i = 0; i < PER_THREAD; i++)
        sum[i] += tap * staged[i * THREADS + threadIdx.x + t * slots];
    }
  }

#pragma unroll
  for (int i = 0; i < PER_THREAD; i++)
    if (const int at = first + i * THREADS + threadIdx.x; at < count)
      ((Real *) cuv_plane_row (&job.between, y))[at] = sum[i];
}

template <class Real>
__global__ void
blur_down (const __grid_constant__ Job<Real> job, int first_row)
{
  await_earlier_kernels ();

  const int at = thread_x (), top = (first_row + blockIdx.y) * PER_THREAD,
            n_taps = 2 * job.radius_y + 1;

  if (at >= job.src.width * job.src.slots)
    return;

  const Real outside = job.border_value[at % job.src.slots];
  Real sum[PER_THREAD] = {}, window[PER_THREAD];
  auto load = [&] (int offset) {
    const int y = cuv_border_index (job.border, top - job.radius_y + offset, job.src.height);

    return y < 0 ? outside : ((const Real *) cuv_plane_row (&job.between, y))[at];
  };

#pragma unroll
  for (int i = 1; i < PER_THREAD; i++)
    window[i] = load (i - 1);
#pragma unroll PER_THREAD
  for (int t = 0; t < n_taps; t++) {
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
      window[i] = i + 1 < PER_THREAD ? window[i + 1] : load (t + i);
      sum[i] += job.down[t] * window[i];
    }
  }

#pragma unroll
  for (int i = 0; i < PER_THREAD; i++)
    if (top + i < job.dst.height)
      store_sample (job.dst.type, cuv_plane_row (&job.dst, top + i), at, sum[i]);
}

template <class Real>
void
fill_taps (const void *key_bytes, void *table)
{
  const CuvGaussianKey &key = *(const CuvGaussianKey *) key_bytes;
  Real *next = (Real *) table;

  for (const CuvGaussianTaps &axis : key.axes) {
    std::vector<double> taps (2 * axis.radius + 1);

    cuv_gaussian_weights (&axis, taps.data ());
    next = std::copy (taps.begin (), taps.end (), next);
  }
}

template <class Real>
void
blur (CuvExecutor *executor, const CuvGaussianJob *plan)
{
  const CuvPlane &src = plan->src;
  const CuvGaussianKey key = cuv_gaussian_key (plan);
  Job<Real> job = { src, plan->dst,
    cuv_plane_shape (src.width, src.height, src.slots, sizeof (Real) == 8 ? CUV_F64 : CUV_F32),
    plan->border.mode };

  job.radius_x = plan->x.radius;
  job.radius_y = plan->y.radius;
  std::copy_n (plan->border.value, src.slots, job.border_value);
  job.across = (const Real *) cuv_table (executor, fill_taps<Real>, &key, sizeof key,
      2 * (job.radius_x + job.radius_y + 1) * sizeof (Real));
  if (!job.across || !cuv_scratch_plane (executor, &job.between))
    return;
  job.down = job.across + 2 * job.radius_x + 1;

  const int count = src.width * src.slots;
  const double work_per_tap = TAP_WORK<Real> * count * src.height;
  launch_in_pieces (executor,
      { generic (executor, "blur rows"), cover (count, src.height, STRETCH), THREADS },
      work_per_tap * (2 * job.radius_x + 1), blur_across<Real>, job);
  launch_in_pieces (executor,
      { "blur columns", cover (count, src.height, { THREADS, PER_THREAD }), THREADS },
      work_per_tap * (2 * job.radius_y + 1), blur_down<Real>, job);
}

/* The two steps of a CuvWeighing, in floats. */
__device__ void
multiply_at (const CuvWeighing *job, int i, int y)
{
  const int weight = cuv_plane_row (&job->weights, y)[i / job->dst.slots];
  const float sample = load_sample<float> (job->samples.type, cuv_plane_row (&job->samples, y), i);

  ((float *) cuv_plane_row (&job->dst, y))[i] = weight ? weight * sample : 0;
}

__device__ void
divide_at (const CuvWeighing *job, int i, int y)
{
  const float weight = ((const float *) cuv_plane_row (&job->weights, y))[i / job->dst.slots];
  const float sum = ((const float *) cuv_plane_row (&job->samples, y))[i];

  store_sample (job->dst.type, cuv_plane_row (&job->dst, y), i, weight > 0 ? sum / weight : 0);
}

template <auto IN_FLOATS, auto IN_DOUBLES>
void
weigh (CuvExecutor *executor, const char *name, const CuvWeighing &job)
{
  const int samples = job.dst.width * job.dst.slots;

  if (job.samples.type.depth == CUV_F64 || job.dst.type.depth == CUV_F64)
    launch_each<IN_DOUBLES> (executor, name, job, samples, job.dst.height);
  else
    launch_each<IN_FLOATS> (executor, name, job, samples, job.dst.height);
}

} // namespace

void
cuv_gaussian_gpu (CuvExecutor *executor, const CuvGaussianJob *job)
{
  if (job->dst.type.depth == CUV_S32 || job->dst.type.depth == CUV_F64)
    blur<double> (executor, job);
  else
    blur<float> (executor, job);
}

void
cuv_weigh_gpu (CuvExecutor *executor, const CuvWeighing *job, bool divide)
{
  if (divide)
    weigh<divide_at, cuv_weighing_divide_at> (executor, "divide by weights", *job);
  else
    weigh<multiply_at, cuv_weighing_multiply_at> (executor, "multiply by weights", *job);
}
