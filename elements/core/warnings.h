/* Warnings that an operation gives once, and that its caller passes on to the user. */
#pragma once

#include <glib.h>

/* Starts out as zeros. */
typedef struct {
  GSList *given;  /* the format of each warning so far */
  GQueue pending; /* the sentences that the caller has yet to take */
} CuvWarnings;

/* Adds a sentence, with no capital or full stop, unless one of this @format has been added. */
void cuv_warn_once (CuvWarnings *warnings, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The oldest sentence that has not been taken, which the caller frees, or NULL. */
char *cuv_warnings_take (CuvWarnings *warnings);

void cuv_warnings_clear (CuvWarnings *warnings);
