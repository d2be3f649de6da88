/* Computes nothing. plugin/tap.c shows its frames to the application. */
#include "elements/core/element.h"

const CuvElement cuv_tap_element = {
  .name = "cudatap",
  .title = "CUDA tap",
  .category = "Filter/Video",
  .description = "Hands each frame to the application, which may add regions, and then sends it on",
  .example = { "", "Lets a program see each frame. With no program, frames just pass" },
  .flags = CUV_TAPS,
  .takes = CUV_TAKES_F16 | CUV_TAKES_F64,
};
