/* The promises of bands.h, on loops that only count their rows. */
#include "kernels/core/bands.h"

#include "kernels/core/band_state.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 500, HEAVY_ROW = 1 << 20, PATIENCE_SECONDS = 60 };

typedef struct {
  int lead_rows;
  int meeting; /* no band ends until this many threads have begun */
  int threads; /* atomic */
  int collected, visits[ROWS];
} Count;

/* One thread's scratch memory. */
typedef struct {
  int next, run_length, kept;
} Walk;

static void
begin_walk (const void *data, void *scratch)
{
  g_assert_cmpuint ((uintptr_t) scratch % CUV_BAND_ALIGNMENT, ==, 0);
  *(Walk *) scratch = (Walk){ 0 };
  g_atomic_int_inc (&((Count *) data)->threads);
}

static void
walk_band (const void *data, const CuvBand *band)
{
  const gint64 deadline = g_get_monotonic_time () + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
  Count *count = (Count *) data;
  Walk *walk = band->scratch;

  while (g_atomic_int_get (&count->threads) < count->meeting) {
    g_assert_cmpint (g_get_monotonic_time (), <, deadline);
    g_usleep (G_TIME_SPAN_MILLISECOND);
  }
  for (int y = band->first; y < band->end; y++) {
    walk->run_length = y == walk->next ? walk->run_length + 1 : 1;
    walk->next = y + 1;
    if (y < band->first_kept)
      continue;
    g_assert_cmpint (walk->run_length, >, count->lead_rows);
    count->visits[y]++;
    walk->kept++;
  }
}

static void
collect_walk (const void *data, const void *scratch)
{
  ((Count *) data)->collected += ((const Walk *) scratch)->kept;
}

/* Checks that every row is made once, after its lead rows. Returns how many threads took part. */
static int
count_rows (CuvExecutor *executor, double row_work, int lead_rows, int meeting)
{
  Count count = { lead_rows, meeting };

  g_assert_true (cuv_bands_run (executor,
      &(CuvBands){ walk_band, &count, ROWS, row_work, sizeof (Walk), lead_rows,
          .prepare = begin_walk, .collect = collect_walk }));
  for (int y = 0; y < ROWS; y++)
    g_assert_cmpint (count.visits[y], ==, 1);
  g_assert_cmpint (count.collected, ==, ROWS);
  return count.threads;
}

static CuvExecutor *
executor_with (int threads)
{
  CuvExecutor *executor = cuv_executor_new_cpu ();

  executor->threads = threads;
  return executor;
}

static void
uses_the_threads_it_is_given (void)
{
  for (int threads = 1; threads <= 8; threads++) {
    CuvExecutor *executor = executor_with (threads);

    for (int lead_rows = 0; lead_rows < 30; lead_rows += 7)
      g_assert_cmpint (count_rows (executor, HEAVY_ROW, lead_rows, threads), ==, threads);
    cuv_executor_free (executor);
  }
}

static void
small_jobs_stay_with_the_caller (void)
{
  CuvExecutor *executor = executor_with (8);

  g_assert_cmpint (count_rows (executor, 1000, 2, 1), ==, 1);
  g_assert_false (cuv_executor_band_state (executor)->uses_pool);
  cuv_executor_free (executor);
}

static void
lack_of_memory_is_a_failure (void)
{
  CuvExecutor *executor = executor_with (8);
  Count count = { 0 };

  g_assert_false (cuv_bands_run (executor,
      &(CuvBands){ walk_band, &count, ROWS, HEAVY_ROW, G_MAXSIZE / 4, .prepare = begin_walk }));
  g_assert_cmpint (count.threads, ==, 0);
  g_assert_nonnull (strstr (cuv_executor_failure (executor), "allocate system memory"));
  cuv_executor_free (executor);
}

static gpointer
count_many_times (gpointer unused)
{
  for (int i = 0; i < 20; i++) {
    CuvExecutor *executor = executor_with (4);

    for (int lead_rows = 0; lead_rows < 20; lead_rows++)
      g_assert_cmpint (count_rows (executor, HEAVY_ROW, lead_rows, 1), <=, 4);
    cuv_executor_free (executor);
  }
  return NULL;
}

static void
callers_share_the_pool (void)
{
  GThread *callers[3];

  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    callers[i] = g_thread_new ("caller", count_many_times, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    g_thread_join (callers[i]);
}

static void
a_forked_child_has_helpers (void)
{
  CuvExecutor *executor = executor_with (3);
  int status = -1;

  g_assert_cmpint (count_rows (executor, HEAVY_ROW, 0, 3), ==, 3);

  const pid_t child = fork ();
  g_assert_cmpint (child, >=, 0);
  if (child == 0)
    alarm (PATIENCE_SECONDS);
  g_assert_cmpint (count_rows (executor, HEAVY_ROW, 0, 3), ==, 3);
  cuv_executor_free (executor);
  if (child == 0)
    _exit (0);
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

void
add_band_tests (void)
{
  g_test_add_func ("/bands/uses-the-threads-it-is-given", uses_the_threads_it_is_given);
  g_test_add_func ("/bands/small-jobs-stay-with-the-caller", small_jobs_stay_with_the_caller);
  g_test_add_func ("/bands/lack-of-memory-is-a-failure", lack_of_memory_is_a_failure);
  g_test_add_func ("/bands/callers-share-the-pool", callers_share_the_pool);
  g_test_add_func ("/bands/a-forked-child-has-helpers", a_forked_child_has_helpers);
}
