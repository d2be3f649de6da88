/* Makes a pool give back the buffers that it no longer needs. A stock pool keeps all that it has
 * ever allocated, even once it is deactivated, for as long as one of them is held. */
#pragma once

#include <gst/gst.h>

/* Gives @klass its methods to acquire, release, free and flush. A class that then sets its own
 * free_buffer() chains up to cuv_idle_free_buffer(). */
void cuv_idle_install_methods (GstBufferPoolClass *klass);
void cuv_idle_free_buffer (GstBufferPool *pool, GstBuffer *buffer);

/* Call it as an instance of such a class is initialised. */
void cuv_idle_init (GstBufferPool *pool);
