/* Region metas: GstVideoRegionOfInterestMeta and, from GStreamer 1.24, analytics' detections. */
#pragma once

#include "elements/core/element.h"

typedef struct {
  double x, y, width, height;
} CuvBox;

gboolean cuv_meta_holds_regions (const GstMeta *meta);

/* Appends a CuvBox for each region of one of @types, which commas part. "*" stands for any. */
void cuv_regions_collect (GstBuffer *buffer, const char *types, GArray *boxes);

/* Adds to @out the regions of @in that @element moves into the frame. */
void cuv_regions_move (GstBuffer *in, GstBuffer *out, const CuvElement *element,
    gconstpointer settings, const CuvJob *job);
