/* cudagraphcut on a matrix of capacities. */
#pragma once

#include "elements/core/element.h"
#include "kernels/segment/cut/cut.h"

gboolean cuv_check_network (const CuvFormat *format, GError **error);

/* Sets the work's error for a capacity that is out of range. */
CuvCut cuv_cut_network (const CuvWork *work, const CuvCutParams *params);
