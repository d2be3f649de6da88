/* The CPU's union-find, which labelling and hysteresis share. Its nodes are the runs of set pixels
 * in a mask's rows. forest.cuh is the GPU's. */
#pragma once

#include "kernels/objects/byte_mask.h"

typedef struct {
  uint16_t first, end; /* columns, of which @end is not one */
  int blob;            /* counted from 0, by first pixel in raster order */
} CuvRun;

typedef struct {
  CuvRun *all;     /* in raster order */
  int *row_starts; /* the index of each row's first run, and then the number of runs */
  int n_blobs;
} CuvRuns;

/* Finds the runs of @mask and the blob of each, in scratch memory. With @diagonals, pixels that
 * share only a corner touch too. Returns false if the executor has failed or is interrupted. */
bool cuv_runs_find (CuvExecutor *executor, const CuvByteMask *mask, bool diagonals, CuvRuns *runs);

/* Scratch memory for a @count of items that changes from frame to frame. It seldom has to grow. */
void *cuv_scratch_with_room (CuvExecutor *executor, int count, size_t item_size);
