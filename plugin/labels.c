#include "plugin/labels.h"

CuvField
cuv_buffer_first_field (GstBuffer *buffer, const CuvFormat *format)
{
  if (format->interlace == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE ||
      (format->interlace == GST_VIDEO_INTERLACE_MODE_MIXED &&
          !GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)))
    return CUV_WHOLE_FRAME;

  const gboolean top_first = format->field_order == GST_VIDEO_FIELD_ORDER_UNKNOWN ?
      GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_TFF) :
      format->field_order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  return top_first ? CUV_TOP_FIELD : CUV_BOTTOM_FIELD;
}

gboolean
cuv_buffer_has_one_field (GstBuffer *buffer, const CuvFormat *format)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD) &&
      cuv_buffer_first_field (buffer, format) != CUV_WHOLE_FRAME;
}

int
cuv_buffer_count_fields (GstBuffer *buffer, const CuvFormat *format)
{
  if (cuv_buffer_has_one_field (buffer, format))
    return 1;
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_RFF) ? 3 : 2;
}

void
cuv_buffer_relabel_fields (GstBuffer *out, CuvField first_in, const CuvFormats *formats)
{
  if (formats->wanted.fields == CUV_JOINS_FIELDS)
    GST_BUFFER_FLAG_UNSET (out,
        GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
            GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  else if (formats->wanted.fields == CUV_SWAPS_FIELDS && first_in == CUV_TOP_FIELD)
    GST_BUFFER_FLAG_UNSET (out, GST_VIDEO_BUFFER_FLAG_TFF);
  else if (formats->wanted.fields == CUV_SWAPS_FIELDS && first_in == CUV_BOTTOM_FIELD)
    GST_BUFFER_FLAG_SET (out, GST_VIDEO_BUFFER_FLAG_TFF);
}

void
cuv_buffer_share_time (GstBuffer *out, int index, int count, GstClockTime duration)
{
  if (GST_BUFFER_DURATION_IS_VALID (out))
    duration = GST_BUFFER_DURATION (out);
  GST_BUFFER_DTS (out) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_OFFSET (out) = GST_BUFFER_OFFSET_END (out) = GST_BUFFER_OFFSET_NONE;
  if (!GST_CLOCK_TIME_IS_VALID (duration)) {
    GST_BUFFER_PTS (out) = index == 0 ? GST_BUFFER_PTS (out) : GST_CLOCK_TIME_NONE;
    return;
  }

  const GstClockTime start = gst_util_uint64_scale_int (duration, index, count);
  if (GST_BUFFER_PTS_IS_VALID (out))
    GST_BUFFER_PTS (out) += start;
  GST_BUFFER_DURATION (out) = gst_util_uint64_scale_int (duration, index + 1, count) - start;
}
