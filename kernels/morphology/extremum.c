#include "kernels/morphology/extremum.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"

#include <limits.h>
#include <string.h>

/* Defines a function that makes each sample of @out the extremum of those of two rows. */
#define DEFINE_MERGE(name, Sample) \
  CUV_VECTORIZED static void name ( \
      void *out, const void *first, const void *second, int bytes, bool smallest) \
  { \
    typedef Sample Type; \
    const Type *a = first, *b = second; \
    const int count = bytes / (int) sizeof (Type); \
    Type *best = out; \
\
    for (int i = 0; smallest && i < count; i++) \
      best[i] = b[i] < a[i] || isnan ((float) a[i]) ? b[i] : a[i]; \
    for (int i = 0; !smallest && i < count; i++) \
      best[i] = b[i] > a[i] || isnan ((float) a[i]) ? b[i] : a[i]; \
  }

DEFINE_MERGE (merge_u8, uint8_t)
DEFINE_MERGE (merge_u16, uint16_t)
DEFINE_MERGE (merge_s16, int16_t)
DEFINE_MERGE (merge_s32, int32_t)
DEFINE_MERGE (merge_f32, float)

static void
merge (const CuvExtremumPass *pass, void *out, const void *first, const void *second, int bytes)
{
  switch (pass->src.type.depth) {
  case CUV_U8:
    merge_u8 (out, first, second, bytes, pass->smallest);
    break;
  case CUV_U16:
    merge_u16 (out, first, second, bytes, pass->smallest);
    break;
  case CUV_S16:
    merge_s16 (out, first, second, bytes, pass->smallest);
    break;
  case CUV_S32:
    merge_s32 (out, first, second, bytes, pass->smallest);
    break;
  default:
    merge_f32 (out, first, second, bytes, pass->smallest);
  }
}

void
cuv_extremum_fill_neutral (CuvSampleType type, bool smallest, uint8_t *row, int count)
{
  const int size = cuv_depth_size (type.depth), bytes = count * size;

  cuv_sample_set (type, row, 0, smallest ? INFINITY : -INFINITY);
  for (int done = size; done < bytes; done *= 2)
    memcpy (row + done, row, cuv_min (done, bytes - done));
}

/* For @bytes of row @y from byte @first on, which begins a pixel. */
CUV_VECTORIZED static void
restore_alpha (const CuvExtremumPass *pass, int y, int first, int bytes)
{
  const int size = cuv_depth_size (pass->dst.type.depth);
  const uint8_t *restrict original = cuv_plane_row (&pass->original, y) + first;
  uint8_t *restrict out = cuv_plane_row (&pass->dst, y) + first;
  const uint8_t place = CUV_MAX_INTERLEAVED * size - size, alpha = pass->alpha_slot * size;

  for (int i = 0; i < bytes; i++) {
    const uint8_t kept = original[i], found = out[i];

    out[i] = (uint8_t) (i & place) == alpha ? kept : found;
  }
}

static void
taps_row_cpu (const CuvExtremumPass *pass, const CuvOffset *taps, int n_taps, int y)
{
  const CuvPlane *src = &pass->src, *dst = &pass->dst;
  uint8_t *out = cuv_plane_row (dst, y);

  if (!pass->accumulate)
    cuv_extremum_fill_neutral (dst->type, pass->smallest, out, dst->width * dst->slots);

  for (const CuvOffset *tap = taps; tap < taps + n_taps; tap++) {
    const int first = cuv_max (0, -tap->x), end = cuv_min (dst->width, src->width - tap->x);

    if (y + tap->y >= 0 && y + tap->y < src->height && first < end)
      merge (pass, out + first * dst->step, out + first * dst->step,
          cuv_plane_row (src, y + tap->y) + (first + tap->x) * src->step,
          (end - first) * dst->step);
  }
  if (pass->alpha_slot >= 0)
    restore_alpha (pass, y, 0, cuv_plane_row_bytes (dst));
}

typedef struct {
  const CuvExtremumPass *pass;
  const CuvOffset *taps;
  int n_taps;
} TapPass;

static void
taps_band (const void *data, const CuvBand *band)
{
  const TapPass *self = data;

  for (int y = band->first; y < band->end; y++)
    taps_row_cpu (self->pass, self->taps, self->n_taps, y);
}

void
cuv_extremum_of_taps (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvOffset *taps, int n_taps)
{
  if (cuv_executor_failure (executor))
    return;

  if (executor->on_gpu) {
    cuv_extremum_of_taps_gpu (executor, pass, taps, n_taps);
  } else {
    const TapPass self = { pass, taps, n_taps };

    cuv_bands_run (executor,
        &(CuvBands){ taps_band, &self, pass->dst.height,
            (double) cuv_plane_row_bytes (&pass->dst) * n_taps });
  }
}

/* Where a tile lies in the output, in bytes and rows, and the memory that it is made in. */
typedef struct {
  int byte, y;
  uint8_t *neutral, *level, *best;
} Tile;

static void
load_tile (const CuvExtremumPass *pass, const CuvTilePlan *plan, const Tile *tile)
{
  const int pitch = plan->pitch * CUV_CHUNK, left = tile->byte + plan->left * CUV_CHUNK;
  const int first = cuv_max (left, 0),
            end = cuv_min (left + pitch, cuv_plane_row_bytes (&pass->src));

  for (int row = 0; row < plan->rows; row++) {
    const int y = tile->y + plan->top + row;
    const int bytes = y >= 0 && y < pass->src.height ? end - first : 0;
    uint8_t *line = tile->level + row * pitch;

    if (bytes < pitch)
      memcpy (line, tile->neutral, pitch);
    if (bytes > 0)
      memcpy (line + first - left, cuv_plane_row (&pass->src, y) + first, bytes);
  }
}

static void
make_tile (const CuvExtremumPass *pass, const CuvTilePlan *plan, const Tile *tile)
{
  const int pitch = plan->pitch * CUV_CHUNK,
            rows = cuv_min (plan->height, pass->dst.height - tile->y);
  const int bytes =
      cuv_min (plan->width * CUV_CHUNK, cuv_plane_row_bytes (&pass->dst) - tile->byte);
  const uint8_t *best = tile->neutral;

  load_tile (pass, plan, tile);
  for (const CuvTileStep *step = plan->steps; step < plan->steps + plan->n_steps; step++) {
    const uint8_t *shifted = tile->level + step->shift;

    if (step->take)
      merge (pass, tile->best, best, shifted, (rows - 1) * pitch + bytes);
    else
      merge (pass, tile->level, tile->level, shifted, plan->rows * pitch - step->shift);
    best = step->take ? tile->best : best;
  }

  for (int row = 0; row < rows; row++) {
    uint8_t *out = cuv_plane_row (&pass->dst, tile->y + row) + tile->byte;

    if (pass->accumulate)
      merge (pass, out, out, best + row * pitch, bytes);
    else
      memcpy (out, best + row * pitch, bytes);
    if (pass->alpha_slot >= 0)
      restore_alpha (pass, tile->y + row, tile->byte, bytes);
  }
}

/* Scratch memory holds the three arrays of a Tile, each of @size bytes, with `neutral` first. */
typedef struct {
  const CuvExtremumPass *pass;
  const CuvTilePlan *plan;
  int size, columns;
} TilePass;

static void
fill_neutral_tile (const void *data, void *scratch)
{
  const TilePass *self = data;
  const CuvSampleType type = self->pass->dst.type;

  cuv_extremum_fill_neutral (
      type, self->pass->smallest, scratch, self->size / cuv_depth_size (type.depth));
}

/* A band counts tiles, row by row. */
static void
tiles_band (const void *data, const CuvBand *band)
{
  const TilePass *self = data;
  uint8_t *memory = band->scratch;

  for (int index = band->first; index < band->end; index++) {
    const Tile tile = { index % self->columns * self->plan->width * CUV_CHUNK,
      index / self->columns * self->plan->height, memory, memory + self->size,
      memory + 2 * self->size };

    make_tile (self->pass, self->plan, &tile);
  }
}

static void
tiles_cpu (CuvExecutor *executor, const CuvExtremumPass *pass, const CuvTilePlan *plan)
{
  const TilePass self = { pass, plan, plan->rows * plan->pitch * CUV_CHUNK,
    cuv_ceil_div (cuv_plane_row_bytes (&pass->dst), plan->width * CUV_CHUNK) };

  cuv_bands_run (executor,
      &(CuvBands){ tiles_band, &self, self.columns * cuv_ceil_div (pass->dst.height, plan->height),
          (double) self.size * plan->n_steps, .scratch_size = 3 * (size_t) self.size,
          .prepare = fill_neutral_tile });
}

/* The chunks that a row of boxes touches, times their rows, stay near an eighth of a tile. Then the
 * margins leave nearly half of it for output. */
int
cuv_extremum_most_columns (const CuvPlane *plane, int rows)
{
  return CUV_EXTREMUM_MOST_ROWS / rows * CUV_CHUNK / plane->step;
}

/* Gives the tile the shape in which its margins waste least. Outputs are whole 32-byte sectors. */
static CuvTilePlan
shape_tile (const CuvPlane *dst, CuvRect bounds, bool on_gpu)
{
  enum { SECTOR = 2, LONG_LINE = 64 };
  const int left = (int) floor ((double) bounds.x * dst->step / CUV_CHUNK);
  const int margin =
      cuv_ceil_div ((bounds.x + bounds.width - 1) * dst->step - left * CUV_CHUNK, CUV_CHUNK);
  const int chunks = cuv_ceil_div (cuv_plane_row_bytes (dst), CUV_CHUNK);
  int ideal = (int) sqrt (CUV_TILE_CHUNKS * (margin + 1.0) / bounds.height) - margin;
  CuvTilePlan plan = { left, bounds.y };

  /* A processor fetches long lines much better. */
  if (!on_gpu)
    ideal = cuv_max (ideal, cuv_min (LONG_LINE, CUV_TILE_CHUNKS / (3 * bounds.height) - margin));

  plan.width = cuv_round_up (
      cuv_ceil_div (chunks, cuv_ceil_div (chunks, cuv_round_up (cuv_max (ideal, 1), SECTOR))),
      SECTOR);
  plan.pitch = plan.width + margin;
  plan.height = cuv_min (CUV_TILE_CHUNKS / plan.pitch - (bounds.height - 1), dst->height);
  plan.rows = plan.height + bounds.height - 1;
  return plan;
}

/* Each step at most doubles the @span that the tile's extrema cover. */
static void
widen (CuvTilePlan *plan, int *span, int goal, int unit)
{
  while (*span < goal) {
    const int more = cuv_min (*span, goal - *span);

    plan->steps[plan->n_steps++] = (CuvTileStep){ (uint16_t) (more * unit) };
    *span += more;
  }
}

static CuvRect
bounds_of (const CuvRect *boxes, int n_boxes)
{
  int left = INT_MAX, top = INT_MAX, right = INT_MIN, bottom = INT_MIN;

  for (const CuvRect *box = boxes; box < boxes + n_boxes; box++) {
    left = cuv_min (left, box->x);
    top = cuv_min (top, box->y);
    right = cuv_max (right, box->x + box->width);
    bottom = cuv_max (bottom, box->y + box->height);
  }
  return (CuvRect){ left, top, right - left, bottom - top };
}

void
cuv_extremum_of_boxes (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvRect *boxes, int n_boxes)
{
  CuvTilePlan plan = shape_tile (&pass->dst, bounds_of (boxes, n_boxes), executor->on_gpu);
  const int step = pass->dst.step, pitch = plan.pitch * CUV_CHUNK;
  int span_x = 1, span_y = 1;

  for (const CuvRect *box = boxes; box < boxes + n_boxes; box++) {
    widen (&plan, &span_x, box->width, step);
    widen (&plan, &span_y, box->height, pitch);
    plan.steps[plan.n_steps++] = (CuvTileStep){
      (uint16_t) ((box->y - plan.top) * pitch + box->x * step - plan.left * CUV_CHUNK), true
    };
  }

  if (executor->on_gpu)
    cuv_extremum_of_tiles_gpu (executor, pass, &plan);
  else
    tiles_cpu (executor, pass, &plan);
}
