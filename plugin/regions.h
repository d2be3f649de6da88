/* Region metas: GstVideoRegionOfInterestMeta and, from GStreamer 1.24, analytics' detections. */
#pragma once

#include "elements/core/region.h"

#include <gst/video/video.h>

/* No corner of a region that an application adds may be further from the origin. */
#define CUV_FURTHEST_CORNER 1e9

gboolean cuv_meta_holds_regions (const GstMeta *meta);

/* Replaces @regions by a CuvRegion for each region of @buffer. A meta and a detection with the same
 * label and box are one region. */
void cuv_regions_read (GstBuffer *buffer, GArray *regions);

/* Adds each of @regions to @buffer, which must be writable, as both kinds of meta. The origin of a
 * new region is NULL. The buffer that any other was read from must be another one, and still alive.
 */
void cuv_regions_write (GstBuffer *buffer, const GArray *regions);
