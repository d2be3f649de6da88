/* Between caps and formats. */
#pragma once

#include "elements/core/format.h"

#define CUV_VIDEO_CAPS_NAME "video/x-raw"
#define CUV_MATRIX_CAPS_NAME "video/x-mat"
#define CUV_BAYER_CAPS_NAME "video/x-bayer"

/* Every format that we take, in system memory and with @cuda in CUDA memory too. */
GstCaps *cuv_caps_template (gboolean cuda, gboolean bayer);

/* Takes @caps, and adds its video with the feature of overlay composition metas. Memories keep
 * their order, as textoverlay passes on CUDA memory only from the entries with that feature. */
GstCaps *cuv_caps_add_compositions (GstCaps *caps);

gboolean cuv_caps_are_cuda (const GstCaps *caps);

/* Reads fixed caps, and refuses a frame that is past our limits. */
gboolean cuv_caps_parse (const GstCaps *caps, CuvFormat *format, GError **error);

/* The structure for @format. What a format leaves unsaid, as the frame rate, comes from @like. */
GstStructure *cuv_caps_describe (const CuvFormat *format, const GstStructure *like);

/* The same, with @rate frames for each of @like. */
GstStructure *cuv_caps_describe_at_rate (
    const CuvFormat *format, int rate, const GstStructure *like);

/* Removes the fields that give the light levels of HDR. */
void cuv_caps_drop_hdr (GstStructure *structure);
