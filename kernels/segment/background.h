/* Background subtraction by Zivkovic's adaptive mixture of Gaussians, which OpenCV calls MOG2. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_BACKGROUND_MAX_PIXELS = 1 << 26 };

/* The values of the mask. */
enum { CUV_STILL = 0, CUV_SHADOW = 127, CUV_MOVING = 255 };

typedef struct {
  CuvColorModel model; /* of the frame: grey, RGB or YUV */
  bool interlaced;     /* the rows of 4:2:0 chroma belong to the two fields in turn */
  int history;
  double threshold;     /* the squared distance from the background, in variances, of what moves */
  double learning_rate; /* up to 1. If it is negative, it is 1 / min (2 × frames, history). */
  bool shadows;
} CuvBackgroundParams;

/* What has been learnt of the frames so far. Initialise the struct with zeros. */
typedef struct {
  int frames;
  CuvBlock memory; /* 61 bytes a pixel for grey, and 101 for colour */
} CuvBackground;

void cuv_background_clear (CuvExecutor *executor, CuvBackground *state);

/* Compares @frame with @state, writes the u8 @mask, and learns from the frame. All frames of a
 * state have one size and family. They are of u8, u16 or f32, and alpha is ignored.
 *
 * Pixels are taken as grey or RGB from 0 to 255, with the nearest chroma, and are not rounded. The
 * mask is then exactly that of OpenCV's BackgroundSubtractorMOG2, on both backends, but that
 * nothing moves in the first frame, and a rate of 1 does not start afresh. */
void cuv_background_subtract (CuvExecutor *executor, const CuvBackgroundParams *params,
    CuvBackground *state, const CuvImage *frame, const CuvPlane *mask);

CUV_END_DECLS
