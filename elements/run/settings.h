/* The values of an element's properties, parsed and checked as a whole. */
#pragma once

#include "elements/core/element.h"
#include "elements/core/roi.h"

typedef enum { CUV_MASK_GRAY, CUV_MASK_ALPHA } CuvMaskChannel;
typedef enum { CUV_MASK_BINARY, CUV_MASK_BLEND } CuvMaskMode;
typedef enum { CUV_PAIR_BY_TIME, CUV_PAIR_IN_ORDER } CuvPairing;
typedef enum { CUV_LATE_HOLD, CUV_LATE_DROP, CUV_LATE_SELECT_ALL } CuvOnTimeout;
typedef enum { CUV_ROI_RECT, CUV_ROI_ELLIPSE } CuvRoiShape;

typedef struct {
  CuvList roi; /* has a serial unless it is blank, even if it has no boxes */
  char *roi_type;
  CuvRoiShape shape;
  double margin;
  CuvMaskChannel channel;
  CuvMaskMode mode;
  gboolean invert;
} CuvSelectionSettings;

typedef struct {
  int max_pending;
  GstClockTime timeout;
  CuvOnTimeout on_timeout;
  CuvPairing pairing; /* of a side that is matched */
} CuvSideSettings;

typedef struct {
  gboolean post_messages;
  GstClockTime interval;
  char *location;
} CuvReportSettings;

/* The settings that elements share, and then the element's own struct. */
typedef struct {
  CuvSelectionSettings selection;
  CuvSideSettings sides;
  CuvReportSettings report;
  gboolean follows_tag; /* see CuvTagRule */
  const CuvProperty *properties;
  max_align_t own[];
} CuvSettings;

/* @values has one for each of cuv_element_properties(). @tag is the value of the tag that the
 * element may follow, or NULL. Files are taken over from @previous, which may be NULL, unless the
 * bit for their property is set in @touched. */
CuvSettings *cuv_settings_new (const CuvElement *element, const GValue *values, const char *tag,
    const CuvSettings *previous, guint64 touched, GError **error);

/* The same from @words such as "sigma=3", which end with NULL. Other properties get their defaults.
 */
CuvSettings *cuv_settings_from_words (
    const CuvElement *element, const char *const *words, GError **error);

/* The same from a line such as "sigma=3 roi='1,2,30,40'", quoted as for a shell. */
CuvSettings *cuv_settings_parse (const CuvElement *element, const char *text, GError **error);

/* Settings never change, so operations in several threads may share them. NULL may be dropped. */
CuvSettings *cuv_settings_ref (CuvSettings *settings);
void cuv_settings_unref (CuvSettings *settings);
