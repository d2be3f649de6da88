/* Lays the rows of float_rows.h out in the scratch memory of a band. */
#pragma once

#include "kernels/color/float_rows.h"
#include "kernels/core/bands.h"

/* Rows start on cache lines, and have one to spare at either end. */
enum { CUV_FLOATS_IN_LINE = CUV_BAND_ALIGNMENT / sizeof (float) };

static inline size_t
cuv_band_rows_pitch (int width)
{
  return cuv_round_up (width, CUV_FLOATS_IN_LINE) + 2 * CUV_FLOATS_IN_LINE;
}

/* The bytes that one CuvFloatRows of @width takes. */
static inline size_t
cuv_band_rows_size (int width)
{
  return sizeof (float[4]) * cuv_band_rows_pitch (width);
}

/* Set number @index of several CuvFloatRows of @width, which lie one after the other. */
static inline CuvFloatRows
cuv_band_rows (const CuvBand *band, int width, int index)
{
  const size_t pitch = cuv_band_rows_pitch (width);
  float *first = (float *) band->scratch + 4 * pitch * index + CUV_FLOATS_IN_LINE;

  return (CuvFloatRows){ { first, first + pitch, first + 2 * pitch, first + 3 * pitch } };
}
