/* cudagraphcut on video. */
#pragma once

#include "elements/core/element.h"
#include "kernels/segment/segment.h"

gboolean cuv_check_picture (const CuvFormat *format, GError **error);

/* Writes the mask, or if the work's output is RGBA, the picture with the mask as its alpha. */
CuvCut cuv_cut_picture (const CuvWork *work, const CuvSegmentParams *params);
