#include "plugin/negotiation/choice.h"

#include "elements/color/recolor.h"
#include "elements/core/colorspace.h"
#include "plugin/memory/compat.h"
#include "plugin/negotiation/caps.h"

typedef struct {
  CuvFormat format;
  int loss;
} Candidate;

/* Losing colour is worst, then alpha, chroma resolution and depth. Needless growth counts least. */
static int
loss_between (const CuvFormat *from, const CuvFormat *to)
{
  const CuvImage a = cuv_format_shape (from), b = cuv_format_shape (to);
  const CuvPlane *chroma_a = cuv_image_chroma (&a), *chroma_b = cuv_image_chroma (&b);
  const int coarser = cuv_grid_span (chroma_b->grid_x) * cuv_grid_span (chroma_b->grid_y) -
      cuv_grid_span (chroma_a->grid_x) * cuv_grid_span (chroma_a->grid_y);
  const int shallower = chroma_a->type.bits - chroma_b->type.bits;
  const gboolean colored = from->channels > 1;
  const gboolean keeps_alpha =
      b.has_alpha && gst_video_format_get_info (to->video)->depth[CUV_ALPHA] >= 8;

  return 4096 * (colored && to->channels == 1) +
      2048 * (from->channels > CUV_ALPHA && !keeps_alpha) + 512 * (colored ? MAX (coarser, 0) : 0) +
      16 * MAX (shallower, 0) + 8 * (cuv_format_is_yuv (from) != cuv_format_is_yuv (to)) +
      4 * MAX (-shallower, 0) + 2 * (MAX (-coarser, 0) + MAX (to->channels - from->channels, 0)) +
      (from->video != to->video);
}

static int
compare_loss (gconstpointer a, gconstpointer b)
{
  return ((const Candidate *) a)->loss - ((const Candidate *) b)->loss;
}

/* The width or height in @field, if that allows only one, or with @wanted the nearest that it
 * allows. Else 0. */
static int
length_in (const GstStructure *structure, const char *field, int wanted)
{
  g_autoptr (GstStructure) copy = gst_structure_copy (structure);
  int length = 0;

  if (wanted && gst_structure_has_field (copy, field))
    gst_structure_fixate_field_nearest_int (copy, field, wanted);
  gst_structure_get_int (copy, field, &length);
  return length;
}

/* The result at the size that @wish comes closest to leaving it, and with @in_its_aspect in the
 * pixel aspect ratio that @wish names. */
static CuvFormat
fit_to (const CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const GstStructure *wish, gboolean in_its_aspect)
{
  CuvResult result = formats->wanted;
  CuvWish asked = { length_in (wish, "width", 0), length_in (wish, "height", 0) };
  const CuvFormat *format = &result.format;

  if (in_its_aspect)
    gst_structure_get_fraction (wish, "pixel-aspect-ratio", &asked.aspect_n, &asked.aspect_d);
  for (int round = 0; round < 3; round++) {
    asked.width = MIN (asked.width, CUV_MAX_SIZE);
    asked.height = MIN (asked.height, CUV_MAX_SIZE);
    /* A size that is too large may yet be cut down by @wish, and is checked by the caller. */
    cuv_formats_ask (formats, element, settings, &asked, &result, NULL);

    const int near_width = length_in (wish, "width", format->width),
              near_height = length_in (wish, "height", format->height);
    if (near_width && near_width != format->width)
      asked.width = near_width;
    else if (near_height && near_height != format->height)
      asked.height = near_height;
  }
  return *format;
}

static gboolean
names_a_colorspace (const GstCaps *caps)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (gst_structure_has_field (gst_caps_get_structure (caps, i), "colorspace"))
      return TRUE;
  return FALSE;
}

static void
add_fitted (GArray *candidates, const CuvFormats *formats, const CuvElement *element,
    gconstpointer settings, const GstCaps *peer, gboolean in_its_aspect)
{
  for (guint i = 0; formats->wanted.any_size && i < gst_caps_get_size (peer); i++) {
    const CuvFormat format =
        fit_to (formats, element, settings, gst_caps_get_structure (peer, i), in_its_aspect);

    if (cuv_format_check_size (&format, NULL))
      g_array_append_vals (candidates, &(Candidate){ format, -1 }, 1);
  }
}

/* The results that the element could compute, best first. A converter picks from the first
 * @n_formats video formats. */
static GArray *
list_candidates (const CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const GstCaps *peer, int n_formats)
{
  const CuvResult *wanted = &formats->wanted;
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));

  add_fitted (candidates, formats, element, settings, peer, wanted->any_aspect);
  g_array_append_vals (candidates, &(Candidate){ wanted->format, -1 }, 1);
  if (!wanted->any_aspect)
    add_fitted (candidates, formats, element, settings, peer, TRUE);
  for (int i = 0; wanted->any_video_format && i < n_formats; i++) {
    const CuvFormat format = cuv_format_as_video (&wanted->format, cuv_video_formats[i]);

    if (!wanted->needs_alpha || cuv_format_has_alpha (&format))
      g_array_append_vals (
          candidates, &(Candidate){ format, loss_between (&wanted->format, &format) }, 1);
  }
  g_array_sort (candidates, compare_loss);

  if (!wanted->any_video_format || wanted->needs_alpha || !names_a_colorspace (peer))
    return candidates;
  for (const GEnumValue *space = cuv_colorspace_enum.values + 1; space->value_nick; space++)
    g_array_append_vals (
        candidates, &(Candidate){ cuv_format_in_colorspace (&formats->in, space->value) }, 1);
  return candidates;
}

/* The part of @peer for one kind of memory, without its features. ANY means system memory. */
static GstCaps *
peer_in_memory (const GstCaps *peer, gboolean cuda)
{
  g_autoptr (GstCapsFeatures) wanted = gst_caps_features_from_string (
      cuda ? GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY : GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
  GstCaps *part = gst_caps_is_any (peer) && !cuda ? gst_caps_new_any () : gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (peer); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (peer, i);

    if (gst_caps_features_is_any (features) ? !cuda : gst_caps_features_is_equal (features, wanted))
      gst_caps_append_structure (part, gst_structure_copy (gst_caps_get_structure (peer, i)));
  }
  return part;
}

static void
prefer_string (GstStructure *structure, const char *field, const char *value)
{
  if (value && gst_structure_has_field (structure, field))
    gst_structure_fixate_field_string (structure, field, value);
  else if (value)
    gst_structure_set (structure, field, G_TYPE_STRING, value, NULL);
}

/* Fixed caps of @format, whose numbers are in @colorspace, that @peer takes, or NULL. */
static GstCaps *
match (const CuvFormat *format, const char *colorspace, const CuvResult *wanted,
    const GstCaps *in_caps, GstCaps *peer)
{
  g_autoptr (GstStructure) exact =
      cuv_caps_describe_at_rate (format, wanted->rate, gst_caps_get_structure (in_caps, 0));
  g_autoptr (GstCaps) ours = gst_caps_new_full (gst_structure_copy (exact), NULL);

  if (wanted->any_aspect && !gst_caps_can_intersect (ours, peer))
    gst_structure_remove_field (gst_caps_get_structure (ours, 0), "pixel-aspect-ratio");
  if (wanted->any_colorimetry && !gst_caps_can_intersect (ours, peer))
    gst_structure_remove_fields (
        gst_caps_get_structure (ours, 0), "colorimetry", "chroma-site", NULL);

  /* After another element, such a field labels the numbers. A converter has to make it true. */
  if (wanted->any_colorimetry && cuv_format_is_matrix (format) && names_a_colorspace (peer))
    gst_caps_set_simple (ours, "colorspace", G_TYPE_STRING, colorspace, NULL);

  GstCaps *caps = gst_caps_intersect_full (peer, ours, GST_CAPS_INTERSECT_FIRST);
  if (gst_caps_is_empty (caps)) {
    gst_caps_unref (caps);
    return NULL;
  }

  caps = gst_caps_make_writable (gst_caps_truncate (caps));
  GstStructure *structure = gst_caps_get_structure (caps, 0);
  prefer_string (structure, "colorimetry", gst_structure_get_string (exact, "colorimetry"));
  prefer_string (structure, "chroma-site", gst_structure_get_string (exact, "chroma-site"));
  if (gst_structure_has_field (structure, "interlace-mode"))
    gst_structure_fixate_field_string (structure, "interlace-mode", "progressive");
  if (gst_structure_has_field (structure, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (structure, "pixel-aspect-ratio", 1, 1);
  return gst_caps_fixate (caps);
}

static GstCaps *
choose_among (CuvFormats *formats, const GArray *candidates, const GstCaps *in_caps, GstCaps *peer)
{
  for (int as_matrix = 0; as_matrix < 2; as_matrix++) {
    for (guint i = 0; i < candidates->len; i++) {
      const CuvFormat *result = &g_array_index (candidates, Candidate, i).format;
      const CuvFormat out = as_matrix ? cuv_format_as_matrix (result) : *result;

      /* No conversion picks YUV for a matrix, whose caps could not say so. */
      if (as_matrix && (cuv_format_is_subsampled (result) || (i > 0 && cuv_format_is_yuv (result))))
        continue;

      g_autoptr (GstCaps) caps =
          match (&out, cuv_format_colorspace (result), &formats->wanted, in_caps, peer);
      /* Caps with no `batch` intersect with any, but single frames do not fill a batch. */
      if (caps && cuv_caps_parse (caps, &formats->out, NULL) &&
          MAX (formats->out.batch, 1) == MAX (out.batch, 1)) {
        formats->result = cuv_format_is_matrix (&formats->out) ? *result : formats->out;
        if (cuv_recolor_ends_hdr (&formats->in, &formats->result)) {
          cuv_caps_drop_hdr (gst_caps_get_structure (caps, 0));
          formats->out.peak = formats->result.peak = 0;
        }
        return g_steal_pointer (&caps);
      }
    }
  }
  return NULL;
}

static GstCaps *
choose_in_any_memory (CuvFormats *formats, const GArray *candidates, const GstCaps *in_caps,
    const GstCaps *peer, gboolean cuda)
{
  for (int in_cuda = cuda; in_cuda >= 0; in_cuda--) {
    g_autoptr (GstCaps) part = peer_in_memory (peer, in_cuda);
    GstCaps *caps = choose_among (formats, candidates, in_caps, part);

    if (caps && in_cuda)
      gst_caps_set_features_simple (
          caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
    if (caps)
      return caps;
  }
  return NULL;
}

GstCaps *
cuv_choose_output (CuvFormats *formats, const CuvElement *element, gconstpointer settings,
    const GstCaps *in_caps, GstPad *srcpad, gboolean cuda, GError **error)
{
  static const int n_formats[] = { CUV_N_BASIC_FORMATS, CUV_N_VIDEO_FORMATS };
  g_autoptr (GstCaps) peer = gst_pad_peer_query_caps (srcpad, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (n_formats); i++) {
    g_autoptr (GArray) candidates =
        list_candidates (formats, element, settings, peer, n_formats[i]);
    GstCaps *caps = choose_in_any_memory (formats, candidates, in_caps, peer, cuda);

    if (caps)
      return caps;
  }

  g_autofree char *result = cuv_format_describe (&formats->wanted.format);
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "the result is %s%s%s, which the next element does not take", result,
      cuda ? "" : " in system memory", formats->wanted.rate == 2 ? " at twice the frame rate" : "");
  return NULL;
}
