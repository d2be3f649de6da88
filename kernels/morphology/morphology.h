/* Grey-scale morphology with flat structuring elements. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MORPH_MAX_SIZE = 511 };

typedef enum {
  CUV_MORPH_DILATE,
  CUV_MORPH_ERODE,
  CUV_MORPH_OPEN,
  CUV_MORPH_CLOSE,
  CUV_MORPH_GRADIENT,
  CUV_MORPH_TOPHAT,
  CUV_MORPH_BLACKHAT,
} CuvMorphOperation;

typedef enum { CUV_SHAPE_RECT, CUV_SHAPE_ELLIPSE, CUV_SHAPE_CROSS } CuvShape;

typedef struct {
  CuvMorphOperation operation;
  CuvShape shape;
  const double *cells; /* if set, the shape instead: rows in which non-zero belongs to it */
  int width, height;
  int anchor_x, anchor_y;
  int iterations;
  bool keep_alpha;
} CuvMorphParams;

/* Whether the result is a difference of two images. Only then may dst's samples be coded otherwise
 * than src's, as GRAY16 for P010. */
CUV_INLINE bool
cuv_morph_is_difference (CuvMorphOperation operation)
{
  return operation >= CUV_MORPH_GRADIENT;
}

/* As OpenCV's morphologyEx(), exactly, with pixels outside the frame ignored. A rectangle or cross
 * costs the logarithm of its sides, and any other shape the number of its rows' runs of cells. */
void cuv_morph (
    CuvExecutor *executor, const CuvMorphParams *params, const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
