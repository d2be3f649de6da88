/* cudaqualityindex's whole work on a stream of frames. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Scores @frame against @reference, which are of the format @name, as the next of a stream. That
 * includes the host's wait and its report. The first frame with these @settings and this size is
 * scored alone instead, and its @field is left in cuv_results(). */
void score_next_frame (CuvExecutor *executor, const char *settings, const char *field,
    const char *name, const CuvImage *frame, const CuvImage *reference);

CUV_END_DECLS
