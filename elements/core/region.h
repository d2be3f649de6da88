/* A labelled box in a frame, such as a detector finds. */
#pragma once

#include <glib.h>

/* In pixels. It may be fractional, and may reach past the frame. */
typedef struct {
  double x, y, width, height;
} CuvBox;

typedef struct {
  CuvBox box;
  GQuark label; /* 0 for none */
  float score;
  gconstpointer origin; /* the caller's own note, which a region keeps when it is moved */
} CuvRegion;
