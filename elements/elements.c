#include "elements/core/element.h"

extern const CuvElement cuv_upload_element, cuv_download_element, cuv_tap_element;
extern const CuvElement cuv_balance_element, cuv_chromakey_element;
extern const CuvElement cuv_equalize_element, cuv_background_element;
extern const CuvElement cuv_cvtcolor_element, cuv_tonemap_element, cuv_lut_element;
extern const CuvElement cuv_convertto_element, cuv_channels_element, cuv_reshape_element;
extern const CuvElement cuv_arith_element, cuv_bitwise_element, cuv_compare_element,
    cuv_math_element, cuv_polar_element, cuv_copy_element, cuv_accumulate_element;
extern const CuvElement cuv_gaussian_element, cuv_pixelate_element, cuv_morph_element;
extern const CuvElement cuv_box_element, cuv_guided_element, cuv_threshold_element;
extern const CuvElement cuv_median_element, cuv_bilateral_element;
extern const CuvElement cuv_filter2d_element, cuv_sobel_element, cuv_laplacian_element;
extern const CuvElement cuv_integral_element;
extern const CuvElement cuv_warp_element, cuv_remap_element, cuv_resize_element, cuv_flip_element;
extern const CuvElement cuv_tensor_element;
extern const CuvElement cuv_stats_element, cuv_histogram_element, cuv_qualityindex_element;
extern const CuvElement cuv_canny_element, cuv_distance_element, cuv_components_element;
extern const CuvElement cuv_graphcut_element;
extern const CuvElement cuv_match_element;
extern const CuvElement cuv_deinterlace_element;
extern const CuvElement cuv_overlay_element, cuv_draw_element;

const CuvElement *const cuv_elements[] = {
  &cuv_upload_element,
  &cuv_download_element,
  &cuv_tap_element,
  &cuv_cvtcolor_element,
  &cuv_tonemap_element,
  &cuv_convertto_element,
  &cuv_lut_element,
  &cuv_balance_element,
  &cuv_equalize_element,
  &cuv_chromakey_element,
  &cuv_channels_element,
  &cuv_reshape_element,
  &cuv_arith_element,
  &cuv_bitwise_element,
  &cuv_compare_element,
  &cuv_threshold_element,
  &cuv_math_element,
  &cuv_polar_element,
  &cuv_copy_element,
  &cuv_accumulate_element,
  &cuv_gaussian_element,
  &cuv_box_element,
  &cuv_guided_element,
  &cuv_pixelate_element,
  &cuv_median_element,
  &cuv_bilateral_element,
  &cuv_filter2d_element,
  &cuv_sobel_element,
  &cuv_laplacian_element,
  &cuv_morph_element,
  &cuv_warp_element,
  &cuv_remap_element,
  &cuv_resize_element,
  &cuv_flip_element,
  &cuv_tensor_element,
  &cuv_stats_element,
  &cuv_histogram_element,
  &cuv_integral_element,
  &cuv_qualityindex_element,
  &cuv_canny_element,
  &cuv_distance_element,
  &cuv_components_element,
  &cuv_match_element,
  &cuv_graphcut_element,
  &cuv_background_element,
  &cuv_deinterlace_element,
  &cuv_overlay_element,
  &cuv_draw_element,
  NULL,
};
