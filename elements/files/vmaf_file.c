#include "elements/files/vmaf_file.h"

#include "elements/files/libsvm_text.h"
#include "elements/files/vmaf_options.h"
#include "models/models.h"

#include <math.h>

enum { MAX_SIZE = 4 << 20 };

/* The entries of a file's "model_dict". */
typedef struct {
  CuvYaml *yaml;
  const yaml_node_t *entries;
  CuvVmafModel *model;
  GError **error;
} Reader;

static gboolean
find (const Reader *reader, const char *key, CuvYamlEntry *entry)
{
  return cuv_yaml_find (reader->yaml, reader->entries, key, entry, reader->error);
}

static gboolean
need (const Reader *reader, const char *key, CuvYamlEntry *entry)
{
  return find (reader, key, entry) &&
      (entry->value ||
          cuv_bad_line (
              reader->error, cuv_yaml_line (reader->entries), "expected %s in model_dict", key));
}

/* Leaves @values as they are if @key is absent. */
static gboolean
read_numbers (const Reader *reader, const char *key, int count, double *values)
{
  CuvYamlNumbers numbers;
  CuvYamlEntry entry;

  if (!find (reader, key, &entry) ||
      !cuv_yaml_numbers (reader->yaml, &entry, &numbers, reader->error))
    return FALSE;
  if (entry.value && numbers.count != count)
    return cuv_bad_line (
        reader->error, entry.line, "expected %d numbers in %s, not %d", count, key, numbers.count);
  memcpy (values, numbers.values, numbers.count * sizeof *values);
  return TRUE;
}

static gboolean
has_word (const Reader *reader, const char *key, const char *word)
{
  const yaml_node_t *value = cuv_yaml_peek (reader->yaml, reader->entries, key);

  return value && cuv_yaml_is_one_of (cuv_yaml_text (value), word);
}

static gboolean
read_features (const Reader *reader)
{
  CuvVmafModel *model = reader->model;
  const yaml_node_t *item;
  CuvYamlEntry names;
  guint seen = 0;

  if (!need (reader, "feature_names", &names))
    return FALSE;
  while ((item = cuv_yaml_item (reader->yaml, names.value, model->n_inputs))) {
    g_autofree char *name = cuv_name_excerpt (cuv_yaml_text (item));
    CuvFeature feature = 0;

    while (feature < CUV_N_FEATURES && g_ascii_strcasecmp (name, cuv_features[feature].name) != 0)
      feature++;
    if (feature == CUV_N_FEATURES)
      return cuv_bad_line (reader->error, cuv_yaml_line (item),
          "the feature \"%s\" is unknown; expected those of the built-in models", name);
    if (seen & 1 << feature)
      return cuv_bad_line (
          reader->error, cuv_yaml_line (item), "expected the feature \"%s\" only once", name);
    seen |= 1 << feature;
    model->inputs[model->n_inputs++] = feature;
    model->extractors |= cuv_features[feature].extractor;
  }
  if (!seen)
    return cuv_bad_line (reader->error, names.line, "expected a feature in feature_names");
  if (!read_numbers (reader, "chroma_correction_parameter", 1, &model->chroma_from_luma))
    return FALSE;
  return model->chroma_from_luma == 0 || (seen & 1 << CUV_FEATURE_ADM3) ||
      cuv_bad_line (
          reader->error, names.line, "expected adm3, which chroma_correction_parameter needs");
}

/* The first slope and intercept are the score's. */
static gboolean
read_scales (const Reader *reader)
{
  CuvVmafModel *model = reader->model;
  double slopes[1 + CUV_N_FEATURES], intercepts[1 + CUV_N_FEATURES] = { 0 };
  CuvYamlEntry entry;

  for (gsize i = 0; i < G_N_ELEMENTS (slopes); i++)
    slopes[i] = 1;
  if (!need (reader, "norm_type", &entry))
    return FALSE;
  if (!has_word (reader, "norm_type", "none linear_rescale"))
    return cuv_bad_line (reader->error, entry.line, "expected none or linear_rescale as norm_type");
  if (has_word (reader, "norm_type", "linear_rescale") &&
      !(need (reader, "intercepts", &entry) && need (reader, "slopes", &entry) &&
          read_numbers (reader, "intercepts", 1 + model->n_inputs, intercepts) &&
          read_numbers (reader, "slopes", 1 + model->n_inputs, slopes)))
    return FALSE;

  model->score_scale = (CuvLine){ slopes[0], intercepts[0] };
  for (int i = 0; i < model->n_inputs; i++)
    model->input_scales[i] = (CuvLine){ slopes[1 + i], intercepts[1 + i] };
  return slopes[0] != 0 ||
      cuv_bad_line (reader->error, entry.line, "expected a first slope other than 0");
}

/* As in libvmaf, a transform counts only if the file enables it. */
static gboolean
read_transform (const Reader *outer)
{
  static const char *const terms[] = { "p0", "p1", "p2" };
  CuvVmafModel *model = outer->model;
  const Reader reader = { outer->yaml,
    cuv_yaml_peek (outer->yaml, outer->entries, "score_transform"), model, outer->error };
  gboolean has_terms = FALSE;

  if (has_word (&reader, "enabled", "true")) {
    if (cuv_yaml_peek (reader.yaml, reader.entries, "knots") &&
        !has_word (&reader, "knots", "null"))
      return cuv_bad_line (
          reader.error, cuv_yaml_line (reader.entries), "a transform by knots is not supported");
    for (gsize i = 0; i < G_N_ELEMENTS (terms); i++) {
      if (!cuv_yaml_peek (reader.yaml, reader.entries, terms[i]) ||
          has_word (&reader, terms[i], "null"))
        continue;
      has_terms = TRUE;
      if (!read_numbers (&reader, terms[i], 1, &model->polynomial[i]))
        return FALSE;
    }
    model->never_lowers = has_word (&reader, "out_gte_in", "true");
    model->never_raises = has_word (&reader, "out_lte_in", "true");
  }
  if (!has_terms)
    model->polynomial[1] = 1;
  return TRUE;
}

static gboolean
read_document (CuvYaml *yaml, gpointer data, GError **error)
{
  CuvVmafModel *model = data;
  const Reader reader = { yaml,
    cuv_yaml_peek (yaml, yaml_document_get_root_node (yaml), "model_dict"), model, error };
  double clip[] = { -INFINITY, INFINITY };
  CuvYamlEntry options, regression;

  if (model->n_inputs > 0 || !reader.entries || reader.entries->type != YAML_MAPPING_NODE)
    return cuv_bad_line (error, 0,
        "expected one model of VMAF in JSON, with a model_dict; a collection of bootstrapped "
        "models is not supported");
  if (!read_features (&reader) || !find (&reader, "feature_opts_dicts", &options) ||
      !cuv_vmaf_options_read (yaml, &options, model, error) || !read_scales (&reader) ||
      !read_transform (&reader) || !read_numbers (&reader, "score_clip", 2, clip) ||
      !need (&reader, "model", &regression))
    return FALSE;
  if (!has_word (&reader, "model_type", "libsvmnusvr"))
    return cuv_bad_line (
        error, cuv_yaml_line (reader.entries), "expected LIBSVMNUSVR as model_type");
  model->lowest = clip[0];
  model->highest = clip[1];
  return cuv_libsvm_read (cuv_yaml_text (regression.value), regression.line, model, error);
}

static void
free_model (gpointer model)
{
  g_array_unref (((CuvVmafModel *) model)->vectors);
  g_free (model);
}

static gpointer
parse (GBytes *bytes, GError **error)
{
  CuvVmafModel *model = g_new0 (CuvVmafModel, 1);

  model->vectors = g_array_new (FALSE, FALSE, sizeof (CuvSupportVector));
  if (!cuv_yaml_read (bytes, read_document, model, error))
    g_clear_pointer (&model, free_model);
  return model;
}

const CuvFileType cuv_vmaf_model_file = { MAX_SIZE, parse, free_model, cuv_vmaf_models };
