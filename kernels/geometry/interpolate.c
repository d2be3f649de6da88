#include "kernels/geometry/interpolate.h"

#include "kernels/core/row.h"

CuvSampler
cuv_sampler (const CuvPlane *plane, CuvMethod method, const CuvBorder *border)
{
  CuvSampler sampler = { *plane, method, cuv_plane_border (border, plane) };
  union {
    uint8_t bytes[CUV_MAX_INTERLEAVED * sizeof (double)];
    uint32_t word;
    double alignment;
  } pixel = { { 0 } };

  for (int slot = 0; slot < plane->slots; slot++) {
    cuv_sample_set (plane->type, pixel.bytes, slot, sampler.border.value[slot]);
    sampler.border_floats[slot] = (float) sampler.border.value[slot];
  }
  sampler.border_word = pixel.word;
  return sampler;
}

CUV_VECTORIZED static void
interpolate_any (const CuvSampler *src, const CuvPoint *at, int count, uint8_t *out)
{
  for (int i = 0; i < count; i++)
    cuv_interpolate (src, at[i].x, at[i].y, out + i * src->plane.step);
}

/* Pixels of bytes go through a run at a time, each tap as a word, so that all but the gathering
 * vectorises across pixels. */
enum { RUN = 64 };

typedef struct {
  int x[RUN], y[RUN]; /* of the first tap */
  float across[CUV_METHOD_MAX_TAPS][RUN], down[CUV_METHOD_MAX_TAPS][RUN];
  uint32_t taps[CUV_METHOD_MAX_TAPS][CUV_METHOD_MAX_TAPS][RUN];
  uint32_t pixels[RUN];
} Run;

/* A position that is NaN gets this index. */
enum { NOWHERE = -CUV_FAR_AWAY - CUV_METHOD_MAX_TAPS };

CUV_INLINE int
locate (int n_taps, double position, float weights[][RUN], int i)
{
  double near = position > -CUV_FAR_AWAY ? position : -CUV_FAR_AWAY;

  near = near < CUV_FAR_AWAY ? near : CUV_FAR_AWAY;
  const double whole = floor (n_taps == 1 ? near + 0.5 : near);
  const float f = (float) (near - whole);

  if (n_taps == 2) {
    weights[0][i] = 1 - f;
    weights[1][i] = f;
  } else if (n_taps == 4) {
    weights[0][i] = CUV_CUBIC_FAR (1 + f);
    weights[1][i] = CUV_CUBIC_NEAR (f);
    weights[2][i] = CUV_CUBIC_NEAR (1 - f);
    weights[3][i] = CUV_CUBIC_FAR (2 - f);
  }
  return (int) (position == position ? whole - (n_taps == 4) : NOWHERE);
}

CUV_INLINE uint32_t
load_word (int slots, const uint8_t *pixel)
{
  return pixel[0] | (slots > 1 ? pixel[1] << 8 : 0) | (slots > 2 ? pixel[2] << 16 : 0) |
      (slots > 3 ? (uint32_t) pixel[3] << 24 : 0);
}

CUV_INLINE void
gather_at_edge (int slots, int n_taps, const CuvSampler *src, Run *run, int i)
{
  const CuvPlane *plane = &src->plane;
  const bool lost = run->x[i] == NOWHERE || run->y[i] == NOWHERE;
  const CuvBorderMode mode = lost ? CUV_BORDER_CONSTANT : src->border.mode;

  for (int down = 0; down < n_taps; down++) {
    const int y = cuv_border_index (mode, run->y[i] + down, plane->height);

    for (int across = 0; across < n_taps; across++) {
      const int x = cuv_border_index (mode, run->x[i] + across, plane->width);

      run->taps[down][across][i] =
          (x | y) < 0 ? src->border_word : load_word (slots, cuv_plane_row (plane, y) + x * slots);
    }
  }
}

CUV_INLINE void
gather (int slots, int n_taps, const CuvSampler *src, int count, Run *restrict run)
{
  const CuvPlane plane = src->plane;
  const unsigned columns = cuv_max (plane.width - n_taps + 1, 0),
                 rows = cuv_max (plane.height - n_taps + 1, 0);

  for (int i = 0; i < count; i++) {
    if ((unsigned) run->x[i] >= columns || (unsigned) run->y[i] >= rows) {
      gather_at_edge (slots, n_taps, src, run, i);
      continue;
    }

    const uint8_t *corner = cuv_plane_row (&plane, run->y[i]) + run->x[i] * slots;
#pragma GCC unroll 16
    for (int t = 0; t < n_taps * n_taps; t++)
      run->taps[t / n_taps][t % n_taps][i] =
          load_word (slots, corner + t / n_taps * plane.stride + t % n_taps * slots);
  }
}

CUV_INLINE void
blend (int slots, int n_taps, int count, Run *run)
{
  for (int shift = 0; shift < 8 * slots; shift += 8) {
    for (int i = 0; i < count; i++) {
      float sum = 0;

      for (int down = 0; down < n_taps; down++) {
        float line = 0;

        for (int across = 0; across < n_taps; across++)
          line += run->across[across][i] *
              (float) (int) (run->taps[down][across][i] >> shift & UINT8_MAX);
        sum += run->down[down][i] * line;
      }
      run->pixels[i] =
          (shift ? run->pixels[i] : 0) | (uint32_t) cuv_round_within (sum, 0, UINT8_MAX) << shift;
    }
  }
}

CUV_INLINE void
interpolate_run (int slots, int n_taps, const CuvSampler *src, const CuvPoint *at, int count,
    uint8_t *restrict out)
{
  Run run;
  const uint32_t *pixels = n_taps == 1 ? run.taps[0][0] : run.pixels;

  for (int i = 0; i < count; i++) {
    run.x[i] = locate (n_taps, at[i].x, run.across, i);
    run.y[i] = locate (n_taps, at[i].y, run.down, i);
  }
  gather (slots, n_taps, src, count, &run);
  if (n_taps > 1)
    blend (slots, n_taps, count, &run);
  for (int i = 0; i < count; i++)
    for (int slot = 0; slot < slots; slot++)
      out[i * slots + slot] = (uint8_t) (pixels[i] >> 8 * slot);
}

CUV_INLINE void
interpolate_slots (int slots, const CuvSampler *src, const CuvPoint *at, int count, uint8_t *out)
{
  if (src->method == CUV_METHOD_NEAREST)
    interpolate_run (slots, 1, src, at, count, out);
  else if (src->method == CUV_METHOD_BILINEAR)
    interpolate_run (slots, 2, src, at, count, out);
  else
    interpolate_run (slots, 4, src, at, count, out);
}

CUV_VECTORIZED static void
interpolate_bytes (const CuvSampler *src, const CuvPoint *at, int count, uint8_t *out)
{
  if (src->plane.slots == 1)
    interpolate_slots (1, src, at, count, out);
  else if (src->plane.slots == 2)
    interpolate_slots (2, src, at, count, out);
  else if (src->plane.slots == 3)
    interpolate_slots (3, src, at, count, out);
  else
    interpolate_slots (4, src, at, count, out);
}

void
cuv_interpolate_row (const CuvSampler *src, const CuvPoint *at, int count, uint8_t *out)
{
  if (src->plane.type.depth != CUV_U8) {
    interpolate_any (src, at, count, out);
    return;
  }
  for (int i = 0; i < count; i += RUN)
    interpolate_bytes (src, at + i, cuv_min (count - i, RUN), out + i * src->plane.step);
}
