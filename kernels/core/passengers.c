#include "kernels/core/passengers.h"

#include "kernels/core/copy.h"

#include <string.h>

void
cuv_passengers_finish (CuvExecutor *executor)
{
  const CuvPassengers *left = executor->passengers;

  executor->passengers = NULL;
  if (!left || left->count == 0)
    return;

  CuvImage src = { left->count }, dst = { left->count };
  memcpy (src.planes, left->src, sizeof left->src);
  memcpy (dst.planes, left->dst, sizeof left->dst);
  cuv_copy (executor, &src, &dst);
}
