#include "elements/files/xml_file.h"

#include "elements/core/file.h"

#include <string.h>

#define SPACES " \t\r\n"
#define QUOTES_AND_SPACES "\"" SPACES

enum {
  MAX_DEPTH = 32,
  MAX_NODES = 1 << 19, /* each may take 200 bytes */

  /* Enough to tell that a list is too long. The corners of every view are not worth keeping. */
  WORDS_KEPT = CUV_YAML_MAX_NUMBERS + 1,
};

typedef struct {
  int node; /* a mapping or a list once the element has a child, and 0 until then */
  int line;
  gboolean is_base64;
} Element;

typedef struct {
  CuvYaml *yaml;
  Element open[MAX_DEPTH]; /* from the root inwards */
  int depth;
  GString *text; /* since the last tag */
} Builder;

static int
line_of (GMarkupParseContext *context)
{
  int line;

  g_markup_parse_context_get_position (context, &line, NULL);
  return line;
}

/* Gives a new node its line. libyaml numbers nodes from 1, and gives 0 for a failure. */
static int
place (Builder *builder, int node, int line)
{
  if (node)
    yaml_document_get_node (builder->yaml, node)->start_mark.line = line - 1;
  return node;
}

static int
add_word (Builder *builder, const char *word, gsize length, const Element *element)
{
  const char *tag = element->is_base64 ? "tag:yaml.org,2002:binary" : NULL;

  return place (builder,
      yaml_document_add_scalar (builder->yaml, (yaml_char_t *) tag, (yaml_char_t *) word,
          (int) length, YAML_ANY_SCALAR_STYLE),
      element->line);
}

static int
add_collection (Builder *builder, gboolean is_list, int line)
{
  return place (builder,
      is_list ? yaml_document_add_sequence (builder->yaml, NULL, YAML_ANY_SEQUENCE_STYLE) :
                yaml_document_add_mapping (builder->yaml, NULL, YAML_ANY_MAPPING_STYLE),
      line);
}

/* The text of an element with no children: one word, or a list of them. */
static int
add_text (Builder *builder, const Element *element)
{
  const char *at = builder->text->str + strspn (builder->text->str, QUOTES_AND_SPACES);
  gsize length = strcspn (at, QUOTES_AND_SPACES);

  if (element->is_base64 || !at[length + strspn (at + length, QUOTES_AND_SPACES)])
    return add_word (builder, at, length, element);

  const int list = add_collection (builder, TRUE, element->line);
  for (int count = 0; list && *at && count < WORDS_KEPT; count++) {
    const int word = add_word (builder, at, length, element);

    if (!word || !yaml_document_append_sequence_item (builder->yaml, list, word))
      return 0;
    at += length + strspn (at + length, QUOTES_AND_SPACES);
    length = strcspn (at, QUOTES_AND_SPACES);
  }
  return list;
}

static void
start_element (GMarkupParseContext *context, const char *name, const char **attributes,
    const char **values, gpointer data, GError **error)
{
  Builder *builder = data;
  const int line = line_of (context);

  if (builder->depth == MAX_DEPTH ||
      builder->yaml->nodes.top - builder->yaml->nodes.start > MAX_NODES) {
    cuv_bad_line (error, line, "expected at most %d nested levels and %d tags and words", MAX_DEPTH,
        MAX_NODES);
    return;
  }
  if (builder->depth == 0 && g_ascii_strcasecmp (name, "opencv_storage") != 0) {
    g_autofree char *word = cuv_excerpt (name, strlen (name));

    cuv_bad_line (error, line, "expected OpenCV's XML, in <opencv_storage>, not <%s>", word);
    return;
  }
  g_string_truncate (builder->text, 0);
  if (builder->depth++ == 0)
    return;

  /* OpenCV calls the items of a list "_". */
  Element *parent = &builder->open[builder->depth - 2];
  if (!parent->node)
    parent->node = add_collection (builder, g_str_equal (name, "_"), parent->line);
  builder->open[builder->depth - 1] = (Element){ 0, line, g_strv_contains (values, "binary") };
}

static gboolean
add_child (Builder *builder, int parent, const char *name, const Element *child)
{
  const int value = child->node ? child->node : add_text (builder, child);

  if (!parent || !value)
    return FALSE;
  if (yaml_document_get_node (builder->yaml, parent)->type == YAML_SEQUENCE_NODE)
    return yaml_document_append_sequence_item (builder->yaml, parent, value);

  const int key = add_word (builder, name, strlen (name), child);
  return key && yaml_document_append_mapping_pair (builder->yaml, parent, key, value);
}

static void
end_element (GMarkupParseContext *context, const char *name, gpointer data, GError **error)
{
  Builder *builder = data;
  const int depth = --builder->depth;

  if (depth > 0 && !add_child (builder, builder->open[depth - 1].node, name, &builder->open[depth]))
    cuv_bad_line (error, line_of (context), "out of memory");
}

static void
take_text (
    GMarkupParseContext *context, const char *text, gsize length, gpointer data, GError **error)
{
  g_string_append_len (((Builder *) data)->text, text, (gssize) length);
}

gboolean
cuv_is_xml (GBytes *bytes)
{
  const char *text = cuv_text_start (bytes);

  text += strspn (text, SPACES);
  return text[0] == '<' && text[1] != '<'; /* "<<" is YAML's key for a merge */
}

static gboolean
build (Builder *builder, const char *text, GError **error)
{
  static const GMarkupParser callbacks = { start_element, end_element, take_text };
  g_autoptr (GMarkupParseContext) context =
      g_markup_parse_context_new (&callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, builder, NULL);
  g_autoptr (GError) problem = NULL;

  if (g_markup_parse_context_parse (context, text, -1, &problem) &&
      g_markup_parse_context_end_parse (context, &problem))
    return TRUE;
  if (problem->domain == G_MARKUP_ERROR)
    return cuv_bad_line (
        error, line_of (context), "expected XML in UTF-8, with every tag whole and closed");
  g_propagate_error (error, g_steal_pointer (&problem));
  return FALSE;
}

gboolean
cuv_xml_read (GBytes *bytes, CuvYamlReader reader, gpointer data, GError **error)
{
  g_auto (CuvYaml) yaml = { 0 };
  g_autoptr (GString) text = g_string_new (NULL);
  Builder builder = { &yaml, .text = text };

  if (yaml_document_initialize (&yaml, NULL, NULL, NULL, TRUE, TRUE))
    builder.open[0].node = add_collection (&builder, FALSE, 1);
  if (!builder.open[0].node)
    return cuv_bad_line (error, 0, "out of memory");
  if (!build (&builder, cuv_text_start (bytes), error))
    return FALSE;
  if (!yaml_document_get_node (&yaml, 2))
    return cuv_bad_line (error, 1, "expected YAML, JSON or XML that has keys and values");
  return reader (&yaml, data, error);
}
