/* cuv_batch_fill(). */
#include "kernels/detect/batch.h"
#include "kernels/core/half.h"
#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

enum { MOST_FRAMES = 40, MOST_ITEMS = 150 };

#define TUNED "fill a batch on tensor cores"
#define GENERIC "fill a batch"

typedef struct {
  CuvBatchParams params;
  int n_frames, count;
  CuvBatchFrame frames[N_BACKENDS][MOST_FRAMES];
  CuvBatchItem items[N_BACKENDS][MOST_ITEMS];
  double tolerance; /* in colours from 0 to 255 */
} Case;

static Case *
case_new (Rig *rig, int width, int height, gboolean tuned)
{
  static const CuvMethod windowed[] = { CUV_METHOD_BILINEAR, CUV_METHOD_BILINEAR,
    CUV_METHOD_BICUBIC, CUV_METHOD_LANCZOS };
  Case *self = g_new0 (Case, 1);
  CuvBatchParams *params = &self->params;

  params->width = rig_int (rig, 0, 1) ? cuv_round_up (width, 4) : width;
  params->height = height;
  params->depth = (CuvDepth[]){ CUV_U8, CUV_F16, CUV_F32 }[rig_int (rig, 0, 2)];
  params->order = rig_int (rig, 0, CUV_ORDER_GRAY);
  params->planar = rig_int (rig, 0, 1);
  params->method = tuned ? windowed[rig_int (rig, 0, 3)] : (CuvMethod) rig_int (rig, 0, 4);
  params->antialias = rig_int (rig, 0, 3) || (tuned && params->method == CUV_METHOD_BICUBIC);
  for (int c = 0; c < CUV_BATCH_CHANNELS; c++) {
    params->gain[c] = (float) rig_real (rig, 0.5, 1.2);
    params->bias[c] = (float) rig_real (rig, -30, 30);
    params->fill[c] = (float) rig_real (rig, 0, 255);
  }
  return self;
}

/* Grey, RGB or YUV, and with @bytes of 8 bits. */
static CuvFormat
picture_format (Rig *rig, gboolean bytes)
{
  for (;;) {
    const CuvFormat format = rig_format (rig);

    if (format.channels != 2 && format.channels <= CUV_MAX_INTERLEAVED &&
        (format.depth == CUV_U8 ||
            (!bytes && (format.depth == CUV_U16 || format.depth == CUV_F32))))
      return format;
  }
}

/* The rig's floats go up to 50 times white. */
static void
add_frame (Rig *rig, Case *self, const CuvFormat *format)
{
  const Twin *twin = rig_twin_of (rig, format);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    self->frames[b][self->n_frames] =
        (CuvBatchFrame){ twin->on[b], cuv_format_color_model (format) };
  self->n_frames++;
  self->tolerance = fmax (self->tolerance,
      format->depth == CUV_U8      ? 1 :
          format->depth == CUV_F32 ? 0.1 :
                                     0.01);
}

/* Of the frame that was added last. */
static void
add_item (Case *self, CuvBatchAxis x, CuvBatchAxis y)
{
  for (Backend b = CPU; b < N_BACKENDS; b++)
    self->items[b][self->count] = (CuvBatchItem){ &self->frames[b][self->n_frames - 1], x, y };
  self->count++;
}

/* @length pixels that show a frame of @size at a @scale. They may have bars, and may overhang. */
static CuvBatchAxis
random_axis (Rig *rig, int length, int size, double scale)
{
  const int first = rig_int (rig, 0, 2) ? 0 : rig_int (rig, 0, length - 1);
  const int end = rig_int (rig, 0, 2) ? length : rig_int (rig, first, length);
  const double middle = rig_real (rig, 0, size);

  return (CuvBatchAxis){ scale,
    rig_int (rig, 0, 2) ? middle - scale * (first + end) / 2 : -scale * first, first, end };
}

static void
add_boxes (Rig *rig, Case *self, const CuvFormat *format, int count, double largest_scale)
{
  add_frame (rig, self, format);
  for (int i = 0; i < count; i++) {
    const double across = exp (rig_real (rig, -2, log (largest_scale)));
    const double down =
        rig_int (rig, 0, 1) ? across : exp (rig_real (rig, -2, log (largest_scale)));
    const CuvBatchAxis x = random_axis (rig, self->params.width, format->width, across);

    add_item (self, x, random_axis (rig, self->params.height, format->height, down));
  }
}

static void
add_whole (Rig *rig, Case *self, const CuvFormat *format)
{
  const int width = self->params.width, height = self->params.height;

  add_frame (rig, self, format);
  add_item (self, (CuvBatchAxis){ (double) format->width / width, 0, 0, width },
      (CuvBatchAxis){ (double) format->height / height, 0, 0, height });
}

/* The rig knows no f16, so u16 holds its bits. */
static double
sample_of (const CuvPlane *plane, int i)
{
  return plane->type.depth == CUV_U16 ? cuv_half_to_float (((const uint16_t *) plane->data)[i]) :
                                        cuv_sample_get (plane->type, plane->data, i);
}

/* The batch is one long row, past whose end nothing may be written. */
static void
compare (Rig *rig, const Case *self)
{
  const CuvBatchParams *params = &self->params;
  const int spare = rig_int (rig, 0, 1), each = (int) cuv_batch_item_samples (params);
  const CuvImage shape = { 1, 1,
    .planes = { cuv_plane_shape (
        each * (self->count + spare), 1, 1, params->depth == CUV_F16 ? CUV_U16 : params->depth) } };
  const double rounding = params->depth == CUV_U8 ? 1 : params->depth == CUV_F16 ? 0.25 : 0;
  Twin *out = rig_twin (rig, &shape);

  out->exact_rows = TRUE;
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_batch_fill (
        rig->on[b], params, self->items[b], self->count, spare, out->on[b].planes[0].data);

  const CuvImage actual = rig_download (rig, out);
  for (int i = 0; i < shape.planes[0].width; i++) {
    const double got = sample_of (actual.planes, i), want = sample_of (out->on[CPU].planes, i);

    if (!(fabs (got - want) <= 1.2 * self->tolerance + rounding))
      g_error ("item %d of %dx%d, sample %d: the GPU has %g and the CPU %g", i / each,
          params->width, params->height, i % each, got, want);
  }
}

static Case *
small_case (Rig *rig, int largest, gboolean tuned)
{
  const int width = rig_int (rig, 1, largest);

  return case_new (rig, width, rig_int (rig, 1, largest), tuned);
}

static void
assert_tuned (const Rig *rig)
{
  if (rig->on[GPU]->tensor_cores)
    rig_assert_kernel (rig, TUNED);
}

static void
any_frames (Rig *rig)
{
  g_autofree Case *self = small_case (rig, 70, FALSE);

  for (int frames = rig_int (rig, 1, 3); frames > 0; frames--) {
    const CuvFormat format = picture_format (rig, FALSE);

    if (rig_int (rig, 0, 2))
      add_boxes (rig, self, &format, rig_int (rig, 1, 3), 60);
    else
      add_whole (rig, self, &format);
  }
  compare (rig, self);
  if (self->params.method == CUV_METHOD_NEAREST || self->params.method == CUV_METHOD_AREA)
    rig_assert_kernel (rig, GENERIC);
}

/* The generic kernel would be launched last. */
static void
frames_of_bytes (Rig *rig)
{
  g_autofree Case *self = small_case (rig, 130, TRUE);

  for (int frames = rig_int (rig, 1, 2); frames > 0; frames--) {
    const CuvFormat format = picture_format (rig, TRUE);

    add_boxes (rig, self, &format, rig_int (rig, 1, 3), rig_int (rig, 0, 1) ? 3 : 15);
  }
  compare (rig, self);
  assert_tuned (rig);
}

/* Batches that fill the GPU get other shapes of thread blocks. */
static void
usual_sizes (Rig *rig)
{
  const int side = rig_int (rig, 200, 260), count = rig_int (rig, 0, 7) ? 1 : rig_int (rig, 30, 70);
  g_autofree Case *self = case_new (rig, count > 1 ? side : 3 * side, side, TRUE);
  CuvFormat format = picture_format (rig, TRUE);

  format.width = rig_int (rig, 1200, 2000);
  format.height = rig_int (rig, 700, 1100);
  if (count > 1)
    add_boxes (rig, self, &format, count, rig_int (rig, 0, 3) ? 3 : 9);
  else
    add_whole (rig, self, &format);
  compare (rig, self);
  assert_tuned (rig);
}

/* More frames and items than one launch takes. */
static void
many_items (Rig *rig)
{
  const gboolean bytes = rig_int (rig, 0, 1), of_one_format = rig_int (rig, 0, 1);
  const int frames = rig_int (rig, 0, 1) ? 1 : MOST_FRAMES;
  g_autofree Case *self = small_case (rig, 12, bytes);
  CuvFormat format = picture_format (rig, bytes);

  for (int f = 0; f < frames; f++) {
    format = of_one_format ? format : picture_format (rig, bytes);
    format.width = rig_int (rig, 1, 40);
    format.height = rig_int (rig, 1, 30);
    add_boxes (rig, self, &format, rig_int (rig, 1, MOST_ITEMS / frames), 3);
  }
  compare (rig, self);
  if (bytes)
    assert_tuned (rig);
}

/* One side of the frame is the longest, and that side of the item is of any length. */
static void
thin_frames (Rig *rig)
{
  const gboolean wide = rig_int (rig, 0, 1);
  const int longest = CUV_MAX_SIZE - rig_int (rig, 0, 99), thin = rig_int (rig, 1, 4);
  const int length = (int) exp (rig_real (rig, 0, log (CUV_MAX_SIZE)));
  g_autofree Case *self = case_new (rig, wide ? length : thin, wide ? thin : length, FALSE);
  CuvFormat format = picture_format (rig, FALSE);

  format.width = wide ? longest : rig_int (rig, 1, 4);
  format.height = wide ? rig_int (rig, 1, 4) : longest;
  add_whole (rig, self, &format);
  compare (rig, self);
}

void
add_batch_tests (void)
{
  rig_add ("/batch/any-frames", any_frames);
  rig_add ("/batch/frames-of-bytes", frames_of_bytes);
  rig_add_on_gpu ("/batch/usual-sizes", usual_sizes);
  rig_add_on_gpu ("/batch/many-items", many_items);
  rig_add_without_bands ("/batch/thin-frames", thin_frames);
}
