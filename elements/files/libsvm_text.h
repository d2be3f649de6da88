/* A trained regression, in the text that LIBSVM saves. */
#pragma once

#include "elements/measure/vmaf_model.h"

/* Reads the regression of @model, whose inputs are known. An error names @line, where the file has
 * @text. */
gboolean cuv_libsvm_read (const char *text, int line, CuvVmafModel *model, GError **error);
