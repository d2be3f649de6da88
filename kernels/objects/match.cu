/* The steps around the products, with a thread for each position. Memory bounds them. */
#include "kernels/core/each.cuh"
#include "kernels/objects/match.h"

void
cuv_digits_gpu (CuvExecutor *executor, const CuvDigitsJob *job)
{
  launch_each<cuv_digits_at> (
      executor, "split samples into bytes", *job, job->src.width, job->src.height);
}

void
cuv_template_totals_gpu (CuvExecutor *executor, const CuvMatchJob *job)
{
  launch_each<cuv_template_totals_at> (executor, "total a template", *job, 1, 1);
}

void
cuv_match_gpu (CuvExecutor *executor, const CuvMatchJob *job)
{
  launch_each<cuv_match_at> (
      executor, "score a template's positions", *job, job->scores.width, job->scores.height);
}
