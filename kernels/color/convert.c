#include "kernels/color/convert.h"

#include "kernels/core/row.h"

#include <math.h>
#include <string.h>

static const double BT601_KR = 0.299, BT601_KB = 0.114;

/* Below this, a weight is what rounding left of terms that cancel. */
static const double NEGLIGIBLE = 1e-12;

typedef struct {
  double m[3][3];
} Matrix;

/* code = zero + span × signal, where the signal runs from 0 to 1, or for chroma from -0.5 to 0.5.
 */
typedef struct {
  double zero, span;
} Coding;

static Coding
coding_of (const CuvColorModel *model, CuvSampleType type, int channel)
{
  const bool chroma = model->family == CUV_FAMILY_YUV && channel > 0;

  if (type.depth == CUV_F32)
    return (Coding){ 0, 1 };

  const double unit = 1 << (type.bits - 8), highest = (1 << type.bits) - 1;
  if (!model->limited_range || channel == CUV_ALPHA)
    return (Coding){ chroma ? 128 * unit : 0, highest };
  return chroma ? (Coding){ 128 * unit, 224 * unit } : (Coding){ 16 * unit, 219 * unit };
}

static Matrix
to_rgb (const CuvColorModel *model)
{
  const double kr = model->kr, kb = model->kb, kg = 1 - kr - kb;

  if (model->family == CUV_FAMILY_GRAY)
    return (Matrix){ { { 1 }, { 1 }, { 1 } } };
  if (model->family == CUV_FAMILY_RGB)
    return (Matrix){ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
  return (Matrix){ {
      { 1, 0, 2 * (1 - kr) },
      { 1, -2 * kb * (1 - kb) / kg, -2 * kr * (1 - kr) / kg },
      { 1, 2 * (1 - kb), 0 },
  } };
}

static Matrix
from_rgb (const CuvColorModel *model)
{
  const double kr = model->kr, kb = model->kb, kg = 1 - kr - kb;

  if (model->family == CUV_FAMILY_GRAY)
    return (Matrix){ { { BT601_KR, 1 - BT601_KR - BT601_KB, BT601_KB } } };
  if (model->family == CUV_FAMILY_RGB)
    return to_rgb (model);
  return (Matrix){ {
      { kr, kg, kb },
      { -kr / (2 * (1 - kb)), -kg / (2 * (1 - kb)), 0.5 },
      { 0.5, -kg / (2 * (1 - kr)), -kb / (2 * (1 - kr)) },
  } };
}

static CuvConversion
plan_conversion (const CuvConvertParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvSampleType src_type = src->planes[0].type, dst_type = dst->planes[0].type;
  const Matrix decode = to_rgb (&params->from), encode = from_rgb (&params->to);
  CuvConversion conversion = { .nearest_chroma = params->nearest_chroma };

  for (int c = 0; c < 3; c++) {
    const Coding out = coding_of (&params->to, dst_type, c);

    conversion.offset[c] = out.zero;
    for (int k = 0; k < 3; k++) {
      const Coding in = coding_of (&params->from, src_type, k);
      double weight = 0;

      for (int i = 0; i < 3; i++)
        weight += encode.m[c][i] * decode.m[i][k];
      conversion.weight[c][k] = fabs (weight) < NEGLIGIBLE ? 0 : weight * out.span / in.span;
      conversion.offset[c] -= conversion.weight[c][k] * in.zero;
    }
  }

  const double opaque = coding_of (&params->to, dst_type, CUV_ALPHA).span;
  if (src->has_alpha && dst->has_alpha)
    conversion.weight[CUV_ALPHA][CUV_ALPHA] =
        opaque / coding_of (&params->from, src_type, CUV_ALPHA).span;
  else
    conversion.offset[CUV_ALPHA] = opaque;
  return conversion;
}

/* Brings one input channel to the grid of an output plane, a row at a time. */
typedef struct {
  CuvPlane channel;
  CuvResampleTaps *across; /* NULL where the grids agree */
  double *loaded, *blended, *row;
} Resampler;

static bool
resampler_init (Resampler *self, CuvExecutor *executor, const CuvImage *src, int channel,
    const CuvPlane *target, bool nearest)
{
  const int width = src->planes[0].width;
  const size_t length = width + CUV_RESAMPLE_TAPS;

  *self = (Resampler){ .channel = cuv_image_channel (src, channel) };
  self->loaded = cuv_scratch (executor, 3 * length * sizeof (double));
  if (!self->loaded)
    return false;
  memset (self->loaded, 0, 3 * length * sizeof (double));
  self->row = self->blended = self->loaded + length;
  if (self->channel.grid_x == target->grid_x)
    return true;

  self->row = self->blended + length;
  self->across = cuv_scratch (executor, target->width * sizeof (CuvResampleTaps));
  for (int x = 0; self->across && x < target->width; x++)
    self->across[x] = cuv_resample_taps (self->channel.grid_x, target->grid_x, x, width, nearest);
  return self->across != NULL;
}

static void
resampler_load (Resampler *self, const CuvPlane *target, CuvResampleTaps down)
{
  if (down.weight[1] == 1) {
    cuv_row_read (&self->channel, down.first + 1, self->blended);
  } else {
    memset (self->blended, 0, self->channel.width * sizeof (double));
    for (int t = 0; t < CUV_RESAMPLE_TAPS; t++) {
      if (down.weight[t] == 0)
        continue;
      cuv_row_read (&self->channel, down.first + t, self->loaded);
      cuv_row_add (self->blended, self->loaded, down.weight[t], self->channel.width);
    }
  }

  /* Taps with no weight may reach the zeros on either side of the blended row. */
  for (int x = 0; self->across && x < target->width; x++) {
    const float *weight = self->across[x].weight;
    const double *at = self->blended + self->across[x].first;

    self->row[x] = weight[0] * at[0] + weight[1] * at[1] + weight[2] * at[2];
  }
}

static void
convert_plane_cpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvPlane *dst)
{
  Resampler inputs[4];
  int n_inputs = 0;

  for (int k = 0; k < src->channels; k++) {
    bool needed = false;

    for (int slot = 0; slot < dst->slots; slot++)
      needed |= conversion->weight[cuv_conversion_row (dst, slot)][k] != 0;
    if (needed &&
        !resampler_init (&inputs[n_inputs++], executor, src, k, dst, conversion->nearest_chroma))
      return;
  }

  double *sum = cuv_scratch (executor, sizeof (double) * dst->width * (1 + dst->slots));
  if (!sum)
    return;
  double *pixels = sum + dst->width;

  for (int y = 0; y < dst->height; y++) {
    for (Resampler *input = inputs; input < inputs + n_inputs; input++)
      resampler_load (input, dst,
          cuv_resample_taps (input->channel.grid_y, dst->grid_y, y, src->planes[0].height,
              conversion->nearest_chroma));

    for (int slot = 0; slot < dst->slots; slot++) {
      const int c = cuv_conversion_row (dst, slot);

      memset (sum, 0, dst->width * sizeof (double));
      for (const Resampler *input = inputs; input < inputs + n_inputs; input++) {
        const double weight = conversion->weight[c][input->channel.channel[0]];

        if (weight != 0)
          cuv_row_add (sum, input->row, weight, dst->width);
      }
      for (int x = 0; x < dst->width; x++)
        pixels[x * dst->slots + slot] = sum[x] + conversion->offset[c];
    }
    cuv_row_write (dst, y, pixels);
  }
}

void
cuv_convert (
    CuvExecutor *executor, const CuvConvertParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvConversion conversion = plan_conversion (params, src, dst);

  if (executor->on_gpu) {
    cuv_convert_gpu (executor, &conversion, src, dst);
    return;
  }

  const int mark = cuv_scratch_mark (executor);
  for (int p = 0; p < dst->n_planes; p++) {
    convert_plane_cpu (executor, &conversion, src, &dst->planes[p]);
    cuv_scratch_rewind (executor, mark);
  }
}
