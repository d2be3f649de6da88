/* VMAF's models, in the JSON that libvmaf reads. */
#pragma once

#include "elements/core/file.h"

/* Its content is a CuvVmafModel. */
extern const CuvFileType cuv_vmaf_model_file;
