/* Converts a picture from the colours of one format to those of another, with tone mapping where
 * that is due. */
#pragma once

#include "elements/core/element.h"
#include "kernels/color/tonemap.h"

/* In nits. The first is BT.2408's reference white. */
enum { CUV_DEFAULT_TARGET_PEAK = 203, CUV_DEFAULT_SOURCE_PEAK = 1000 };

/* cudatonemap's settings. */
typedef struct {
  CuvToneCurve curve;
  double source_peak; /* 0 to take it from the format */
  double target_peak;
  gboolean dither;
} CuvToneOptions;

/* All may be left out. */
typedef struct {
  CuvMosaic mosaic; /* reads grey as this Bayer pattern */
  gboolean nearest_chroma;
  gboolean dither; /* where there is no tone mapping */

  /* With these, all that is not plain SDR is tone-mapped, and must have passed
   * cuv_recolor_check_source(). Without, only PQ and HLG are, with the default settings, and only
   * if the other format names an SDR transfer. */
  const CuvToneOptions *tone;
} CuvRecolorOptions;

/* Whether the transfer and the primaries are those of SD, HD or sRGB, which count as equal, or are
 * not stated. */
gboolean cuv_format_is_plain_sdr (const CuvFormat *format);

/* Refuses a colorimetry that cannot be turned into BT.709. */
gboolean cuv_recolor_check_source (const CuvFormat *format, GError **error);

/* Whether @to is plain SDR and @from is not, so that what describes HDR no longer holds. */
gboolean cuv_recolor_ends_hdr (const CuvFormat *from, const CuvFormat *to);

/* Converts @src, whose colours are those of @from, to @dst in those of @to. The two images have one
 * size, which need not be that of the formats. A change of transfer or primaries that is not tone
 * mapping changes the matrix and range alone, and gives one warning.
 *
 * Of @work, only the executor and the warnings are used. @options may be NULL. */
void cuv_recolor (const CuvWork *work, const CuvRecolorOptions *options, const CuvFormat *from,
    const CuvImage *src, const CuvFormat *to, const CuvImage *dst);
