/* The edges of a histogram's bins as floats. Comparing a float with them gives exactly the bin that
 * cuv_histogram_bin() gives, without the doubles that most GPUs are slow at. */
#pragma once

#include "kernels/measure/histogram.h"

CUV_BEGIN_DECLS

/* Returns a cuv_table() of one more float than there are bins, or NULL on failure. A value is in
 * bin i if edges[i] <= value < edges[i + 1]. A bin that holds no float has two equal edges. */
const float *cuv_bin_edges (CuvExecutor *executor, const CuvHistogramParams *params);

CUV_END_DECLS
