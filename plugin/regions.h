/* Region metas: GstVideoRegionOfInterestMeta and, from GStreamer 1.24, analytics' detections. */
#pragma once

#include "elements/core/region.h"

#include <gst/video/video.h>

gboolean cuv_meta_holds_regions (const GstMeta *meta);

/* Replaces @regions by a CuvRegion for each such meta or detection of @buffer. */
void cuv_regions_read (GstBuffer *buffer, GArray *regions);

/* Adds each of @regions to @buffer, as the kind of meta that it was read from. The buffer that they
 * were read from must still be alive. */
void cuv_regions_write (GstBuffer *buffer, const GArray *regions);
