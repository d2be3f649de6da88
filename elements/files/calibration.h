/* Camera calibrations, in the YAML files of OpenCV and ROS. */
#pragma once

#include "elements/core/file.h"
#include "kernels/geometry/lens.h"

/* Its content is a CuvLens. */
extern const CuvFileType cuv_calibration_file;
