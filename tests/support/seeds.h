/* Which seeded cases a random test runs, as CUV_TEST_SEED and CUV_TEST_CASES say. */
#pragma once

#include <glib.h>

typedef struct {
  int first, end;
} Seeds;

/* A test has @usual cases, of @each seeds. A seed that is given with no count runs alone. */
static inline Seeds
seeds_to_run (int usual, int each)
{
  const char *cases = g_getenv ("CUV_TEST_CASES"), *seed = g_getenv ("CUV_TEST_SEED");
  const int first = seed ? (int) g_ascii_strtoll (seed, NULL, 10) : 0;
  const int count = each * (cases ? (int) g_ascii_strtoll (cases, NULL, 10) : usual);

  return (Seeds){ first, first + (seed && !cases ? 1 : count) };
}
