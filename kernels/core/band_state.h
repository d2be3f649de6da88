/* What an executor keeps for bands.c. Operations have no use for it, but tests do. */
#pragma once

#include "kernels/core/executor.h"

typedef struct {
  int cores;      /* that this process may use, or 0 if they have not been counted yet */
  bool uses_pool; /* the executor has called cuv_pool_ref() */

  /* For tests. The steps in a band, or 0 for the usual number. */
  double band_work;
  /* For tests, and may be NULL. Called before each band, on the thread that runs it. */
  void (*watch) (void *watcher);
  void *watcher;
} CuvBandState;

CuvBandState *cuv_executor_band_state (CuvExecutor *executor);
