#include "tests/bench/shapes.h"

#include "elements/core/format.h"

enum { PITCH_ALIGNMENT = 512 };

CuvImage
pooled_shape (const char *format, int width, int height, size_t *size)
{
  gst_init (NULL, NULL);

  const CuvFormat video = cuv_format_as_video (
      &(CuvFormat){ .width = width, .height = height }, gst_video_format_from_string (format));
  const CuvImage shape = cuv_format_shape (&video);
  const int pitch = cuv_round_up (cuv_plane_row_bytes (&shape.planes[0]), PITCH_ALIGNMENT);
  CuvLayout layout = { 0 };

  for (int p = 0; p < shape.n_planes; p++) {
    layout.offset[p] = layout.size;
    layout.stride[p] = pitch;
    layout.size += (gsize) pitch * shape.planes[p].height;
  }
  *size = layout.size;
  return cuv_format_image (&video, &layout, NULL);
}
