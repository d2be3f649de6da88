#include "plugin/processor.h"

#include "kernels/core/copy.h"
#include "plugin/memory/layout.h"

gboolean
cuv_processor_start (
    CuvProcessor *processor, const CuvElement *element, GstCudaContext *context, GError **error)
{
  *processor = (CuvProcessor){ .element = element, .engine = cuv_engine_new (context, error) };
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
    cuv_engine_leave (engine, NULL);
  }
  cuv_engine_free (engine);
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
compute (CuvProcessor *processor, gconstpointer settings, const CuvFormats *formats,
    const CuvFrame *in, const CuvFrame *out)
{
  const CuvElement *element = processor->element;
  CuvExecutor *executor = processor->engine->executor;

  if (!element->process ||
      ((element->flags & CUV_ONLY_CONVERTS) && cuv_format_equal (&formats->in, &formats->result))) {
    cuv_copy (executor, &in->image, &out->image);
    return;
  }

  const gboolean luma_only = (element->flags & CUV_LUMA_ONLY) && cuv_format_is_yuv (&formats->in);
  const CuvImage canvas = cuv_frame_canvas (out, executor, &formats->result);
  CuvJob job = {
    .executor = executor,
    .in_format = &formats->in,
    .out_format = &formats->result,
    .in = cuv_frame_read (in, executor, luma_only ? 1 : in->image.n_planes),
    .out = canvas,
  };

  if (luma_only)
    set_chroma_aside (&job, &in->image);
  if (!cuv_executor_failure (executor))
    element->process (settings, &job);
  cuv_frame_commit (out, executor, &canvas);
}

gboolean
cuv_processor_run (CuvProcessor *processor, gconstpointer settings, const CuvFormats *formats,
    GstBuffer *in, GstBuffer *out, GError **error)
{
  CuvEngine *engine = processor->engine;
  CuvFrame source, target;
  gboolean done = FALSE;

  if ((processor->element->flags & CUV_MOVES_PIXELS) &&
      cuv_buffer_has_pending_crop (in, &formats->in)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected the buffer's crop meta to have the size that its caps state");
    return FALSE;
  }
  if (!cuv_engine_enter (engine, error))
    return FALSE;

  if (cuv_frame_open_input (&source, engine, &processor->upload, in, &formats->in, error)) {
    done = cuv_frame_open_output (&target, engine, &processor->download, out, &formats->out, error);
    if (done) {
      compute (processor, settings, formats, &source, &target);
      cuv_frame_close_output (&target, engine);
    }
    cuv_frame_close_input (&source, engine);
  }
  return cuv_engine_leave (engine, done ? error : NULL) && done;
}

gboolean
cuv_processor_drain (CuvProcessor *processor, GError **error)
{
  processor->engine->must_wait = TRUE;
  return cuv_engine_enter (processor->engine, error) && cuv_engine_leave (processor->engine, error);
}
