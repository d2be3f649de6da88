/* The base class of every element: a GstBaseTransform around an operation. Each part of this struct
 * belongs to the file that its type is named after. */
#pragma once

#include "plugin/control.h"
#include "plugin/device.h"
#include "plugin/history.h"
#include "plugin/processor.h"
#include "plugin/report/reporter.h"

/* What queries.c has learnt of the next element. */
typedef struct {
  gboolean same_memory; /* it takes the kind of memory that we are given */
  gboolean reads_strides, crops;
  guint holds; /* how many buffers it has said that it needs */
} CuvPeer;

typedef struct {
  GstBaseTransform parent;
  const CuvElement *element;
  CuvDevice device;
  CuvControl control;
  CuvSides sides;
  int threads, reset_wanted, drop_wanted; /* atomic */
  GstClockTime latency; /* of the frames that wait for later ones. Under the object lock. */

  /* For the streaming thread. */
  CuvPeer peer;
  GstClockTime frame_time; /* by the input's frame rate, if it has one */
  CuvStamper stamper;
  CuvPairs pairs; /* the side frames of the frame at hand */
  CuvKeptFrames kept;
  CuvProcessor processor;
  CuvReporter reporter;
} CuvTransform;

/* GstBaseTransform's own methods. */
static inline const GstBaseTransformClass *
cuv_base_class (void)
{
  return g_type_class_peek_static (GST_TYPE_BASE_TRANSFORM);
}

/* The abstract type that has the properties and the life cycle of every element. */
GType gst_cuda_vision_transform_get_type (void);
