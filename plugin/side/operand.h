/* A second picture, laid out as the first: an operand, or a reference. */
#pragma once

#include "plugin/memory/frame.h"

/* Refuses a @side on the pad @name that differs from @main in more than layout and alpha. With
 * @fourth_is_alpha, a matrix may have alpha too. */
gboolean cuv_operand_check (const char *name, const CuvFormat *side, const CuvFormat *main,
    gboolean fourth_is_alpha, GError **error);

/* The frame in the planes and slots of @like, and opaque if it has no alpha. */
CuvImage cuv_operand_read (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *like);

/* Whether the same colour has other code values in the two formats. */
gboolean cuv_operand_is_coded_otherwise (const CuvFormat *side, const CuvFormat *main);

/* Replaces @operand, from cuv_operand_read(), by the same picture in the code values of @main. */
void cuv_operand_recode (
    CuvImage *operand, CuvExecutor *executor, const CuvFormat *side, const CuvFormat *main);
