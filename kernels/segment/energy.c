#include "kernels/segment/energy.h"

#include "kernels/core/bands.h"

#include <glib.h>

/* The contrast between two frames that noise and a slow movement explain. */
static const double SAME_COLOR = 100;

/* Nats for each of a seed's log-odds. */
enum { SEED_WEIGHT = 2 };

enum { PIXEL_WORK = 4 * CUV_WORK_OF_SCALAR };

static void
fill_priors (const void *key, void *table)
{
  const int unit = *(const int *) key;
  int32_t *priors = table;

  for (int seed = 1; seed < CUV_FOREGROUND; seed++)
    priors[seed] = (int32_t) rint (unit * log (seed / (2.0 * CUV_UNKNOWN - seed)));
  priors[CUV_BACKGROUND] = -CUV_CUT_MAX_TERMINAL;
  priors[CUV_FOREGROUND] = CUV_CUT_MAX_TERMINAL;
}

/* For cuv_decay() to give exp (-contrast / (2 × @scale)). */
static uint64_t
rate_of (double scale)
{
  const double fastest = 32;

  return (uint64_t) ldexp (fmin (1 / (2 * G_LN2 * scale), fastest), CUV_RATE_BITS);
}

static void
point_channel (CuvNetwork *network, int channel, const CuvPlane *plane, int dx, int dy)
{
  network->channels[channel].data = cuv_plane_row (plane, dy) + dx * plane->step;
  network->channels[channel].stride = plane->stride;
}

static void
arcs_band (const void *data, const CuvBand *band)
{
  const CuvEnergy job = *(const CuvEnergy *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.network.width; x++)
      cuv_energy_arcs_at (&job, x, y);
}

bool
cuv_energy_init (CuvExecutor *executor, const CuvEnergyParams *params, CuvEnergy *energy)
{
  const int width = params->picture.width, height = params->picture.height;
  const double strongest = params->smoothness * CUV_NAT;
  const int prior_unit = SEED_WEIGHT * CUV_NAT;

  *energy = (CuvEnergy){
    .params = *params,
    .network = { width, height, params->neighbours, CUV_S32 },
    .terminals = cuv_plane_shape (width, height, 1, CUV_S32),
    .strongest = { (int32_t) rint (strongest), (int32_t) rint (strongest * G_SQRT2 / 2) },
    .edge_rate = rate_of (params->mean_contrast),
    .change_rate = rate_of (SAME_COLOR),
    .priors = cuv_table (
        executor, fill_priors, &prior_unit, sizeof prior_unit, sizeof (int32_t[UINT8_MAX + 1])),
  };
  if (!cuv_scratch_plane (executor, &energy->terminals))
    return false;
  point_channel (&energy->network, 0, &energy->terminals, 0, 0);
  for (int i = 0; i < params->neighbours / 2; i++) {
    const int k = cuv_forward_arc (i), back = cuv_arc_opposite (k);

    energy->arcs[i] = energy->terminals;
    if (!cuv_scratch_plane (executor, &energy->arcs[i]))
      return false;
    point_channel (&energy->network, k + 1, &energy->arcs[i], 0, 0);
    point_channel (
        &energy->network, back + 1, &energy->arcs[i], cuv_arc_dx (back), cuv_arc_dy (back));
  }

  if (executor->on_gpu)
    cuv_energy_arcs_gpu (executor, energy);
  else
    cuv_bands_run (executor, &(CuvBands){ arcs_band, energy, height, width * PIXEL_WORK });
  return true;
}

static void
terminals_band (const void *data, const CuvBand *band)
{
  const CuvEnergy job = *(const CuvEnergy *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.network.width; x++)
      cuv_energy_terminal_at (&job, x, y);
}

void
cuv_energy_weigh (CuvExecutor *executor, CuvEnergy *energy, int emphasis)
{
  energy->emphasis = emphasis;
  if (executor->on_gpu)
    cuv_energy_weigh_gpu (executor, energy);
  else
    cuv_bands_run (executor,
        &(CuvBands){
            terminals_band, energy, energy->network.height, energy->network.width * PIXEL_WORK });
}
