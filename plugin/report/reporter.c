#include "plugin/report/reporter.h"

#include "plugin/messages.h"

enum { COMMON_FIELDS = 4, MILLISECONDS_BETWEEN_LOOKS = 50 };

void
cuv_reporter_register (const CuvElement *element)
{
  static const char *no_tags[] = { NULL };

  gst_meta_register_custom (element->name, no_tags, NULL, NULL, NULL);
}

gboolean
cuv_reporter_start (CuvReporter *reporter, GstElement *instance, const CuvElement *element,
    const CuvExecutor *executor, const CuvReportSettings *settings, GError **error)
{
  *reporter = (CuvReporter){ instance, element, executor, .last_posted = GST_CLOCK_TIME_NONE };
  if (settings->location)
    reporter->csv = cuv_csv_open (settings->location,
        element->flags & CUV_LISTS_FINDS ? CUV_CSV_ARRAYS_DOWN : CUV_CSV_ARRAYS_ACROSS, error);
  return reporter->csv || !settings->location;
}

gboolean
cuv_reporter_stop (CuvReporter *reporter, GError **error)
{
  return !reporter->csv || cuv_csv_close (g_steal_pointer (&reporter->csv), error);
}

void
cuv_reporter_flush (CuvReporter *reporter)
{
  reporter->last_posted = GST_CLOCK_TIME_NONE;
}

static void
name_instance (const CuvReporter *reporter, GstStructure *message)
{
  g_autofree char *instance = gst_element_get_name (reporter->instance);
  g_autofree char *text = g_utf8_make_valid (instance, -1);

  gst_structure_set (message, "element", G_TYPE_STRING, text, NULL);
}

static void
post (const CuvReporter *reporter, GstStructure *structure)
{
  gst_element_post_message (
      reporter->instance, gst_message_new_element (GST_OBJECT (reporter->instance), structure));
}

guint64
cuv_reporter_number (CuvReporter *reporter, gboolean repeats)
{
  reporter->frames += !repeats;
  return reporter->frames - 1;
}

GstCustomMeta *
cuv_reporter_begin (const CuvReporter *reporter, guint64 frame, GstBuffer *buffer,
    const GstSegment *segment, GstBuffer *carrier)
{
  const GstClockTime time = GST_BUFFER_PTS (buffer);
  const GstClockTime running = segment->format == GST_FORMAT_TIME ?
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, time) :
      GST_CLOCK_TIME_NONE;
  GstCustomMeta *meta = gst_buffer_add_custom_meta (carrier, reporter->element->name);
  GstStructure *report = gst_custom_meta_get_structure (meta);

  name_instance (reporter, report);
  gst_structure_set (report, "frame", G_TYPE_UINT64, frame, "timestamp", G_TYPE_UINT64, time,
      "running-time", G_TYPE_UINT64, running, NULL);
  return meta;
}

/* Times are cut into slots of one interval, so that rounding in them makes no drift. */
static gboolean
is_due (CuvReporter *reporter, GstClockTime interval, const GstStructure *report)
{
  GstClockTime now = GST_CLOCK_TIME_NONE;

  gst_structure_get_uint64 (report, "running-time", &now);
  if (interval && GST_CLOCK_TIME_IS_VALID (now) &&
      GST_CLOCK_TIME_IS_VALID (reporter->last_posted) &&
      now / interval == reporter->last_posted / interval)
    return FALSE;
  reporter->last_posted = now;
  return TRUE;
}

/* A pipe's reader may hold us up, but not keep the pipeline from stopping. */
static gboolean
write_row (CuvReporter *reporter, const GstStructure *report, GError **error)
{
  const gint64 patience = g_get_monotonic_time () + CUV_PATIENCE;
  CuvCsvStatus status;

  cuv_csv_add (reporter->csv, report);
  while ((status = cuv_csv_write (reporter->csv, MILLISECONDS_BETWEEN_LOOKS, error)) ==
          CUV_CSV_BLOCKED &&
      !cuv_executor_is_interrupted (reporter->executor)) {
    if (g_get_monotonic_time () > patience && cuv_may_warn_again (&reporter->quiet_until))
      cuv_post_warning (reporter->instance,
          "the \"sink\" pad is blocked, as nothing reads the pipe that \"location\" names; "
          "read from it, or write to a file");
  }
  return status != CUV_CSV_FAILED;
}

gboolean
cuv_reporter_send (CuvReporter *reporter, const CuvReportSettings *settings, GstBuffer *carrier,
    GstCustomMeta *meta, GError **error)
{
  const GstStructure *report = gst_custom_meta_get_structure (meta);

  if (gst_structure_n_fields (report) == COMMON_FIELDS) {
    gst_buffer_remove_meta (carrier, &meta->meta);
    return TRUE;
  }

  if (reporter->csv && !write_row (reporter, report, error))
    return FALSE;
  if (settings->post_messages && is_due (reporter, settings->interval, report))
    post (reporter, gst_structure_copy (report));
  return TRUE;
}

void
cuv_reporter_summarize (CuvReporter *reporter, CuvOperation *operation)
{
  g_autofree char *name = g_strconcat (reporter->element->name, "-summary", NULL);
  g_autoptr (GstStructure) summary = gst_structure_new_empty (name);

  name_instance (reporter, summary);
  if (cuv_operation_summarize (operation, summary))
    post (reporter, g_steal_pointer (&summary));
}
