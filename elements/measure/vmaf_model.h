/* A model of VMAF: which features it takes, how they are measured, and the regression that makes a
 * score of them. */
#pragma once

#include "kernels/quality/adm.h"
#include "kernels/quality/cambi.h"
#include "kernels/quality/speed.h"
#include "kernels/quality/vif.h"

#include <glib.h>

typedef enum {
  CUV_FEATURE_ADM2,
  CUV_FEATURE_ADM3,
  CUV_FEATURE_MOTION2,
  CUV_FEATURE_MOTION3,
  CUV_FEATURE_VIF, /* and one more for each further scale */
  CUV_FEATURE_CAMBI = CUV_FEATURE_VIF + CUV_VIF_SCALES,
  CUV_FEATURE_SPEED,
  CUV_N_FEATURES,
} CuvFeature;

/* What measures one or more of the features. */
typedef enum {
  CUV_USES_ADM = 1 << 0,
  CUV_USES_MOTION = 1 << 1,
  CUV_USES_VIF = 1 << 2,
  CUV_USES_CAMBI = 1 << 3,
  CUV_USES_SPEED = 1 << 4,
} CuvExtractors;

typedef struct {
  const char *name;  /* in a model's file */
  const char *field; /* in a report */
  CuvExtractors extractor;
  gboolean lower_is_worse;
} CuvFeatureInfo;

extern const CuvFeatureInfo cuv_features[CUV_N_FEATURES];

typedef struct {
  int step;          /* how many frames apart the compared ones are: 1, or 2 for high frame rates */
  gboolean averages; /* motion3 is the mean of this frame's and the last one's */
  double most;
} CuvMotionRule;

typedef struct {
  double slope, intercept;
} CuvLine;

typedef struct {
  double weight, place[CUV_N_FEATURES];
} CuvSupportVector;

typedef struct {
  int n_inputs;
  CuvFeature inputs[CUV_N_FEATURES];
  CuvExtractors extractors;

  CuvAdmParams adm;
  CuvMotionRule motion;
  CuvVifParams vif;
  CuvCambiParams cambi;
  CuvSpeedParams speed;
  /* If this is not 0, it times 1 - adm3 stands in for a SpEED score of 0, as of a grey picture. */
  double chroma_from_luma;

  /* Support vector regression with a Gaussian kernel, between rescaled inputs and scores. */
  CuvLine input_scales[CUV_N_FEATURES], score_scale;
  double gamma, rho;
  GArray *vectors; /* of CuvSupportVector */

  double polynomial[3];                /* of the score, from the constant up */
  gboolean never_lowers, never_raises; /* the polynomial */
  double lowest, highest;
} CuvVmafModel;

/* @features are indexed by CuvFeature. */
double cuv_vmaf_predict (const CuvVmafModel *model, const double *features);
