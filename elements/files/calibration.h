/* Camera calibrations, in the YAML, JSON and XML files of OpenCV, ROS, Kalibr and others. */
#pragma once

#include "elements/core/file.h"
#include "kernels/geometry/lens.h"

typedef struct {
  CuvLens lens;
  CuvLensView rectified; /* from ROS's R and P; all zeros unless the file has valid ones */
  gboolean is_turned;    /* R is a rotation other than the identity */
} CuvCalibration;

/* The file type of calibrations. Loading such a file gives a CuvCalibration. */
extern const CuvFileType cuv_calibration_file;

/* Whether the centre of @lens lies near the middle of a frame of this size: within 15% of a
 * side. */
gboolean cuv_calibration_suits (const CuvLens *lens, int width, int height);
