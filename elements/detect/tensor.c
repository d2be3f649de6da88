#include "elements/detect/tensor.h"

#include "elements/core/colorspace.h"
#include "elements/core/depth.h"
#include "elements/core/roi.h"
#include "elements/detect/fit.h"
#include "elements/geometry/method.h"
#include "elements/geometry/picture.h"
#include "elements/samples/layout.h"

enum { LARGEST_BATCH = 4096 };

static const double LEAST_CROP_FRACTION = 0.01, LARGEST_SAMPLE = 1e30;

typedef struct {
  int width, height;
  CuvFitKind fit;
  double crop_fraction;
  CuvMethod method;
  gboolean antialias;
  CuvChannelOrder order;
  CuvList scale, mean, std, fill;
  int depth;
  CuvLayoutChoice layout;
  CuvList roi;
  char *roi_type;
  double margin;
  int batch;
} Settings;

static const CuvEnum fits = {
  "GstCudaVisionFit",
  (const GEnumValue[]){
      { CUV_FIT_STRETCH, "Fill the item, whatever that does to the shape", "stretch" },
      { CUV_FIT_LETTERBOX, "Keep the shape, with bars of fill", "letterbox" },
      { CUV_FIT_CROP, "Keep the shape, and take the centre", "crop" },
      { 0 },
  },
};

static const CuvEnum orders = {
  "GstCudaVisionChannelOrder",
  (const GEnumValue[]){
      { CUV_ORDER_RGB, "Red, green and blue", "rgb" },
      { CUV_ORDER_BGR, "Blue, green and red", "bgr" },
      { CUV_ORDER_GRAY, "One channel of grey", "gray" },
      { 0 },
  },
};

static const CuvEnum depths = {
  "GstCudaVisionTensorDepth",
  (const GEnumValue[]){
      { CUV_F32, "32-bit float", "f32" },
      { CUV_F16, "16-bit float", "f16" },
      { CUV_U8, "Unsigned 8-bit", "u8" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_INT (
      "width", width, 0, 0, CUV_MAX_SIZE, "An item's width (0: from height and the frame's shape)"),
  CUV_INT ("height", height, 0, 0, CUV_MAX_SIZE,
      "An item's height (0: from width and the frame's shape, or else the frame's)"),
  CUV_ENUM ("fit", fit, CUV_FIT_STRETCH, &fits, "What to do with a picture of another shape"),
  CUV_DOUBLE ("crop-fraction", crop_fraction, 1, LEAST_CROP_FRACTION, 1,
      "How much of the short side fit=crop keeps, such as ImageNet's 0.875"),
  CUV_METHOD_PROPERTY (&cuv_resize_method_enum),
  CUV_BOOLEAN ("antialias", antialias, TRUE,
      "Widen bilinear and bicubic by the reduction, with the filters of Pillow"),
  CUV_ENUM ("order", order, CUV_ORDER_RGB, &orders, "An item's channels"),
  CUV_LIST (
      "scale", scale, "Multiplies colours that run from 0 to 255 (empty: 1/255, or 1 for u8)"),
  CUV_LIST ("mean", mean, "Is then subtracted: one value, or one for each channel (empty: 0)"),
  CUV_LIST ("std", std, "Then divides: one value, or one for each channel (empty: 1)"),
  CUV_LIST ("fill", fill,
      "The colour of bars and of what lies outside the frame, as grey or R,G,B from 0 to 255 "
      "(empty: 0)"),
  CUV_DEPTH_PROPERTY (CUV_F32, &depths),
  CUV_ENUM (
      "layout", layout, CUV_LAYOUT_PLANAR, &cuv_layout_enum, "The order of an item's samples"),
  CUV_ROI_PROPERTY (roi),
  CUV_ROI_TYPE_PROPERTY (roi_type),
  CUV_ROI_MARGIN_PROPERTY (margin),
  CUV_INT ("batch", batch, 1, 1, LARGEST_BATCH, "How many items a buffer holds"),
  { 0 },
};

static int
channels_of (const Settings *self)
{
  return self->order == CUV_ORDER_GRAY ? 1 : CUV_BATCH_CHANNELS;
}

static double
gain_of (const Settings *self, int c)
{
  return cuv_list_for_channel (&self->scale, c, self->depth == CUV_U8 ? 1 : 1.0 / CUV_BATCH_WHITE) /
      cuv_list_for_channel (&self->std, c, 1);
}

static double
bias_of (const Settings *self, int c)
{
  return -cuv_list_for_channel (&self->mean, c, 0) / cuv_list_for_channel (&self->std, c, 1);
}

static gboolean
check_count (const CuvList *list, int count, const char *property, GError **error)
{
  return list->count <= 1 || list->count == count ||
      cuv_bad_property (error, property, "expected one value%s, not %d",
          count > 1 ? " or three" : " for order=gray", list->count);
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;
  const int channels = channels_of (self);

  if (!check_count (&self->scale, channels, "scale", error) ||
      !check_count (&self->mean, channels, "mean", error) ||
      !check_count (&self->std, channels, "std", error) ||
      !check_count (&self->fill, CUV_BATCH_CHANNELS, "fill", error))
    return FALSE;
  for (int i = 0; i < self->fill.count; i++)
    if (self->fill.values[i] < 0 || self->fill.values[i] > CUV_BATCH_WHITE)
      return cuv_bad_property (
          error, "fill", "expected a colour from 0 to 255, not %g", self->fill.values[i]);
  for (int c = 0; c < channels; c++) {
    if (cuv_list_for_channel (&self->std, c, 1) == 0)
      return cuv_bad_property (error, "std", "expected a number to divide by, not 0");
    if (fabs (gain_of (self, c)) > LARGEST_SAMPLE || fabs (bias_of (self, c)) > LARGEST_SAMPLE)
      return cuv_bad_property (error, fabs (bias_of (self, c)) > LARGEST_SAMPLE ? "mean" : "scale",
          "expected at most %g times std", LARGEST_SAMPLE);
  }
  return cuv_roi_check (&self->roi, error);
}

static CuvChanges
changes (gconstpointer settings)
{
  return CUV_CHANGES_SIZE | CUV_CHANGES_TYPE;
}

static gboolean
check_input (const CuvFormat *in, GError **error)
{
  if (!in->bayer && !cuv_family_is_curved (cuv_format_family (in)))
    return cuv_format_check_picture (in, error);

  g_autofree char *given = cuv_format_describe (in);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected grey, RGB or YUV, not %s; insert cudacvtcolor format=RGB", given);
  return FALSE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvPicture picture = { { 0, 0, in->width, in->height }, MAX (in->aspect_n, 1),
    MAX (in->aspect_d, 1) };

  out->dense = TRUE;
  out->format = (CuvFormat){
    .width = self->width,
    .height = self->height,
    .depth = self->depth,
    .channels = channels_of (self),
    .planar = self->layout == CUV_LAYOUT_PLANAR,
    .aspect_n = 1,
    .aspect_d = 1,
    .batch = self->batch > 1 ? self->batch : 0,
  };
  cuv_picture_fill_in_size (&picture, 1, &out->format);
  return check_input (in, error);
}

static gboolean
selects_boxes (const Settings *self)
{
  return self->roi.serial || self->roi_type;
}

static void
choose_boxes (const Settings *self, const GArray *regions, GArray *boxes)
{
  g_array_append_vals (boxes, self->roi.values, self->roi.rows);
  if (!self->roi_type)
    return;

  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  cuv_regions_choose (regions, self->roi_type, chosen);
  for (guint i = 0; i < chosen->len; i++)
    g_array_append_val (boxes, g_array_index (chosen, CuvRegion, i).box);
}

static int
outputs (gconstpointer settings, gconstpointer state, const GArray *regions, gboolean ending)
{
  const Settings *self = settings;

  if (ending || !selects_boxes (self))
    return !ending;

  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (CuvBox));
  choose_boxes (self, regions, boxes);
  return cuv_ceil_div ((int) boxes->len, self->batch);
}

static CuvBatchParams
params_of (const Settings *self, const CuvFormat *item)
{
  const CuvSampleType bytes = cuv_sample_type (CUV_U8);
  const CuvColorMatrix to_grey = cuv_color_matrix (
      &(CuvColorModel){ CUV_FAMILY_RGB }, bytes, &(CuvColorModel){ CUV_FAMILY_GRAY }, bytes, false);
  CuvBatchParams params = { item->width, item->height, item->depth, self->order, item->planar,
    self->method, self->antialias };
  CuvColor fill;

  for (int c = 0; c < CUV_BATCH_CHANNELS; c++)
    fill.c[c] = (float) cuv_list_for_channel (&self->fill, c, 0);
  for (int c = 0; c < channels_of (self); c++) {
    params.gain[c] = (float) gain_of (self, c);
    params.bias[c] = (float) bias_of (self, c);
    params.fill[c] = self->order == CUV_ORDER_GRAY ? cuv_color_channel (&to_grey, 0, fill) :
        self->order == CUV_ORDER_BGR               ? fill.c[CUV_BATCH_CHANNELS - 1 - c] :
                                                     fill.c[c];
  }
  return params;
}

static CuvBatchFrame
frame_of (const CuvImage *image, const CuvFormat *format, CuvWarnings *warnings)
{
  if (cuv_format_is_hdr (format))
    cuv_warn_once (warnings,
        "the frames are HDR, which looks pale to a network that was trained on SDR; insert "
        "cudatonemap before it");
  return (CuvBatchFrame){ *image, cuv_format_color_model (format) };
}

/* The item that shows @box of @frame, or all of it for NULL. */
static CuvBatchItem
item_of (const Settings *self, const CuvBatchParams *params, const CuvBatchFrame *frame,
    const CuvFormat *format, const CuvBox *box)
{
  const CuvFit fit = { self->fit, params->width, params->height, self->crop_fraction };
  const double margin = self->margin, growth = 1 + 2 * margin;
  CuvBatchItem item = { frame };

  cuv_fit_box (&fit,
      box ? (CuvBox){ box->x - margin * box->width, box->y - margin * box->height,
                growth * box->width, growth * box->height } :
            (CuvBox){ 0, 0, format->width, format->height },
      (double) MAX (format->aspect_n, 1) / MAX (format->aspect_d, 1), &item);
  return item;
}

/* Each array has a number for spare items too, so that a CSV file keeps its columns. */
static void
report_maps (GstStructure *report, const CuvBatchItem *items, int batch)
{
  static const struct {
    const char *name;
    gsize offset;
  } fields[] = {
    { "scale-x", offsetof (CuvBatchItem, x.scale) },
    { "scale-y", offsetof (CuvBatchItem, y.scale) },
    { "offset-x", offsetof (CuvBatchItem, x.offset) },
    { "offset-y", offsetof (CuvBatchItem, y.offset) },
  };

  for (gsize f = 0; f < G_N_ELEMENTS (fields); f++) {
    GValue array = G_VALUE_INIT;

    gst_value_array_init (&array, batch);
    for (int i = 0; i < batch; i++) {
      GValue value = G_VALUE_INIT;

      g_value_set_double (g_value_init (&value, G_TYPE_DOUBLE),
          G_STRUCT_MEMBER (double, &items[i], fields[f].offset));
      gst_value_array_append_and_take_value (&array, &value);
    }
    gst_structure_take_value (report, fields[f].name, &array);
  }
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;

  if (work->out.n_planes == 0)
    return;

  const CuvBatchParams params = params_of (self, work->out_format);
  const CuvBatchFrame frame = frame_of (&work->in, work->in_format, work->warnings);
  const int batch = MAX (work->out_format->batch, 1), first = work->output * batch;
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (CuvBox));
  g_autofree CuvBatchItem *items = g_new0 (CuvBatchItem, batch);

  choose_boxes (self, work->regions, boxes);

  const int count = selects_boxes (self) ? cuv_clamp ((int) boxes->len - first, 0, batch) : 1;
  for (int i = 0; i < count; i++)
    items[i] = item_of (self, &params, &frame, work->in_format,
        selects_boxes (self) ? &g_array_index (boxes, CuvBox, first + i) : NULL);
  cuv_batch_fill (work->executor, &params, items, count, batch - count, work->out.planes[0].data);
  gst_structure_set (work->report, "first", G_TYPE_INT, first, "count", G_TYPE_INT, count, NULL);
  report_maps (work->report, items, batch);
}

const CuvElement cuv_tensor_element = {
  .name = "cudatensor",
  .title = "CUDA tensor maker",
  .category = "Filter/Converter/Video/Scaler",
  .description = "Resizes and normalises a frame, or its boxes, into a neural network's input",
  .example = { "width=192 height=192 fit=letterbox fill=114 depth=u8",
      "Letterboxes the frame as YOLO does, in bytes so that it can be shown", .clip = "BIRD",
      .after = "cudacvtcolor format=RGB" },
  .flags = CUV_REARRANGES | CUV_MOVES_PIXELS | CUV_REPORTS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .outputs = outputs,
  .process = process,
};

static const Settings *
settings_of (const CuvOperation *operation)
{
  return (const Settings *) operation->settings->own;
}

gboolean
cuv_tensor_item_format (
    const CuvOperation *operation, const CuvFormat *in, CuvFormat *item, GError **error)
{
  CuvResult wanted = { 0 };

  if (!cuv_format_check_single (in, error) || !result (settings_of (operation), in, &wanted, error))
    return FALSE;
  *item = wanted.format;
  item->batch = 0;
  return cuv_format_check_size (item, error);
}

gboolean
cuv_tensor_selects_boxes (const CuvOperation *operation)
{
  return selects_boxes (settings_of (operation));
}

void
cuv_tensor_choose_boxes (const CuvOperation *operation, const GArray *regions, GArray *boxes)
{
  choose_boxes (settings_of (operation), regions, boxes);
}

static gboolean
starts_a_frame (const CuvTensorItem *items, int index)
{
  return index == 0 || items[index].view != items[index - 1].view;
}

gboolean
cuv_tensor_fill (CuvOperation *operation, CuvExecutor *executor, const CuvTensorItem *items,
    int count, uint8_t *out, CuvTensorMap *maps, GError **error)
{
  const Settings *self = settings_of (operation);
  CuvFormat format, later;
  int n_frames = 0;

  for (int i = 0; i < count; i++) {
    if (starts_a_frame (items, i) &&
        !cuv_tensor_item_format (operation, items[i].view->format, i ? &later : &format, error))
      return FALSE;
    n_frames += starts_a_frame (items, i);
  }
  if (count < 1)
    return TRUE;

  const CuvBatchParams params = params_of (self, &format);
  const int mark = cuv_scratch_mark (executor);
  g_autofree CuvBatchFrame *frames = g_new (CuvBatchFrame, n_frames);
  g_autofree CuvBatchItem *placed = g_new (CuvBatchItem, count);

  for (int i = 0, f = -1; i < count; i++) {
    const CuvView *view = items[i].view;
    const CuvBatchItem *item = &placed[i];

    if (starts_a_frame (items, i)) {
      const CuvImage image = cuv_view_read (view, executor, view->image.n_planes);

      frames[++f] = frame_of (&image, view->format, &operation->warnings);
    }
    placed[i] = item_of (self, &params, &frames[f], view->format, items[i].box);
    if (maps)
      maps[i] = (CuvTensorMap){ item->x.scale, item->y.scale, item->x.offset, item->y.offset };
  }
  cuv_batch_fill (executor, &params, placed, count, 0, out);
  cuv_scratch_rewind (executor, mark);
  return TRUE;
}
