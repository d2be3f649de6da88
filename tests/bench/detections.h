/* cudadraw as a whole operation, so that laying out the labels is timed too. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Draws @count boxes, each with a label, a track id and a score, onto @frame, which is of the video
 * format @name. The boxes are the same in each call. One thread may use one GPU executor. */
void draw_detections (CuvExecutor *executor, const char *name, const CuvImage *frame, int count);

CUV_END_DECLS
