/* One call of an operation, on a frame or on each item of a batch. */
#include "python/native/ops/handle.h"

#include "plugin/labels.h"
#include "plugin/memory/layout.h"
#include "plugin/regions.h"
#include "python/native/ops/input.h"
#include "python/native/ops/output.h"

/* The places of the inputs. _operation.py has the same numbers, and those of Turn. */
enum {
  MAIN,
  FIRST_EARLIER,
  FIRST_LATER = FIRST_EARLIER + CUV_MAX_HISTORY,
  FIRST_SIDE = FIRST_LATER + CUV_MAX_HISTORY,
  N_PLACES = FIRST_SIDE + CUV_MAX_SIDES,
};

typedef enum {
  IN_TURN, /* the input is the next of a stream */
  ALONE,   /* it is a stream by itself, as is each item of a batch */
  ENDING,  /* it was the last, and has been run before */
  EARLY,   /* it is the next, and its report is left to conclude() */
} Turn;

typedef struct {
  CuvHandle *handle;
  CuvSettings *settings;
  int threads, turn;
  CuvInput *inputs[N_PLACES]; /* NULL where there is none */

  CuvLease lease;
  CuvFormats formats;
  GArray *regions;
  GPtrArray *samples, *reports;
} Run;

static gboolean
check_main (const Run *run, GError **error)
{
  const CuvElement *element = run->handle->operation->element;
  const CuvInput *main = run->inputs[MAIN];
  GstBuffer *buffer = cuv_input_buffer (main);

  if (main->items.format.bayer && !(element->takes & CUV_TAKES_BAYER))
    return cuv_input_refuse (main, error, "expected no Bayer frame; convert it with cvtcolor");
  if (run->turn == EARLY && main->items.is_batch)
    return cuv_input_refuse (main, error, "with these settings, expected one frame at a time");
  if (buffer && (element->flags & CUV_MOVES_PIXELS) &&
      cuv_buffer_has_pending_crop (buffer, &main->items.format))
    return cuv_input_refuse (
        main, error, "expected its crop meta to have the size that its caps state");
  return TRUE;
}

static gboolean
check_side (Run *run, int side, GError **error)
{
  const CuvOperation *operation = run->handle->operation;
  const CuvInput *input = run->inputs[FIRST_SIDE + side];
  const CuvTensorItems *main = &run->inputs[MAIN]->items;

  if (!input)
    return cuv_element_pad_need (operation->element, side, run->settings->own, &main->format) !=
        CUV_PAD_NEEDED ||
        cuv_input_refuse (&(CuvInput){ cuv_element_pad_name (operation->element, side) }, error,
            "it is needed with these settings");
  if (input->items.count != 1 && input->items.count != main->count)
    return cuv_input_refuse (input, error, "expected one frame or a batch of %d, not of %d",
        main->count, input->items.count);
  if (input->items.format.bayer)
    return cuv_input_refuse (input, error, "expected no Bayer frame; convert it with cvtcolor");
  run->formats.sides[side] = input->items.format;
  return TRUE;
}

static gboolean
plan (Run *run, GError **error)
{
  CuvHandle *handle = run->handle;
  const CuvElement *element = handle->operation->element;

  for (int place = 0; place < N_PLACES; place++)
    if (run->inputs[place] && !cuv_input_open (run->inputs[place], &run->lease, error))
      return FALSE;
  run->formats.in = run->inputs[MAIN]->items.format;
  for (int side = 0; side < cuv_element_count_sides (element); side++)
    if (!check_side (run, side, error))
      return FALSE;
  if (!check_main (run, error) || !cuv_operation_plan (handle->operation, &run->formats, error))
    return FALSE;

  if (!(element->flags & CUV_PASSES_FRAMES) && !cuv_format_equal (&handle->last, &run->formats.in))
    cuv_operation_reset (handle->operation);
  handle->last = run->formats.in;
  return TRUE;
}

static gboolean
has_one_field (const CuvInput *input)
{
  return cuv_input_buffer (input) &&
      cuv_buffer_has_one_field (cuv_input_buffer (input), &input->items.format);
}

/* An earlier or later frame counts only if it is like the main one. */
static gboolean
is_shown (const Run *run, int place)
{
  const CuvInput *input = run->inputs[place];

  if (!input || place == MAIN || place >= FIRST_SIDE)
    return input != NULL;
  return cuv_format_equal (&input->items.format, &run->formats.in) && input->items.count == 1 &&
      !(run->formats.wanted.fields == CUV_JOINS_FIELDS &&
          (has_one_field (input) || has_one_field (run->inputs[MAIN])));
}

static void
forget_if_alone (const Run *run)
{
  CuvOperation *operation = run->handle->operation;

  if (run->turn == ALONE && !(operation->element->flags & CUV_ONLY_CACHES))
    cuv_operation_reset (operation);
}

/* Completes @call with the inputs of one item, and runs it. */
static gboolean
run_item (Run *run, int item, CuvCall call, GError **error)
{
  CuvOperation *operation = run->handle->operation;
  CuvExecutor *executor = run->lease.executor;
  const CuvView *shown[N_PLACES] = { 0 };
  CuvView views[N_PLACES];

  for (int place = 0; place < N_PLACES; place++)
    if (is_shown (run, place))
      shown[place] = cuv_input_view (run->inputs[place], executor,
          run->inputs[place]->items.count > 1 ? item : 0, &views[place]);
  if (cuv_executor_failure (executor))
    return FALSE;

  call.in = shown[MAIN];
  memcpy (call.before, shown + FIRST_EARLIER, sizeof call.before);
  memcpy (call.after, shown + FIRST_LATER, sizeof call.after);
  memcpy (call.sides, shown + FIRST_SIDE, sizeof call.sides);
  call.frame = run->handle->frames++;
  if (run->turn == EARLY)
    call.stage = CUV_PROCESS_ONLY;
  else if (operation->element->flags & CUV_REPORTS)
    g_ptr_array_add (run->reports, call.report = gst_structure_new_empty ("report"));

  forget_if_alone (run);
  if (run->turn == ALONE && call.out &&
      cuv_operation_outputs (operation, &run->formats, run->regions) == 0) {
    CuvCall without_output = call;

    without_output.out = NULL;
    if (!cuv_operation_run (operation, executor, &without_output, error))
      return FALSE;
    call.ending = TRUE;
  }

  const gboolean done = cuv_operation_run (operation, executor, &call, error);
  /* conclude() counts back over the frames that were taken. */
  run->handle->frames -= !done && run->turn == EARLY;
  return done;
}

/* Makes output @index of @count. With a @count of 0, the input is only looked at. */
static gboolean
make_output (Run *run, int index, int count, GError **error)
{
  const CuvInput *main = run->inputs[MAIN];
  GstBuffer *buffer = cuv_input_buffer (main);
  g_autoptr (GArray) new_regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  CuvCall call = { &run->formats, .output = index, .regions = run->regions,
    .new_regions = new_regions,
    .first_field = buffer ? cuv_buffer_first_field (buffer, &run->formats.in) : CUV_WHOLE_FRAME,
    .ending = run->turn == ENDING };
  CuvExecutor *executor = run->lease.executor;
  const int mark = cuv_scratch_mark (executor);
  gboolean done = TRUE;
  CuvOutput output;
  CuvView view;

  if (count > 0 &&
      !cuv_output_open (&output, &run->lease, &run->formats,
          main->items.is_batch ? main->items.count : CUV_NO_BATCH,
          main->sample ? gst_sample_get_caps (main->sample) : NULL, error))
    return FALSE;
  for (int item = 0; done && item < main->items.count; item++) {
    call.out = count > 0 ? cuv_output_view (&output, item, &view) : NULL;
    done = run_item (run, item, call, error);
    cuv_scratch_rewind (executor, mark);
  }
  if (count <= 0)
    return done;

  if (buffer)
    cuv_output_inherit (&output, buffer, run->handle->operation->element, &run->formats);
  if (!main->items.is_batch)
    cuv_regions_write (output.buffer, new_regions);
  if (count > 1)
    cuv_buffer_share_time (output.buffer, index, count, GST_CLOCK_TIME_NONE);
  g_ptr_array_add (run->samples, cuv_output_close (&output, &run->lease, main->sample));
  return done;
}

static int
count_outputs (const Run *run)
{
  const CuvOperation *operation = run->handle->operation;
  const CuvResult *wanted = &run->formats.wanted;
  GstBuffer *buffer = cuv_input_buffer (run->inputs[MAIN]);

  if (run->turn == ENDING)
    return cuv_operation_owes_output (operation);
  if (operation->element->flags & CUV_PASSES_FRAMES)
    return 0;
  if (buffer && wanted->fields == CUV_JOINS_FIELDS && wanted->rate == 2)
    return cuv_buffer_count_fields (buffer, &run->formats.in);
  return run->turn == ALONE ? wanted->rate :
                              cuv_operation_outputs (operation, &run->formats, run->regions);
}

static void
make_outputs (Run *run, GError **error)
{
  const CuvInput *main = run->inputs[MAIN];

  if (cuv_input_buffer (main))
    cuv_regions_read (cuv_input_buffer (main), run->regions);

  const int count = count_outputs (run);
  if (count == 0 && run->turn == ENDING)
    return;
  for (int index = 0; index < MAX (count, 1); index++)
    if (!make_output (run, index, count, error))
      return;
}

static gboolean
run_on_device (Run *run, GError **error)
{
  if (!cuv_handle_begin (run->handle, run->settings, &run->lease, run->inputs[MAIN]->device_id,
          run->threads, error))
    return FALSE;
  if (plan (run, error))
    make_outputs (run, error);
  for (int place = 0; place < N_PLACES; place++)
    if (run->inputs[place])
      cuv_input_close (run->inputs[place], &run->lease);
  return cuv_handle_end (run->handle, &run->lease, error);
}

static PyObject *
wrap_results (const Run *run)
{
  g_autoptr (PyObject) samples = PyList_New (0), reports = PyList_New (0);
  gboolean good = samples && reports;

  for (guint i = 0; good && i < run->samples->len; i++)
    good = cuv_append (samples, cuv_wrap_sample (gst_sample_ref (run->samples->pdata[i])));
  for (guint i = 0; good && i < run->reports->len; i++)
    good = cuv_append (reports, cuv_wrap_structure (run->reports->pdata[i]));
  if (!good)
    return NULL;
  return Py_BuildValue ("OONN", samples, reports,
      PyBool_FromLong (run->inputs[MAIN]->items.is_batch), cuv_handle_take_warnings (run->handle));
}

static PyObject *
run_operation (PyObject *module, PyObject *arguments)
{
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  g_autoptr (GPtrArray)
      samples = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref),
      reports = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  g_autoptr (GError) error = NULL;
  Run run = { .regions = regions, .samples = samples, .reports = reports };
  CuvInput inputs[N_PLACES];
  PyObject *places, *place, *input;
  gboolean done;

  if (!PyArg_ParseTuple (arguments, "O&O&iiO!", cuv_unwrap_handle, &run.handle, cuv_unwrap_settings,
          &run.settings, &run.threads, &run.turn, &PyDict_Type, &places))
    return NULL;
  for (Py_ssize_t position = 0; PyDict_Next (places, &position, &place, &input);) {
    const gsize index = PyLong_AsSize_t (place);

    if (index >= N_PLACES)
      return PyErr_Format (PyExc_IndexError, "an operation has no input at %S", place);
    if (!cuv_input_parse (run.inputs[index] = &inputs[index], input))
      return NULL;
  }
  if (!run.inputs[MAIN])
    return PyErr_Format (PyExc_IndexError, "an operation needs an input at 0");

  CUV_WITHOUT_GIL (done = run_on_device (&run, &error));
  return done ? wrap_results (&run) : cuv_raise_refusal (error);
}

PyMethodDef cuv_run_functions[] = { { "run", run_operation, METH_VARARGS }, { 0 } };
