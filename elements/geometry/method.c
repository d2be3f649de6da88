#include "elements/geometry/method.h"

/* clang-format off */
#define INTERPOLATIONS \
  { CUV_METHOD_BILINEAR, "Linear between 2x2 pixels", "bilinear" }, \
  { CUV_METHOD_NEAREST, "The nearest pixel", "nearest" }, \
  { CUV_METHOD_BICUBIC, "OpenCV's cubic between 4x4 pixels", "bicubic" }
/* clang-format on */

const CuvEnum cuv_method_enum = {
  "GstCudaVisionMethod",
  (const GEnumValue[]){ INTERPOLATIONS, { 0 } },
};

const CuvEnum cuv_resize_method_enum = {
  "GstCudaVisionResizeMethod",
  (const GEnumValue[]){
      INTERPOLATIONS,
      { CUV_METHOD_AREA, "The mean of what a pixel covers, which antialiases", "area" },
      { CUV_METHOD_LANCZOS, "Lanczos with three lobes, which antialiases", "lanczos" },
      { 0 },
  },
};
