#include "kernels/core/image.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static int
within_frame (double edge)
{
  return (int) fmin (fmax (edge, 0), CUV_MAX_SIZE);
}

CuvRect
cuv_rect_covering (double left, double top, double right, double bottom)
{
  const int x = within_frame (floor (left)), y = within_frame (floor (top));

  if (!(right > left && bottom > top))
    return (CuvRect){ 0 };
  return (CuvRect){ x, y, within_frame (ceil (right)) - x, within_frame (ceil (bottom)) - y };
}

CuvSampleType
cuv_sample_type (CuvDepth depth)
{
  return (CuvSampleType){ .depth = depth, .bits = 8 * cuv_depth_size (depth) };
}

CuvPlane
cuv_plane_shape (int width, int height, int slots, CuvDepth depth)
{
  return (CuvPlane){
    .width = width,
    .height = height,
    .slots = slots,
    .step = slots * cuv_depth_size (depth),
    .type = cuv_sample_type (depth),
    .channel = { 0, 1, 2, 3 },
  };
}

bool
cuv_plane_is_plain (const CuvPlane *plane, bool on_gpu)
{
  const int alignment = on_gpu ? CUV_ROW_ALIGNMENT : cuv_depth_size (plane->type.depth);

  return plane->step == cuv_plane_pixel_bytes (plane) && !plane->type.swapped &&
      !plane->packing.kind && ((uintptr_t) plane->data | plane->stride) % alignment == 0 &&
      plane->stride >= (on_gpu ? cuv_plane_padded_bytes (plane) : 0);
}

bool
cuv_planes_hold_the_same (const CuvPlane *a, const CuvPlane *b)
{
  return a->slots == b->slots && memcmp (a->channel, b->channel, a->slots) == 0;
}

CuvPlane
cuv_image_channel (const CuvImage *image, int channel)
{
  for (int p = 0; p < image->n_planes; p++) {
    CuvPlane view = image->planes[p];

    for (int slot = 0; slot < view.slots; slot++) {
      if (view.channel[slot] != channel)
        continue;
      view.data += slot * cuv_depth_size (view.type.depth);
      view.slots = 1;
      view.channel[0] = (int8_t) channel;
      return view;
    }
  }
  g_return_val_if_reached ((CuvPlane){ 0 });
}

int
cuv_image_alpha_slot (const CuvImage *image, const CuvPlane *plane)
{
  for (int slot = 0; image->has_alpha && slot < plane->slots; slot++)
    if (plane->channel[slot] == CUV_ALPHA)
      return slot;
  return -1;
}

int
cuv_image_unfiltered_slot (const CuvImage *image, const CuvPlane *plane, bool keep_alpha)
{
  for (int slot = 0; slot < plane->slots; slot++)
    if (plane->channel[slot] == CUV_PADDING)
      return slot;
  return keep_alpha ? cuv_image_alpha_slot (image, plane) : -1;
}

void
cuv_image_crop (CuvImage *image, CuvRect rect)
{
  for (int p = 0; p < image->n_planes; p++) {
    CuvPlane *plane = &image->planes[p];
    const int span_x = cuv_grid_span (plane->grid_x), span_y = cuv_grid_span (plane->grid_y);
    const int left = rect.x / span_x + plane->packing.skipped;
    const int in_step = plane->packing.kind ? plane->packing.pixels : 1;

    plane->data = cuv_plane_row (plane, rect.y / span_y) + left / in_step * plane->step;
    plane->packing.skipped = (uint8_t) (left % in_step);
    plane->width = cuv_ceil_div (rect.width, span_x);
    plane->height = cuv_ceil_div (rect.height, span_y);
  }
}

void
cuv_image_drop_alpha (CuvImage *image)
{
  if (image->channels != CUV_ALPHA + 1)
    return;
  image->channels = CUV_ALPHA;
  image->has_alpha = false;
  image->n_planes = cuv_min (image->n_planes, CUV_ALPHA);
  for (int slot = 0; slot < image->planes[0].slots; slot++)
    if (image->planes[0].channel[slot] == CUV_ALPHA)
      image->planes[0].channel[slot] = CUV_PADDING;
}

CuvPlane
cuv_weights_for (const CuvWeights *weights, const CuvPlane *plane)
{
  return weights ? weights->planes[plane->grid_x != CUV_GRID_FULL] : (CuvPlane){ 0 };
}
