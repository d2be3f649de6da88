/* The `depth` and `process-alpha` properties, and the format of a filter's result. */
#pragma once

#include "elements/core/element.h"

/* A CuvDepth, or this. */
enum { CUV_SAME_DEPTH = -1 };

extern const CuvEnum cuv_depth_enum;     /* same, u8, u16, s16, s32 and f32 */
extern const CuvEnum cuv_sum_depth_enum; /* also f64 */
extern const CuvEnum cuv_any_depth_enum; /* also f16 and f64 */

/* For a Settings struct with an int called `depth`. */
#define CUV_DEPTH_PROPERTY(initial, choices) \
  CUV_ENUM ("depth", depth, initial, choices, "The type of the result's samples")

/* For one with a gboolean called `process_alpha`. */
#define CUV_ALPHA_PROPERTY \
  CUV_BOOLEAN ("process-alpha", process_alpha, FALSE, "Process alpha too, instead of keeping it")

/* What becomes of YUV in a result of its own depth. One of another depth is of luma alone. */
typedef enum { CUV_YUV_ALL_PLANES, CUV_YUV_KEEP_CHROMA, CUV_YUV_LUMA_ALONE } CuvYuvTreatment;

/* Makes @result that of a filter from @in to @depth, with a result for each channel. */
void cuv_result_of_filter (
    CuvResult *result, const CuvFormat *in, int depth, CuvYuvTreatment treatment);

/* Makes @result one channel of @depth that is no colour, such as a mask or a map of scores. Of YUV,
 * process() then sees luma alone. */
void cuv_result_of_one_channel (CuvResult *result, const CuvFormat *in, CuvDepth depth);

/* Whether @element has `process-alpha`, and it is set in its @settings. */
gboolean cuv_processes_alpha (const CuvElement *element, gconstpointer settings);

/* A changes() for an element whose result may be of another type. */
CuvChanges cuv_changes_type (gconstpointer settings);
