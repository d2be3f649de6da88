#include "elements/core/list.h"
#include "tests/elements/suites.h"

#include <locale.h>
#include <string.h>

static void
spellings (void)
{
  static const char *const texts[] = {
    "1,0.5,-3;4,5e1,0.25",
    "1 .5 -3\n4 50 1/4\n",
    "[[1, 0.5, -3], [4, 50, 0.25]]",
    "[[ 1.   0.5 -3. ]\n [ 4.  50.   0.25]]",
    "1,0.5,-3\r4,50,0.25",
    "((1,1/2,-3),(4,+50,0.25))",
    "<<1,0.5,-3>,<4,50,0.25>>",
    "< < (int)1, (double)0.5, (int)-3 >, < (uint)4, (float)50, (fraction)1/4 > >",
    "\t1,\t0.5,\t-3,\r\n\r\n4, 50, 0.25;",
  };
  static const double expected[] = { 1, 0.5, -3, 4, 50, 0.25 };

  /* Where this locale is installed, its decimal mark is a comma. */
  (void) setlocale (LC_NUMERIC, "de_DE.UTF-8");
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    CuvList list;

    g_assert_true (cuv_list_parse (&list, texts[i], "kernel", NULL));
    g_assert_cmpint (list.rows, ==, 2);
    g_assert_cmpmem (list.values, list.count * sizeof (double), expected, sizeof expected);
    cuv_list_clear (&list);
  }
  (void) setlocale (LC_NUMERIC, "C");
}

static void
mistakes (void)
{
  static const char *const texts[] = { "1,2;3", "1,,2", "nan", "1,inf", "1/0", "1/", "/2", "1/2/3",
    "1e999", "two", "1x", "1-2", "<<1,2>,<3>>", "<(int),(int),1>", "<(string)1>", "\xff" };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (GError) error = NULL;
    CuvList list;

    g_assert_false (cuv_list_parse (&list, texts[i], "kernel", &error));
    g_assert_true (g_str_has_prefix (error->message, "property \"kernel\": expected "));
    g_assert_true (g_utf8_validate (error->message, -1, NULL));
  }
}

static void
longest (void)
{
  const gsize limit = 16 << 20;
  g_autofree char *text = g_strnfill (limit + 1, ' ');
  g_autoptr (GError) error = NULL;
  CuvList list;

  text[limit] = '7';
  g_assert_false (cuv_list_parse (&list, text, "table", &error));
  g_assert_nonnull (strstr (error->message, "at most 16 MiB"));

  memset (text + 1, '0', limit - 1);
  g_assert_true (cuv_list_parse (&list, text + 1, "table", NULL));
  g_assert_cmpfloat (list.values[0], ==, 7);
  cuv_list_clear (&list);
}

void
add_list_tests (void)
{
  g_test_add_func ("/lists/spellings", spellings);
  g_test_add_func ("/lists/mistakes", mistakes);
  g_test_add_func ("/lists/longest", longest);
}
