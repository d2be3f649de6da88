#include "elements/core/depth.h"
#include "elements/samples/layout.h"
#include "kernels/point/recast.h"

typedef enum { NORMALIZE_NONE, NORMALIZE_MINMAX } Normalize;

typedef struct {
  double scale, offset;
  CuvList scales, offsets;
  int depth;
  CuvLayoutChoice layout;
  gboolean absolute;
  Normalize normalize;
} Settings;

static const CuvEnum normalizations = {
  "GstCudaVisionNormalize",
  (const GEnumValue[]){
      { NORMALIZE_NONE, "Leave the range alone", "none" },
      { NORMALIZE_MINMAX, "Stretch each frame over the integer type's range, or 0 to 1", "minmax" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_DOUBLE ("scale", scale, 1, -G_MAXDOUBLE, G_MAXDOUBLE, "Multiplies each sample"),
  CUV_DOUBLE ("offset", offset, 0, -G_MAXDOUBLE, G_MAXDOUBLE, "Is then added"),
  CUV_LIST ("scales", scales, "One for each channel, instead of scale"),
  CUV_LIST ("offsets", offsets, "One for each channel, instead of offset"),
  CUV_DEPTH_PROPERTY (CUV_SAME_DEPTH, &cuv_any_depth_enum),
  CUV_ENUM ("layout", layout, CUV_LAYOUT_SAME, &cuv_layout_or_same_enum,
      "The order of the result's samples"),
  CUV_BOOLEAN ("absolute", absolute, FALSE, "Take the result's absolute value"),
  CUV_ENUM ("normalize", normalize, NORMALIZE_NONE, &normalizations,
      "What to do before scale and offset"),
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  if (cuv_format_is_subsampled (in)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected channels of one size, not %s; insert cudacvtcolor format=RGB or format=Y444",
        gst_video_format_to_string (in->video));
    return FALSE;
  }
  out->format = cuv_format_retype (
      in, self->depth == CUV_SAME_DEPTH ? in->depth : (CuvDepth) self->depth, in->channels);
  return cuv_list_check_channels (&self->scales, in->channels, "scales", error) &&
      cuv_list_check_channels (&self->offsets, in->channels, "offsets", error) &&
      cuv_layout_apply (self->layout, &out->format, error);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvRecastParams params = { .absolute = self->absolute,
    .normalize = self->normalize == NORMALIZE_MINMAX };

  for (int c = 0; c < work->in.channels; c++) {
    params.scale[c] = cuv_list_for_channel (&self->scales, c, self->scale);
    params.offset[c] = cuv_list_for_channel (&self->offsets, c, self->offset);
  }
  cuv_recast (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_convertto_element = {
  .name = "cudaconvertto",
  .title = "CUDA sample converter",
  .category = "Filter/Converter/Video",
  .description = "Scales and offsets samples, and changes their type and layout",
  .example = { "scale=0.5 offset=64", "Halves the contrast", .clip = "BIRD",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS | CUV_REARRANGES,
  .takes = CUV_TAKES_F16 | CUV_TAKES_F64,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
