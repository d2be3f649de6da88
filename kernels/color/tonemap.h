/* Tone mapping: from HDR or a wide gamut to BT.709 SDR. docs/hdr.md has the formula. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* The range of both peaks, in nits. */
enum { CUV_LOWEST_PEAK = 50, CUV_HIGHEST_PEAK = 10000 };

typedef enum { CUV_TRANSFER_POWER, CUV_TRANSFER_PQ, CUV_TRANSFER_HLG } CuvTransfer;
typedef enum { CUV_TONE_BT2390, CUV_TONE_CLIP } CuvToneCurve;

/* The CIE x and y of red, green, blue and white. */
typedef struct {
  double xy[4][2];
} CuvPrimaries;

typedef struct {
  CuvColorModel from, to; /* of src and of dst. Neither is a mosaic, and `from` is not curved. */
  CuvPrimaries primaries; /* of src */
  CuvTransfer transfer;   /* of src */
  double gamma;           /* for CUV_TRANSFER_POWER, which is SDR and ignores the next three */
  CuvToneCurve curve;
  double source_peak, target_peak; /* in nits. The lower of the two becomes white. */
  bool nearest_chroma, dither;     /* as in CuvConvertParams */
} CuvTonemapParams;

/* Makes @dst a BT.709 picture of @src for a BT.1886 display. Their depths are u8, u16 or f32.
 * Chroma is brought to every pixel and subsampled again, by the filters of cuv_convert(). Alpha is
 * carried over, or else made opaque. */
void cuv_tonemap (CuvExecutor *executor, const CuvTonemapParams *params, const CuvImage *src,
    const CuvImage *dst);

CUV_END_DECLS
