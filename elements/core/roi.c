#include "elements/core/roi.h"

enum { BOX_NUMBERS = 4 };

gboolean
cuv_roi_check (const CuvList *roi, GError **error)
{
  if (roi->count && roi->columns != BOX_NUMBERS)
    return cuv_bad_property (
        error, "roi", "expected rows of x,y,w,h, not of %d numbers", roi->columns);
  for (int i = 0; i < roi->count; i += BOX_NUMBERS)
    if (roi->values[i + 2] < 0 || roi->values[i + 3] < 0)
      return cuv_bad_property (
          error, "roi", "box %d has a negative size; expected x,y,w,h", i / BOX_NUMBERS + 1);
  return TRUE;
}
