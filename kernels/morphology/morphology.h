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
  /* A shape of the caller's own, or NULL to use `shape`. It has `height` rows of `width` numbers,
   * and the cells that are not 0 belong to it. */
  const double *cells;
  int width, height;      /* of the shape, up to CUV_MORPH_MAX_SIZE */
  int anchor_x, anchor_y; /* the cell of the shape that lies on the pixel */
  int iterations;         /* how often each dilation or erosion is applied */
  bool keep_alpha;        /* copy alpha; by default it is filtered too */
} CuvMorphParams;

/* Whether the result is a difference of two images. Only then may dst store its samples differently
 * from src, such as GRAY16 for P010. */
CUV_INLINE bool
cuv_morph_is_difference (CuvMorphOperation operation)
{
  return operation >= CUV_MORPH_GRADIENT;
}

/* Gives exactly what OpenCV's morphologyEx() does, with pixels outside the frame ignored. The cost
 * of a rectangle or cross grows with the logarithm of its sides. The cost of any other shape grows
 * with its number of horizontal runs of cells. */
void cuv_morph (
    CuvExecutor *executor, const CuvMorphParams *params, const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
