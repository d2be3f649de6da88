/* The base class of every element. element_type.c has its GObject side, and transform.c its
 * streaming side. */
#pragma once

#include "plugin/device.h"
#include "plugin/processor.h"
#include "plugin/report/reporter.h"
#include "plugin/stamper.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  GstBaseTransform parent;
  const CuvElement *element;
  const CuvProperty *properties;
  CuvSides sides;

  /* Under the object lock. */
  GValue *values; /* of those properties */
  gboolean values_changed;
  CuvBackend backend, active_backend;
  int device_id, active_device_id;
  gboolean device_changed;
  CuvChanges changes;

  GstCudaContext *context; /* from READY on */

  /* For the streaming thread. */
  CuvSettings *settings;   /* the last good ones */
  gboolean values_refused; /* they may yet suit the next caps */
  CuvFormats formats;
  gboolean negotiated, same_memory, peer_reads_strides, peer_crops;
  CuvProcessor processor;
  CuvStamper stamper;
  CuvReporter reporter;
} CuvTransform;

/* Registers a new type for @element as @name. */
gboolean cuv_element_register (GstPlugin *plugin, const CuvElement *element, const char *name);

void cuv_transform_install_methods (
    GstBaseTransformClass *klass, GstBaseTransformClass *parent_class);
