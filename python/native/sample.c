/* What a sample says of itself. */
#include "python/native/module.h"

#include "library/mapping.h"
#include "library/report.h"
#include "plugin/memory/host.h"
#include "plugin/negotiation/caps.h"
#include "python/native/landing.h"
#include "python/native/sample.h"

#define EMPTY_BATCH "cudavision-empty-batch"

int
cuv_sample_count_items (GstSample *sample, const CuvFormat *format)
{
  const GstStructure *info = gst_sample_get_info (sample);

  if (info && gst_structure_has_name (info, EMPTY_BATCH))
    return 0;
  return format->batch ? format->batch : CUV_NO_BATCH;
}

GstStructure *
cuv_sample_info_new (int count)
{
  return count == 0 ? gst_structure_new_empty (EMPTY_BATCH) : NULL;
}

static PyObject *
sample_at (PyObject *module, PyObject *address)
{
  GstSample *sample = PyLong_AsVoidPtr (address);

  return sample ? cuv_wrap_sample (gst_sample_ref (sample)) : NULL;
}

static PyObject *
wrap_time (GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time) ? PyLong_FromUnsignedLongLong (time) : Py_NewRef (Py_None);
}

static PyObject *
describe (PyObject *module, PyObject *handle)
{
  g_autoptr (GError) error = NULL;
  GstSample *sample;
  CuvFormat format;

  if (!cuv_unwrap_sample (handle, &sample))
    return NULL;

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  const GstSegment *segment = gst_sample_get_segment (sample);
  if (!buffer || !gst_sample_get_caps (sample))
    return PyErr_Format (PyExc_ValueError, "expected a sample with a buffer and caps");
  if (!cuv_caps_parse (gst_sample_get_caps (sample), &format, &error))
    return cuv_raise (error, PyExc_ValueError);

  const GstClockTime running = segment->format == GST_FORMAT_TIME ?
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer)) :
      GST_BUFFER_PTS (buffer);
  const CuvFrameTimes times = cuv_frame_times (buffer, segment);
  return Py_BuildValue ("{sN sN sN sN si si sz si sN si sN}", "timestamp",
      wrap_time (times.timestamp), "position", wrap_time (times.position), "running_time",
      wrap_time (running), "duration", wrap_time (times.duration), "width", format.width, "height",
      format.height, "format",
      cuv_format_is_matrix (&format) ? format.bayer : gst_video_format_to_string (format.video),
      "planes", format.batch ? 0 : cuv_format_shape (&format).n_planes, "batch",
      format.batch ? PyLong_FromLong (cuv_sample_count_items (sample, &format)) :
                     Py_NewRef (Py_None),
      "device_id", cuv_buffer_device_id (buffer), "pinned",
      PyBool_FromLong (gst_buffer_n_memory (buffer) > 0 &&
          gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), CUV_PINNED_MEMORY_TYPE)));
}

static PyObject *
reports (PyObject *module, PyObject *handle)
{
  const GstStructure *report;
  GstSample *sample;

  if (!cuv_unwrap_sample (handle, &sample))
    return NULL;

  g_autoptr (PyObject) all = PyDict_New ();
  for (gpointer state = NULL;
       all && (report = cuv_buffer_iterate_reports (gst_sample_get_buffer (sample), &state));) {
    g_autoptr (PyObject) fields = cuv_wrap_structure (report);

    if (!fields || PyDict_SetItemString (all, cuv_report_element (report), fields) < 0)
      return NULL;
  }
  return g_steal_pointer (&all);
}

PyMethodDef cuv_sample_functions[] = {
  { "sample_at", sample_at, METH_O },
  { "describe", describe, METH_O },
  { "reports", reports, METH_O },
  { 0 },
};
