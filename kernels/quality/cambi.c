#include "kernels/quality/cambi.h"

#include "kernels/quality/cambi_job.h"

#include <math.h>

enum { BLACK = 64, WHITE = 940 };

/* A display of BT.1886, in nits, and the least change that is seen as a share of the luminance. */
static const double DISPLAY_BLACK = 0.01, DISPLAY_WHITE = 300, GAMMA = 2.4, LEAST_CONTRAST = 0.019;

static const double WORST_SHARE = 0.6;

typedef struct {
  int width, height;
} Size;

typedef struct {
  double least_luminance;
  Size frame, encode;
} TableKey;

typedef struct {
  CuvCambiVisibility visibility;
  int places[]; /* the frame's column for each of the encode's, and then its rows */
} Table;

static double
luminance (int value)
{
  const double black = pow (DISPLAY_BLACK, 1 / GAMMA), white = pow (DISPLAY_WHITE, 1 / GAMMA);

  return pow (black + (white - black) * (value - BLACK) / (WHITE - BLACK), GAMMA);
}

static CuvCambiVisibility
find_visibility (double least_luminance)
{
  CuvCambiVisibility visibility;
  int lit = BLACK, brightest = BLACK;

  while (lit < WHITE && luminance (lit) < least_luminance)
    lit++;
  for (int step = 1; step <= CUV_CAMBI_STEPS; step++) {
    while (luminance (brightest + 1 + step) > (1 + LEAST_CONTRAST) * luminance (brightest + 1))
      brightest++;
    visibility.brightest[step - 1] = brightest;
    /* libvmaf raises the value by the largest step before it compares. */
    visibility.darkest[step - 1] = lit > BLACK ? lit + 1 - step - CUV_CAMBI_STEPS : 0;
  }
  return visibility;
}

/* The nearest neighbours. libvmaf adds up their positions in floats, so they drift as these do. */
static void
find_places (int from, int to, int *places)
{
  const float ratio = (float) from / to;
  float position = ratio / 2 - 0.5F;

  for (int i = 0; i < to; i++) {
    places[i] = cuv_min ((int) lroundf (position), from - 1);
    position += ratio;
  }
}

static void
fill_table (const void *data, void *memory)
{
  const TableKey *key = data;
  Table *table = memory;

  table->visibility = find_visibility (key->least_luminance);
  find_places (key->frame.width, key->encode.width, table->places);
  find_places (key->frame.height, key->encode.height, table->places + key->encode.width);
}

static Size
encode_size (const CuvCambiParams *params, Size frame)
{
  const Size encode = { params->encode_width, params->encode_height };
  const bool is_within = encode.width <= frame.width && encode.height <= frame.height;

  return encode.width > 0 && encode.height > 0 && is_within ? encode : frame;
}

/* About a degree of view. */
static int
window_radius (Size size, bool is_halved)
{
  enum { WINDOW_AT_4K = 65, SIDES_OF_4K = 3840 + 2160 };
  const int side = WINDOW_AT_4K * (size.width + size.height) / SIDES_OF_4K;

  return cuv_min (is_halved ? cuv_ceil_div (side, 2) : side, CUV_CAMBI_MOST_WINDOW) / 2;
}

/* Half of the 7×7 at 4K, and one and a half fewer for each halving of the area. */
static int
most_even (Size size)
{
  enum { BLOCK = 64, HALF = 24, DOUBLINGS_AT_4K = 11 };
  const int blocks = (size.width / BLOCK) * (size.height / BLOCK);
  int doublings = 0;

  while (1 << doublings < blocks)
    doublings++;
  return (2 * HALF + 3 * (doublings - DOUBLINGS_AT_4K)) / 2;
}

static bool
plan_scales (CuvExecutor *executor, CuvCambiJob *job, bool is_halved)
{
  const CuvPlane *source = &job->marked;

  for (CuvCambiScale *scale = job->scales; scale < job->scales + CUV_CAMBI_SCALES; scale++) {
    const int step = is_halved || scale > job->scales ? 2 : 1;
    const int width = cuv_ceil_div (source->width, step),
              height = cuv_ceil_div (source->height, step);

    *scale = (CuvCambiScale){ *source, cuv_plane_shape (width, height, 1, CUV_U16), step,
      .worst = cuv_max ((int) (WORST_SHARE * (width * height)), 1) };
    if (!cuv_scratch_plane (executor, &scale->plane))
      return false;
    source = &scale->plane;
  }
  return true;
}

bool
cuv_cambi_fits (const CuvCambiParams *params, int width, int height)
{
  const Size size = encode_size (params, (Size){ width, height });

  return cuv_max (size.width, size.height) >= CUV_CAMBI_LEAST_SIDE;
}

void
cuv_cambi (
    CuvExecutor *executor, const CuvCambiParams *params, const CuvPlane *luma, CuvCambiSums *sums)
{
  const Size frame = { luma->width, luma->height }, size = encode_size (params, frame);
  const TableKey key = { params->least_luminance, frame, size };
  const Table *table = cuv_table (executor, fill_table, &key, sizeof key,
      sizeof (Table) + sizeof (int) * (size.width + size.height));

  if (!table)
    return;

  const bool is_halved = params->fast_height > 0 &&
      size.width * size.height >= params->fast_height * 16 / 9 * params->fast_height;
  const int mark = cuv_scratch_mark (executor);
  const int radius = window_radius (size, is_halved), window = 2 * radius + 1;
  CuvCambiJob job = {
    .luma = *luma,
    .columns = table->places,
    .rows = table->places + size.width,
    .undithers = (params->encode_depth ? params->encode_depth : luma->type.bits) < CUV_CAMBI_BITS,
    .most_even = most_even (size),
    .marked = cuv_plane_shape (size.width, size.height, 1, CUV_U16),
    .radius = radius,
    .unit = (float) CUV_CAMBI_FULL_BANDING / (window * window),
    .visibility = &table->visibility,
  };

  if (cuv_scratch_plane (executor, &job.marked) && plan_scales (executor, &job, is_halved))
    (executor->on_gpu ? cuv_cambi_gpu : cuv_cambi_cpu) (executor, &job, sums);
  cuv_scratch_rewind (executor, mark);
}

/* Each scale counts twice as much as the next coarser one. */
double
cuv_cambi_score (const CuvCambiParams *params, const CuvCambiSums *sums)
{
  double score = 0;

  for (int scale = 0; scale < CUV_CAMBI_SCALES; scale++)
    score = 2 * score + sums->means[scale];
  return fmin (score, params->most);
}
