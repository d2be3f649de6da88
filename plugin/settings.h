/* From a descriptor's properties to GObject's, and from their values to its settings. */
#pragma once

#include "elements/core/element.h"

typedef enum { CUV_MASK_GRAY, CUV_MASK_ALPHA } CuvMaskChannel;
typedef enum { CUV_MASK_BINARY, CUV_MASK_BLEND } CuvMaskMode;
typedef enum { CUV_PAIR_BY_TIME, CUV_PAIR_IN_ORDER } CuvPairing;
typedef enum { CUV_LATE_HOLD, CUV_LATE_DROP, CUV_LATE_SELECT_ALL } CuvOnTimeout;
typedef enum { CUV_ROI_RECT, CUV_ROI_ELLIPSE } CuvRoiShape;
typedef enum { CUV_OPERAND_AUTO, CUV_OPERAND_PREVIOUS, CUV_OPERAND_FIRST } CuvOperandSource;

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
  CuvPairing pairing; /* of the reference */
  CuvOperandSource operand_source;
} CuvSideSettings;

typedef struct {
  gboolean post_messages;
  GstClockTime interval;
  char *location;
} CuvReportSettings;

/* The properties that the base class adds, by the descriptor's flags, and then the element's
 * own. */
typedef struct {
  CuvSelectionSettings selection;
  CuvSideSettings sides;
  CuvReportSettings report;
  const CuvProperty *properties;
  max_align_t own[];
} CuvSettings;

/* All properties of @element, with offsets into a CuvSettings. Ends with one that has no name. */
CuvProperty *cuv_properties_new (const CuvElement *element, guint *count);

GParamSpec *cuv_property_spec_new (const CuvProperty *property);

/* Parses and checks @values, one for each of @properties, as a whole. Files are taken over from
 * @previous, which may be NULL, unless the bit for their property is set in @touched. */
CuvSettings *cuv_settings_new (const CuvElement *element, const CuvProperty *properties,
    const GValue *values, const CuvSettings *previous, guint64 touched, GError **error);
void cuv_settings_free (CuvSettings *settings);
