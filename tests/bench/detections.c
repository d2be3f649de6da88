#include "tests/bench/detections.h"

#include "elements/run/operation.h"

extern const CuvElement cuv_draw_element;

typedef struct {
  CuvOperation *operation;
  CuvFormats formats;
  GArray *regions;
} Scene;

/* Each side of a box is from a fortieth to a sixth of the frame's. */
static Scene
scene_new (GstVideoFormat video, int width, int height, int count)
{
  static const char *const labels[] = { "person", "car", "bicycle", "dog", "traffic light" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Scene scene = { cuv_operation_new (
                      &cuv_draw_element, cuv_settings_parse (&cuv_draw_element, "", NULL)),
    { cuv_format_as_video (&(CuvFormat){ .width = width, .height = height }, video) },
    g_array_new (FALSE, FALSE, sizeof (CuvRegion)) };

  g_assert_true (cuv_operation_plan (scene.operation, &scene.formats, NULL));
  for (int i = 0; i < count; i++) {
    CuvRegion region = { .label = g_quark_from_static_string (labels[i % G_N_ELEMENTS (labels)]),
      .score = (float) g_rand_double (random),
      .has_id = TRUE,
      .id = i };

    region.box.width = width * g_rand_double_range (random, 1 / 40.0, 1 / 6.0);
    region.box.height = height * g_rand_double_range (random, 1 / 40.0, 1 / 6.0);
    region.box.x = g_rand_double (random) * (width - region.box.width);
    region.box.y = g_rand_double (random) * (height - region.box.height);
    g_array_append_val (scene.regions, region);
  }
  return scene;
}

static void
scene_clear (Scene *scene, CuvExecutor *executor)
{
  if (!scene->operation)
    return;
  cuv_operation_free (g_steal_pointer (&scene->operation), executor);
  g_array_unref (scene->regions);
}

void
draw_detections (CuvExecutor *executor, const char *name, const CuvImage *frame, int count)
{
  /* The GPU is timed, so its glyphs are kept. The CPU only checks one result. */
  static Scene kept;
  Scene once = { 0 }, *scene = executor->on_gpu ? &kept : &once;
  const CuvFormat *format = &scene->formats.in;
  const CuvPlane *first = frame->planes, *last = &frame->planes[frame->n_planes - 1];

  if (!scene->operation || !g_str_equal (name, gst_video_format_to_string (format->video)) ||
      format->width != first->width || format->height != first->height ||
      (int) scene->regions->len != count) {
    scene_clear (scene, executor);
    *scene = scene_new (gst_video_format_from_string (name), first->width, first->height, count);
  }

  const CuvView view = { *frame, format, cuv_plane_row (last, last->height) };
  g_assert_true (cuv_operation_run (scene->operation, executor,
      &(CuvCall){ &scene->formats, &view, &view, .regions = scene->regions }, NULL));
  scene_clear (&once, executor);
}
