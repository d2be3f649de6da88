#include "tests/elements/life/setup.h"

#include <unistd.h>

enum { HANG_SECONDS = 120 };

/* These take ways through the base class, or properties, that the examples do not. */
static const char *const more_lines[] = {
  "cudaaccumulate emit=last frames=2",
  "cudaflip video-direction=90r",
  "cudaflip video-direction=auto",
  "cudareshape",
  "cudaresize width=24",
  "cudawarp",
  "cudawarp src-points=\"1,1;20,2;3,15\"",
};

static char current[256];

static void
report_hang (int signal_number)
{
  g_error ("%s hangs", current);
}

static void
run (void (*check) (const Setup *), const Setup *setup)
{
  g_snprintf (current, sizeof current, "%s with %d side pads", setup->line, setup->n_pads);
  note_case ("%s", current);
  alarm (HANG_SECONDS);
  check (setup);
  alarm (0);
}

static void
run_setups_of (void (*check) (const Setup *), const CuvElement *element)
{
  const char *line = example_line (element);
  const char *input = input_pad (element);
  const gboolean works_alone = input_need (element, line, NULL) != CUV_PAD_NEEDED;
  /* An example that works alone may have settings that stand in for the pad. */
  Setup full = { element, input && works_alone ? element->name : line, { input }, input != NULL };

  run (check, works_alone ? &(Setup){ element, line } : &full);
  if (has_pad (element, "mask"))
    full.pads[full.n_pads++] = "mask";
  if (full.n_pads > !works_alone)
    run (check, &full);
  for (gsize i = 0; i < G_N_ELEMENTS (more_lines); i++)
    if (line_is_of (more_lines[i], element))
      run (check, &(Setup){ element, more_lines[i] });
}

static void
run_all (gconstpointer check)
{
  if (!use_backend (g_str_has_prefix (g_test_get_path (), "/cpu/") ? "cpu" : "cuda"))
    return;

  G_GNUC_UNUSED g_autoptr (Bed) holds_the_context = bed_new ("cudagaussian", NULL, NULL);
  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = report_hang }, NULL);
  for (const CuvElement *const *element = cuv_elements; *element; element++)
    run_setups_of ((void (*) (const Setup *)) check, *element);
  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
}

void
add_for_each_setup (const char *path, void (*check) (const Setup *setup))
{
  g_autofree char *on_cpu = g_strconcat ("/cpu/life/", path, NULL),
                  *on_gpu = g_strconcat ("/cuda/life/", path, NULL);

  g_test_add_data_func (on_cpu, (gconstpointer) check, run_all);
  g_test_add_data_func (on_gpu, (gconstpointer) check, run_all);
}

gboolean
setup_remembers (const Setup *setup)
{
  const CuvElement *element = setup->element;

  return cuv_element_defers_outputs (element) || (element->flags & CUV_REPORTS) ||
      (element->state_size && !(element->flags & CUV_ONLY_CACHES)) ||
      line_has_history (setup->line, element);
}

void
assert_same (const char *actual, const char *expected, const char *occasion)
{
  if (g_strcmp0 (actual, expected) != 0)
    g_error ("%s, %s:\n     got %s\nexpected %s", current, occasion, actual, expected);
}
