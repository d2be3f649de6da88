/* Linear filters: weighted sums over a window. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

enum { CUV_WINDOW_MAX_SIZE = 63 };

typedef struct {
  int width, height;
  int anchor_x, anchor_y; /* the tap that lies on the pixel */
} CuvWindow;

/* How far the farthest tap lies from the anchor, across or down. */
CUV_INLINE int
cuv_window_reach (CuvWindow window)
{
  return cuv_max (cuv_max (window.anchor_x, window.width - 1 - window.anchor_x),
      cuv_max (window.anchor_y, window.height - 1 - window.anchor_y));
}

/* The result is sum × scale + offset, or the absolute value of that. */
typedef struct {
  double scale, offset;
  bool absolute;
} CuvScaling;

typedef struct {
  CuvScaling scaling; /* has no default: a scale of 0 gives the offset alone */
  CuvBorder border;
  /* Copy alpha's value unscaled; by default it is filtered. Padding is always kept. */
  bool keep_alpha;
} CuvLinearParams;

/* Correlates every plane with @weights, which holds the window row by row. Results are within one
 * code value. @dst has the planes and slots of @src, at any depth. A sample that is not finite
 * spoils each result whose window covers it, even with a weight of 0. */
void cuv_correlate (CuvExecutor *executor, const CuvLinearParams *params, CuvWindow window,
    const double *weights, const CuvImage *src, const CuvImage *dst);

/* Private to the linear filters. */

enum {
  CUV_WINDOW_MAX_TAPS = CUV_WINDOW_MAX_SIZE * CUV_WINDOW_MAX_SIZE,
  CUV_MAX_TERMS = 2,
  CUV_SMALL_WINDOW = 7, /* the largest that the GPU holds in registers */
};

/* Where a plane's sums are stored, and how they are scaled first. */
typedef struct {
  CuvPlane dst;
  CuvScaling scaling;
  int kept_slot; /* the slot that is copied from `original` instead, or -1 */
  CuvPlane original;
} CuvSumTarget;

typedef struct {
  CuvPlane src;
  CuvPlaneBorder border;
  const double *weights;
  /* NULL, or on the CPU the row of a separable kernel. `weights` is then its column. */
  const double *across;
} CuvTerm;

/* One plane's correlation, or two that are added. */
typedef struct {
  CuvWindow window;
  int n_terms;
  CuvTerm terms[CUV_MAX_TERMS];
  bool magnitude; /* combine the terms as the root of the sum of their squares */
  bool in_floats; /* floats are precise enough for the sums */
  CuvSumTarget target;
} CuvCorrelation;

/* What bounds the rounding error of a sum. */
typedef struct {
  double gain; /* the sum of the weights' absolute values */
  int taps;    /* the number of weights that are not 0 */
  bool whole;  /* all weights are integers */
} CuvGain;

CuvGain cuv_gain_of (const double *weights, int count);

/* Whether sums with @digits binary digits keep our accuracy on every possible frame. */
bool cuv_digits_suffice (int digits, CuvGain gain, const CuvSumTarget *target);

CuvSumTarget cuv_sum_target (
    const CuvLinearParams *params, const CuvImage *src, const CuvImage *dst, int plane);

/* The key of a table that depends on the weights. It has no padding, so that its bytes compare. */
typedef struct {
  CuvWindow window;
  int64_t n_terms;
  double weights[CUV_MAX_TERMS * CUV_WINDOW_MAX_TAPS]; /* [term][row][column] */
} CuvCorrelationKey;

/* Fills in @key for @job, and returns how many of the key's bytes are in use. */
size_t cuv_correlation_key (const CuvCorrelation *job, CuvCorrelationKey *key);

void cuv_correlation_run (CuvExecutor *executor, const CuvCorrelation *job);

/* Sets in_floats for a job whose terms read the original, and runs it. */
void cuv_correlation_run_alone (CuvExecutor *executor, CuvCorrelation *job);

void cuv_correlate_gpu (CuvExecutor *executor, const CuvCorrelation *job);

/* Each returns false, having done nothing, for a job that it has no kernel for. */
bool cuv_correlate_narrow_gpu (CuvExecutor *executor, const CuvCorrelation *job);
bool cuv_correlate_small_gpu (CuvExecutor *executor, const CuvCorrelation *job);
bool cuv_correlate_tensor_gpu (CuvExecutor *executor, const CuvCorrelation *job);

CUV_END_DECLS
