/* cudavision.ops.tensor: frames of any sizes, or boxes in them, as one batch. */
#include "python/native/ops/handle.h"

#include "elements/detect/tensor.h"
#include "plugin/regions.h"
#include "python/native/ops/input.h"
#include "python/native/ops/output.h"

/* An item, while the arrays of views and boxes still grow. */
typedef struct {
  guint view;
  int box; /* -1 for the whole frame */
} Pick;

typedef struct {
  CuvHandle *handle;
  CuvSettings *settings;
  int threads, n_inputs;
  CuvInput *inputs;
  gboolean has_own_boxes; /* the caller's, with which `boxes` starts */

  CuvLease lease;
  CuvFormats formats; /* `result` is the format of an item */
  GArray *views, *boxes, *picks, *regions, *maps;
  GstSample *sample;
} Run;

static void
run_clear (Run *run)
{
  g_free (run->inputs);
  g_array_unref (run->views);
  g_array_unref (run->boxes);
  g_array_unref (run->picks);
  g_array_unref (run->regions);
  g_array_unref (run->maps);
  g_clear_pointer (&run->sample, gst_sample_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static gboolean
check_input (Run *run, const CuvInput *input, GError **error)
{
  g_autoptr (GError) refusal = NULL;
  CuvFormat item;

  if (run->has_own_boxes && (run->n_inputs > 1 || input->items.count != 1))
    return cuv_input_refuse (&(CuvInput){ "boxes" }, error,
        "expected one frame with it; give several frames regions, and name those in roi_type");
  if (!cuv_tensor_item_format (run->handle->operation, &input->items.format, &item, &refusal))
    return cuv_input_refuse (input, error, "%s", refusal->message);
  if (input == run->inputs)
    run->formats = (CuvFormats){ .in = input->items.format, .result = item };
  return cuv_format_equal (&item, &run->formats.result) ||
      cuv_input_refuse (
          input, error, "its size differs from the first frame's; give width and height");
}

static void
pick_from (Run *run, const CuvInput *input, int index)
{
  const CuvOperation *operation = run->handle->operation;
  const int first_box = run->has_own_boxes ? 0 : (int) run->boxes->len;
  Pick pick = { run->views->len, -1 };
  CuvView view;

  g_array_append_vals (run->views, cuv_input_view (input, run->lease.executor, index, &view), 1);
  if (!run->has_own_boxes && !cuv_tensor_selects_boxes (operation)) {
    g_array_append_val (run->picks, pick);
    return;
  }

  if (cuv_input_buffer (input))
    cuv_regions_read (cuv_input_buffer (input), run->regions);
  cuv_tensor_choose_boxes (operation, cuv_input_buffer (input) ? run->regions : NULL, run->boxes);
  for (pick.box = first_box; pick.box < (int) run->boxes->len; pick.box++)
    g_array_append_val (run->picks, pick);
}

static void
fill_batch (Run *run, GError **error)
{
  const int count = (int) run->picks->len;
  GstSample *first = run->inputs->sample;
  CuvOutput output;

  if (!cuv_output_open (&output, &run->lease, &run->formats, count, NULL, error))
    return;

  g_autofree CuvTensorItem *items = g_new (CuvTensorItem, count);
  for (int i = 0; i < count; i++) {
    const Pick pick = g_array_index (run->picks, Pick, i);

    items[i] = (CuvTensorItem){ &g_array_index (run->views, CuvView, pick.view),
      pick.box < 0 ? NULL : &g_array_index (run->boxes, CuvBox, pick.box) };
  }
  g_array_set_size (run->maps, count);
  if (count > 0)
    cuv_tensor_fill (run->handle->operation, run->lease.executor, items, count, output.map.data,
        (CuvTensorMap *) run->maps->data, error);
  if (first)
    gst_buffer_copy_into (
        output.buffer, gst_sample_get_buffer (first), GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  run->sample = cuv_output_close (&output, &run->lease, first);
}

static gboolean
run_on_device (Run *run, GError **error)
{
  if (!cuv_handle_begin (
          run->handle, run->settings, &run->lease, run->inputs->device_id, run->threads, error))
    return FALSE;
  for (CuvInput *input = run->inputs; !*error && input < run->inputs + run->n_inputs; input++)
    if (cuv_input_open (input, &run->lease, error) && check_input (run, input, error))
      for (int index = 0; index < input->items.count; index++)
        pick_from (run, input, index);
  if (!*error && !cuv_executor_failure (run->lease.executor))
    fill_batch (run, error);
  for (int i = 0; i < run->n_inputs; i++)
    cuv_input_close (&run->inputs[i], &run->lease);
  return cuv_handle_end (run->handle, &run->lease, error);
}

static gboolean
parse_inputs (Run *run, PyObject *list)
{
  run->n_inputs = (int) PyList_Size (list);
  run->inputs = g_new (CuvInput, run->n_inputs);
  for (int i = 0; i < run->n_inputs; i++)
    if (!cuv_input_parse (&run->inputs[i], PyList_GetItem (list, i)))
      return FALSE;
  if (run->n_inputs == 0)
    PyErr_SetString (PyExc_ValueError, "argument \"frame\": expected at least one frame");
  return run->n_inputs > 0;
}

static gboolean
parse_corners (Run *run, PyObject *list)
{
  run->has_own_boxes = list != Py_None;
  for (Py_ssize_t i = 0; run->has_own_boxes && i < PyList_Size (list); i++) {
    double x0, y0, x1, y1;

    if (!PyArg_ParseTuple (PyList_GetItem (list, i), "dddd", &x0, &y0, &x1, &y1))
      return FALSE;

    const CuvBox box = { x0, y0, x1 - x0, y1 - y0 };
    g_array_append_val (run->boxes, box);
  }
  return !PyErr_Occurred ();
}

static PyObject *
wrap_results (Run *run)
{
  g_autoptr (PyObject) maps = PyList_New (0);

  for (guint i = 0; maps && i < run->maps->len; i++) {
    const CuvTensorMap *map = &g_array_index (run->maps, CuvTensorMap, i);

    if (!cuv_append (
            maps, Py_BuildValue ("dddd", map->scale_x, map->scale_y, map->offset_x, map->offset_y)))
      return NULL;
  }
  return Py_BuildValue ("NON", cuv_wrap_sample (g_steal_pointer (&run->sample)), maps,
      cuv_handle_take_warnings (run->handle));
}

static PyObject *
make_batch (PyObject *module, PyObject *arguments)
{
  g_auto (Run) run = {
    .views = g_array_new (FALSE, FALSE, sizeof (CuvView)),
    .boxes = g_array_new (FALSE, FALSE, sizeof (CuvBox)),
    .picks = g_array_new (FALSE, FALSE, sizeof (Pick)),
    .regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion)),
    .maps = g_array_new (FALSE, FALSE, sizeof (CuvTensorMap)),
  };
  g_autoptr (GError) error = NULL;
  PyObject *inputs, *corners;
  gboolean done;

  if (!PyArg_ParseTuple (arguments, "O&O&iO!O", cuv_unwrap_handle, &run.handle, cuv_unwrap_settings,
          &run.settings, &run.threads, &PyList_Type, &inputs, &corners) ||
      !parse_inputs (&run, inputs) || !parse_corners (&run, corners))
    return NULL;
  CUV_WITHOUT_GIL (done = run_on_device (&run, &error));
  return done ? wrap_results (&run) : cuv_raise_refusal (error);
}

PyMethodDef cuv_batch_functions[] = { { "make_batch", make_batch, METH_VARARGS }, { 0 } };
