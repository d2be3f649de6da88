/* Tests that need a GPU. */
#pragma once

#include <glib.h>

/* Call before anything changes GST_CUDAVISION_BACKEND. */
void gpu_probe (void);

gboolean gpu_is_present (void);

/* Skips the running test for want of @what, or fails it under GST_CUDAVISION_BACKEND=cuda. */
void gpu_skip (const char *what);
