/* A second picture, laid out as the first. */
#pragma once

#include "plugin/memory/frame.h"

/* Refuses a @side on the pad @name that differs from @main in more than layout. */
gboolean cuv_reference_check (
    const char *name, const CuvFormat *side, const CuvFormat *main, GError **error);

/* The frame without alpha, in the planes and slots of @like. */
CuvImage cuv_reference_read (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *like);
