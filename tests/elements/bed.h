/* Elements under test: in a GstHarness that has a bus, or in a whole pipeline. */
#pragma once

#include "elements/core/element.h"

#include <gst/check/gstharness.h>

#define CUDA_VIDEO "video/x-raw(memory:CUDAMemory)"

/* Adds @test as /cpu/@path and /cuda/@path, with GST_CUDAVISION_BACKEND set to match. */
void add_on_both (const char *path, GTestFunc test);
void add_on_gpu (const char *path, GTestFunc test);

/* Sets that variable. Returns FALSE, with the test skipped, if it needs a GPU and there is none. */
gboolean use_backend (const char *name);

typedef GstHarness Bed;

/* @chain is a launch line with one free pad at each end. Its first element is named "it". */
Bed *bed_new (const char *chain, const char *in_caps, const char *out_caps);
void bed_free (Bed *bed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Bed, bed_free)

/* Sets a property of "it" from text. */
void bed_set (Bed *bed, const char *property, const char *value);

/* Takes @buffer, and returns the one that comes out. */
GstBuffer *bed_process (Bed *bed, GstBuffer *buffer);

void bed_assert_caps (Bed *bed, const char *subset_of);

/* Pops the next error or warning from @element's bus, whose text must match @pattern. */
void assert_message (GstElement *element, GstMessageType type, const char *pattern);
void assert_no_message (GstElement *element);

typedef GstElement Pipeline;

Pipeline *pipeline_new (const char *format, ...) G_GNUC_PRINTF (1, 2);
void pipeline_free (Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pipeline, pipeline_free)

/* Plays to the end, with no error. */
void pipeline_run (Pipeline *pipeline);

/* Plays until an error, whose text must match @pattern. */
void pipeline_assert_fails (Pipeline *pipeline, const char *pattern);

/* The element called @name, without a reference. */
GstElement *child (GstElement *bin, const char *name);

/* Collects a checksum of each buffer that reaches the element called @name. */
GPtrArray *collect_checksums (Pipeline *pipeline, const char *name);

GstBuffer *buffer_filled (gsize size, guint8 value);
GstBuffer *buffer_random (gsize size, guint32 seed);
GBytes *buffer_bytes (GstBuffer *buffer);
void assert_buffers_equal (GstBuffer *actual, GstBuffer *expected);
void assert_buffer_is (GstBuffer *buffer, gsize offset, gsize size, guint8 value);

/* A launch line for @element with settings that make it do some work on its one input. */
const char *working_line (const CuvElement *element);

char *media_path (const char *name);

/* The name to request of @element's first side pad other than a mask, or NULL. */
const char *input_pad (const CuvElement *element);
gboolean has_pad (const CuvElement *element, const char *name);
