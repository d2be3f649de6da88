/* The grid covers only the part of the frame under the layer. In the tuned kernels a thread owns
 * four pixels that are aligned in the frame, so it reads and writes them as one vector, and finds
 * the layer's pixels wherever they fall. Memory is the bound, or for a small layer the launch. */
#include "kernels/core/each.cuh"
#include "kernels/video/blend.h"
#include "kernels/video/layer.cuh"

namespace {

constexpr int RUN = 4; /* the pixels of a row that a thread owns */
constexpr int PACKED_BLOCK_ROWS = 8, YUV_BLOCK_ROWS = 4;

/* With this added, a float's low bits are the nearest integer. */
constexpr float ROUNDER = 0x1p23f;
constexpr uint32_t ROUNDER_BITS = 0x4b000000;

template <class Sample, int N> struct alignas (N * sizeof (Sample)) Vector {
  Sample at[N];
};

__device__ inline bool
is_within (int i, int count)
{
  return (unsigned) i < (unsigned) count;
}

/* The layer at a pixel of the frame, and transparent beside the layer. The load has no branch
 * around it, so that all of a thread's loads can be under way at once. */
template <CuvLayerKind KIND, class Sample = uint8_t>
__device__ inline CuvTint
tint_over (const CuvBlendJob &job, int x, int y)
{
  const int i = cuv_clamp (x, job.area.x, job.area.x + job.area.width - 1),
            j = cuv_clamp (y, job.area.y, job.area.y + job.area.height - 1);
  const CuvTint tint = tint_at<KIND, Sample> (job.layer, i - job.place.x, j - job.place.y);
  const float kept = i == x && j == y;

  return { cuv_color (tint.color.c[0] * kept, tint.color.c[1] * kept, tint.color.c[2] * kept),
    tint.alpha * kept };
}

__device__ inline void
add_tint (CuvTint &sum, CuvTint tint, float weight)
{
  for (int c = 0; c < 3; c++)
    sum.color.c[c] += weight * tint.color.c[c];
  sum.alpha += weight * tint.alpha;
}

/* Gives the @mean for chroma sample @x, @y of the frame the chroma of a layer of planes. */
template <class Sample>
__device__ inline void
take_own_chroma (const CuvBlendJob &job, int x, int y, int span_y, CuvTint &mean)
{
  const CuvPlane *planes = job.layer.planes;
  const int spacing = planes[1].step / sizeof (Sample);
  const int i = cuv_clamp (x - job.place.x / 2, 0, planes[1].width - 1) * spacing,
            j = cuv_clamp (y - job.place.y / span_y, 0, planes[1].height - 1);

  mean.color = cuv_color (0, channel_at<Sample> (planes[1], i, j) * mean.alpha,
      channel_at<Sample> (planes[2], i, j) * mean.alpha);
}

__device__ inline uint32_t
rounded (float value, float highest)
{
  return __float_as_uint (fminf (fmaxf (value, 0), highest) + ROUNDER) - ROUNDER_BITS;
}

/* Frames of four bytes a pixel. */

struct Slots {
  uint32_t to_channels, to_slots; /* for __byte_perm() */
};

/* A byte of @word, plus ROUNDER. */
__device__ inline float
raised_byte (uint32_t word, int index)
{
  return __uint_as_float (__byte_perm (word, ROUNDER_BITS, 0x7440 + index));
}

/* The low bytes of four words. */
__device__ inline uint32_t
join_bytes (const uint32_t (&words)[4])
{
  return __byte_perm (
      __byte_perm (words[0], words[1], 0x40), __byte_perm (words[2], words[3], 0x40), 0x5410);
}

/* Both pixels are in the order R, G, B, alpha, and are coded alike. */
__device__ inline uint32_t
pixel_over_pixel (const CuvBlendJob &job, uint32_t top, uint32_t below)
{
  const float alpha = (raised_byte (top, CUV_ALPHA) - ROUNDER) * job.layer.alpha_unit;
  float share = alpha;
  uint32_t result[4] = { 0, 0, 0, below >> 24 };

  if (job.opaque > 0) {
    const float total = 255 * alpha + (raised_byte (below, CUV_ALPHA) - ROUNDER) * (1 - alpha);

    share = __saturatef (__fdividef (255 * alpha, fmaxf (total, 1e-20f)));
    result[CUV_ALPHA] = __float_as_uint (total + ROUNDER);
  }
  for (int c = 0; c < 3; c++) {
    const float from = raised_byte (below, c);

    result[c] = __float_as_uint (fmaf (share, raised_byte (top, c) - from, from));
  }
  return join_bytes (result);
}

__device__ inline uint32_t
tint_over_pixel (const CuvBlendJob &job, CuvTint tint, uint32_t below)
{
  const bool clear = job.opaque > 0;
  const float showing =
      (1 - tint.alpha) * (clear ? (raised_byte (below, CUV_ALPHA) - ROUNDER) * (1 / 255.0f) : 1);
  const float total = tint.alpha + showing, scale = __fdividef (1, fmaxf (total, 1e-20f));
  uint32_t result[4] = { 0, 0, 0, clear ? rounded (255 * total, 255) : below >> 24 };

  for (int c = 0; c < 3; c++)
    result[c] = rounded (scale *
            (cuv_tint_channel (&job.layer, tint, c) + showing * (raised_byte (below, c) - ROUNDER)),
        255);
  return total > 0 ? join_bytes (result) : below;
}

/* With ALIKE, the layer is of bytes that are coded as the frame's. */
template <CuvLayerKind KIND, bool ALIKE>
__global__ void
blend_packed (const __grid_constant__ CuvBlendJob job, CuvPlane frame, Slots slots)
{
  await_earlier_kernels ();

  using Pixels = Vector<uint32_t, RUN>;
  const int x = (job.area.x / RUN + thread_x ()) * RUN, y = job.area.y + thread_y ();

  if (x >= job.area.x + job.area.width || thread_y () >= job.area.height)
    return;

  Pixels *target = (Pixels *) cuv_plane_row (&frame, y) + x / RUN;
  Pixels pixels = *target, tops;

  if constexpr (ALIKE) {
    const uint32_t *row = (const uint32_t *) cuv_plane_row (job.layer.planes, y - job.place.y);
    const int first = x - job.place.x;

    if (first % RUN == 0) {
      tops = *(const Pixels *) (row + first);
    } else {
#pragma unroll
      for (int i = 0; i < RUN; i++)
        tops.at[i] = row[cuv_clamp (first + i, 0, job.place.width - 1)];
    }
  }
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    uint32_t pixel = __byte_perm (pixels.at[i], 0, slots.to_channels);

    if constexpr (ALIKE)
      pixel = pixel_over_pixel (job,
          is_within (x + i - job.area.x, job.area.width) ?
              __byte_perm (tops.at[i], 0, job.layer.order) | job.layer.padding :
              0,
          pixel);
    else
      pixel = tint_over_pixel (job, tint_over<KIND> (job, x + i, y), pixel);
    pixels.at[i] = __byte_perm (pixel, 0, slots.to_slots);
  }
  *target = pixels;
}

void
launch_packed (CuvExecutor *executor, const CuvBlendJob &job, const CuvPlane &frame)
{
  const dim3 block (WARP, PACKED_BLOCK_ROWS);
  const int runs = cuv_ceil_div (job.area.x % RUN + job.area.width, RUN);
  const bool floats = job.layer.kind == CUV_LAYER_FLOATS;
  const bool alike = !floats && job.same_coding && !job.layer.premultiplied;
  Slots slots = {};

  for (int slot = 0; slot < 4; slot++) {
    slots.to_channels |= slot << 4 * cuv_color_row (&frame, slot);
    slots.to_slots |= cuv_color_row (&frame, slot) << 4 * slot;
  }
  launch (executor, { "blend onto packed pixels", cover (runs, job.area.height, block), block },
      alike      ? blend_packed<CUV_LAYER_BYTES, true> :
          floats ? blend_packed<CUV_LAYER_FLOATS, false> :
                   blend_packed<CUV_LAYER_BYTES, false>,
      job, frame, slots);
}

/* Subsampled YUV with no alpha. */

template <class Sample>
__device__ inline void
blend_sample (const CuvBlendJob &job, CuvTint tint, int channel, Sample &sample)
{
  const CuvSampleType type = job.channels[0].type;
  const int shift = sizeof (Sample) == 1 ? 0 : type.shift;
  const float value = cuv_blend_over_opaque (cuv_tint_channel (&job.layer, tint, channel),
      tint.alpha, cuv_code_as_float (sample >> shift));

  sample = rounded (value, sizeof (Sample) == 1 ? 255 : cuv_code_as_float ((1 << type.bits) - 1))
      << shift;
}

/* Blends the pixels from @x, @y on, and sums their tints down the @columns, which start one pixel
 * to the left. INSIDE says that all that is read lies within both the layer and the frame. */
template <bool INSIDE, CuvLayerKind KIND, class LayerSample, class Sample, int ROWS>
__device__ inline void
blend_luma (const CuvBlendJob &job, int x, int y, Vector<Sample, RUN> (&lumas)[ROWS],
    CuvTint (&columns)[1 + RUN])
{
  const CuvPlane &luma = job.channels[0];

#pragma unroll
  for (int j = ROWS - 1; j >= 1 - ROWS; j--) {
    if (j < 0 && job.down[0] == 0)
      break;
#pragma unroll
    for (int i = -1; i < RUN; i++) {
      const CuvTint tint = INSIDE ?
          tint_at<KIND, LayerSample> (job.layer, x - job.place.x + i, y - job.place.y + j) :
          tint_over<KIND, LayerSample> (
              job, cuv_clamp (x + i, 0, luma.width - 1), cuv_clamp (y + j, 0, luma.height - 1));

      add_tint (columns[1 + i], tint, job.down[1 + j]);
      if (i >= 0 && j >= 0 && (INSIDE || x + i < luma.width))
        blend_sample (job, tint, 0, lumas[cuv_max (j, 0)].at[cuv_max (i, 0)]);
    }
  }
}

/* A thread owns two chroma samples, and their ROWS rows of luma. It also reads the layer's pixels
 * to the left of those, and the row above if chroma is cosited there. */
template <CuvLayerKind KIND, class LayerSample, class Sample, int ROWS>
__global__ void
blend_yuv (const __grid_constant__ CuvBlendJob job, int runs, int rows)
{
  await_earlier_kernels ();

  using Four = Vector<Sample, RUN>;
  using Two = Vector<Sample, RUN / 2>;
  const CuvPlane &luma = job.channels[0], &u = job.channels[1], &v = job.channels[2];
  const int run = job.area.x / RUN + thread_x (), row = job.area.y / ROWS + thread_y ();

  if (thread_x () >= runs || thread_y () >= rows)
    return;

  /* The bottom field of a frame may lack its last row of chroma. */
  const bool has_chroma = row < u.height;
  const bool paired = u.step > sizeof (Sample), v_first = paired && v.data < u.data;
  uint8_t *first = cuv_plane_row (v_first ? &v : &u, row), *second = cuv_plane_row (&v, row);
  Four lumas[ROWS], chroma = {};

#pragma unroll
  for (int j = 0; j < ROWS; j++)
    lumas[j] = ((Four *) cuv_plane_row (&luma, cuv_min (row * ROWS + j, luma.height - 1)))[run];
  if (has_chroma && paired) {
    chroma = ((Four *) first)[run];
  } else if (has_chroma) {
    const Two us = ((Two *) first)[run], vs = ((Two *) second)[run];

    chroma = { { us.at[0], vs.at[0], us.at[1], vs.at[1] } };
  }

  CuvTint columns[1 + RUN] = {};
  const CuvRect &area = job.area;
  const int x = run * RUN, y = row * ROWS;
  if (x > area.x && x + RUN <= area.x + area.width && y > area.y &&
      y + ROWS <= area.y + area.height)
    blend_luma<true, KIND, LayerSample> (job, x, y, lumas, columns);
  else
    blend_luma<false, KIND, LayerSample> (job, x, y, lumas, columns);
#pragma unroll
  for (int i = 0; i < RUN / 2; i++) {
    Sample &a = chroma.at[2 * i], &b = chroma.at[2 * i + 1];
    Sample blue = v_first ? b : a, red = v_first ? a : b;
    CuvTint mean = {};

#pragma unroll
    for (int tap = 0; tap < 3; tap++)
      add_tint (mean, columns[2 * i + tap], job.across[tap]);
    if constexpr (KIND == CUV_LAYER_PLANES)
      take_own_chroma<LayerSample> (job, 2 * run + i, row, ROWS, mean);
    blend_sample (job, mean, 1, blue);
    blend_sample (job, mean, 2, red);
    if (2 * run + i < u.width) {
      a = v_first ? red : blue;
      b = v_first ? blue : red;
    }
  }

#pragma unroll
  for (int j = 0; j < ROWS; j++)
    if (row * ROWS + j < luma.height)
      ((Four *) cuv_plane_row (&luma, row * ROWS + j))[run] = lumas[j];
  if (has_chroma && paired) {
    ((Four *) first)[run] = chroma;
  } else if (has_chroma) {
    ((Two *) first)[run] = { { chroma.at[0], chroma.at[2] } };
    ((Two *) second)[run] = { { chroma.at[1], chroma.at[3] } };
  }
}

template <class Sample, int ROWS>
void
launch_yuv (CuvExecutor *executor, const CuvBlendJob &job)
{
  const dim3 block (WARP, YUV_BLOCK_ROWS);
  const CuvRect &area = job.area, &chroma = job.chroma_area;
  const int runs = cuv_ceil_div (chroma.x + chroma.width, RUN / 2) - area.x / RUN;
  const int rows =
      cuv_max (chroma.y + chroma.height, cuv_ceil_div (area.y + area.height, ROWS)) - area.y / ROWS;
  auto kernel = blend_yuv<CUV_LAYER_BYTES, uint8_t, Sample, ROWS>;

  if (job.layer.kind == CUV_LAYER_FLOATS)
    kernel = blend_yuv<CUV_LAYER_FLOATS, uint8_t, Sample, ROWS>;
  else if (job.layer.planes[0].type.depth == CUV_U16)
    kernel = blend_yuv<CUV_LAYER_PLANES, uint16_t, Sample, ROWS>;
  else if (job.layer.kind == CUV_LAYER_PLANES)
    kernel = blend_yuv<CUV_LAYER_PLANES, uint8_t, Sample, ROWS>;
  launch (
      executor, { "blend onto YUV", cover (runs, rows, block), block }, kernel, job, runs, rows);
}

/* Any frame, with a thread for each pixel or chroma sample. */

__device__ CuvTint
any_tint_over (const CuvBlendJob &job, int x, int y)
{
  if (job.layer.kind == CUV_LAYER_BYTES)
    return tint_over<CUV_LAYER_BYTES> (job, x, y);
  if (job.layer.kind == CUV_LAYER_FLOATS)
    return tint_over<CUV_LAYER_FLOATS> (job, x, y);
  return job.layer.planes[0].type.depth == CUV_U8 ?
      tint_over<CUV_LAYER_PLANES, uint8_t> (job, x, y) :
      tint_over<CUV_LAYER_PLANES, uint16_t> (job, x, y);
}

__device__ inline uint8_t *
sample_address (const CuvPlane &channel, int x, int y)
{
  return cuv_plane_row (&channel, y) + x * channel.step;
}

__device__ float
showing_at (const CuvBlendJob &job, int x, int y, float alpha)
{
  const CuvPlane &plane = job.channels[CUV_ALPHA];

  if (job.opaque == 0)
    return 1 - alpha;
  return (1 - alpha) * load_sample<float> (plane.type, sample_address (plane, x, y), 0) /
      job.opaque;
}

__device__ void
blend_channel (const CuvBlendJob &job, int channel, int x, int y, CuvTint tint, float showing)
{
  const CuvPlane &plane = job.channels[channel];
  uint8_t *sample = sample_address (plane, x, y);

  store_sample (plane.type, sample, 0,
      cuv_blend_over (cuv_tint_channel (&job.layer, tint, channel), tint.alpha,
          load_sample<float> (plane.type, sample, 0), showing));
}

__device__ void
blend_any_pixel (const CuvBlendJob *job, int column, int row)
{
  const int x = job->area.x + column, y = job->area.y + row;
  const CuvPlane &alpha = job->channels[CUV_ALPHA];
  const CuvTint tint = any_tint_over (*job, x, y);
  const float showing = showing_at (*job, x, y, tint.alpha);

  for (int c = 0; c < job->full_colors; c++)
    blend_channel (*job, c, x, y, tint, showing);
  if (job->opaque > 0)
    store_sample (
        alpha.type, sample_address (alpha, x, y), 0, (tint.alpha + showing) * job->opaque);
}

__device__ void
blend_any_chroma (const CuvBlendJob *job, int column, int row)
{
  const int x = job->chroma_area.x + column, y = job->chroma_area.y + row;
  const int span_y = cuv_grid_span (job->channels[1].grid_y);
  CuvTint mean = {};
  float showing = 0;

#pragma unroll 1
  for (int tap = 0; tap < 9; tap++) {
    const float weight = job->across[tap % 3] * job->down[tap / 3];
    const int i = cuv_clamp (2 * x + tap % 3 - 1, 0, job->channels[0].width - 1),
              j = cuv_clamp (span_y * y + tap / 3 - 1, 0, job->channels[0].height - 1);

    if (weight == 0)
      continue;

    const CuvTint tint = any_tint_over (*job, i, j);
    add_tint (mean, tint, weight);
    showing += weight * showing_at (*job, i, j, tint.alpha);
  }
  if (job->layer.kind == CUV_LAYER_PLANES)
    job->layer.planes[0].type.depth == CUV_U8 ?
        take_own_chroma<uint8_t> (*job, x, y, span_y, mean) :
        take_own_chroma<uint16_t> (*job, x, y, span_y, mean);
  for (int c = 1; c < 3; c++)
    blend_channel (*job, c, x, y, mean, showing);
}

} // namespace

void
cuv_blend_gpu (CuvExecutor *executor, const CuvBlendJob *job, const CuvImage *frame)
{
  const CuvRect &chroma = job->chroma_area;
  const bool bytes = frame->planes[0].type.depth == CUV_U8;

  if (cuv_layer_is_bytes (frame)) {
    launch_packed (executor, *job, frame->planes[0]);
  } else if (chroma.width > 0 && !frame->has_alpha) {
    dispatch<1, 2> (cuv_grid_span (job->channels[1].grid_y), [&] (auto rows) {
      constexpr int ROWS = decltype (rows)::value;

      (bytes ? launch_yuv<uint8_t, ROWS> : launch_yuv<uint16_t, ROWS>) (executor, *job);
    });
  } else {
    const char *name = generic (executor, "blend onto any frame");

    /* Chroma comes first, as it needs the frame's alpha as it was. */
    if (chroma.height > 0)
      launch_each<blend_any_chroma> (executor, name, *job, chroma.width, chroma.height);
    launch_each<blend_any_pixel> (executor, name, *job, job->area.width, job->area.height);
  }
}
