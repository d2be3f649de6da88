#include "kernels/geometry/lens.h"

#include "kernels/core/bands.h"

enum {
  FOLD_STEPS = 1 << 14, /* from the axis to a right angle */

  /* A fitted rational model often has a pole next to a zero, and is sound on both sides of the
   * pair. So a model has turned back only if it stays that way for a degree. */
  SHORTEST_FOLD = FOLD_STEPS / 90,

  PIXEL_WORK = 4 * CUV_WORK_OF_SCALAR,
};

/* The edges of the frame stay its edges, as in cuv_resize(). */
static CuvLens
scaled_to (CuvLens lens, int width, int height)
{
  const double across = lens.width ? (double) width / lens.width : 1,
               down = lens.height ? (double) height / lens.height : 1;

  lens.fx *= across;
  lens.skew *= across;
  lens.cx = (lens.cx + 0.5) * across - 0.5;
  lens.fy *= down;
  lens.cy = (lens.cy + 0.5) * down - 0.5;

  if (lens.view.fx == 0) {
    lens.view = (CuvLensView){ lens.fx, lens.fy, lens.skew, lens.cx, lens.cy,
      { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
    return lens;
  }
  lens.view.fx *= across;
  lens.view.skew *= across;
  lens.view.cx = (lens.view.cx + 0.5) * across - 0.5;
  lens.view.fy *= down;
  lens.view.cy = (lens.view.cy + 0.5) * down - 0.5;
  return lens;
}

/* Walks away from the axis, and returns the last squared radius at which the picture still grew. */
static double
find_fold (const CuvLens *lens)
{
  double previous = 0, last_good = 0;
  int bad_steps = 0;

  for (int step = 1; step < FOLD_STEPS && bad_steps < SHORTEST_FOLD; step++) {
    const double r = tan (M_PI_2 * step / FOLD_STEPS), bent = r * cuv_lens_gain (lens, r * r);

    if (bent > previous && bent > 0) {
      last_good = r * r;
      bad_steps = 0;
    } else {
      bad_steps++;
    }
    previous = bent;
  }
  return bad_steps > 0 ? last_good : INFINITY;
}

static void
map_band (const void *data, const CuvBand *band)
{
  const CuvLensJob job = *(const CuvLensJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.map.width; x++)
      cuv_lens_map_pixel (&job, x, y);
}

void
cuv_lens_map (CuvExecutor *executor, const CuvLens *lens, double zoom, const CuvPlane *map)
{
  const CuvLensJob job = { scaled_to (*lens, map->width, map->height), zoom, find_fold (lens),
    *map };

  if (executor->on_gpu) {
    cuv_lens_map_gpu (executor, &job);
    return;
  }
  cuv_bands_run (executor, &(CuvBands){ map_band, &job, map->height, map->width * PIXEL_WORK });
}
