#include "kernels/color/float_rows.h"

#include "kernels/color/convert.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"

#include <string.h>

CUV_INLINE uint32_t
to_byte (float value)
{
  return cuv_round_within (value, 0, UINT8_MAX);
}

CUV_INLINE void
set (CuvSampleType type, uint8_t *row, int i, float value)
{
  if (type.depth == CUV_F32)
    ((float *) row)[i] = value;
  else
    cuv_sample_set_integer (type, row, i, cuv_round_within (value, 0, cuv_sample_highest (type)));
}

/* Inlined with all but the rows constant, it is a loop that vectorises. */
CUV_INLINE void
move (bool writes, CuvSampleType type, int slots, int width, uint8_t *restrict row,
    float *restrict a, float *restrict b, float *restrict c, float *restrict d)
{
  /* Four bytes as one word need no shuffles. */
  const bool words = type.depth == CUV_U8 && slots == 4;

  for (int x = 0; words && x < width; x++) {
    uint32_t word;

    if (writes) {
      word = to_byte (a[x]) | to_byte (b[x]) << 8 | to_byte (c[x]) << 16 | to_byte (d[x]) << 24;
      memcpy (row + 4 * x, &word, sizeof word);
    } else {
      memcpy (&word, row + 4 * x, sizeof word);
      a[x] = (float) (int32_t) (word & 0xff);
      b[x] = (float) (int32_t) (word >> 8 & 0xff);
      c[x] = (float) (int32_t) (word >> 16 & 0xff);
      d[x] = (float) (int32_t) (word >> 24);
    }
  }
  for (int x = 0; !words && x < width; x++) {
    for (int slot = 0; slot < slots; slot++) {
      float *value = slot == 0 ? a + x : slot == 1 ? b + x : slot == 2 ? c + x : d + x;

      if (writes)
        set (type, row, x * slots + slot, *value);
      else
        *value = cuv_sample_get_float (type, row, x * slots + slot);
    }
  }
}

CUV_INLINE void
move_depth (bool writes, CuvDepth depth, const CuvFloatRows *rows, const CuvPlane *plane, int y)
{
  const CuvSampleType type = { depth, plane->type.bits, plane->type.shift, false };
  uint8_t *row = cuv_plane_row (plane, y);
  float *of[CUV_MAX_INTERLEAVED] = { 0 };

  for (int slot = 0; slot < plane->slots; slot++)
    of[slot] = rows->of[cuv_color_row (plane, slot)];
  if (plane->slots == 1)
    move (writes, type, 1, plane->width, row, of[0], NULL, NULL, NULL);
  else if (plane->slots == 2)
    move (writes, type, 2, plane->width, row, of[0], of[1], NULL, NULL);
  else if (plane->slots == 3)
    move (writes, type, 3, plane->width, row, of[0], of[1], of[2], NULL);
  else if (plane->slots == 4)
    move (writes, type, 4, plane->width, row, of[0], of[1], of[2], of[3]);
}

static void
write_signed (const CuvFloatRows *rows, const CuvPlane *plane, int y)
{
  for (int i = 0; i < plane->width * plane->slots; i++)
    cuv_sample_set (plane->type, cuv_plane_row (plane, y), i,
        rows->of[cuv_color_row (plane, i % plane->slots)][i / plane->slots]);
}

CUV_INLINE void
move_any (bool writes, const CuvFloatRows *rows, const CuvPlane *plane, int y)
{
  if (plane->type.depth == CUV_U8)
    move_depth (writes, CUV_U8, rows, plane, y);
  else if (plane->type.depth == CUV_U16)
    move_depth (writes, CUV_U16, rows, plane, y);
  else if (plane->type.depth == CUV_F32 || !writes)
    move_depth (writes, CUV_F32, rows, plane, y);
  else
    write_signed (rows, plane, y);
}

CUV_VECTORIZED void
cuv_float_rows_read (const CuvFloatRows *rows, const CuvPlane *plane, int y)
{
  move_any (false, rows, plane, y);
}

CUV_VECTORIZED void
cuv_float_rows_write (const CuvFloatRows *rows, const CuvPlane *plane, int y)
{
  move_any (true, rows, plane, y);
}

CUV_VECTORIZED void
cuv_float_row_blend (float *restrict row, const float *restrict other, float share, int width)
{
  for (int x = 0; x < width; x++)
    row[x] += share * (other[x] - row[x]);
}

CUV_VECTORIZED void
cuv_float_row_upsample (
    float *restrict pixels, float *restrict samples, int count, CuvGrid grid, bool nearest)
{
  const float before = (float) cuv_upsample_quarters (grid, false, nearest) / 4,
              after = (float) cuv_upsample_quarters (grid, true, nearest) / 4;

  samples[-1] = samples[0];
  samples[count] = samples[count - 1];
  for (int i = 0; i < count; i++) {
    pixels[2 * i] = samples[i] + before * (samples[i - 1] - samples[i]);
    pixels[2 * i + 1] = samples[i] + after * (samples[i + 1] - samples[i]);
  }
}
