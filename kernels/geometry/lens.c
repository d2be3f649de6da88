#include "kernels/geometry/lens.h"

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
  return lens;
}

void
cuv_lens_map (CuvExecutor *executor, const CuvLens *lens, double zoom, const CuvPlane *map)
{
  const CuvLensJob job = { scaled_to (*lens, map->width, map->height), zoom, *map };

  if (executor->on_gpu) {
    cuv_lens_map_gpu (executor, &job);
    return;
  }
  for (int y = 0; y < map->height; y++)
    for (int x = 0; x < map->width; x++)
      cuv_lens_map_pixel (&job, x, y);
}
