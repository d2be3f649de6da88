/* Four small launches, each for all four planes. Only the first reads the frames, and the others
 * work on a 256th of their samples. Latency bounds them all, and most of it is in the search for
 * eigenvalues: a chain of some hundred rotations, each of which needs the one before. */
#include "kernels/measure/reduce.cuh"
#include "kernels/quality/speed_job.h"

namespace {

constexpr int SIDE = CUV_SPEED_SIDE, TAPS = CUV_SPEED_SHRINKING_TAPS, PRODUCTS = CUV_SPEED_PRODUCTS;
constexpr int SHRUNK_PER_BLOCK = 32;
constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 4; /* in windows */
constexpr int MOST_PARTS = 64;                  /* of each plane's products */
constexpr int MODEL_THREADS = 256, COMPARING_THREADS = 2 * WARP;

/* A thread filters one of a shrunk sample's columns. */
__global__ void
shrink (const __grid_constant__ CuvSpeedJob job)
{
  await_earlier_kernels ();

  __shared__ float columns[SHRUNK_PER_BLOCK][TAPS];
  const int left = blockIdx.x * SHRUNK_PER_BLOCK, y = blockIdx.y, plane = blockIdx.z;
  const int place = threadIdx.x / TAPS, tap = threadIdx.x % TAPS;

  if (left + place < job.width)
    columns[place][tap] = cuv_speed_column (&job, plane, left + place, y, tap);
  __syncthreads ();

  if (const int x = left + threadIdx.x; threadIdx.x < SHRUNK_PER_BLOCK && x < job.width) {
    float sum = 0;

    for (float column : columns[threadIdx.x])
      sum += column;
    job.shrunk[cuv_speed_index (&job, plane, x, y)] = sum;
  }
}

/* Writes the details. A thread sums one product over its block's tiles of windows. */
__global__ void
sum_products (const __grid_constant__ CuvSpeedJob job, double *parts)
{
  await_earlier_kernels ();

  constexpr int PITCH = TILE_WIDTH + SIDE, ROWS = TILE_HEIGHT + SIDE - 1;
  static_assert (PITCH % 16 == SIDE, "a window's rows lie in different banks");
  static_assert (ROWS * PITCH <= PRODUCTS, "a thread stages one detail");

  /* A term is an offset into this. The last term's is that of the ones below the details. */
  __shared__ double staged[2 * ROWS * PITCH];
  auto offset_of = [] (int term) {
    return term < CUV_SPEED_ORDER ? term / SIDE * PITCH + term % SIDE : ROWS * PITCH;
  };
  const int plane = blockIdx.y, tiles_x = cuv_ceil_div (job.windows_x, TILE_WIDTH);
  const int tiles = tiles_x * cuv_ceil_div (job.windows_y, TILE_HEIGHT);
  int term = 0;
  double sum = 0;

  while (cuv_speed_first_product (term + 1) <= threadIdx.x)
    term++;

  const double *first = staged + offset_of (term);
  const double *second = staged + offset_of (threadIdx.x - cuv_speed_first_product (term));
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int left = tile % tiles_x * TILE_WIDTH, top = tile / tiles_x * TILE_HEIGHT;
    const int x = left + threadIdx.x % PITCH, y = top + threadIdx.x / PITCH;

    if (threadIdx.x < ROWS * PITCH && x < job.width && y < job.height) {
      const float detail = cuv_speed_detail (&job, plane, x, y);

      job.details[cuv_speed_index (&job, plane, x, y)] = detail;
      staged[threadIdx.x] = detail;
      staged[ROWS * PITCH + threadIdx.x] = 1;
    }
    __syncthreads ();
    for (int row = 0; row < min (TILE_HEIGHT, job.windows_y - top); row++)
      for (int column = 0; column < min (TILE_WIDTH, job.windows_x - left); column++)
        sum += first[row * PITCH + column] * second[row * PITCH + column];
    __syncthreads ();
  }
  parts[(plane * gridDim.x + blockIdx.x) * PRODUCTS + threadIdx.x] = sum;
}

/* Each plane has a block for its eigenvalues, and another for its factors. */
__global__ void
__launch_bounds__ (MODEL_THREADS)
    make_models (const double *parts, int n_parts, CuvSpeedModel *models)
{
  await_earlier_kernels ();

  __shared__ double products[PRODUCTS];
  __shared__ CuvSpeedDesk desk;
  const CuvTeam team = { (int) threadIdx.x, MODEL_THREADS };
  const int plane = blockIdx.y;

  for (int i = threadIdx.x; i < PRODUCTS; i += MODEL_THREADS) {
    double sum = 0;

#pragma unroll 16
    for (int part = 0; part < n_parts; part++)
      sum += parts[(plane * n_parts + part) * PRODUCTS + i];
    products[i] = sum;
  }
  __syncthreads ();
  cuv_speed_set_covariance (team, products, &desk);
  if (blockIdx.x == 0)
    cuv_speed_find_eigenvalues (team, &desk, &models[plane]);
  else
    cuv_speed_factor (team, &desk, &models[plane]);
}

/* Two warps take the same 5×5 details, of the reference and of the distorted picture. */
__global__ void
__launch_bounds__ (COMPARING_THREADS) compare_blocks (const __grid_constant__ CuvSpeedJob job,
    const GridParts<CuvSpeedSum> memory, CuvSpeedSums *sums)
{
  await_earlier_kernels ();

  __shared__ CuvSpeedModel models[2];
  __shared__ CuvSpeedSlate slates[2];
  __shared__ CuvSpeedBlock blocks[2];
  const CuvTeam team = { (int) threadIdx.x % WARP, WARP };
  const int channel = blockIdx.z, picture = threadIdx.x / WARP;
  const float *source = (const float *) &job.models[2 * channel];

#pragma unroll 40
  for (int i = threadIdx.x; i < sizeof models / sizeof (float); i += COMPARING_THREADS)
    ((float *) models)[i] = source[i];
  __syncthreads ();

  CuvSpeedSum sum = {};
  if (!__syncthreads_or (cuv_speed_is_singular (team, &models[picture]))) {
    const CuvSpeedBlock block = cuv_speed_block (team, &slates[picture], &job, &models[picture],
        2 * channel + picture, blockIdx.x, blockIdx.y);

    if (team.rank == 0)
      blocks[picture] = block;
    __syncthreads ();
    if (threadIdx.x == 0)
      sum = { cuv_speed_difference (&job, blocks[0], blocks[1]), 1 };
  }
  reduce_grid<COMPARING_THREADS> (
      memory, sum,
      [] (const CuvSpeedSum &a, const CuvSpeedSum &b) {
        return CuvSpeedSum{ a.difference + b.difference, a.blocks + b.blocks };
      },
      &sums->channels[channel]);
}

} // namespace

void
cuv_speed_gpu (CuvExecutor *executor, const CuvSpeedJob *job, CuvSpeedSums *sums)
{
  const dim3 tiles = cover (job->windows_x, job->windows_y, { TILE_WIDTH, TILE_HEIGHT });
  const dim3 pairs (job->blocks_x, job->blocks_y, 2);
  const int n_parts = cuv_min (tiles.x * tiles.y, MOST_PARTS);
  double *parts =
      (double *) cuv_scratch (executor, sizeof (double) * CUV_SPEED_PLANES * n_parts * PRODUCTS);

  launch (executor,
      { "shrink chroma", cover (job->width, job->height, SHRUNK_PER_BLOCK, CUV_SPEED_PLANES),
          SHRUNK_PER_BLOCK * TAPS },
      shrink, *job);
  launch (executor, { "sum products of chroma", dim3 (n_parts, CUV_SPEED_PLANES), PRODUCTS },
      sum_products, *job, parts);
  launch (executor, { "decompose chroma's covariance", dim3 (2, CUV_SPEED_PLANES), MODEL_THREADS },
      make_models, parts, n_parts, job->models);
  launch (executor, { "compare chroma's entropies", pairs, COMPARING_THREADS }, compare_blocks,
      *job, GridParts<CuvSpeedSum> (executor, pairs), sums);
}
