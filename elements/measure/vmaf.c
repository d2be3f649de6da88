#include "elements/measure/vmaf.h"

#include "elements/core/colorspace.h"

#include <math.h>

int
cuv_vmaf_delay (const CuvVmafModel *model)
{
  return model->extractors & CUV_USES_MOTION ? model->motion.step : 0;
}

gboolean
cuv_check_luma (const char *metric, int least_side, const CuvFormat *in, GError **error)
{
  const gboolean has_luma = (cuv_format_is_yuv (in) || in->channels == 1) &&
      (in->depth == CUV_U8 || in->depth == CUV_U16);

  if (has_luma && MIN (in->width, in->height) >= least_side)
    return TRUE;

  g_autofree char *given = cuv_format_describe (in);
  if (has_luma)
    return cuv_bad_property (error, "metrics",
        "the scales of %s need a frame of at least %dx%d, not %s", metric, least_side, least_side,
        given);
  return cuv_bad_property (error, "metrics",
      "%s needs YUV or grey of 8 to 16 bits, not %s; insert cudacvtcolor format=I420 on both pads",
      metric, given);
}

gboolean
cuv_check_cambi (
    const char *metric, const CuvCambiParams *params, const CuvFormat *in, GError **error)
{
  return cuv_check_luma (metric, 1, in, error) &&
      (cuv_cambi_fits (params, in->width, in->height) ||
          cuv_bad_property (error, "metrics",
              "the scales of %s need a frame and an encode with a side of at least %d, not %dx%d",
              metric, CUV_CAMBI_LEAST_SIDE,
              MIN (in->width, params->encode_width ? params->encode_width : G_MAXINT),
              MIN (in->height, params->encode_height ? params->encode_height : G_MAXINT)));
}

static CuvCambiParams
cambi_of (const CuvVmafModel *model, const CuvCambiParams *encode)
{
  CuvCambiParams params = model->cambi;

  params.encode_width = encode->encode_width;
  params.encode_height = encode->encode_height;
  params.encode_depth = encode->encode_depth;
  return params;
}

static gboolean
check_chroma (const CuvVmafModel *model, const CuvFormat *in, GError **error)
{
  const CuvImage shape = cuv_format_shape (in);
  const CuvPlane *chroma = cuv_image_chroma (&shape);
  const int width = in->width / cuv_grid_span (chroma->grid_x),
            height = in->height / cuv_grid_span (chroma->grid_y);
  const int least = cuv_speed_least_side (&model->speed);

  if (!cuv_format_is_yuv (in))
    return cuv_bad_property (
        error, "vmaf-model", "this model measures chroma too, so it needs YUV and not grey");
  return MIN (width, height) >= least ||
      cuv_bad_property (error, "vmaf-model",
          "the scales of this model need chroma of at least %dx%d, not %dx%d", least, least, width,
          height);
}

gboolean
cuv_vmaf_check_format (
    const CuvVmafModel *model, const CuvCambiParams *encode, const CuvFormat *in, GError **error)
{
  const CuvCambiParams cambi = cambi_of (model, encode);

  return cuv_check_luma ("vmaf", cuv_max (CUV_VIF_LEAST_SIDE, CUV_ADM_LEAST_SIDE), in, error) &&
      (!(model->extractors & CUV_USES_CAMBI) || cuv_check_cambi ("vmaf", &cambi, in, error)) &&
      (!(model->extractors & CUV_USES_SPEED) || check_chroma (model, in, error));
}

static CuvVmafFrame *
frame_at (CuvVmaf *vmaf, guint64 number)
{
  return &vmaf->frames[number % CUV_VMAF_FRAMES];
}

const CuvVmafModel *
cuv_vmaf_model_of (const CuvVmaf *vmaf, guint64 number)
{
  return vmaf->frames[number % CUV_VMAF_FRAMES].model->content;
}

/* A run ends with its model or its format, but not at a gap: the change across that is large, so
 * the frame after it gets the lesser motion, as after a cut. */
static CuvVmafFrame *
add_frame (CuvVmaf *vmaf, CuvFile *model, const CuvPlane *luma, gboolean is_deferred)
{
  const guint64 number = vmaf->measured++;
  const CuvVmafFrame *last = frame_at (vmaf, number + CUV_VMAF_FRAMES - 1);
  const gboolean follows = is_deferred && last->model == model && last->width == luma->width &&
      last->height == luma->height && vmaf->type.bits == luma->type.bits &&
      vmaf->type.shift == luma->type.shift;
  CuvVmafFrame *frame = frame_at (vmaf, number);

  cuv_file_ref (model);
  g_clear_pointer (&frame->model, cuv_file_unref);
  *frame = (CuvVmafFrame){ model, .has_motion = frame->has_motion, .width = luma->width,
    .height = luma->height, .number = number, .index = follows ? last->index + 1 : 0 };
  vmaf->type = luma->type;
  return frame;
}

static void
measure_motion (CuvVmaf *vmaf, CuvExecutor *executor, CuvVmafFrame *frame, const CuvPlane *luma,
    CuvMotionSum *sum)
{
  const guint step = ((const CuvVmafModel *) frame->model->content)->motion.step;
  CuvPlane copy = *luma, earlier = *luma;

  if (!cuv_block_plane (executor, &vmaf->lumas[frame->index % (step + 1)], &copy) ||
      !cuv_block_plane (executor, &vmaf->lumas[(frame->index + 1) % (step + 1)], &earlier))
    return;
  cuv_motion (executor, luma, frame->index >= step ? &earlier : NULL, &copy, sum);
  cuv_milestone_set (executor, &frame->has_motion);
}

guint64
cuv_vmaf_measure (CuvVmaf *vmaf, CuvFile *model_file, const CuvCambiParams *encode,
    const CuvWork *work, const CuvImage *reference, CuvVmafSums *sums)
{
  const CuvVmafModel *model = model_file->content;
  const CuvPlane *ours = work->in.planes, *theirs = reference->planes;
  CuvVmafFrame *frame = add_frame (vmaf, model_file, theirs, work->is_deferred);
  CuvExecutor *executor = work->executor, *beside = cuv_branch_begin (executor, 0);
  CuvExecutor *for_chroma =
      model->extractors & CUV_USES_SPEED ? cuv_branch_begin (executor, 1) : executor;

  frame->sums = sums;
  frame->cambi = cambi_of (model, encode);
  if ((model->extractors & CUV_USES_MOTION) && work->is_deferred)
    measure_motion (vmaf, beside, frame, theirs, &sums->motion);
  if (model->extractors & CUV_USES_VIF)
    cuv_vif (executor, &model->vif, theirs, ours, &sums->vif);
  if (model->extractors & CUV_USES_SPEED)
    cuv_speed (for_chroma, &model->speed, reference, &work->in, &sums->speed);
  if (model->extractors & CUV_USES_CAMBI)
    cuv_cambi (executor, &frame->cambi, ours, &sums->cambi);
  if (model->extractors & CUV_USES_ADM)
    cuv_adm (beside, &model->adm, theirs, ours, &sums->adm);
  cuv_branch_end (executor, for_chroma);
  cuv_branch_end (executor, beside);
  return frame->number;
}

/* How much the frame @ahead of @frame differs from the one a step before it. NaN if the run has no
 * two such frames. */
static double
change_at (CuvVmaf *vmaf, CuvExecutor *executor, const CuvVmafFrame *frame, guint64 ahead)
{
  const CuvMotionRule *rule = &((const CuvVmafModel *) frame->model->content)->motion;
  const CuvVmafFrame *later = frame_at (vmaf, frame->number + ahead);

  if (later->number != frame->number + ahead || later->index != frame->index + ahead ||
      later->index < (guint) rule->step ||
      (ahead > 0 && !cuv_milestone_wait (executor, &later->has_motion)))
    return NAN;
  return fmin (cuv_motion_score (&later->sums->motion, later->width, later->height), rule->most);
}

/* The first frames of a run have no motion2, and borrow the first change as their motion3. With a
 * step of 2, the change before a frame is that of the frame before. fmin() leaves NaN out. */
static void
score_motion (CuvVmaf *vmaf, CuvExecutor *executor, const CuvVmafFrame *frame, double *features)
{
  const CuvMotionRule *rule = &((const CuvVmafModel *) frame->model->content)->motion;
  const double own = change_at (vmaf, executor, frame, 0);
  double motion;

  if (frame->index < (guint) rule->step) {
    motion = fmax (change_at (vmaf, executor, frame, rule->step - frame->index), 0);
    features[CUV_FEATURE_MOTION2] = 0;
    features[CUV_FEATURE_MOTION3] = motion;
  } else {
    const double next = change_at (vmaf, executor, frame, 1);

    motion = isnan (next) ? own : fmin (rule->step == 1 ? own : vmaf->last_change, next);
    features[CUV_FEATURE_MOTION2] = motion;
    features[CUV_FEATURE_MOTION3] = rule->averages ? (motion + vmaf->last_motion) / 2 : motion;
  }
  vmaf->last_change = own;
  vmaf->last_motion = motion;
}

double
cuv_vmaf_score (CuvVmaf *vmaf, CuvExecutor *executor, guint64 number, double *features)
{
  const CuvVmafFrame *frame = frame_at (vmaf, number);
  const CuvVmafModel *model = frame->model->content;
  const CuvVmafSums *sums = frame->sums;

  if (model->extractors & CUV_USES_ADM) {
    const CuvAdmScores adm = cuv_adm_scores (&model->adm, &sums->adm, frame->width, frame->height);

    features[CUV_FEATURE_ADM2] = adm.adm2;
    features[CUV_FEATURE_ADM3] = adm.adm3;
  }
  for (int scale = 0; (model->extractors & CUV_USES_VIF) && scale < CUV_VIF_SCALES; scale++)
    features[CUV_FEATURE_VIF + scale] = cuv_vif_score (&sums->vif, scale);
  if (model->extractors & CUV_USES_CAMBI)
    features[CUV_FEATURE_CAMBI] = cuv_cambi_score (&frame->cambi, &sums->cambi);
  if (model->extractors & CUV_USES_SPEED)
    features[CUV_FEATURE_SPEED] = cuv_speed_score (&model->speed, &sums->speed);
  if (model->extractors & CUV_USES_MOTION)
    score_motion (vmaf, executor, frame, features);
  return cuv_vmaf_predict (model, features);
}

void
cuv_vmaf_clear (CuvVmaf *vmaf, CuvExecutor *executor)
{
  cuv_blocks_clear (executor, vmaf->lumas, CUV_VMAF_FRAMES);
  for (CuvVmafFrame *frame = vmaf->frames; frame < vmaf->frames + CUV_VMAF_FRAMES; frame++) {
    g_clear_pointer (&frame->model, cuv_file_unref);
    cuv_milestone_clear (executor, &frame->has_motion);
  }
}
