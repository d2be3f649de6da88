/* Launch lines that put an element to work, and what they give. */
#pragma once

#include "plugin/memory/compat.h"
#include "tests/elements/bed.h"

#define MOVING_SOURCE "videotestsrc pattern=colors horizontal-speed=5"

/* A piece of a launch line for @element's example, in which a tee feeds its side pads. With
 * @selects it gets a mask and a box, if it takes them. @id keeps the names of several pieces apart.
 */
char *busy_line (const CuvElement *element, gboolean selects, int id);

/* The context that elements take when they are given none, or NULL on the CPU backend. */
typedef GstCudaContext Context;
Context *default_context (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Context, gst_object_unref)

void give_context (GstElement *element, GstCudaContext *context);

/* Checks that two sets of collect_checksums() are the same, and not empty. */
void assert_same_frames (const GPtrArray *actual, const GPtrArray *expected, const char *what);

#define assert_cuda(call) g_assert_cmpstr (cudaGetErrorName (call), ==, "cudaSuccess")
