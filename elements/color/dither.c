#include "elements/color/dither.h"

const CuvEnum cuv_dither_enum = {
  "GstCudaVisionDither",
  (const GEnumValue[]){
      { CUV_DITHER_NONE, "To the nearest value", "none" },
      { CUV_DITHER_ORDERED, "By a fixed 8x8 pattern, which hides banding", "ordered" },
      { 0 },
  },
};
