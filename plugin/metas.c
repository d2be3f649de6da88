#include "plugin/metas.h"

#include "elements/color/recolor.h"
#include "plugin/memory/layout.h"
#include "plugin/regions.h"

/* An element that rearranges may pick a subsampled plane, or a side stream of another size. Samples
 * that keep their order move only if the size changes. */
static gboolean
places_change (const CuvElement *element, const CuvFormats *formats)
{
  return ((element->flags & CUV_MOVES_PIXELS) && formats->wanted.shortcut != CUV_KEEPS_SAMPLES) ||
      ((element->flags & CUV_REARRANGES) &&
          (formats->in.width != formats->out.width || formats->in.height != formats->out.height));
}

/* GStreamer has no tag for these, so metas of HDR10+ and Dolby Vision are known by their names. */
static gboolean
describes_hdr (const GstMeta *meta)
{
  static const char *const words[] = { "HDR", "Hdr", "DOVI", "Dovi", "DolbyVision" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (strstr (g_type_name (meta->info->api), words[i]))
      return TRUE;
  return FALSE;
}

gboolean
cuv_meta_still_holds (
    const GstMeta *meta, GstBuffer *in, const CuvElement *element, const CuvFormats *formats)
{
  const char *const *tags = gst_meta_api_type_get_tags (meta->info->api);
  const gboolean moved = places_change (element, formats);

  if (meta->info->api == GST_VIDEO_CROP_META_API_TYPE)
    return !moved && cuv_buffer_has_pending_crop (in, &formats->in);
  if (moved && cuv_meta_holds_regions (meta))
    return FALSE;
  if (cuv_recolor_ends_hdr (&formats->in, &formats->result) && describes_hdr (meta))
    return FALSE;
  if (!tags)
    return TRUE;
  if (g_strv_contains (tags, GST_META_TAG_VIDEO_COLORSPACE_STR) &&
      !gst_video_colorimetry_is_equal (&formats->in.colorimetry, &formats->out.colorimetry))
    return FALSE;

  /* An AFD meta is tagged as depending on the size, but names shares of the frame. */
  const gboolean sized = g_strv_contains (tags, GST_META_TAG_VIDEO_SIZE_STR) &&
      !(formats->wanted.only_scales && meta->info->api == GST_VIDEO_AFD_META_API_TYPE);
  const gboolean oriented =
      g_strv_contains (tags, GST_META_TAG_VIDEO_ORIENTATION_STR) && !formats->wanted.only_scales;
  return !moved || !(sized || oriented);
}
