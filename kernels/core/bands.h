/* Runs the loop over rows of a CPU path, on several cores and so that it can be interrupted.
 *
 * An operation writes a function that makes a band of rows, and describes the loop:
 *
 *   static void
 *   invert_band (const void *data, const CuvBand *band)
 *   {
 *     for (int y = band->first; y < band->end; y++)
 *       invert_row (data, y, band->scratch);
 *   }
 *
 *   cuv_bands_run (executor, &(CuvBands){ invert_band, job, height, .row_work = width });
 *
 * Bands run at the same time, in any order, and begin at other rows on every run. So a row's result
 * must not depend on which band it is in, and a band writes only its own rows and its scratch
 * memory. To sum floats, store a sum for each row, and add those in order afterwards.
 *
 * A "row" may be any piece of work that has a number, such as a tile. */
#pragma once

#include "kernels/core/executor.h"

/* Work is counted in steps, of which a vectorised loop takes one for each sample and operation. The
 * count decides how many rows make a band and how many threads are worth waking, so it need only be
 * right to a factor of a few. These are the steps for one sample in some common kinds of loop. */
enum {
  CUV_WORK_OF_DOUBLE = 8,  /* read into a row of doubles, changed, and written */
  CUV_WORK_OF_SCALAR = 32, /* made by a function of its own, which does not vectorise */
};

/* Scratch memory starts at a multiple of this, which is a cache line. */
enum { CUV_BAND_ALIGNMENT = 64 };

typedef struct {
  int first, end; /* the rows to go through, of which @end is not one */
  int first_kept; /* rows before this are lead rows, whose results must not be written */
  void *scratch;  /* this thread's own, which keeps its contents from band to band */
  /* Only for cuv_executor_is_interrupted(), in case a single row can take as long as a second. */
  const CuvExecutor *executor;
} CuvBand;

/* All fields after @row_work may be left out. */
typedef struct {
  void (*run) (const void *data, const CuvBand *band);
  const void *data;
  int rows;
  double row_work;     /* the steps that one row takes */
  size_t scratch_size; /* the bytes that each thread needs, which hold anything at first */

  /* For a filter that keeps a ring of earlier rows in scratch memory. Wherever a thread starts, it
   * first goes through this many rows before that place, which may be negative, to fill its ring.
   * Every other band follows straight on from that thread's previous band. */
  int lead_rows;

  /* Each row needs all those before it, so the calling thread takes the bands from top to bottom.
   */
  bool serial;

  /* Sets up a thread's scratch memory before that thread's first band. */
  void (*prepare) (const void *data, void *scratch);

  /* Called at the end on the calling thread, for each thread's scratch memory in turn. Rows are
   * shared out differently on every run, so this suits only exact results, such as counts. */
  void (*collect) (const void *data, const void *scratch);
} CuvBands;

/* Runs every row once, on up to executor->threads threads, of which the caller is one. Small jobs
 * stay on the calling thread. No function of @bands runs after this has returned.
 *
 * Returns false if the executor has failed, as for want of scratch memory, or is interrupted. Any
 * rows may then be unmade: do not use them as indices, nor keep them for later frames. Further
 * calls return at once, so an operation of several passes need not check each one. */
bool cuv_bands_run (CuvExecutor *executor, const CuvBands *bands);
