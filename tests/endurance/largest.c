/* The largest frame: 16384×16384 pixels of three floats, which is 3 GiB. The quick mode takes a
 * strip of it.
 *
 * Each sample is a function of its column plus one of its row, so results have a closed form or
 * follow from a few rows. Channels 0 and 1 are a map that turns the frame by 180 degrees. */
#include "tests/endurance/steps.h"
#include "tests/endurance/suites.h"

#include <math.h>

#define MATRIX "video/x-mat,depth=f32,layout=interleaved,framerate=25/1,width=16384"
#define RESIDENT "cudavisionupload ! video/x-mat(memory:CUDAMemory)"

enum { WIDTH = CUV_MAX_SIZE, CHANNELS = 3, QUICK_HEIGHT = 24, REACH = 8, ROWS_CHECKED = 7 };

static int
height (void)
{
  return g_test_thorough () ? CUV_MAX_SIZE : QUICK_HEIGHT;
}

static double
noise (guint32 n)
{
  return n * n * 2654435761U >> 19;
}

static double
across (int x, int c)
{
  return c == 0 ? WIDTH - 1 - x : c == 1 ? 0 : noise (x);
}

static double
down (int y, int c)
{
  return c == 0 ? 0 : c == 1 ? height () - 1 - y : noise (WIDTH + y);
}

static double
unmoved (int x, int y, int c)
{
  return across (x, c) + down (y, c);
}

static double
half_turn (int x, int y, int c)
{
  return unmoved (WIDTH - 1 - x, height () - 1 - y, c);
}

static double
quarter_turn (int x, int y, int c)
{
  return unmoved (y, height () - 1 - x, c);
}

static double
halved (int x, int y, int c)
{
  return (unmoved (2 * x, 2 * y, c) + unmoved (2 * x + 1, 2 * y + 1, c)) / 2;
}

/* As a colour, white is 1 and then 255. */
static double
white_or_black (int x, int y, int c)
{
  return 64 * 255 * fmin (unmoved (x, y, c), 1);
}

/* A row is asked for from left to right. */
static double
summed (int x, int y, int c)
{
  static double left[CHANNELS], above[CHANNELS];

  if (x == 0) {
    left[c] = above[c] = 0;
    for (int row = 0; row <= y; row++)
      above[c] += down (row, c);
  }
  left[c] += across (x, c);
  return (y + 1) * left[c] + (x + 1) * above[c];
}

typedef struct {
  const char *line;
  double (*formula) (int x, int y, int c); /* with none, the CPU works on the rows around */
  gboolean paired;
} Trial;

/* These spare the CPU the whole frame. An element that has none runs its example. */
static const Trial trials[] = {
  { "cudavisionupload", unmoved },
  { "cudavisiondownload", unmoved },
  { "cudatap", unmoved },
  { "cudacvtcolor colorspace=ycrcb" },
  { "cudaconvertto scale=0.5 offset=3 depth=s32" },
  { "cudachannels order=2,0,1" },
  { "cudareshape", unmoved },
  { "cudaarith operation=multiply", NULL, TRUE },
  { "cudabitwise operation=and value=-1.75" },
  { "cudacompare value=5000" },
  { "cudamath operation=sqrt" },
  { "cudapolar", NULL, TRUE },
  { "cudacopy value=7 roi=9,0,5000,16384" },
  { "cudaaccumulate operation=sum-squares" },
  { "cudagaussian sigma=2" },
  { "cudagaussian sigma=2 roi=9,0,16000,16384" },
  { "cudafilter2d kernel=\"1,2,0,1,-1;0,-3,1,1,2;1,1,1,0,4\"" },
  { "cudabox kernel-size=9" },
  { "cudaguided radius=3 epsilon=1e6" },
  { "cudathreshold method=range lower=2 upper=9000" },
  { "cudasobel" },
  { "cudalaplacian" },
  { "cudamorph operation=gradient kernel-size=9" },
  { "cudamorph shape=ellipse kernel-size=5" },
  { "cudawarp angle=180", half_turn },
  { "cudaremap", half_turn, TRUE },
  { "cudaresize width=8192", halved },
  { "cudaresize width=8192 method=area", halved },
  { "cudaflip video-direction=180", half_turn },
  { "cudaflip video-direction=90r", quarter_turn },
  { "cudatensor layout=interleaved scale=64", white_or_black },
  { "cudastats", unmoved },
  { "cudahistogram bins=4 range=0,16384", unmoved },
  { "cudaintegral", summed },
  { "cudaqualityindex peak=16384", unmoved, TRUE },
};

static Clip *
rows_of_the_frame (int first, int count)
{
  g_autofree char *caps = g_strdup_printf (MATRIX ",channels=3,height=%d", count);
  g_autofree float *top = g_malloc (sizeof (float) * WIDTH * CHANNELS);
  const gsize size = sizeof (float) * WIDTH * CHANNELS * count;
  float *data = g_malloc (size), *next = data;
  Clip *clip = clip_new (caps);

  for (int i = 0; i < WIDTH * CHANNELS; i++)
    top[i] = across (i / CHANNELS, i % CHANNELS);
  for (int y = first; y < first + count; y++) {
    const float add[] = { down (y, 0), down (y, 1), down (y, 2) };

    for (int x = 0; x < WIDTH; x++)
      for (int c = 0; c < CHANNELS; c++)
        *next++ = top[x * CHANNELS + c] + add[c];
  }
  clip_append (clip, gst_buffer_new_wrapped (data, size));
  return clip;
}

/* As doubles, by channel and column. */
static GArray *
read_row (const Clip *clip, int y)
{
  g_autoptr (Clip) row = clip_new (NULL);
  GstBuffer *frame = clip->frames->pdata[0];
  const gboolean resident = gst_is_cuda_memory (gst_buffer_peek_memory (frame, 0));
  const gsize size = cuv_format_default_layout (&clip->format).stride[0];
  void *data = g_malloc (size);
  GstMapInfo map;

  g_assert_true (gst_buffer_map (frame, &map, GST_MAP_READ | (resident ? GST_MAP_CUDA : 0)));
  if (resident)
    assert_cuda (cudaMemcpy (data, map.data + y * size, size, cudaMemcpyDeviceToHost));
  else
    memcpy (data, map.data + y * size, size);
  gst_buffer_unmap (frame, &map);
  row->format = clip->format;
  row->format.height = 1;
  clip_append (row, gst_buffer_new_wrapped (data, size));
  return clip_samples (row);
}

static Clip *
run_line (const char *line, const char *tail, const char *backend, const Clip *input)
{
  g_autoptr (GError) error = NULL;
  Clip *output = run_steps (&(Step){ .line = (char *) line }, 1, tail, backend, input, &error);

  g_assert_no_error (error);
  return output;
}

/* An operand is the frame itself, and a reference is one brighter. */
static Clip *
side_for (const CuvElement *element, const char *tail, const char *backend, const Clip *input)
{
  const char *line = has_pad (element, "map") ? "cudachannels order=0,1" :
      has_pad (element, "reference")          ? "cudaarith value=1" :
                                                "cudavisionupload";

  return run_line (line, tail, backend, input);
}

static Clip *
run_trial (const CuvElement *element, const Trial *trial, const char *backend, const Clip *input)
{
  const char *tail = g_str_equal (backend, "cuda") ? RESIDENT : "identity";
  g_auto (Step) step = { element, g_strdup (trial->line), NULL,
    trial->paired ? side_for (element, tail, backend, input) : NULL };
  g_autoptr (GError) error = NULL;
  Clip *output = run_steps (
      &step, 1, element->flags & CUV_SYSTEM_OUTPUT ? "identity" : tail, backend, input, &error);

  g_assert_no_error (error);
  return output;
}

static GArray *
expected_row (const CuvElement *element, const Trial *trial, const CuvFormat *format, int y)
{
  if (!trial->formula) {
    const int first = MAX (y - REACH, 0);
    g_autoptr (Clip) strip = rows_of_the_frame (first, MIN (y + REACH + 1, height ()) - first),
                     result = run_trial (element, trial, "cpu", strip);

    return read_row (result, y - first);
  }

  GArray *row = g_array_new (FALSE, FALSE, sizeof (double));
  for (int i = 0; i < format->channels * format->width; i++) {
    const double value = trial->formula (i % format->width, y, i / format->width);

    g_array_append_val (row, value);
  }
  return row;
}

/* @whole is the CPU's result for the whole frame, or NULL. */
static void
check_row (
    const CuvElement *element, const Trial *trial, const Clip *output, const Clip *whole, int y)
{
  g_autoptr (GArray) actual = read_row (output, y),
                     expected = whole ? read_row (whole, y) :
                                        expected_row (element, trial, &output->format, y);

  g_assert_cmpuint (actual->len, ==, expected->len);
  for (guint i = 0; i < actual->len; i++) {
    const double got = g_array_index (actual, double, i),
                 wanted = g_array_index (expected, double, i);

    if (got != wanted && !(fabs (got - wanted) <= 1e-5 * fmax (fabs (wanted), WIDTH))) {
      g_test_fail ();
      g_test_message ("%s: sample %u of row %d is %.9g, not %.9g", trial->line, i, y, got, wanted);
      return;
    }
  }
}

static double
number (const GstStructure *report, const char *field)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_assert_true (gst_structure_has_field (report, field));
  g_value_transform (gst_structure_get_value (report, field), g_value_init (&value, G_TYPE_DOUBLE));
  return g_value_get_double (&value);
}

static void
check_report (const GstStructure *report)
{
  const double pixels = (double) WIDTH * height ();

  if (gst_structure_has_name (report, "cudastats")) {
    g_assert_cmpfloat (number (report, "pixels"), ==, pixels);
    g_assert_cmpfloat (number (report, "min-row-c1"), ==, height () - 1);
    g_assert_cmpfloat_with_epsilon (number (report, "mean-c1"), (height () - 1) / 2.0, 1e-3);
  } else if (gst_structure_has_name (report, "cudahistogram")) {
    const GValue *columns = gst_structure_get_value (report, "histogram-c0"),
                 *rows = gst_structure_get_value (report, "histogram-c1");

    g_assert_cmpuint (g_value_get_uint64 (gst_value_array_get_value (columns, 3)), ==, pixels / 4);
    g_assert_cmpuint (g_value_get_uint64 (gst_value_array_get_value (rows, 0)), ==,
        (guint64) WIDTH * MIN (height (), WIDTH / 4));
  } else if (gst_structure_has_name (report, "cudaqualityindex")) {
    g_assert_cmpfloat_with_epsilon (number (report, "mse"), 1, 1e-5);
    g_assert_cmpfloat_with_epsilon (number (report, "ssim"), 1, 0.01);
  }
}

static void
check_trial (const CuvElement *element, const Trial *trial, const char *backend, const Clip *input,
    const Clip *whole)
{
  const int rows = g_test_thorough () ? ROWS_CHECKED : 2;

  note_case ("%s", trial->line);
  g_autoptr (Clip) output = run_trial (element, trial, backend, input);

  /* The fifth of seven rows has the byte at 2 GiB. */
  for (int i = 0; i < rows; i++)
    check_row (element, trial, output, whole, (output->format.height - 1) * i / (rows - 1));
  if (element->flags & CUV_PASSES_FRAMES) {
    g_assert_cmpuint (output->reports->len, >, 0);
    check_report (output->reports->pdata[0]);
  }
}

/* The example gives what it gives on the CPU, or else both backends refuse the frame. */
static void
check_example (const CuvElement *element, const char *backend, const Clip *input)
{
  const char *line = example_line (element);
  const Trial trial = { line,
    .paired = input_need (element, line, &input->format) == CUV_PAD_NEEDED };
  g_autoptr (Clip) frame = rows_of_the_frame (0, height ());
  g_auto (Step) step = { element, g_strdup (line), NULL,
    trial.paired ? side_for (element, "identity", "cpu", frame) : NULL };
  g_autoptr (Clip) whole = run_steps (&step, 1, "identity", "cpu", frame, NULL);
  g_autoptr (GError) error = NULL;

  if (whole) {
    check_trial (element, &trial, backend, input, whole);
    return;
  }
  g_assert_null (run_steps (&step, 1, "identity", backend, input, &error));
  g_assert_nonnull (strstr (error->message, "expected"));
}

static void
three_floats_come_out_right (void)
{
  g_autoptr (Context) context = default_context ();
  const char *backend = context ? "cuda" : "cpu";
  g_autoptr (Clip)
      frame = rows_of_the_frame (0, height ()),
      input = run_line ("cudavisionupload", context ? RESIDENT : "identity", backend, frame);

  g_clear_pointer (&frame, clip_free);
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    int tried = 0;

    for (const Trial *trial = trials; trial < trials + G_N_ELEMENTS (trials); trial++) {
      if (line_is_of (trial->line, *element)) {
        check_trial (*element, trial, backend, input, NULL);
        tried++;
      }
    }
    if (!tried)
      check_example (*element, backend, input);
  }
}

static void
four_floats_are_refused (void)
{
  g_autoptr (Clip) input = clip_new (NULL);

  input->caps = gst_caps_from_string (MATRIX ",channels=4,height=16384");
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autoptr (GError) error = NULL;

    g_assert_null (run_steps (
        &(Step){ .line = (char *) (*element)->name }, 1, "identity", "auto", input, &error));
    g_assert_nonnull (strstr (error->message, "under 4 GiB, not a 16384x16384 matrix of 4 f32"));
  }
}

void
add_largest_tests (void)
{
  add_on_both ("largest/three-floats-come-out-right", three_floats_come_out_right);
  add_on_both ("largest/four-floats-are-refused", four_floats_are_refused);
}
