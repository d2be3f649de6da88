/* A caller lists its task as open, and sends invitations through a GThreadPool. An invitation names
 * no task: the helper that gets it joins whichever is open by then. So a helper that starts late
 * harms nobody, and no caller waits for it. */
#include "kernels/core/pool.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

/* A task that is being worked on. It lies on its caller's stack. */
typedef struct {
  const CuvPoolTask *task;
  GList link;
  int seats_taken, helpers_at_work;
  bool exhausted; /* a helper has found no more work to take */
  pthread_cond_t helpers_left;
} OpenTask;

/* The lock guards all the other fields, and those of every OpenTask. */
static struct {
  pthread_mutex_t lock;
  GThreadPool *threads;
  GQueue open_tasks;
  int references;
  int at_work; /* callers and helpers */
  int invited; /* helpers that have not started yet */
  bool forked;
} pool = { PTHREAD_MUTEX_INITIALIZER };

static void
lock_pool (void)
{
  pthread_mutex_lock (&pool.lock);
}

static void
unlock_pool (void)
{
  pthread_mutex_unlock (&pool.lock);
}

/* A forked child has none of its parent's other threads, so it forgets them and their tasks. */
static void
reset_in_child (void)
{
  pool.threads = NULL;
  g_queue_init (&pool.open_tasks);
  pool.at_work = pool.invited = 0;
  pool.forked = true;
  unlock_pool ();
}

__attribute__ ((constructor)) static void
watch_for_forks (void)
{
  pthread_atfork (lock_pool, unlock_pool, reset_in_child);
}

/* The cores' worth of time that a container allows, rounded up. The file holds microseconds and the
 * period that they are allowed in, or "max" for no limit. */
static int
cores_by_quota (void)
{
  g_autofree char *text = NULL;
  char *rest;

  if (!g_file_get_contents ("/sys/fs/cgroup/cpu.max", &text, NULL, NULL))
    return G_MAXINT;

  const gint64 quota = g_ascii_strtoll (text, &rest, 10), period = g_ascii_strtoll (rest, NULL, 10);
  return quota > 0 && period > 0 ? (int) MIN ((quota - 1) / period + 1, G_MAXINT) : G_MAXINT;
}

int
cuv_pool_count_cores (void)
{
  const int by_quota = cores_by_quota ();
  cpu_set_t allowed;
  const int by_affinity = sched_getaffinity (getpid (), sizeof allowed, &allowed) == 0 ?
      CPU_COUNT (&allowed) :
      (int) g_get_num_processors ();

  return MIN (by_affinity, by_quota);
}

void
cuv_pool_ref (void)
{
  lock_pool ();
  pool.references++;
  unlock_pool ();
}

void
cuv_pool_unref (void)
{
  lock_pool ();
  if (--pool.references == 0 && pool.threads)
    g_thread_pool_free (g_steal_pointer (&pool.threads), FALSE, FALSE);
  unlock_pool ();
}

static OpenTask *
find_task_to_join (void)
{
  for (const GList *link = pool.open_tasks.head; link; link = link->next) {
    OpenTask *open = link->data;

    if (!open->exhausted && open->seats_taken < open->task->seats &&
        pool.at_work < open->task->cores)
      return open;
  }
  return NULL;
}

static void
help (gpointer invitation, gpointer unused)
{
  lock_pool ();
  pool.invited--;
  for (OpenTask *open; (open = find_task_to_join ());) {
    const int seat = open->seats_taken++;

    open->helpers_at_work++;
    pool.at_work++;
    unlock_pool ();
    open->task->work (open->task->data, seat);
    lock_pool ();
    pool.at_work--;
    open->exhausted = true;
    if (--open->helpers_at_work == 0)
      pthread_cond_signal (&open->helpers_left);
  }
  unlock_pool ();
}

static void *
help_in_child (void *unused)
{
  help (NULL, NULL);
  return NULL;
}

/* Grows the pool to @count threads, and returns whether it has any. The pool is exclusive, since
 * GLib starts the threads of a shared one from another thread, which a forked process may lack. */
static bool
provide_threads (int count)
{
  if (!pool.threads) {
    g_autoptr (GError) error = NULL;

    pool.threads = g_thread_pool_new (help, NULL, 1, TRUE, &error);
    if (error && pool.threads)
      g_thread_pool_free (g_steal_pointer (&pool.threads), TRUE, FALSE);
  }
  if (pool.threads && g_thread_pool_get_max_threads (pool.threads) < count)
    g_thread_pool_set_max_threads (pool.threads, count, NULL);
  return pool.threads != NULL;
}

/* All of GLib's pools share a lock, which another thread may have held at the time of a fork. So a
 * forked child, whose @threads is NULL, starts a thread for each invitation instead. */
static void
invite (GThreadPool *threads)
{
  pthread_t thread;

  if (threads) {
    g_thread_pool_push (threads, &pool, NULL);
  } else if (pthread_create (&thread, NULL, help_in_child, NULL) == 0) {
    pthread_detach (thread);
  } else {
    lock_pool ();
    pool.invited--;
    unlock_pool ();
  }
}

void
cuv_pool_share (const CuvPoolTask *task)
{
  OpenTask open = { task, { &open }, .seats_taken = 1, .helpers_left = PTHREAD_COND_INITIALIZER };

  lock_pool ();
  g_queue_push_tail_link (&pool.open_tasks, &open.link);
  pool.at_work++;

  const int engaged = pool.at_work + pool.invited;
  int invitations = CLAMP (task->cores - engaged, 0, task->seats - 1);
  if (invitations > 0 && !pool.forked && !provide_threads (engaged + invitations - 1))
    invitations = 0;
  pool.invited += invitations;

  GThreadPool *threads = pool.threads;
  unlock_pool ();

  for (int i = 0; i < invitations; i++)
    invite (threads);
  task->work (task->data, 0);

  lock_pool ();
  g_queue_unlink (&pool.open_tasks, &open.link);
  while (open.helpers_at_work > 0)
    pthread_cond_wait (&open.helpers_left, &pool.lock);
  pool.at_work--;
  unlock_pool ();
  pthread_cond_destroy (&open.helpers_left);
}
