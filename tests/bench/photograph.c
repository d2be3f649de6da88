#include "tests/bench/photograph.h"

#include "elements/run/operation.h"
#include "kernels/core/copy.h"

extern const CuvElement cuv_compare_element, cuv_convertto_element, cuv_cvtcolor_element,
    cuv_gaussian_element, cuv_resize_element;

typedef struct {
  CuvFormat format;
  uint8_t *data; /* in the default layout */
} Picture;

static CuvView
view_of (const Picture *picture)
{
  const CuvLayout layout = cuv_format_default_layout (&picture->format);

  return (CuvView){ cuv_format_image (&picture->format, &layout, picture->data), &picture->format,
    picture->data + layout.size };
}

/* The header is that of OpenCV and FFmpeg: three lines, and no comment. */
static bool
read_ppm (const char *path, Picture *picture)
{
  g_autofree char *contents = NULL;
  gsize size;

  if (!g_file_get_contents (path, &contents, &size, NULL) || !g_str_has_prefix (contents, "P6\n"))
    return false;

  char *end;
  const int width = (int) g_ascii_strtoll (contents + strlen ("P6"), &end, 10),
            height = (int) g_ascii_strtoll (end, &end, 10);
  const gsize bytes = (gsize) 3 * width * height;
  if (width < 1 || height < 1 || bytes > size)
    return false;

  picture->format = cuv_format_as_video (
      &(CuvFormat){ .width = width, .height = height, .aspect_n = 1, .aspect_d = 1 },
      GST_VIDEO_FORMAT_RGB);
  picture->data = g_malloc (cuv_format_default_layout (&picture->format).size);

  const CuvView view = view_of (picture);
  for (int y = 0; y < height; y++)
    memcpy (cuv_plane_row (view.image.planes, y), contents + size - bytes + (gsize) 3 * width * y,
        (gsize) 3 * width);
  return true;
}

/* Replaces @picture by what @element makes of it. */
static void G_GNUC_PRINTF (4, 5)
apply (CuvExecutor *executor, Picture *picture, const CuvElement *element, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *settings = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  CuvOperation *operation =
      cuv_operation_new (element, cuv_settings_parse (element, settings, NULL));
  CuvFormats formats = { picture->format };
  g_assert_true (cuv_operation_plan (operation, &formats, NULL));

  const Picture result = { formats.out, g_malloc0 (cuv_format_default_layout (&formats.out).size) };
  const CuvView in = view_of (picture), out = view_of (&result);
  g_assert_true (cuv_operation_run (operation, executor, &(CuvCall){ &formats, &in, &out }, NULL));
  cuv_operation_free (operation, executor);
  g_free (picture->data);
  *picture = result;
}

bool
paint_photograph (
    const char *path, bool as_mask, int input, const char *name, const CuvImage *frame)
{
  const bool is_matrix = gst_video_format_from_string (name) == GST_VIDEO_FORMAT_UNKNOWN;
  Picture picture;

  if (!read_ppm (path, &picture))
    return false;

  CuvExecutor *cpu = cuv_executor_new_cpu ();
  apply (cpu, &picture, &cuv_resize_element, "width=%d height=%d method=bicubic",
      frame->planes[0].width, frame->planes[0].height);
  if (input > 0)
    apply (cpu, &picture, &cuv_gaussian_element, "sigma=%d", input);
  apply (cpu, &picture, &cuv_cvtcolor_element, "format=%s",
      !is_matrix               ? name :
          frame->channels == 1 ? "GRAY8" :
          frame->channels == 3 ? "RGB" :
                                 "RGBA");
  if (as_mask)
    apply (cpu, &picture, &cuv_compare_element, "operation=gt value=127");
  if (is_matrix)
    apply (cpu, &picture, &cuv_convertto_element, "depth=%s",
        cuv_depth_names[frame->planes[0].type.depth]);

  const CuvView view = view_of (&picture);
  cuv_copy (cpu, &view.image, frame);
  cuv_executor_free (cpu);
  g_free (picture.data);
  return true;
}
