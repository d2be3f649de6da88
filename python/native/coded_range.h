/* The range that an H.264 or H.265 stream states. GStreamer's parsers leave it out of the caps
 * unless the stream describes its colours too, and NVDEC's elements rely on those caps. */
#pragma once

#include <gst/video/video.h>

/* Call before @decoder gets its first frame. A stream of another codec is left alone. */
void cuv_watch_coded_range (GstVideoDecoder *decoder);

/* GST_VIDEO_COLOR_RANGE_UNKNOWN if the stream's first parameter set states none. */
GstVideoColorRange cuv_coded_range (GstElement *decoder);
