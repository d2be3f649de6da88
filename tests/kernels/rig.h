/* Runs an operation on both backends, on seeded random cases, and compares the results.
 *
 * The same cases also run with no GPU. The CPU on several threads then stands in for it, as
 * on[GPU], and must give exactly the bytes of one thread. */
#pragma once

#include "elements/core/format.h"
#include "kernels/core/border.h"
#include "tests/kernels/trace.h"

typedef enum { CPU, GPU, N_BACKENDS } Backend;

/* One image on both backends. Each plane has a block of its own, with guard bands around it. */
typedef struct {
  CuvImage on[N_BACKENDS];
  struct {
    uint8_t *cpu, *gpu, *before;
    gsize size, offset;
  } blocks[CUV_MAX_PLANES];
  gboolean has_gpu;    /* or else the `gpu` blocks are system memory too */
  gboolean exact_rows; /* no padding may be written */
} Twin;

typedef struct {
  GRand *random;
  CuvExecutor *on[N_BACKENDS];
  GPtrArray *twins;
} Rig;

/* Adds tests that call @run for each of the seeds_to_run().
 *
 *   @path            compares the GPU with the CPU, in 300 cases
 *   /threads@path    compares 3 and 8 threads with one, in 40 cases
 *   /interrupt@path  interrupts those cases part of the way, and counts the bands that still run */
void rig_add (const char *path, void (*run) (Rig *rig));

/* The first of those alone, for a test of what only the GPU does. */
void rig_add_on_gpu (const char *path, void (*run) (Rig *rig));

/* The first two, for an operation that does not run in bands. */
void rig_add_without_bands (const char *path, void (*run) (Rig *rig));

/* Whether on[GPU] was interrupted on purpose, so that its results mean nothing. */
gboolean rig_was_interrupted (const Rig *rig);

/* From @low to the last argument inclusive, which may be a literal with commas in it. A test that
 * fails prints what these drew, and where. */
#define rig_int(rig, low, ...) \
  ((int) trace_draw (G_STRLOC " from " #low " to " #__VA_ARGS__, \
      g_rand_int_range ((rig)->random, low, (__VA_ARGS__) + 1)))
#define rig_real(rig, low, high) \
  trace_draw (G_STRLOC " from " #low " to " #high, g_rand_double_range ((rig)->random, low, high))

/* Any video format or matrix that filters take, of a size that is often tiny or near a tile's. */
CuvFormat rig_format (Rig *rig);
CuvFormat rig_video_format (Rig *rig, const CuvFormat *size);
CuvBorder rig_border (Rig *rig, const CuvImage *image);

/* A random `keep_alpha` for a filter of luma. Such a filter never has to keep a plane of alpha. */
gboolean rig_keeps_alpha (Rig *rig, const CuvFormat *format);

/* Plain planes of random samples, which poison an output. Padding is random too. */
Twin *rig_twin (Rig *rig, const CuvImage *shape);
Twin *rig_twin_of (Rig *rig, const CuvFormat *format);

/* The same at any stride and offset, and with the steps and byte order of @shape. */
Twin *rig_unaligned_twin (Rig *rig, const CuvImage *shape);

/* Weights for @image on both backends: sparse, dense or empty, and all 0 or 255 unless @blend. */
void rig_weights (Rig *rig, const CuvImage *image, gboolean blend, CuvWeights weights[N_BACKENDS]);

/* Copies the CPU's samples, after an edit, to the GPU. */
void rig_upload (Twin *twin);

/* Multiplies the f32 samples of @twin on both backends. */
void rig_scale_floats (Twin *twin, float factor);

/* The GPU's result, on the host. Checks the guard bands. After an interrupt it is the CPU's. */
CuvImage rig_download (Rig *rig, Twin *twin);

/* Integers differ by at most @tolerance, and floats by that many 1e-5 of their range. */
void rig_compare (Rig *rig, Twin *twin, int tolerance);

void rig_assert_kernel (const Rig *rig, const char *name);
