#include "kernels/core/row.h"

#include "kernels/core/sample.h"

/* Inlined with a constant @depth, each loop is free of the switch on it. */
CUV_INLINE void
read_as (CuvDepth depth, const CuvPlane *plane, int y, double *restrict values)
{
  const CuvSampleType type = { depth, plane->type.bits, plane->type.shift, false };
  const uint8_t *restrict row = cuv_plane_row (plane, y);
  const int count = plane->width * plane->slots;
  const int spacing = plane->step / cuv_plane_pixel_bytes (plane);

  if (spacing == 1) {
    for (int i = 0; i < count; i++)
      values[i] = cuv_sample_get (type, row, i);
  } else {
    for (int i = 0; i < count; i++)
      values[i] = cuv_sample_get (type, row, i * spacing);
  }
}

CUV_INLINE void
write_as (CuvDepth depth, const CuvPlane *plane, int y, const double *restrict values)
{
  const CuvSampleType type = { depth, plane->type.bits, plane->type.shift, false };
  uint8_t *restrict row = cuv_plane_row (plane, y);
  const int count = plane->width * plane->slots;

  for (int i = 0; i < count; i++)
    cuv_sample_set (type, row, i, values[i]);
}

CUV_VECTORIZED void
cuv_row_read (const CuvPlane *plane, int y, double *values)
{
  if (plane->type.depth == CUV_U8)
    read_as (CUV_U8, plane, y, values);
  else if (plane->type.depth == CUV_U16)
    read_as (CUV_U16, plane, y, values);
  else if (plane->type.depth == CUV_F32)
    read_as (CUV_F32, plane, y, values);
  else
    read_as (plane->type.depth, plane, y, values);
}

CUV_VECTORIZED void
cuv_row_write (const CuvPlane *plane, int y, const double *values)
{
  if (plane->type.depth == CUV_U8)
    write_as (CUV_U8, plane, y, values);
  else if (plane->type.depth == CUV_U16)
    write_as (CUV_U16, plane, y, values);
  else if (plane->type.depth == CUV_F32)
    write_as (CUV_F32, plane, y, values);
  else
    write_as (plane->type.depth, plane, y, values);
}

CUV_VECTORIZED void
cuv_row_add (double *restrict sum, const double *restrict values, double weight, int count)
{
  for (int i = 0; i < count; i++)
    sum[i] += weight * values[i];
}
