#include "elements/core/file.h"

#include "elements/core/property.h"

#include <errno.h>
#include <glib/gstdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_EXCERPT = 24, LONGEST_NAME = 64 };

gsize
cuv_serial_new (void)
{
  static gsize issued;

  return g_atomic_pointer_add (&issued, 1) + 1;
}

const char *
cuv_text_start (GBytes *bytes)
{
  const char *text = g_bytes_get_size (bytes) ? g_bytes_get_data (bytes, NULL) : "";

  return text + (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0);
}

gboolean
cuv_bad_line (GError **error, int line, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (
      error, g_error_new_valist (GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, format, arguments));
  va_end (arguments);
  if (line > 0)
    g_prefix_error (error, "line %d: ", line);
  return FALSE;
}

static char *
make_visible (const char *word, gsize length)
{
  g_autofree char *valid = g_utf8_make_valid (word, (gssize) length);
  GString *excerpt = g_string_new (NULL);

  for (const char *at = valid; *at; at = g_utf8_next_char (at)) {
    if (g_ascii_isprint (*at))
      g_string_append_c (excerpt, *at);
    else
      g_string_append_printf (excerpt, "<U+%04X>", g_utf8_get_char (at));
  }
  return g_string_free (excerpt, FALSE);
}

char *
cuv_excerpt (const char *word, gsize length)
{
  return make_visible (word, MIN (length, LONGEST_EXCERPT));
}

char *
cuv_name_excerpt (const char *name)
{
  g_autofree char *visible = make_visible (name, strnlen (name, LONGEST_NAME));

  return g_strndup (visible, LONGEST_NAME);
}

static GBytes *
find_built_in (const CuvFileType *type, const char *path)
{
  for (const CuvBuiltInFile *file = type->built_in; file && file->name; file++) {
    g_autofree char *with_extension = g_strconcat (file->name, ".json", NULL);

    if (g_ascii_strcasecmp (path, file->name) == 0 ||
        (g_ascii_strcasecmp (path, with_extension) == 0 && !g_file_test (path, G_FILE_TEST_EXISTS)))
      return g_bytes_new_static (file->text, strlen (file->text));
  }
  return NULL;
}

static gboolean
refuse_path (const CuvFileType *type, GError **error)
{
  g_autoptr (GString) text = g_string_new (g_strerror (errno));

  for (const CuvBuiltInFile *file = type->built_in; file && file->name; file++)
    g_string_append_printf (
        text, "%s%s", file == type->built_in ? "; the built-in names are " : ", ", file->name);
  return cuv_bad_line (error, 0, "%s", text->str);
}

/* A pipe, a device or a file of /proc has no size to check, and might never end. */
static gboolean
check_size (const CuvFileType *type, const char *path, GError **error)
{
  GStatBuf status;

  if (g_stat (path, &status) != 0)
    return refuse_path (type, error);
  if (!S_ISREG (status.st_mode))
    return cuv_bad_line (error, 0, "expected a regular file");
  if (status.st_size == 0)
    return cuv_bad_line (error, 0, "it is empty");
  if ((guint64) status.st_size <= type->max_size)
    return TRUE;

  g_autofree char *limit = g_format_size_full (type->max_size, G_FORMAT_SIZE_IEC_UNITS);
  return cuv_bad_line (error, 0, "it is too large; expected at most %s", limit);
}

CuvFile *
cuv_file_load (const CuvFileType *type, const char *path, const char *property, GError **error)
{
  g_autoptr (GError) problem = NULL;
  g_autoptr (GBytes) bytes = find_built_in (type, path);
  char *data;
  gsize size;

  if (!bytes && check_size (type, path, &problem) &&
      g_file_get_contents (path, &data, &size, &problem))
    bytes = g_bytes_new_take (data, size);

  gpointer content = bytes ? type->parse (bytes, &problem) : NULL;
  if (!content) {
    g_autofree char *name = g_filename_display_name (path);

    cuv_bad_property (error, property, "file \"%s\": %s", name, problem->message);
    return NULL;
  }

  CuvFile *file = g_atomic_rc_box_new (CuvFile);
  *file = (CuvFile){ type, g_strdup (path), content, cuv_serial_new () };
  return file;
}

CuvFile *
cuv_file_ref (CuvFile *file)
{
  return g_atomic_rc_box_acquire (file);
}

static void
file_clear (gpointer data)
{
  CuvFile *file = data;

  file->type->free (file->content);
  g_free (file->path);
}

void
cuv_file_unref (CuvFile *file)
{
  g_atomic_rc_box_release_full (file, file_clear);
}
