/* YAML as OpenCV and ROS write it. Errors name the line. */
#pragma once

#include <glib.h>
#include <yaml.h>

typedef yaml_document_t CuvYaml;

/* The first document of @bytes, whose root is a mapping, or NULL. */
CuvYaml *cuv_yaml_parse (GBytes *bytes, GError **error);
void cuv_yaml_free (CuvYaml *yaml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvYaml, cuv_yaml_free)

typedef struct {
  const yaml_node_t *value; /* NULL if there is no such entry */
  const char *key;
  int line;
} CuvYamlEntry;

/* Finds the entry of @mapping, or of the root if NULL, that is called @name or, unless NULL,
 * @alias. Letter case and underscores do not count. Two such entries are an error. */
gboolean cuv_yaml_find (CuvYaml *yaml, const yaml_node_t *mapping, const char *name,
    const char *alias, CuvYamlEntry *entry, GError **error);

/* The text of a scalar, and "" for anything else. */
const char *cuv_yaml_text (const yaml_node_t *node);

enum { CUV_YAML_MAX_NUMBERS = 16 };

typedef struct {
  int count;
  double values[CUV_YAML_MAX_NUMBERS];
} CuvYamlNumbers;

/* Reads a finite number, a list of them or of rows of them, or a matrix with such `data`. An entry
 * that is absent has none. */
gboolean cuv_yaml_numbers (
    CuvYaml *yaml, const CuvYamlEntry *entry, CuvYamlNumbers *numbers, GError **error);
