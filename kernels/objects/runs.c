/* Until the blobs are numbered, a run's `blob` holds its parent. That is always an earlier run, or
 * for a root the run itself. */
#include "kernels/objects/runs.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

enum { WORD_BITS = 64, WORK_OF_PIXEL = 4 };

typedef struct {
  const CuvByteMask *mask;
  int reach; /* 1 if runs that share only a corner touch */
  CuvRuns *runs;
  uint64_t *changes; /* a bit for each pixel that differs from the one on its left */
  int row_words;     /* with room for a change after the last pixel */
} Job;

void *
cuv_scratch_with_room (CuvExecutor *executor, int count, size_t item_size)
{
  return cuv_scratch (executor, item_size << (32 - __builtin_clz (count | 1)));
}

/* Makes a bit of each of 64 bytes that are 0 or 1. */
CUV_INLINE uint64_t
pack_flags (const uint8_t *flags)
{
  uint64_t word = 0;

  for (int i = 0; i < WORD_BITS; i += 8) {
    uint64_t eight;

    memcpy (&eight, flags + i, sizeof eight);
    word |= (eight * 0x0102040810204080 >> 56) << i;
  }
  return word;
}

/* Also leaves each row's number of runs in the next row's start. */
CUV_VECTORIZED static void
find_changes (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const int width = job->mask->plane.width;
  const uint8_t black = job->mask->black;
  uint8_t *restrict flags = band->scratch;

  memset (flags + width, 0, job->row_words * WORD_BITS - width);
  for (int y = band->first; y < band->end; y++) {
    const uint8_t *restrict row = cuv_plane_row (&job->mask->plane, y);
    uint64_t *changes = job->changes + y * job->row_words, before = 0;
    int count = 0;

    for (int x = 0; x < width; x++)
      flags[x] = row[x] > black;
    for (int i = 0; i < job->row_words; i++) {
      const uint64_t word = pack_flags (flags + i * WORD_BITS);

      changes[i] = word ^ (word << 1 | before >> (WORD_BITS - 1));
      count += __builtin_popcountll (changes[i]);
      before = word;
    }
    job->runs->row_starts[y + 1] = count / 2;
  }
}

static void
list_runs (const void *data, const CuvBand *band)
{
  const Job *job = data;
  uint16_t *columns = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    int count = 0;

    for (int i = 0; i < job->row_words; i++)
      for (uint64_t rest = job->changes[y * job->row_words + i]; rest; rest &= rest - 1)
        columns[count++] = i * WORD_BITS + __builtin_ctzll (rest);
    for (int i = 0, index = job->runs->row_starts[y]; i + 1 < count; i += 2, index++)
      job->runs->all[index] = (CuvRun){ columns[i], columns[i + 1], index };
  }
}

/* Halves the path on its way. */
static int
find_root (CuvRun *all, int index)
{
  while (all[index].blob != index)
    index = all[index].blob = all[all[index].blob].blob;
  return index;
}

static void
join_rows (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const int *starts = job->runs->row_starts, reach = job->reach;
  CuvRun *all = job->runs->all;

  for (int y = cuv_max (band->first, 1); y < band->end; y++) {
    const int above_end = starts[y], own_end = starts[y + 1];

    for (int above = starts[y - 1], own = above_end; above < above_end && own < own_end;) {
      const bool above_ends_first = all[above].end < all[own].end;

      if (all[above].first < all[own].end + reach && all[own].first < all[above].end + reach) {
        const int a = find_root (all, above), b = find_root (all, own);

        all[cuv_max (a, b)].blob = cuv_min (a, b);
      }
      above += above_ends_first;
      own += !above_ends_first;
    }
  }
}

static void
number_blobs (const void *data, const CuvBand *band)
{
  CuvRuns *runs = ((const Job *) data)->runs;
  CuvRun *all = runs->all;
  int count = runs->n_blobs;

  for (int i = runs->row_starts[band->first], end = runs->row_starts[band->end]; i < end; i++)
    all[i].blob = all[i].blob == i ? count++ : all[all[i].blob].blob;
  runs->n_blobs = count;
}

bool
cuv_runs_find (CuvExecutor *executor, const CuvByteMask *mask, bool diagonals, CuvRuns *runs)
{
  const int width = mask->plane.width, height = mask->plane.height, words = width / WORD_BITS + 1;
  const Job job = { mask, diagonals, runs,
    cuv_scratch (executor, sizeof (uint64_t) * words * height), words };
  const double work = width * WORK_OF_PIXEL;

  *runs = (CuvRuns){ .row_starts = cuv_scratch (executor, sizeof (int) * (height + 1)) };
  if (!cuv_bands_run (
          executor, &(CuvBands){ find_changes, &job, height, width, words * WORD_BITS }))
    return false;

  runs->row_starts[0] = 0;
  for (int y = 0; y < height; y++)
    runs->row_starts[y + 1] += runs->row_starts[y];
  runs->all = cuv_scratch_with_room (executor, runs->row_starts[height], sizeof (CuvRun));
  return cuv_bands_run (executor,
             &(CuvBands){ list_runs, &job, height, width, sizeof (uint16_t) * (width + 1) }) &&
      cuv_bands_run (executor, &(CuvBands){ join_rows, &job, height, work, .serial = true }) &&
      cuv_bands_run (executor, &(CuvBands){ number_blobs, &job, height, work, .serial = true });
}
