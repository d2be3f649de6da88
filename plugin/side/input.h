/* Upstream's end: what a side pad does with buffers, events and queries. */
#pragma once

#include "plugin/side/sides.h"

/* The pad's element_private is its CuvSide. */
void cuv_side_install_functions (GstPad *pad);
