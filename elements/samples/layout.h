/* The `layout` property. */
#pragma once

#include "elements/core/element.h"

typedef enum { CUV_LAYOUT_SAME, CUV_LAYOUT_INTERLEAVED, CUV_LAYOUT_PLANAR } CuvLayoutChoice;

extern const CuvEnum cuv_layout_enum, cuv_layout_or_same_enum;

/* Makes @format, which is not subsampled, a matrix if it is not of @layout already. */
gboolean cuv_layout_apply (CuvLayoutChoice layout, CuvFormat *format, GError **error);
