/* A file that a property names, read and parsed once. */
#pragma once

#include <glib.h>

/* A file that is built into the program. Its name has no folder and no extension. */
typedef struct {
  const char *name, *text;
} CuvBuiltInFile;

typedef struct {
  gsize max_size; /* a larger file is refused unread */

  /* A zero follows the bytes. An error names the line, and the caller adds property and path. */
  gpointer (*parse) (GBytes *bytes, GError **error);
  GDestroyNotify free;

  /* NULL, or a list that ends with an entry that has no name. A path may be such a name. It may
   * also be that name with ".json", if there is no file that is so called. */
  const CuvBuiltInFile *built_in;
} CuvFileType;

typedef struct {
  const CuvFileType *type;
  char *path;
  gpointer content; /* what parse() returned */
  gsize serial;     /* see cuv_serial_new() */
} CuvFile;

/* A number that no other file or list of this process has, so it can be the key of a table. */
gsize cuv_serial_new (void);

CuvFile *cuv_file_load (
    const CuvFileType *type, const char *path, const char *property, GError **error);
CuvFile *cuv_file_ref (CuvFile *file);
void cuv_file_unref (CuvFile *file);

/* For a parser: its bytes as a string, after any byte order mark of UTF-8. */
const char *cuv_text_start (GBytes *bytes);

/* For a parser: sets @error to a sentence on @line, which is 0 in a file with no lines. Returns
 * FALSE. */
gboolean cuv_bad_line (GError **error, int line, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* The start of a word, for an error to quote. What is not printable ASCII shows as <U+00A0>, since
 * it may be invisible or look like a space or a minus. */
char *cuv_excerpt (const char *word, gsize length);

/* The same for a name that may be long. */
char *cuv_name_excerpt (const char *name);
