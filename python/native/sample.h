/* The length of a batch. Caps cannot say that it is empty, so its sample does. */
#pragma once

#include "elements/core/format.h"

enum { CUV_NO_BATCH = -1 };

/* How many items @sample holds, whose caps say @format, or CUV_NO_BATCH. */
int cuv_sample_count_items (GstSample *sample, const CuvFormat *format);

/* The `info` for the sample of a batch of @count items. It may be NULL. */
GstStructure *cuv_sample_info_new (int count);
