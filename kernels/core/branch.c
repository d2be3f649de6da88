#include "kernels/core/branch.h"

void
cuv_milestone_set (CuvExecutor *executor, CuvMilestone *milestone)
{
  if (!executor->on_gpu || cuv_executor_failure (executor))
    return;
  if (milestone->event ||
      cuv_check (executor, cudaEventCreateWithFlags (&milestone->event, cudaEventDisableTiming),
          "create an event"))
    cuv_check (executor, cudaEventRecord (milestone->event, executor->stream), "record an event");
}

bool
cuv_milestone_wait (CuvExecutor *executor, const CuvMilestone *milestone)
{
  if (!milestone->event)
    return !cuv_executor_failure (executor);
  cuv_note (executor, CUV_NOTE_HOST_WAIT, "it needs a result from the GPU");
  return cuv_check (
      executor, cudaEventSynchronize (milestone->event), "finish the work on the GPU");
}

void
cuv_milestone_clear (CuvExecutor *executor, CuvMilestone *milestone)
{
  if (milestone->event)
    cuv_check (executor, cudaEventDestroy (milestone->event), "destroy an event");
  milestone->event = NULL;
}

/* Makes @later's next work follow what @earlier has been given. */
static void
order (CuvExecutor *earlier, CuvExecutor *later, CuvMilestone *junction)
{
  cuv_milestone_set (earlier, junction);
  cuv_executor_take_failure (later, earlier);
  if (!cuv_executor_failure (later))
    cuv_check (later, cudaStreamWaitEvent (later->stream, junction->event, 0), "order two streams");
}

CuvExecutor *
cuv_branch_begin (CuvExecutor *executor, int index)
{
  CuvBranches *branches = cuv_executor_branches (executor);
  CuvExecutor *branch = branches->executors[index];
  cudaStream_t stream;

  if (!executor->on_gpu || cuv_executor_failure (executor))
    return executor;
  if (!branch) {
    if (!cuv_check (executor, cudaStreamCreateWithFlags (&stream, cudaStreamNonBlocking),
            "create a stream"))
      return executor;
    branch = branches->executors[index] = cuv_executor_new_gpu (stream);
  }

  branch->tensor_cores = executor->tensor_cores;
  branch->starts_early = executor->starts_early;
  branch->listen = executor->listen;
  branch->listener = executor->listener;
  cuv_scratch_rewind (branch, 0);
  order (executor, branch, &branches->junction);
  return branch;
}

void
cuv_branch_end (CuvExecutor *executor, CuvExecutor *branch)
{
  if (branch != executor)
    order (branch, executor, &cuv_executor_branches (executor)->junction);
}

void
cuv_branches_clear (CuvExecutor *executor)
{
  CuvBranches *branches = cuv_executor_branches (executor);

  for (int i = 0; i < CUV_MAX_BRANCHES; i++) {
    if (!branches->executors[i])
      continue;

    cudaStream_t stream = branches->executors[i]->stream;
    cuv_executor_free (branches->executors[i]);
    cuv_check (executor, cudaStreamDestroy (stream), "destroy a stream");
  }
  cuv_milestone_clear (executor, &branches->junction);
}
