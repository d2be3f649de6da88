/* Correlation with any window, for any type. A block makes a tile of one slot, and stages in shared
 * memory the input that a few rows of the window meet. A thread makes one column of the tile, so
 * each sample that it loads serves all those rows. The multiply-adds and those loads bound it about
 * equally. The other correlate_*.cu have the tuned paths. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/correlate.h"

namespace {

constexpr int TILE_WIDTH = 128, TILE_HEIGHT = 16;
constexpr int BAND = 8; /* rows of the window that are staged together */

template <class Real> using Stage = Real[TILE_HEIGHT + BAND][TILE_WIDTH + CUV_WINDOW_MAX_SIZE - 1];

/* One column of a band of weights. */
template <class Real> struct alignas (16) Column {
  Real weight[BAND];
};

template <class Real> struct Job {
  CuvCorrelation plan;
  const Column<Real> *columns; /* [term][band][column] */
  Real scale, offset, outside[CUV_MAX_TERMS][CUV_MAX_INTERLEAVED];
};

/* Calls @body with @type, of which the compiler then knows the depth. */
template <class Real, class Body>
__device__ void
with_known_depth (CuvSampleType type, Body body)
{
  auto call = [&] (CuvDepth depth) { body (CuvSampleType{ depth, type.bits, type.shift }); };

  if (type.depth == CUV_U8)
    call (CUV_U8);
  else if (type.depth == CUV_U16)
    call (CUV_U16);
  else if (type.depth == CUV_S16)
    call (CUV_S16);
  else if (type.depth == CUV_S32)
    call (CUV_S32);
  else if (type.depth == CUV_F32 || sizeof (Real) < sizeof (double))
    call (CUV_F32);
  else
    call (CUV_F64);
}

template <class Real>
__device__ void
stage_input (Stage<Real> &stage, const CuvTerm &term, Real outside, CuvRect area, int slot)
{
  const CuvPlane &src = term.src;
  const int lane = threadIdx.x % WARP;
  const int lanes_row = cuv_border_index (term.border.mode, area.y + lane, src.height);

  for (int i = threadIdx.x; i - lane < area.width; i += TILE_WIDTH) {
    const int column = min (i, area.width - 1);
    const int x = cuv_border_index (term.border.mode, area.x + column, src.width);

    with_known_depth<Real> (src.type, [&] (CuvSampleType type) {
#pragma unroll 1
      for (int first = 0; first < area.height; first += BAND) {
        Real values[BAND];

#pragma unroll
        for (int j = 0; j < BAND; j++) {
          const int y = __shfl_sync (ALL_LANES, lanes_row, first + j);
          const Real value = load_sample<Real> (
              type, cuv_plane_row (&src, max (y, 0)), max (x, 0) * src.slots + slot);

          values[j] = (x | y) < 0 ? outside : value;
        }
#pragma unroll
        for (int j = 0; j < BAND; j++)
          if (i == column)
            stage[first + j][i] = values[j];
      }
    });
  }
}

template <int ROWS, class Real>
__device__ void
add_band (Real (&sums)[TILE_HEIGHT], const Stage<Real> &stage, const Column<Real> *columns,
    int width, int rows)
{
  if constexpr (ROWS > 1)
    if (rows < ROWS)
      return add_band<ROWS - 1> (sums, stage, columns, width, rows);

#pragma unroll 1
  for (int i = 0; i < width; i++) {
    const Column<Real> column = columns[i];

#pragma unroll
    for (int j = 0; j < TILE_HEIGHT + ROWS - 1; j++) {
      const Real value = stage[j][threadIdx.x + i];

#pragma unroll
      for (int row = 0; row < ROWS; row++)
        if (j >= row && j - row < TILE_HEIGHT)
          sums[j - row] += column.weight[row] * value;
    }
  }
}

template <class Real>
__global__ void
__launch_bounds__ (TILE_WIDTH) correlate_tiles (const __grid_constant__ Job<Real> job,
    const __grid_constant__ Passengers passengers, int first_row)
{
  await_earlier_kernels ();
  if (passengers.carry (first_row))
    return;

  __shared__ Stage<Real> stage;
  const CuvWindow &window = job.plan.window;
  const CuvSumTarget &target = job.plan.target;
  const int slot = blockIdx.x % target.dst.slots, left = blockIdx.x / target.dst.slots * TILE_WIDTH;
  const int x = left + threadIdx.x, top = (first_row + blockIdx.y) * TILE_HEIGHT;
  const int at = x * target.dst.slots + slot, height = min (TILE_HEIGHT, target.dst.height - top);
  const Column<Real> *columns = job.columns;
  Real sums[TILE_HEIGHT] = {}, first[TILE_HEIGHT] = {};

  if (slot == target.kept_slot) {
    for (int y = top; x < target.dst.width && y < top + height; y++)
      store_sample (target.dst.type, cuv_plane_row (&target.dst, y), at,
          load_sample<Real> (target.original.type, cuv_plane_row (&target.original, y), at));
    return;
  }

#pragma unroll 1
  for (int t = 0; t < job.plan.n_terms; t++) {
#pragma unroll
    for (int j = 0; j < TILE_HEIGHT; j++) {
      first[j] = sums[j];
      sums[j] = 0;
    }
#pragma unroll 1
    for (int row = 0; row < window.height; row += BAND, columns += window.width) {
      const int rows = min (BAND, window.height - row);

      __syncthreads ();
      stage_input (stage, job.plan.terms[t], job.outside[t][slot],
          { left - window.anchor_x, top + row - window.anchor_y, TILE_WIDTH + window.width - 1,
              TILE_HEIGHT + rows - 1 },
          slot);
      __syncthreads ();
      add_band<BAND> (sums, stage, columns, window.width, rows);
    }
  }

#pragma unroll
  for (int j = 0; j < TILE_HEIGHT; j++) {
    const Real sum = job.plan.magnitude ? hypot (first[j], sums[j]) : first[j] + sums[j];
    const Real value = sum * job.scale + job.offset;

    sums[j] = target.scaling.absolute ? fabs (value) : value;
  }
  with_known_depth<Real> (target.dst.type, [&] (CuvSampleType type) {
#pragma unroll
    for (int j = 0; j < TILE_HEIGHT; j++)
      if (x < target.dst.width && j < height)
        store_sample (type, cuv_plane_row (&target.dst, top + j), at, sums[j]);
  });
}

template <class Real>
void
fill_columns (const void *key_bytes, void *table)
{
  const CuvCorrelationKey &key = *(const CuvCorrelationKey *) key_bytes;
  const int width = key.window.width, height = key.window.height;
  Real *next = (Real *) table;

  for (int t = 0; t < key.n_terms; t++)
    for (int top = 0; top < height; top += BAND)
      for (int x = 0; x < width; x++)
        for (int y = top; y < top + BAND; y++)
          *next++ = y < height ? key.weights[(t * height + y) * width + x] : 0;
}

template <class Real>
const Column<Real> *
upload_weights (CuvExecutor *executor, const CuvCorrelation *plan)
{
  const int columns = plan->n_terms * cuv_ceil_div (plan->window.height, BAND) * plan->window.width;
  CuvCorrelationKey key;
  const size_t key_size = cuv_correlation_key (plan, &key);

  return (const Column<Real> *) cuv_table (
      executor, fill_columns<Real>, &key, key_size, columns * sizeof (Column<Real>));
}

template <class Real>
void
correlate (CuvExecutor *executor, const CuvCorrelation *plan, const char *name)
{
  const CuvPlane &dst = plan->target.dst;
  Job<Real> job = { *plan, upload_weights<Real> (executor, plan), (Real) plan->target.scaling.scale,
    (Real) plan->target.scaling.offset };
  dim3 grid = cover (dst.width, dst.height, { TILE_WIDTH, TILE_HEIGHT });

  for (int t = 0; t < plan->n_terms; t++)
    for (int slot = 0; slot < dst.slots; slot++)
      job.outside[t][slot] = plan->terms[t].border.value[slot];

  /* The blocks of a tile's slots run together, and so meet in the cache. */
  grid.x *= dst.slots;

  const double work_per_block = TAP_WORK<Real> * TILE_WIDTH * TILE_HEIGHT * plan->n_terms *
      plan->window.width * plan->window.height;
  launch_pieces_with_passengers (executor, { name, grid, TILE_WIDTH },
      work_per_block * grid.x * grid.y, correlate_tiles<Real>, job);
}

} // namespace

void
cuv_correlate_gpu (CuvExecutor *executor, const CuvCorrelation *job)
{
  if (job->in_floats)
    correlate<float> (executor, job, generic (executor, "correlate in floats"));
  else
    correlate<double> (executor, job, generic (executor, "correlate in doubles"));
}
