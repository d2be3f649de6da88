#include "kernels/segment/cut/cut.h"

#include <glib.h>

CuvNetwork
cuv_network_of (const CuvImage *capacities)
{
  const CuvPlane *planes = capacities->planes;
  CuvNetwork network = { planes->width, planes->height, capacities->n_planes - 1,
    planes->type.depth };

  for (int c = 0; c < capacities->n_planes; c++) {
    network.channels[c].data = planes[c].data;
    network.channels[c].stride = planes[c].stride;
  }
  return network;
}

bool
cuv_cut_must_stop (const CuvExecutor *executor, const CuvCutParams *params)
{
  return cuv_executor_is_interrupted (executor) ||
      (params->deadline && g_get_monotonic_time () >= params->deadline);
}

CuvCut
cuv_cut (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels)
{
  const int mark = cuv_scratch_mark (executor);
  const CuvCut cut =
      (executor->on_gpu ? cuv_cut_gpu : cuv_cut_cpu) (executor, params, network, labels);

  cuv_scratch_rewind (executor, mark);
  return cut;
}
