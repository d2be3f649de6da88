/* Runs an operation on both backends, on seeded random cases, and compares the results. */
#pragma once

#include "elements/core/format.h"
#include "kernels/core/border.h"

typedef enum { CPU, GPU, N_BACKENDS } Backend;

/* One image on both backends. Each plane has a block of its own, with guard bands around it. */
typedef struct {
  CuvImage on[N_BACKENDS];
  struct {
    uint8_t *cpu, *gpu, *before;
    gsize size, offset;
  } blocks[CUV_MAX_PLANES];
  gboolean exact_rows; /* no padding may be written */
} Twin;

typedef struct {
  GRand *random;
  CuvExecutor *on[N_BACKENDS];
  GPtrArray *twins;
} Rig;

/* Adds a test that calls @run for many seeds: CUV_TEST_CASES, or else 300. */
void rig_add (const char *path, void (*run) (Rig *rig));

/* From @low to @high inclusive. */
int rig_int (Rig *rig, int low, int high);
double rig_real (Rig *rig, double low, double high);

/* Any video format or matrix that filters take, of a size that is often tiny or near a tile's. */
CuvFormat rig_format (Rig *rig);
CuvFormat rig_video_format (Rig *rig, const CuvFormat *size);
CuvBorder rig_border (Rig *rig, const CuvImage *image);

/* Plain planes of random samples, which poison an output. Padding is random too. */
Twin *rig_twin (Rig *rig, const CuvImage *shape);
Twin *rig_twin_of (Rig *rig, const CuvFormat *format);

/* The same at any stride and offset, and with the steps and byte order of @shape. */
Twin *rig_unaligned_twin (Rig *rig, const CuvImage *shape);

/* Weights for @image on both backends: sparse, dense or empty, and all 0 or 255 unless @blend. */
void rig_weights (Rig *rig, const CuvImage *image, gboolean blend, CuvWeights weights[N_BACKENDS]);

/* Copies the CPU's samples, after an edit, to the GPU. */
void rig_upload (Twin *twin);

/* The GPU's result, on the host. Checks the guard bands. */
CuvImage rig_download (Rig *rig, Twin *twin);

/* Integers differ by at most @tolerance, and floats by that many 1e-5 of their range. */
void rig_compare (Rig *rig, Twin *twin, int tolerance);

void rig_assert_kernel (const Rig *rig, const char *name);
