/* A thread for each pixel. Memory bounds both kernels, which cost little beside the cut. */
#include "kernels/core/each.cuh"
#include "kernels/segment/energy.h"

void
cuv_energy_arcs_gpu (CuvExecutor *executor, const CuvEnergy *energy)
{
  launch_each<cuv_energy_arcs_at> (
      executor, "weigh arcs", *energy, energy->network.width, energy->network.height);
}

void
cuv_energy_weigh_gpu (CuvExecutor *executor, const CuvEnergy *energy)
{
  launch_each<cuv_energy_terminal_at> (
      executor, "weigh terminals", *energy, energy->network.width, energy->network.height);
}
