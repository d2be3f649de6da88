/* Choosing a file's decoder, and telling what the file states from what GStreamer has guessed. */
#include "python/native/module.h"

#include "python/native/coded_range.h"

/* Only these codecs' standards fix every pixel, so that NVDEC gives what software gives. */
static gboolean
is_exact_nvdec (GstElementFactory *factory)
{
  return g_regex_match_simple ("^nv(h26[45]|vp[89]|av1)", GST_OBJECT_NAME (factory), 0, 0);
}

/* Parsers come before decoders, and NVDEC before software. Other hardware is left out. */
enum { NO_DECODER, NVDEC, SOFTWARE, LEFT_OUT };

static int
turn_of (GstElementFactory *factory, gboolean nvdec)
{
  if (!gst_element_factory_list_is_type (factory, GST_ELEMENT_FACTORY_TYPE_DECODER))
    return NO_DECODER;
  if (is_exact_nvdec (factory))
    return nvdec ? NVDEC : LEFT_OUT;
  return strstr (gst_element_factory_get_metadata (factory, "klass"), "Hardware") ? LEFT_OUT :
                                                                                    SOFTWARE;
}

G_GNUC_BEGIN_IGNORE_DEPRECATIONS

static GValueArray *
sort_factories (
    GstElement *decodebin, GstPad *pad, GstCaps *caps, GValueArray *factories, gpointer nvdec)
{
  GValueArray *sorted = g_value_array_new (factories->n_values);

  for (int turn = 0; turn < LEFT_OUT; turn++)
    for (guint i = 0; i < factories->n_values; i++)
      if (turn_of (g_value_get_object (&factories->values[i]), nvdec != NULL) == turn)
        g_value_array_append (sorted, &factories->values[i]);
  return sorted;
}

G_GNUC_END_IGNORE_DEPRECATIONS

static gboolean
may_hold_video (GstElement *decodebin, GstPad *pad, GstCaps *caps, gpointer unused)
{
  return gst_caps_get_size (caps) == 0 ||
      !g_regex_match_simple ("^(audio|text|subpicture|closedcaption)/",
          gst_structure_get_name (gst_caps_get_structure (caps, 0)), 0, 0);
}

static void
prepare_decoder (GstBin *decodebin, GstBin *parent, GstElement *element, gpointer unused)
{
  if (!GST_IS_VIDEO_DECODER (element))
    return;
  gst_video_decoder_set_max_errors (GST_VIDEO_DECODER (element), 0);
  cuv_watch_coded_range (GST_VIDEO_DECODER (element));
}

static PyObject *
choose_decoders (PyObject *module, PyObject *arguments)
{
  GstElement *decodebin;
  gboolean nvdec;

  if (!PyArg_ParseTuple (arguments, "O&p", cuv_unwrap_element, &decodebin, &nvdec))
    return NULL;
  g_signal_connect (
      decodebin, "autoplug-sort", G_CALLBACK (sort_factories), GINT_TO_POINTER (nvdec));
  g_signal_connect (decodebin, "autoplug-continue", G_CALLBACK (may_hold_video), NULL);
  g_signal_connect (decodebin, "deep-element-added", G_CALLBACK (prepare_decoder), NULL);
  Py_RETURN_NONE;
}

/* Returns a reference to the element that feeds @pad, within any bins. */
static GstElement *
feeder_of (GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  while (peer && GST_IS_GHOST_PAD (peer)) {
    g_autoptr (GstPad) ghost = peer;

    peer = gst_ghost_pad_get_target (GST_GHOST_PAD (ghost));
  }
  return peer ? gst_pad_get_parent_element (peer) : NULL;
}

/* A GstVideoInfo would have guesses for all four parts if one is unknown. */
static PyObject *
wrap_colours (const GstCaps *caps, GstVideoColorRange known_range)
{
  const char *text =
      caps ? gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry") : NULL;
  GstVideoColorimetry stated = { 0 };

  if (text)
    gst_video_colorimetry_from_string (&stated, text);
  return Py_BuildValue ("iiii", known_range ? known_range : stated.range, stated.matrix,
      stated.transfer, stated.primaries);
}

static PyObject *
describe_stream (PyObject *module, PyObject *handle)
{
  GstElement *element;
  GstVideoInfo info;

  if (!cuv_unwrap_element (handle, &element))
    return NULL;

  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstCaps) decoded = gst_pad_get_current_caps (pad);
  if (!decoded || !gst_video_info_from_caps (&info, decoded))
    return PyErr_Format (cuv_pipeline_error, "%s has no video", GST_ELEMENT_NAME (element));

  g_autoptr (GstElement) feeder = feeder_of (pad);
  const gboolean is_decoder = GST_IS_VIDEO_DECODER (feeder);
  g_autoptr (GstCaps) coded = is_decoder ?
      gst_pad_get_current_caps (GST_VIDEO_DECODER_SINK_PAD (feeder)) :
      gst_caps_ref (decoded);
  return Py_BuildValue ("{ss sd sd si sN sN sN sN sN}", "decoder",
      is_decoder ? GST_OBJECT_NAME (gst_element_get_factory (feeder)) : "", "rate",
      (double) info.fps_n / MAX (info.fps_d, 1), "pixel_shape",
      (double) MAX (info.par_n, 1) / MAX (info.par_d, 1), "bits",
      GST_VIDEO_INFO_COMP_DEPTH (&info, 0), "is_yuv",
      PyBool_FromLong (GST_VIDEO_INFO_IS_YUV (&info)), "is_rgb",
      PyBool_FromLong (GST_VIDEO_INFO_IS_RGB (&info)), "is_interlaced",
      PyBool_FromLong (GST_VIDEO_INFO_IS_INTERLACED (&info)), "coded_colours",
      wrap_colours (coded, is_decoder ? cuv_coded_range (feeder) : GST_VIDEO_COLOR_RANGE_UNKNOWN),
      "decoded_colours", wrap_colours (decoded, GST_VIDEO_COLOR_RANGE_UNKNOWN));
}

static PyObject *
relabel (PyObject *module, PyObject *arguments)
{
  GstSample *sample;
  const char *text;

  if (!PyArg_ParseTuple (arguments, "O&s", cuv_unwrap_sample, &sample, &text))
    return NULL;

  g_autoptr (GstStructure) fields = gst_structure_from_string (text, NULL);
  if (!fields)
    return PyErr_Format (PyExc_ValueError, "expected caps, not \"%s\"", text);

  g_autoptr (GstCaps) caps = gst_caps_copy (gst_sample_get_caps (sample));
  for (int f = 0; f < gst_structure_n_fields (fields); f++) {
    const char *name = gst_structure_nth_field_name (fields, f);

    gst_caps_set_value (caps, name, gst_structure_get_value (fields, name));
  }

  GstSample *copy = gst_sample_copy (sample);
  gst_sample_set_caps (copy, caps);
  return cuv_wrap_sample (copy);
}

PyMethodDef cuv_decoding_functions[] = {
  { "choose_decoders", choose_decoders, METH_VARARGS },
  { "describe_stream", describe_stream, METH_O },
  { "relabel", relabel, METH_VARARGS },
  { 0 },
};
