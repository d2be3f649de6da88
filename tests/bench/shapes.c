#include "tests/bench/shapes.h"

#include "elements/core/format.h"

enum { PITCH_ALIGNMENT = 512 };

static CuvFormat
format_named (const char *name, int width, int height)
{
  CuvFormat format = { .width = width, .height = height };

  for (CuvDepth depth = 0; cuv_depth_names[depth]; depth++) {
    if (g_str_has_prefix (name, cuv_depth_names[depth])) {
      format.depth = depth;
      format.channels = (int) g_ascii_strtoll (strchr (name, 'x') + 1, NULL, 10);
      format.planar = g_str_has_suffix (name, "p");
      return format;
    }
  }
  return cuv_format_as_video (&format, gst_video_format_from_string (name));
}

CuvImage
pooled_shape (const char *name, int width, int height, size_t *size)
{
  gst_init (NULL, NULL);

  const CuvFormat format = format_named (name, width, height);
  const CuvImage shape = cuv_format_shape (&format);
  const int pitch = cuv_format_is_matrix (&format) ?
      cuv_plane_padded_bytes (&shape.planes[0]) :
      cuv_round_up (cuv_plane_row_bytes (&shape.planes[0]), PITCH_ALIGNMENT);
  CuvLayout layout = { 0 };

  for (int p = 0; p < shape.n_planes; p++) {
    layout.offset[p] = layout.size;
    layout.stride[p] = pitch;
    layout.size += (gsize) pitch * shape.planes[p].height;
  }
  *size = layout.size;
  return cuv_format_image (&format, &layout, NULL);
}
