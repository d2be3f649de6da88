/* YAML as OpenCV and ROS write it, and JSON, which is YAML too. Errors name the line. */
#pragma once

#include <glib.h>
#include <yaml.h>

typedef yaml_document_t CuvYaml;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CuvYaml, yaml_document_delete)

/* A callback that is given one document, whose root is a mapping. */
typedef gboolean (*CuvYamlReader) (CuvYaml *yaml, gpointer data, GError **error);

/* Passes each document of @bytes to @reader. Only the first document has to be valid, since a
 * recording of ROS messages ends wherever it was stopped. */
gboolean cuv_yaml_read (GBytes *bytes, CuvYamlReader reader, gpointer data, GError **error);

typedef struct {
  const yaml_node_t *value; /* NULL if there is no such entry */
  const char *key;
  int line;
} CuvYamlEntry;

/* Whether @word is one of @names, which are in lower case with spaces between them. Letter case and
 * underscores do not count. */
gboolean cuv_yaml_is_one_of (const char *word, const char *names);

/* Finds the entry of @mapping whose key is one of @names. Two such entries are an error. */
gboolean cuv_yaml_find (CuvYaml *yaml, const yaml_node_t *mapping, const char *names,
    CuvYamlEntry *entry, GError **error);

/* The value of the first entry whose key is one of @names, or NULL. @mapping may be any node, or
 * NULL. */
const yaml_node_t *cuv_yaml_peek (CuvYaml *yaml, const yaml_node_t *mapping, const char *names);

/* The text of a scalar, and "" for anything else. */
const char *cuv_yaml_text (const yaml_node_t *node);

int cuv_yaml_line (const yaml_node_t *node);

/* What is no list counts as a list of itself. Returns NULL past the end. */
const yaml_node_t *cuv_yaml_item (CuvYaml *yaml, const yaml_node_t *list, int index);

enum { CUV_YAML_MAX_NUMBERS = 16 };

typedef struct {
  int count;
  double values[CUV_YAML_MAX_NUMBERS];
} CuvYamlNumbers;

/* Reads the numbers of @entry, which must be finite. The entry may be one number, a list, a list of
 * rows, or a matrix whose `data` is one of these. An absent entry gives a count of 0. */
gboolean cuv_yaml_numbers (
    CuvYaml *yaml, const CuvYamlEntry *entry, CuvYamlNumbers *numbers, GError **error);
