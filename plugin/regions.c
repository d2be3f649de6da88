#include "plugin/regions.h"

#include <math.h>

#ifdef CUV_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define ROI_META GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

gboolean
cuv_meta_holds_regions (const GstMeta *meta)
{
#ifdef CUV_HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return TRUE;
#endif
  return meta->info->api == ROI_META;
}

/* A region's origin is its GstVideoRegionOfInterestMeta, or NULL for a detection. */
void
cuv_regions_read (GstBuffer *buffer, GArray *regions)
{
  gpointer state = NULL;

  g_array_set_size (regions, 0);
  for (const GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, ROI_META));) {
    const GstVideoRegionOfInterestMeta *roi = (const GstVideoRegionOfInterestMeta *) meta;
    /* A detector that looks past the left or top edge may store a negative corner all the same. */
    const CuvRegion region = { { (gint32) roi->x, (gint32) roi->y, roi->w, roi->h }, roi->roi_type,
      NAN, .origin = roi };

    g_array_append_val (regions, region);
  }

#ifdef CUV_HAVE_ANALYTICS
  state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (
                           buffer, &state, GST_ANALYTICS_RELATION_META_API_TYPE));) {
    GstAnalyticsODMtd detection;
    gpointer position = NULL;

    while (gst_analytics_relation_meta_iterate ((GstAnalyticsRelationMeta *) meta, &position,
        gst_analytics_od_mtd_get_mtd_type (), &detection)) {
      CuvRegion region = { .label = gst_analytics_od_mtd_get_obj_type (&detection) };
      int x, y, width, height;

      if (gst_analytics_od_mtd_get_location (&detection, &x, &y, &width, &height, &region.score)) {
        region.box = (CuvBox){ x, y, width, height };
        g_array_append_val (regions, region);
      }
    }
  }
#endif
}

static void
add_region (GstBuffer *buffer, const CuvRegion *region)
{
  const GstVideoRegionOfInterestMeta *origin = region->origin;
  const int x = (int) region->box.x, y = (int) region->box.y, width = (int) region->box.width,
            height = (int) region->box.height;

  if (origin) {
    GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta_id (
        buffer, region->label, x, y, width, height);

    roi->id = origin->id;
    roi->parent_id = origin->parent_id;
    for (const GList *link = origin->params; link; link = link->next)
      gst_video_region_of_interest_meta_add_param (roi, gst_structure_copy (link->data));
    return;
  }

#ifdef CUV_HAVE_ANALYTICS
  /* A detection's box cannot be changed, so it is made anew. */
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;

  gst_analytics_relation_meta_add_od_mtd (
      meta ? meta : gst_buffer_add_analytics_relation_meta (buffer), region->label, x, y, width,
      height, region->score, &detection);
#endif
}

void
cuv_regions_write (GstBuffer *buffer, const GArray *regions)
{
  for (guint i = 0; i < regions->len; i++)
    add_region (buffer, &g_array_index (regions, CuvRegion, i));
}
