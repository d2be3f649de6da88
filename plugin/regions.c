/* A region's origin is the GstMeta that it was read from: its own, if it has one, or else the
 * analytics meta that holds its detection. */
#include "plugin/regions.h"

#include <math.h>

#ifdef CUV_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define ROI_META GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

/* The params of a GstVideoRegionOfInterestMeta. GStreamer names none for a score or a track, so the
 * first two are those of Intel's DL Streamer. */
#define SCORE_PARAM "detection"
#define SCORE_FIELD "confidence"
#define TRACK_PARAM "object_id"
#define TRACK_FIELD "id"
#define EXACT_PARAM "cudavision-box"

typedef GstVideoRegionOfInterestMeta RoiMeta;

/* A box as metas hold it. */
typedef struct {
  int x, y, width, height;
} WholeBox;

gboolean
cuv_meta_holds_regions (const GstMeta *meta)
{
#ifdef CUV_HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return TRUE;
#endif
  return meta->info->api == ROI_META;
}

static int
whole_place (double place)
{
  return (int) fmin (fmax (place, 0), CUV_FURTHEST_CORNER);
}

/* Rounds outwards. What lies left of the frame or above it is cut off, since other elements read a
 * meta's corner as unsigned. */
static WholeBox
round_box (CuvBox box)
{
  const int x = whole_place (floor (box.x)), y = whole_place (floor (box.y));

  return (WholeBox){ x, y, box.width > 0 ? whole_place (ceil (box.x + box.width)) - x : 0,
    box.height > 0 ? whole_place (ceil (box.y + box.height)) - y : 0 };
}

/* A detector that looks past the left or top edge may store a negative corner all the same. */
static WholeBox
box_of (const RoiMeta *roi)
{
  return (WholeBox){ (gint32) roi->x, (gint32) roi->y, (gint32) roi->w, (gint32) roi->h };
}

static gboolean
boxes_equal (WholeBox a, WholeBox b)
{
  return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

static void
read_score (const GstStructure *param, CuvRegion *region)
{
  double score;

  if (gst_structure_get_double (param, SCORE_FIELD, &score))
    region->score = (float) score;
}

static void
read_track (const GstStructure *param, CuvRegion *region)
{
  int small_id;

  region->has_id = gst_structure_get_uint64 (param, TRACK_FIELD, &region->id);
  if (gst_structure_get_int (param, TRACK_FIELD, &small_id) && small_id >= 0) {
    region->has_id = TRUE;
    region->id = small_id;
  }
}

/* An element that moves the meta knows nothing of this param, which is then out of date. */
static void
read_exact_box (const GstStructure *param, const RoiMeta *roi, CuvRegion *region)
{
  CuvBox box;

  if (gst_structure_get (param, "x", G_TYPE_DOUBLE, &box.x, "y", G_TYPE_DOUBLE, &box.y, "width",
          G_TYPE_DOUBLE, &box.width, "height", G_TYPE_DOUBLE, &box.height, NULL) &&
      boxes_equal (round_box (box), box_of (roi)))
    region->box = box;
}

static CuvRegion
read_roi (const RoiMeta *roi)
{
  CuvRegion region = { { box_of (roi).x, box_of (roi).y, roi->w, roi->h }, roi->roi_type, NAN,
    .origin = roi };

  for (const GList *link = roi->params; link; link = link->next) {
    if (gst_structure_has_name (link->data, SCORE_PARAM))
      read_score (link->data, &region);
    else if (gst_structure_has_name (link->data, TRACK_PARAM))
      read_track (link->data, &region);
    else if (gst_structure_has_name (link->data, EXACT_PARAM))
      read_exact_box (link->data, roi, &region);
  }
  return region;
}

static GstStructure *
ensure_param (RoiMeta *roi, const char *name)
{
  GstStructure *param = gst_video_region_of_interest_meta_get_param (roi, name);

  if (!param)
    gst_video_region_of_interest_meta_add_param (roi, param = gst_structure_new_empty (name));
  return param;
}

/* NULL if @region is new, or was only a detection. */
static const RoiMeta *
original_roi (const CuvRegion *region)
{
  const GstMeta *meta = region->origin;

  return meta && meta->info->api == ROI_META ? region->origin : NULL;
}

static void
write_roi (GstBuffer *buffer, const CuvRegion *region)
{
  const RoiMeta *original = original_roi (region);
  const CuvBox exact = region->box;
  const WholeBox box = round_box (exact);
  RoiMeta *roi = gst_buffer_add_video_region_of_interest_meta_id (
      buffer, region->label, box.x, box.y, box.width, box.height);

  if (original) {
    roi->id = original->id;
    roi->parent_id = original->parent_id;
    for (const GList *link = original->params; link; link = link->next)
      if (!gst_structure_has_name (link->data, EXACT_PARAM))
        gst_video_region_of_interest_meta_add_param (roi, gst_structure_copy (link->data));
  }

  /* A score that the params have already may be more precise than ours. */
  if (!isnan (region->score) && region->score != read_roi (roi).score)
    gst_structure_set (
        ensure_param (roi, SCORE_PARAM), SCORE_FIELD, G_TYPE_DOUBLE, (double) region->score, NULL);
  if (region->has_id && region->id <= G_MAXINT)
    gst_structure_set (
        ensure_param (roi, TRACK_PARAM), TRACK_FIELD, G_TYPE_INT, (int) region->id, NULL);
  else if (region->has_id)
    gst_structure_set (
        ensure_param (roi, TRACK_PARAM), TRACK_FIELD, G_TYPE_UINT64, region->id, NULL);
  if (exact.x != box.x || exact.y != box.y || exact.width != box.width ||
      exact.height != box.height)
    gst_structure_set (ensure_param (roi, EXACT_PARAM), "x", G_TYPE_DOUBLE, exact.x, "y",
        G_TYPE_DOUBLE, exact.y, "width", G_TYPE_DOUBLE, exact.width, "height", G_TYPE_DOUBLE,
        exact.height, NULL);
}

#ifdef CUV_HAVE_ANALYTICS

/* An analytics meta has an entry for each detection and track, and a matrix with a byte for each
 * pair of entries. So every copy of the buffer takes time by the square of their number. */
enum { FEW_ENTRIES = 32, MOST_ENTRIES = 4096, ENTRY_BYTES = 64 };

/* A GstVideoRegionOfInterestMeta that no detection has been paired with yet. */
typedef struct Single {
  GQuark label;
  WholeBox box;
  guint index;         /* of its region */
  struct Single *next; /* with the same label and box */
} Single;

static guint
single_hash (gconstpointer key)
{
  const Single *single = key;
  const guint numbers[] = { single->box.x, single->box.y, single->box.width, single->box.height };
  guint hash = single->label;

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    hash = hash * 65599 + numbers[i];
  return hash;
}

static gboolean
single_equal (gconstpointer a, gconstpointer b)
{
  const Single *first = a, *second = b;

  return first->label == second->label && boxes_equal (first->box, second->box);
}

/* Fills in @singles for @regions, and returns a set with the first of each label and box. */
static GHashTable *
index_singles (const GArray *regions, Single *singles)
{
  GHashTable *firsts = g_hash_table_new (single_hash, single_equal);

  for (guint i = regions->len; i-- > 0;) {
    const CuvRegion *region = &g_array_index (regions, CuvRegion, i);

    singles[i] = (Single){ region->label, box_of (region->origin), i };
    singles[i].next = g_hash_table_lookup (firsts, &singles[i]);
    g_hash_table_add (firsts, &singles[i]);
  }
  return firsts;
}

static const Single *
take_single (GHashTable *firsts, const Single *like)
{
  const Single *single = g_hash_table_lookup (firsts, like);

  if (single && single->next)
    g_hash_table_add (firsts, single->next);
  else if (single)
    g_hash_table_remove (firsts, single);
  return single;
}

static gboolean
boxes_are_near (WholeBox a, WholeBox b)
{
  const gint64 gaps[] = { (gint64) a.x - b.x, (gint64) a.y - b.y, (gint64) a.width - b.width,
    (gint64) a.height - b.height };

  for (gsize i = 0; i < G_N_ELEMENTS (gaps); i++)
    if (ABS (gaps[i]) > 1)
      return FALSE;
  return TRUE;
}

/* From GStreamer 1.28, videoscale rounds the two halves of a pair differently if they reach the
 * edge of the frame. */
static const Single *
take_near_single (GHashTable *firsts, const Single *like)
{
  GHashTableIter all;
  const Single *single;

  g_hash_table_iter_init (&all, firsts);
  while (g_hash_table_iter_next (&all, (gpointer *) &single, NULL))
    if (single->label == like->label && boxes_are_near (single->box, like->box))
      return take_single (firsts, single);
  return NULL;
}

/* A search reads a row of the matrix, so it starts with the entry where we put the track. */
static gboolean
find_track (GstAnalyticsODMtd *detection, guint64 *id)
{
  GstAnalyticsRelationMeta *meta = detection->meta;
  const guint next = detection->id + 1;
  GstAnalyticsTrackingMtd track;
  GstClockTime first_seen, last_seen;
  gboolean lost;

  const gboolean follows = next < gst_analytics_relation_get_length (meta) &&
      gst_analytics_relation_meta_get_relation (meta, detection->id, next) &&
      gst_analytics_relation_meta_get_tracking_mtd (meta, next, &track);
  return (follows ||
             gst_analytics_relation_meta_get_direct_related (meta, detection->id,
                 GST_ANALYTICS_REL_TYPE_ANY, gst_analytics_tracking_mtd_get_mtd_type (), NULL,
                 &track)) &&
      gst_analytics_tracking_mtd_get_info (&track, id, &first_seen, &last_seen, &lost);
}

typedef struct {
  GstAnalyticsODMtd entry;
  Single like;
  float score;
  const Single *pair;
} Detection;

/* Pairs those that have a meta of just their label and box. */
static GArray *
list_detections (GstAnalyticsRelationMeta *meta, GHashTable *firsts)
{
  GArray *detections = g_array_new (FALSE, FALSE, sizeof (Detection));
  Detection one = { 0 };
  WholeBox *box = &one.like.box;

  for (gpointer state = NULL; gst_analytics_relation_meta_iterate (
           meta, &state, gst_analytics_od_mtd_get_mtd_type (), &one.entry);) {
    if (!gst_analytics_od_mtd_get_location (
            &one.entry, &box->x, &box->y, &box->width, &box->height, &one.score))
      continue;
    one.like.label = gst_analytics_od_mtd_get_obj_type (&one.entry);
    one.pair = take_single (firsts, &one.like);
    g_array_append_val (detections, one);
  }
  return detections;
}

/* Appends each detection to @regions, or lets it complete the region that it is paired with. */
static void
read_detections (GstAnalyticsRelationMeta *meta, GArray *regions)
{
  g_autofree Single *singles = g_new (Single, regions->len);
  g_autoptr (GHashTable) firsts = index_singles (regions, singles);
  g_autoptr (GArray) detections = list_detections (meta, firsts);
  const gboolean has_tracks = gst_analytics_relation_meta_iterate (meta, &(gpointer){ NULL },
      gst_analytics_tracking_mtd_get_mtd_type (), &(GstAnalyticsMtd){ 0 });

  for (guint i = 0; i < detections->len; i++) {
    Detection *one = &g_array_index (detections, Detection, i);
    const Single *pair = one->pair ? one->pair : take_near_single (firsts, &one->like);
    const WholeBox box = one->like.box;

    if (!pair)
      g_array_append_val (
          regions, ((CuvRegion){ .label = one->like.label, .score = NAN, .origin = meta }));

    CuvRegion *region = &g_array_index (regions, CuvRegion, pair ? pair->index : regions->len - 1);
    if (!one->pair)
      region->box = (CuvBox){ box.x, box.y, box.width, box.height };
    if (isnan (region->score))
      region->score = one->score;
    if (!region->has_id && has_tracks)
      region->has_id = find_track (&one->entry, &region->id);
  }
}

static gsize
room_for (gsize entries)
{
  return entries <= FEW_ENTRIES ? FEW_ENTRIES : (gsize) 1 << g_bit_storage (entries - 1);
}

static gboolean
copy_meta (GstBuffer *to, GstBuffer *from)
{
  GstMeta *meta = (GstMeta *) gst_buffer_get_analytics_relation_meta (from);

  return meta->info->transform_func (to, meta, from, g_quark_from_static_string ("gst-copy"),
      &(GstMetaTransformCopy){ FALSE, 0, -1 });
}

/* A meta grows in steps of its first size, which is 5 by default, and copies its matrix each time.
 * So one that has to grow by much is replaced by a larger one. */
static GstAnalyticsRelationMeta *
make_room (GstBuffer *buffer, gsize held, gsize added)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  const gsize room = room_for (held + added);
  GstAnalyticsRelationMetaInitParams size = { room, room * ENTRY_BYTES };

  if (!meta)
    return gst_buffer_add_analytics_relation_meta_full (buffer, &size);
  if ((added <= FEW_ENTRIES && room == room_for (held)) ||
      GST_META_FLAG_IS_SET (meta, GST_META_FLAG_LOCKED))
    return meta;

  g_autoptr (GstBuffer) aside = gst_buffer_new ();
  if (held > 0 && !copy_meta (aside, buffer))
    return meta;
  gst_buffer_remove_meta (buffer, (GstMeta *) meta);
  meta = gst_buffer_add_analytics_relation_meta_full (buffer, &size);
  if (held > 0)
    copy_meta (buffer, aside);
  return meta;
}

/* How many entries @region gets after @held others. What came as a detection stays one. */
static gsize
count_entries (const CuvRegion *region, gsize held)
{
  const gsize wanted = region->has_id ? 2 : 1;

  return held + wanted <= MOST_ENTRIES || (region->origin && !original_roi (region)) ? wanted : 0;
}

static void
write_detection (GstAnalyticsRelationMeta *meta, const CuvRegion *region, GstClockTime time)
{
  const WholeBox box = round_box (region->box);
  GstAnalyticsODMtd detection;
  GstAnalyticsTrackingMtd track;

  if (gst_analytics_relation_meta_add_od_mtd (
          meta, region->label, box.x, box.y, box.width, box.height, region->score, &detection) &&
      region->has_id &&
      gst_analytics_relation_meta_add_tracking_mtd (meta, region->id, time, &track))
    gst_analytics_relation_meta_set_relation (
        meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, track.id);
}

static void
write_detections (GstBuffer *buffer, const GArray *regions)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  const gsize held = meta ? gst_analytics_relation_get_length (meta) : 0;
  gsize added = 0;

  for (guint i = 0; i < regions->len; i++)
    added += count_entries (&g_array_index (regions, CuvRegion, i), held + added);
  if (added == 0)
    return;

  meta = make_room (buffer, held, added);
  for (guint i = 0; i < regions->len; i++) {
    const CuvRegion *region = &g_array_index (regions, CuvRegion, i);

    if (count_entries (region, gst_analytics_relation_get_length (meta)) > 0)
      write_detection (meta, region, GST_BUFFER_PTS (buffer));
  }
}

#endif

void
cuv_regions_read (GstBuffer *buffer, GArray *regions)
{
  gpointer state = NULL;

  g_array_set_size (regions, 0);
  for (const GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, ROI_META));) {
    const CuvRegion region = read_roi ((const RoiMeta *) meta);

    g_array_append_val (regions, region);
  }

#ifdef CUV_HAVE_ANALYTICS
  GstAnalyticsRelationMeta *analytics = gst_buffer_get_analytics_relation_meta (buffer);
  if (analytics)
    read_detections (analytics, regions);
#endif
}

void
cuv_regions_write (GstBuffer *buffer, const GArray *regions)
{
  if (regions->len == 0)
    return;
#ifdef CUV_HAVE_ANALYTICS
  write_detections (buffer, regions);
#endif
  for (guint i = 0; i < regions->len; i++)
    write_roi (buffer, &g_array_index (regions, CuvRegion, i));
}
