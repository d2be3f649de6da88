/* What the elements of cuv_arithmetic() share. Their settings are all of one struct. */
#pragma once

#include "elements/core/depth.h"
#include "kernels/point/arithmetic.h"

typedef enum { CUV_OPERAND_AUTO, CUV_OPERAND_PREVIOUS, CUV_OPERAND_FIRST } CuvOperandSource;

extern const CuvEnum cuv_operand_source_enum;

typedef struct {
  CuvSampleOp operation;
  CuvOperandSource source;
  double value, scale;
  CuvList values;
  CuvRgba color;
  int depth;
  gboolean process_alpha;
} CuvPointwiseSettings;

#define CUV_OPERAND_PROPERTIES \
  CUV_DOUBLE ("value", value, 0, -G_MAXDOUBLE, G_MAXDOUBLE, "The operand, if no frame is"), \
      CUV_LIST ("values", values, "One for each channel, instead of value"), \
      CUV_ENUM ("operand-source", source, CUV_OPERAND_AUTO, &cuv_operand_source_enum, \
          "What the second operand is")

/* The need() of the "operand" pad, which is the first side, and a history(). */
CuvPadNeed cuv_pointwise_operand_need (gconstpointer settings, const CuvFormat *in);
CuvHistory cuv_pointwise_history (gconstpointer settings, const CuvFormat *in);

/* Refuses values that do not suit the channels of @in. */
gboolean cuv_pointwise_check (
    const CuvPointwiseSettings *settings, const CuvFormat *in, GError **error);

/* The parameters that @settings give, with a scale of 1. Warns of values for chroma that is set
 * aside. */
CuvArithmeticParams cuv_pointwise_params (
    const CuvPointwiseSettings *settings, const CuvWork *work);

/* A process() that runs with just those. */
void cuv_pointwise_process (gconstpointer settings, const CuvWork *work);
