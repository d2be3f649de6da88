/* Text tables and .cube, .vlt and .3dl files. Their content tells them apart, not their names. */
#pragma once

#include "elements/core/file.h"
#include "elements/core/list.h"
#include "kernels/color/cube.h"

typedef struct {
  gboolean is_cube; /* whether `cube` or `table` is filled in */
  CuvList table;
  CuvCube cube;
  float *points; /* the memory that both stages of the cube point into */
  char *warning; /* about something in the file that is probably a mistake, or NULL */
} CuvLutFile;

/* The file type of tables and cubes. Loading such a file gives a CuvLutFile. */
extern const CuvFileType cuv_lut_file_type;
