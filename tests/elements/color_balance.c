/* cudabalance as a GstColorBalance, and its settings changing on every frame. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <gst/video/colorbalance.h>

static void
note_change (GstColorBalance *balance, GstColorBalanceChannel *channel, int value, GString *log)
{
  g_string_append_printf (log, "%s=%d ", channel->label, value);
}

static void
channels_are_the_properties (void)
{
  static const struct {
    const char *label, *property;
    double neutral;
  } expected[] = { { "HUE", "hue", 0 }, { "SATURATION", "saturation", 1 },
    { "BRIGHTNESS", "brightness", 0 }, { "CONTRAST", "contrast", 1 } };
  g_autoptr (GstElement) element = gst_element_factory_make ("cudabalance", NULL);
  GstColorBalance *balance = GST_COLOR_BALANCE (element);
  const GList *link = gst_color_balance_list_channels (balance);

  g_assert_cmpint (gst_color_balance_get_balance_type (balance), ==, GST_COLOR_BALANCE_HARDWARE);
  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++, link = link->next) {
    GstColorBalanceChannel *channel = link->data;
    double value;

    g_assert_cmpstr (channel->label, ==, expected[i].label);
    g_assert_cmpint (channel->min_value, ==, -1000);
    g_assert_cmpint (channel->max_value, ==, 1000);
    for (int wanted = -1001; wanted <= 1001; wanted++) {
      const int kept = CLAMP (wanted, -1000, 1000);

      gst_color_balance_set_value (balance, channel, wanted);
      g_object_get (element, expected[i].property, &value, NULL);
      g_assert_cmpfloat_with_epsilon (value, expected[i].neutral + kept / 1000., 1e-12);
      g_assert_cmpint (gst_color_balance_get_value (balance, channel), ==, kept);
    }
  }
  g_assert_null (link);
}

static void
changes_are_announced_once (void)
{
  g_autoptr (GstElement) element = gst_element_factory_make ("cudabalance", NULL);
  g_autoptr (GString) log = g_string_new (NULL);
  GstColorBalance *balance = GST_COLOR_BALANCE (element);

  g_signal_connect (element, "value-changed", G_CALLBACK (note_change), log);
  g_object_set (element, "contrast", 1.5, "gamma", 2., "brightness", 0., NULL);
  g_object_set (element, "contrast", 1.5, NULL);
  gst_color_balance_set_value (balance, gst_color_balance_list_channels (balance)->data, -250);
  g_assert_cmpstr (log->str, ==, "CONTRAST=500 HUE=-250 ");
}

static void
each_frame_has_its_own_fade (void)
{
  GstHarness *harness = gst_harness_new ("cudabalance");

  gst_harness_set_src_caps_str (harness, "video/x-raw,format=GRAY8,width=4,height=1,framerate=1/1");
  for (int i = 0; i < 10; i++) {
    GstBuffer *in = gst_buffer_new_memdup ((guint8[]){ 200, 200, 200, 200 }, 4);
    const GstMemory *memory = gst_buffer_peek_memory (in, 0);
    guint8 sample;

    g_object_set (harness->element, "fade", i % 5 / 4., NULL);
    g_autoptr (GstBuffer) out = gst_harness_push_and_pull (harness, in);
    gst_buffer_extract (out, 0, &sample, 1);
    g_assert_cmpint (sample, ==, 200 - i % 5 * 50);
    if (i % 5 == 0)
      g_assert_true (gst_buffer_peek_memory (out, 0) == memory);
  }
  gst_harness_teardown (harness);
}

void
add_color_balance_tests (void)
{
  g_test_add_func ("/color-balance/channels", channels_are_the_properties);
  g_test_add_func ("/color-balance/value-changed", changes_are_announced_once);
  g_test_add_func ("/color-balance/fade", each_frame_has_its_own_fade);
}
