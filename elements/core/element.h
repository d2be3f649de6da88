/* An element is a descriptor: data and a few functions. elements/run/ turns one into an operation
 * on images, and plugin/ wraps that operation in a GStreamer element. */
#pragma once

#include "elements/core/pad.h"
#include "elements/core/property.h"
#include "elements/core/region.h"
#include "elements/core/warnings.h"
#include "kernels/select/selection.h"

/* What an output may have that its input has not. */
typedef enum {
  CUV_CHANGES_SIZE = 1 << 0,        /* or pixel aspect ratio */
  CUV_CHANGES_TYPE = 1 << 1,        /* video format, depth or channels */
  CUV_CHANGES_AXES = 1 << 2,        /* width and height trade places */
  CUV_CHANGES_FIELD_ORDER = 1 << 3, /* as a change of size may too */
  CUV_CHANGES_FIELDS = 1 << 4,      /* the interlace mode and the frame rate */

  /* With CUV_CHANGES_FIELDS: the inputs whose frame rate is doubled. */
  CUV_DOUBLES_INTERLACED = 1 << 5,
  CUV_DOUBLES_PROGRESSIVE = 1 << 6,
} CuvChanges;

typedef enum {
  /* process() writes the result's own planes and slots, not those of the input. */
  CUV_REARRANGES = 1 << 0,
  /* Metas that describe places in the input do not hold for the output. */
  CUV_MOVES_PIXELS = 1 << 1,
  /* process() adds fields to a report. */
  CUV_REPORTS = 1 << 2,
  /* process() only looks at the frame, which goes on untouched. Its state outlasts a new format. */
  CUV_PASSES_FRAMES = 1 << 3,
  /* The output is never CUDA memory. */
  CUV_SYSTEM_OUTPUT = 1 << 4,
  /* No row of the input affects another row, so its results start out with CUV_IGNORES_FIELDS. */
  CUV_KEEPS_ROWS = 1 << 5,
  /* With some settings, changes() says CUV_CHANGES_FIELDS. */
  CUV_RETIMES = 1 << 6,
  /* process() draws the frame's overlay composition metas, which are then dropped. */
  CUV_BLENDS_COMPOSITIONS = 1 << 7,
  /* Its state only saves work. No result depends on an earlier frame. */
  CUV_ONLY_CACHES = 1 << 8,
  /* The application gets each frame by a signal, before the frame goes on. */
  CUV_TAPS = 1 << 9,
  /* Each array of its report has an item for each thing found, so a CSV file gets a row for each.
   */
  CUV_LISTS_FINDS = 1 << 10,

  CUV_MEASURES = CUV_REPORTS | CUV_PASSES_FRAMES,
} CuvElementFlags;

/* Inputs that most elements refuse. */
typedef enum {
  CUV_TAKES_F16 = 1 << 0,
  CUV_TAKES_F64 = 1 << 1,
  CUV_TAKES_BAYER = 1 << 2,
} CuvRareInputs;

/* What an element does with boxes and a mask. All but the first give it the property "roi" and its
 * kin. A mask needs a pad that is read as one. */
typedef enum {
  CUV_NO_SELECTION,
  /* process() filters the parts around the boxes, and its result is mixed with the input. */
  CUV_SELECTION_MIXED,
  /* process() gets the whole frame with a weight for each pixel, and nothing is mixed. */
  CUV_SELECTION_WEIGHTS,
  /* process() gets the boxes and the mask themselves, and gives them a meaning of its own. */
  CUV_SELECTION_RAW,
} CuvSelectionUse;

/* When a frame can go on without being computed. */
typedef enum {
  CUV_NO_SHORTCUT,
  /* A result in the input's format is the input. An element that reports still gets the frame to
   * look at, with no output to write. */
  CUV_KEEPS_PICTURE,
  CUV_KEEPS_SAMPLES, /* the result is the input's samples in their order, in any format */
  /* process() finds the input's picture in its output, and draws on it. That is the input's own
   * memory if nobody else holds it, so that the cost follows the area drawn. */
  CUV_DRAWS_ON_INPUT,
} CuvShortcut;

/* What becomes of a frame that is interlaced. */
typedef enum {
  CUV_MIXES_FIELDS,   /* it is processed whole, with a warning */
  CUV_IGNORES_FIELDS, /* it is processed whole, which does no harm */
  CUV_SPLITS_FIELDS,  /* process() is called for each field */
  CUV_SWAPS_FIELDS,   /* the same, but each field of the output is made of the input's other one */
  CUV_JOINS_FIELDS,   /* it is processed whole, and the result is progressive */
} CuvFieldRule;

/* What downstream asks of a result that has `any_size`. A field of 0 is left to the element. */
typedef struct {
  int width, height;
  int aspect_n, aspect_d; /* of a pixel */
} CuvWish;

/* What an element makes of an input. It starts out as the input's format, and zeros. */
typedef struct {
  CuvFormat format;
  CuvShortcut shortcut;
  CuvFieldRule fields;
  int rate; /* how many outputs share the time of a frame. It starts out as 1. */
  /* process() sees the luma of YUV alone. Chroma is kept if the result has any. */
  gboolean luma_only;
  /* The whole picture fills the output, so what metas say of its layout still holds. */
  gboolean only_scales;
  /* The result is a matrix, or a batch of them, and process() writes the output's own memory. That
   * need not be plain, but has the default layout, and on the GPU is aligned to 16 bytes. */
  gboolean dense;

  /* Downstream caps may ask for another video format, or another colorimetry and chroma site. */
  gboolean any_video_format, any_colorimetry;
  gboolean needs_alpha; /* that other format must have alpha */
  /* They may ask for a size and a pixel aspect ratio. result() is then called again with that
   * `wish`. With `any_aspect`, downstream may also just relabel the pixel aspect ratio. */
  gboolean any_size, any_aspect;
  CuvWish wish;
} CuvResult;

enum { CUV_MAX_HISTORY = 2 };

/* The other frames of its stream that process() sees. An element that looks ahead has no side pads,
 * unless it has conclude(). Then process() sees no later frames, and `after` is how many of them
 * are processed before a frame is concluded. */
typedef struct {
  int before, after;
  gboolean from_start; /* those before are the stream's first frames, not the latest */
} CuvHistory;

/* One frame's work. The images are plain, and lie where the executor computes. */
typedef struct {
  CuvExecutor *executor;
  const CuvFormat *in_format, *out_format;

  /* With as many channels as `in`, `out` has its planes and slots too, whatever the depth, unless
   * the element rearranges. It has no planes if the frame gives no output. */
  CuvImage in, out;
  /* By their numbers. Each is NULL if its pad has no frame, or is read as a mask. */
  const CuvImage *sides[CUV_MAX_SIDES];
  const CuvFormat *side_formats; /* those that the sides came in, by the same numbers */
  const guint64 *side_serials;   /* each stays while its side's picture does. 0 if unknown. */
  /* Of GstVideoOverlayRectangle, the lowest first, for CUV_BLENDS_COMPOSITIONS. May be NULL. */
  const GPtrArray *rectangles;
  const GArray *regions; /* of CuvRegion: those of the input. May be NULL. */
  GArray *found;         /* of CuvRegion: those to add to the output. NULL if nobody takes them. */
  /* The nearest first, in the planes of `in`. Each is NULL where the stream has no such frame. */
  const CuvImage *before[CUV_MAX_HISTORY], *after[CUV_MAX_HISTORY];
  int output; /* which of the frame's outputs this is, from 0 */

  /* The field that comes first in time, or CUV_WHOLE_FRAME for a progressive frame. */
  CuvField first_field;
  /* Where fields are split, those that `in` and `out` hold. The formats are those of whole frames.
   */
  CuvField in_field, out_field;

  /* Under CUV_SELECTION_MIXED, all these images may be one part of their frames. This is the place
   * of that part. Only a filter whose result depends on the weights need read them. */
  int left, top;
  const CuvWeights *weights;     /* NULL if all is selected */
  const CuvSelection *selection; /* for CUV_SELECTION_RAW */

  gpointer state;        /* zeros at the start, and after a flush, a reset or a new format */
  GstStructure *report;  /* for an element that reports. With no field added, none is sent. */
  guint64 frame;         /* the number in that report */
  gboolean is_deferred;  /* later frames may be processed before this one is concluded */
  CuvWarnings *warnings; /* for cuv_warn_once() */
  GError **error;        /* to refuse what the frame holds */
} CuvWork;

/* Lets a tag of the stream stand in for a property. */
typedef struct {
  const char *name;    /* of a tag that holds a string */
  const char *used_up; /* the value that goes downstream once the tag has been followed */
  /* Edits @settings for the tag's @value, which may be NULL. Returns whether they follow it. */
  gboolean (*follow) (gpointer settings, const char *value);
} CuvTagRule;

/* A use of the element that does real work. The reference and the gallery show it, and the tests
 * that walk the table of elements run it on many formats and sizes. */
typedef struct {
  const char *settings; /* as in a launch line. Files are named from the top of the checkout. */
  const char *effect;   /* a sentence on what that does */

  /* For the gallery. Each may be NULL. */
  const char *clip;           /* "BIRD", "BOARD" or "HDR", instead of "STREET" */
  const char *before, *after; /* the elements around it */
  const char *side;           /* those that feed its first side pad from the same picture */
} CuvExample;

/* In each function, @settings is the element's own struct, filled in from `properties`. Every field
 * but the texts and the example may be left out. */
typedef struct {
  const char *name;
  const char *title, *category, *description;
  CuvExample example;
  CuvElementFlags flags;
  CuvRareInputs takes;
  CuvSelectionUse selection;
  CuvPad pads[CUV_MAX_PAD_NAMES];
  const CuvProperty *properties; /* ends with an entry that has no name */
  gsize settings_size;
  gsize state_size; /* an element with state gets the action signal "reset" */
  const CuvTagRule *tag;
  GType (*interface) (
      void); /* a GObject interface whose methods, if any, just use the properties */
  GInterfaceInitFunc interface_init;

  /* Refuses settings that are bad for any input. */
  gboolean (*check) (gconstpointer settings, GError **error);

  /* Tells negotiation which of downstream's wishes do not bind upstream. */
  CuvChanges (*changes) (gconstpointer settings);

  /* Edits @result, or refuses settings that do not suit @in. cuv_side_format() finds the formats of
   * the sides that shape the result. */
  gboolean (*result) (
      gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error);

  CuvHistory (*history) (gconstpointer settings, const CuvFormat *in);

  /* How many outputs the next frame gives, or with @ending how many are still due when the stream
   * ends or changes its format. Without this function, that is the result's `rate`, and none. A
   * frame with no output is still processed, and becomes a gap. @regions are the frame's, as in
   * CuvWork. */
  int (*outputs) (
      gconstpointer settings, gconstpointer state, const GArray *regions, gboolean ending);

  /* For CUV_DRAWS_ON_INPUT: whether there is nothing to draw, compositions aside, so that even a
   * shared frame can go on as it is. A side with no frame has a format of zeros. @regions are as
   * in CuvWork. */
  gboolean (*is_idle) (
      gconstpointer settings, const CuvFormat *in, const CuvFormat *sides, const GArray *regions);

  /* Runs only with settings and formats that passed the above. With none, frames are copied. */
  void (*process) (gconstpointer settings, const CuvWork *work);

  /* For a measure: adds the report of a frame that process() has seen, maybe with other settings.
   * The work has no images. Frames are concluded in order, but one that is dropped is left out. */
  void (*conclude) (const CuvWork *work);

  /* Gives what is due at the end. For an output, the work has the last frame again. For an element
   * that reports, it has no images, and its report is the summary. */
  void (*finish) (gconstpointer settings, const CuvWork *work);

  /* Frees what @state owns. */
  void (*free_state) (gpointer state, CuvExecutor *executor);

  /* For CUV_SELECTION_MIXED: how many pixels away the input can affect the result. Without this
   * function, process() always gets the whole frame. */
  int (*reach) (gconstpointer settings);

  /* For one that moves pixels: replaces each box by where process() took it. What falls outside
   * the output is then cut off. */
  void (*move_boxes) (gconstpointer settings, const CuvWork *work, CuvRect *boxes, int count);
} CuvElement;

/* Every element, and then NULL. */
extern const CuvElement *const cuv_elements[];

/* How many sides @element can have. */
int cuv_element_count_sides (const CuvElement *element);

const CuvPad *cuv_element_pad (const CuvElement *element, int side);

/* The name of the pad of @side, such as "mask" or "sink_3". It lives as long as the process. */
const char *cuv_element_pad_name (const CuvElement *element, int side);

/* The number of the side that is read as a mask, or -1. */
int cuv_element_mask_side (const CuvElement *element);

CuvPadNeed cuv_element_pad_need (
    const CuvElement *element, int side, gconstpointer settings, const CuvFormat *in);

/* Whether any side shapes the result. */
gboolean cuv_element_combines (const CuvElement *element);

/* Whether @element may hold a frame's output back until later frames, or the end. */
gboolean cuv_element_defers_outputs (const CuvElement *element);

/* For result(): the format of @side, or NULL if it has none. The sides' formats follow @in. */
const CuvFormat *cuv_side_format (const CuvFormat *in, int side);

/* A reach() for a filter that looks at one pixel at a time. */
int cuv_no_reach (gconstpointer settings);

/* A result() for an element that draws on its input, which must be grey, RGB or YUV. */
gboolean cuv_result_in_place (
    gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error);
