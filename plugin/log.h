/* The plugin's debug category, and logging what an executor tells. Level 4 has an element's choices
 * and each reason for a slow path, once. Level 6 has every frame's pairing and launches. */
#pragma once

#include "kernels/core/executor.h"

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (cuv_debug);
#undef GST_CAT_DEFAULT
#define GST_CAT_DEFAULT cuv_debug

void cuv_log_register (void);

/* Starts out as zeros, but for the element. */
typedef struct {
  GstElement *element;
  GSList *told; /* the reasons that have been logged at level 4 */
} CuvLog;

void cuv_log_listen_to (CuvLog *log, CuvExecutor *executor);

/* Lets each reason be logged again, as is due for new caps. */
void cuv_log_forget (CuvLog *log);

/* Names the time between these two after @element in a profiler, through NVTX. */
void cuv_log_begin_range (GstElement *element);
void cuv_log_end_range (void);
