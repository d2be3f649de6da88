/* Remembers how a random case was drawn, and prints that if the test fails or crashes. Each thread
 * has a trace of its own. */
#pragma once

#include <glib.h>

/* Forgets the last case. @other names what the CPU on one thread is compared with. */
void trace_begin (int seed, const char *other);
void trace_end (void);

void trace_note (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Notes a number drawn at @place, a string constant, and returns it. Only the first few from each
 * place are kept, since loops over samples draw thousands. */
double trace_draw (const char *place, double value);
