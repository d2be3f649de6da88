/* Builds the network whose minimum cut segments a picture, from the picture, its seeds and the
 * colour models. Energies are in nats, and one nat is a capacity of CUV_NAT. */
#pragma once

#include "kernels/segment/cut/cut.h"
#include "kernels/segment/mixture.h"

CUV_BEGIN_DECLS

enum { CUV_NAT_BITS = 4, CUV_NAT = 1 << CUV_NAT_BITS, CUV_MAX_SMOOTHNESS = 10000 };

typedef struct {
  CuvPlane picture, seeds;
  CuvPrecedent before; /* the previous frame, if its labels are to count */
  const CuvMixtures *mixtures;
  int neighbours; /* 4 or 8 */
  double smoothness, mean_contrast;
} CuvEnergyParams;

typedef struct {
  CuvEnergyParams params;
  CuvNetwork network;

  /* Private to the operation. */
  CuvPlane terminals, arcs[CUV_CUT_MAX_NEIGHBOURS / 2]; /* opposite arcs share a plane */
  int32_t strongest[2];                                 /* straight and diagonal arcs */
  uint64_t edge_rate, change_rate;
  const int32_t *priors; /* the terminal capacity for each value of a seed */
  int emphasis;
} CuvEnergy;

/* Sets up @energy in scratch memory. An arc is smoothness × exp (-contrast / (2 × mean_contrast))
 * over its length. Returns false on failure. */
bool cuv_energy_init (CuvExecutor *executor, const CuvEnergyParams *params, CuvEnergy *energy);

/* Sets the terminal capacities from the current mixtures. A pixel with a certain seed always keeps
 * that label. Any other pixel is drawn to a side by three terms: which mixture fits its colour
 * better, its seed, and its label in the previous frame. The last term fades as the pixel's colour
 * changes. The colour term is multiplied by @emphasis, and is left out if either side had no
 * examples. */
void cuv_energy_weigh (CuvExecutor *executor, CuvEnergy *energy, int emphasis);

/* Private to the operation. */

enum {
  CUV_RATE_BITS = 32,
  /* The cost of changing the label of a pixel whose colour has not changed. */
  CUV_LOYALTY = 2 * CUV_NAT,
};

/* @value × 2^-(@contrast × @rate), to 1 part in 5000. Integers make both backends agree. */
CUV_INLINE int32_t
cuv_decay (int32_t value, int contrast, uint64_t rate)
{
  enum { BITS = 15, ONE = 1 << BITS, LINEAR = 22657, SQUARE = 7569, CUBE = 1296 };
  const uint64_t exponent = contrast * rate >> (CUV_RATE_BITS - BITS);
  const int halvings = exponent < 31 * ONE ? (int) exponent >> BITS : 31,
            x = (int) (exponent % ONE);
  const int64_t factor = ONE - (x * (LINEAR - (x * (SQUARE - (x * CUBE >> BITS)) >> BITS)) >> BITS);

  return (int32_t) (((value * factor >> halvings) + ONE / 2) >> BITS);
}

CUV_INLINE void
cuv_energy_arcs_at (const CuvEnergy *energy, int x, int y)
{
  const CuvPlane *picture = &energy->params.picture;

  for (int i = 0; i < CUV_CUT_MAX_NEIGHBOURS / 2; i++) {
    const int to_x = x + cuv_arc_dx (cuv_forward_arc (i)),
              to_y = y + cuv_arc_dy (cuv_forward_arc (i));

    if (i < energy->params.neighbours / 2 && to_x >= 0 && to_x < picture->width &&
        to_y < picture->height)
      ((int32_t *) cuv_plane_row (&energy->arcs[i], y))[x] = cuv_decay (energy->strongest[i / 2],
          cuv_contrast (*cuv_pixel_at (picture, x, y), *cuv_pixel_at (picture, to_x, to_y)),
          energy->edge_rate);
  }
}

CUV_INLINE void
cuv_energy_terminal_at (const CuvEnergy *energy, int x, int y)
{
  const CuvEnergyParams *params = &energy->params;
  const int seed = cuv_plane_row (&params->seeds, y)[x];
  int32_t terminal = energy->priors[seed];

  if (!cuv_seed_is_certain (seed)) {
    const CuvPixel pixel = *cuv_pixel_at (&params->picture, x, y);
    int index;
    const int32_t as_background = cuv_mixture_cost (&params->mixtures->of[0], pixel, &index),
                  as_foreground = cuv_mixture_cost (&params->mixtures->of[1], pixel, &index);

    if (as_background != CUV_IMPOSSIBLE && as_foreground != CUV_IMPOSSIBLE)
      terminal += (as_background - as_foreground) / (1 << (CUV_COST_BITS - CUV_NAT_BITS)) *
          energy->emphasis;
    if (params->before.picture.data) {
      const CuvPixel before = *cuv_pixel_at (&params->before.picture, x, y);

      terminal += (cuv_plane_row (&params->before.labels, y)[x] ? 1 : -1) *
          cuv_decay (CUV_LOYALTY, cuv_contrast (pixel, before), energy->change_rate);
    }
  }
  ((int32_t *) cuv_plane_row (&energy->terminals, y))[x] = terminal;
}

void cuv_energy_arcs_gpu (CuvExecutor *executor, const CuvEnergy *energy);
void cuv_energy_weigh_gpu (CuvExecutor *executor, const CuvEnergy *energy);

CUV_END_DECLS
