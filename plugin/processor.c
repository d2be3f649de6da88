#include "plugin/processor.h"

#include "kernels/core/copy.h"
#include "plugin/memory/layout.h"
#include "plugin/select/selection.h"
#include "plugin/side/reference.h"

/* One that is not open has no buffer. */
typedef struct {
  CuvFrame in, out, sides[CUV_N_SIDES];
} Frames;

gboolean
cuv_processor_start (
    CuvProcessor *processor, const CuvElement *element, GstCudaContext *context, GError **error)
{
  *processor = (CuvProcessor){ .element = element, .engine = cuv_engine_new (context, error) };
  if (processor->engine)
    processor->boxes = g_array_new (FALSE, FALSE, sizeof (CuvRect));
  return processor->engine != NULL;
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
    for (CuvSideId id = 0; id < CUV_N_SIDES; id++)
      cuv_lane_clear (&processor->side_uploads[id], engine->executor);
    cuv_engine_leave (engine, NULL);
  }
  cuv_engine_free (engine);
  g_array_unref (processor->boxes);
}

/* Narrows the job to luma, and carries chroma over if the result has any. */
static void
set_chroma_aside (CuvJob *job, const CuvImage *input)
{
  CuvImage chroma = { .n_planes = job->out.n_planes - 1 };

  memcpy (chroma.planes, job->out.planes + 1, chroma.n_planes * sizeof (CuvPlane));
  cuv_copy (job->executor, input, &chroma);
  job->in.channels = job->out.channels = job->out.n_planes = 1;
}

static void
filter (const CuvElement *element, const CuvWork *work, const Frames *frames,
    const CuvSelection *selection, CuvJob *job)
{
  const gboolean luma_only = (element->flags & CUV_LUMA_ONLY) && cuv_format_is_yuv (job->in_format);
  const CuvImage canvas = cuv_frame_canvas (&frames->out, job->executor, job->out_format);

  job->in = cuv_frame_read (&frames->in, job->executor, luma_only ? 1 : frames->in.image.n_planes);
  job->out = canvas;
  if (luma_only)
    set_chroma_aside (job, &frames->in.image);
  if (cuv_executor_failure (job->executor))
    return;

  if (selection)
    cuv_selection_filter (selection, element, work->settings->own, job);
  else
    element->process (work->settings->own, job);
  cuv_frame_commit (&frames->out, job->executor, &canvas);
}

static void
measure (const CuvElement *element, CuvWork *work, const Frames *frames, CuvSelection *selection,
    CuvJob job)
{
  CuvImage reference;
  CuvWeights weights;

  job.in = cuv_frame_read (&frames->in, job.executor, frames->in.image.n_planes);
  job.frame = work->frame;
  job.state = work->state;
  if (frames->sides[CUV_SIDE_REFERENCE].buffer) {
    reference = cuv_reference_read (&frames->sides[CUV_SIDE_REFERENCE], job.executor, &job.in);
    job.reference = &reference;
  }
  if (selection) {
    selection->blend = FALSE;
    weights = cuv_selection_weigh (
        job.executor, selection, (CuvRect){ 0, 0, selection->width, selection->height }, &job.in);
    job.weights = &weights;
  }
  if (!cuv_executor_failure (job.executor))
    work->warning = element->measure (work->settings->own, &job, work->report);
}

static gboolean
compute (CuvProcessor *processor, CuvWork *work, const Frames *frames, GError **error)
{
  const CuvElement *element = processor->element;
  const CuvFormats *formats = work->formats;
  const CuvSelectionSettings *wanted = &work->settings->selection;
  const CuvFrame *mask = &frames->sides[CUV_SIDE_MASK];
  CuvJob job = { processor->engine->executor, &formats->in, &formats->result };
  CuvSelection chosen, *selection = NULL;

  if (cuv_selection_is_set (wanted, mask->buffer != NULL)) {
    chosen = cuv_selection_of (wanted, work->in, &formats->in, processor->boxes);
    selection = &chosen;
  }
  if (selection && mask->buffer) {
    const CuvImage image = cuv_frame_read (mask, job.executor, mask->image.n_planes);

    if (!cuv_selection_set_mask (
            selection, wanted, &image, &work->sides[CUV_SIDE_MASK].format, error))
      return FALSE;
  }

  if (element->process &&
      !((element->flags & CUV_ONLY_CONVERTS) && cuv_format_equal (&formats->in, &formats->result)))
    filter (element, work, frames, selection, &job);
  else if (work->out)
    cuv_copy (job.executor, &frames->in.image, &frames->out.image);
  if (element->measure)
    measure (element, work, frames, selection, job);
  return TRUE;
}

static gboolean
open_frames (CuvProcessor *processor, const CuvWork *work, Frames *frames, GError **error)
{
  CuvEngine *engine = processor->engine;

  if (!cuv_frame_open_input (
          &frames->in, engine, &processor->upload, work->in, &work->formats->in, error))
    return FALSE;
  for (CuvSideId id = 0; id < CUV_N_SIDES; id++) {
    const CuvSideFrame *side = &work->sides[id];
    CuvLane *lane = &processor->side_uploads[id];

    lane->repeat = side->used;
    if (side->buffer &&
        !cuv_frame_open_input (
            &frames->sides[id], engine, lane, side->buffer, &side->format, error)) {
      g_prefix_error (error, "on the \"%s\" pad, ", cuv_side_names[id]);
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
  const CuvSideFrame *reference = &work->sides[CUV_SIDE_REFERENCE];
  CuvEngine *engine = processor->engine;
  Frames frames;

  if ((processor->element->flags & CUV_MOVES_PIXELS) &&
      cuv_buffer_has_pending_crop (work->in, &work->formats->in)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected the buffer's crop meta to have the size that its caps state");
    return FALSE;
  }
  if (reference->buffer &&
      !cuv_reference_check (
          cuv_side_names[CUV_SIDE_REFERENCE], &reference->format, &work->formats->in, error))
    return FALSE;
  if (!cuv_engine_enter (engine, error))
    return FALSE;

  frames.in.buffer = frames.out.buffer = NULL;
  for (CuvSideId id = 0; id < CUV_N_SIDES; id++)
    frames.sides[id].buffer = NULL;
  const gboolean done =
      open_frames (processor, work, &frames, error) && compute (processor, work, &frames, error);

  cuv_frame_close_output (&frames.out, engine);
  cuv_frame_close_input (&frames.in, engine);
  for (CuvSideId id = 0; id < CUV_N_SIDES; id++)
    cuv_frame_close_input (&frames.sides[id], engine);
  return cuv_engine_leave (engine, done ? error : NULL) && done;
}

gboolean
cuv_processor_drain (CuvProcessor *processor, GError **error)
{
  processor->engine->must_wait = TRUE;
  return cuv_engine_enter (processor->engine, error) && cuv_engine_leave (processor->engine, error);
}
