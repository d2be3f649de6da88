/* Properties as data: each names a field of a settings struct. */
#pragma once

#include "elements/core/file.h"
#include "elements/core/list.h"
#include "elements/core/rgba.h"

#include <gst/gst.h>

typedef enum {
  CUV_PROPERTY_BOOLEAN, /* gboolean */
  CUV_PROPERTY_INT,     /* int */
  CUV_PROPERTY_DOUBLE,  /* double */
  CUV_PROPERTY_ENUM,    /* any enum */
  CUV_PROPERTY_FLAGS,   /* guint */
  CUV_PROPERTY_TIME,    /* GstClockTime */
  CUV_PROPERTY_LIST,    /* CuvList, from a string */
  CUV_PROPERTY_COLOR,   /* CuvRgba, from a string */
  CUV_PROPERTY_TEXT,    /* char *, which is NULL if empty */
  CUV_PROPERTY_FILE,    /* CuvFile *, from a path, and NULL if that is empty */
} CuvPropertyKind;

typedef struct {
  const char *type_name;
  const GEnumValue *values;
  const GFlagsValue *flags; /* instead of values, for a set of flags */
  GType (*get_type) (void); /* instead of all the above, for a type of GStreamer's own */
} CuvEnum;

typedef struct {
  const char *name, *blurb;
  CuvPropertyKind kind;
  gsize offset;
  double initial, minimum, maximum;
  const CuvEnum *choices;
  const CuvFileType *file_type;
  gboolean read_at_start;   /* and not again while playing */
  const char *initial_text; /* instead of `initial`, for a property that is a string */
} CuvProperty;

/* These expect the struct to be called Settings. */
#define CUV_BOOLEAN(name, field, initial, blurb) \
  { \
    name, blurb, CUV_PROPERTY_BOOLEAN, offsetof (Settings, field), initial \
  }
#define CUV_INT(name, field, initial, minimum, maximum, blurb) \
  { \
    name, blurb, CUV_PROPERTY_INT, offsetof (Settings, field), initial, minimum, maximum \
  }
#define CUV_DOUBLE(name, field, initial, minimum, maximum, blurb) \
  { \
    name, blurb, CUV_PROPERTY_DOUBLE, offsetof (Settings, field), initial, minimum, maximum \
  }
#define CUV_ENUM(name, field, initial, choices, blurb) \
  { \
    name, blurb, CUV_PROPERTY_ENUM, offsetof (Settings, field), initial, 0, 0, choices \
  }
#define CUV_FLAGS(name, field, initial, choices, blurb) \
  { \
    name, blurb, CUV_PROPERTY_FLAGS, offsetof (Settings, field), initial, 0, 0, choices \
  }
#define CUV_TIME(name, field, initial, blurb) \
  { \
    name, blurb, CUV_PROPERTY_TIME, offsetof (Settings, field), initial \
  }
#define CUV_TEXT(name, field, blurb) \
  { \
    name, blurb, CUV_PROPERTY_TEXT, offsetof (Settings, field) \
  }
#define CUV_LIST(name, field, blurb) \
  { \
    name, blurb, CUV_PROPERTY_LIST, offsetof (Settings, field) \
  }
#define CUV_COLOR(name, field, blurb) \
  { \
    name, blurb, CUV_PROPERTY_COLOR, offsetof (Settings, field) \
  }
#define CUV_COLOR_WITH_DEFAULT(name, field, initial, blurb) \
  { \
    name, blurb, CUV_PROPERTY_COLOR, offsetof (Settings, field), .initial_text = (initial) \
  }
#define CUV_FILE(name, field, type, blurb) \
  { \
    name, blurb, CUV_PROPERTY_FILE, offsetof (Settings, field), .file_type = (type) \
  }

/* Sets @error to a sentence on what @property should have been, and returns FALSE. */
gboolean cuv_bad_property (GError **error, const char *property, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Refuses a window's @size that is even. 0 passes, for a property where that means "automatic". */
gboolean cuv_check_odd_size (int size, const char *property, GError **error);
