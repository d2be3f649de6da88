/* Which of an input's metas go on with the output. */
#pragma once

#include "elements/run/formats.h"

/* Whether @meta of the buffer @in is as true of the result. */
gboolean cuv_meta_still_holds (
    const GstMeta *meta, GstBuffer *in, const CuvElement *element, const CuvFormats *formats);
