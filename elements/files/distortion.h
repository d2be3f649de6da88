/* The distortion model and its coefficients in a calibration file. */
#pragma once

#include "elements/files/camera_keys.h"
#include "kernels/geometry/lens.h"

/* Fails if the file names a kind of camera that CuvLens cannot describe, such as an omnidirectional
 * one. */
gboolean cuv_distortion_check_kind (const CuvCameraKeys *camera, GError **error);

/* Sets the model and the coefficients of @lens. */
gboolean cuv_distortion_read (const CuvCameraKeys *camera, CuvLens *lens, GError **error);
