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
gboolean backend_is_cuda (void);

/* Says what the test is about to run, such as a seed and its settings. The text is printed if the
 * test then aborts or crashes, and at once with --verbose. */
void note_case (const char *format, ...) G_GNUC_PRINTF (1, 2);

typedef GstHarness Bed;

/* @chain is a launch line with one free pad at each end. Its first element is named "it". */
Bed *bed_new (const char *chain, const char *in_caps, const char *out_caps);
void bed_free (Bed *bed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Bed, bed_free)

/* Sets a property of "it" from text. */
void bed_set (Bed *bed, const char *property, const char *value);

/* Takes @buffer, and returns the one that comes out. */
GstBuffer *bed_process (Bed *bed, GstBuffer *buffer);

/* Flushes @input, and starts a new segment in time. */
void bed_flush (GstHarness *input);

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

/* @element's name and the settings of its example, for a launch line that runs in any folder. */
const char *example_line (const CuvElement *element);

/* The example as a chain with one input. A side pad that it needs gets the same frames. */
const char *working_line (const CuvElement *element);

/* Whether the first word of @line is @element's name. */
gboolean line_is_of (const char *line, const CuvElement *element);

/* Whether @line gets through a frame of @format on the CPU. */
gboolean line_takes (const char *line, const char *format);

/* Whether @line, which is @element's name and settings, reads earlier frames. */
gboolean line_has_history (const char *line, const CuvElement *element);

/* What such a line wants of input_pad() for frames of @in, or of RGB if that is NULL. The answer is
 * CUV_PAD_IGNORED too if there is no such pad, or if the settings are refused. */
CuvPadNeed input_need (const CuvElement *element, const char *line, const CuvFormat *in);

char *media_path (const char *name);

/* The name to request of @element's first side pad other than a mask, or NULL. */
const char *input_pad (const CuvElement *element);
gboolean has_pad (const CuvElement *element, const char *name);
