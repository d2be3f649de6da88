#include "tests/kernels/suites.h"
#include "tests/support/gpu.h"

#include <gst/gst.h>

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  gpu_probe ();
  add_adm_tests ();
  add_band_tests ();
  add_batch_tests ();
  add_blend_tests ();
  add_box_tests ();
  add_cambi_tests ();
  add_core_tests ();
  add_color_tests ();
  add_deinterlace_tests ();
  add_denoise_tests ();
  add_draw_tests ();
  add_filter_tests ();
  add_geometry_tests ();
  add_grading_tests ();
  add_linear_tests ();
  add_match_tests ();
  add_measure_tests ();
  add_motion_tests ();
  add_ms_ssim_tests ();
  add_object_tests ();
  add_point_tests ();
  add_resample_tests ();
  add_scene_tests ();
  add_segment_tests ();
  add_select_tests ();
  add_speed_tests ();
  add_threshold_tests ();
  add_tonemap_tests ();
  add_vif_tests ();
  return g_test_run ();
}
