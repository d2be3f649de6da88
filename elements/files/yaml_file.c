#include "elements/files/yaml_file.h"

#include "elements/core/file.h"

#include <math.h>

enum {
  /* libyaml takes time in the square of each of these. */
  MAX_DEPTH = 32,
  MAX_ANCHORS = 256,

  MAX_TOKENS = 1 << 20, /* each may take 200 bytes */
};

/* What OpenCV writes that is not YAML, tabs as indentation, and the seam between the parts of a
 * file that OpenCV has appended to. Each stand-in is as long, and keeps the lines' numbers. */
static const struct {
  const char *found, *stand_in;
} dialect[] = {
  { "%YAML", "#YAML" },
  { "\\'", "_'" },
  { "\t", " " },
  { "\n...\n---", "\n#..\n#--" },
  { "\n...\r\n---", "\n#..\r\n#--" },
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_parser_t, yaml_parser_delete)

static int
line_of (yaml_mark_t mark)
{
  return (int) mark.line + 1;
}

static gboolean
refuse_syntax (const yaml_parser_t *parser, const GString *text, GError **error)
{
  int line = line_of (parser->problem_mark);

  /* Bytes that are no text have an offset instead of a mark. */
  for (gsize i = 0; i < MIN (parser->problem_offset, text->len); i++)
    line += text->str[i] == '\n';
  return cuv_bad_line (error, line, "expected YAML: %s%s%s%s",
      parser->problem ? parser->problem : "out of memory", parser->context ? " " : "",
      parser->context ? parser->context : "",
      parser->error == YAML_SCANNER_ERROR ? "; look for tabs among spaces, and no-break spaces" :
                                            "");
}

static gboolean
start (yaml_parser_t *parser, const GString *text, GError **error)
{
  if (!yaml_parser_initialize (parser))
    return refuse_syntax (parser, text, error);
  yaml_parser_set_input_string (parser, (const guchar *) text->str, text->len);
  return TRUE;
}

static gboolean
check_limits (const GString *text, GError **error)
{
  g_auto (yaml_parser_t) parser = { 0 };
  int anchors = 0;
  gboolean in_first_document = TRUE, has_content = FALSE;

  if (!start (&parser, text, error))
    return FALSE;
  for (int tokens = 0; !parser.stream_end_produced; tokens++) {
    yaml_token_t token;

    if (!yaml_parser_scan (&parser, &token))
      return !in_first_document || refuse_syntax (&parser, text, error);

    const yaml_token_type_t type = token.type;
    const int line = line_of (token.start_mark);
    const ptrdiff_t depth = parser.flow_level + (parser.indents.top - parser.indents.start);
    yaml_token_delete (&token);
    anchors += type == YAML_ANCHOR_TOKEN;
    has_content |= type == YAML_SCALAR_TOKEN;
    in_first_document &= !(has_content && type == YAML_DOCUMENT_START_TOKEN);

    /* Its prefix, however long, is copied to each node that refers to it. */
    if (type == YAML_TAG_DIRECTIVE_TOKEN)
      return cuv_bad_line (error, line, "expected no %%TAG directive");
    if (depth > MAX_DEPTH || anchors > MAX_ANCHORS || tokens > MAX_TOKENS)
      return cuv_bad_line (error, line,
          "expected at most %d nested levels, %d anchors and %d words and signs", MAX_DEPTH,
          MAX_ANCHORS, MAX_TOKENS);
  }
  return TRUE;
}

static gboolean
load (const GString *text, CuvYamlReader reader, gpointer data, GError **error)
{
  g_auto (yaml_parser_t) parser = { 0 };

  if (!start (&parser, text, error))
    return FALSE;
  for (gboolean first = TRUE;; first = FALSE) {
    g_auto (CuvYaml) yaml = { 0 };

    if (!yaml_parser_load (&parser, &yaml))
      return !first || refuse_syntax (&parser, text, error);

    const yaml_node_t *root = yaml_document_get_root_node (&yaml);
    const gboolean has_keys = root && root->type == YAML_MAPPING_NODE;
    if (first && !has_keys)
      return cuv_bad_line (
          error, root ? cuv_yaml_line (root) : 1, "expected YAML with lines of \"key: value\"");
    if (!root)
      return TRUE;
    if (has_keys && !reader (&yaml, data, error))
      return FALSE;
  }
}

/* OpenCV also reads "key:1" and "key:[1]", where YAML needs a space after the colon. */
static GString *
space_out_colons (const char *bytes, gsize size)
{
  GString *text = g_string_sized_new (size);

  for (const char *line = bytes, *end = bytes + size; line < end;) {
    const char *key = line + strspn (line, " \t"), *rest = key;

    while (g_ascii_isalnum (*rest) || *rest == '_' || *rest == '.')
      rest++;
    if (g_ascii_isalpha (*key) && *rest == ':' && rest[1] && strchr ("[-0123456789", rest[1])) {
      g_string_append_len (text, line, rest + 1 - line);
      g_string_append_c (text, ' ');
      line = rest + 1;
    }

    const gsize length = MIN (strcspn (line, "\r\n") + 1, (gsize) (end - line));
    g_string_append_len (text, line, (gssize) length);
    line += length;
  }
  return text;
}

gboolean
cuv_yaml_read (GBytes *bytes, CuvYamlReader reader, gpointer data, GError **error)
{
  g_autoptr (GString) text =
      space_out_colons (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));

  for (gsize i = 0; i < G_N_ELEMENTS (dialect); i++)
    for (char *at = text->str; (at = strstr (at, dialect[i].found)); at++)
      for (gsize k = 0; dialect[i].stand_in[k]; k++)
        at[k] = dialect[i].stand_in[k];
  return check_limits (text, error) && load (text, reader, data, error);
}

const char *
cuv_yaml_text (const yaml_node_t *node)
{
  return node->type == YAML_SCALAR_NODE ? (const char *) node->data.scalar.value : "";
}

int
cuv_yaml_line (const yaml_node_t *node)
{
  return line_of (node->start_mark);
}

/* @name ends at a space or a zero. */
static gboolean
is_called (const char *key, const char *name)
{
  for (;; key++, name++) {
    key += *key == '_';
    name += *name == '_';
    if (!*name || *name == ' ')
      return !*key;
    if (g_ascii_tolower (*key) != *name)
      return FALSE;
  }
}

gboolean
cuv_yaml_is_one_of (const char *word, const char *names)
{
  for (const char *name = names; *name; name += strspn (name, " ")) {
    if (is_called (word, name))
      return TRUE;
    name += strcspn (name, " ");
  }
  return FALSE;
}

gboolean
cuv_yaml_find (CuvYaml *yaml, const yaml_node_t *mapping, const char *names, CuvYamlEntry *entry,
    GError **error)
{
  *entry = (CuvYamlEntry){ .key = names };
  for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair < mapping->data.mapping.pairs.top; pair++) {
    const yaml_node_t *key = yaml_document_get_node (yaml, pair->key);
    const char *text = cuv_yaml_text (key);

    if (!cuv_yaml_is_one_of (text, names))
      continue;
    if (entry->value)
      return cuv_bad_line (error, cuv_yaml_line (key), "expected one %.*s, but line %d has another",
          (int) strcspn (names, " "), names, entry->line);
    *entry =
        (CuvYamlEntry){ yaml_document_get_node (yaml, pair->value), text, cuv_yaml_line (key) };
  }
  return TRUE;
}

const yaml_node_t *
cuv_yaml_peek (CuvYaml *yaml, const yaml_node_t *mapping, const char *names)
{
  CuvYamlEntry entry = { 0 };

  if (mapping && mapping->type == YAML_MAPPING_NODE)
    cuv_yaml_find (yaml, mapping, names, &entry, NULL);
  return entry.value;
}

static gboolean
add_number (const yaml_node_t *node, const char *key, CuvYamlNumbers *numbers, GError **error)
{
  const char *text = cuv_yaml_text (node);
  const int line = cuv_yaml_line (node);
  char *end;
  const double value = g_ascii_strtod (text, &end);

  if (end == text || *end || !isfinite (value)) {
    g_autofree char *word = cuv_excerpt (text, strlen (text));

    return cuv_bad_line (error, line, "expected a finite number in %s, not \"%s\"", key, word);
  }
  if (numbers->count == CUV_YAML_MAX_NUMBERS)
    return cuv_bad_line (error, line, "%s has too many numbers", key);
  numbers->values[numbers->count++] = value;
  return TRUE;
}

const yaml_node_t *
cuv_yaml_item (CuvYaml *yaml, const yaml_node_t *list, int index)
{
  if (list->type != YAML_SEQUENCE_NODE)
    return index == 0 ? list : NULL;

  const yaml_node_item_t *item = list->data.sequence.items.start + index;
  return item < list->data.sequence.items.top ? yaml_document_get_node (yaml, *item) : NULL;
}

/* Decimal commas, for one, make a matrix longer than it says. */
static gboolean
check_count (CuvYaml *yaml, const CuvYamlEntry *matrix, int count, GError **error)
{
  CuvYamlEntry rows, columns;

  if (!cuv_yaml_find (yaml, matrix->value, "rows", &rows, error) ||
      !cuv_yaml_find (yaml, matrix->value, "cols", &columns, error))
    return FALSE;
  return !rows.value || !columns.value ||
      g_ascii_strtod (cuv_yaml_text (rows.value), NULL) *
          g_ascii_strtod (cuv_yaml_text (columns.value), NULL) ==
      count ||
      cuv_bad_line (error, matrix->line, "expected rows times cols numbers in %s, not %d",
          matrix->key, count);
}

gboolean
cuv_yaml_numbers (CuvYaml *yaml, const CuvYamlEntry *entry, CuvYamlNumbers *numbers, GError **error)
{
  const gboolean matrix = entry->value && entry->value->type == YAML_MAPPING_NODE;
  CuvYamlEntry data = *entry;
  const yaml_node_t *row, *item;

  *numbers = (CuvYamlNumbers){ 0 };
  if (matrix && !cuv_yaml_find (yaml, entry->value, "data", &data, error))
    return FALSE;
  if (!data.value)
    return !matrix || cuv_bad_line (error, entry->line, "expected data in %s", entry->key);
  if (g_strcmp0 ((const char *) data.value->tag, "tag:yaml.org,2002:binary") == 0)
    return cuv_bad_line (error, data.line, "expected numbers in %s, not base64", entry->key);

  for (int y = 0; (row = cuv_yaml_item (yaml, data.value, y)); y++)
    for (int x = 0; (item = cuv_yaml_item (yaml, row, x)); x++)
      if (!add_number (item, entry->key, numbers, error))
        return FALSE;
  return !matrix || check_count (yaml, entry, numbers->count, error);
}
