/* The process's one pool of helper threads, which join callers in their work while cores are idle.
 * Operations use it through bands.h. */
#pragma once

/* The cores that this process may use, by its affinity and its container's quota. */
int cuv_pool_count_cores (void);

/* The pool keeps its threads for as long as anyone holds a reference. */
void cuv_pool_ref (void);
void cuv_pool_unref (void);

typedef struct {
  /* Takes work until there is none left to take. The caller has @seat 0, and the helpers have 1, 2
   * and so on. There may be no helpers at all. */
  void (*work) (void *data, int seat);
  void *data;
  int seats; /* the most threads that may take part */
  int cores; /* no helper joins while this many threads are at work on any tasks */
} CuvPoolTask;

/* Works on @task, and then waits for only those helpers that have begun. The caller must
 * hold a reference. */
void cuv_pool_share (const CuvPoolTask *task);
