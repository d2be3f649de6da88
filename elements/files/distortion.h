/* The distortion model and its coefficients in a calibration file. */
#pragma once

#include "elements/files/camera_keys.h"
#include "kernels/geometry/lens.h"

/* Refuses a camera that is said to be of a kind that no CuvLens describes. */
gboolean cuv_distortion_check_kind (const CuvCameraKeys *camera, GError **error);

/* Sets the model and the coefficients of @lens. */
gboolean cuv_distortion_read (const CuvCameraKeys *camera, CuvLens *lens, GError **error);
