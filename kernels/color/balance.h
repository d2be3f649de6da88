/* Brightness, contrast, hue, saturation, gamma and a fade to black. */
#pragma once

#include "kernels/color/spaces.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* With `top` the highest code value, these steps follow each other. Each clips to 0 to `top`.
 *
 *   Y = black + (Y - black) × contrast + brightness × top
 *   Y = top × (Y / top) ^ (1 / gamma)
 *   U and V are turned about grey by hue × 180°, and their distance from it × saturation
 *   every channel but alpha moves the share `fade` of the way to black */
typedef struct {
  double brightness, contrast, hue, saturation, gamma, fade;
} CuvBalanceParams;

/* @src and @dst have the same planes and slots, of u8, u16 or f32, in a @model of grey, YUV or RGB.
 * Grey is luma alone. RGB takes the first three steps as unrounded BT.601 of limited range, and a
 * gamma above 1 is then a straight line from a Y of 0 to one of 1 in 255. Alpha and padding are
 * kept. Nothing is cached, so @params may differ for each frame at no cost. */
void cuv_balance (CuvExecutor *executor, const CuvBalanceParams *params, const CuvColorModel *model,
    const CuvImage *src, const CuvImage *dst);

/* Private to the operation. A "level" is a code value over `top`. */

typedef struct {
  CuvColorFamily family;

  /* The level of luma is (Y - pivot) × gain + rest. The pivot is the code value nearest to a level
   * of 0, where gamma's curve is so steep that it would magnify any rounding error. */
  float pivot, gain, rest;
  float turn[2][3]; /* the levels of U and of V: the weights of U and V, and an offset */

  /* For RGB, instead: from code values to the levels of YUV, and from those to levels of RGB. */
  CuvColorMatrix to_yuv, to_rgb;

  bool curved;     /* gamma is not 1 */
  float bend, toe; /* 1 / gamma - 1, and the level below which the curve is a straight line */
  float scale, black, grey; /* the result is level × scale + black, or for chroma + grey */
} CuvBalance;

CUV_INLINE float
cuv_balance_curve (const CuvBalance *self, bool curved, float level)
{
  return curved ? cuv_saturate (level * cuv_power (cuv_greater (level, self->toe), self->bend)) :
                  level;
}

/* @from_pivot is Y - pivot. */
CUV_INLINE float
cuv_balance_luma (const CuvBalance *self, bool curved, float from_pivot)
{
  const float level = cuv_saturate (from_pivot * self->gain + self->rest);

  return cuv_balance_curve (self, curved, level) * self->scale + self->black;
}

/* The new U if @which is 0, and the new V if it is 1. */
CUV_INLINE float
cuv_balance_chroma (const CuvBalance *self, int which, float u, float v)
{
  const float *turn = self->turn[which];

  return cuv_saturate (turn[2] + turn[0] * u + turn[1] * v) * self->scale + self->grey;
}

CUV_INLINE CuvColor
cuv_balance_rgb (const CuvBalance *self, bool curved, CuvColor rgb)
{
  CuvColor yuv = cuv_color_saturate (cuv_color_transform (&self->to_yuv, rgb));

  yuv.c[0] = cuv_balance_curve (self, curved, yuv.c[0]);
  rgb = cuv_color_saturate (cuv_color_transform (&self->to_rgb, yuv));
  return cuv_color (rgb.c[0] * self->scale + self->black, rgb.c[1] * self->scale + self->black,
      rgb.c[2] * self->scale + self->black);
}

void cuv_balance_gpu (
    CuvExecutor *executor, const CuvBalance *balance, const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
