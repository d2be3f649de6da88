#include "kernels/segment/segment.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static Twin *
twin_plane (Rig *rig, int width, int height, int slots)
{
  const CuvImage shape = cuv_image_of (cuv_plane_shape (width, height, slots, CUV_U8));

  return rig_twin (rig, &shape);
}

static void
set_capacity (const CuvPlane *plane, int x, int y, int value)
{
  if (plane->type.depth == CUV_F32)
    ((float *) cuv_plane_row (plane, y))[x] = (float) value / 7;
  else
    ((int32_t *) cuv_plane_row (plane, y))[x] = value;
}

/* Sparse terminals, with the sources on one side, make long paths across many tiles. */
static Twin *
random_network (Rig *rig, int largest)
{
  const CuvFormat format = { .width = rig_int (rig, 1, largest),
    .height = rig_int (rig, 1, largest),
    .depth = rig_int (rig, 0, 3) ? CUV_S32 : CUV_F32,
    .channels = rig_int (rig, 0, 1) ? 5 : 9,
    .planar = TRUE };
  const int strongest = (int[]){ 1, 10, 1000, CUV_CUT_MAX_ARC }[rig_int (rig, 0, 3)],
            sparseness = (int[]){ 0, 3, 300 }[rig_int (rig, 0, 2)], sided = rig_int (rig, 0, 1);
  Twin *twin = rig_twin_of (rig, &format);
  const CuvPlane *planes = twin->on[CPU].planes;

  for (int y = 0; y < format.height; y++) {
    for (int x = 0; x < format.width; x++) {
      const int sign = (sided ? 2 * x < format.width : rig_int (rig, 0, 1)) ? 1 : -1;

      set_capacity (
          planes, x, y, rig_int (rig, 0, sparseness) ? 0 : sign * rig_int (rig, 0, 12 * strongest));
      for (int c = 1; c < format.channels; c++)
        set_capacity (&planes[c], x, y, rig_int (rig, 0, strongest));
    }
  }
  rig_upload (twin);
  return twin;
}

static CuvCut
cut_on (Rig *rig, Backend backend, const CuvCutParams *params, Twin *capacities, Twin *labels)
{
  const CuvNetwork network = cuv_network_of (&capacities->on[backend]);

  return cuv_cut (rig->on[backend], params, &network, labels->on[backend].planes);
}

static Twin *
labels_for (Rig *rig, const Twin *twin)
{
  return twin_plane (rig, twin->on[CPU].planes[0].width, twin->on[CPU].planes[0].height, 1);
}

static void
assert_same_cut (Rig *rig, const CuvCut cuts[N_BACKENDS], Twin *labels)
{
  rig_compare (rig, labels, 0);
  if (rig_was_interrupted (rig))
    return;
  g_assert_true (cuts[CPU].converged && cuts[GPU].converged);
  g_assert_cmpfloat (cuts[GPU].flow, ==, cuts[CPU].flow);
  g_assert_cmpint (cuts[GPU].foreground, ==, cuts[CPU].foreground);
}

static void
check_cut (Rig *rig, const CuvCutParams *params, Twin *capacities)
{
  Twin *labels = labels_for (rig, capacities);
  CuvCut cuts[N_BACKENDS];

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuts[b] = cut_on (rig, b, params, capacities, labels);
  assert_same_cut (rig, cuts, labels);
  rig_assert_kernel (rig, "label a minimum cut");
}

static void
cut (Rig *rig)
{
  check_cut (rig, &(CuvCutParams){ 0 }, random_network (rig, 150));
}

static void
cut_by_cautious_rounds (Rig *rig)
{
  check_cut (rig, &(CuvCutParams){ .cautious = true }, random_network (rig, 70));
}

static void
cut_on_a_small_card (Rig *rig)
{
  rig->on[GPU]->multiprocessors = rig_int (rig, 1, 3);
  check_cut (rig, &(CuvCutParams){ 0 }, random_network (rig, 170));
}

/* One path winds through every pixel, so the search takes many steps and pauses many times. */
static void
cut_in_short_launches (Rig *rig)
{
  enum { LEFT = 1, RIGHT, TOP, BOTTOM, CHANNELS, LARGEST = 50 };
  const CuvFormat format = { .width = rig_int (rig, 2, LARGEST),
    .height = rig_int (rig, 2, LARGEST),
    .depth = CUV_S32,
    .channels = CHANNELS,
    .planar = TRUE };
  Twin *twin = rig_twin_of (rig, &format);
  const CuvPlane *planes = twin->on[CPU].planes;

  for (int y = 0; y < format.height; y++) {
    for (int x = 0; x < format.width; x++) {
      const bool turns = x == (y % 2 ? 0 : format.width - 1);

      set_capacity (planes, x, y, turns && y == format.height - 1 ? -rig_int (rig, 1, 9) : 0);
      for (int c = LEFT; c < CHANNELS; c++)
        set_capacity (
            &planes[c], x, y, c <= RIGHT || (c == BOTTOM && turns) ? rig_int (rig, 5, 9) : 0);
    }
  }
  set_capacity (planes, 0, 0, rig_int (rig, 1, 9));
  rig_upload (twin);
  rig->on[GPU]->launch_work = 1;
  check_cut (rig, &(CuvCutParams){ 0 }, twin);
}

/* The deadline falls anywhere in the solve, and what it leaves behind must not harm the next. */
static void
cut_with_a_deadline (Rig *rig)
{
  Twin *capacities = random_network (rig, 150), *labels = labels_for (rig, capacities);
  const CuvCut whole = cut_on (rig, CPU, &(CuvCutParams){ 0 }, capacities, labels);
  const CuvCutParams hurried = { g_get_monotonic_time () + rig_int (rig, -100, 400) };
  const CuvCut part = cut_on (rig, GPU, &hurried, capacities, labels);
  const CuvPlane plane = rig_download (rig, labels).planes[0];
  int foreground = 0;

  for (int y = 0; y < plane.height; y++) {
    for (int x = 0; x < plane.width; x++) {
      g_assert_true (cuv_seed_is_certain (cuv_plane_row (&plane, y)[x]));
      foreground += cuv_plane_row (&plane, y)[x] != 0;
    }
  }
  g_assert_cmpint (part.foreground, ==, foreground);
  g_assert_true (part.converged ? part.flow == whole.flow : part.flow <= whole.flow);
  check_cut (rig, &(CuvCutParams){ 0 }, capacities);
}

static void
paint_disc (Rig *rig, Twin *twin, int shift)
{
  const CuvPlane *picture = twin->on[CPU].planes;

  for (int y = 0; y < picture->height; y++) {
    for (int x = 0; x < picture->width; x++) {
      const bool inside = hypot (x - shift - picture->width / 2.0, y - picture->height / 2.0) <
          picture->height / 4.0;
      CuvPixel *pixel = cuv_pixel_at (picture, x, y);

      for (int c = 0; c < CUV_COLORS; c++)
        pixel->color[c] = pixel->color[c] / 8 + (inside ? 200 - 70 * c : (x + c * y) % 128);
    }
  }
  rig_upload (twin);
}

static void
grabcut (Rig *rig)
{
  const int width = rig_int (rig, 1, 90), height = rig_int (rig, 1, 70);
  const CuvSegmentParams params = { .neighbours = 4 * rig_int (rig, 1, 2),
    .downscale = cuv_max (rig_int (rig, -2, 4), 1),
    .smoothness = rig_real (rig, 0, 60),
    .iterations = rig_int (rig, 1, 3),
    .temporal = rig_int (rig, 0, 3),
    .by_contrast = rig_int (rig, 0, 1) };
  const int margin = rig_int (rig, 0, 2);
  const CuvRect box = { width * margin / 16, height * margin / 16, width - width * margin / 8,
    height - height * margin / 8 };
  Twin *trimap = twin_plane (rig, rig_int (rig, 1, 60), rig_int (rig, 1, 60), 1);
  CuvSelection given = { width, height, { rig_int (rig, 0, 1), .share = { 1 }, .white = UINT8_MAX },
    rig_int (rig, 0, 3), &box, 1 };
  CuvSegmenter states[N_BACKENDS] = { 0 };
  CuvCut cuts[N_BACKENDS];

  for (int frame = 0; frame < 3; frame++) {
    Twin *picture = twin_plane (rig, width, height, sizeof (CuvPixel)),
         *mask = labels_for (rig, picture);

    paint_disc (rig, picture, frame);
    for (Backend b = CPU; b < N_BACKENDS; b++) {
      given.mask.channels[0] = trimap->on[b].planes[0];
      cuts[b] = cuv_segment (
          rig->on[b], &params, &states[b], picture->on[b].planes, &given, mask->on[b].planes);
    }
    assert_same_cut (rig, cuts, mask);
  }
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_segmenter_clear (rig->on[b], &states[b]);
}

void
add_segment_tests (void)
{
  rig_add_without_bands ("/segment/cut", cut);
  rig_add_on_gpu ("/segment/cut-by-cautious-rounds", cut_by_cautious_rounds);
  rig_add_on_gpu ("/segment/cut-on-a-small-card", cut_on_a_small_card);
  rig_add_on_gpu ("/segment/short-launches", cut_in_short_launches);
  rig_add_on_gpu ("/segment/cut-with-a-deadline", cut_with_a_deadline);
  rig_add ("/segment/grabcut", grabcut);
}
