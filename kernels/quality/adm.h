/* Lost detail and added impairment in four levels of wavelets, as libvmaf's integer ADM. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_ADM_LEAST_SIDE = 64 };

/* The models of the eye's contrast sensitivity, by libvmaf's numbers. */
typedef enum { CUV_ADM_WATSON = 0, CUV_ADM_BLEND = 2 } CuvAdmSensitivity;

typedef struct {
  double gain_limit;     /* from 1 to 100: how much added contrast still counts as better */
  double distance;       /* of the viewer, in heights of the display */
  double display_height; /* in pixels */
  CuvAdmSensitivity sensitivity;
  double noise_weight;
  bool impairment;      /* measure it too, which adm3 needs */
  double detail_weight; /* in adm3 */
  double least_score;
} CuvAdmParams;

typedef struct {
  double sums[1];
} CuvAdmSums;

typedef struct {
  double adm2, adm3;
} CuvAdmScores;

/* Whether the model of sensitivity is defined for the display and the distance. */
bool cuv_adm_knows_display (const CuvAdmParams *params);

/* Both planes are luma of one size and type, of 8 to 16 bits. @sums is pinned memory that holds
 * anything beforehand. */
void cuv_adm (CuvExecutor *executor, const CuvAdmParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvAdmSums *sums);

CuvAdmScores cuv_adm_scores (
    const CuvAdmParams *params, const CuvAdmSums *sums, int width, int height);

CUV_END_DECLS
