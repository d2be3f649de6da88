/* Each row of the pattern is a banded matrix, by which a warp multiplies the rows of the input that
 * lie under it, on the integer tensor cores. A block keeps its input in shared memory, for a few
 * rows of the pattern at a time. Fetching the operands bounds it about as much as the products do.
 *
 * The pattern's form has a word for each byte of a row: that byte and the next three, with zeros
 * around the row. So any four entries of a banded matrix are one aligned load. */
#include "kernels/core/each.cuh"
#include "kernels/core/tensor_cores.cuh"
#include "kernels/objects/products.h"

namespace {

/* One product makes 16 rows of 8 sums, from 32 columns of the input. */
constexpr int PRODUCT_ROWS = 16, PRODUCT_COLUMNS = 8, STEP = 32, IN_STEP = STEP / PRODUCT_COLUMNS;
constexpr int WARP_WIDTH = 64, WARP_HEIGHT = 32, WARPS_EACH_WAY = 2;
constexpr int BLOCK_WIDTH = WARPS_EACH_WAY * WARP_WIDTH,
              BLOCK_HEIGHT = WARPS_EACH_WAY * WARP_HEIGHT,
              BLOCK_THREADS = WARPS_EACH_WAY * WARPS_EACH_WAY * WARP;
constexpr int PART_ROWS = 32;  /* of the pattern */
constexpr int LEAD = STEP - 1; /* the words of a row of the form before its first byte's */
constexpr int PLAIN_ROWS = 4;  /* that a thread of the plain kernel makes */

struct Form {
  uint32_t *words;
  int width, height; /* of the pattern */

  explicit Form (const CuvPattern *pattern)
      : words ((uint32_t *) pattern->form.data), width (pattern->width), height (pattern->height)
  {
  }

  /* How many steps of input STEP adjacent sums need. */
  __host__ __device__ int steps () const { return cuv_ceil_div (width + LEAD, STEP); }
  __host__ __device__ int pitch () const { return STEP * (steps () + 1); }

  /* The bytes of a row of a block's input. An odd multiple of 16 spreads rows over the banks. */
  __host__ __device__ int input_pitch () const { return BLOCK_WIDTH + STEP * (steps () - 1) + 16; }
};

struct Forming {
  Form form;
  CuvPlane pattern;
};

__device__ void
form_at (const Forming *job, int i, int y)
{
  uint32_t word = 0;

  for (int x = i - LEAD + 3; x >= i - LEAD; x--)
    word = word << 8 | (x >= 0 && x < job->form.width ? cuv_plane_row (&job->pattern, y)[x] : 0);
  job->form.words[y * job->form.pitch () + i] = word;
}

struct Job {
  Form form;
  CuvPlane src, sums;
};

/* Each lane gives the address of 16 bytes: those of rows 0 to 15, and then their next 16. */
__device__ uint4
load_matrix (const uint8_t *shared)
{
  uint4 matrix;

  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(matrix.x), "=r"(matrix.y), "=r"(matrix.z), "=r"(matrix.w)
               : "r"((uint32_t) __cvta_generic_to_shared (shared))
               : "memory");
  return matrix;
}

/* What lies outside the plane affects no sum that is kept. */
__device__ void
load_input (const Job &job, int left, int top, int rows, uint4 *input)
{
  const int across = job.form.input_pitch () / sizeof (uint4),
            last = cuv_plane_padded_bytes (&job.src) - sizeof (uint4);

#pragma unroll 4
  for (int i = threadIdx.x; i < rows * across; i += BLOCK_THREADS)
    input[i] = __ldg (
        (const uint4 *) (cuv_plane_row (&job.src, min (top + i / across, job.src.height - 1)) +
            min (left + i % across * (int) sizeof (uint4), last)));
}

__global__ void
__launch_bounds__ (BLOCK_THREADS, 4) multiply_bands (const __grid_constant__ Job job, int first_row)
{
  await_earlier_kernels ();

  constexpr int DOWN = WARP_HEIGHT / PRODUCT_ROWS, ACROSS = WARP_WIDTH / PRODUCT_COLUMNS;
  extern __shared__ uint4 input[];
  const Form &form = job.form;
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, pitch = form.input_pitch ();
  const int left = blockIdx.x * BLOCK_WIDTH, top = (first_row + blockIdx.y) * BLOCK_HEIGHT;
  const int own_x = warp % WARPS_EACH_WAY * WARP_WIDTH, own_y = warp / WARPS_EACH_WAY * WARP_HEIGHT;
  uint32_t sums[DOWN][ACROSS][4] = {};

  for (int part = 0; part < form.height; part += PART_ROWS) {
    const int rows = min (PART_ROWS, form.height - part);

    __syncthreads ();
    load_input (job, left, top + part, BLOCK_HEIGHT + rows - 1, input);
    __syncthreads ();
    for (int step = 0; step < form.steps (); step++) {
      const uint8_t *under = (const uint8_t *) input + (own_y + lane % PRODUCT_ROWS) * pitch +
          own_x + step * STEP + lane / PRODUCT_ROWS * 16;
      const uint32_t *band =
          form.words + part * form.pitch () + LEAD + step * STEP + lane % 4 * 4 - lane / 4;

#pragma unroll 2
      for (int row = 0; row < rows; row++, under += pitch, band += form.pitch ()) {
        /* Product n of a step lies 8n columns on. Its second word is the first of product n - 2. */
        uint32_t words[IN_STEP + 2];

#pragma unroll
        for (int i = 0; i < IN_STEP + 2; i++)
          words[i] = __ldg (band + (2 - i) * PRODUCT_COLUMNS);
#pragma unroll
        for (int i = 0; i < DOWN * ACROSS / IN_STEP; i++) {
          const int down = i % DOWN, across = i / DOWN;
          const uint4 matrix = load_matrix (under + down * PRODUCT_ROWS * pitch + across * STEP);

#pragma unroll
          for (int n = 0; n < IN_STEP; n++)
            multiply_add (sums[down][across * IN_STEP + n], matrix, words[n + 2], words[n]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 2 * DOWN * ACROSS; i++) {
    const int eight = i / ACROSS, x = left + own_x + i % ACROSS * PRODUCT_COLUMNS + lane % 4 * 2,
              y = top + own_y + 8 * eight + lane / 4;
    const auto &four = sums[eight / 2][i % ACROSS];

    if (x < job.sums.width && y < job.sums.height)
      ((uint2 *) cuv_plane_row (&job.sums, y))[x / 2] =
          eight % 2 ? uint2{ four[2], four[3] } : uint2{ four[0], four[1] };
  }
}

/* For cards without those tensor cores. Makes four adjacent sums of a few rows. */
__device__ void
multiply_at (const Job *job, int column, int row)
{
  const int last = cuv_plane_padded_bytes (&job->src) / 4 - 1, top = row * PLAIN_ROWS;
  uint4 sums[PLAIN_ROWS] = {};

  for (int y = 0; y < job->form.height; y++) {
    const uint4 *bands = (const uint4 *) (job->form.words + y * job->form.pitch () + LEAD - 3);

    for (int w = 0; w < cuv_ceil_div (job->form.width + 3, 4); w++) {
      const uint4 band = bands[w];

#pragma unroll
      for (int i = 0; i < PLAIN_ROWS; i++) {
        const uint32_t under = ((const uint32_t *) cuv_plane_row (
            &job->src, min (top + y + i, job->src.height - 1)))[min (column + w, last)];

        sums[i] = { __dp4a (under, band.w, sums[i].x), __dp4a (under, band.z, sums[i].y),
          __dp4a (under, band.y, sums[i].z), __dp4a (under, band.x, sums[i].w) };
      }
    }
  }
#pragma unroll
  for (int i = 0; i < PLAIN_ROWS; i++)
    if (top + i < job->sums.height)
      ((uint4 *) cuv_plane_row (&job->sums, top + i))[column] = sums[i];
}

} // namespace

void
cuv_pattern_prepare_gpu (CuvExecutor *executor, const CuvPlane *plane, CuvPattern *pattern)
{
  const int pitch = Form (pattern).pitch ();

  if (cuv_block_reserve (executor, &pattern->form, sizeof (uint32_t) * pitch * plane->height))
    launch_each<form_at> (
        executor, "lay out a pattern", Forming{ Form (pattern), *plane }, pitch, plane->height);
}

void
cuv_products_gpu (
    CuvExecutor *executor, const CuvPattern *pattern, const CuvPlane *src, const CuvPlane *sums)
{
  const Job job = { Form (pattern), *src, *sums };
  const int rows = BLOCK_HEIGHT + cuv_min (PART_ROWS, pattern->height) - 1;

  if (executor->tensor_cores)
    launch_in_pieces (executor,
        { "multiply by a pattern on the tensor cores",
            cover (sums->width, sums->height, { BLOCK_WIDTH, BLOCK_HEIGHT }), BLOCK_THREADS,
            (size_t) rows * job.form.input_pitch () },
        TENSOR_TAP_WORK * STEP * job.form.steps () * pattern->height * sums->width * sums->height,
        multiply_bands, job);
  else
    launch_each<multiply_at> (executor, generic (executor, "multiply by a pattern"), job,
        cuv_ceil_div (sums->width, 4), cuv_ceil_div (sums->height, PLAIN_ROWS),
        (double) PLAIN_ROWS * (pattern->width + 3) * pattern->height);
}
