/* Text tables and .cube, .vlt and .3dl files, which are told apart by what they hold. */
#pragma once

#include "elements/core/file.h"
#include "elements/core/list.h"
#include "kernels/color/cube.h"

typedef struct {
  gboolean is_cube;
  CuvList table;
  CuvCube cube;
  float *points; /* of both stages of the cube */
  char *warning; /* of something in the file that is not likely to do what was meant, or NULL */
} CuvLutFile;

/* Its content is a CuvLutFile. */
extern const CuvFileType cuv_lut_file_type;
