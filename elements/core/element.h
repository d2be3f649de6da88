/* An element is a descriptor. The base class in plugin/ turns it into a GType and does everything
 * that elements have in common. */
#pragma once

#include "elements/core/format.h"
#include "elements/core/property.h"
#include "kernels/core/executor.h"

/* What an output may have that its input has not. */
typedef enum {
  CUV_CHANGES_SIZE = 1 << 0,
  CUV_CHANGES_TYPE = 1 << 1, /* video format, depth or channels */
} CuvChanges;

typedef enum {
  /* Of YUV, process() sees luma alone. Chroma is kept if the result has any. */
  CUV_LUMA_ONLY = 1 << 0,
  /* A result in the input's format is the input, so such frames pass through. */
  CUV_ONLY_CONVERTS = 1 << 1,
  /* Metas that describe places in the input do not hold for the output. */
  CUV_MOVES_PIXELS = 1 << 2,
  /* The output is never CUDA memory. */
  CUV_SYSTEM_OUTPUT = 1 << 3,
  CUV_TAKES_F16 = 1 << 4,
  CUV_TAKES_F64 = 1 << 5,
  /* It has a mask pad and the properties of a selection, and acts on selected pixels only. */
  CUV_SELECTS = 1 << 6,
  /* It has a reference pad, whose frames are each paired once, or not at all. */
  CUV_TAKES_REFERENCE = 1 << 7,
} CuvElementFlags;

typedef struct {
  CuvFormat format;
  /* Downstream caps may ask for another video format, or another colorimetry and chroma site. */
  gboolean any_video_format, any_colorimetry;
} CuvResult;

/* One frame's work. The images are plain, and lie where the executor computes. */
typedef struct {
  CuvExecutor *executor;
  const CuvFormat *in_format, *out_format;
  /* Under a selection, a filter gets a part of the frame at a time. The base class mixes its
   * result with the input, so only a filter whose result depends on the weights need read them. */
  CuvImage in, out;
  const CuvWeights *weights; /* NULL if all is selected */

  /* For a measure. */
  const CuvImage *reference; /* in the planes and slots of `in`, or NULL if the frame has none */
  guint64 frame;
  gpointer state; /* zeros at the start and after a flush */
} CuvJob;

/* @settings is the element's own struct, which the base class fills in from `properties`. Each
 * function may be NULL. */
typedef struct {
  const char *name;
  const char *title, *category, *description;
  CuvElementFlags flags;
  gsize settings_size;
  const CuvProperty *properties; /* ends with an entry that has no name */

  /* Refuses settings that are bad for any input. */
  gboolean (*check) (gconstpointer settings, GError **error);

  /* Tells negotiation which of downstream's wishes do not bind upstream. */
  CuvChanges (*changes) (gconstpointer settings);

  /* Edits @result, which starts out as @in, or refuses settings that do not suit @in. */
  gboolean (*result) (
      gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error);

  /* Runs only with settings and formats that passed the above. With none, frames are copied. */
  void (*process) (gconstpointer settings, const CuvJob *job);

  /* For a filter that selects: how many pixels away the input can affect the result. */
  int (*reach) (gconstpointer settings);

  /* For one that moves pixels: where @box goes. What falls outside the frame is then cut off. */
  CuvRect (*move_box) (
      gconstpointer settings, const CuvFormat *in, const CuvFormat *out, CuvRect box);

  /* Makes it a measure, which passes frames on untouched. Adds the frame's fields to @report, or
   * none for no report. May return a warning, which is posted once. */
  char *(*measure) (gconstpointer settings, const CuvJob *job, GstStructure *report);

  /* Adds the fields of the message that a measure posts at the end of the stream. */
  void (*summarize) (gconstpointer state, GstStructure *summary);
  gsize state_size;
} CuvElement;

/* Every element, and then NULL. */
extern const CuvElement *const cuv_elements[];
