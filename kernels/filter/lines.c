#include "kernels/filter/lines.h"

#include "kernels/core/row.h"
#include "kernels/core/sample.h"

#include <string.h>

/* The sums of a block fill half the vector registers. */
enum { VECTOR_BYTES = 32, BLOCK_VECTORS = 8, BLOCK_BYTES = BLOCK_VECTORS * VECTOR_BYTES };

size_t
cuv_line_size (CuvLineType type, int count)
{
  return cuv_round_up (count * (int) type, BLOCK_BYTES) + BLOCK_BYTES;
}

CUV_VECTORIZED static void
read_bytes (const uint8_t *restrict row, int count, float *restrict line)
{
  for (int i = 0; i < count; i++)
    line[i] = row[i];
}

/* Copies the pixel @from to @x, or the constant if that is -1. */
static void
fill_pixel (CuvLineType type, const CuvPlaneBorder *border, int slots, void *row, int x, int from)
{
  float *floats = row;
  double *doubles = row;

  for (int slot = 0; slot < slots; slot++) {
    if (type == CUV_LINE_FLOAT)
      floats[x * slots + slot] = from < 0 ? border->value[slot] : floats[from * slots + slot];
    else
      doubles[x * slots + slot] = from < 0 ? border->value[slot] : doubles[from * slots + slot];
  }
}

void
cuv_line_read (CuvLineType type, const CuvPlane *plane, const CuvPlaneBorder *border, int y,
    int before, int after, uint8_t *line)
{
  const int width = plane->width, slots = plane->slots;
  void *row = line + before * slots * (int) type;

  y = cuv_border_index (border->mode, y, plane->height);
  if (y >= 0 && type == CUV_LINE_FLOAT)
    read_bytes (cuv_plane_row (plane, y), width * slots, row);
  else if (y >= 0)
    cuv_row_read (plane, y, row);
  for (int x = 0; y < 0 && x < width; x++)
    fill_pixel (type, border, slots, row, x, -1);
  for (int x = -before; x < 0; x++)
    fill_pixel (type, border, slots, row, x, cuv_border_index (border->mode, x, width));
  for (int x = width; x < width + after; x++)
    fill_pixel (type, border, slots, row, x, cuv_border_index (border->mode, x, width));
}

/* Compilers keep an array of vectors in registers, but not one of numbers. */
#define DEFINE_WEIGH(name, Real) \
  CUV_VECTORIZED static void name ( \
      const CuvTap *taps, const CuvTap *end, int bytes, uint8_t *sums) \
  { \
    typedef Real Vector __attribute__ ((vector_size (VECTOR_BYTES), aligned (1), may_alias)); \
\
    for (int first = 0; first < bytes; first += BLOCK_BYTES) { \
      Vector block[BLOCK_VECTORS] = { 0 }; \
\
      for (const CuvTap *tap = taps; tap < end; tap++) \
        for (int v = 0; v < BLOCK_VECTORS; v++) \
          block[v] += (Real) tap->weight * ((const Vector *) (tap->line + first))[v]; \
      for (int v = 0; v < BLOCK_VECTORS; v++) \
        ((Vector *) (sums + first))[v] = block[v]; \
    } \
  }

DEFINE_WEIGH (weigh_floats, float)
DEFINE_WEIGH (weigh_doubles, double)

void
cuv_line_weigh (CuvLineType type, const CuvTap *taps, const CuvTap *end, int count, void *sums)
{
  (type == CUV_LINE_FLOAT ? weigh_floats : weigh_doubles) (taps, end, count * (int) type, sums);
}

CUV_VECTORIZED static void
write_floats (CuvSampleType type, const float *restrict line, int count, uint8_t *restrict row)
{
  if (type.depth == CUV_U8) {
    for (int i = 0; i < count; i++)
      row[i] = (uint8_t) cuv_round_within (line[i], 0, UINT8_MAX);
  } else if (type.depth == CUV_S16) {
    for (int i = 0; i < count; i++)
      ((int16_t *) row)[i] = (int16_t) cuv_round_within (line[i], INT16_MIN, INT16_MAX);
  } else if (type.depth == CUV_F32) {
    memcpy (row, line, sizeof (float) * count);
  } else {
    for (int i = 0; i < count; i++)
      cuv_sample_set (type, row, i, line[i]);
  }
}

void
cuv_line_write (CuvLineType type, const CuvPlane *plane, int y, const void *line)
{
  if (type == CUV_LINE_FLOAT)
    write_floats (plane->type, line, plane->width * plane->slots, cuv_plane_row (plane, y));
  else
    cuv_row_write (plane, y, line);
}
