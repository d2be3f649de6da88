/* A thread takes 16 bytes of each of two rows, with the instructions for four bytes in a word.
 * Memory bounds it. */
#include "kernels/core/passengers.cuh"
#include "kernels/point/frame.cuh"
#include "kernels/point/wordwise.h"

using namespace point;

namespace {

constexpr int ROWS = 2, WORDS = 4;

template <CuvSampleOp OPERATION>
__device__ uint32_t
operate (uint32_t a, uint32_t b)
{
  switch (OPERATION) {
  case CUV_OP_ADD:
    return __vaddus4 (a, b);
  case CUV_OP_SUBTRACT:
    return __vsubus4 (a, b);
  case CUV_OP_ABSDIFF:
    return __vabsdiffu4 (a, b);
  case CUV_OP_MIN:
    return __vminu4 (a, b);
  case CUV_OP_MAX:
    return __vmaxu4 (a, b);
  case CUV_OP_GT:
    return __vcmpgtu4 (a, b);
  case CUV_OP_GE:
    return __vcmpgeu4 (a, b);
  case CUV_OP_LT:
    return __vcmpltu4 (a, b);
  case CUV_OP_LE:
    return __vcmpleu4 (a, b);
  case CUV_OP_EQ:
    return __vcmpeq4 (a, b);
  case CUV_OP_NE:
    return __vcmpne4 (a, b);
  case CUV_OP_AND:
    return a & b;
  case CUV_OP_OR:
    return a | b;
  case CUV_OP_XOR:
    return a ^ b;
  default:
    return b;
  }
}

/* Threads follow each other from the end of a row into the next, so that no block is half idle. */
template <CuvSampleOp OPERATION>
__global__ void __launch_bounds__ (2 * THREADS)
    operate_on_words (const __grid_constant__ CuvWordwiseJob job, unsigned across,
        const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  const int x = (unsigned) thread_x () % across, top = (unsigned) thread_x () / across * ROWS;
  const int phase = job.src.slots == 3 ? x % 3 * WORDS : 0;
  Quad<WORDS> a[ROWS], b[ROWS] = {};

  if (top >= job.src.height)
    return;

  load_groups (a, job.src, x, top);
  if (job.operand.data)
    load_groups (b, job.operand, x, top);

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      /* Only pixels of four slots keep one, so that pattern has no phase. */
      const uint32_t first = a[r].word[i], kept = job.kept[i];
      const uint32_t second = job.operand.data ? b[r].word[i] : job.values[phase + i];

      a[r].word[i] = (first & kept) | (operate<OPERATION> (first, second) & ~kept);
    }
    if (top + r < job.dst.height)
      ((Quad<WORDS> *) cuv_plane_row (&job.dst, top + r))[x] = a[r];
  }
}

} // namespace

void
cuv_wordwise_gpu (CuvExecutor *executor, const CuvWordwiseJob *job)
{
  const int across = cuv_ceil_div (cuv_plane_row_bytes (&job->src), sizeof (Quad<WORDS>));
  const Launch shape = { "operate on words",
    cover (across * cuv_ceil_div (job->src.height, ROWS), 1, 2 * THREADS), 2 * THREADS };

  dispatch<CUV_OP_ADD, CUV_OP_SUBTRACT, CUV_OP_ABSDIFF, CUV_OP_MIN, CUV_OP_MAX, CUV_OP_GT,
      CUV_OP_GE, CUV_OP_LT, CUV_OP_LE, CUV_OP_EQ, CUV_OP_NE, CUV_OP_AND, CUV_OP_OR, CUV_OP_XOR,
      CUV_OP_COPY> (job->operation, [&] (auto operation) {
    launch_with_passengers (
        executor, shape, operate_on_words<decltype (operation)::value>, *job, across);
  });
}
