/* What libFuzzer and the replay both call. Each aborts if its parser breaks a promise, and returns
 * whether the input was accepted. */
#pragma once

#include <glib.h>

/* A zero follows the bytes. */
typedef gboolean (*FuzzTarget) (GBytes *input);

gboolean fuzz_list (GBytes *input);
gboolean fuzz_lut (GBytes *input);
gboolean fuzz_npy (GBytes *input);
gboolean fuzz_calibration (GBytes *input);
gboolean fuzz_vmaf (GBytes *input);
