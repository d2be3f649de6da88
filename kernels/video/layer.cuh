/* Reading a layer's pixels on the GPU. */
#pragma once

#include "kernels/video/layer.h"

/* Sample @i of a row, counted over all slots. */
template <class Sample>
__device__ inline float
channel_at (const CuvPlane &plane, int i, int y)
{
  const uint32_t stored = ((const Sample *) cuv_plane_row (&plane, y))[i];

  return cuv_code_as_float (sizeof (Sample) == 1 ? stored : stored >> plane.type.shift);
}

/* Sample matters only for planes, which give no chroma here. */
template <CuvLayerKind KIND, class Sample = uint8_t>
__device__ inline CuvTint
tint_at (const CuvLayerReader &layer, int x, int y)
{
  const uint8_t *row = cuv_plane_row (layer.planes, y);

  if constexpr (KIND == CUV_LAYER_BYTES) {
    return cuv_layer_tint_of_word (&layer, ((const uint32_t *) row)[x]);
  } else if constexpr (KIND == CUV_LAYER_FLOATS) {
    const float4 pixel = ((const float4 *) row)[x];

    return cuv_layer_tint (&layer, pixel.x, pixel.y, pixel.z, pixel.w);
  } else {
    const CuvPlane &plane = layer.planes[CUV_ALPHA];
    const float alpha =
        plane.data ? channel_at<Sample> (plane, x, y) * layer.alpha_unit : layer.opacity;

    return { cuv_color (channel_at<Sample> (layer.planes[0], x, y) * alpha, 0, 0), alpha };
  }
}
