/* Medians of large windows on the CPU, which follow the window as it slides over a tile.
 *
 * For 8 bits this is Perreault and Hébert's method, whose cost does not grow with the window.
 * Deeper samples would need too many bins. They are replaced by their ranks within the tile, so
 * that a window is a set of bits, and a step costs as much as the window's side. */
#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/median.h"

enum {
  TILE_WIDTH = 256,
  TILE_HEIGHT = 128,
  WIDEST_INPUT = TILE_WIDTH + 2 * CUV_MEDIAN_MAX_RADIUS,
  LARGEST_INPUT = WIDEST_INPUT * (TILE_HEIGHT + 2 * CUV_MEDIAN_MAX_RADIUS),
  BINS = 16,
  WORD_BITS = 64,
};

/* For each bin, how many samples lie in it or in a lower one. */
typedef uint16_t Counts __attribute__ ((vector_size (BINS * sizeof (uint16_t))));

/* The counts of the high four bits, and for each value of those the counts of the low four. */
typedef struct {
  Counts coarse, fine[BINS];
} Histogram;

/* Half of this, from BINS - b on, is the Counts of one sample in bin b. */
static const uint16_t STEP[2 * BINS] = { [BINS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };

CUV_INLINE void
count_row (const CuvMedianJob *job, CuvRect tile, int slot, int y, bool enters, Histogram *columns)
{
  const uint8_t *row = cuv_plane_row (&job->src, cuv_clamp (y, 0, job->src.height - 1)) + slot;
  const int left = tile.x - job->width / 2, last = job->src.width - 1, slots = job->src.slots;

  for (int x = 0, count = tile.width + job->width - 1; x < count; x++) {
    const int sample = row[cuv_clamp (left + x, 0, last) * slots];
    Counts coarse, fine;

    memcpy (&coarse, STEP + BINS - sample / BINS, sizeof coarse);
    memcpy (&fine, STEP + BINS - sample % BINS, sizeof fine);
    columns[x].coarse += enters ? coarse : -coarse;
    columns[x].fine[sample / BINS] += enters ? fine : -fine;
  }
}

/* The bin of the sample that has @rank, from 0. */
CUV_INLINE int
bin_of_rank (const Counts *counts, int rank)
{
  const Counts is_past = ((uint16_t) rank - *counts) >> 15;
  uint64_t parts[sizeof is_past / sizeof (uint64_t)];

  memcpy (parts, &is_past, sizeof parts);
  return BINS - (int) ((parts[0] + parts[1] + parts[2] + parts[3]) * 0x0001000100010001 >> 48);
}

/* A window's fine counts are brought up to date only when the median falls among them. */
CUV_INLINE void
slide_along_row (const CuvMedianJob *job, const Histogram *columns, int count, uint8_t *out)
{
  const int width = job->width, middle = width * job->height / 2, slots = job->dst.slots;
  Histogram window = { 0 };
  int counted_at[BINS];

  for (int bin = 0; bin < BINS; bin++)
    counted_at[bin] = -width;
  for (int x = 0; x < width - 1; x++)
    window.coarse += columns[x].coarse;
  for (int x = 0; x < count; x++) {
    window.coarse += columns[x + width - 1].coarse;

    const int bin = bin_of_rank (&window.coarse, middle);
    Counts fine = { 0 };
    if (2 * (x - counted_at[bin]) > width) {
      for (int i = x; i < x + width; i++)
        fine += columns[i].fine[bin];
    } else {
      fine = window.fine[bin];
      for (int i = counted_at[bin]; i < x; i++)
        fine += columns[i + width].fine[bin] - columns[i].fine[bin];
    }
    window.fine[bin] = fine;
    counted_at[bin] = x;
    out[x * slots] = bin * BINS + bin_of_rank (&fine, middle - (bin ? window.coarse[bin - 1] : 0));
    window.coarse -= columns[x].coarse;
  }
}

CUV_VECTORIZED static void
filter_bytes (const CuvMedianJob *job, CuvRect tile, int slot, Histogram *columns)
{
  const int radius = job->height / 2;

  memset (columns, 0, (tile.width + job->width - 1) * sizeof *columns);
  for (int y = tile.y - radius; y < tile.y + radius; y++)
    count_row (job, tile, slot, y, true, columns);
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    count_row (job, tile, slot, y + radius, true, columns);
    slide_along_row (
        job, columns, tile.width, cuv_plane_row (&job->dst, y) + tile.x * job->dst.slots + slot);
    count_row (job, tile, slot, y - radius, false, columns);
  }
}

typedef struct {
  uint32_t key, place;
} Item;

typedef struct {
  Item items[2][LARGEST_INPUT];
  uint16_t ranks[LARGEST_INPUT];                   /* by place */
  uint64_t members[LARGEST_INPUT / WORD_BITS + 1]; /* a bit for each rank in the window */
} Ranking;

_Static_assert(LARGEST_INPUT <= UINT16_MAX, "ranks have 16 bits");

/* Sorts the tile's input into items[0], a byte at a time. Keys have an even number of bytes. */
static void
rank_input (const CuvMedianJob *job, CuvRect tile, int slot, Ranking *ranking)
{
  const int left = tile.x - job->width / 2, top = tile.y - job->height / 2;
  int count = 0;

  for (int y = 0; y < tile.height + job->height - 1; y++)
    for (int x = 0; x < tile.width + job->width - 1; x++)
      ranking->items[0][count++] =
          (Item){ cuv_median_key_near (&job->src, left + x, top + y, slot), y * WIDEST_INPUT + x };

  for (int byte = 0; byte < cuv_depth_size (job->src.type.depth); byte++) {
    const Item *from = ranking->items[byte % 2];
    int starts[UINT8_MAX + 2] = { 0 };

    for (int i = 0; i < count; i++)
      starts[(uint8_t) (from[i].key >> 8 * byte) + 1]++;
    for (int digit = 0; digit < UINT8_MAX; digit++)
      starts[digit + 1] += starts[digit];
    for (int i = 0; i < count; i++)
      ranking->items[1 - byte % 2][starts[(uint8_t) (from[i].key >> 8 * byte)]++] = from[i];
  }
  for (int i = 0; i < count; i++)
    ranking->ranks[ranking->items[0][i].place] = i;
}

/* Where the search for the median stands. */
typedef struct {
  int word;  /* of Ranking.members */
  int below; /* how many members the words before it have */
} Cursor;

/* Adds a row or a column of the input to the window, or with a @sign of -1 takes it out. */
CUV_INLINE void
toggle (Ranking *ranking, int place, int step, int count, int sign, Cursor *cursor)
{
  for (int i = 0; i < count; i++) {
    const int rank = ranking->ranks[place + i * step];

    ranking->members[rank / WORD_BITS] ^= (uint64_t) 1 << rank % WORD_BITS;
    cursor->below += sign * (rank / WORD_BITS < cursor->word);
  }
}

/* The rank of the window's member that has @lesser members before it. */
CUV_INLINE int
find_member (const uint64_t *members, int lesser, Cursor *cursor)
{
  while (cursor->below > lesser)
    cursor->below -= __builtin_popcountll (members[--cursor->word]);
  while (cursor->below + __builtin_popcountll (members[cursor->word]) <= lesser)
    cursor->below += __builtin_popcountll (members[cursor->word++]);

  uint64_t rest = members[cursor->word];
  for (int i = cursor->below; i < lesser; i++)
    rest &= rest - 1;
  return cursor->word * WORD_BITS + __builtin_ctzll (rest);
}

/* The window goes right along even rows, and back along odd ones. */
CUV_VECTORIZED static void
filter_ranks (const CuvMedianJob *job, CuvRect tile, int slot, Ranking *ranking)
{
  const int width = job->width, height = job->height;
  Cursor cursor = { 0 };

  rank_input (job, tile, slot, ranking);
  memset (ranking->members, 0, sizeof ranking->members);
  for (int y = 0; y < height - 1; y++)
    toggle (ranking, y * WIDEST_INPUT, 1, width, 1, &cursor);
  for (int y = 0, x = 0, ahead = 1; y < tile.height; y++, ahead = -ahead) {
    const int top = y * WIDEST_INPUT;

    toggle (ranking, top + (height - 1) * WIDEST_INPUT + x, 1, width, 1, &cursor);
    for (;; x += ahead) {
      cuv_median_put (job->dst.type.depth, cuv_plane_row (&job->dst, tile.y + y),
          (tile.x + x) * job->dst.slots + slot,
          ranking->items[0][find_member (ranking->members, width * height / 2, &cursor)].key);
      if (x + ahead < 0 || x + ahead == tile.width)
        break;

      const int left = top + cuv_min (x, x + ahead);
      toggle (ranking, left, WIDEST_INPUT, height, -ahead, &cursor);
      toggle (ranking, left + width, WIDEST_INPUT, height, ahead, &cursor);
    }
    toggle (ranking, top + x, 1, width, -1, &cursor);
  }
}

/* A row of the band is a tile. */
static void
filter_band (const void *data, const CuvBand *band)
{
  const CuvMedianJob *job = data;
  const int across = cuv_ceil_div (job->src.width, TILE_WIDTH);

  for (int i = band->first; i < band->end; i++) {
    const CuvRect tile = cuv_rect_intersect ((CuvRect){ 0, 0, job->src.width, job->src.height },
        (CuvRect){ i % across * TILE_WIDTH, i / across * TILE_HEIGHT, TILE_WIDTH, TILE_HEIGHT });

    for (int slot = 0; slot < job->src.slots; slot++) {
      if (slot != job->kept_slot && job->src.type.depth == CUV_U8)
        filter_bytes (job, tile, slot, band->scratch);
      else if (slot != job->kept_slot)
        filter_ranks (job, tile, slot, band->scratch);
    }
  }
}

void
cuv_median_by_sliding (CuvExecutor *executor, const CuvMedianJob *job)
{
  const CuvPlane *src = &job->src;

  cuv_bands_run (executor,
      &(CuvBands){ filter_band, job,
          cuv_ceil_div (src->width, TILE_WIDTH) * cuv_ceil_div (src->height, TILE_HEIGHT),
          (double) CUV_WORK_OF_SCALAR * LARGEST_INPUT * src->slots,
          src->type.depth == CUV_U8 ? WIDEST_INPUT * sizeof (Histogram) : sizeof (Ranking) });
}
