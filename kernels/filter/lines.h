/* Lines: rows of floats or doubles, which the CPU paths of linear filters weigh and add. */
#pragma once

#include "kernels/core/border.h"

/* Floats halve the work, and serve 8-bit samples only. */
typedef enum { CUV_LINE_FLOAT = sizeof (float), CUV_LINE_DOUBLE = sizeof (double) } CuvLineType;

typedef struct {
  const uint8_t *line;
  double weight;
} CuvTap;

/* The bytes to allocate for a line of @count samples. Lines are weighed in whole blocks, so this
 * includes a spare block. */
size_t cuv_line_size (CuvLineType type, int count);

/* Reads row @y into @line, with @before and @after pixels of border at its ends. The row may lie
 * outside the plane. */
void cuv_line_read (CuvLineType type, const CuvPlane *plane, const CuvPlaneBorder *border, int y,
    int before, int after, uint8_t *line);

/* sums[i] = Σ weight × line[i], over the taps before @end */
void cuv_line_weigh (
    CuvLineType type, const CuvTap *taps, const CuvTap *end, int count, void *sums);

void cuv_line_write (CuvLineType type, const CuvPlane *plane, int y, const void *line);
