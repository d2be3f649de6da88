/* An element is a descriptor. The base class in plugin/ turns it into a GType and does everything
 * that elements have in common. */
#pragma once

#include "elements/core/format.h"
#include "elements/core/property.h"
#include "elements/core/warnings.h"
#include "kernels/core/executor.h"
#include "kernels/select/selection.h"

/* What an output may have that its input has not. */
typedef enum {
  CUV_CHANGES_SIZE = 1 << 0, /* or pixel aspect ratio */
  CUV_CHANGES_TYPE = 1 << 1, /* video format, depth or channels */
  CUV_CHANGES_AXES = 1 << 2, /* width and height trade places */
} CuvChanges;

typedef enum {
  /* A result in the input's format is the input, so such frames pass through. */
  CUV_ONLY_CONVERTS = 1 << 0,
  /* The result is the input's samples in their order, so a frame with no gaps is not copied. */
  CUV_KEEPS_SAMPLES = 1 << 1,
  /* process() writes the result's own planes and slots, not those of the input. */
  CUV_REARRANGES = 1 << 2,
  /* Metas that describe places in the input do not hold for the output. */
  CUV_MOVES_PIXELS = 1 << 3,
  /* It is a GstVideoDirection, and lists "video-direction" as a CuvEnum that only names the type
   * GstVideoOrientationMethod. Its settings have the stream's tag in place of auto. */
  CUV_ORIENTS = 1 << 4,
  /* The output is never CUDA memory. */
  CUV_SYSTEM_OUTPUT = 1 << 5,
  CUV_TAKES_F16 = 1 << 6,
  CUV_TAKES_F64 = 1 << 7,
  /* It has a mask pad and the properties of a selection, and acts on selected pixels only. */
  CUV_SELECTS = 1 << 8,
  /* It has "roi" and "roi-type" alone, and makes of the boxes what it will. */
  CUV_TAKES_BOXES = 1 << 9,
  /* It has "operand-source", which can make an earlier frame the operand. */
  CUV_LOOKS_BACK = 1 << 10,
  /* Its result shows its state, which the action signal "reset" clears. It gets the weights of a
   * selection as a measure does, and nothing is mixed into its result. */
  CUV_SHOWS_STATE = 1 << 11,
  /* process() fills in a report. */
  CUV_REPORTS = 1 << 12,
  /* Its sink pad also takes video/x-bayer. */
  CUV_TAKES_BAYER = 1 << 13,
  /* Its operand is a picture that shows in the output, and so is converted to the input's matrix
   * and range. Other operands are numbers, and a difference in those gives a warning. */
  CUV_SHOWS_OPERAND = 1 << 14,
} CuvElementFlags;

/* The request pads that an element has, besides a mask. */
typedef enum {
  CUV_NO_INPUT,
  CUV_INPUT_REFERENCE, /* "reference", whose frames are each paired once, or not at all */
  CUV_INPUT_OPERAND,   /* "operand" */
  CUV_INPUT_MAP,       /* "map" */
  CUV_INPUT_SEEDS,     /* "seeds", with the property "mask-channel" */
  CUV_INPUT_MANY,      /* "sink_%u" */
} CuvInputKind;

enum { CUV_MAX_INPUTS = CUV_MAX_CHANNELS - 1 };

typedef struct {
  CuvFormat format;
  /* process() sees the luma of YUV alone. Chroma is kept if the result has any. */
  gboolean luma_only;
  /* Downstream caps may ask for another video format, or another colorimetry and chroma site. */
  gboolean any_video_format, any_colorimetry;
  /* They may ask for a size and a pixel aspect ratio, which fit() follows. With `any_aspect`, any
   * ratio is as good as the result's own, and the picture may be stretched to it. */
  gboolean any_size, any_aspect;
  /* The whole picture fills the output, so what metas say of its layout still holds. */
  gboolean only_scales;
} CuvResult;

/* One frame's work. The images are plain, and lie where the executor computes. */
typedef struct {
  CuvExecutor *executor;
  const CuvFormat *in_format, *out_format;
  /* Under a selection, a filter gets a part of the frame at a time. The base class mixes its
   * result with the input, so only a filter whose result depends on the weights need read them.
   *
   * With as many channels as `in`, `out` has its planes and slots too, whatever the depth, unless
   * the element rearranges. It has no planes for a frame that is swallowed. */
  CuvImage in, out;
  const CuvWeights *weights; /* NULL if all is selected */

  /* The frames of side pads. Each is NULL if there is none. */
  const CuvImage *operand; /* or the reference, in the planes and slots of `in` */
  const CuvMask *seeds;
  const CuvImage *inputs; /* the map, or those of "sink_%u" by their numbers */
  int n_inputs;

  const CuvSelection *boxes; /* for an element that takes them */
  GstStructure *report;      /* for an element that reports: it adds the frame's fields */
  guint64 frame;
  GError **error;        /* for process() to refuse what the frame holds */
  CuvWarnings *warnings; /* for cuv_warn_once() */

  /* Zeros at the start and after a flush, and for a filter after a change of format. */
  gpointer state;
  gboolean draining; /* `in` was swallowed before, and only the result is still due */
} CuvJob;

/* @settings is the element's own struct, which the base class fills in from `properties`. Each
 * function may be NULL. */
typedef struct {
  const char *name;
  const char *title, *category, *description;
  CuvElementFlags flags;
  CuvInputKind input;
  gsize settings_size, state_size;
  const CuvProperty *properties; /* ends with an entry that has no name */

  /* Refuses settings that are bad for any input. */
  gboolean (*check) (gconstpointer settings, GError **error);

  /* Tells negotiation which of downstream's wishes do not bind upstream. */
  CuvChanges (*changes) (gconstpointer settings);

  /* For one that only converts: whether @settings change even a frame that keeps its format. */
  gboolean (*alters) (gconstpointer settings);

  /* Whether frames of @in wait for the side pad even before it is requested. */
  gboolean (*needs_input) (gconstpointer settings, const CuvFormat *in);

  /* Edits @result, which starts out as @in, or refuses settings that do not suit @in. */
  gboolean (*result) (
      gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error);

  /* Instead, where the result depends on side pads: the @count formats are that of "sink" and then
   * theirs. The output's caps then wait for the first frames. */
  gboolean (*combine) (gconstpointer settings, const CuvFormat *formats, int count,
      CuvResult *result, GError **error);

  /* For a result of any size: gives @out the size that downstream asks for. 0 leaves a side free.
   * @out comes with the pixel aspect ratio to aim for. */
  void (*fit) (gconstpointer settings, const CuvFormat *in, int width, int height, CuvFormat *out);

  /* Runs only with settings and formats that passed the above. With none, frames are copied. */
  void (*process) (gconstpointer settings, const CuvJob *job);

  /* Whether the next frame only goes into the state. A gap is sent in its place, and if the stream
   * ends there, the result follows. */
  gboolean (*swallows) (gconstpointer settings, gconstpointer state);

  /* For a filter that selects: how many pixels away the input can affect the result. */
  int (*reach) (gconstpointer settings);

  /* For one that moves pixels: replaces each box by where process() took it. What falls outside
   * the output is then cut off. */
  void (*move_boxes) (gconstpointer settings, const CuvJob *job, CuvRect *boxes, int count);

  /* Makes it a measure, which passes frames on untouched. Adds the frame's fields to @report, or
   * none for no report. */
  void (*measure) (gconstpointer settings, const CuvJob *job, GstStructure *report);

  /* Adds the fields of the message that a measure posts at the end of the stream. */
  void (*summarize) (gconstpointer state, GstStructure *summary);
} CuvElement;

/* Every element, and then NULL. */
extern const CuvElement *const cuv_elements[];

static inline gboolean
cuv_element_reports (const CuvElement *element)
{
  return element->measure || (element->flags & CUV_REPORTS);
}

/* Whether a result in the input's format is the input. */
static inline gboolean
cuv_element_only_converts (const CuvElement *element, gconstpointer settings)
{
  return (element->flags & CUV_ONLY_CONVERTS) && !(element->alters && element->alters (settings));
}

/* The name of the template for its side pads of @kind. */
static inline const char *
cuv_input_name (CuvInputKind kind)
{
  return (const char *[]){ NULL, "reference", "operand", "map", "seeds", "sink_%u" }[kind];
}
