#include "elements/run/operation.h"

#include "elements/core/depth.h"
#include "elements/run/fields.h"
#include "elements/run/operand.h"
#include "elements/run/selection.h"
#include "kernels/core/copy.h"
#include "kernels/core/passengers.h"

/* The images and the selection that a CuvWork points to, which last for one run. */
typedef struct {
  CuvImage frame; /* the input, with any planes that a filter of luma passes on */
  CuvSelection selection;
  gboolean mixes; /* the result is mixed with the input by that selection */
  CuvWeights weights;
  CuvImage sides[CUV_MAX_SIDES], before[CUV_MAX_HISTORY], after[CUV_MAX_HISTORY];
} Inputs;

CuvOperation *
cuv_operation_new (const CuvElement *element, CuvSettings *settings)
{
  CuvOperation *operation = g_new (CuvOperation, 1);

  *operation = (CuvOperation){ element, settings, .state = g_malloc0 (element->state_size),
    .boxes = g_array_new (FALSE, FALSE, sizeof (CuvRect)) };
  return operation;
}

void
cuv_operation_configure (CuvOperation *operation, CuvSettings *settings)
{
  cuv_settings_unref (operation->settings);
  operation->settings = settings;
}

static void
free_old_state (CuvOperation *operation, CuvExecutor *executor)
{
  if (operation->old_state && operation->element->free_state && executor)
    operation->element->free_state (operation->old_state, executor);
  g_clear_pointer (&operation->old_state, g_free);
}

void
cuv_operation_reset (CuvOperation *operation)
{
  if (!operation->has_run)
    return;
  operation->old_state = operation->state;
  operation->state = g_malloc0 (operation->element->state_size);
  operation->has_run = FALSE;
}

void
cuv_operation_free (CuvOperation *operation, CuvExecutor *executor)
{
  cuv_operation_reset (operation);
  free_old_state (operation, executor);
  cuv_settings_unref (operation->settings);
  cuv_warnings_clear (&operation->warnings);
  g_array_unref (operation->boxes);
  g_free (operation->state);
  g_free (operation);
}

gboolean
cuv_operation_plan (const CuvOperation *operation, CuvFormats *formats, GError **error)
{
  if (!cuv_formats_ask (
          formats, operation->element, operation->settings->own, NULL, &formats->wanted, error))
    return FALSE;
  formats->result = formats->out = formats->wanted.format;
  return TRUE;
}

CuvHistory
cuv_operation_history (const CuvOperation *operation, const CuvFormats *formats)
{
  const CuvElement *element = operation->element;

  return element->history ? element->history (operation->settings->own, &formats->in) :
                            (CuvHistory){ 0 };
}

int
cuv_operation_report_delay (const CuvOperation *operation, const CuvFormats *formats)
{
  return operation->element->conclude ? cuv_operation_history (operation, formats).after : 0;
}

int
cuv_operation_outputs (
    const CuvOperation *operation, const CuvFormats *formats, const GArray *regions)
{
  const CuvElement *element = operation->element;

  return element->outputs ?
      element->outputs (operation->settings->own, operation->state, regions, FALSE) :
      formats->wanted.rate;
}

gboolean
cuv_operation_owes_output (const CuvOperation *operation)
{
  const CuvElement *element = operation->element;

  return element->outputs &&
      element->outputs (operation->settings->own, operation->state, NULL, TRUE);
}

gboolean
cuv_operation_is_idle (
    const CuvOperation *operation, const CuvFormats *formats, const GArray *regions)
{
  const CuvElement *element = operation->element;

  return element->is_idle &&
      element->is_idle (operation->settings->own, &formats->in, formats->sides, regions);
}

/* Leaves the planes of luma and alpha. Alpha is still the fourth channel. */
static void
drop_chroma (CuvImage *image)
{
  image->planes[1] = image->planes[CUV_ALPHA];
  image->n_planes = 2;
}

/* A filter of luma needs YUV's other planes only if it draws a result that has them. */
static CuvImage
read_frame (const CuvOperation *operation, const CuvFormats *formats, const CuvView *view,
    CuvExecutor *executor)
{
  const gboolean whole = !formats->wanted.luma_only ||
      (cuv_format_is_yuv (&formats->result) &&
          !cuv_formats_only_measure (formats, operation->element));

  return cuv_view_read (view, executor, whole ? view->image.n_planes : 1);
}

/* What process() gets of a frame. A filter of luma also gets YUV's alpha, if it is to process that
 * and its result has alpha. */
static CuvImage
planes_to_process (const CuvOperation *operation, const CuvFormats *formats, CuvImage image)
{
  if (!formats->wanted.luma_only)
    return image;
  if (image.n_planes > CUV_ALPHA &&
      cuv_processes_alpha (operation->element, operation->settings->own)) {
    drop_chroma (&image);
  } else {
    image.n_planes = image.channels = 1;
    image.has_alpha = false;
  }
  return image;
}

static gboolean
read_selection (
    CuvOperation *operation, const CuvCall *call, Inputs *inputs, CuvWork *work, GError **error)
{
  const CuvSelectionUse use = operation->element->selection;
  const CuvSelectionSettings *wanted = &operation->settings->selection;
  const int side = cuv_element_mask_side (operation->element);
  const CuvView *mask = side < 0 || call->mask_is_unknown ? NULL : call->sides[side];
  CuvSelection *selection = &inputs->selection;

  /* An unknown mask could have selected all of the boxes, or with mask-invert the whole frame. */
  if (use == CUV_NO_SELECTION || (call->mask_is_unknown && wanted->invert) ||
      (use != CUV_SELECTION_RAW && !cuv_selection_is_set (wanted, mask != NULL)))
    return TRUE;

  *selection = cuv_selection_of (wanted, call->regions, work->in_format, operation->boxes);
  if (mask) {
    const CuvImage image = cuv_view_read (mask, work->executor, mask->image.n_planes);

    if (!cuv_selection_set_mask (selection, wanted, &image, mask->format, error))
      return FALSE;
  }

  inputs->mixes = use == CUV_SELECTION_MIXED;
  work->selection = selection;
  if (use == CUV_SELECTION_WEIGHTS) {
    selection->blend = FALSE;
    inputs->weights = cuv_selection_weigh (work->executor, selection,
        (CuvRect){ 0, 0, selection->width, selection->height }, &work->in);
    work->weights = &inputs->weights;
  }
  return TRUE;
}

/* Reads the @views on one side of the frame into @images, and points @given at those. */
static void
read_history (const CuvOperation *operation, const CuvFormats *formats, CuvExecutor *executor,
    const CuvView *const *views, CuvImage *images, const CuvImage **given)
{
  for (int i = 0; i < CUV_MAX_HISTORY && views[i]; i++) {
    images[i] =
        planes_to_process (operation, formats, read_frame (operation, formats, views[i], executor));
    given[i] = &images[i];
  }
}

static gboolean
read_other_frames (const CuvOperation *operation, const CuvCall *call, Inputs *inputs,
    CuvWork *work, GError **error)
{
  const CuvElement *element = operation->element;

  for (int side = 0, count = cuv_element_count_sides (element); side < count; side++) {
    const CuvView *view = call->sides[side];
    const CuvPad *pad = cuv_element_pad (element, side);

    if (!view || pad->reading == CUV_READ_AS_MASK ||
        cuv_element_pad_need (element, side, operation->settings->own, work->in_format) ==
            CUV_PAD_IGNORED)
      continue;
    if (pad->reading == CUV_READ_AS_IS)
      inputs->sides[side] = cuv_view_read (view, work->executor, view->image.n_planes);
    else if (!cuv_operand_read (pad, view, work, &inputs->sides[side], error))
      return FALSE;
    work->sides[side] = &inputs->sides[side];
  }
  read_history (
      operation, call->formats, work->executor, call->before, inputs->before, work->before);
  read_history (operation, call->formats, work->executor, call->after, inputs->after, work->after);
  return TRUE;
}

/* The planes and slots that process() is to write. */
static CuvImage
shape_of_result (const CuvElement *element, const CuvFormats *formats)
{
  const CuvImage own = cuv_format_shape (&formats->result);

  if (formats->result.video == formats->in.video ||
      formats->result.channels != formats->in.channels || (element->flags & CUV_REARRANGES))
    return own;

  CuvImage shape = cuv_format_shape (&formats->in);
  for (CuvPlane *plane = shape.planes; plane < shape.planes + shape.n_planes; plane++) {
    plane->width = own.planes[0].width;
    plane->height = own.planes[0].height;
    plane->type = own.planes[0].type;
  }
  return shape;
}

/* For a filter of luma: narrows the work's output to the planes that process() reads. The other
 * planes of @frame, which are chroma and any alpha that is kept, go to the output unchanged. Where
 * the @canvas has the output's own plane, the frame's plane is added to the @passengers that the
 * filter's kernel copies. Elsewhere it replaces the canvas's plane, and cuv_view_commit() copies
 * that to the output. */
static void
set_chroma_aside (CuvWork *work, const CuvImage *frame, const CuvView *out, CuvImage *canvas,
    CuvPassengers *passengers)
{
  if (work->out.n_planes <= 1 || cuv_format_is_matrix (work->out_format))
    return;

  for (int p = 1; p <= work->out.n_planes - work->in.n_planes; p++) {
    if (canvas->planes[p].data == out->image.planes[p].data) {
      passengers->src[passengers->count] = frame->planes[p];
      passengers->dst[passengers->count++] = canvas->planes[p];
    } else {
      canvas->planes[p] = frame->planes[p];
    }
  }
  if (work->in.has_alpha)
    drop_chroma (&work->out);
  else
    work->out.channels = work->out.n_planes = 1;
  work->out.has_alpha = work->in.has_alpha;
}

static void
move_regions (const CuvOperation *operation, const CuvCall *call, const CuvWork *work)
{
  const CuvRect from = { 0, 0, work->in_format->width, work->in_format->height },
                to = { 0, 0, work->out_format->width, work->out_format->height };
  g_autofree CuvRect *boxes = g_new (CuvRect, call->regions->len);
  g_autofree CuvRegion *visible = g_new (CuvRegion, call->regions->len);
  int count = 0;

  for (guint i = 0; i < call->regions->len; i++) {
    visible[count] = g_array_index (call->regions, CuvRegion, i);

    const CuvBox box = visible[count].box;
    boxes[count] = cuv_rect_intersect (
        cuv_rect_covering (box.x, box.y, box.x + box.width, box.y + box.height), from);
    count += boxes[count].width > 0;
  }
  if (count > 0)
    operation->element->move_boxes (operation->settings->own, work, boxes, count);
  for (int i = 0; i < count; i++) {
    const CuvRect box = cuv_rect_intersect (boxes[i], to);

    visible[i].box = (CuvBox){ box.x, box.y, box.width, box.height };
    if (box.width > 0)
      g_array_append_val (call->new_regions, visible[i]);
  }
}

/* Returns whether process() is to be called for each field. */
static gboolean
splits_fields (const CuvCall *call, const Inputs *inputs, const CuvWork *work)
{
  const CuvFieldRule rule = call->formats->wanted.fields;

  if (call->first_field == CUV_WHOLE_FRAME || rule == CUV_IGNORES_FIELDS ||
      rule == CUV_JOINS_FIELDS)
    return FALSE;
  if (rule != CUV_MIXES_FIELDS && !inputs->mixes)
    return MIN (work->in_format->height, work->out_format->height) > 1;
  cuv_warn_once (work->warnings,
      "the frames are interlaced, and this mixes the rows of their two fields; insert "
      "cudadeinterlace before it");
  return FALSE;
}

/* Even when drawing in place, a plane that is not plain has a canvas of its own. */
static void
fill_canvas (CuvExecutor *executor, const CuvImage *in, const CuvImage *canvas)
{
  CuvImage blank = *canvas;

  blank.n_planes = 0;
  for (int p = 0; p < canvas->n_planes; p++)
    if (canvas->planes[p].data != in->planes[p].data)
      blank.planes[blank.n_planes++] = canvas->planes[p];
  if (blank.n_planes > 0 && !cuv_executor_failure (executor))
    cuv_copy (executor, in, &blank);
}

static void
compute (const CuvOperation *operation, const CuvCall *call, const Inputs *inputs, CuvWork *work)
{
  const CuvElement *element = operation->element;
  const gboolean draws = call->out && !cuv_formats_only_measure (call->formats, element);
  gconstpointer settings = operation->settings->own;
  CuvPassengers passengers;
  CuvImage canvas;

  passengers.count = 0;
  if (draws && call->formats->wanted.dense) {
    work->out = canvas = call->out->image;
  } else if (draws) {
    canvas = shape_of_result (element, call->formats);
    work->out = canvas = cuv_view_canvas (call->out, work->executor, &canvas);
  }
  if (draws && call->formats->wanted.shortcut == CUV_DRAWS_ON_INPUT)
    fill_canvas (work->executor, &work->in, &canvas);
  if (draws && call->formats->wanted.luma_only)
    set_chroma_aside (work, &inputs->frame, call->out, &canvas, &passengers);
  if (cuv_executor_failure (work->executor))
    return;

  work->executor->passengers = &passengers;
  if (call->ending)
    element->finish (settings, work);
  else if (splits_fields (call, inputs, work))
    cuv_fields_process (element, settings, work, call->formats->wanted.fields == CUV_SWAPS_FIELDS);
  else if (inputs->mixes)
    cuv_selection_filter (&inputs->selection, element, settings, work);
  else
    element->process (settings, work);
  cuv_passengers_finish (work->executor);
  if (draws)
    cuv_view_commit (call->out, work->executor, &canvas);
  if (draws && element->move_boxes && call->regions && call->new_regions)
    move_regions (operation, call, work);
}

static void
process (CuvOperation *operation, const CuvCall *call, CuvWork work)
{
  const CuvFormats *formats = call->formats;
  Inputs inputs;

  work.in_format = &formats->in;
  work.out_format = &formats->result;
  inputs.frame = read_frame (operation, formats, call->in, work.executor);
  work.in = planes_to_process (operation, formats, inputs.frame);
  work.side_formats = formats->sides;
  inputs.mixes = FALSE;
  if (call->ending ||
      (read_selection (operation, call, &inputs, &work, work.error) &&
          read_other_frames (operation, call, &inputs, &work, work.error)))
    compute (operation, call, &inputs, &work);
}

gboolean
cuv_operation_run (
    CuvOperation *operation, CuvExecutor *executor, const CuvCall *call, GError **error)
{
  const CuvElement *element = operation->element;
  const gboolean measures = cuv_formats_only_measure (call->formats, element),
                 copies = !element->process || measures || cuv_formats_keep_picture (call->formats);
  const int mark = cuv_scratch_mark (executor);
  GError *refusal = NULL;

  free_old_state (operation, executor);
  if (copies && call->out)
    cuv_copy (executor, &call->in->image, &call->out->image);
  if (copies && !measures)
    return TRUE;

  const CuvWork work = { executor, .side_serials = call->side_serials,
    .rectangles = call->rectangles, .regions = call->regions, .found = call->new_regions,
    .output = call->output, .first_field = call->first_field, .state = operation->state,
    .report = call->report, .frame = call->frame, .is_deferred = call->stage != CUV_WHOLE_RUN,
    .warnings = &operation->warnings, .error = &refusal };
  operation->has_run = TRUE;
  if (call->stage != CUV_CONCLUDE_ONLY)
    process (operation, call, work);
  if (call->stage != CUV_PROCESS_ONLY && element->conclude && !refusal)
    element->conclude (&work);
  cuv_scratch_rewind (executor, mark);
  /* What the state holds may be half made. */
  if (cuv_executor_is_interrupted (executor))
    cuv_operation_reset (operation);

  if (refusal)
    g_propagate_error (error, refusal);
  return !refusal;
}

gboolean
cuv_operation_summarize (CuvOperation *operation, GstStructure *summary)
{
  const CuvElement *element = operation->element;

  if (!element->finish || !(element->flags & CUV_REPORTS))
    return FALSE;
  element->finish (operation->settings->own,
      &(CuvWork){ .state = operation->state, .report = summary, .warnings = &operation->warnings });
  return TRUE;
}
