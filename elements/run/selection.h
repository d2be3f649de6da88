/* What is selected in a frame, and running a filter on that alone. */
#pragma once

#include "elements/core/region.h"
#include "elements/run/settings.h"

/* Whether anything but the whole frame may be selected. */
gboolean cuv_selection_is_set (const CuvSelectionSettings *settings, gboolean has_mask);

/* The selection of a frame with @regions, which may be NULL, so far without a mask. Its boxes are
 * kept in @boxes. */
CuvSelection cuv_selection_of (const CuvSelectionSettings *settings, const GArray *regions,
    const CuvFormat *format, GArray *boxes);

/* Refuses a mask of @format that @settings cannot read. */
gboolean cuv_selection_check_mask (
    const CuvSelectionSettings *settings, const CuvFormat *format, GError **error);

/* @image is plain. */
gboolean cuv_selection_set_mask (CuvSelection *selection, const CuvSelectionSettings *settings,
    const CuvImage *image, const CuvFormat *format, GError **error);

/* Runs process() where it is needed, and fills all of the work's output with its mix with the
 * input. */
void cuv_selection_filter (const CuvSelection *selection, const CuvElement *element,
    gconstpointer settings, const CuvWork *work);
