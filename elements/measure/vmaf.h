/* The features of VMAF for a stream of frames.
 *
 * A frame's motion is the lesser of its change from the frame before and its change to the next.
 * So a frame is measured when it arrives, and scored once the next has been measured too. The host
 * then waits only for that next frame's motion, and the GPU goes on with its other features. */
#pragma once

#include "elements/core/element.h"
#include "elements/measure/vmaf_model.h"
#include "kernels/core/branch.h"
#include "kernels/quality/motion.h"

/* So many frames in a row may have been measured and not yet scored. */
enum { CUV_VMAF_FRAMES = 1 + CUV_MAX_HISTORY };

/* What the kernels write for a frame, in pinned memory. */
typedef struct {
  CuvAdmSums adm;
  CuvMotionSum motion;
  CuvVifSums vif;
  CuvCambiSums cambi;
  CuvSpeedSums speed;
} CuvVmafSums;

typedef struct {
  CuvFile *model;
  const CuvVmafSums *sums;
  CuvMilestone has_motion;
  CuvCambiParams cambi;
  int width, height;
  guint64 number;
  guint64 index; /* in its run of frames of one model and format */
} CuvVmafFrame;

/* Starts out as zeros. */
typedef struct {
  CuvVmafFrame frames[CUV_VMAF_FRAMES];
  guint64 measured;
  CuvBlock lumas[CUV_VMAF_FRAMES]; /* of the latest references */
  CuvSampleType type;
  double last_change, last_motion; /* of the frame that was scored last */
} CuvVmaf;

/* How many later frames must be measured before a frame is scored. */
int cuv_vmaf_delay (const CuvVmafModel *model);

/* Refuses frames that @model's features cannot be measured on. Of @encode, only the encode's size
 * and depth are read. */
gboolean cuv_vmaf_check_format (
    const CuvVmafModel *model, const CuvCambiParams *encode, const CuvFormat *in, GError **error);

/* Launches the kernels for the work's input, and returns the number to score it by. Unless the work
 * is deferred, the frame is a stream by itself. */
guint64 cuv_vmaf_measure (CuvVmaf *vmaf, CuvFile *model, const CuvCambiParams *encode,
    const CuvWork *work, const CuvImage *reference, CuvVmafSums *sums);

/* Gives the score, and @features those that its model takes. The frame's own kernels have ended.
 * Later frames that have not been measured by now count as beyond the stream's end. */
double cuv_vmaf_score (CuvVmaf *vmaf, CuvExecutor *executor, guint64 number, double *features);

const CuvVmafModel *cuv_vmaf_model_of (const CuvVmaf *vmaf, guint64 number);

void cuv_vmaf_clear (CuvVmaf *vmaf, CuvExecutor *executor);

/* For each metric of luma: refuses frames with no such luma, or with a side under @least_side. */
gboolean cuv_check_luma (const char *metric, int least_side, const CuvFormat *in, GError **error);

/* The same for CAMBI, as a metric or as a feature of one. */
gboolean cuv_check_cambi (
    const char *metric, const CuvCambiParams *params, const CuvFormat *in, GError **error);
