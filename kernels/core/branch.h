/* Work that runs beside an executor's own, and points in that work which the host can wait for.
 *
 * Kernels that are too small to fill a GPU take less time side by side than one after another. On
 * the CPU, all work is done by the time that its call returns, and these functions do nothing. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MAX_BRANCHES = 2 };

/* Returns an executor with its own stream, scratch memory and tally, whose work starts after all
 * that @executor has been given so far. */
CuvExecutor *cuv_branch_begin (CuvExecutor *executor, int index);

/* What @executor is given from now on comes after the work of @branch, whose failure it takes. */
void cuv_branch_end (CuvExecutor *executor, CuvExecutor *branch);

/* Starts out as zeros. */
typedef struct {
  cudaEvent_t event;
} CuvMilestone;

/* Puts @milestone after the work so far. */
void cuv_milestone_set (CuvExecutor *executor, CuvMilestone *milestone);

/* Waits until the work has got there, and returns true if @executor has had no failure. */
bool cuv_milestone_wait (CuvExecutor *executor, const CuvMilestone *milestone);

void cuv_milestone_clear (CuvExecutor *executor, CuvMilestone *milestone);

/* Private to the executor. */

typedef struct {
  CuvExecutor *executors[CUV_MAX_BRANCHES];
  CuvMilestone junction;
} CuvBranches;

CuvBranches *cuv_executor_branches (CuvExecutor *executor);
void cuv_branches_clear (CuvExecutor *executor);
void cuv_executor_take_failure (CuvExecutor *executor, const CuvExecutor *other);

CUV_END_DECLS
