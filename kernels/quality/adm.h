/* Lost detail and added impairment in four levels of wavelets, as libvmaf's integer ADM. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_ADM_LEAST_SIDE = 64, CUV_ADM_SCALES = 4, CUV_ADM_DETAILS = 3 };

/* The models of the eye's contrast sensitivity, by libvmaf's numbers. */
typedef enum { CUV_ADM_WATSON = 0, CUV_ADM_BLEND = 2 } CuvAdmSensitivity;

typedef struct {
  double gain_limit;     /* from 1 to 100: how much added contrast still counts as better */
  double distance;       /* of the viewer, in heights of the display */
  double display_height; /* in pixels */
  CuvAdmSensitivity sensitivity;
  double noise_weight;  /* the cube of a detail that every place is taken to have */
  bool impairment;      /* measure it too, which adm3 needs */
  double detail_weight; /* in adm3 */
  double least_score;   /* of adm3 */
} CuvAdmParams;

/* A detail of the distorted picture is split into what it restores of the reference's, and what it
 * adds. Each of the two parts counts only as far as the other does not mask it. */
typedef enum { CUV_ADM_RESTORED, CUV_ADM_ADDED, CUV_ADM_REFERENCE, CUV_ADM_TERMS } CuvAdmTerm;

/* The sums of the cubes of the vertical, horizontal and diagonal details, weighted by the eye's
 * sensitivity. Those of CUV_ADM_ADDED are 0 unless the impairment is measured. */
typedef struct {
  double cubes[CUV_ADM_SCALES][CUV_ADM_TERMS][CUV_ADM_DETAILS];
} CuvAdmSums;

typedef struct {
  double adm2, adm3;
} CuvAdmScores;

/* Whether the model of sensitivity is defined for the display and the distance. No model is if
 * pixels look larger than those of 1080 rows at 3 heights. The blend is known for six displays. */
bool cuv_adm_knows_display (const CuvAdmParams *params);

/* Both planes are luma of one size and type, of 8 to 16 bits, and the display is known. @sums is
 * pinned memory that holds anything beforehand. */
void cuv_adm (CuvExecutor *executor, const CuvAdmParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvAdmSums *sums);

CuvAdmScores cuv_adm_scores (
    const CuvAdmParams *params, const CuvAdmSums *sums, int width, int height);

CUV_END_DECLS
