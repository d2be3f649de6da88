/* The models of this folder, as the build has put them into the program. */
#pragma once

#include "elements/core/file.h"

extern const CuvBuiltInFile cuv_vmaf_models[];
