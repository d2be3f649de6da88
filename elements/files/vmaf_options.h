/* The options that a model of VMAF gives its features. */
#pragma once

#include "elements/files/yaml_file.h"
#include "elements/measure/vmaf_model.h"

/* Sets how @model measures its inputs, which are known. @list has a mapping of options for each
 * input, or is absent. Any option that we do not follow is an error. */
gboolean cuv_vmaf_options_read (
    CuvYaml *yaml, const CuvYamlEntry *list, CuvVmafModel *model, GError **error);
