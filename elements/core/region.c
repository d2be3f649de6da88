#include "elements/core/region.h"

void
cuv_regions_choose (const GArray *regions, const char *types, GArray *chosen)
{
  g_auto (GStrv) parts = g_strsplit (types, ",", -1);

  for (char **part = parts; *part; part++)
    g_strstrip (*part);

  const gboolean any = g_strv_contains ((const char *const *) parts, "*");
  if (any && regions)
    g_array_append_vals (chosen, regions->data, regions->len);
  for (guint i = 0; !any && regions && i < regions->len; i++) {
    const CuvRegion *region = &g_array_index (regions, CuvRegion, i);
    const char *type = g_quark_to_string (region->label);

    /* A type may have commas of its own, as ImageNet's names do. */
    if (type && (g_str_equal (types, type) || g_strv_contains ((const char *const *) parts, type)))
      g_array_append_val (chosen, *region);
  }
}
