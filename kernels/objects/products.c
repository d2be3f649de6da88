/* The CPU multiplies the Fourier transforms of overlapping tiles by the pattern's. Doubles are so
 * precise that rounding then gives the exact sums. Two tiles go through at once, as the real and
 * the imaginary part, which stay apart because the pattern is real. */
#include "kernels/objects/products.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <math.h>

enum { LANES = 8, SHORTEST_SIDE = 64, LONGEST_SIDE = 2 * CUV_PATTERN_MAX_SIZE, WORK_OF_POINT = 64 };

/* A tile is a run of strips of LANES columns, and this is one row of a strip. The columns of a
 * strip are transformed together. */
typedef struct {
  double re[LANES], im[LANES];
} Points;

typedef struct {
  int width, height;                                         /* of a tile */
  double cosines[LONGEST_SIDE / 2], sines[LONGEST_SIDE / 2]; /* of half a turn */
  Points spectrum[]; /* the pattern's, as transform() has it */
} Form;

typedef struct {
  const Form *form;
  CuvPlane src, sums;
  int step_x, step_y; /* the results of a tile */
  int across, tiles;
} Job;

CUV_INLINE void
split_pair (Points *restrict a, Points *restrict b, double cosine, double sine)
{
  for (int l = 0; l < LANES; l++) {
    const double re = a->re[l] - b->re[l], im = a->im[l] - b->im[l];

    a->re[l] += b->re[l];
    a->im[l] += b->im[l];
    b->re[l] = re * cosine + im * sine;
    b->im[l] = im * cosine - re * sine;
  }
}

/* Undoes split_pair(), but for a factor of 2. */
CUV_INLINE void
join_pair (Points *restrict a, Points *restrict b, double cosine, double sine)
{
  for (int l = 0; l < LANES; l++) {
    const double re = b->re[l] * cosine - b->im[l] * sine, im = b->im[l] * cosine + b->re[l] * sine;

    b->re[l] = a->re[l] - re;
    b->im[l] = a->im[l] - im;
    a->re[l] += re;
    a->im[l] += im;
  }
}

/* The way forwards leaves the frequencies in bit-reversed order, and the way back takes them so. */
CUV_VECTORIZED static void
transform_columns (const Form *form, Points *tile, int columns, int length, bool back)
{
  for (Points *strip = tile; strip < tile + columns / LANES * length; strip += length) {
    for (int stage = 1; stage < length; stage *= 2) {
      const int half = back ? stage : length / 2 / stage,
                turn = back ? LONGEST_SIDE / 2 / stage : LONGEST_SIDE / length * stage;

      for (Points *run = strip; run < strip + length; run += 2 * half) {
        for (int i = 0; i < half; i++) {
          if (back)
            join_pair (run + i, run + i + half, form->cosines[i * turn], form->sines[i * turn]);
          else
            split_pair (run + i, run + i + half, form->cosines[i * turn], form->sines[i * turn]);
        }
      }
    }
  }
}

CUV_VECTORIZED static void
transpose (const Points *restrict from, int width, int height, Points *restrict to)
{
  for (int x = 0; x < width; x += LANES) {
    for (int y = 0; y < height; y += LANES) {
      const Points *square = from + x / LANES * height + y;
      Points *turned = to + y / LANES * width + x;

      for (int i = 0; i < LANES; i++) {
        for (int l = 0; l < LANES; l++) {
          turned[i].re[l] = square[l].re[i];
          turned[i].im[l] = square[l].im[i];
        }
      }
    }
  }
}

/* Overwrites @from, a tile of @width × @height. The result in @to is transposed. */
static void
transform (const Form *form, Points *from, int width, int height, bool back, Points *to)
{
  transform_columns (form, from, width, height, back);
  transpose (from, width, height, to);
  transform_columns (form, to, height, width, back);
}

/* By the conjugate of the pattern's spectrum. */
CUV_VECTORIZED static void
multiply (Points *restrict tile, const Points *restrict pattern, int count)
{
  for (int i = 0; i < count; i++) {
    for (int l = 0; l < LANES; l++) {
      const double re = tile[i].re[l], im = tile[i].im[l];

      tile[i].re[l] = re * pattern[i].re[l] + im * pattern[i].im[l];
      tile[i].im[l] = im * pattern[i].re[l] - re * pattern[i].im[l];
    }
  }
}

static int
count_points (const Form *form)
{
  return form->width / LANES * form->height;
}

static double *
part_at (const Form *form, Points *tile, bool imaginary, int x, int y)
{
  Points *points = &tile[x / LANES * form->height + y];

  return imaginary ? points->im : points->re;
}

/* Reads what @plane has of the tile at @left, @top into one part of @tile. */
static void
read_part (const Form *form, const CuvPlane *plane, int left, int top, bool imaginary, Points *tile)
{
  const int width = cuv_min (form->width, plane->width - left),
            height = cuv_min (form->height, plane->height - top);

  for (int x = 0; x < width; x += LANES) {
    for (int y = 0; y < height; y++) {
      const uint8_t *from = cuv_plane_row (plane, top + y) + left + x;
      double *to = part_at (form, tile, imaginary, x, y);

      for (int l = 0; l < cuv_min (LANES, width - x); l++)
        to[l] = from[l];
    }
  }
}

static void
write_part (const Job *job, int left, int top, bool imaginary, Points *tile)
{
  const double scale = 1.0 / (job->form->width * job->form->height);
  const int width = cuv_min (job->step_x, job->sums.width - left),
            height = cuv_min (job->step_y, job->sums.height - top);

  for (int x = 0; x < width; x += LANES) {
    for (int y = 0; y < height; y++) {
      const double *from = part_at (job->form, tile, imaginary, x, y);
      uint32_t *to = (uint32_t *) cuv_plane_row (&job->sums, top + y) + left + x;

      /* No sum is negative. */
      for (int l = 0; l < cuv_min (LANES, width - x); l++)
        to[l] = (uint32_t) (from[l] * scale + 0.5); // NOLINT(*-incorrect-roundings)
    }
  }
}

/* A row of the band is a pair of tiles. */
static void
multiply_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const Form *form = job->form;
  Points *tile = band->scratch, *spectrum = tile + count_points (form);

  for (int pair = band->first; pair < band->end; pair++) {
    const int end = cuv_min (2 * pair + 2, job->tiles);

    memset (tile, 0, count_points (form) * sizeof *tile);
    for (int i = 2 * pair; i < end; i++)
      read_part (form, &job->src, i % job->across * job->step_x, i / job->across * job->step_y,
          i % 2, tile);
    transform (form, tile, form->width, form->height, false, spectrum);
    multiply (spectrum, form->spectrum, count_points (form));
    transform (form, spectrum, form->height, form->width, true, tile);
    for (int i = 2 * pair; i < end; i++)
      write_part (job, i % job->across * job->step_x, i / job->across * job->step_y, i % 2, tile);
  }
}

/* Tiles overlap by the pattern's side, so they are several times as long. */
static int
tile_side_for (int pattern_side)
{
  int side = SHORTEST_SIDE;

  while (side < 4 * pattern_side && side < LONGEST_SIDE)
    side *= 2;
  return side;
}

void
cuv_pattern_prepare (CuvExecutor *executor, const CuvPlane *plane, CuvPattern *pattern)
{
  pattern->width = plane->width;
  pattern->height = plane->height;
  if (executor->on_gpu) {
    cuv_pattern_prepare_gpu (executor, plane, pattern);
    return;
  }

  const int mark = cuv_scratch_mark (executor);
  const int width = tile_side_for (plane->width), height = tile_side_for (plane->height);
  const size_t size = sizeof (Points) * (width / LANES) * height;
  Form *form = cuv_block_reserve (executor, &pattern->form, sizeof (Form) + size);
  Points *tile = cuv_scratch (executor, size);

  if (form && tile) {
    form->width = width;
    form->height = height;
    for (int i = 0; i < LONGEST_SIDE / 2; i++)
      sincos (2 * M_PI * i / LONGEST_SIDE, &form->sines[i], &form->cosines[i]);
    memset (tile, 0, size);
    read_part (form, plane, 0, 0, false, tile);
    transform (form, tile, width, height, false, form->spectrum);
  }
  cuv_scratch_rewind (executor, mark);
}

void
cuv_products (
    CuvExecutor *executor, const CuvPattern *pattern, const CuvPlane *src, const CuvPlane *sums)
{
  if (cuv_executor_failure (executor))
    return;
  if (executor->on_gpu) {
    cuv_products_gpu (executor, pattern, src, sums);
    return;
  }

  const Form *form = pattern->form.data;
  Job job = { form, *src, *sums, form->width - pattern->width + 1,
    form->height - pattern->height + 1 };

  job.across = cuv_ceil_div (sums->width, job.step_x);
  job.tiles = job.across * cuv_ceil_div (sums->height, job.step_y);
  cuv_bands_run (executor,
      &(CuvBands){ multiply_band, &job, cuv_ceil_div (job.tiles, 2),
          (double) WORK_OF_POINT * form->width * form->height,
          2 * sizeof (Points) * count_points (form) });
}
