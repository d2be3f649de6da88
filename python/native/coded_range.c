#include "python/native/coded_range.h"

#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>

#define RANGE_KEY "cudavision-coded-range"

/* In the configuration records of MP4, each unit follows its length. H.265 has them in lists. */
enum { LENGTH_BYTES = 2, FIRST_H264_UNIT = 6, FIRST_H265_LIST = 23, LIST_HEADER_BYTES = 3 };

enum { NO_PARAMETER_SET = -1 };

static int
range_of (gboolean is_stated, gboolean is_full)
{
  return !is_stated ? GST_VIDEO_COLOR_RANGE_UNKNOWN :
      is_full       ? GST_VIDEO_COLOR_RANGE_0_255 :
                      GST_VIDEO_COLOR_RANGE_16_235;
}

static int
read_h264 (const guint8 *data, gsize size, gboolean is_record)
{
  GstH264NalParser *parser = gst_h264_nal_parser_new ();
  GstH264NalUnit unit = { .offset = is_record ? FIRST_H264_UNIT : 0 };
  int range = NO_PARAMETER_SET;
  GstH264SPS set;

  while (range == NO_PARAMETER_SET) {
    const guint at = unit.offset + unit.size;
    const GstH264ParserResult found = is_record ?
        gst_h264_parser_identify_nalu_avc (parser, data, at, size, LENGTH_BYTES, &unit) :
        gst_h264_parser_identify_nalu (parser, data, at, size, &unit);

    if (found != GST_H264_PARSER_OK && (is_record || found != GST_H264_PARSER_NO_NAL_END))
      break;
    if (unit.type == GST_H264_NAL_SPS && gst_h264_parse_sps (&unit, &set) == GST_H264_PARSER_OK) {
      range = range_of (set.vui_parameters.video_signal_type_present_flag,
          set.vui_parameters.video_full_range_flag);
      gst_h264_sps_clear (&set);
    }
  }
  gst_h264_nal_parser_free (parser);
  return range;
}

static int
read_h265 (const guint8 *data, gsize size, gboolean is_record)
{
  GstH265Parser *parser = gst_h265_parser_new ();
  GstH265NalUnit unit = { .offset = is_record ? FIRST_H265_LIST : 0 };
  int range = NO_PARAMETER_SET, left_in_list = 0;
  GstH265SPS set;

  while (range == NO_PARAMETER_SET) {
    guint at = unit.offset + unit.size;

    for (; is_record && left_in_list == 0 && at + LIST_HEADER_BYTES < size; at += LIST_HEADER_BYTES)
      left_in_list = GST_READ_UINT16_BE (data + at + 1);
    left_in_list--;

    const GstH265ParserResult found = is_record ?
        gst_h265_parser_identify_nalu_hevc (parser, data, at, size, LENGTH_BYTES, &unit) :
        gst_h265_parser_identify_nalu (parser, data, at, size, &unit);
    if (found != GST_H265_PARSER_OK && (is_record || found != GST_H265_PARSER_NO_NAL_END))
      break;
    if (unit.type == GST_H265_NAL_VPS)
      gst_h265_parser_parse_nal (parser, &unit);
    if (unit.type == GST_H265_NAL_SPS &&
        gst_h265_parse_sps (parser, &unit, &set, TRUE) == GST_H265_PARSER_OK)
      range = range_of (
          set.vui_params.video_signal_type_present_flag, set.vui_params.video_full_range_flag);
  }
  gst_h265_parser_free (parser);
  return range;
}

static GstPadProbeReturn
look_at_frame (GstPad *pad, GstPadProbeInfo *info, gpointer decoder)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  const GstStructure *structure = caps ? gst_caps_get_structure (caps, 0) : NULL;
  const gboolean is_h264 = structure && gst_structure_has_name (structure, "video/x-h264");

  if (!is_h264 && !(structure && gst_structure_has_name (structure, "video/x-h265")))
    return GST_PAD_PROBE_REMOVE;

  const GValue *record = gst_structure_get_value (structure, "codec_data");
  GstBuffer *buffer = record ? gst_value_get_buffer (record) : info->data;
  GstMapInfo map;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;

  const int range = (is_h264 ? read_h264 : read_h265) (map.data, map.size, record != NULL);
  gst_buffer_unmap (buffer, &map);
  if (range == NO_PARAMETER_SET)
    return record ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
  g_object_set_data (decoder, RANGE_KEY, GINT_TO_POINTER (range));
  return GST_PAD_PROBE_REMOVE;
}

void
cuv_watch_coded_range (GstVideoDecoder *decoder)
{
  gst_pad_add_probe (GST_VIDEO_DECODER_SINK_PAD (decoder), GST_PAD_PROBE_TYPE_BUFFER, look_at_frame,
      decoder, NULL);
}

GstVideoColorRange
cuv_coded_range (GstElement *decoder)
{
  return GPOINTER_TO_INT (g_object_get_data (G_OBJECT (decoder), RANGE_KEY));
}
