/* What the elements of cuv_arithmetic() share. Their settings are all of one struct. */
#pragma once

#include "elements/core/depth.h"
#include "kernels/point/arithmetic.h"

typedef struct {
  CuvSampleOp operation;
  double value, scale;
  CuvList values;
  CuvRgba color;
  int depth;
  gboolean process_alpha;
} CuvOperationSettings;

#define CUV_OPERAND_PROPERTIES \
  CUV_DOUBLE ("value", value, 0, -G_MAXDOUBLE, G_MAXDOUBLE, "The operand, if no frame is"), \
      CUV_LIST ("values", values, "One for each channel, instead of value")

/* Refuses values that do not suit the channels of @in. */
gboolean cuv_operation_check (
    const CuvOperationSettings *settings, const CuvFormat *in, GError **error);

/* The parameters that @settings give, with a scale of 1. */
CuvArithmeticParams cuv_operation_params (const CuvOperationSettings *settings, const CuvJob *job);

/* A process() that runs with just those. */
void cuv_operation_process (gconstpointer settings, const CuvJob *job);
