/* Region metas: GstVideoRegionOfInterestMeta and, from GStreamer 1.24, analytics' detections. */
#pragma once

#include "elements/core/element.h"

gboolean cuv_meta_holds_regions (const GstMeta *meta);

/* Appends a CuvRect for each region of @type, or for "*" of any. */
void cuv_regions_collect (GstBuffer *buffer, const char *type, GArray *boxes);

/* Adds to @out the regions of @in that @element moves into the frame. */
void cuv_regions_move (GstBuffer *in, GstBuffer *out, const CuvElement *element,
    gconstpointer settings, const CuvJob *job);
