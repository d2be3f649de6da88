/* A block copies the source of a tile of 64×64 pixels to shared memory in aligned chunks. Each
 * thread then picks four adjacent pixels of the output from there, in any orientation, and stores
 * them at once. Memory bandwidth bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/geometry/flip.h"
#include "kernels/geometry/tiles.cuh"
#include "kernels/geometry/word_pixel.cuh"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int SIDE = 64, QUAD = 4, QUADS_ACROSS = SIDE / QUAD;
constexpr int CHUNK = sizeof (uint4);

/* A row has a spare chunk, for a source at any alignment. One more after every fourth row spreads
 * the threads of a transposition over the banks. */
__host__ __device__ constexpr int
stage_row (int row, int pixel_bytes)
{
  return row * (SIDE * pixel_bytes + CHUNK) + row / QUAD * CHUNK;
}

/* Rows are staged in the order in which the output takes them, from @first_row on. */
template <int BYTES>
__device__ void
stage_source (const CuvFlipJob &job, int first_row, int first_byte, int bytes, uint8_t *stage)
{
  constexpr int CHUNKS = SIDE * BYTES / CHUNK + 1;
  const CuvPlane &src = job.src;
  const int row_bytes = src.width * BYTES, rows = src.height - first_row;
  const int stride = job.flip.reverse_y ? -src.stride : src.stride;
  const uint8_t *first = cuv_plane_row (&src, job.flip.reverse_y ? rows - 1 : first_row);

#pragma unroll
  for (int round = 0; round < (SIDE * CHUNKS + BLOCK_THREADS - 1) / BLOCK_THREADS; round++) {
    const unsigned i = round * BLOCK_THREADS + threadIdx.y * WARP + threadIdx.x;
    const int row = i / CHUNKS, at = i % CHUNKS * CHUNK;
    uint8_t *to = stage + stage_row (row, BYTES) + at;

    if (row >= SIDE || at >= bytes)
      continue;
    if (row < rows && (unsigned) (first_byte + at) < (unsigned) row_bytes)
      __pipeline_memcpy_async (to, first + (ptrdiff_t) row * stride + (first_byte + at), CHUNK);
    else
      *(uint4 *) to = {};
  }
  __pipeline_commit ();
  __pipeline_wait_prior (0);
  __syncthreads ();
}

template <class Pixel>
__device__ Quad<Pixel::BYTES>
read_quad (const uint8_t *first, int step)
{
  Quad<Pixel::BYTES> quad = {};

#pragma unroll
  for (int i = 0; i < QUAD; i++) {
    const uint32_t pixel = Pixel::load (first + i * step);
    const int word = i * Pixel::BYTES / 4, shift = i * Pixel::BYTES % 4 * 8;

    quad.word[word] |= pixel << shift;
    if (shift + 8 * Pixel::BYTES > 32)
      quad.word[word + 1] |= pixel >> (32 - shift);
  }
  return quad;
}

template <class Pixel>
__device__ void
flip_tile (const CuvFlipJob &job, int left, int top)
{
  constexpr int BYTES = Pixel::BYTES, ROWS_AT_ONCE = BLOCK_THREADS / QUADS_ACROSS;
  extern __shared__ uint4 stage_chunks[];
  uint8_t *stage = (uint8_t *) stage_chunks;
  const CuvFlip flip = job.flip;
  const int column = flip.transpose ? top : left;
  const int start = (flip.reverse_x ? job.src.width - SIDE - column : column) * BYTES,
            skew = start & (CHUNK - 1);

  stage_source<BYTES> (job, flip.transpose ? left : top, start - skew, skew + SIDE * BYTES, stage);

  const unsigned thread = threadIdx.y * WARP + threadIdx.x;
  const int x = thread % QUADS_ACROSS * QUAD, y = thread / QUADS_ACROSS;
  const int along = flip.reverse_x ? -BYTES : BYTES;
  const int across = flip.transpose ? stage_row (1, BYTES) : along,
            down = flip.transpose ? ROWS_AT_ONCE * along : stage_row (ROWS_AT_ONCE, BYTES);
  const uint8_t *from = stage + skew + (flip.reverse_x ? (SIDE - 1) * BYTES : 0) +
      (flip.transpose ? stage_row (x, BYTES) + y * along : stage_row (y, BYTES) + x * along);
  uint8_t *to = cuv_plane_row (&job.dst, top + y) + (left + x) * BYTES;
  const int rows = left + x < job.dst.width ? job.dst.height - top - y : 0;
  const ptrdiff_t stride = job.dst.stride;

#pragma unroll
  for (int round = 0; round < SIDE / ROWS_AT_ONCE; round++)
    if (round * ROWS_AT_ONCE < rows)
      *(Quad<BYTES> *) (to + round * ROWS_AT_ONCE * stride) =
          read_quad<Pixel> (from + round * down, across);
}

/* Pixels of a whole word that stay in their rows need no stage. A thread makes a quad of them. */
__global__ void
mirror_words (const __grid_constant__ CuvFlipJob job)
{
  await_earlier_kernels ();

  const int x = QUAD * thread_x (), y = thread_y (), last = job.dst.width - 1;

  if (x > last || y >= job.dst.height)
    return;

  const uint32_t *row =
      (const uint32_t *) cuv_plane_row (&job.src, job.flip.reverse_y ? job.dst.height - 1 - y : y);
  auto pixel = [&] (int i) { return row[job.flip.reverse_x ? max (last - x - i, 0) : x + i]; };

  *(uint4 *) (cuv_plane_row (&job.dst, y) + x * sizeof (uint32_t)) = { pixel (0), pixel (1),
    pixel (2), pixel (3) };
}

/* A pixel that is wider than a word has an even size. */
__device__ void
flip_any (const CuvFlipJob *job, int x, int y)
{
  const uint16_t *from = (const uint16_t *) cuv_flip_source (job, x, y);
  uint16_t *to = (uint16_t *) (cuv_plane_row (&job->dst, y) + x * job->dst.step);

  for (int i = 0; i < job->dst.step / 2; i++)
    to[i] = __ldg (from + i);
}

} // namespace

void
cuv_flip_gpu (CuvExecutor *executor, const CuvFlipJob *jobs, int n_jobs)
{
  if (n_jobs == 1 && jobs->dst.step == sizeof (uint32_t) && !jobs->flip.transpose) {
    const dim3 block (2 * WARP, BLOCK_ROWS);

    return launch (executor,
        { "mirror words", cover (jobs->dst.width, jobs->dst.height, { QUAD * block.x, block.y }),
            block },
        mirror_words, *jobs);
  }
  if (!fits_in_word (jobs[0].dst)) {
    for (int p = 0; p < n_jobs; p++)
      launch_each<flip_any> (
          executor, generic (executor, "flip"), jobs[p], jobs[p].dst.width, jobs[p].dst.height);
    return;
  }
  dispatch_words (jobs[0].dst, [&] (auto pixel) {
    using Pixel = decltype (pixel);

    launch_tiles<flip_tile<Pixel>, flip_tile<typename Pixel::Luma>> (executor,
        { "flip words", SIDE, SIDE, (size_t) stage_row (SIDE, jobs[n_jobs - 1].dst.step) }, jobs,
        n_jobs);
  });
}
