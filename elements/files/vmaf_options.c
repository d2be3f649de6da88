#include "elements/files/vmaf_options.h"

#include "elements/core/file.h"

#include <math.h>

typedef enum {
  ADM_GAIN,
  ADM_DISTANCE,
  ADM_HEIGHT,
  ADM_SENSITIVITY,
  ADM_NOISE,
  ADM_DETAIL,
  ADM_LEAST,
  MOTION_MOST,
  MOTION_FIVE_FRAMES,
  MOTION_AVERAGES,
  VIF_GAIN,
  CAMBI_FAST,
  CAMBI_LUMINANCE,
  CAMBI_MOST,
  SPEED_KERNEL,
  SPEED_PRESCALE,
  SPEED_METHOD,
  SPEED_NOISE,
  SPEED_FLOOR,
  SPEED_WEIGHTING,
  SPEED_MOST,
  N_OPTIONS,
} Option;

#define BOOLEAN .words = "false true"

/* An option has libvmaf's default. It is a number in a range, or else one of some words, each of
 * which stands for its place in the list. */
static const struct {
  const char *name;
  CuvExtractors extractor;
  double initial, least, most;
  const char *words;
} options[N_OPTIONS] = {
  [ADM_GAIN] = { "adm_enhn_gain_limit", CUV_USES_ADM, 100, 1, 100 },
  [ADM_DISTANCE] = { "adm_norm_view_dist", CUV_USES_ADM, 3, 0.75, 24 },
  [ADM_HEIGHT] = { "adm_ref_display_height", CUV_USES_ADM, 1080, 1, 4320 },
  [ADM_SENSITIVITY] = { "adm_csf_mode", CUV_USES_ADM, .words = "0 2" },
  [ADM_NOISE] = { "adm_noise_weight", CUV_USES_ADM, 0.03125, 0, 1500 },
  [ADM_DETAIL] = { "adm_dlm_weight", CUV_USES_ADM, 0.5, 0, 1 },
  [ADM_LEAST] = { "adm_min_val", CUV_USES_ADM, 0, 0, 1 },
  [MOTION_MOST] = { "motion_max_val", CUV_USES_MOTION, 10000, 0, 10000 },
  [MOTION_FIVE_FRAMES] = { "motion_five_frame_window", CUV_USES_MOTION, BOOLEAN },
  [MOTION_AVERAGES] = { "motion_moving_average", CUV_USES_MOTION, BOOLEAN },
  [VIF_GAIN] = { "vif_enhn_gain_limit", CUV_USES_VIF, 100, 1, 100 },
  [CAMBI_FAST] = { "cambi_high_res_speedup", CUV_USES_CAMBI, .words = "0 1080 1440 2160" },
  [CAMBI_LUMINANCE] = { "cambi_vis_lum_threshold", CUV_USES_CAMBI, 0, 0, 300 },
  [CAMBI_MOST] = { "cambi_max_val", CUV_USES_CAMBI, 1000, 0, 1000 },
  [SPEED_KERNEL] = { "speed_kernelscale", CUV_USES_SPEED, 1, 1, 1 },
  [SPEED_PRESCALE] = { "speed_prescale", CUV_USES_SPEED, 1, 0.1, 1 },
  [SPEED_METHOD] = { "speed_prescale_method", CUV_USES_SPEED, .words = "nearest bilinear" },
  [SPEED_NOISE] = { "speed_sigma_nn", CUV_USES_SPEED, 0.29, 0.1, 2 },
  [SPEED_FLOOR] = { "speed_nn_floor", CUV_USES_SPEED, 0, 0, 1 },
  [SPEED_WEIGHTING] = { "speed_weight_var_mode", CUV_USES_SPEED, .words = "0 1 2 3 4 5 6" },
  [SPEED_MOST] = { "speed_max_val", CUV_USES_SPEED, 1000, 0, 1000 },
};

static gboolean
read_value (Option option, const yaml_node_t *node, double *value, GError **error)
{
  g_auto (GStrv) words = g_strsplit (options[option].words ? options[option].words : "", " ", -1);
  const char *text = cuv_yaml_text (node);
  g_autofree char *given = cuv_excerpt (text, strlen (text));
  char *end;

  for (int place = 0; words[place]; place++) {
    *value = place;
    if (g_ascii_strcasecmp (words[place], text) == 0)
      return TRUE;
  }
  if (words[0])
    return cuv_bad_line (error, cuv_yaml_line (node), "expected one of \"%s\" as %s, not \"%s\"",
        options[option].words, options[option].name, given);

  *value = g_ascii_strtod (text, &end);
  return (end > text && !*end && *value >= options[option].least &&
             *value <= options[option].most) ||
      cuv_bad_line (error, cuv_yaml_line (node), "expected %g to %g as %s, not \"%s\"",
          options[option].least, options[option].most, options[option].name, given);
}

/* Gives @values each option of @extractor. */
static gboolean
read_mapping (CuvYaml *yaml, const yaml_node_t *mapping, CuvExtractors extractor, double *values,
    GError **error)
{
  for (Option option = 0; option < N_OPTIONS; option++)
    if (options[option].extractor == extractor)
      values[option] = options[option].initial;
  if (!mapping)
    return TRUE;
  if (mapping->type != YAML_MAPPING_NODE)
    return cuv_bad_line (error, cuv_yaml_line (mapping), "expected a feature's options in braces");

  for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair < mapping->data.mapping.pairs.top; pair++) {
    const yaml_node_t *key = yaml_document_get_node (yaml, pair->key);
    const char *name = cuv_yaml_text (key);
    Option option = 0;

    while (option < N_OPTIONS &&
        (options[option].extractor != extractor ||
            !cuv_yaml_is_one_of (name, options[option].name)))
      option++;
    if (option == N_OPTIONS) {
      g_autofree char *word = cuv_name_excerpt (name);

      return cuv_bad_line (error, cuv_yaml_line (key), "the option \"%s\" is not supported", word);
    }
    if (!read_value (option, yaml_document_get_node (yaml, pair->value), &values[option], error))
      return FALSE;
  }
  return TRUE;
}

static void
apply (const double *values, CuvVmafModel *model)
{
  static const int fast_heights[] = { 0, 1080, 1440, 2160 };

  model->adm = (CuvAdmParams){ .gain_limit = values[ADM_GAIN],
    .distance = values[ADM_DISTANCE],
    .display_height = values[ADM_HEIGHT],
    .sensitivity = values[ADM_SENSITIVITY] > 0 ? CUV_ADM_BLEND : CUV_ADM_WATSON,
    .noise_weight = values[ADM_NOISE],
    .detail_weight = values[ADM_DETAIL],
    .least_score = values[ADM_LEAST] };
  for (int i = 0; i < model->n_inputs; i++)
    model->adm.impairment |= model->inputs[i] == CUV_FEATURE_ADM3;
  model->motion = (CuvMotionRule){ values[MOTION_FIVE_FRAMES] > 0 ? 2 : 1,
    values[MOTION_AVERAGES] > 0, values[MOTION_MOST] };
  model->vif = (CuvVifParams){ values[VIF_GAIN] };
  model->cambi = (CuvCambiParams){ .fast_height = fast_heights[(int) values[CAMBI_FAST]],
    .least_luminance = values[CAMBI_LUMINANCE],
    .most = values[CAMBI_MOST] };
  model->speed = (CuvSpeedParams){ .prescale = values[SPEED_PRESCALE],
    .neural_noise = values[SPEED_NOISE],
    .noise_floor = values[SPEED_FLOOR],
    .weighting = (int) values[SPEED_WEIGHTING],
    .most = values[SPEED_MOST] };
}

gboolean
cuv_vmaf_options_read (CuvYaml *yaml, const CuvYamlEntry *list, CuvVmafModel *model, GError **error)
{
  double values[N_OPTIONS];
  CuvExtractors seen = 0;

  for (Option option = 0; option < N_OPTIONS; option++)
    values[option] = options[option].initial;
  for (int i = 0; i < model->n_inputs; i++) {
    const CuvExtractors extractor = cuv_features[model->inputs[i]].extractor;
    const yaml_node_t *mapping = list->value ? cuv_yaml_item (yaml, list->value, i) : NULL;
    double earlier[N_OPTIONS];

    memcpy (earlier, values, sizeof values);
    if (!read_mapping (yaml, mapping, extractor, values, error))
      return FALSE;
    for (Option option = 0; (seen & extractor) && option < N_OPTIONS; option++)
      if (values[option] != earlier[option])
        return cuv_bad_line (error, list->line,
            "expected the same %s for all features that have it", options[option].name);
    seen |= extractor;
  }

  apply (values, model);
  if (values[SPEED_PRESCALE] != 1 && values[SPEED_METHOD] == 0)
    return cuv_bad_line (error, list->line, "expected bilinear as speed_prescale_method");
  return cuv_adm_knows_display (&model->adm) ||
      cuv_bad_line (error, list->line,
          "adm_csf_mode %d is not defined for a display of %g rows at %g heights",
          model->adm.sensitivity, model->adm.display_height, model->adm.distance);
}
