/* Every property changes while frames flow: from another thread, and by a controller. */
#include "tests/elements/life/subject.h"
#include "tests/elements/suites.h"

#include <glib/gstdio.h>
#include <gst/controller/controller.h>

/* A subject, and a twin with the last settings that a fresh element took. */
typedef struct {
  Subject *subject, *last_good;
  char *outcome;
} Trial;

static void
trial_clear (Trial *trial)
{
  subject_free (trial->subject);
  g_clear_pointer (&trial->last_good, subject_free);
  g_free (trial->outcome);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Trial, trial_clear)

/* Only an element that has to is made to forget, since a flush would hide a stale cache. */
static char *
play_afresh (Subject *subject, int n)
{
  if (setup_remembers (subject->setup) || subject->setup->element->history)
    subject_flush (subject);
  return subject_play (subject, n);
}

/* Frame @n must be that of a fresh element with the same properties. If that refuses them, there is
 * a warning and the last good ones hold. Returns whether they are good. */
static gboolean
check_frame (Trial *trial, int n, const char *occasion)
{
  trial->subject->warnings = 0;
  g_free (trial->outcome);
  trial->outcome = play_afresh (trial->subject, n);

  g_autoptr (Subject) twin = subject_twin (trial->subject);
  g_autofree char *expected = subject_play (twin, n);
  const gboolean good = outcome_is_good (expected);
  if (good) {
    g_clear_pointer (&trial->last_good, subject_free);
    trial->last_good = g_steal_pointer (&twin);
  } else {
    g_assert_nonnull (trial->last_good);
    g_free (expected);
    expected = play_afresh (trial->last_good, n);
  }
  assert_same (trial->outcome, expected, occasion);
  return good;
}

/* Nothing would feed a pad that a new value makes it wait for. */
static gboolean
may_wait (const Setup *setup)
{
  return setup->n_pads == 0 && has_pad (setup->element, "seeds");
}

/* @number within the property's range. A limit in time must not be reached. */
static double
number_for (GParamSpec *spec, double number)
{
  g_auto (GValue) real = G_VALUE_INIT, value = G_VALUE_INIT;

  g_value_set_double (
      g_value_init (&real, G_TYPE_DOUBLE), strstr (spec->name, "time") ? 1e5 * number : number);
  g_value_transform (&real, g_value_init (&value, spec->value_type));
  g_param_value_validate (spec, &value);
  g_value_transform (&value, &real);
  return g_value_get_double (&real);
}

static void
add_texts (GPtrArray *texts, GParamSpec *spec, const char *cube)
{
  static const char *const lists[] = { "7", "2,1,0", "10,200", "4,4,16,12", "1,0,2;0,1,-2",
    "0,1,0;1,1,1;0,1,0", "2,3;25,1;4,20" };

  if (strstr (spec->name, "location")) {
    g_ptr_array_add (texts, media_path ("left_intrinsics.yml"));
    g_ptr_array_add (texts, g_strdup (cube));
    return;
  }

  GString *table = g_string_new (NULL);
  for (int value = 255; value >= 0; value--)
    g_string_append_printf (table, "%d ", value);
  g_ptr_array_add (texts, g_string_free (table, FALSE));
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    g_ptr_array_add (texts, g_strdup (lists[i]));
}

/* Values to try, good and bad, as text. */
static GPtrArray *
values_for (GParamSpec *spec, const char *cube)
{
  GPtrArray *texts = g_ptr_array_new_with_free_func (g_free);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (G_IS_PARAM_SPEC_STRING (spec)) {
    add_texts (texts, spec, cube);
  } else if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    g_ptr_array_add (texts, g_strdup (G_PARAM_SPEC_BOOLEAN (spec)->default_value ? "no" : "yes"));
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    for (const GEnumValue *v = G_PARAM_SPEC_ENUM (spec)->enum_class->values; v->value_nick; v++)
      g_ptr_array_add (texts, g_strdup (v->value_nick));
  } else if (G_IS_PARAM_SPEC_FLAGS (spec)) {
    for (const GFlagsValue *v = G_PARAM_SPEC_FLAGS (spec)->flags_class->values; v->value_nick; v++)
      g_ptr_array_add (texts, g_strdup (v->value_nick));
  } else {
    g_ptr_array_add (
        texts, g_strdup (g_ascii_dtostr (number, sizeof number, number_for (spec, 4))));
    g_ptr_array_add (
        texts, g_strdup (g_ascii_dtostr (number, sizeof number, number_for (spec, 1.5))));
  }
  return texts;
}

typedef struct {
  GObject *element;
  const char *name, *text;
  GValue original;
  int keeps_going;
} Change;

/* Goes back and forth for as long as it is told to, and ends on the new value. */
static gpointer
change_property (gpointer data)
{
  Change *change = data;

  do {
    g_object_set_property (change->element, change->name, &change->original);
    g_usleep (20);
    gst_util_set_object_arg (change->element, change->name, change->text);
    g_usleep (20);
  } while (g_atomic_int_get (&change->keeps_going));
  return NULL;
}

/* Each frame is wholly of one value or of the other. */
static void
race (Trial *trial, Change *change, const char *original_outcome)
{
  change->keeps_going = TRUE;
  GThread *thread = g_thread_new ("application", change_property, change);

  for (int i = 0; i < 4; i++) {
    g_autofree char *outcome = play_afresh (trial->subject, 0);

    if (!g_str_equal (outcome, original_outcome))
      assert_same (outcome, trial->outcome, change->name);
  }
  g_atomic_int_set (&change->keeps_going, FALSE);
  g_thread_join (thread);
}

static void
try_values (Trial *trial, GParamSpec *spec, const GPtrArray *texts, const char *original_outcome)
{
  Change change = { G_OBJECT (trial->subject->element), spec->name };
  gboolean has_raced = FALSE;

  g_object_get_property (change.element, spec->name, &change.original);
  for (guint i = 0; i < texts->len; i++) {
    g_autofree char *occasion = g_strdup_printf ("%s=%.80s", spec->name, (char *) texts->pdata[i]);

    change.text = texts->pdata[i];
    g_thread_join (g_thread_new ("application", change_property, &change));
    if (!check_frame (trial, 0, occasion)) {
      assert_same (trial->subject->warnings == 1 ? "a warning" : "none", "a warning", occasion);
    } else if (!has_raced) {
      race (trial, &change, original_outcome);
      has_raced = !g_str_equal (trial->outcome, original_outcome);
      g_free (play_afresh (trial->subject, 0));
    }
  }
  g_object_set_property (change.element, spec->name, &change.original);
  g_value_unset (&change.original);
  check_frame (trial, 0, spec->name);
  assert_same (trial->outcome, original_outcome, spec->name);
}

static void
set_from_another_thread (const Setup *setup)
{
  if (may_wait (setup))
    return;

  g_auto (Trial) trial = { subject_new (setup, PLAIN_STREAM) };
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (trial.subject->element), NULL);
  g_autofree char *cube = NULL;

  g_close (g_file_open_tmp ("XXXXXX.cube", &cube, NULL), NULL);
  g_assert_true (g_file_set_contents_full (
      cube, "LUT_1D_SIZE 2\n1 0.5 0\n0 1 1\n", -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_assert_true (check_frame (&trial, 0, "at first"));

  g_autofree char *original_outcome = g_strdup (trial.outcome);
  for (GParamSpec **spec = specs; *spec; spec++) {
    g_autoptr (GPtrArray) texts =
        (*spec)->flags & GST_PARAM_MUTABLE_PLAYING ? values_for (*spec, cube) : NULL;

    if (texts)
      try_values (&trial, *spec, texts, original_outcome);
  }
  g_unlink (cube);
}

static void
drive (Trial *trial, GParamSpec *spec, int *n)
{
  enum { STEPS = 2 };
  GstObject *element = GST_OBJECT (trial->subject->element);
  const gboolean is_choice = G_IS_PARAM_SPEC_ENUM (spec) || G_IS_PARAM_SPEC_BOOLEAN (spec);
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  GstTimedValueControlSource *points = GST_TIMED_VALUE_CONTROL_SOURCE (source);
  GstControlBinding *binding = is_choice ?
      gst_direct_control_binding_new (element, spec->name, source) :
      gst_direct_control_binding_new_absolute (element, spec->name, source);
  g_auto (GValue) original = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), spec->name, &original);
  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (
      points, *n * FRAME_TIME, is_choice ? 0 : number_for (spec, 1));
  gst_timed_value_control_source_set (
      points, (*n + STEPS) * FRAME_TIME, is_choice ? 1 : number_for (spec, 5));
  gst_object_add_control_binding (element, binding);
  for (const int last = *n + STEPS; *n <= last; ++*n) {
    g_autofree GValue *planned = gst_control_binding_get_value (binding, *n * FRAME_TIME);
    g_auto (GValue) actual = G_VALUE_INIT;

    check_frame (trial, *n, spec->name);
    g_object_get_property (G_OBJECT (element), spec->name, &actual);
    g_assert_cmpint (g_param_values_cmp (spec, &actual, planned), ==, 0);
  }
  gst_object_remove_control_binding (element, binding);
  g_object_set_property (G_OBJECT (element), spec->name, &original);
}

static void
driven_by_a_controller (const Setup *setup)
{
  if (may_wait (setup))
    return;

  g_auto (Trial) trial = { subject_new (setup, PLAIN_STREAM) };
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (trial.subject->element), NULL);
  int n = 0;

  g_assert_true (check_frame (&trial, n++, "at first"));
  /* GStreamer has no binding for flags. */
  for (GParamSpec **spec = specs; *spec; spec++)
    if (((*spec)->flags & GST_PARAM_CONTROLLABLE) && !G_IS_PARAM_SPEC_FLAGS (*spec))
      drive (&trial, *spec, &n);
}

void
add_life_property_tests (void)
{
  add_for_each_setup ("set-from-another-thread", set_from_another_thread);
  add_for_each_setup ("driven-by-a-controller", driven_by_a_controller);
}
