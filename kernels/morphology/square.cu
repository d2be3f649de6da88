/* One or two passes of the 3×3 square, all in registers. A thread makes a chunk of each of a few
 * rows, and issues all its loads before it uses the first. Memory bandwidth bounds one pass, and
 * the comparisons come close to it with two.
 *
 * Rows past the edge mirror the frame. That changes no extremum, and the first pass's result is
 * then mirrored too. Columns past the edge are made neutral in each pass. */
#include "kernels/morphology/chunk.cuh"

using namespace chunk;

namespace {

constexpr int ROWS = 4; /* that a thread makes */
constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;

/* The words that a thread holds of a row: its chunk, and a margin on each side. Bytes are held
 * twice, as they are and shifted up, so that each is the upper byte of a 16-bit number. */
template <CuvDepth DEPTH, int MARGIN> struct Line {
  static constexpr int LENGTH = WORDS + 2 * MARGIN, COPIES = DEPTH == CUV_U8 ? 2 : 1;
  uint32_t word[COPIES][LENGTH];

  /* What lines up with word @w of @copy, @bytes further on. Past the margins it is meaningless. */
  __device__ uint32_t shifted (int copy, int w, int bytes) const
  {
    const int byte = 4 * w + copy + bytes;
    auto at = [&] (int index) {
      return word[byte & (COPIES - 1)][cuv_clamp (index, 0, LENGTH - 1)];
    };

    return byte & 2 ? __byte_perm (at (byte >> 2), at ((byte >> 2) + 1), 0x5432) : at (byte >> 2);
  }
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

/* Makes the first COUNT of @lines the extrema around the line after each. @first is the place of
 * their first byte in the row. */
template <CuvDepth DEPTH, int STEP, bool SMALLEST, int COUNT, class Line>
__device__ void
sweep (const Job &job, int first, Line *lines)
{
  const uint32_t neutral = DEPTH == CUV_F32 ? __float_as_uint (SMALLEST ? INFINITY : -INFINITY) :
      SMALLEST                              ? ~0u :
                                              0;
  auto each_word = [] (auto body) {
#pragma unroll
    for (int copy = 0; copy < Line::COPIES; copy++)
#pragma unroll
      for (int w = 0; w < Line::LENGTH; w++)
        body (copy, w);
  };

#pragma unroll
  for (int j = 0; j < COUNT; j++) {
    each_word ([&] (int copy, int w) {
      uint32_t &word = lines[j].word[copy][w];

      word = pick<DEPTH, SMALLEST> (word, lines[j + 1].word[copy][w], lines[j + 2].word[copy][w]);
      /* Three NaNs count as no sample. */
      if constexpr (DEPTH == CUV_F32)
        word = chunk::pick<DEPTH, SMALLEST> (word, neutral);
    });
  }

  if (first < 0 || first + 4 * Line::LENGTH > job.src_bytes) {
    each_word ([&] (int copy, int w) {
      const int byte = first + 4 * w;
      const uint32_t inside =
          byte < 0 ? 0 : __funnelshift_lc (~0u, 0, 8 * max (job.src_bytes - byte, 0));

#pragma unroll
      for (int j = 0; j < COUNT; j++)
        lines[j].word[copy][w] =
            select_bits (inside << 8 * (Line::COPIES - 1 - copy), lines[j].word[copy][w], neutral);
    });
  }

#pragma unroll
  for (int j = 0; j < COUNT; j++) {
    const Line line = lines[j];

    each_word ([&] (int copy, int w) {
      lines[j].word[copy][w] = pick<DEPTH, SMALLEST> (
          line.shifted (copy, w, -STEP), line.word[copy][w], line.shifted (copy, w, STEP));
    });
  }
}

/* STEP is the bytes of a pixel. The last pass takes the minimum if SMALLEST. */
template <CuvDepth DEPTH, int STEP, CuvSquarePasses PASSES, bool SMALLEST>
__global__ void
__launch_bounds__ (BLOCK_THREADS) extremum_of_squares (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int REACH = PASSES == CUV_SQUARE_ONCE ? 1 : 2, MARGIN = (REACH * STEP + 3) / 4;
  struct alignas (4 * MARGIN) Margin {
    uint32_t word[MARGIN];
  };
  const int byte = CHUNK * thread_x (), top = ROWS * thread_y ();
  Line<DEPTH, MARGIN> lines[ROWS + 2 * REACH];

  if (byte >= job.dst_bytes || top >= job.dst_rows)
    return;

  /* A margin that lies outside the row is read from the chunk instead. */
  const int left = byte > 0 ? -(int) sizeof (Margin) : 0,
            right = byte + CHUNK < job.src_bytes ? CHUNK : 0;
#pragma unroll
  for (int j = 0; j < ROWS + 2 * REACH; j++) {
    const int y = j < REACH ? max (top + j - REACH, REACH - 1 - top - j) : top + j - REACH;
    const int row = max (min (y, 2 * job.src_rows - 1 - y), 0);
    const uint8_t *at = job.src + (ptrdiff_t) row * job.src_stride + byte;
    const Chunk chunk = *(const Chunk *) at;
    const Margin before = *(const Margin *) (at + left), after = *(const Margin *) (at + right);

#pragma unroll
    for (int w = 0; w < WORDS + 2 * MARGIN; w++) {
      const uint32_t word = w < MARGIN ? before.word[w] :
          w < MARGIN + WORDS           ? chunk.word[w - MARGIN] :
                                         after.word[w - MARGIN - WORDS];

      lines[j].word[0][w] = DEPTH == CUV_U8 ? word << 8 : word;
      if constexpr (DEPTH == CUV_U8)
        lines[j].word[1][w] = word;
    }
  }

  if constexpr (PASSES != CUV_SQUARE_ONCE)
    sweep<DEPTH, STEP, SMALLEST == (PASSES == CUV_SQUARE_TWICE), ROWS + 2> (
        job, byte - 4 * MARGIN, lines);
  sweep<DEPTH, STEP, SMALLEST, ROWS> (job, byte - 4 * MARGIN, lines);

#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    Chunk result;

#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      result.word[w] = lines[j].word[0][MARGIN + w];
      if constexpr (DEPTH == CUV_U8)
        result.word[w] = interleave (result.word[w], lines[j].word[1][MARGIN + w]);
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
    cover (job.dst_bytes, job.dst_rows, { WARP * CHUNK, BLOCK_WARPS * ROWS }),
    { WARP, BLOCK_WARPS } };

  dispatch<CUV_SQUARE_ONCE, CUV_SQUARE_TWICE, CUV_SQUARE_AFTER_OPPOSITE> (
      passes, [&] (auto choice) {
        constexpr CuvSquarePasses PASSES = decltype (choice)::value;

        launch (executor, shape,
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
