#include "elements/core/colorspace.h"
#include "elements/core/depth.h"
#include "elements/files/lut_file.h"
#include "kernels/color/lookup.h"
#include "kernels/point/recast.h"

typedef struct {
  CuvList table;
  CuvFile *location;
  int depth;
  CuvCubeInterpolation interpolation;
  gboolean process_alpha;
} Settings;

static const CuvEnum interpolation_enum = {
  "GstCudaVisionCubeInterpolation",
  (const GEnumValue[]){
      { CUV_CUBE_TETRAHEDRAL, "Between four points", "tetrahedral" },
      { CUV_CUBE_TRILINEAR, "Between eight points", "trilinear" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_LIST ("table", table, "A result for every input value, or a row with one for each channel"),
  CUV_FILE ("location", location, &cuv_lut_file_type,
      "A text file with such a table, or a .cube, .vlt or .3dl file"),
  CUV_DEPTH_PROPERTY (CUV_SAME_DEPTH, &cuv_depth_enum),
  CUV_ENUM ("interpolation", interpolation, CUV_CUBE_TETRAHEDRAL, &interpolation_enum,
      "How a 3D cube is read"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static const CuvCube *
cube_of (const Settings *self)
{
  const CuvLutFile *file = self->location ? self->location->content : NULL;

  return file && file->is_cube ? &file->cube : NULL;
}

/* A single row serves as a column. */
static CuvList
table_of (const Settings *self)
{
  const CuvList table =
      self->location ? ((const CuvLutFile *) self->location->content)->table : self->table;

  return table.rows == 1 ? (CuvList){ table.count, 1, table.count, table.values, table.serial } :
                           table;
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (self->table.count && self->location)
    return cuv_bad_property (error, "table", "expected either this or \"location\", not both");
  return !(cube_of (self) && self->process_alpha) ||
      cuv_bad_property (error, "process-alpha", "expected false, since a cube has no alpha");
}

static CuvChanges
changes (gconstpointer settings)
{
  return ((const Settings *) settings)->depth == CUV_SAME_DEPTH ? 0 : CUV_CHANGES_TYPE;
}

static gboolean
check_table (const Settings *self, const CuvFormat *in, GError **error)
{
  const CuvList table = table_of (self);
  const int bits = cuv_format_shape (in).planes[0].type.bits;
  const int channels = cuv_format_is_yuv (in) ? 1 : in->channels,
            changed = channels - (cuv_format_has_alpha (in) && !self->process_alpha);
  const char *property = self->location ? "location" : "table";
  g_autofree char *input = cuv_format_describe (in);
  g_autofree char *name = self->location ? g_filename_display_name (self->location->path) : NULL;
  g_autofree char *file = name ? g_strdup_printf ("file \"%s\": ", name) : g_strdup ("");

  if (in->depth > CUV_S16)
    return cuv_bad_property (
        error, property, "%sexpected 8- or 16-bit input for a table, not %s", file, input);
  if (table.rows != 1 << bits)
    return cuv_bad_property (error, property, "%sexpected %d entries for %s, not %d", file,
        1 << bits, input, table.rows);
  return table.columns == 1 || table.columns == channels || table.columns == changed ||
      cuv_bad_property (error, property, "%sexpected one column%s of %s, not %d", file,
          cuv_format_is_yuv (in) ? " for the luma" : ", or one for each channel", input,
          table.columns);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_filter (out, in, self->depth, CUV_YUV_KEEP_CHROMA);
  if (!cube_of (self))
    return table_of (self).count == 0 || check_table (self, in, error);

  /* Even luma alone depends on chroma. */
  out->luma_only = FALSE;
  if (cuv_format_shape (in).planes[in->channels > 1 && in->planar].grid_y != CUV_GRID_FULL)
    out->fields = CUV_SPLITS_FIELDS;
  if (cuv_format_is_gray_rgb_or_yuv (in))
    return TRUE;

  g_autofree char *input = cuv_format_describe (in);
  return cuv_bad_property (
      error, "location", "expected grey, RGB or YUV of u8, u16 or f32 for a cube, not %s", input);
}

static void
pass_on_warning (const CuvFile *location, CuvWarnings *warnings)
{
  const char *warning = ((const CuvLutFile *) location->content)->warning;

  if (warning) {
    g_autofree char *name = g_filename_display_name (location->path);

    cuv_warn_once (warnings, "file \"%s\": %s", name, warning);
  }
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvList table = table_of (self);

  if (self->location)
    pass_on_warning (self->location, work->warnings);
  if (cube_of (self))
    cuv_cube_apply (work->executor,
        &(CuvCubeParams){ cube_of (self), self->location->serial, self->interpolation,
            cuv_format_color_model (work->in_format) },
        &work->in, &work->out);
  else if (table.count)
    cuv_lookup (work->executor,
        &(CuvLookupParams){ table.values, table.columns, table.serial, self->process_alpha },
        &work->in, &work->out);
  else
    cuv_recast (work->executor, NULL, &work->in, &work->out);
}

const CuvElement cuv_lut_element = {
  .name = "cudalut",
  .title = "CUDA look-up table",
  .category = "Filter/Effect/Video",
  .description = "Replaces samples by their entries in a table, or grades colours by a .cube file",
  .example = { "location=media/punch.cube", "Raises the contrast with a curve from a .cube file",
      .clip = "BIRD" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .reach = cuv_no_reach,
};
