/* A row of each channel as floats, which is how the CPU converts every layout with one loop. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

/* Rows are indexed by cuv_color_row(), and have room for a sample beyond either end. */
typedef struct {
  float *of[4];
} CuvFloatRows;

/* @plane is of u8, u16 or f32. */
void cuv_float_rows_read (const CuvFloatRows *rows, const CuvPlane *plane, int y);

/* Rounds and saturates. @plane may also be of s16 or s32. */
void cuv_float_rows_write (const CuvFloatRows *rows, const CuvPlane *plane, int y);

/* Moves each sample of @row towards that of @other, by @share of the way. */
void cuv_float_row_blend (float *restrict row, const float *restrict other, float share, int width);

/* Makes two @pixels of each of @count chroma @samples, which lie on @grid. It overwrites the sample
 * beyond either end of @samples. */
void cuv_float_row_upsample (
    float *restrict pixels, float *restrict samples, int count, CuvGrid grid, bool nearest);
