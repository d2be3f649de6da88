#include "kernels/filter/extremum.h"

#include "kernels/core/row.h"
#include "kernels/core/sample.h"

#include <string.h>

#define DEFINE_MERGE(name, Sample) \
  CUV_VECTORIZED static void name ( \
      void *restrict best_row, const void *restrict row, int count, bool smallest) \
  { \
    typedef Sample Type; \
    Type *best = best_row; \
    const Type *other = row; \
\
    for (int i = 0; smallest && i < count; i++) \
      best[i] = other[i] < best[i] ? other[i] : best[i]; \
    for (int i = 0; !smallest && i < count; i++) \
      best[i] = other[i] > best[i] ? other[i] : best[i]; \
  }

DEFINE_MERGE (merge_u8, uint8_t)
DEFINE_MERGE (merge_u16, uint16_t)
DEFINE_MERGE (merge_s16, int16_t)
DEFINE_MERGE (merge_s32, int32_t)
DEFINE_MERGE (merge_f32, float)

static void
merge (CuvDepth depth, void *best, const void *row, int count, bool smallest)
{
  switch (depth) {
  case CUV_U8:
    merge_u8 (best, row, count, smallest);
    break;
  case CUV_U16:
    merge_u16 (best, row, count, smallest);
    break;
  case CUV_S16:
    merge_s16 (best, row, count, smallest);
    break;
  case CUV_S32:
    merge_s32 (best, row, count, smallest);
    break;
  default:
    merge_f32 (best, row, count, smallest);
  }
}

void
cuv_extremum_fill_neutral (CuvSampleType type, bool smallest, uint8_t *row, int count)
{
  const int size = cuv_depth_size (type.depth), bytes = count * size;

  cuv_sample_set (type, row, 0, smallest ? INFINITY : -INFINITY);
  for (int done = size; done < bytes; done *= 2)
    memcpy (row + done, row, cuv_min (done, bytes - done));
}

static void
extremum_row_cpu (const CuvExtremumPass *pass, int y)
{
  const CuvPlane *src = &pass->src, *dst = &pass->dst;
  uint8_t *out = cuv_plane_row (dst, y);

  if (!pass->accumulate)
    cuv_extremum_fill_neutral (dst->type, pass->smallest, out, dst->width * dst->slots);

  for (const CuvOffset *tap = pass->taps; tap < pass->taps + pass->n_taps; tap++) {
    const int first = cuv_max (0, -tap->x), end = cuv_min (dst->width, src->width - tap->x);

    if (y + tap->y >= 0 && y + tap->y < src->height && first < end)
      merge (dst->type.depth, out + first * dst->step,
          cuv_plane_row (src, y + tap->y) + (first + tap->x) * src->step,
          (end - first) * dst->slots, pass->smallest);
  }

  if (pass->alpha_slot >= 0) {
    const CuvSampleType type = dst->type;
    const uint8_t *original = cuv_plane_row (&pass->original, y);

    for (int i = pass->alpha_slot, end = dst->width * dst->slots; i < end; i += CUV_MAX_INTERLEAVED)
      cuv_sample_set_integer (type, out, i, cuv_sample_get_integer (type, original, i));
  }
}

void
cuv_extremum (CuvExecutor *executor, const CuvExtremumPass *pass)
{
  if (cuv_executor_failure (executor))
    return;

  if (executor->on_gpu) {
    cuv_extremum_gpu (executor, pass);
  } else {
    for (int y = 0; y < pass->dst.height; y++)
      extremum_row_cpu (pass, y);
  }
}
