#include "elements/detect/palette.h"

#include "elements/video/overlay_picture.h"

enum {
  HASHED_BYTES = 64, /* a label is told from others by this many */
  HASH_FACTOR = 41,  /* gives person, face, car and other usual labels a colour each */
};

static const guint32 colors[CUV_PALETTE_SIZE] = { 0x00d26a, 0x1f5eff, 0x7df5cb, 0xe02424, 0x3730a3,
  0xff9ec7, 0xb4490c, 0xd6208f, 0xa8e61d, 0x087f8c, 0x8fbcff, 0xff9a1f, 0xff7a66, 0x8b31e8,
  0xffd21f, 0x22d3ee, 0xd0a6ff, 0x9f1239 };

/* On a paint with more light than this, black has a contrast of 6 to 1. On any other, white has 3.5
 * to 1, which the eye finds about as good. */
static const double DARKEST_FOR_BLACK = 0.25;

static double
light_of (double code)
{
  return code <= 0.04045 ? code / 12.92 : pow ((code + 0.055) / 1.055, 2.4);
}

static CuvColor
color_of (const CuvRgba *rgba)
{
  return cuv_color (
      rgba->channel[0] / 255.0F, rgba->channel[1] / 255.0F, rgba->channel[2] / 255.0F);
}

static CuvColorMatrix
matrix_to (const CuvColorModel *model, CuvSampleType type)
{
  return cuv_color_matrix (
      &(CuvColorModel){ CUV_FAMILY_RGB }, cuv_sample_type (CUV_F32), model, type, true);
}

static double
luminance_of (CuvColor color, const CuvFormat *format)
{
  const CuvColorModel model = cuv_format_color_model (format);

  if (model.family != CUV_FAMILY_GRAY)
    return 0.2126 * light_of (color.c[0]) + 0.7152 * light_of (color.c[1]) +
        0.0722 * light_of (color.c[2]);

  const CuvColorMatrix matrix = matrix_to (&model, cuv_sample_type (CUV_F32));
  return light_of (cuv_color_channel (&matrix, 0, color));
}

static CuvPaint
paint_of (CuvColor color, double alpha, const CuvFormat *format)
{
  const CuvColorModel model = cuv_format_color_model (format);
  const CuvSampleType type = format->depth == CUV_F32 ? cuv_sample_type (CUV_U16) :
                                                        cuv_format_shape (format).planes[0].type;
  const CuvColorMatrix matrix = matrix_to (&model, type);
  const CuvLayerLook look = cuv_overlay_look (&(GstVideoColorimetry){ 0 }, format);
  const int highest = cuv_sample_highest (type);
  CuvPaint paint = { .code[CUV_ALPHA] = lrint (alpha * highest) };

  if (look.relights)
    color = cuv_layer_relight (&look, color);
  for (int c = 0; c < 3; c++)
    paint.code[c] = cuv_clamp ((int) lrintf (cuv_color_channel (&matrix, c, color)), 0, highest);
  return paint;
}

static CuvSwatch
swatch_of (const CuvRgba *rgba, const CuvFormat *format)
{
  const CuvColor color = color_of (rgba);
  const float ink = luminance_of (color, format) > DARKEST_FOR_BLACK ? 0 : 1;

  return (CuvSwatch){ paint_of (color, rgba->channel[CUV_ALPHA] / 255.0, format),
    paint_of (cuv_color (ink, ink, ink), 1, format) };
}

CuvPalette
cuv_palette_for (const CuvRgba *color, const CuvFormat *format)
{
  CuvPalette palette;

  for (int i = 0; i < CUV_PALETTE_SIZE; i++) {
    const CuvRgba own = { TRUE,
      { colors[i] >> 16, colors[i] >> 8 & 0xff, colors[i] & 0xff, G_MAXUINT8 } };

    palette.swatches[i] = swatch_of (color->given ? color : &own, format);
  }
  return palette;
}

const CuvSwatch *
cuv_palette_pick (const CuvPalette *palette, GQuark label)
{
  const char *text = label ? g_quark_to_string (label) : "";
  guint32 hash = 0;

  for (int i = 0; i < HASHED_BYTES && text[i]; i++)
    hash = hash * HASH_FACTOR + (guchar) text[i];
  return &palette->swatches[hash % CUV_PALETTE_SIZE];
}
