#include "tests/elements/suites.h"
#include "tests/support/gpu.h"

#include <gst/gst.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* As they start, GLib leaks its first table of quarks and GStreamer the factory of its tracer. No
 * suppression could single those out, since the stacks of their allocations end in g_malloc(). */
__attribute__ ((used, section (".preinit_array"))) static void (*const ignore_leaks) (
    void) = __lsan_disable;
#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
#ifdef __SANITIZE_ADDRESS__
  __lsan_enable ();
#endif
  gpu_probe ();
  add_buffer_tests ();
  add_color_balance_tests ();
  add_color_tests ();
  add_deinterlace_tests ();
  add_device_provider_tests ();
  add_device_tests ();
  add_draw_tests ();
  add_geometry_tests ();
  add_graphcut_tests ();
  add_late_side_tests ();
  add_life_change_tests ();
  add_life_event_tests ();
  add_life_input_tests ();
  add_life_property_tests ();
  add_life_running_tests ();
  add_list_tests ();
  add_negotiation_tests ();
  add_operation_tests ();
  add_overlay_tests ();
  add_pool_tests ();
  add_random_settings_tests ();
  add_region_tests ();
  add_report_tests ();
  add_selection_tests ();
  add_settings_tests ();
  add_side_pad_tests ();
  add_side_pad_storm_tests ();
  add_state_tests ();
  add_stream_tests ();
  add_tensor_tests ();
  add_tap_tests ();
  add_vmaf_tests ();

  const int status = g_test_run ();
  gst_deinit ();
  return status;
}
