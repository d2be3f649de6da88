#include "tests/bench/scoring.h"

#include "elements/run/operation.h"

extern const CuvElement cuv_qualityindex_element;

typedef struct {
  char *key;
  CuvOperation *operation;
  CuvFormats formats;
  guint64 frames;
} Stream;

static Stream
stream_new (const char *key, const char *settings, const char *name, const CuvPlane *luma)
{
  const CuvElement *element = &cuv_qualityindex_element;
  const CuvFormat format =
      cuv_format_as_video (&(CuvFormat){ .width = luma->width, .height = luma->height },
          gst_video_format_from_string (name));
  Stream stream = { g_strdup (key),
    cuv_operation_new (element, cuv_settings_parse (element, settings, NULL)),
    { .in = format, .sides = { format } } };

  g_assert_true (cuv_operation_plan (stream.operation, &stream.formats, NULL));
  return stream;
}

static void
stream_clear (Stream *stream, CuvExecutor *executor)
{
  if (stream->operation)
    cuv_operation_free (g_steal_pointer (&stream->operation), executor);
  g_clear_pointer (&stream->key, g_free);
}

static CuvView
view_of (const CuvImage *image, const CuvFormat *format)
{
  const CuvPlane *last = &image->planes[image->n_planes - 1];

  return (CuvView){ *image, format, cuv_plane_row (last, last->height) };
}

void
score_next_frame (CuvExecutor *executor, const char *settings, const char *field, const char *name,
    const CuvImage *frame, const CuvImage *reference)
{
  /* The GPU is timed, so its stream goes on. The CPU only checks one result. */
  static Stream kept;
  Stream once = { 0 }, *stream = executor->on_gpu ? &kept : &once;
  g_autofree char *key = g_strdup_printf ("%s %s %d", settings, name, frame->planes[0].width);
  g_autoptr (GstStructure) report = gst_structure_new_empty ("report");

  if (g_strcmp0 (key, stream->key) != 0) {
    stream_clear (stream, executor);
    *stream = stream_new (key, settings, name, frame->planes);
  }

  const CuvFormats *formats = &stream->formats;
  const CuvView in = view_of (frame, &formats->in), side = view_of (reference, &formats->in);
  const guint64 number = stream->frames++;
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
  stream_clear (&once, executor);
}
