/* cudagraphcut on video. */
#pragma once

#include "elements/core/element.h"
#include "kernels/segment/segment.h"

gboolean cuv_check_picture (const CuvFormat *format, GError **error);

/* Writes the mask, or if the job's output is RGBA, the picture with the mask as its alpha. */
CuvCut cuv_cut_picture (const CuvJob *job, const CuvSegmentParams *params);
