/* Runs the fuzz targets on their seeds and findings. Files named good-* must be accepted, and the
 * others refused. */
#include "tests/fuzz/targets.h"

typedef struct {
  const char *name;
  FuzzTarget target;
} Corpus;

static void
replay (gconstpointer data)
{
  const Corpus *corpus = data;
  const char *folder = g_test_get_filename (G_TEST_DIST, "tests/fuzz/corpus", corpus->name, NULL);
  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);
  int count = 0;

  g_assert_nonnull (files);
  for (const char *name; (name = g_dir_read_name (files)); count++) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    char *content;
    gsize size;

    g_test_message ("%s", name);
    g_assert_true (g_file_get_contents (path, &content, &size, NULL));

    g_autoptr (GBytes) input = g_bytes_new_take (content, size);
    g_assert_cmpint (corpus->target (input), ==, g_str_has_prefix (name, "good-"));
  }
  g_assert_cmpint (count, >, 0);
}

int
main (int argc, char **argv)
{
  static const Corpus corpora[] = { { "calibration", fuzz_calibration }, { "cube", fuzz_lut },
    { "list", fuzz_list }, { "npy", fuzz_npy }, { "table", fuzz_lut }, { "vmaf", fuzz_vmaf } };

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (corpora); i++) {
    g_autofree char *path = g_strconcat ("/fuzz/", corpora[i].name, NULL);

    g_test_add_data_func (path, &corpora[i], replay);
  }
  return g_test_run ();
}
