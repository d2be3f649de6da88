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
  float score;  /* NaN for none */
  gboolean has_id;
  guint64 id;           /* of the track that a tracker has put the region on */
  gconstpointer origin; /* the caller's own note, which a region keeps when it is moved */
} CuvRegion;

/* Appends to @chosen each of @regions whose label is one of @types, which commas part. "*" stands
 * for any. Both are arrays of CuvRegion, and @regions may be NULL. */
void cuv_regions_choose (const GArray *regions, const char *types, GArray *chosen);
