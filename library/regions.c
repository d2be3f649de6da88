#include "library/gst/cudavision/cudavision.h"

#include "plugin/regions.h"

#include <math.h>

GArray *
gst_cuda_vision_buffer_get_regions (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));

  cuv_regions_read (buffer, found);
  for (guint i = 0; i < found->len; i++) {
    const CuvRegion *one = &g_array_index (found, CuvRegion, i);
    const GstCudaVisionRegion region = {
      .x = one->box.x,
      .y = one->box.y,
      .width = one->box.width,
      .height = one->box.height,
      .label = g_quark_to_string (one->label),
      .has_score = !isnan (one->score),
      .score = isnan (one->score) ? 0 : one->score,
      .has_id = one->has_id,
      .id = one->has_id ? one->id : 0,
    };

    g_array_append_val (regions, region);
  }
  return regions;
}

/* NULL if there is none. */
static const char *
find_fault (const GstCudaVisionRegion *region)
{
  const double edges[] = { region->x, region->y, region->x + region->width,
    region->y + region->height };

  for (gsize i = 0; i < G_N_ELEMENTS (edges); i++)
    if (!(fabs (edges[i]) <= CUV_FURTHEST_CORNER))
      return "expected corners within 1e9 pixels of the origin";
  if (region->width < 0 || region->height < 0)
    return "expected a width and a height of 0 or more";
  if (region->has_score && !isfinite (region->score))
    return "expected a finite score";
  if (region->label && !g_utf8_validate (region->label, -1, NULL))
    return "expected a label in UTF-8";
  return NULL;
}

gboolean
gst_cuda_vision_buffer_add_regions (
    GstBuffer *buffer, const GstCudaVisionRegion *regions, guint count, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && (regions || count == 0), FALSE);

  g_autoptr (GArray) added = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  if (!gst_buffer_is_writable (buffer)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
        "the buffer is shared, so call gst_buffer_make_writable() before adding regions to it");
    return FALSE;
  }
  for (guint i = 0; i < count; i++) {
    const GstCudaVisionRegion *one = &regions[i];
    const char *fault = find_fault (one);

    if (fault) {
      g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "region %u: %s", i, fault);
      return FALSE;
    }

    const CuvRegion region = { { one->x, one->y, one->width, one->height },
      g_quark_from_string (one->label), one->has_score ? one->score : NAN, one->has_id, one->id };
    g_array_append_val (added, region);
  }
  cuv_regions_write (buffer, added);
  return TRUE;
}
