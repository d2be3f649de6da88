#include "kernels/objects/byte_mask.h"

CuvByteMask
cuv_byte_mask (CuvExecutor *executor, const CuvSelection *selection)
{
  const CuvPlane *own = selection->mask.channels;
  const CuvRect frame = { 0, 0, selection->width, selection->height };
  const CuvImage without_chroma = { .n_planes = 1 };

  if (selection->mask.n_channels == 1 && own->step == 1 && own->width == frame.width &&
      own->height == frame.height && !selection->has_boxes)
    return (CuvByteMask){ *own, (uint8_t) selection->mask.black };
  return (
      CuvByteMask){ cuv_selection_weigh (executor, selection, frame, &without_chroma).planes[0] };
}
