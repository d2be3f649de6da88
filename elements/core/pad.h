/* The side pads of an element: its inputs besides the main one. */
#pragma once

#include "elements/core/format.h"

/* The form in which process() gets a side's frame. */
typedef enum {
  /* As it comes, in any size and format. */
  CUV_READ_AS_IS,
  /* As the mask of the work's selection, in any size and format. */
  CUV_READ_AS_MASK,
  /* In the planes and slots of the input, whose size, colour family and depth it must have. Its
   * code values are not changed, and another matrix or range gives a warning. */
  CUV_READ_AS_NUMBERS,
  /* The same, with alpha left out. */
  CUV_READ_AS_REFERENCE,
  /* In the input's planes and slots too, but converted to the input's matrix and range. */
  CUV_READ_AS_PICTURE,
} CuvPadReading;

typedef enum {
  CUV_PAD_OPTIONAL, /* it is used if it has been requested */
  CUV_PAD_NEEDED,   /* frames wait for it even before it is requested */
  CUV_PAD_IGNORED,  /* its frames are paired, but not read */
} CuvPadNeed;

typedef struct {
  /* With %u in it, the name stands for many pads. Such an entry is the last in its list. */
  const char *name;
  CuvPadReading reading;
  /* Each of its frames goes with one main frame at most, and is not held for later ones. */
  gboolean matched;
  /* The result's format depends on this side's, so the output's caps wait for the first frames. */
  gboolean shapes_result;
  /* NULL for a pad that is always optional. */
  CuvPadNeed (*need) (gconstpointer settings, const CuvFormat *in);
  /* In a live pipeline, even its first frame is waited for no longer than side-timeout. Its stream
   * may also end without a frame, with a warning. */
  gboolean may_start_late;
} CuvPad;

/* Sides are numbered by the place of their pad in the descriptor's list. The pads of a name with %u
 * take the numbers from that place on. */
enum { CUV_MAX_PAD_NAMES = 2, CUV_MAX_SIDES = CUV_MAX_CHANNELS - 1 };

#define CUV_MASK_PAD \
  { \
    "mask", CUV_READ_AS_MASK \
  }
