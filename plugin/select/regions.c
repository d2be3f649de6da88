#include "plugin/select/regions.h"

#ifdef CUV_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define ROI_META GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

typedef struct {
  GQuark type;
  CuvBox box;
  const GstVideoRegionOfInterestMeta *meta; /* NULL for a detection */
  float confidence;
} Region;

gboolean
cuv_meta_holds_regions (const GstMeta *meta)
{
#ifdef CUV_HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return TRUE;
#endif
  return meta->info->api == ROI_META;
}

static GArray *
list_regions (GstBuffer *buffer)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (Region));
  gpointer state = NULL;

  for (const GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, ROI_META));) {
    const GstVideoRegionOfInterestMeta *roi = (const GstVideoRegionOfInterestMeta *) meta;
    /* A detector that looks past the left or top edge may store a negative corner all the same. */
    const Region region = { roi->roi_type, { (gint32) roi->x, (gint32) roi->y, roi->w, roi->h },
      roi };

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
      Region region = { gst_analytics_od_mtd_get_obj_type (&detection) };
      int x, y, width, height;

      if (gst_analytics_od_mtd_get_location (
              &detection, &x, &y, &width, &height, &region.confidence)) {
        region.box = (CuvBox){ x, y, width, height };
        g_array_append_val (regions, region);
      }
    }
  }
#endif
  return regions;
}

void
cuv_regions_collect (GstBuffer *buffer, const char *types, GArray *boxes)
{
  g_autoptr (GArray) regions = list_regions (buffer);
  g_auto (GStrv) parts = g_strsplit (types, ",", -1);

  for (char **part = parts; *part; part++)
    g_strstrip (*part);

  const gboolean any = g_strv_contains ((const char *const *) parts, "*");
  for (guint i = 0; i < regions->len; i++) {
    const Region *region = &g_array_index (regions, Region, i);
    const char *type = g_quark_to_string (region->type);

    /* A type may have commas of its own, as ImageNet's names do. */
    if (any ||
        (type &&
            (g_str_equal (types, type) || g_strv_contains ((const char *const *) parts, type))))
      g_array_append_val (boxes, region->box);
  }
}

static void
add_region (GstBuffer *buffer, const Region *region, CuvRect box)
{
  if (region->meta) {
    GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta_id (
        buffer, region->type, box.x, box.y, box.width, box.height);

    roi->id = region->meta->id;
    roi->parent_id = region->meta->parent_id;
    for (const GList *link = region->meta->params; link; link = link->next)
      gst_video_region_of_interest_meta_add_param (roi, gst_structure_copy (link->data));
    return;
  }

#ifdef CUV_HAVE_ANALYTICS
  /* A detection's box cannot be changed, so it is made anew. */
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;

  gst_analytics_relation_meta_add_od_mtd (
      meta ? meta : gst_buffer_add_analytics_relation_meta (buffer), region->type, box.x, box.y,
      box.width, box.height, region->confidence, &detection);
#endif
}

void
cuv_regions_move (GstBuffer *in, GstBuffer *out, const CuvElement *element, gconstpointer settings,
    const CuvJob *job)
{
  const CuvRect from = { 0, 0, job->in_format->width, job->in_format->height },
                to = { 0, 0, job->out_format->width, job->out_format->height };
  g_autoptr (GArray) regions = list_regions (in);
  g_autofree CuvRect *boxes = g_new (CuvRect, regions->len);
  Region *visible = (Region *) regions->data;
  int count = 0;

  for (guint i = 0; i < regions->len; i++) {
    const CuvBox box = visible[i].box;

    visible[count] = visible[i];
    boxes[count] = cuv_rect_intersect (
        cuv_rect_covering (box.x, box.y, box.x + box.width, box.y + box.height), from);
    count += boxes[count].width > 0;
  }
  if (count > 0)
    element->move_boxes (settings, job, boxes, count);
  for (int i = 0; i < count; i++) {
    const CuvRect box = cuv_rect_intersect (boxes[i], to);

    if (box.width > 0)
      add_region (out, &visible[i], box);
  }
}
