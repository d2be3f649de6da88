#include "tests/bench/operations.h"

#include "elements/run/operation.h"

typedef struct {
  char *key;
  CuvOperation *operation;
  CuvFormats formats;
  GArray *regions;
  guint64 frames;
} Stream;

static void
stream_free (Stream *stream, CuvExecutor *executor)
{
  cuv_operation_free (stream->operation, executor);
  g_array_unref (stream->regions);
  g_free (stream->key);
  g_free (stream);
}

static Stream *
stream_enter (CuvExecutor *executor, const char *element_name, const char *settings,
    const char *name, const CuvImage *frame)
{
  static Stream *kept;
  const CuvFormat size = {
    .width = frame->planes[0].width, .height = frame->planes[0].height, .aspect_n = 1, .aspect_d = 1
  };
  g_autofree char *key = g_strdup_printf ("%s %s %s %d", element_name, settings, name, size.width);

  if (executor->on_gpu && kept && g_str_equal (key, kept->key))
    return kept;

  const CuvElement *const *element = cuv_elements;
  while (!g_str_equal ((*element)->name, element_name))
    element++;

  Stream *stream = g_new (Stream, 1);
  *stream = (Stream){ g_steal_pointer (&key),
    cuv_operation_new (*element, cuv_settings_parse (*element, settings, NULL)),
    { cuv_format_as_video (&size, gst_video_format_from_string (name)) },
    g_array_new (FALSE, FALSE, sizeof (CuvRegion)) };
  if ((*element)->conclude)
    stream->formats.sides[0] = stream->formats.in;
  g_assert_true (cuv_operation_plan (stream->operation, &stream->formats, NULL));

  if (executor->on_gpu && kept)
    stream_free (kept, executor);
  if (executor->on_gpu)
    kept = stream;
  return stream;
}

static void
stream_leave (Stream *stream, CuvExecutor *executor)
{
  stream->frames++;
  if (!executor->on_gpu)
    stream_free (stream, executor);
}

static CuvView
view_of (const CuvImage *image, const CuvFormat *format)
{
  const CuvPlane *last = &image->planes[image->n_planes - 1];

  return (CuvView){ *image, format, cuv_plane_row (last, last->height) };
}

void
filter_next_frame (CuvExecutor *executor, const char *element, const char *settings,
    const char *name, const CuvImage *in, const CuvImage *out)
{
  Stream *stream = stream_enter (executor, element, settings, name, in);
  const CuvView from = view_of (in, &stream->formats.in), to = view_of (out, &stream->formats.out);

  g_assert_true (cuv_operation_run (
      stream->operation, executor, &(CuvCall){ &stream->formats, &from, &to }, NULL));
  stream_leave (stream, executor);
}

void
score_next_frame (CuvExecutor *executor, const char *settings, const char *field, const char *name,
    const CuvImage *frame, const CuvImage *reference)
{
  Stream *stream = stream_enter (executor, "cudaqualityindex", settings, name, frame);
  g_autoptr (GstStructure) report = gst_structure_new_empty ("report");
  const CuvFormats *formats = &stream->formats;
  const CuvView in = view_of (frame, &formats->in), side = view_of (reference, &formats->in);
  const guint64 number = stream->frames;
  const guint64 delay = number > 0 ? cuv_operation_report_delay (stream->operation, formats) : 0;
  CuvCall call = { formats, &in, .sides = { &side }, .report = report, .frame = number,
    .stage = delay > 0 ? CUV_PROCESS_ONLY : CUV_WHOLE_RUN };

  g_assert_true (cuv_operation_run (stream->operation, executor, &call, NULL));
  if (delay > 0 && number > delay) {
    call.frame -= delay;
    call.stage = CUV_CONCLUDE_ONLY;
    g_assert_true (cuv_operation_run (stream->operation, executor, &call, NULL));
  }
  if (number == 0)
    g_assert_true (
        gst_structure_get_double (report, field, cuv_results (executor, sizeof (double))));
  stream_leave (stream, executor);
}

/* Each side of a box is from a fortieth to a sixth of the frame's. */
static void
make_regions (GArray *regions, int width, int height, int count)
{
  static const char *const labels[] = { "person", "car", "bicycle", "dog", "traffic light" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  g_array_set_size (regions, 0);
  for (int i = 0; i < count; i++) {
    CuvRegion region = { .label = g_quark_from_static_string (labels[i % G_N_ELEMENTS (labels)]),
      .score = (float) g_rand_double (random),
      .has_id = TRUE,
      .id = i };

    region.box.width = width * g_rand_double_range (random, 1 / 40.0, 1 / 6.0);
    region.box.height = height * g_rand_double_range (random, 1 / 40.0, 1 / 6.0);
    region.box.x = g_rand_double (random) * (width - region.box.width);
    region.box.y = g_rand_double (random) * (height - region.box.height);
    g_array_append_val (regions, region);
  }
}

void
draw_detections (CuvExecutor *executor, const char *name, const CuvImage *frame, int count)
{
  Stream *stream = stream_enter (executor, "cudadraw", "", name, frame);
  const CuvView view = view_of (frame, &stream->formats.in);

  if ((int) stream->regions->len != count)
    make_regions (stream->regions, frame->planes[0].width, frame->planes[0].height, count);
  g_assert_true (cuv_operation_run (stream->operation, executor,
      &(CuvCall){ &stream->formats, &view, &view, .regions = stream->regions }, NULL));
  stream_leave (stream, executor);
}
