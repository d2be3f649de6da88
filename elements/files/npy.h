/* Maps in NumPy's .npy format. */
#pragma once

#include "elements/core/file.h"

/* An array of H×W×2 floats. Its content is a CuvPlane of two f32 in system memory. */
extern const CuvFileType cuv_npy_map_file;
