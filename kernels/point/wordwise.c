#include "kernels/point/wordwise.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <string.h>

bool
cuv_wordwise_serves (const CuvArithmeticJob *job)
{
  const CuvSampleOp operation = job->operation;

  if (operation >= CUV_OP_AND)
    return true;
  for (int slot = 0; slot < job->src.slots; slot++)
    if (job->values[slot] != rint (job->values[slot]) || job->values[slot] < 0 ||
        job->values[slot] > UINT8_MAX)
      return false;
  return job->src.type.depth == CUV_U8 && job->dst.type.depth == CUV_U8 && job->scale == 1 &&
      operation != CUV_OP_MULTIPLY && operation != CUV_OP_DIVIDE && operation <= CUV_OP_NE;
}

CUV_INLINE uint8_t
operate_on_bytes (CuvSampleOp operation, uint8_t a, uint8_t b)
{
  const uint8_t less = a < b ? a : b, more = a < b ? b : a, room = UINT8_MAX - a;

  switch (operation) {
  case CUV_OP_ADD:
    return a + (room < b ? room : b);
  case CUV_OP_SUBTRACT:
    return more - b;
  case CUV_OP_ABSDIFF:
    return more - less;
  case CUV_OP_MIN:
    return less;
  case CUV_OP_MAX:
    return more;
  case CUV_OP_GT:
    return -(a > b);
  case CUV_OP_GE:
    return -(a >= b);
  case CUV_OP_LT:
    return -(a < b);
  case CUV_OP_LE:
    return -(a <= b);
  case CUV_OP_EQ:
    return -(a == b);
  case CUV_OP_NE:
    return -(a != b);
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

/* Unrolled, each inner loop is free of the switch on the operation. */
CUV_VECTORIZED static void
operate_on_row (CuvSampleOp wanted, const uint8_t *restrict a, const uint8_t *restrict b,
    const uint8_t *restrict kept, uint8_t *restrict results, int count)
{
#pragma GCC unroll 32
  for (int operation = 0; operation <= CUV_OP_COPY; operation++)
    if (operation == (int) wanted)
      for (int i = 0; i < count; i++)
        results[i] = (a[i] & kept[i]) | (operate_on_bytes (operation, a[i], b[i]) & ~kept[i]);
}

/* Scratch memory holds two rows of this many bytes, which repeat the job's `values` and `kept`. */
static int
pattern_row_bytes (const CuvWordwiseJob *job)
{
  return cuv_round_up (cuv_plane_row_bytes (&job->src), CUV_PATTERN_BYTES);
}

static void
repeat_patterns (const void *data, void *scratch)
{
  const CuvWordwiseJob *job = data;
  const int room = pattern_row_bytes (job);
  uint8_t *values = scratch, *kept = values + room;

  for (int i = 0; i < room; i += CUV_PATTERN_BYTES) {
    memcpy (values + i, job->values, CUV_PATTERN_BYTES);
    memcpy (kept + i, job->kept, CUV_PATTERN_BYTES);
  }
}

static void
wordwise_band (const void *data, const CuvBand *band)
{
  const CuvWordwiseJob *job = data;
  const uint8_t *values = band->scratch, *kept = values + pattern_row_bytes (job);

  for (int y = band->first; y < band->end; y++)
    operate_on_row (job->operation, cuv_plane_row (&job->src, y),
        job->operand.data ? cuv_plane_row (&job->operand, y) : values, kept,
        cuv_plane_row (&job->dst, y), cuv_plane_row_bytes (&job->src));
}

static void
wordwise_cpu (CuvExecutor *executor, const CuvWordwiseJob *job)
{
  const int room = pattern_row_bytes (job);

  cuv_bands_run (executor,
      &(CuvBands){ wordwise_band, job, job->src.height, room, .scratch_size = 2 * (size_t) room,
          .prepare = repeat_patterns });
}

void
cuv_wordwise (CuvExecutor *executor, const CuvArithmeticJob *job)
{
  const CuvSampleType type = job->src.type;
  const int size = cuv_depth_size (type.depth), slots = job->src.slots;
  CuvWordwiseJob words = { .operation = job->operation, job->src, job->operand, job->dst };
  union {
    uint8_t u8[sizeof (double)];
    uint16_t u16;
    int32_t s32;
    float f32;
  } sample;

  for (int i = 0; i < CUV_PATTERN_BYTES / size; i++) {
    if (job->operation != CUV_OP_NOT)
      cuv_sample_set (type, sample.u8, 0, job->values[i % slots]);
    else if (type.depth == CUV_U16)
      sample.u16 = (uint16_t) (cuv_sample_highest (type) << type.shift);
    else
      sample.s32 = -1;
    memcpy ((uint8_t *) words.values + i * size, sample.u8, size);
    memset ((uint8_t *) words.kept + i * size, i % slots == job->kept_slot ? UINT8_MAX : 0, size);
  }
  if (job->operation == CUV_OP_NOT) {
    words.operation = CUV_OP_XOR;
    words.operand.data = NULL;
  }

  if (executor->on_gpu)
    cuv_wordwise_gpu (executor, &words);
  else
    wordwise_cpu (executor, &words);
}
