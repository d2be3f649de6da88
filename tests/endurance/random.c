/* The CUDA backend against the CPU's, on seeded random elements and chains of them.
 *
 * A later element may amplify a difference of 1. So each link of a chain is checked alone, on what
 * the GPU made of the links before, and the whole chain must then give just what the links did.
 * On the CPU backend this still checks that neither layout nor chaining changes a result. */
#include "elements/detect/tensor.h"
#include "kernels/core/sample.h"
#include "tests/endurance/dice.h"
#include "tests/endurance/suites.h"
#include "tests/support/seeds.h"

enum { QUICK_CASES = 6, THOROUGH_CASES = 300, LONGEST_CHAIN = 5, ATTEMPTS = 200 };

/* Of the data's range. */
#define FLOAT_ACCURACY 1e-5
#define HALF_ACCURACY 1e-3

/* At its narrowest, a chroma key's edge multiplies a float's rounding by 100. */
#define KEY_SLACK 3

/* Sums of larger numbers could overflow a float on one backend alone. */
#define LARGEST_INPUT 1e9

typedef struct {
  guint32 seed;
  GRand *random;
  Context *context;
  Step (*make_step) (GRand *random, const CuvElement *element, const Clip *input);
} Case;

static const char *
backend_of (const Case *it)
{
  return it->context ? "cuda" : "cpu";
}

/* The largest finite magnitude, or with @strict infinity if there is any other. */
static double
range_of (const Clip *clip, gboolean strict)
{
  g_autoptr (GArray) samples = clip_samples (clip);
  double range = 0;

  for (guint i = 0; i < samples->len; i++) {
    const double value = g_array_index (samples, double, i);

    range = fmax (range, isfinite (value) ? fabs (value) : strict ? INFINITY : 0);
  }
  return range;
}

static gboolean
is_near (double actual, double expected, double limit)
{
  return actual == expected || (isnan (actual) && isnan (expected)) ||
      fabs (actual - expected) <= limit;
}

/* These return the first difference, or NULL. */
static char *
compare_frames (const Clip *actual, const Clip *expected, double limit)
{
  if (!cuv_format_equal (&actual->format, &expected->format) ||
      actual->frames->len != expected->frames->len)
    return g_strdup ("the caps or the number of frames differ");

  g_autoptr (GArray) got = clip_samples (actual), wanted = clip_samples (expected);
  for (guint i = 0; i < got->len; i++)
    if (!is_near (g_array_index (got, double, i), g_array_index (wanted, double, i), limit))
      return g_strdup_printf ("sample %u is %.9g, not within %g of %.9g", i,
          g_array_index (got, double, i), limit, g_array_index (wanted, double, i));
  return NULL;
}

static gboolean
scalars_agree (const GValue *got, const GValue *wanted)
{
  if (!G_VALUE_HOLDS_DOUBLE (wanted))
    return gst_value_compare (got, wanted) == GST_VALUE_EQUAL;
  return is_near (g_value_get_double (got), g_value_get_double (wanted),
      FLOAT_ACCURACY * fmax (fabs (g_value_get_double (wanted)), 1));
}

static gboolean
values_agree (const GValue *got, const GValue *wanted)
{
  if (!GST_VALUE_HOLDS_ARRAY (wanted))
    return scalars_agree (got, wanted);

  gboolean agree = gst_value_array_get_size (got) == gst_value_array_get_size (wanted);
  for (guint i = 0; agree && i < gst_value_array_get_size (wanted); i++)
    agree =
        scalars_agree (gst_value_array_get_value (got, i), gst_value_array_get_value (wanted, i));
  return agree;
}

/* Whether @field of the @summary names a worst frame, and @frame ties with that one. Rounding then
 * decides between them. */
static gboolean
ties_with_worst (
    const GPtrArray *reports, const GstStructure *summary, const char *field, const GValue *frame)
{
  if (!g_str_has_suffix (field, "-worst-frame") || g_value_get_int64 (frame) < 0 ||
      g_value_get_int64 (frame) >= reports->len - 1)
    return FALSE;

  g_autofree char *worst = g_strndup (field, strlen (field) - strlen ("-frame"));
  g_autofree char *score = g_strndup (worst, strlen (worst) - strlen ("-worst"));
  return values_agree (gst_structure_get_value (reports->pdata[g_value_get_int64 (frame)], score),
      gst_structure_get_value (summary, worst));
}

static char *
compare_report (const GstStructure *actual, const GPtrArray *reports, guint index)
{
  const GstStructure *expected = reports->pdata[index];

  for (int f = 0; f < gst_structure_n_fields (expected); f++) {
    const char *name = gst_structure_nth_field_name (expected, f);
    const GValue *got = gst_structure_get_value (actual, name),
                 *wanted = gst_structure_get_value (expected, name);

    if (!got)
      return g_strdup_printf ("the field %s is missing", name);
    if (!values_agree (got, wanted) && !ties_with_worst (reports, expected, name, got)) {
      g_autofree char *is = gst_value_serialize (got), *should = gst_value_serialize (wanted);

      return g_strdup_printf ("the field %s is %s, not %s", name, is, should);
    }
  }
  return NULL;
}

/* Any other element may differ by one code value. */
static gboolean
is_exact (const Step *step)
{
  static const char *const exact[] = { "cudavisionupload", "cudavisiondownload", "cudachannels",
    "cudareshape", "cudabitwise", "cudacompare", "cudacopy", "cudamorph", "cudaintegral",
    "cudagraphcut", "cudatap", "cudadraw", "cudacanny", "cudacomponents", "cudaequalize",
    "cudabackground", "cudamedian", NULL };

  if (g_str_equal (step->element->name, "cudabox"))
    return !strstr (step->line, "alpha-weighted=1") && !strstr (step->line, "blend");
  return (step->element->flags & CUV_PASSES_FRAMES) ||
      (g_strv_contains (exact, step->element->name) && !strstr (step->line, "blend"));
}

/* cudatensor promises one code value, which scale and std then multiply. */
static double
slack_of_tensor (const Step *step, CuvDepth depth)
{
  g_autoptr (GstElement) element = gst_parse_launch (step->line, NULL);
  g_autofree char *scale_text = NULL, *std_text = NULL;
  CuvList scale, std;
  double gain = 0;

  g_object_get (gst_object_ref_sink (element), "scale", &scale_text, "std", &std_text, NULL);
  g_assert_true (cuv_list_parse (&scale, scale_text, "scale", NULL));
  g_assert_true (cuv_list_parse (&std, std_text, "std", NULL));
  for (int c = 0; c < MAX (MAX (scale.count, std.count), 1); c++)
    gain = fmax (gain,
        fabs (cuv_list_for_channel (&scale, c, depth == CUV_U8 ? 1 : 1 / 255.0) /
            cuv_list_for_channel (&std, c, 1)));
  cuv_list_clear (&scale);
  cuv_list_clear (&std);
  return gain;
}

static char *
compare_with_cpu (const Step *step, const Clip *input, const Clip *actual, const Clip *expected)
{
  const CuvDepth depth = expected->format.depth;
  const double range = fmax (fmax (range_of (input, FALSE), range_of (expected, FALSE)),
      step->side ? range_of (step->side, FALSE) : 0);
  const gboolean keys_16_bits =
      g_str_equal (step->element->name, "cudachromakey") && depth == CUV_U16;
  const double slack = line_is_of (step->line, &cuv_tensor_element) ?
      slack_of_tensor (step, depth) :
      keys_16_bits * KEY_SLACK;
  char *problem = compare_frames (actual, expected,
      slack +
          (depth == CUV_F16                  ? HALF_ACCURACY * range :
                  cuv_depth_is_float (depth) ? FLOAT_ACCURACY * range :
                                               !is_exact (step)));

  if (!problem && actual->reports->len != expected->reports->len)
    return g_strdup ("the number of reports differs");
  for (guint i = 0; !problem && i < expected->reports->len; i++)
    problem = compare_report (actual->reports->pdata[i], expected->reports, i);
  return problem;
}

static char *
describe_case (const Case *it, const Step *steps, int count, const Clip *input)
{
  g_autofree char *caps = gst_caps_to_string (input->caps);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "seed %u: %s", it->seed, caps);
  for (const Step *step = steps; step < steps + count; step++)
    g_string_append_printf (text, " ! %.400s%s%s", step->line, step->mask ? ", masked" : "",
        step->side ? ", paired" : "");
  return g_string_free (text, FALSE);
}

static void
note_steps (const Case *it, const Step *steps, int count, const Clip *input)
{
  g_autofree char *text = describe_case (it, steps, count, input);

  note_case ("%s", text);
}

/* Takes @problem. The test goes on, so that one run shows all that is wrong. */
static void
note_problem (const Case *it, const Step *steps, int count, const Clip *input, char *problem)
{
  if (!problem)
    return;

  g_autofree char *text = describe_case (it, steps, count, input);
  g_test_fail ();
  g_printerr ("%s\n  %s\n", text, problem);
  g_free (problem);
}

static Clip *
scatter (const Case *it, const Clip *clip)
{
  return clip ? clip_scatter (clip, it->random, g_rand_boolean (it->random) ? it->context : NULL) :
                NULL;
}

/* On the backend under test, with each input and the output in any layout and memory. */
static Clip *
run_scattered (const Case *it, const Step *steps, int count, const Clip *input)
{
  g_autoptr (Clip) scattered = scatter (it, input);
  g_autoptr (GError) error = NULL;
  Step own[LONGEST_CHAIN];

  for (int i = 0; i < count; i++) {
    own[i] = (Step){ steps[i].element, g_strdup (steps[i].line), scatter (it, steps[i].mask) };
    own[i].side = scatter (it, steps[i].side);
  }

  Clip *output =
      run_steps (own, count, g_rand_boolean (it->random) ? "cudavisiondownload" : "identity",
          backend_of (it), scattered, &error);
  for (int i = 0; i < count; i++)
    step_clear (&own[i]);
  if (error)
    note_problem (it, steps, count, input, g_strdup (error->message));
  return output;
}

/* A cut of a picture hangs on each code value. So the backends are only said to agree on it where
 * no colours are converted and no seeds are blurred. Elsewhere the GPU must agree with itself. */
static gboolean
is_comparable (const Step *step, const CuvFormat *in)
{
  /* So does a threshold, of a Gaussian mean or of the grey of RGB. */
  if (g_str_equal (step->element->name, "cudathreshold"))
    return strstr (step->line, "range") ||
        (!strstr (step->line, "gaussian") && (in->channels == 1 || cuv_format_is_yuv (in)));
  return !has_pad (step->element, "seeds") || strstr (step->line, "network") ||
      (in->depth == CUV_U8 && !cuv_format_is_yuv (in) && !in->colorspace &&
          !strstr (step->line, "refine"));
}

/* Makes @step at random, and checks it. Returns its output, or NULL if the CPU refuses it. */
static Clip *
try_step (const Case *it, const CuvElement *element, const Clip *input, Step *step)
{
  step_clear (step);
  *step = it->make_step (it->random, element, input);
  note_steps (it, step, 1, input);

  g_autoptr (Clip) expected = run_steps (step, 1, "identity", "cpu", input, NULL);
  if (!expected)
    return NULL;

  Clip *actual = run_scattered (it, step, 1, input);
  if (!actual)
    return NULL;
  if (!it->context) {
    note_problem (it, step, 1, input, compare_frames (actual, expected, 0));
  } else if (is_comparable (step, &input->format)) {
    note_problem (it, step, 1, input, compare_with_cpu (step, input, actual, expected));
  } else {
    g_autoptr (Clip) plain = run_steps (step, 1, "identity", "cuda", input, NULL);

    g_assert_nonnull (plain);
    note_problem (it, step, 1, input, compare_frames (actual, plain, 0));
  }
  return actual;
}

static void
check_element (const Case *it, const CuvElement *element)
{
  g_auto (Step) step = { 0 };

  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    g_autoptr (Clip) input = random_clip (it->random),
                     output = try_step (it, element, input, &step);

    if (output)
      return;
  }
  g_error ("seed %u: %s refused every case", it->seed, element->name);
}

static void
check_each_element (const Case *it)
{
  for (const CuvElement *const *element = cuv_elements; *element; element++)
    check_element (it, *element);
}

static void
check_each_example (const Case *it)
{
  check_each_element (&(Case){ it->seed, it->random, it->context, example_step });
}

static void
check_chain (const Case *it)
{
  const int length = g_rand_int_range (it->random, 2, LONGEST_CHAIN + 1),
            elements = (int) g_strv_length ((char **) cuv_elements);
  g_autoptr (Clip) input = random_clip (it->random), last = NULL;
  Step steps[LONGEST_CHAIN] = { 0 };

  for (int count = 0; !last || count < length;) {
    Clip *next = try_step (it, cuv_elements[g_rand_int_range (it->random, 0, elements)],
        last ? last : input, &steps[count]);

    if (next && count + 1 < length &&
        (range_of (next, TRUE) > LARGEST_INPUT || next->frames->len != input->frames->len))
      g_clear_pointer (&next, clip_free);
    if (next) {
      g_clear_pointer (&last, clip_free);
      last = next;
      count++;
    }
  }

  note_steps (it, steps, length, input);
  g_autoptr (Clip) whole = run_scattered (it, steps, length, input);
  if (whole)
    note_problem (it, steps, length, input, compare_frames (whole, last, 0));
  for (int i = 0; i < length; i++)
    step_clear (&steps[i]);
}

static void
run_cases (void (*check) (const Case *), int factor)
{
  const Seeds seeds = seeds_to_run (g_test_thorough () ? THOROUGH_CASES : QUICK_CASES, factor);
  g_autoptr (Context) context = default_context ();

  for (int seed = seeds.first; seed < seeds.end; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);

    g_test_message ("seed %d", seed);
    check (&(Case){ seed, random, context, random_step });
  }
}

static void
single_elements (void)
{
  run_cases (check_each_element, 1);
}

static void
examples (void)
{
  run_cases (check_each_example, 1);
}

static void
chains (void)
{
  run_cases (check_chain, 5);
}

void
add_random_tests (void)
{
  add_on_both ("random/elements", single_elements);
  add_on_both ("random/examples", examples);
  add_on_both ("random/chains", chains);
}
