/* How well a viewer sees each of ADM's bands. */
#pragma once

#include "kernels/quality/adm.h"

enum { CUV_ADM_DIAGONAL = 2 }; /* among the details of a level */

/* @params are such that cuv_adm_knows_display(). */
double cuv_adm_sensitivity (const CuvAdmParams *params, int level, int detail);

/* The same for the finest level, whose parts are weighed with 16 bits. */
double cuv_adm_short_sensitivity (const CuvAdmParams *params, int detail);
