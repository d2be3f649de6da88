#include "kernels/objects/components.h"
#include "elements/core/depth.h"
#include "elements/core/mask.h"

#include <math.h>

typedef enum { OUTPUT_FRAME, OUTPUT_LABELS } Output;

typedef struct {
  int connectivity, min_area, max_regions;
  char *label;
  Output output;
} Settings;

static const CuvEnum output_enum = {
  "GstCudaVisionComponentsOutput",
  (const GEnumValue[]){
      { OUTPUT_FRAME, "The input, untouched", "frame" },
      { OUTPUT_LABELS, "A matrix of s32 with the number of each pixel's blob, or 0", "labels" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_INT ("connectivity", connectivity, 8, 4, 8, "A pixel's neighbours: 4 or 8"),
  CUV_INT ("min-area", min_area, 1, 0, G_MAXINT, "The fewest pixels of a blob that is listed"),
  CUV_INT ("max-regions", max_regions, 1024, 1, CUV_MAX_LISTED_BLOBS,
      "The most blobs to list, which are the largest"),
  { "label", "The type of the blobs' regions", CUV_PROPERTY_TEXT, offsetof (Settings, label),
      .initial_text = "blob" },
  CUV_ENUM ("output", output, OUTPUT_FRAME, &output_enum, "What carries the regions on"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return self->connectivity == 4 || self->connectivity == 8 ||
      cuv_bad_property (error, "connectivity", "expected 4 or 8, not %d", self->connectivity);
}

static CuvChanges
changes (gconstpointer settings)
{
  return ((const Settings *) settings)->output == OUTPUT_LABELS ? CUV_CHANGES_TYPE : 0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  out->luma_only = cuv_format_is_yuv (in);
  if (((const Settings *) settings)->output == OUTPUT_FRAME)
    out->shortcut = CUV_KEEPS_PICTURE;
  else
    cuv_result_of_one_channel (out, in, CUV_S32);
  return TRUE;
}

static CuvBox
box_of (const CuvBlob *blob)
{
  return (
      CuvBox){ blob->left, blob->top, blob->right - blob->left + 1, blob->bottom - blob->top + 1 };
}

static void
add_fields (GstStructure *report, const CuvBlobList *list, gboolean has_labels)
{
  static const struct {
    const char *name;
    GType type;
  } fields[] = { { "area", G_TYPE_UINT64 }, { "x", G_TYPE_INT }, { "y", G_TYPE_INT },
    { "width", G_TYPE_INT }, { "height", G_TYPE_INT }, { "centroid-x", G_TYPE_DOUBLE },
    { "centroid-y", G_TYPE_DOUBLE }, { "number", G_TYPE_INT } };

  gst_structure_set (
      report, "count", G_TYPE_UINT64, list->count, "omitted", G_TYPE_UINT64, list->omitted, NULL);
  for (gsize f = 0; f < G_N_ELEMENTS (fields) - !has_labels; f++) {
    GValue array = G_VALUE_INIT;

    gst_value_array_init (&array, list->count);
    for (const CuvBlob *blob = list->blobs; blob < list->blobs + list->count; blob++) {
      const CuvBox box = box_of (blob);
      const double numbers[] = { blob->area, box.x, box.y, box.width, box.height,
        (double) blob->sum_x / blob->area, (double) blob->sum_y / blob->area, blob->order };
      GValue item = G_VALUE_INIT;

      g_value_init (&item, fields[f].type);
      if (fields[f].type == G_TYPE_DOUBLE)
        g_value_set_double (&item, numbers[f]);
      else if (fields[f].type == G_TYPE_INT)
        g_value_set_int (&item, (int) numbers[f]);
      else
        g_value_set_uint64 (&item, (guint64) numbers[f]);
      gst_value_array_append_and_take_value (&array, &item);
    }
    gst_structure_take_value (report, fields[f].name, &array);
  }
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvComponentsParams params = { self->connectivity == 8, self->min_area, self->max_regions };
  const gboolean has_labels = self->output == OUTPUT_LABELS;
  CuvBlobList *list = cuv_results (work->executor, cuv_blob_list_size (params.limit));
  CuvSelection set = *work->selection;

  if (!set.mask.n_channels)
    set.mask = cuv_mask_of (&work->in, work->in_format, FALSE);

  const CuvByteMask mask = cuv_byte_mask (work->executor, &set);
  cuv_components (work->executor, &params, &mask, has_labels ? work->out.planes : NULL, list);
  if (!cuv_executor_wait (work->executor))
    return;

  cuv_blobs_sort (list->blobs, list->count);
  add_fields (work->report, list, has_labels);

  const GQuark label = g_quark_from_string (self->label);
  for (guint64 i = 0; work->found && i < list->count; i++)
    g_array_append_val (work->found, ((CuvRegion){ box_of (&list->blobs[i]), label, NAN }));
}

const CuvElement cuv_components_element = {
  .name = "cudacomponents",
  .title = "CUDA connected components",
  .category = "Filter/Analyzer/Video",
  .description = "Finds the blobs of a mask, or else of the input, and gives each a region and "
                 "its area, box and centroid in a report",
  .example = { "min-area=150 label=moving", "Boxes what has changed since the frame before",
      .after = "cudadraw",
      .side = "cudaarith operation=absdiff operand-source=previous ! cudacompare value=20 ! "
              "cudamorph operation=close kernel-size=15" },
  .flags = CUV_REARRANGES | CUV_REPORTS | CUV_LISTS_FINDS,
  .selection = CUV_SELECTION_RAW,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
};
