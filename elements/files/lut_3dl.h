/* Autodesk's .3dl, as Flame, Lustre and Nuke write it: a row with the inputs of the mesh, and then
 * a 3D cube of code values in which blue changes fastest. */
#pragma once

#include "elements/files/lut_file.h"
#include "elements/files/lut_text.h"

/* Whether @text starts with Lustre's keywords, or with a mesh's inputs and then a row of three. */
gboolean cuv_is_3dl (CuvLutText text);

/* Fills in the points and the lattice of @file. */
gboolean cuv_3dl_read (CuvLutText text, CuvLutFile *file, GError **error);
