#include "elements/run/formats.h"

static gboolean
check_depth (const CuvElement *element, CuvDepth depth, GError **error)
{
  if ((depth != CUV_F16 || (element->takes & CUV_TAKES_F16)) &&
      (depth != CUV_F64 || (element->takes & CUV_TAKES_F64)))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected a matrix of u8, u16, s16, s32 or f32, not %s", cuv_depth_names[depth]);
  return FALSE;
}

gboolean
cuv_formats_ask (const CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const CuvWish *wish, CuvResult *result, GError **error)
{
  const gboolean computes = element->process && !(element->flags & CUV_PASSES_FRAMES);
  CuvFormat inputs[1 + CUV_MAX_SIDES] = { formats->in };

  for (int side = 0; side < cuv_element_count_sides (element); side++)
    if (cuv_element_pad (element, side)->shapes_result)
      inputs[1 + side] = formats->sides[side];
  *result = (CuvResult){ formats->in, computes ? CUV_NO_SHORTCUT : CUV_KEEPS_PICTURE,
    element->flags & CUV_KEEPS_ROWS ? CUV_IGNORES_FIELDS : CUV_MIXES_FIELDS, .rate = 1,
    .wish = wish ? *wish : (CuvWish){ 0 } };
  if (!cuv_format_check_single (&formats->in, error) ||
      !check_depth (element, formats->in.depth, error) ||
      (element->result && !element->result (settings, inputs, result, error)))
    return FALSE;

  GstVideoFieldOrder *order = &result->format.field_order;
  if (result->fields == CUV_SWAPS_FIELDS && *order)
    *order =
        GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST + GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST - *order;
  return cuv_format_check_size (&result->format, error);
}

gboolean
cuv_formats_keep_picture (const CuvFormats *formats)
{
  return formats->wanted.shortcut == CUV_KEEPS_PICTURE &&
      cuv_format_equal (&formats->in, &formats->result);
}

gboolean
cuv_formats_only_measure (const CuvFormats *formats, const CuvElement *element)
{
  return (element->flags & CUV_REPORTS) && formats->wanted.shortcut == CUV_KEEPS_PICTURE;
}
