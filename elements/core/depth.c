#include "elements/core/depth.h"

/* clang-format off */
#define USUAL_DEPTHS \
  { CUV_SAME_DEPTH, "That of the input", "same" }, \
  { CUV_U8, "Unsigned 8-bit", "u8" }, \
  { CUV_U16, "Unsigned 16-bit", "u16" }, \
  { CUV_S16, "Signed 16-bit", "s16" }, \
  { CUV_S32, "Signed 32-bit", "s32" }, \
  { CUV_F32, "32-bit float", "f32" }
/* clang-format on */

const CuvEnum cuv_depth_enum = {
  "GstCudaVisionDepth",
  (const GEnumValue[]){ USUAL_DEPTHS, { 0 } },
};

const CuvEnum cuv_sum_depth_enum = {
  "GstCudaVisionSumDepth",
  (const GEnumValue[]){ USUAL_DEPTHS, { CUV_F64, "64-bit float", "f64" }, { 0 } },
};

const CuvEnum cuv_any_depth_enum = {
  "GstCudaVisionAnyDepth",
  (const GEnumValue[]){
      USUAL_DEPTHS, { CUV_F16, "16-bit float", "f16" }, { CUV_F64, "64-bit float", "f64" }, { 0 } },
};

void
cuv_result_of_filter (CuvResult *result, const CuvFormat *in, int depth, CuvYuvTreatment treatment)
{
  const CuvDepth wanted = depth == CUV_SAME_DEPTH ? in->depth : (CuvDepth) depth;
  const gboolean yuv = cuv_format_is_yuv (in);

  if (wanted != in->depth)
    treatment = CUV_YUV_LUMA_ALONE;
  result->luma_only = yuv && treatment != CUV_YUV_ALL_PLANES;
  result->format =
      cuv_format_retype (in, wanted, yuv && treatment == CUV_YUV_LUMA_ALONE ? 1 : in->channels);
}

void
cuv_result_of_one_channel (CuvResult *result, const CuvFormat *in, CuvDepth depth)
{
  result->luma_only = cuv_format_is_yuv (in);
  result->format = cuv_format_retype (in, depth, 1);
  result->format.colorspace = NULL;
}

gboolean
cuv_processes_alpha (const CuvElement *element, gconstpointer settings)
{
  for (const CuvProperty *property = element->properties; property && property->name; property++)
    if (g_str_equal (property->name, "process-alpha"))
      return G_STRUCT_MEMBER (gboolean, settings, property->offset);
  return FALSE;
}

CuvChanges
cuv_changes_type (gconstpointer settings)
{
  return CUV_CHANGES_TYPE;
}
