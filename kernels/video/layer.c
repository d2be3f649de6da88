#include "kernels/video/layer.h"

#include "kernels/color/band_rows.h"
#include "kernels/color/convert.h"
#include "kernels/core/row.h"

enum { PIXEL_WORK = 16, RELIGHT_WORK = 12 * CUV_WORK_OF_SCALAR };

bool
cuv_layer_is_bytes (const CuvImage *image)
{
  return image->planes[0].slots == 4 && image->planes[0].type.depth == CUV_U8;
}

CuvLayer
cuv_layer_of_floats (int width, int height)
{
  return (CuvLayer){ { 1, 4, true, { cuv_plane_shape (width, height, 4, CUV_F32) } },
    { CUV_FAMILY_RGB }, true };
}

CuvLayerReader
cuv_layer_reader (
    const CuvLayer *layer, float opacity, const CuvColorModel *to, CuvSampleType to_type)
{
  const CuvImage *image = &layer->image;
  const CuvPlane *first = image->planes;
  const bool floats = first->type.depth == CUV_F32;
  CuvLayerReader reader = {
    .kind = floats                 ? CUV_LAYER_FLOATS :
        cuv_layer_is_bytes (image) ? CUV_LAYER_BYTES :
                                     CUV_LAYER_PLANES,
    .planes = { *first },
    .matrix = cuv_color_matrix (&layer->model, first->type, to, to_type, false),
    .padding = image->has_alpha ? 0 : 0xff000000,
    .opacity = opacity,
    .alpha_unit = floats ? opacity : opacity / (float) cuv_sample_highest (first->type),
    .premultiplied = layer->premultiplied,
  };

  for (int slot = 0; slot < first->slots; slot++)
    reader.order |= (uint32_t) slot << 4 * cuv_color_row (first, slot);
  for (int c = 0; reader.kind == CUV_LAYER_PLANES && c < image->channels; c++)
    reader.planes[c] = cuv_image_channel (image, c);
  return reader;
}

CUV_INLINE void
read_packed (CuvLayerKind kind, const CuvLayerReader *reader, const uint8_t *restrict row,
    int count, float *restrict a, float *restrict b, float *restrict c, float *restrict alpha)
{
  const CuvLayerReader layer = *reader;

  for (int x = 0; x < count; x++) {
    const float *pixel = (const float *) row + 4 * x;
    uint32_t word;

    memcpy (&word, row + 4 * x, sizeof word);

    const CuvTint tint = kind == CUV_LAYER_BYTES ?
        cuv_layer_tint_of_word (&layer, word) :
        cuv_layer_tint (&layer, pixel[0], pixel[1], pixel[2], pixel[3]);
    a[x] = tint.color.c[0];
    b[x] = tint.color.c[1];
    c[x] = tint.color.c[2];
    alpha[x] = tint.alpha;
  }
}

CUV_INLINE void
read_planes (const CuvLayerReader *layer, int x, int y, int count, float *const *rows)
{
  const bool opaque = !layer->planes[CUV_ALPHA].data;
  const float opacity = layer->opacity, unit = layer->alpha_unit;

  for (int c = 0; c <= (opaque ? 0 : CUV_ALPHA); c += CUV_ALPHA) {
    CuvPlane part = layer->planes[c];

    part.data += x * part.step;
    part.width = count;
    cuv_float_rows_read (&(CuvFloatRows){ { rows[0], NULL, NULL, rows[CUV_ALPHA] } }, &part, y);
  }

  float *restrict luma = rows[0], *restrict alpha = rows[CUV_ALPHA];
  for (int i = 0; opaque && i < count; i++)
    alpha[i] = opacity;
  for (int i = 0; !opaque && i < count; i++)
    alpha[i] *= unit;
  for (int i = 0; i < count; i++)
    luma[i] *= alpha[i];
}

CUV_VECTORIZED void
cuv_layer_read_row (const CuvLayerReader *layer, int x, int y, int count, float *const *rows)
{
  const uint8_t *row = cuv_plane_row (layer->planes, y) + x * layer->planes[0].step;

  if (layer->kind == CUV_LAYER_BYTES)
    read_packed (CUV_LAYER_BYTES, layer, row, count, rows[0], rows[1], rows[2], rows[3]);
  else if (layer->kind == CUV_LAYER_FLOATS)
    read_packed (CUV_LAYER_FLOATS, layer, row, count, rows[0], rows[1], rows[2], rows[3]);
  else
    read_planes (layer, x, y, count, rows);
}

CUV_INLINE void
finish_row (bool relights, const CuvLayerJob *job, float *restrict r, float *restrict g,
    float *restrict b, const float *restrict alpha)
{
  const CuvLayerJob own = *job;

  for (int x = 0; x < own.dst.width; x++) {
    const CuvTint tint =
        cuv_layer_finish (&own, (CuvTint){ cuv_color (r[x], g[x], b[x]), alpha[x] }, relights);

    r[x] = tint.color.c[0];
    g[x] = tint.color.c[1];
    b[x] = tint.color.c[2];
  }
}

CUV_VECTORIZED static void
prepare_band (const void *data, const CuvBand *band)
{
  const CuvLayerJob *job = data;
  const CuvFloatRows rows = cuv_band_rows (band, job->dst.width, 0);

  for (int y = band->first; y < band->end; y++) {
    cuv_layer_read_row (&job->src, 0, y, job->dst.width, rows.of);
    if (job->look.relights)
      finish_row (true, job, rows.of[0], rows.of[1], rows.of[2], rows.of[3]);
    else
      finish_row (false, job, rows.of[0], rows.of[1], rows.of[2], rows.of[3]);
    cuv_float_rows_write (&rows, &job->dst, y);
  }
}

void
cuv_layer_prepare (
    CuvExecutor *executor, const CuvLayerLook *look, const CuvLayer *src, const CuvLayer *dst)
{
  const CuvPlane *out = dst->image.planes;
  CuvLayer packed = *src;

  if (!cuv_layer_is_bytes (&src->image) || !src->image.has_alpha) {
    packed = (CuvLayer){ dst->image, dst->model, src->premultiplied };
    cuv_convert (executor, &(CuvConvertParams){ src->model, dst->model }, &src->image, &dst->image);
  }

  const CuvLayerJob job = { cuv_layer_reader (&packed, 1, &dst->model, out->type), *look, *out };
  if (executor->on_gpu)
    cuv_layer_prepare_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ prepare_band, &job, out->height,
            out->width * (look->relights ? RELIGHT_WORK : PIXEL_WORK),
            .scratch_size = cuv_band_rows_size (out->width) });
}
