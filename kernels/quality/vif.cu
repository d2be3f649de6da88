/* VIF with exactly the CPU's variances, for small scales and for GPUs without tensor cores.
 *
 * One launch scores a scale and writes the next. A thread filters four rows of one column down into
 * shared memory, and then four columns of one row across. Integer multiplications bound it. */
#include "kernels/quality/vif.cuh"

namespace vif {
namespace {

constexpr int RUN = 4, SPAN = 64, TILE_HEIGHT = 16, THREADS = SPAN * TILE_HEIGHT / RUN;

/* How many of the SPAN columns that a block reads it also scores. */
constexpr __host__ __device__ int
tile_width (int scale)
{
  return (SPAN - 2 * (CUV_VIF_MOST_RADIUS >> scale)) / RUN * RUN;
}

struct alignas (16) Columns {
  uint32_t moments[CUV_VIF_MOMENTS][TILE_HEIGHT][SPAN];
  uint32_t halved[TILE_HEIGHT / 2][CUV_VIF_PICTURES][SPAN];
};

template <int SCALE>
__device__ void
filter_down (const CuvVifJob &job, int left, int top, Columns &columns)
{
  constexpr int RADIUS = CUV_VIF_MOST_RADIUS >> SCALE, LENGTH = RUN + 2 * RADIUS;
  const CuvPlane &shape = job.pictures[0];
  const int column = threadIdx.x % SPAN, first = threadIdx.x / SPAN * RUN;
  const int x = cuv_mirror_once (left + column - RADIUS, shape.width);
  uint32_t samples[CUV_VIF_PICTURES][LENGTH];

#pragma unroll
  for (int i = 0; i < LENGTH; i++) {
    const int y = cuv_mirror_once (top + first + i - RADIUS, shape.height);

#pragma unroll
    for (int p = 0; p < CUV_VIF_PICTURES; p++) {
      const uint8_t *row = cuv_plane_row (&job.pictures[p], y);

      samples[p][i] = SCALE > 0 ? ((const uint16_t *) row)[x] :
                                  cuv_wide_sample (shape.type, shape.type.depth == CUV_U8, row, x);
    }
  }
#pragma unroll
  for (int moment = 0; moment < CUV_VIF_MOMENTS; moment++) {
    uint32_t values[LENGTH];

#pragma unroll
    for (int i = 0; i < LENGTH; i++)
      values[i] = cuv_vif_moment (moment, samples[0][i], samples[1][i]);
#pragma unroll
    for (int i = 0; i < RUN; i++)
      columns.moments[moment][first + i][column] =
          cuv_vif_filter_down (SCALE, moment, values + RADIUS + i, 1);
  }
  if constexpr (SCALE < CUV_VIF_LAST_SCALE) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
      columns.halved[first / 2 + i / 2][i % 2][column] =
          cuv_vif_mean (SCALE + 1, samples[i % 2] + RADIUS + i / 2 * 2, 1);
  }
}

/* Reads what RUN pixels reach, in as few loads as can be. */
template <int RADIUS> struct Line {
  uint4 quads[(RUN + 2 * RADIUS + 3) / 4];

  __device__ explicit Line (const uint32_t *first)
  {
#pragma unroll
    for (int i = 0; i < sizeof quads / sizeof *quads; i++)
      quads[i] = ((const uint4 *) first)[i];
  }

  __device__ const uint32_t *around (int pixel) const
  {
    return (const uint32_t *) quads + RADIUS + pixel;
  }
};

template <int SCALE>
__device__ Bits
filter_across (const CuvVifJob &job, int left, int top, const Columns &columns)
{
  constexpr int RADIUS = CUV_VIF_MOST_RADIUS >> SCALE;
  const int column = threadIdx.x % (SPAN / RUN) * RUN, row = threadIdx.x / (SPAN / RUN);
  const int x = left + column, y = top + row, width = job.pictures->width;
  uint32_t moments[RUN][CUV_VIF_MOMENTS];
  Product product;
  Bits rounded = {};

  if (column >= tile_width (SCALE) || x >= width || y >= job.pictures->height)
    return {};

  /* Even rows write the halved reference, and odd rows the other picture. */
  if constexpr (SCALE < CUV_VIF_LAST_SCALE) {
    const CuvPlane &halved = job.halved[row % 2];
    const Line<RADIUS> line (&columns.halved[row / 2][row % 2][column]);

    if (x / 2 < halved.width && y / 2 < halved.height)
      ((uint32_t *) cuv_plane_row (&halved, y / 2))[x / RUN] =
          __byte_perm (cuv_vif_mean (SCALE + 1, line.around (0), 1),
              cuv_vif_mean (SCALE + 1, line.around (2), 1), 0x5410);
  }
#pragma unroll
  for (int moment = 0; moment < CUV_VIF_MOMENTS; moment++) {
    const Line<RADIUS> line (&columns.moments[moment][row][column]);

#pragma unroll
    for (int i = 0; i < RUN; i++)
      moments[i][moment] = cuv_vif_filter_across (SCALE, moment, line.around (i));
  }
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    const CuvVifTerms terms = cuv_vif_terms (cuv_vif_spread (moments[i], 1), job.gain_limit);

    if (x + i < width) {
      product.include (terms);
      rounded = rounded + Bits{ cuv_vif_rounded_kept (terms), cuv_vif_rounded_log (terms.source) };
    }
  }
  return SCALE < CUV_VIF_FIRST_ROUNDED_SCALE ? product.bits () : rounded;
}

__device__ double
take_bits (unsigned long long *counter)
{
  return (long long) atomicExch (counter, 0) * (1.0 / TALLY_UNITS_PER_BIT);
}

template <int SCALE>
__global__ void
__launch_bounds__ (THREADS)
    score_scale (const __grid_constant__ CuvVifJob job, Tally *tally, CuvVifSums *sums)
{
  await_earlier_kernels ();

  __shared__ Columns columns;
  const int left = blockIdx.x * tile_width (SCALE), top = blockIdx.y * TILE_HEIGHT;

  filter_down<SCALE> (job, left, top, columns);
  __syncthreads ();
  add_to_tally<THREADS> (tally, SCALE, filter_across<SCALE> (job, left, top, columns));

  if (SCALE == CUV_VIF_LAST_SCALE && is_last_block (&tally->arrived, gridDim.x * gridDim.y) &&
      threadIdx.x < CUV_VIF_SCALES) {
    const double kept = take_bits (&tally->kept[threadIdx.x]);
    const double total = take_bits (&tally->total[threadIdx.x]);

    sums->kept[threadIdx.x] = kept;
    sums->total[threadIdx.x] = total;
  }
}

} // namespace
} // namespace vif

void
cuv_vif_gpu (CuvExecutor *executor, const CuvVifJob *jobs, CuvVifSums *sums)
{
  using namespace vif;
  Tally *tally = (Tally *) cuv_tally (executor, sizeof (Tally));

  for (const CuvVifJob *job = jobs; job < jobs + CUV_VIF_SCALES; job++) {
    if (suits_tensor_cores (executor, *job)) {
      score_on_tensor_cores (executor, *job, tally);
      continue;
    }

    const dim3 grid = cover (
        job->pictures->width, job->pictures->height, dim3 (tile_width (job->scale), TILE_HEIGHT));
    dispatch<0, 1, 2, 3> (job->scale, [&] (auto scale) {
      launch (executor, { "measure VIF", grid, THREADS }, score_scale<decltype (scale)::value>,
          *job, tally, sums);
    });
  }
}
