#include "kernels/video/deinterlace.h"
#include "elements/core/element.h"
#include "kernels/core/copy.h"

typedef enum { METHOD_ADAPTIVE, METHOD_BOB } Method;
typedef enum { RATE_FIELD, RATE_FRAME } Rate;
typedef enum { MODE_AUTO, MODE_INTERLACED, MODE_DISABLED } Mode;

typedef struct {
  Method method;
  Rate rate;
  Mode mode;
  CuvField first_field; /* CUV_WHOLE_FRAME leaves it to the stream */
} Settings;

static const CuvEnum methods = {
  "GstCudaVisionDeinterlaceMethod",
  (const GEnumValue[]){
      { METHOD_ADAPTIVE, "From the neighbouring fields, as far as nothing moves", "adaptive" },
      { METHOD_BOB, "From the field alone, with no latency", "bob" },
      { 0 },
  },
};

static const CuvEnum rates = {
  "GstCudaVisionDeinterlaceRate",
  (const GEnumValue[]){
      { RATE_FIELD, "A frame for each field, which doubles the frame rate", "field" },
      { RATE_FRAME, "A frame for each first field", "frame" },
      { 0 },
  },
};

static const CuvEnum modes = {
  "GstCudaVisionDeinterlaceMode",
  (const GEnumValue[]){
      { MODE_AUTO, "Those that the caps and flags call interlaced", "auto" },
      { MODE_INTERLACED, "All", "interlaced" },
      { MODE_DISABLED, "None", "disabled" },
      { 0 },
  },
};

/* The parser of launch lines takes a value's name as well as its nick. */
static const CuvEnum orders = {
  "GstCudaVisionFieldOrder",
  (const GEnumValue[]){
      { CUV_WHOLE_FRAME, "As the caps or flags say", "auto" },
      { CUV_TOP_FIELD, "top-field-first", "tff" },
      { CUV_BOTTOM_FIELD, "bottom-field-first", "bff" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("method", method, METHOD_ADAPTIVE, &methods, "How to make the missing rows"),
  CUV_ENUM ("rate", rate, RATE_FIELD, &rates, "Which fields become frames"),
  CUV_ENUM ("mode", mode, MODE_AUTO, &modes, "Which frames to deinterlace"),
  CUV_ENUM ("field-order", first_field, CUV_WHOLE_FRAME, &orders, "Which field is the earlier"),
  { 0 },
};

static gboolean
is_at_work (const Settings *self, const CuvFormat *in)
{
  return self->mode == MODE_INTERLACED ||
      (self->mode == MODE_AUTO && in->interlace != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE);
}

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  if (self->mode == MODE_DISABLED)
    return 0;
  if (self->rate == RATE_FRAME)
    return CUV_CHANGES_FIELDS;
  return CUV_CHANGES_FIELDS | CUV_DOUBLES_INTERLACED |
      (self->mode == MODE_INTERLACED ? CUV_DOUBLES_PROGRESSIVE : 0);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *result, GError **error)
{
  const Settings *self = settings;

  if (!is_at_work (self, in)) {
    result->shortcut = CUV_KEEPS_PICTURE;
    return TRUE;
  }
  result->format.interlace = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  result->format.field_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;
  result->fields = CUV_JOINS_FIELDS;
  result->rate = self->rate == RATE_FIELD ? 2 : 1;
  return TRUE;
}

static CuvHistory
history (gconstpointer settings, const CuvFormat *in)
{
  const Settings *self = settings;
  const int frames = is_at_work (self, in) && self->method == METHOD_ADAPTIVE;

  return (CuvHistory){ frames, frames };
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvImage *in = &work->in;

  if (work->first_field == CUV_WHOLE_FRAME && self->mode != MODE_INTERLACED) {
    cuv_copy (work->executor, in, &work->out);
    return;
  }

  /* At either end of a stream, the one neighbour stands in for both. */
  const CuvImage *before = work->before[0] ? work->before[0] : work->after[0],
                 *after = work->after[0] ? work->after[0] : before;
  const CuvField first = self->first_field ? self->first_field : work->first_field;
  CuvDeinterlaceParams params = { (work->output + (first == CUV_BOTTOM_FIELD)) % 2 };

  if (self->method == METHOD_ADAPTIVE && before)
    params = (CuvDeinterlaceParams){ params.parity, { work->output == 0 ? before : in, before },
      { work->output == 0 ? in : after, after } };
  cuv_deinterlace (work->executor, &params, in, &work->out);
}

const CuvElement cuv_deinterlace_element = {
  .name = "cudadeinterlace",
  .title = "CUDA deinterlacer",
  .category = "Filter/Effect/Video/Deinterlace",
  .description = "Makes progressive frames of interlaced ones",
  .example = { "mode=interlaced method=bob rate=frame", "Makes each frame of its top field" },
  .flags = CUV_RETIMES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = changes,
  .result = result,
  .history = history,
  .process = process,
};
