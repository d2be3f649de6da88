#include "plugin/report/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct CuvCsv {
  char *location;
  int descriptor;
  CuvCsvArrays arrays;
  GString *header, *next_header;
  GString *rows;      /* of the latest report */
  GString *unwritten; /* what a pipe has had no room for */
};

static gboolean
fail (const char *location, int code, GError **error)
{
  const int cause = errno;
  g_autofree char *name = g_filename_display_name (location);

  g_set_error (error, GST_RESOURCE_ERROR, cause == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : code,
      "property \"location\": could not write \"%s\": %s", name, g_strerror (cause));
  return FALSE;
}

static gboolean
is_same_file (int descriptor, const struct stat *file)
{
  struct stat status;

  return fstat (descriptor, &status) == 0 && status.st_dev == file->st_dev &&
      status.st_ino == file->st_ino;
}

/* Empties a regular file, unless the shell has opened it for us, or another element writes it. */
static gboolean
claim (int descriptor, const char *location, GError **error)
{
  struct stat status;

  if (fstat (descriptor, &status) != 0)
    return fail (location, GST_RESOURCE_ERROR_OPEN_WRITE, error);
  if (!S_ISREG (status.st_mode))
    return TRUE;

  /* Sharing the position keeps what else is printed there from overwriting the rows. */
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    if (stream != descriptor && is_same_file (stream, &status))
      return dup3 (stream, descriptor, O_CLOEXEC) >= 0 ||
          fail (location, GST_RESOURCE_ERROR_OPEN_WRITE, error);

  if (flock (descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    g_autofree char *name = g_filename_display_name (location);

    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_BUSY,
        "property \"location\": another element is writing \"%s\"; give each a file of its own",
        name);
    return FALSE;
  }
  return g_str_has_prefix (location, "/dev/fd/") || ftruncate (descriptor, 0) == 0 ||
      fail (location, GST_RESOURCE_ERROR_OPEN_WRITE, error);
}

CuvCsv *
cuv_csv_open (const char *location, CuvCsvArrays arrays, GError **error)
{
  /* Neither opening nor writing a pipe may block. */
  const int descriptor =
      open (location, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);

  if (descriptor < 0) {
    fail (location, GST_RESOURCE_ERROR_OPEN_WRITE, error);
    return NULL;
  }
  if (!claim (descriptor, location, error)) {
    close (descriptor);
    return NULL;
  }

  CuvCsv *csv = g_new (CuvCsv, 1);
  *csv = (CuvCsv){ g_strdup (location), descriptor, arrays, g_string_new (""), g_string_new (""),
    g_string_new (""), g_string_new ("") };
  return csv;
}

/* A spreadsheet takes what does not start with a letter for a formula, a number or a date, quoted
 * or not. An apostrophe in front keeps it text. */
static void
append_text (GString *row, const char *text)
{
  g_autoptr (GString) cell = g_string_new (text);

  if (!g_unichar_isalpha (g_utf8_get_char_validated (text, -1)))
    g_string_prepend_c (cell, '\'');
  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (row, strpbrk (text, "\",;\t\r\n") ? "\"%s\"" : "%s", cell->str);
}

static void
append_cell (GString *row, const GValue *value)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (G_VALUE_HOLDS_STRING (value))
    append_text (row, g_value_get_string (value));
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_string_append (row,
        isnan (g_value_get_double (value)) ?
            "nan" :
            g_ascii_dtostr (number, sizeof number, g_value_get_double (value)));
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_string_append_c (row, g_value_get_boolean (value) ? '1' : '0');
  else if (G_VALUE_HOLDS_INT (value))
    g_string_append_printf (row, "%d", g_value_get_int (value));
  else if (g_value_get_uint64 (value) != GST_CLOCK_TIME_NONE)
    g_string_append_printf (row, "%" G_GUINT64_FORMAT, g_value_get_uint64 (value));
  g_string_append_c (row, ',');
}

static void
format_header (CuvCsv *csv, const GstStructure *report)
{
  GString *header = g_string_truncate (csv->next_header, 0);

  for (int f = 0; f < gst_structure_n_fields (report); f++) {
    const char *name = gst_structure_nth_field_name (report, f);
    const GValue *value = gst_structure_get_value (report, name);

    if (!GST_VALUE_HOLDS_ARRAY (value) || csv->arrays == CUV_CSV_ARRAYS_DOWN)
      g_string_append_printf (header, "%s,", name);
    else
      for (guint i = 0; i < gst_value_array_get_size (value); i++)
        g_string_append_printf (header, "%s-%u,", name, i);
  }
  header->str[header->len - 1] = '\n';
}

/* Appends the row with this @index, and returns whether another follows. */
static gboolean
append_row (CuvCsv *csv, const GstStructure *report, guint index)
{
  gboolean more = FALSE;

  for (int f = 0; f < gst_structure_n_fields (report); f++) {
    const GValue *value =
        gst_structure_get_value (report, gst_structure_nth_field_name (report, f));

    if (!GST_VALUE_HOLDS_ARRAY (value)) {
      append_cell (csv->rows, value);
    } else if (csv->arrays == CUV_CSV_ARRAYS_ACROSS) {
      for (guint i = 0; i < gst_value_array_get_size (value); i++)
        append_cell (csv->rows, gst_value_array_get_value (value, i));
    } else if (index < gst_value_array_get_size (value)) {
      append_cell (csv->rows, gst_value_array_get_value (value, index));
      more |= index + 1 < gst_value_array_get_size (value);
    } else {
      g_string_append_c (csv->rows, ',');
    }
  }
  csv->rows->str[csv->rows->len - 1] = '\n';
  return more;
}

void
cuv_csv_add (CuvCsv *csv, const GstStructure *report)
{
  format_header (csv, report);
  g_string_truncate (csv->rows, 0);
  for (guint index = 0; append_row (csv, report, index);)
    index++;
  if (!g_string_equal (csv->header, csv->next_header))
    g_string_append (csv->unwritten, csv->next_header->str);
  g_string_append (csv->unwritten, csv->rows->str);
  g_string_assign (csv->header, csv->next_header->str);
}

/* Takes back the @done bytes of a report that a full disk has cut short. */
static void
abandon_report (CuvCsv *csv, gsize done, GError **error)
{
  fail (csv->location, GST_RESOURCE_ERROR_WRITE, error);
  if (done > 0 &&
      ftruncate (csv->descriptor, lseek (csv->descriptor, 0, SEEK_CUR) - (off_t) done) < 0)
    g_prefix_error (error, "the last row is cut short: ");
  if (!g_string_equal (csv->unwritten, csv->rows))
    g_string_truncate (csv->header, 0);
  g_string_truncate (csv->unwritten, 0);
}

CuvCsvStatus
cuv_csv_write (CuvCsv *csv, int milliseconds, GError **error)
{
  for (gsize done = 0; done < csv->unwritten->len;) {
    const ssize_t written =
        write (csv->descriptor, csv->unwritten->str + done, csv->unwritten->len - done);

    if (written < 0 && errno == EAGAIN) {
      g_string_erase (csv->unwritten, 0, (gssize) done);
      poll (&(struct pollfd){ csv->descriptor, POLLOUT }, 1, milliseconds);
      return CUV_CSV_BLOCKED;
    }
    if (written < 0 && errno != EINTR) {
      abandon_report (csv, done, error);
      return CUV_CSV_FAILED;
    }
    done += MAX (written, 0);
  }
  g_string_truncate (csv->unwritten, 0);
  return CUV_CSV_WRITTEN;
}

gboolean
cuv_csv_close (CuvCsv *csv, GError **error)
{
  /* A child of fork() would keep the lock alive. */
  flock (csv->descriptor, LOCK_UN);
  const gboolean closed =
      close (csv->descriptor) == 0 || fail (csv->location, GST_RESOURCE_ERROR_CLOSE, error);

  g_string_free (csv->unwritten, TRUE);
  g_string_free (csv->header, TRUE);
  g_string_free (csv->next_header, TRUE);
  g_string_free (csv->rows, TRUE);
  g_free (csv->location);
  g_free (csv);
  return closed;
}
