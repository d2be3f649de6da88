/* An element at work, with no pipeline around it: its settings, its state, and running it on
 * images. One thread uses an operation at a time, always with the same executor.
 *
 *   operation = cuv_operation_new (element, cuv_settings_parse (element, "sigma=3", &error));
 *   cuv_operation_plan (operation, &formats, &error);     formats.in gives formats.out
 *   cuv_operation_run (operation, executor, &(CuvCall){ &formats, &in, &out }, &error); */
#pragma once

#include "elements/core/region.h"
#include "elements/run/formats.h"
#include "elements/run/settings.h"
#include "elements/run/view.h"

typedef struct {
  const CuvElement *element;
  CuvSettings *settings;
  CuvWarnings warnings; /* for the caller to take after each run */

  /*< private >*/
  gpointer state;
  gpointer old_state; /* from before a reset. Freeing it needs the executor. */
  gboolean has_run;   /* since the last reset */
  GArray *boxes;
} CuvOperation;

/* A frame whose report waits for later frames takes two runs. See conclude() in CuvElement. */
typedef enum { CUV_WHOLE_RUN, CUV_PROCESS_ONLY, CUV_CONCLUDE_ONLY } CuvStage;

/* What one run gets. All but `formats` and `in` may be NULL. */
typedef struct {
  const CuvFormats *formats;
  const CuvView *in;
  const CuvView *out; /* NULL if the frame gives no output, or goes on as it is. It may be `in` for
                         CUV_DRAWS_ON_INPUT. */
  const CuvView *sides[CUV_MAX_SIDES];
  const CuvView *before[CUV_MAX_HISTORY], *after[CUV_MAX_HISTORY];
  CuvField first_field; /* see CuvWork */
  int output;           /* which of the frame's outputs this is */

  const GArray *regions; /* of CuvRegion: those of the input */
  GArray *new_regions;   /* gets what the element finds, or where it has moved those regions */
  GstStructure *report;  /* an element that reports needs one to add to */
  guint64 frame;
  CuvStage stage; /* CUV_CONCLUDE_ONLY reads `in` only to copy it to `out` */

  guint64 side_serials[CUV_MAX_SIDES]; /* see CuvWork */
  const GPtrArray *rectangles;

  gboolean mask_is_unknown; /* selects all that any mask could */
  gboolean ending;          /* `in` has been run before, and an output is still due */
} CuvCall;

/* These take @settings. The state outlasts new ones. */
CuvOperation *cuv_operation_new (const CuvElement *element, CuvSettings *settings);
void cuv_operation_configure (CuvOperation *operation, CuvSettings *settings);

/* @executor is that of its runs, and may be NULL if there were none. */
void cuv_operation_free (CuvOperation *operation, CuvExecutor *executor);

/* Forgets all earlier frames. Call it before a filter gets frames of another format. */
void cuv_operation_reset (CuvOperation *operation);

/* From `in` and `sides`, fills in the rest of @formats with the element's own choice. */
gboolean cuv_operation_plan (const CuvOperation *operation, CuvFormats *formats, GError **error);

/* Which other frames of the stream a run needs. */
CuvHistory cuv_operation_history (const CuvOperation *operation, const CuvFormats *formats);

/* How many later frames are processed before a frame is concluded. */
int cuv_operation_report_delay (const CuvOperation *operation, const CuvFormats *formats);

/* How many outputs the next frame gives, if it has these @regions, which may be NULL. */
int cuv_operation_outputs (
    const CuvOperation *operation, const CuvFormats *formats, const GArray *regions);

/* Whether an output is due if no frame follows. */
gboolean cuv_operation_owes_output (const CuvOperation *operation);

/* Whether an element that draws on its input has nothing of its own to draw on a frame with
 * @regions, which may be NULL. */
gboolean cuv_operation_is_idle (
    const CuvOperation *operation, const CuvFormats *formats, const GArray *regions);

/* Work on a GPU may still be queued on return. A failure of the executor is left in the executor,
 * and @error is for frames that the operation refuses. */
gboolean cuv_operation_run (
    CuvOperation *operation, CuvExecutor *executor, const CuvCall *call, GError **error);

/* Adds the fields that sum up the frames so far. Returns FALSE if the element has no summary. */
gboolean cuv_operation_summarize (CuvOperation *operation, GstStructure *summary);
