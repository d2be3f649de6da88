/* A forked child has only the thread that called fork(), but GLib and GStreamer still count on the
 * others. They would hand work to these, and wait for ever:
 *
 * - the idle threads of GLib's thread pools,
 * - the one thread that starts all other pool threads, from GLib 2.76 on,
 * - the system clock's thread, which serves timers. */
#include "python/native/module.h"

#include "python/native/fork.h"

#include <dlfcn.h>
#include <pthread.h>

typedef gboolean (*PushFunction) (GThreadPool *, gpointer, GError **);

typedef struct {
  GFunc function;
  gpointer data, pool_data;
} Work;

static PushFunction glib_push;
static pid_t importing_process, this_process;
static int push_was_called;

static void
note_process (void)
{
  this_process = getpid ();
}

pid_t
cuv_process_id (void)
{
  return this_process;
}

__attribute__ ((constructor)) static void
on_import (void)
{
  importing_process = this_process = getpid ();
  pthread_atfork (NULL, NULL, note_process);
  *(void **) &glib_push = dlsym (RTLD_NEXT, "g_thread_pool_push");
}

static gpointer
run_work (gpointer data)
{
  g_autofree Work *work = data;

  work->function (work->data, work->pool_data);
  return NULL;
}

/* Nothing can reset GLib's pools, and the one behind gst_element_call_async() is private. So this
 * module has a function with the name of GLib's. If importing the module is what loads GStreamer,
 * the dynamic linker sends GStreamer's calls here. A child gives each piece of work a new thread.
 */
__attribute__ ((visibility ("default"))) gboolean
g_thread_pool_push (GThreadPool *pool, gpointer data, GError **error)
{
  g_atomic_int_set (&push_was_called, TRUE);
  if (getpid () == importing_process)
    return glib_push (pool, data, error);

  Work *work = g_new (Work, 1);
  *work = (Work){ pool->func, data, pool->user_data };
  GThread *thread = g_thread_try_new ("pool", run_work, work, error);
  if (!thread) {
    g_free (work);
    return FALSE;
  }
  g_thread_unref (thread);
  return TRUE;
}

void
cuv_fork_renew_clock (void)
{
  static pid_t renewed_in;

  if (getpid () == importing_process || getpid () == renewed_in)
    return;
  renewed_in = getpid ();
  /* This reference is never dropped, since freeing the old clock would wait for its thread. */
  if (G_OBJECT_TYPE (gst_system_clock_obtain ()) == GST_TYPE_SYSTEM_CLOCK)
    gst_system_clock_set_default (NULL);
}

static PyObject *
threads_survive_fork (PyObject *module, PyObject *unused)
{
  return PyBool_FromLong (g_atomic_int_get (&push_was_called));
}

PyMethodDef cuv_fork_functions[] = {
  { "threads_survive_fork", threads_survive_fork, METH_NOARGS },
  { 0 },
};
