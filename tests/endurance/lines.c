#include "tests/endurance/lines.h"

char *
busy_line (const CuvElement *element, gboolean selects, int id)
{
  const char *settings = example_line (element);
  const gboolean masked = selects && has_pad (element, "mask");
  const CuvPadNeed need = input_need (element, settings, NULL);
  /* A picture makes no map, and seeds are a selection. */
  const gboolean paired = need == CUV_PAD_NEEDED ||
      (need == CUV_PAD_OPTIONAL && !has_pad (element, "map") &&
          (selects || element->pads[0].reading != CUV_READ_AS_MASK));
  GString *line = g_string_new (NULL);

  /* The tee feeds the side pads first, so that they need no queue. */
  if (masked || paired)
    g_string_append_printf (line, "tee name=t%d ", id);
  if (masked)
    g_string_append_printf (line, "! e%d.mask t%d. ", id, id);
  if (paired)
    g_string_append_printf (line, "! %se%d.%s t%d. ",
        has_pad (element, "template") ? "cudaresize crop=0,0,8,8 ! " : "", id, input_pad (element),
        id);
  g_string_append_printf (
      line, "%s%s name=e%d%s", line->len ? "! " : "", settings, id, masked ? " roi=5,3,40,30" : "");
  return g_string_free (line, FALSE);
}

Context *
default_context (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagaussian", NULL, NULL);
  g_autoptr (GstContext) shared =
      gst_element_get_context (child (bed->element, "it"), GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = NULL;

  gst_cuda_handle_set_context (bed->element, shared, -1, &context);
  return context;
}

void
give_context (GstElement *element, GstCudaContext *context)
{
  g_autoptr (GstContext) given = gst_context_new_cuda_context (context);

  gst_element_set_context (element, given);
}

void
assert_same_frames (const GPtrArray *actual, const GPtrArray *expected, const char *what)
{
  if (actual->len != expected->len || !actual->len)
    g_error ("%s: %u frames, not %u", what, actual->len, expected->len);
  for (guint i = 0; i < actual->len; i++)
    if (!g_str_equal (actual->pdata[i], expected->pdata[i]))
      g_error ("%s: frame %u is wrong", what, i);
}
