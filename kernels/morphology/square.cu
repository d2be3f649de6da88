/* One or two passes of the 3×3 square, all in registers. A thread makes a chunk of each of a few
 * rows, and gets the columns beside it from the next lanes. So a warp's first and last lanes only
 * serve as margins. Memory bandwidth bounds one pass, and the comparisons come close to it with
 * two.
 *
 * Rows past the edge mirror the frame. That changes no extremum, and the first pass's result is
 * then mirrored too. Columns past the edge are made neutral in each pass. */
#include "kernels/core/passengers.cuh"
#include "kernels/morphology/chunk.cuh"

using namespace chunk;

namespace {

constexpr int ROWS = 4;               /* that a thread makes */
constexpr int WARP_CHUNKS = WARP - 2; /* that a warp makes of a row */
constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;

/* A thread's chunk of a row. Bytes are held twice, shifted up and as they are, so that each is the
 * upper byte of a 16-bit number. */
template <CuvDepth DEPTH> struct Line {
  static constexpr int COPIES = DEPTH == CUV_U8 ? 2 : 1;
  uint32_t word[COPIES][WORDS];
};

template <CuvDepth DEPTH, bool SMALLEST>
__device__ uint32_t
pick (uint32_t a, uint32_t b, uint32_t c)
{
  if constexpr (DEPTH == CUV_F32)
    return chunk::pick<DEPTH, SMALLEST> (chunk::pick<DEPTH, SMALLEST> (a, b), c);
  else
    return SMALLEST ? __vimin3_u16x2 (a, b, c) : __vimax3_u16x2 (a, b, c);
}

/* Makes each sample the extremum of itself and those STEP bytes before and after it. */
template <CuvDepth DEPTH, int STEP, bool SMALLEST>
__device__ void
sweep_across (Line<DEPTH> &line)
{
  constexpr int COPIES = Line<DEPTH>::COPIES;
  uint32_t wide[COPIES][WORDS + 2] = {};
  /* The word whose two numbers start at @byte of `wide`, and two bytes later. */
  auto at = [&] (int byte) {
    const uint32_t *word = wide[byte % COPIES] + byte / 4;

    return byte % 4 < 2 ? word[0] : __byte_perm (word[0], word[1], 0x5432);
  };

#pragma unroll
  for (int copy = 0; copy < COPIES; copy++) {
#pragma unroll
    for (int w = 0; w < WORDS; w++)
      wide[copy][w + 1] = line.word[copy][w];
    if (STEP > 1 || copy == 1)
      wide[copy][0] = __shfl_up_sync (ALL_LANES, line.word[copy][WORDS - 1], 1);
    if (STEP > 1 || copy == 0)
      wide[copy][WORDS + 1] = __shfl_down_sync (ALL_LANES, line.word[copy][0], 1);
  }
#pragma unroll
  for (int copy = 0; copy < COPIES; copy++) {
#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      const int byte = 4 * (w + 1) + copy;

      line.word[copy][w] = pick<DEPTH, SMALLEST> (at (byte - STEP), at (byte), at (byte + STEP));
    }
  }
}

/* Makes each of the first COUNT @lines the extrema around the line after it. They lie at @byte of
 * their rows. */
template <CuvDepth DEPTH, int STEP, bool SMALLEST, int COUNT>
__device__ void
sweep (const Job &job, int byte, Line<DEPTH> *lines)
{
  constexpr int COPIES = Line<DEPTH>::COPIES;
  const uint32_t neutral = DEPTH == CUV_F32 ? __float_as_uint (SMALLEST ? INFINITY : -INFINITY) :
      SMALLEST                              ? ~0u :
                                              0;
  auto each_word = [] (auto body) {
#pragma unroll
    for (int j = 0; j < COUNT; j++)
#pragma unroll
      for (int copy = 0; copy < COPIES; copy++)
#pragma unroll
        for (int w = 0; w < WORDS; w++)
          body (j, copy, w);
  };

  each_word ([&] (int j, int copy, int w) {
    uint32_t &word = lines[j].word[copy][w];

    word = pick<DEPTH, SMALLEST> (word, lines[j + 1].word[copy][w], lines[j + 2].word[copy][w]);
    /* Three NaNs count as no sample. */
    if constexpr (DEPTH == CUV_F32)
      word = chunk::pick<DEPTH, SMALLEST> (word, neutral);
  });

  if (byte < 0 || byte + CHUNK > job.src_bytes) {
    const int valid = byte < 0 ? 0 : job.src_bytes - byte;

    each_word ([&] (int j, int copy, int w) {
      const uint32_t inside = __funnelshift_lc (~0u, 0, 8 * max (valid - 4 * w, 0));

      lines[j].word[copy][w] =
          select_bits (inside << 8 * (COPIES - 1 - copy), lines[j].word[copy][w], neutral);
    });
  }

#pragma unroll
  for (int j = 0; j < COUNT; j++)
    sweep_across<DEPTH, STEP, SMALLEST> (lines[j]);
}

/* STEP is the bytes of a pixel. The last pass takes the minimum if SMALLEST. */
template <CuvDepth DEPTH, int STEP, CuvSquarePasses PASSES, bool SMALLEST>
__global__ void
__launch_bounds__ (BLOCK_THREADS) extremum_of_squares (
    const __grid_constant__ Job job, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  constexpr int REACH = PASSES == CUV_SQUARE_ONCE ? 1 : 2;
  const int lane = threadIdx.x, byte = CHUNK * ((int) blockIdx.x * WARP_CHUNKS + lane - 1),
            top = ROWS * thread_y ();
  const uint8_t *column = job.src + ((unsigned) byte < job.src_bytes ? byte : 0);
  Line<DEPTH> lines[ROWS + 2 * REACH];

  if (top >= job.dst_rows)
    return;

#pragma unroll
  for (int j = 0; j < ROWS + 2 * REACH; j++) {
    const int y = j < REACH ? max (top + j - REACH, REACH - 1 - top - j) : top + j - REACH;
    const int row = max (min (y, 2 * job.src_rows - 1 - y), 0);
    const Chunk chunk = *(const Chunk *) (column + (ptrdiff_t) row * job.src_stride);

#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      lines[j].word[0][w] = DEPTH == CUV_U8 ? chunk.word[w] << 8 : chunk.word[w];
      if constexpr (DEPTH == CUV_U8)
        lines[j].word[1][w] = chunk.word[w];
    }
  }

  if constexpr (PASSES != CUV_SQUARE_ONCE)
    sweep<DEPTH, STEP, SMALLEST == (PASSES == CUV_SQUARE_TWICE), ROWS + 2> (job, byte, lines);
  sweep<DEPTH, STEP, SMALLEST, ROWS> (job, byte, lines);

  if (lane == 0 || lane > WARP_CHUNKS || byte >= job.dst_bytes)
    return;
#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    Chunk result;

#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      result.word[w] = lines[j].word[0][w];
      if constexpr (DEPTH == CUV_U8)
        result.word[w] = interleave (result.word[w], lines[j].word[1][w]);
    }
    if (top + j < job.dst_rows)
      store_chunk (job, byte, top + j, result);
  }
}

template <CuvDepth DEPTH, int STEP>
void
launch_squares (CuvExecutor *executor, const CuvExtremumPass *pass, CuvSquarePasses passes)
{
  const Job job = job_of (pass);
  const Launch shape = { passes == CUV_SQUARE_ONCE ? "find 3x3 extrema" : "find 3x3 extrema twice",
    cover (job.dst_bytes, job.dst_rows, { WARP_CHUNKS * CHUNK, BLOCK_WARPS * ROWS }),
    { WARP, BLOCK_WARPS } };

  dispatch<CUV_SQUARE_ONCE, CUV_SQUARE_TWICE, CUV_SQUARE_AFTER_OPPOSITE> (
      passes, [&] (auto choice) {
        constexpr CuvSquarePasses PASSES = decltype (choice)::value;

        launch_with_passengers (executor, shape,
            pass->smallest ? extremum_of_squares<DEPTH, STEP, PASSES, true> :
                             extremum_of_squares<DEPTH, STEP, PASSES, false>,
            job);
      });
}

} // namespace

void
cuv_extremum_3x3_gpu (CuvExecutor *executor, const CuvExtremumPass *pass, CuvSquarePasses passes)
{
  if (pass->src.type.depth == CUV_F32)
    launch_squares<CUV_F32, 4> (executor, pass, passes);
  else if (pass->src.type.depth == CUV_U16)
    launch_squares<CUV_U16, 2> (executor, pass, passes);
  else
    dispatch<1, 2, 3, 4> (pass->src.slots, [&] (auto slots) {
      launch_squares<CUV_U8, decltype (slots)::value> (executor, pass, passes);
    });
}
