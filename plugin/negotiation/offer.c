#include "plugin/negotiation/offer.h"

#include "elements/core/colorspace.h"
#include "plugin/memory/compat.h"
#include "plugin/negotiation/caps.h"

/* A structure called @name with only what @other says of size and rate. */
static GstStructure *
frame_of (const GstStructure *other, const char *name)
{
  static const char *const fields[] = { "width", "height", "framerate" };
  GstStructure *structure = gst_structure_new_empty (name);

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    if (gst_structure_has_field (other, fields[i]))
      gst_structure_set_value (structure, fields[i], gst_structure_get_value (other, fields[i]));
  return structure;
}

/* Adds the video formats whose numbers fit @matrix. */
static GstCaps *
add_video_for (GstCaps *offer, const GstStructure *matrix)
{
  g_auto (GValue) formats = G_VALUE_INIT;

  gst_value_list_init (&formats, CUV_N_VIDEO_FORMATS);
  for (int i = 0; i < CUV_N_VIDEO_FORMATS; i++) {
    const CuvFormat video = cuv_format_as_video (&(CuvFormat){ 0 }, cuv_video_formats[i]);
    const CuvFormat numbers = cuv_format_as_matrix (&video);
    g_autoptr (GstStructure) type = cuv_caps_describe (&numbers, matrix);
    GValue name = G_VALUE_INIT;

    gst_structure_remove_fields (type, "width", "height", "framerate", NULL);
    gst_structure_set (type, "colorspace", G_TYPE_STRING, cuv_format_colorspace (&video), NULL);
    if (cuv_format_is_subsampled (&video) || !gst_structure_can_intersect (type, matrix))
      continue;
    g_value_set_static_string (
        g_value_init (&name, G_TYPE_STRING), gst_video_format_to_string (video.video));
    gst_value_list_append_and_take_value (&formats, &name);
  }
  if (gst_value_list_get_size (&formats) == 0)
    return offer;

  GstStructure *structure = frame_of (matrix, CUV_VIDEO_CAPS_NAME);
  gst_structure_set_value (structure, "format", &formats);
  return gst_caps_merge_structure (offer, structure);
}

static GstStructure *
transposed (const GstStructure *given)
{
  static const char *const sides[] = { "width", "height" };
  GstStructure *structure = gst_structure_copy (given);
  int aspect_n, aspect_d;

  gst_structure_remove_fields (structure, "width", "height", "pixel-aspect-ratio", NULL);
  for (int i = 0; i < 2; i++)
    if (gst_structure_has_field (given, sides[i]))
      gst_structure_set_value (structure, sides[1 - i], gst_structure_get_value (given, sides[i]));
  if (gst_structure_get_fraction (given, "pixel-aspect-ratio", &aspect_n, &aspect_d) && aspect_n)
    gst_structure_set (
        structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, aspect_d, aspect_n, NULL);
  return structure;
}

static GstCaps *
add_loosened (
    GstCaps *offer, const GstStructure *given, GstPadDirection direction, CuvChanges changes)
{
  GstStructure *structure =
      changes & CUV_CHANGES_AXES ? transposed (given) : gst_structure_copy (given);
  const gboolean video = gst_structure_has_name (given, CUV_VIDEO_CAPS_NAME);

  if (changes & CUV_CHANGES_SIZE)
    gst_structure_remove_fields (structure, "width", "height", "pixel-aspect-ratio", NULL);
  if (changes & (CUV_CHANGES_SIZE | CUV_CHANGES_FIELD_ORDER | CUV_CHANGES_FIELDS))
    gst_structure_remove_field (structure, "field-order");
  if (changes & CUV_CHANGES_FIELDS)
    gst_structure_remove_fields (structure, "interlace-mode", "framerate", NULL);
  if (changes & CUV_CHANGES_TYPE)
    gst_structure_remove_fields (structure, "format", "colorimetry", "chroma-site", "depth",
        "channels", "layout", "colorspace", "mastering-display-info", "content-light-level", NULL);
  offer = gst_caps_merge_structure (offer, gst_structure_copy (structure));

  if ((changes & CUV_CHANGES_TYPE) || (video && direction == GST_PAD_SINK))
    offer = gst_caps_merge_structure (
        offer, frame_of (structure, video ? CUV_MATRIX_CAPS_NAME : CUV_VIDEO_CAPS_NAME));
  else if (!video && direction == GST_PAD_SRC)
    offer = add_video_for (offer, structure);
  if (gst_structure_has_name (given, CUV_BAYER_CAPS_NAME))
    offer = gst_caps_merge_structure (offer, frame_of (structure, CUV_MATRIX_CAPS_NAME));
  gst_structure_free (structure);
  return offer;
}

/* For a source that has the choice: the inputs that give the one frame rate that @wanted names. */
static GstCaps *
add_rates_for (GstCaps *offer, const GstStructure *wanted, CuvChanges changes)
{
  GstStructure *structure = gst_structure_copy (wanted);
  int rate_n, rate_d;

  if (gst_structure_get_fraction (wanted, "framerate", &rate_n, &rate_d) &&
      gst_util_fraction_multiply (rate_n, rate_d, 1, 2, &rate_n, &rate_d)) {
    gst_structure_set (structure, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
    if (!(changes & CUV_DOUBLES_PROGRESSIVE))
      offer = gst_caps_merge_structure (offer, gst_structure_copy (structure));
    gst_structure_remove_field (structure, "interlace-mode");
    gst_structure_set (structure, "framerate", GST_TYPE_FRACTION, rate_n, rate_d, NULL);
  }
  return gst_caps_merge_structure (offer, structure);
}

GstCaps *
cuv_offer_across (
    const GstCaps *caps, GstPadDirection direction, CuvChanges changes, CuvMemories memories)
{
  GstCaps *system = gst_caps_new_empty ();

  for (guint i = 0; direction == GST_PAD_SRC && (changes & CUV_DOUBLES_INTERLACED) &&
       i < gst_caps_get_size (caps);
       i++)
    system = add_rates_for (system, gst_caps_get_structure (caps, i), changes);
  /* Upstream should prefer what needs no change. */
  for (guint i = 0; changes != CUV_CHANGES_AXES && i < gst_caps_get_size (caps); i++)
    system =
        gst_caps_merge_structure (system, gst_structure_copy (gst_caps_get_structure (caps, i)));
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    system = add_loosened (system, gst_caps_get_structure (caps, i), direction, changes);
  /* The pad's template drops these again, unless the element takes them. */
  for (guint i = 0;
       direction == GST_PAD_SRC && (changes & CUV_CHANGES_TYPE) && i < gst_caps_get_size (caps);
       i++)
    system = gst_caps_merge_structure (
        system, frame_of (gst_caps_get_structure (caps, i), CUV_BAYER_CAPS_NAME));
  /* No element takes batches, so upstream must not make them for downstream's sake. */
  for (guint i = 0; direction == GST_PAD_SRC && i < gst_caps_get_size (system); i++)
    gst_structure_remove_field (gst_caps_get_structure (system, i), "batch");
  if (memories == CUV_SYSTEM_ONLY || gst_caps_is_empty (system))
    return system;

  GstCaps *cuda = gst_caps_copy (system);
  gst_caps_set_features_simple (
      cuda, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  return memories == CUV_CUDA_FIRST ? gst_caps_merge (cuda, system) : gst_caps_merge (system, cuda);
}
