/* The properties that choose boxes. */
#pragma once

#include "elements/core/property.h"
#include "elements/core/region.h"

#define CUV_ROI_PROPERTY(field) \
  CUV_LIST ("roi", field, "Boxes to select, as x,y,w,h;... ([]: none)")
#define CUV_ROI_TYPE_PROPERTY(field) \
  CUV_TEXT ("roi-type", field, "The types of region metas to select, parted by commas (*: any)")
#define CUV_ROI_MARGIN_PROPERTY(field) \
  CUV_DOUBLE ("roi-margin", field, 0, 0, CUV_WIDEST_MARGIN, \
      "Grows each box on every side by this fraction of its size")

enum { CUV_WIDEST_MARGIN = 100 };

/* Refuses a @roi whose rows are not boxes. Those of any other can be read as CuvBox. */
gboolean cuv_roi_check (const CuvList *roi, GError **error);
