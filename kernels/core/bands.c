/* The caller starts with all the rows as its share, and takes bands from the top of it. A thread
 * with nothing to do takes over the lower half of the largest share. So each thread goes through
 * long runs of adjacent rows, and lead rows are repeated only where a thread has really joined. */
#include "kernels/core/bands.h"

#include "kernels/core/band_state.h"
#include "kernels/core/pool.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
  BAND_WORK = 1 << 17,  /* some tens of microseconds */
  BANDS_PER_THREAD = 8, /* fewer would not pay for waking the thread */
  MOST_THREADS = 64,
  MOST_SCRATCH_BYTES = 1 << 29, /* of all the helpers together */
};

/* The rows that a thread has yet to go through, lead rows included. */
typedef struct {
  alignas (int64_t) int next;
  int end;
} Share;

/* Each thread's has a cache line of its own. */
typedef struct {
  alignas (CUV_BAND_ALIGNMENT) _Atomic Share share;
  bool prepared;
} Seat;

typedef struct {
  Seat seats[MOST_THREADS];
  const CuvExecutor *executor;
  const CuvBandState *state;
  const CuvBands *bands;
  int band_rows, n_seats;
  uint8_t *scratch;
  size_t scratch_pitch;
  atomic_bool stopped;
} Loop;

/* Stays true once it is, even if the interrupt is withdrawn, since rows have been left out. */
static bool
must_stop (Loop *loop)
{
  if (cuv_executor_is_interrupted (loop->executor))
    loop->stopped = true;
  return loop->stopped;
}

static bool
take_band (const Loop *loop, Seat *seat, CuvBand *band)
{
  Share share = seat->share;

  do {
    band->first = share.next;
    band->end = cuv_min (share.next + loop->band_rows, share.end);
  } while (band->first < band->end &&
      !atomic_compare_exchange_weak (&seat->share, &share, ((Share){ band->end, share.end })));
  return band->first < band->end;
}

/* Gives @seat a part of the largest share, so that both threads then have as much to do. Returns
 * the part's first row, or -1 if no share is worth splitting. */
static int
split_largest_share (Loop *loop, Seat *seat)
{
  const int lead = loop->bands->lead_rows;

  for (;;) {
    Seat *owner = NULL;
    Share largest = { 0 };

    for (Seat *other = loop->seats; other < loop->seats + loop->n_seats; other++) {
      const Share share = other->share;

      if (share.end - share.next > largest.end - largest.next) {
        largest = share;
        owner = other;
      }
    }
    if (!owner || largest.end - largest.next < lead + 2 * loop->band_rows)
      return -1;

    /* This is more than @lead rows on, so it is past any lead rows that the owner has left. */
    const int middle = largest.next + (largest.end - largest.next + lead) / 2;
    if (atomic_compare_exchange_strong (
            &owner->share, &largest, ((Share){ largest.next, middle }))) {
      seat->share = (Share){ middle - lead, largest.end };
      return middle;
    }
  }
}

static void *
scratch_of (const Loop *loop, int index)
{
  return loop->scratch ? loop->scratch + index * loop->scratch_pitch : NULL;
}

static void
work (void *data, int index)
{
  Loop *loop = data;
  const CuvBands *bands = loop->bands;
  Seat *seat = &loop->seats[index];
  CuvBand band = { .scratch = scratch_of (loop, index), .executor = loop->executor };

  do {
    while (take_band (loop, seat, &band)) {
      if (must_stop (loop))
        return;
      if (!seat->prepared && bands->prepare)
        bands->prepare (bands->data, band.scratch);
      seat->prepared = true;
      if (loop->state->watch)
        loop->state->watch (loop->state->watcher);
      bands->run (bands->data, &band);
    }
    band.first_kept = split_largest_share (loop, seat);
  } while (band.first_kept >= 0);
}

static int
count_cores (CuvBandState *state)
{
  if (state->cores == 0)
    state->cores = cuv_pool_count_cores ();
  return state->cores;
}

/* Does not depend on how busy the pool is, so the same job always needs the same scratch memory. */
static int
count_seats (int threads, CuvBandState *state, const CuvBands *bands, double band_work)
{
  const double by_work =
      fmin (bands->rows, bands->rows * bands->row_work / (BANDS_PER_THREAD * band_work));
  const double by_memory = 1 + MOST_SCRATCH_BYTES / fmax ((double) bands->scratch_size, 1);
  const int useful = (int) fmin (fmin (by_work, by_memory), MOST_THREADS);

  if (bands->serial || useful <= 1)
    return 1;
  return cuv_min (useful, threads > 0 ? threads : count_cores (state));
}

static size_t
round_to_line (size_t bytes)
{
  return (bytes + CUV_BAND_ALIGNMENT - 1) / CUV_BAND_ALIGNMENT * CUV_BAND_ALIGNMENT;
}

static bool
reserve_scratch (CuvExecutor *executor, Loop *loop)
{
  loop->scratch = NULL;
  loop->scratch_pitch = round_to_line (loop->bands->scratch_size);
  if (loop->scratch_pitch == 0)
    return true;

  uint8_t *block = cuv_scratch (executor, loop->n_seats * loop->scratch_pitch + CUV_BAND_ALIGNMENT);
  if (block)
    loop->scratch = block + (round_to_line ((uintptr_t) block) - (uintptr_t) block);
  return block != NULL;
}

static void
work_with_helpers (int threads, CuvBandState *state, Loop *loop)
{
  if (!state->uses_pool)
    cuv_pool_ref ();
  state->uses_pool = true;
  cuv_pool_share (
      &(CuvPoolTask){ work, loop, loop->n_seats, cuv_max (threads, count_cores (state)) });
}

bool
cuv_bands_run (CuvExecutor *executor, const CuvBands *bands)
{
  if (cuv_executor_failure (executor) || cuv_executor_is_interrupted (executor))
    return false;
  if (bands->rows <= 0)
    return true;

  CuvBandState *state = cuv_executor_band_state (executor);
  const double band_work = state->band_work > 0 ? state->band_work : BAND_WORK;
  const int mark = cuv_scratch_mark (executor);
  Loop loop = {
    .executor = executor,
    .state = state,
    .bands = bands,
    .band_rows = (int) ceil (band_work / fmax (bands->row_work, 1)),
    .n_seats = count_seats (executor->threads, state, bands, band_work),
  };

  loop.seats[0].share = (Share){ -bands->lead_rows, bands->rows };
  if (!reserve_scratch (executor, &loop))
    loop.stopped = true;
  else if (loop.n_seats > 1)
    work_with_helpers (executor->threads, state, &loop);
  else
    work (&loop, 0);

  for (int i = 0; bands->collect && i < loop.n_seats; i++)
    if (loop.seats[i].prepared)
      bands->collect (bands->data, scratch_of (&loop, i));
  cuv_scratch_rewind (executor, mark);
  return !must_stop (&loop);
}
