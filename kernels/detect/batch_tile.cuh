/* Storing the tiles that the products of resample_product.cuh leave, in any depth and layout. */
#pragma once

#include "kernels/detect/batch.cuh"
#include "kernels/filter/band_product.cuh"

namespace batch {

/* Four adjacent samples, at a multiple of four. */
template <class Sample>
__device__ void
store_four (Sample *at, float a, float b, float c, float d)
{
  if constexpr (sizeof (Sample) == 1)
    *(uint32_t *) at =
        pack_bytes (__float2int_rn (a), __float2int_rn (b), __float2int_rn (c), __float2int_rn (d));
  else if constexpr (sizeof (Sample) == 2)
    *(uint2 *) at = { to_halves (a, b), to_halves (c, d) };
  else
    *(float4 *) at = { a, b, c, d };
}

/* The @values of four pixels of a row, which has room for @room of them. */
template <class Sample>
__device__ void
store_pixels (const Output &output, Sample *at, int room, const float (&values)[CHANNELS][4])
{
  const CuvBatchParams &params = output.params;

  if (params.width % 4 != 0) {
#pragma unroll
    for (int i = 0; i < 4 * CHANNELS; i++)
      if (const int c = i / 4, pixel = i % 4; c < output.channels && pixel < room)
        store (at + (c * output.channel_step + pixel * output.pixel_step), values[c][pixel]);
  } else if (output.pixel_step == 1) {
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
      if (c < output.channels)
        store_four (
            at + c * output.channel_step, values[c][0], values[c][1], values[c][2], values[c][3]);
  } else {
    auto sample = [&] (int i) { return values[i % CHANNELS][i / CHANNELS]; };

#pragma unroll
    for (int i = 0; i < 4 * CHANNELS; i += 4)
      store_four (at + i, sample (i), sample (i + 1), sample (i + 2), sample (i + 3));
  }
}

/* Fills the pixels that show no frame, and stores all. A thread has the @colors of four pixels from
 * @x on, in the rows @y and @y + 8. */
__device__ inline void
store_tile (
    const Output &output, const Item<float> &item, int x, int y, float (&colors)[2][CHANNELS][4])
{
  const CuvBatchParams &params = output.params;
  const Run<float> across = item.x, down = item.y;

  if (!(across.shows (x) & across.shows (x + 3) & down.shows (y) & down.shows (y + 8))) {
#pragma unroll
    for (int i = 0; i < 8 * CHANNELS; i++) {
      const int half = i / (4 * CHANNELS), pixel = i / CHANNELS % 4, c = i % CHANNELS;
      const float fill = params.fill[c], color = colors[half][c][pixel];

      colors[half][c][pixel] = across.shows (x + pixel) & down.shows (y + 8 * half) ? color : fill;
    }
  }
#pragma unroll
  for (int i = 0; i < 8 * CHANNELS; i++)
    colors[i / 4 % 2][i / 8][i % 4] = output.normalize (i / 8, colors[i / 4 % 2][i / 8][i % 4]);
  if (x >= params.width)
    return;

  const size_t index = output.index (item.place, 0, x, y);
  const int eight_rows = 8 * params.width * output.pixel_step;
  output.with_samples ([&] (auto *samples) {
#pragma unroll
    for (int half = 0; half < 2; half++)
      if (y + 8 * half < params.height)
        store_pixels (output, samples + index + half * eight_rows, params.width - x, colors[half]);
  });
}

} // namespace batch
