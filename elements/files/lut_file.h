/* Text tables and .cube files, which are told apart by the keywords that only a cube has. */
#pragma once

#include "elements/core/file.h"
#include "elements/core/list.h"
#include "kernels/color/cube.h"

typedef struct {
  gboolean is_cube;
  CuvList table;
  CuvCube cube;
  float *points; /* of both stages of the cube */
} CuvLutFile;

/* Its content is a CuvLutFile. */
extern const CuvFileType cuv_lut_file_type;
