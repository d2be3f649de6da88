/* All that an element does for a frame. @name is the frame's video format. The GPU is timed, so
 * there like calls make one stream. The CPU only checks one result, so there each call stands
 * alone. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* A filter, such as "cudaflip", with @settings as in a launch line. */
void filter_next_frame (CuvExecutor *executor, const char *element, const char *settings,
    const char *name, const CuvImage *in, const CuvImage *out);

/* cudaqualityindex, with its waits and its report. The first frame of a stream leaves that @field
 * of its report in cuv_results(), as a double. */
void score_next_frame (CuvExecutor *executor, const char *settings, const char *field,
    const char *name, const CuvImage *frame, const CuvImage *reference);

/* cudadraw, with @count boxes that have a label, a score and an id. */
void draw_detections (CuvExecutor *executor, const char *name, const CuvImage *frame, int count);

CUV_END_DECLS
