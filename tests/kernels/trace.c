#include "tests/kernels/trace.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 16384, MOST_PLACES = 128, DRAWS_PER_PLACE = 4 };

static _Thread_local struct {
  char text[TEXT_BYTES];
  int length, n_places;
  struct {
    const char *name;
    int draws;
  } places[MOST_PLACES];
} trace;

/* The handler is reset on entry, so the signal then ends the process as it would have. */
static void
print_trace (int number)
{
  if (write (STDERR_FILENO, trace.text, trace.length) >= 0)
    trace.length = 0;
  (void) raise (number);
}

void
trace_begin (int seed, const char *other)
{
  static const int deaths[] = { SIGABRT, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE };
  const struct sigaction action = { .sa_handler = print_trace, .sa_flags = (int) SA_RESETHAND };

  for (gsize i = 0; i < G_N_ELEMENTS (deaths); i++)
    sigaction (deaths[i], &action, NULL);
  trace_end ();
  trace_note ("The case of seed %d failed on %s. CUV_TEST_SEED=%d runs it alone. It drew:", seed,
      other, seed);
}

void
trace_end (void)
{
  trace.length = trace.n_places = 0;
}

void
trace_note (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  trace.length += g_snprintf (trace.text + trace.length, TEXT_BYTES - trace.length, "# %s\n", line);
  trace.length = MIN (trace.length, TEXT_BYTES - 1);
}

double
trace_draw (const char *place, double value)
{
  int i = trace.n_places - 1;

  while (i >= 0 && trace.places[i].name != place)
    i--;
  if (i < 0 && trace.n_places < MOST_PLACES) {
    i = trace.n_places++;
    trace.places[i].name = place;
    trace.places[i].draws = 0;
  }
  if (i >= 0 && trace.places[i].draws++ < DRAWS_PER_PLACE)
    trace_note ("  %s: %.17g", place, value);
  return value;
}
