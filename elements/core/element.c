#include "elements/core/element.h"

#include "elements/core/colorspace.h"

static int
count_names (const CuvElement *element)
{
  int count = 0;

  while (count < CUV_MAX_PAD_NAMES && element->pads[count].name)
    count++;
  return count;
}

int
cuv_element_count_sides (const CuvElement *element)
{
  const int names = count_names (element);

  return names > 0 && strchr (element->pads[names - 1].name, '%') ? CUV_MAX_SIDES : names;
}

const CuvPad *
cuv_element_pad (const CuvElement *element, int side)
{
  return &element->pads[CLAMP (count_names (element) - 1, 0, side)];
}

const char *
cuv_element_pad_name (const CuvElement *element, int side)
{
  const CuvPad *pad = cuv_element_pad (element, side);
  const int stem = (int) strcspn (pad->name, "%");

  if (!pad->name[stem])
    return pad->name;

  g_autofree char *name =
      g_strdup_printf ("%.*s%d", stem, pad->name, side - (int) (pad - element->pads));
  return g_intern_string (name);
}

int
cuv_element_mask_side (const CuvElement *element)
{
  for (int side = 0; side < count_names (element); side++)
    if (element->pads[side].reading == CUV_READ_AS_MASK)
      return side;
  return -1;
}

CuvPadNeed
cuv_element_pad_need (
    const CuvElement *element, int side, gconstpointer settings, const CuvFormat *in)
{
  const CuvPad *pad = cuv_element_pad (element, side);

  return pad->need ? pad->need (settings, in) : CUV_PAD_OPTIONAL;
}

gboolean
cuv_element_combines (const CuvElement *element)
{
  gboolean combines = FALSE;

  for (int i = 0; i < CUV_MAX_PAD_NAMES; i++)
    combines |= element->pads[i].shapes_result;
  return combines;
}

gboolean
cuv_element_defers_outputs (const CuvElement *element)
{
  return element->outputs && element->finish;
}

const CuvFormat *
cuv_side_format (const CuvFormat *in, int side)
{
  return in[1 + side].channels ? &in[1 + side] : NULL;
}

int
cuv_no_reach (gconstpointer settings)
{
  return 0;
}

gboolean
cuv_result_in_place (gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error)
{
  result->shortcut = CUV_DRAWS_ON_INPUT;
  result->fields = CUV_IGNORES_FIELDS;
  if (cuv_format_family (in) <= CUV_FAMILY_YUV)
    return cuv_format_check_picture (in, error);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected grey, RGB or YUV to draw on, not %s; insert cudacvtcolor", in->colorspace);
  return FALSE;
}
