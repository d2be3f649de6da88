/* The formats around an operation. */
#pragma once

#include "elements/core/element.h"

typedef struct {
  CuvFormat in;
  CuvFormat sides[CUV_MAX_SIDES]; /* zeros for a side with no frame */
  CuvResult wanted;               /* what the element asked for */
  CuvFormat result;               /* what it is to compute: that, or a choice that it allows */
  CuvFormat out;                  /* what is handed out: the result, or a matrix of its numbers */
} CuvFormats;

/* Asks @element what it makes of `in` and `sides` with its own @settings, or why it refuses them.
 * @wish may be NULL. */
gboolean cuv_formats_ask (const CuvFormats *formats, const CuvElement *element,
    gconstpointer settings, const CuvWish *wish, CuvResult *result, GError **error);

/* Whether `result` is `in` unchanged, so that there is nothing to compute. */
gboolean cuv_formats_keep_picture (const CuvFormats *formats);

/* Whether @element looks at each frame and reports on it, but leaves the picture as it is. */
gboolean cuv_formats_only_measure (const CuvFormats *formats, const CuvElement *element);
