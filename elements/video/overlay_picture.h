/* Drawing one picture of cudaoverlay, which is converted and scaled only when it changes. */
#pragma once

#include "elements/core/element.h"
#include "kernels/video/blend.h"

typedef struct {
  CuvLayer layer;
  GstVideoColorimetry colorimetry; /* for its transfer and primaries */
  guint64 serial;                  /* the same for the same pixels, or 0 if that is not known */
  CuvRect place;                   /* in the frame, at the size that it is drawn */
  float opacity;
} CuvOverlayPicture;

/* What has been made of a picture. It starts out as zeros, and serves one format of frames. */
typedef struct {
  guint64 serial;
  int width, height;
  gboolean has_scaled, has_floats;
  CuvLayer scaled, floats; /* in the picture's own format, and from cuv_layer_prepare() */
  CuvBlock blocks[2];
} CuvOverlayCache;

/* How colours of the transfer and primaries @from are brought into @frame's. HDR ones are not. */
CuvLayerLook cuv_overlay_look (const GstVideoColorimetry *from, const CuvFormat *frame);

gboolean cuv_overlay_is_visible (CuvRect place, double opacity, const CuvFormat *frame);

/* Blends @picture onto the work's output, or sets the work's error and returns FALSE. */
gboolean cuv_overlay_draw (
    const CuvOverlayPicture *picture, CuvOverlayCache *cache, const CuvWork *work);

void cuv_overlay_cache_clear (CuvOverlayCache *cache, CuvExecutor *executor);
