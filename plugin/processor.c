#include "plugin/processor.h"

#include "kernels/core/copy.h"
#include "plugin/device.h"
#include "plugin/memory/layout.h"
#include "plugin/select/regions.h"
#include "plugin/select/selection.h"
#include "plugin/side/operand.h"

/* One that is not open has no buffer. */
typedef struct {
  CuvFrame in, out, sides[CUV_MAX_SIDES];
} Frames;

/* What a job points to. */
typedef struct {
  CuvSelection selection;
  gboolean selects;
  CuvWeights weights;
  CuvImage inputs[CUV_MAX_INPUTS];
} Extras;

gboolean
cuv_processor_start (
    CuvProcessor *processor, const CuvElement *element, GstCudaContext *context, GError **error)
{
  *processor = (CuvProcessor){ .element = element, .engine = cuv_engine_new (context, error) };
  if (!processor->engine)
    return FALSE;
  processor->boxes = g_array_new (FALSE, FALSE, sizeof (CuvRect));
  processor->state = g_malloc0 (element->state_size);
  return TRUE;
}

void
cuv_processor_stop (CuvProcessor *processor)
{
  CuvEngine *engine = g_steal_pointer (&processor->engine);

  if (!engine)
    return;
  if (cuv_engine_enter (engine, NULL)) {
    cuv_lane_clear (&processor->upload, engine->executor);
    cuv_lane_clear (&processor->download, engine->executor);
    for (int id = 0; id < CUV_MAX_SIDES; id++)
      cuv_lane_clear (&processor->side_uploads[id], engine->executor);
    cuv_engine_leave (engine, NULL);
  }
  cuv_engine_free (engine);
  g_array_unref (processor->boxes);
  cuv_warnings_clear (&processor->warnings);
  g_clear_pointer (&processor->state, g_free);
}

void
cuv_processor_clear_state (CuvProcessor *processor)
{
  if (processor->state)
    memset (processor->state, 0, processor->element->state_size);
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

/* Narrows the output to luma, and carries chroma over if it has any. */
static void
set_chroma_aside (CuvJob *job, const CuvImage *input)
{
  if (job->out.n_planes <= 1 || cuv_format_is_matrix (job->out_format))
    return;

  CuvImage chroma = { .n_planes = job->out.n_planes - 1 };
  memcpy (chroma.planes, job->out.planes + 1, chroma.n_planes * sizeof (CuvPlane));
  cuv_copy (job->executor, input, &chroma);
  job->out.channels = job->out.n_planes = 1;
}

static void
filter (const CuvElement *element, const CuvWork *work, const Frames *frames, const Extras *extras,
    CuvJob *job)
{
  CuvImage canvas = { 0 };

  if (work->out) {
    canvas = shape_of_result (element, work->formats);
    canvas = cuv_frame_canvas (&frames->out, job->executor, &canvas);
  }
  job->out = canvas;
  if (work->formats->wanted.luma_only)
    set_chroma_aside (job, &frames->in.image);
  if (cuv_executor_failure (job->executor))
    return;

  if (extras->selects && !job->weights)
    cuv_selection_filter (&extras->selection, element, work->settings->own, job);
  else
    element->process (work->settings->own, job);
  if (work->out)
    cuv_frame_commit (&frames->out, job->executor, &canvas);
  if (work->out && element->move_boxes)
    cuv_regions_move (work->in, work->out, element, work->settings->own, job);
}

static gboolean
read_selection (CuvProcessor *processor, const CuvWork *work, const Frames *frames, Extras *extras,
    CuvJob *job, GError **error)
{
  const CuvElement *element = processor->element;
  const CuvSelectionSettings *wanted = &work->settings->selection;
  const int id = cuv_mask_side (element);
  const gboolean selects_all = id < work->n_sides && work->sides[id].missed &&
      work->settings->sides.on_timeout == CUV_LATE_SELECT_ALL;
  const gboolean has_mask = id < work->n_sides && frames->sides[id].buffer && !selects_all;
  CuvSelection *selection = &extras->selection;

  /* Whatever any mask could have selected: the boxes, or with mask-invert the whole frame. */
  extras->selects = FALSE;
  if (selects_all && wanted->invert)
    return TRUE;
  extras->selects = (element->flags & CUV_SELECTS) && cuv_selection_is_set (wanted, has_mask);
  if (!extras->selects && !has_mask && !(element->flags & CUV_TAKES_BOXES))
    return TRUE;

  *selection = cuv_selection_of (wanted, work->in, job->in_format, processor->boxes);
  if (has_mask) {
    const CuvFrame *mask = &frames->sides[id];
    const CuvImage image = cuv_frame_read (mask, job->executor, mask->image.n_planes);

    if (!cuv_selection_set_mask (selection, wanted, &image, &work->sides[id].format, error))
      return FALSE;
  }

  job->boxes = selection;
  job->seeds = has_mask && id == CUV_SIDE_INPUT ? &selection->mask : NULL;
  if (extras->selects && (element->measure || (element->flags & CUV_SHOWS_STATE))) {
    selection->blend = FALSE;
    extras->weights = cuv_selection_weigh (
        job->executor, selection, (CuvRect){ 0, 0, selection->width, selection->height }, &job->in);
    job->weights = &extras->weights;
  }
  return TRUE;
}

static void
reconcile_codes (
    const CuvElement *element, const CuvSideFrame *side, CuvImage *operand, CuvJob *job)
{
  if (!cuv_operand_is_coded_otherwise (&side->format, job->in_format))
    return;
  if (element->flags & CUV_SHOWS_OPERAND) {
    cuv_operand_recode (operand, job->executor, &side->format, job->in_format);
    return;
  }

  g_autofree char *theirs = gst_video_colorimetry_to_string (&side->format.colorimetry),
                  *ours = gst_video_colorimetry_to_string (&job->in_format->colorimetry);
  cuv_warn_once (job->warnings,
      "the \"%s\" pad has the colorimetry %s and \"sink\" has %s, whose range or matrix differs, "
      "but "
      "code values are taken as they are; insert cudacvtcolor with caps before one of them",
      side->pad, theirs, ours);
}

static gboolean
read_inputs (const CuvElement *element, const CuvWork *work, const Frames *frames, Extras *extras,
    CuvJob *job, GError **error)
{
  const CuvInputKind kind = element->input;

  for (int id = CUV_SIDE_INPUT; kind != CUV_INPUT_SEEDS && id < work->n_sides; id++) {
    const CuvFrame *frame = &frames->sides[id];
    const CuvSideFrame *side = &work->sides[id];

    if (frame->buffer && (kind == CUV_INPUT_MAP || kind == CUV_INPUT_MANY)) {
      extras->inputs[job->n_inputs++] =
          cuv_frame_read (frame, job->executor, frame->image.n_planes);
      job->inputs = extras->inputs;
    } else if (frame->buffer) {
      if (!cuv_operand_check (
              side->pad, &side->format, job->in_format, kind == CUV_INPUT_REFERENCE, error))
        return FALSE;
      extras->inputs[0] = cuv_operand_read (frame, job->executor, &job->in);
      reconcile_codes (element, side, extras->inputs, job);
      if (kind == CUV_INPUT_REFERENCE)
        cuv_image_drop_alpha (extras->inputs);
      job->operand = extras->inputs;
    }
  }
  return TRUE;
}

static gboolean
compute (CuvProcessor *processor, CuvWork *work, const Frames *frames, GError **error)
{
  const CuvElement *element = processor->element;
  const CuvFormats *formats = work->formats;
  const gboolean filters = element->process &&
      !(cuv_element_only_converts (element, work->settings->own) &&
          cuv_format_equal (&formats->in, &formats->result));
  GError *refusal = NULL;
  CuvJob job = { processor->engine->executor, &formats->in, &formats->result,
    .report = work->report, .frame = work->frame, .error = &refusal,
    .warnings = &processor->warnings, .state = processor->state, .draining = work->draining };
  Extras extras;

  if (!filters && work->out)
    cuv_copy (job.executor, &frames->in.image, &frames->out.image);
  if (!filters && !element->measure)
    return TRUE;

  job.in = cuv_frame_read (
      &frames->in, job.executor, formats->wanted.luma_only ? 1 : frames->in.image.n_planes);
  job.in.channels = formats->wanted.luma_only ? 1 : job.in.channels;
  if (!read_selection (processor, work, frames, &extras, &job, error) ||
      !read_inputs (element, work, frames, &extras, &job, error))
    return FALSE;

  if (filters)
    filter (element, work, frames, &extras, &job);
  else if (!cuv_executor_failure (job.executor))
    element->measure (work->settings->own, &job, work->report);
  if (refusal)
    g_propagate_error (error, refusal);
  return !refusal;
}

/* An element chooses its GPU before a decoder upstream has a context to share. */
static void
warn_of_another_gpu (CuvProcessor *processor, const CuvFrame *frame)
{
  GstMemory *memory = frame->lane ? gst_buffer_peek_memory (frame->buffer, 0) : NULL;

  if (!gst_is_cuda_memory (memory))
    return;

  const int theirs = cuv_context_device_id (GST_CUDA_MEMORY_CAST (memory)->context),
            ours = cuv_context_device_id (processor->engine->context);
  if (theirs != ours)
    cuv_warn_once (&processor->warnings,
        "frames come from GPU %d and are each copied to GPU %d; set cuda-device-id=%d", theirs,
        ours, theirs);
}

static gboolean
open_frames (CuvProcessor *processor, const CuvWork *work, Frames *frames, GError **error)
{
  CuvEngine *engine = processor->engine;

  if (!cuv_frame_open_input (
          &frames->in, engine, &processor->upload, work->in, &work->formats->in, error))
    return FALSE;
  warn_of_another_gpu (processor, &frames->in);
  for (int id = 0; id < work->n_sides; id++) {
    const CuvSideFrame *side = &work->sides[id];
    CuvLane *lane = &processor->side_uploads[id];

    lane->repeat = side->used;
    if (side->buffer &&
        !cuv_frame_open_input (
            &frames->sides[id], engine, lane, side->buffer, &side->format, error)) {
      g_prefix_error (error, "on the \"%s\" pad, ", side->pad);
      return FALSE;
    }
  }
  return !work->out ||
      cuv_frame_open_output (
          &frames->out, engine, &processor->download, work->out, &work->formats->out, error);
}

gboolean
cuv_processor_run (CuvProcessor *processor, CuvWork *work, GError **error)
{
  CuvEngine *engine = processor->engine;
  Frames frames;

  if ((processor->element->flags & CUV_MOVES_PIXELS) &&
      cuv_buffer_has_pending_crop (work->in, &work->formats->in)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected the buffer's crop meta to have the size that its caps state");
    return FALSE;
  }
  if (!cuv_engine_enter (engine, error))
    return FALSE;

  frames.in.buffer = frames.out.buffer = NULL;
  for (int id = 0; id < work->n_sides; id++)
    frames.sides[id].buffer = NULL;
  const gboolean done =
      open_frames (processor, work, &frames, error) && compute (processor, work, &frames, error);

  cuv_frame_close_output (&frames.out, engine);
  cuv_frame_close_input (&frames.in, engine);
  for (int id = 0; id < work->n_sides; id++)
    cuv_frame_close_input (&frames.sides[id], engine);
  return cuv_engine_leave (engine, done ? error : NULL) && done;
}

gboolean
cuv_processor_drain (CuvProcessor *processor, GError **error)
{
  processor->engine->must_wait = TRUE;
  return cuv_engine_enter (processor->engine, error) && cuv_engine_leave (processor->engine, error);
}
