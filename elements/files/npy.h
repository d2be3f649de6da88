/* Maps in NumPy's .npy format. */
#pragma once

#include "elements/core/file.h"

/* The file type of an array of H×W×2 floats. Loading such a file gives a CuvPlane of two f32 in
 * system memory. */
extern const CuvFileType cuv_npy_map_file;
