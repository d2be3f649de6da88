/* The names of a report's fields. */
#pragma once

#include "elements/core/format.h"

enum { CUV_OVERALL = -1 };

typedef struct {
  char text[32];
} CuvFieldName;

/* Such as "mean-r", "mean-u" or "mean-c0", or for CUV_OVERALL just @stem, which is short. */
CuvFieldName cuv_field_name (const char *stem, const CuvFormat *format, int channel);

/* How many channels, from the first, the overall fields are about: luma, or all but alpha. */
int cuv_overall_channels (const CuvFormat *format);

/* How many channels get fields of their own. One alone needs none. */
int cuv_named_channels (const CuvImage *image);
