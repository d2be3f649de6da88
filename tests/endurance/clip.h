/* A few frames with their caps. */
#pragma once

#include "tests/endurance/lines.h"

typedef struct {
  GstCaps *caps;
  CuvFormat format;
  GPtrArray *frames;
  GPtrArray *reports; /* the structures that were posted while it was made */
} Clip;

/* With no frames yet. @caps may be NULL. */
Clip *clip_new (const char *caps);
void clip_free (Clip *clip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Clip, clip_free)

void clip_set_caps (Clip *clip, GstCaps *caps);

/* Takes @frame, and gives it the next time. */
void clip_append (Clip *clip, GstBuffer *frame);

/* Adds a frame of whole numbers, or of eighths for floats, within the type's range and this one. */
void clip_append_random (Clip *clip, GRand *random, double low, double high);

/* The same frames at random strides and offsets, and with a @context in CUDA memory. */
Clip *clip_scatter (const Clip *clip, GRand *random, Context *context);

/* All the samples of a clip in the default layout, as doubles: by frame, channel, row and
 * column. */
GArray *clip_samples (const Clip *clip);
