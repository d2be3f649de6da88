/* The antialiased methods of cuv_resize(), which apply the windows of window.h along both axes.
 * Nothing is rounded to the sample type, or clamped, between the axes. Private to kernels/. */
#pragma once

#include "kernels/geometry/window.h"

CUV_BEGIN_DECLS

enum { CUV_RESAMPLE_PLANES = 4 }; /* the most that one call takes */

/* Both planes are rectangles within plain planes, so their rows are aligned to a pixel and no more.
 */
typedef struct {
  CuvPlane src, dst;
  CuvWindowAxis x, y;

  /* For the tensor cores alone: the axes give only the centres, and the weights are the bicubic
   * ones of interpolate.h, with the edges replicated. */
  bool interpolates;
} CuvResampleJob;

/* Filtering along one axis. */
typedef struct {
  CuvPlane src, dst;
  CuvWindowTable table;
  bool across;
} CuvResamplePass;

/* Whether to filter across before down. Down first is the faster way for each tap, but it is waste
 * if the result is much narrower and has many more rows. */
bool cuv_resample_starts_across (const CuvResampleJob *job);

/* Splits @job into two @passes, with a scratch plane of @depth between them. Returns false on
 * failure. */
bool cuv_resample_split (CuvExecutor *executor, const CuvResampleJob *job, bool across_first,
    CuvDepth depth, CuvResamplePass passes[2]);

/* How many pixels before the first of @plane a GPU row is aligned. That is 15 at most. */
int cuv_resample_misalignment (const CuvPlane *plane);

void cuv_resample_cpu (CuvExecutor *executor, const CuvResampleJob *job);

/* On the CPU, sums the rows @down of @src by their @weights, and then makes @width pixels of that
 * line by @across, whose weights are floats. The samples are u8, u16, s16 or f32. Returns the
 * result's place in @memory, which has room for cuv_resample_row_floats(). */
const float *cuv_resample_row (const CuvPlane *src, CuvWindow down, const float *weights,
    const CuvWindowTable *across, int width, float *memory);
size_t cuv_resample_row_floats (const CuvPlane *src, int width);

/* This may spoil the pixels to the left and right of each `dst`, so fill those afterwards. */
void cuv_resample_gpu (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs);

/* The same on the tensor cores. Returns false, with nothing done, if they do not suit the jobs. */
bool cuv_resample_on_tensor_cores (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs);

/* Likewise in one launch for each plane of u8 or u16, in floats. */
bool cuv_resample_in_bands (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs);

CUV_END_DECLS
