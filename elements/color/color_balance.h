/* GstColorBalance, for an element with the properties "hue", "saturation", "brightness" and
 * "contrast". Each is a channel, whose -1000 to 1000 span the property's range. */
#pragma once

#include <gst/video/colorbalance.h>

/* A GInterfaceInitFunc. It also takes over the notify() of the element's class. */
void cuv_color_balance_init (gpointer interface, gpointer data);
