/* The largest or smallest sample under a shape: the passes that morphology is made of. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_EXTREMUM_MAX_TAPS = 64, CUV_EXTREMUM_MAX_BOXES = 64 };

typedef struct {
  int16_t x, y;
} CuvOffset;

/* dst(x, y) becomes the extremum of src at a set of offsets from (x, y). Positions outside src, and
 * NaN, are ignored. If no sample is left, dst gets the type's lowest value for a maximum, or its
 * highest for a minimum. */
typedef struct {
  CuvPlane src, dst; /* of one type, and any two sizes */
  bool smallest;     /* take the minimum; by default, the maximum */
  bool accumulate;   /* include the value that dst already holds */
  CuvPlane original; /* alpha is copied from this plane, not filtered */
  int alpha_slot;    /* the slot to copy from `original`, or -1 for none */
} CuvExtremumPass;

/* Runs @pass over the offsets in @taps, which may lie far apart. Each costs a read of the plane. */
void cuv_extremum_of_taps (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvOffset *taps, int n_taps);

/* Runs @pass over all offsets within @boxes. Each box must be at least as wide and as high as the
 * box before it, and costs the logarithm of how much larger it is. Together the boxes must fit
 * within cuv_extremum_most_columns(). */
void cuv_extremum_of_boxes (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvRect *boxes, int n_boxes);

/* The most columns that the boxes may span if they span @rows rows. The result may be 0. */
int cuv_extremum_most_columns (const CuvPlane *plane, int rows);

enum { CUV_EXTREMUM_MOST_ROWS = 256 }; /* the most rows that the boxes may span */

typedef enum {
  CUV_SQUARE_ONCE,
  CUV_SQUARE_TWICE,          /* which makes the 5×5 square */
  CUV_SQUARE_AFTER_OPPOSITE, /* a pass for the other extremum comes first: an opening or closing */
} CuvSquarePasses;

/* The 3×3 square, faster than as a box. It takes 8-bit samples, or one channel of u16 or f32, and
 * does not accumulate. */
void cuv_extremum_3x3_gpu (
    CuvExecutor *executor, const CuvExtremumPass *pass, CuvSquarePasses passes);

/* Private to the operation. */

enum {
  CUV_CHUNK = 16, /* bytes */
  CUV_TILE_CHUNKS = 2048,
  CUV_MAX_TILE_STEPS = 3 * CUV_EXTREMUM_MAX_BOXES + 24, /* and the doublings of both sides */
};

/* A tile of input is one flat array, so a shift along either axis is a number of bytes. Each step
 * reads the tile shifted by `shift`. With `take`, it merges that shifted copy into the result.
 * Otherwise it merges the copy into the tile itself, which widens the window that each sample
 * covers. Samples that wrap around from the next row land in the margins, which are not stored. */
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

/* Fills @row with the value that never wins: the highest if @smallest, and otherwise the lowest. */
void cuv_extremum_fill_neutral (CuvSampleType type, bool smallest, uint8_t *row, int count);

CUV_END_DECLS
