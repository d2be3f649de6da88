/* The largest or smallest sample under a shape: the passes that morphology is made of. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_EXTREMUM_MAX_TAPS = 64, CUV_EXTREMUM_MAX_BOXES = 64 };

typedef struct {
  int16_t x, y;
} CuvOffset;

/* dst(x, y) becomes the extremum of src at some offsets from (x, y). Places outside src, and NaN,
 * are ignored. Where nothing is left, dst is the far end of the type's range. */
typedef struct {
  CuvPlane src, dst; /* of one type, and any two sizes */
  bool smallest;
  bool accumulate;   /* what dst holds counts too */
  CuvPlane original; /* where the samples of alpha_slot come from instead */
  int alpha_slot;    /* or -1 */
} CuvExtremumPass;

/* For offsets that may lie far apart. Each costs a read of the plane. */
void cuv_extremum_of_taps (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvOffset *taps, int n_taps);

/* For all offsets within @boxes, none of which is narrower or lower than the one before. A box
 * costs the logarithm of how much larger it is. Together they span no more than the size below. */
void cuv_extremum_of_boxes (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvRect *boxes, int n_boxes);

/* The most columns that the boxes may span along with @rows, which may be 0. */
int cuv_extremum_most_columns (const CuvPlane *plane, int rows);

enum { CUV_EXTREMUM_MOST_ROWS = 256 }; /* with one column */

/* The 3×3 square of 8-bit samples, faster than as a box. */
void cuv_extremum_3x3_gpu (CuvExecutor *executor, const CuvExtremumPass *pass);

/* Private to the operation. */

enum {
  CUV_CHUNK = 16, /* bytes */
  CUV_TILE_CHUNKS = 2048,
  CUV_MAX_TILE_STEPS = 3 * CUV_EXTREMUM_MAX_BOXES + 24, /* and the doublings of both sides */
};

/* A tile of input is one flat array, in which a shift on either axis is a number of bytes. A step
 * either widens the tile's own extrema by their shifted copy, or takes that copy into the result.
 * What wraps around from the next row lands in the margins, which are not stored. */
typedef struct {
  uint16_t shift;
  bool take;
} CuvTileStep;

/* Widths are in chunks. */
typedef struct {
  int left, top;     /* of the input, from the corner of the output */
  int pitch, rows;   /* of the input */
  int width, height; /* of the output */
  int n_steps;
  CuvTileStep steps[CUV_MAX_TILE_STEPS];
} CuvTilePlan;

void cuv_extremum_of_taps_gpu (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvOffset *taps, int n_taps);
void cuv_extremum_of_tiles_gpu (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvTilePlan *plan);

/* A row of samples that lose against any other. */
void cuv_extremum_fill_neutral (CuvSampleType type, bool smallest, uint8_t *row, int count);

CUV_END_DECLS
