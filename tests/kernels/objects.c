#include "kernels/objects/canny.h"
#include "kernels/objects/components.h"
#include "kernels/objects/distance.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

typedef enum { NOISE, PATCHES, SPIRAL, COMB, CHECKERS, DOTS, N_PATTERNS } Pattern;

/* Now and then a frame is as wide or as high as any, or has many tiles. */
static CuvFormat
random_format (Rig *rig)
{
  CuvFormat format = rig_format (rig);
  const int kind = rig_int (rig, 0, rig->on[GPU]->on_gpu ? 29 : 299);

  if (kind == 0) {
    format.width = CUV_MAX_SIZE - rig_int (rig, 0, 5);
    format.height = format.height % 40 + 1;
  } else if (kind == 1) {
    format.width = format.width % 40 + 1;
    format.height = CUV_MAX_SIZE - rig_int (rig, 0, 5);
  } else if (kind == 2) {
    format.width += 1100;
    format.height += 600;
  }
  return format;
}

static Twin *
plane_twin (Rig *rig, const CuvFormat *size, CuvDepth depth)
{
  return rig_twin (rig,
      &(CuvImage){ 1, 1, .planes = { cuv_plane_shape (size->width, size->height, 1, depth) } });
}

/* Every second ring is set, and each is cut open and led into the next. */
static gboolean
is_on_spiral (int x, int y, int width, int height)
{
  const int ring = MIN (MIN (x, width - 1 - x), MIN (y, height - 1 - y));

  return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

/* Keeps the random samples where the pattern is set, but above @black. */
static Twin *
random_mask (Rig *rig, const CuvFormat *size, int black)
{
  static const double shares[] = { 0, 0.001, 0.1, 0.41, 0.5, 0.6, 0.95, 0.9995, 1 };
  const Pattern pattern = rig_int (rig, 0, 1) ? rig_int (rig, 0, N_PATTERNS - 1) : NOISE;
  const double share = shares[rig_int (rig, 0, G_N_ELEMENTS (shares) - 1)];
  const double wave = rig_real (rig, 0.01, 0.3);
  Twin *twin = plane_twin (rig, size, CUV_U8);

  for (int y = 0; y < size->height; y++) {
    uint8_t *row = cuv_plane_row (twin->on[CPU].planes, y);

    for (int x = 0; x < size->width; x++) {
      const gboolean set = pattern == NOISE ? g_rand_double (rig->random) < share :
          pattern == PATCHES  ? sin (x * wave + sin (y * 0.05)) * cos (y * wave) < share :
          pattern == SPIRAL   ? is_on_spiral (x, y, size->width, size->height) :
          pattern == COMB     ? x % 2 == 0 || y == size->height - 1 :
          pattern == CHECKERS ? (x + y) % 2 :
                                x & y & 1;

      row[x] = set ? MAX (row[x], black + 1) : MIN (row[x], black);
    }
  }
  rig_upload (twin);
  return twin;
}

static void
components (Rig *rig)
{
  static const int limits[] = { 1, 3, 100, 1024, 1025, CUV_MAX_LISTED_BLOBS };
  const CuvFormat size = random_format (rig);
  const int black = 16 * rig_int (rig, 0, 1), min_area = rig_int (rig, 0, 1) * rig_int (rig, 0, 9);
  const int limit = limits[rig_int (rig, 0, G_N_ELEMENTS (limits) - 1)];
  const CuvComponentsParams params = { rig_int (rig, 0, 1), min_area, limit };
  Twin *mask = random_mask (rig, &size, black);
  Twin *labels = rig_int (rig, 0, 1) ? plane_twin (rig, &size, CUV_S32) : NULL;
  CuvBlobList *lists[N_BACKENDS];

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    lists[b] = memset (
        cuv_results (rig->on[b], cuv_blob_list_size (limit)), 0xcd, cuv_blob_list_size (limit));
    cuv_components (rig->on[b], &params, &(CuvByteMask){ mask->on[b].planes[0], black },
        labels ? labels->on[b].planes : NULL, lists[b]);
  }
  rig_assert_kernel (rig, "list the largest blobs");
  rig_compare (rig, labels ? labels : mask, 0);
  if (rig_was_interrupted (rig))
    return;

  g_assert_cmpuint (lists[GPU]->count, ==, lists[CPU]->count);
  g_assert_cmpuint (lists[GPU]->omitted, ==, lists[CPU]->omitted);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    cuv_blobs_sort (lists[b]->blobs, lists[b]->count);
    for (guint i = 0; !labels && i < lists[b]->count; i++)
      lists[b]->blobs[i].order = 0;
  }
  g_assert_cmpmem (lists[GPU], cuv_blob_list_size (lists[GPU]->count), lists[CPU],
      cuv_blob_list_size (lists[CPU]->count));
}

/* Strong pixels are so few that most of what stays hangs on a long path. */
static void
hysteresis (Rig *rig)
{
  const CuvFormat size = random_format (rig);
  const int one_in = (size.width * size.height >> rig_int (rig, 0, 8)) + 1;
  Twin *twin = random_mask (rig, &size, 0);

  for (int y = 0; y < size.height; y++) {
    uint8_t *row = cuv_plane_row (twin->on[CPU].planes, y);

    for (int x = 0; x < size.width; x++)
      if (row[x])
        row[x] = g_rand_int_range (rig->random, 0, one_in) ? CUV_WEAK : CUV_STRONG;
  }
  rig_upload (twin);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_hysteresis (rig->on[b], twin->on[b].planes);
  rig_compare (rig, twin, 0);
}

static void
note_first_kernel (void *seen, CuvNote note, const char *what)
{
  const char **name = seen;

  if (note == CUV_NOTE_LAUNCH && !*name)
    *name = what;
}

/* With few levels, many gradients tie. */
static void
coarsen (Twin *twin, int levels)
{
  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    const CuvPlane *plane = &twin->on[CPU].planes[p];

    for (int y = 0; y < plane->height; y++)
      for (int i = 0; i < plane->width * plane->slots; i++)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), i,
            (int) cuv_sample_get (plane->type, cuv_plane_row (plane, y), i) % levels);
  }
  rig_upload (twin);
}

static void
canny (Rig *rig)
{
  const CuvFormat format = random_format (rig);
  CuvImage shape = cuv_format_shape (&format);

  if (cuv_format_is_yuv (&format))
    shape = (CuvImage){ 1, 1, .planes = { shape.planes[0] } };

  const CuvPlane *first = shape.planes;
  const int levels = rig_int (rig, 0, 2) ? 0 : rig_int (rig, 2, 5);
  const double range = levels ? levels : format.depth == CUV_F32 ? 100 : exp2 (first->type.bits);
  const double low = range * rig_real (rig, 0, 2), high = low + range * rig_real (rig, 0, 3);
  const CuvCannyParams params = { low, high, rig_int (rig, 0, 1) };
  const int colors = shape.channels - shape.has_alpha;
  Twin *in = rig_twin (rig, &shape), *out = plane_twin (rig, &format, CUV_U8);
  const char *first_kernel = NULL;

  if (levels)
    coarsen (in, levels);
  rig->on[GPU]->listen = note_first_kernel;
  rig->on[GPU]->listener = (void *) &first_kernel;
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_canny (rig->on[b], &params, &in->on[b], out->on[b].planes);
  rig->on[GPU]->listen = NULL;
  rig->on[GPU]->listener = NULL;
  if (rig->on[GPU]->on_gpu && format.depth == CUV_U8 && shape.n_planes == 1 &&
      (colors == 1 || colors == 3))
    g_assert_cmpstr (first_kernel, ==,
        colors == 1 && !params.l2 ? "find ridges in halves" : "find ridges of bytes");
  rig_compare (rig, out, 0);
}

static void
distance (Rig *rig)
{
  const CuvFormat size = random_format (rig);
  const int black = 16 * rig_int (rig, 0, 1);
  Twin *mask = random_mask (rig, &size, black), *out = plane_twin (rig, &size, CUV_F32);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_distance (rig->on[b], &(CuvByteMask){ mask->on[b].planes[0], black }, out->on[b].planes);
  rig_assert_kernel (rig, "find distances along rows");
  rig_compare (rig, out, 0);
}

void
add_object_tests (void)
{
  rig_add ("/objects/components", components);
  rig_add ("/objects/hysteresis", hysteresis);
  rig_add ("/objects/canny", canny);
  rig_add ("/objects/distance", distance);
}
