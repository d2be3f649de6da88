/* Painting outlines, and filled boxes with text in them, straight onto a frame. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* The pixels from `left` and `top` up to, but not including, `right` and `bottom`. */
typedef struct __attribute__ ((aligned (8))) {
  int16_t left, top, right, bottom;
} CuvEdges;

/* A code value for each channel. The fourth also goes into a padding slot. For a frame of f32,
 * 65535 stands for 1. */
typedef struct __attribute__ ((aligned (8))) {
  uint16_t code[4];
} CuvPaint;

/* The head of a glyph's picture in an atlas, at a multiple of 4 bytes. Its rows follow, each of
 * cuv_glyph_pitch() bytes, and then CUV_GLYPH_MARGIN more zeros. A row is CUV_GLYPH_MARGIN zeros,
 * then how much of each pixel the glyph covers, up to 255, and then zeros. */
typedef struct __attribute__ ((aligned (4))) {
  uint16_t width, height;
} CuvGlyph;

enum { CUV_GLYPH_MARGIN = 4 };

CUV_INLINE int
cuv_glyph_pitch (CuvGlyph glyph)
{
  return CUV_GLYPH_MARGIN + ((glyph.width + 3) & ~3);
}

CUV_INLINE int
cuv_glyph_bytes (CuvGlyph glyph)
{
  return (int) sizeof glyph + glyph.height * cuv_glyph_pitch (glyph) + CUV_GLYPH_MARGIN;
}

typedef struct __attribute__ ((aligned (8))) {
  int16_t x, y;   /* of the picture's top left corner in the frame, which may be outside it */
  uint32_t glyph; /* where its CuvGlyph is in the atlas */
} CuvLetter;

/* A box with a hole in it, or with letters in it. */
typedef struct {
  CuvEdges bounds; /* within the frame. Letters are cut off here. */
  CuvEdges hole;   /* within the bounds, or zeros */
  CuvPaint paint, ink;
  int first_letter, n_letters;
} CuvShape;

typedef struct {
  const CuvShape *shapes; /* on the host, the lowest first */
  int n_shapes;
  const CuvLetter *letters; /* on the host */
  int n_letters;
  const uint8_t *atlas; /* where the executor computes */

  /* The frame's even and odd rows are two fields, each with chroma rows of its own. */
  bool interlaced;
} CuvDrawing;

/* Paints each shape in turn onto @frame, which is grey, RGB or YUV of u8, u16 or f32. A pixel of a
 * shape is replaced by a mix of paint and ink, by the sum of what the letters cover of it. A
 * subsampled sample is the mean of its pixels as in cuv_convert(), in which a pixel beside the
 * shape counts with the sample's old value. All of this is in integers, so both backends give the
 * same bytes. */
void cuv_draw (CuvExecutor *executor, const CuvDrawing *drawing, const CuvImage *frame);

/* Private to the operation. */

/* The frame or one field of it. Shapes and letters are placed in the whole frame. */
typedef struct {
  const CuvShape *shapes;
  const CuvLetter *letters;
  const uint8_t *atlas;
  int n_shapes;

  CuvPlane planes[4]; /* those of full size */
  int n_planes;
  CuvPlane chroma[2]; /* views of U and V if they are subsampled, or zeros */

  /* Row y of the planes is row (y << field_shift) + parity of the frame. */
  int field_shift, parity;

  /* The quarters that chroma sample i gives to the pixels 2i - 1, 2i and 2i + 1. Where rows are not
   * subsampled, the middle one is for row i. */
  int across[3], down[3];

  CuvRect area;  /* holds all that changes */
  double pixels; /* of all shapes together */
} CuvDrawJob;

enum { CUV_DRAW_WHOLE = 16 }; /* the weights of a chroma sample's pixels add up to this */

/* The first of the job's rows that is not above row @y of the frame. */
CUV_INLINE int
cuv_draw_row (const CuvDrawJob *job, int y)
{
  return (y - job->parity + job->field_shift) >> job->field_shift;
}

CUV_INLINE uint32_t
cuv_draw_mix (uint32_t paint, uint32_t ink, uint32_t covered)
{
  return (255 * paint + 127 + covered * (ink - paint)) / 255;
}

/* @share is the weight of the pixels that are in the shape, and @covered is their weighted sum. */
CUV_INLINE uint32_t
cuv_draw_mix_chroma (uint32_t paint, uint32_t ink, uint32_t old, uint32_t share, uint32_t covered)
{
  const uint32_t whole = 255 * CUV_DRAW_WHOLE;

  return (255 * (share * paint + (CUV_DRAW_WHOLE - share) * old) + covered * (ink - paint) +
             whole / 2) /
      whole;
}

CUV_INLINE float
cuv_draw_code_as_real (uint32_t code)
{
  return (float) (int32_t) code / UINT16_MAX;
}

void cuv_draw_gpu (CuvExecutor *executor, const CuvDrawJob *job);

CUV_END_DECLS
