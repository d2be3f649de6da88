/* What one pad can take or give, for the caps of the other. */
#pragma once

#include "elements/core/element.h"

typedef enum { CUV_CUDA_FIRST, CUV_SYSTEM_FIRST, CUV_SYSTEM_ONLY } CuvMemories;

/* All that could lie across the element from @caps, which belong to its pad of @direction. This is
 * loose on purpose: cuv_choose_output() decides, where it can also say why it fails. */
GstCaps *cuv_offer_across (
    const GstCaps *caps, GstPadDirection direction, CuvChanges changes, CuvMemories memories);
