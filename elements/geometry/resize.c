#include "kernels/geometry/resize.h"
#include "elements/core/alpha.h"
#include "elements/core/border.h"
#include "elements/core/element.h"
#include "elements/geometry/method.h"
#include "elements/geometry/picture.h"

#define PILLOWS_SHARPNESS 0.5

typedef struct {
  int width, height, divisible_by;
  CuvMethod method;
  gboolean antialias;
  double sharpness;
  CuvList crop;
  gboolean add_borders;
  CuvBorderSettings border;
  gboolean alpha_weighted;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("width", width, 0, 0, CUV_MAX_SIZE,
      "The output's width (0: from height and the picture's shape, or from downstream)"),
  CUV_INT ("height", height, 0, 0, CUV_MAX_SIZE,
      "The output's height (0: from width and the picture's shape, or from downstream)"),
  CUV_INT ("divisible-by", divisible_by, 1, 1, CUV_MAX_SIZE,
      "Round a side that the element chooses to the nearest multiple of this"),
  CUV_METHOD_PROPERTY (&cuv_resize_method_enum),
  CUV_BOOLEAN ("antialias", antialias, FALSE,
      "Widen bilinear and bicubic by the reduction, with the filters of Pillow"),
  CUV_DOUBLE ("sharpness", sharpness, PILLOWS_SHARPNESS, 0, 1,
      "For bicubic with antialias: -a of the cubic, which is 0.5 in Pillow and 0.6 in FFmpeg"),
  CUV_LIST ("crop", crop, "The part of the input to take, as x,y,w,h (empty: all)"),
  CUV_BOOLEAN ("add-borders", add_borders, FALSE,
      "Keep the shape with bars, in square pixels unless downstream takes only others"),
  CUV_LIST ("border-value", border.value,
      "The bars' colour, one value or one for each channel (empty: transparent black)"),
  CUV_BORDER_COLOR_PROPERTY,
  CUV_ALPHA_WEIGHTED_PROPERTY,
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvList *crop = &((const Settings *) settings)->crop;

  if (crop->count > 0 && !cuv_list_has_shape (crop, 1, 4))
    return cuv_bad_property (
        error, "crop", "expected one row of x,y,w,h, not %d of %d", crop->rows, crop->columns);
  for (int i = 0; i < crop->count; i++) {
    const double value = crop->values[i];
    const int least = i >= 2;

    if (value != floor (value) || value < least || value > CUV_MAX_SIZE)
      return cuv_bad_property (error, "crop", "expected %c to be an integer from %d to %d, not %g",
          "xywh"[i], least, CUV_MAX_SIZE, value);
  }
  return TRUE;
}

static CuvRect
crop_of (const Settings *self, const CuvFormat *in)
{
  const double *v = self->crop.values;

  return self->crop.count ? (CuvRect){ (int) v[0], (int) v[1], (int) v[2], (int) v[3] } :
                            (CuvRect){ 0, 0, in->width, in->height };
}

static CuvChanges
changes (gconstpointer settings)
{
  return CUV_CHANGES_SIZE;
}

static void
fit (const Settings *self, const CuvFormat *in, const CuvWish *wish, CuvFormat *out)
{
  const gboolean given = self->width || self->height;
  const CuvPicture picture = { crop_of (self, in), in->aspect_n, in->aspect_d };

  if (wish->aspect_n || self->add_borders) {
    out->aspect_n = MAX (wish->aspect_n, 1);
    out->aspect_d = MAX (wish->aspect_d, 1);
  }
  out->width = given ? self->width : wish->width;
  out->height = given ? self->height : wish->height;
  cuv_picture_fill_in_size (&picture, self->divisible_by, out);
  if (!self->add_borders && !cuv_format_is_matrix (in))
    cuv_picture_stretch_pixels (&picture, out);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvRect crop = crop_of (self, in);

  if (crop.x + crop.width > in->width || crop.y + crop.height > in->height)
    return cuv_bad_property (error, "crop",
        "expected a box within the %dx%d input, not %d,%d,%d,%d", in->width, in->height, crop.x,
        crop.y, crop.width, crop.height);
  fit (self, in, &out->wish, &out->format);
  /* The crop's first row becomes a row of the top field. A crop of one row has only one field. */
  if (crop.height > 1)
    out->fields = crop.y % 2 ? CUV_SWAPS_FIELDS : CUV_SPLITS_FIELDS;
  out->any_size = !self->width || !self->height || self->add_borders;
  out->only_scales = !self->crop.count && !self->add_borders;
  out->any_aspect = !self->add_borders;
  return cuv_border_check (&self->border, in, error);
}

static CuvResizeParams
params_of (const Settings *self, const CuvWork *work)
{
  const CuvFormat *in = work->in_format, *out = work->out_format;
  const CuvPicture picture = { crop_of (self, in), in->aspect_n, in->aspect_d };

  return (CuvResizeParams){
    .from = picture.rect,
    .to = self->add_borders ? cuv_picture_letterbox (&picture, out) :
                              (CuvRect){ 0, 0, out->width, out->height },
    .method = self->method,
    .border = cuv_border_resolve (&self->border, in, work->in.planes[0].type),
    .antialias = self->antialias,
    .sharpening = self->sharpness - PILLOWS_SHARPNESS,
    .fields = { work->in_field != CUV_WHOLE_FRAME, work->in_field == CUV_BOTTOM_FIELD,
        work->out_field == CUV_BOTTOM_FIELD },
  };
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvResizeParams params = params_of (self, work);
  CuvAlphaPass pass;

  cuv_alpha_begin (&pass, work, self->alpha_weighted, &params.border);
  cuv_resize (work->executor, &params, pass.in, pass.out);
  cuv_alpha_end (&pass, work);
}

static void
move_boxes (gconstpointer settings, const CuvWork *work, CuvRect *boxes, int count)
{
  const CuvResizeParams params = params_of (settings, work);

  for (int i = 0; i < count; i++)
    boxes[i] = cuv_resize_bounds (&params, boxes[i]);
}

const CuvElement cuv_resize_element = {
  .name = "cudaresize",
  .title = "CUDA resize",
  .category = "Filter/Converter/Video/Scaler",
  .description = "Crops, scales and letterboxes",
  .example = { "width=96 height=96 method=area add-borders=true",
      "Makes a square thumbnail, with bars that keep the shape", .clip = "BIRD" },
  .flags = CUV_MOVES_PIXELS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .move_boxes = move_boxes,
};
