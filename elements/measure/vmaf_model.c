#include "elements/measure/vmaf_model.h"

#include <math.h>

const CuvFeatureInfo cuv_features[CUV_N_FEATURES] = {
  { "VMAF_integer_feature_adm2_score", "vmaf-adm2", CUV_USES_ADM, TRUE },
  { "VMAF_integer_feature_adm3_score", "vmaf-adm3", CUV_USES_ADM, TRUE },
  { "VMAF_integer_feature_motion2_score", "vmaf-motion2", CUV_USES_MOTION, TRUE },
  { "VMAF_integer_feature_motion3_score", "vmaf-motion3", CUV_USES_MOTION, TRUE },
  { "VMAF_integer_feature_vif_scale0_score", "vmaf-vif-scale0", CUV_USES_VIF, TRUE },
  { "VMAF_integer_feature_vif_scale1_score", "vmaf-vif-scale1", CUV_USES_VIF, TRUE },
  { "VMAF_integer_feature_vif_scale2_score", "vmaf-vif-scale2", CUV_USES_VIF, TRUE },
  { "VMAF_integer_feature_vif_scale3_score", "vmaf-vif-scale3", CUV_USES_VIF, TRUE },
  { "Cambi_feature_cambi_score", "vmaf-cambi", CUV_USES_CAMBI },
  { "Speed_chroma_feature_speed_chroma_uv_score", "vmaf-speed-chroma-uv", CUV_USES_SPEED },
};

static double
regress (const CuvVmafModel *model, const double *inputs)
{
  double sum = -model->rho;

  for (guint v = 0; v < model->vectors->len; v++) {
    const CuvSupportVector *vector = &g_array_index (model->vectors, CuvSupportVector, v);
    double squares = 0;

    for (int i = 0; i < model->n_inputs; i++)
      squares += (inputs[i] - vector->place[i]) * (inputs[i] - vector->place[i]);
    sum += vector->weight * exp (-model->gamma * squares);
  }
  return sum;
}

double
cuv_vmaf_predict (const CuvVmafModel *model, const double *features)
{
  double inputs[CUV_N_FEATURES];

  for (int i = 0; i < model->n_inputs; i++) {
    double value = features[model->inputs[i]];

    if (model->inputs[i] == CUV_FEATURE_SPEED && value == 0 && model->chroma_from_luma != 0)
      value = model->chroma_from_luma * (1 - features[CUV_FEATURE_ADM3]);
    inputs[i] = model->input_scales[i].slope * value + model->input_scales[i].intercept;
  }

  const double raw =
      (regress (model, inputs) - model->score_scale.intercept) / model->score_scale.slope;
  double score = model->polynomial[0] + raw * (model->polynomial[1] + raw * model->polynomial[2]);
  if ((model->never_lowers && score < raw) || (model->never_raises && score > raw))
    score = raw;
  return CLAMP (score, model->lowest, model->highest);
}
