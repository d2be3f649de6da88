#include "tests/kernels/rig.h"

#include "kernels/core/sample.h"
#include "tests/support/gpu.h"

#define ASSERT_CUDA(call) g_assert_cmpstr (cudaGetErrorName (call), ==, "cudaSuccess")
#define STREAM cudaStreamPerThread

enum { DEFAULT_CASES = 300, GUARD_BYTES = 1024, FLOAT_RANGE = 100 };

int
rig_int (Rig *rig, int low, int high)
{
  return g_rand_int_range (rig->random, low, high + 1);
}

double
rig_real (Rig *rig, double low, double high)
{
  return g_rand_double_range (rig->random, low, high);
}

static int
random_side (Rig *rig, int largest)
{
  const int kind = rig_int (rig, 0, 3);

  return kind == 0 ? rig_int (rig, 1, 6) :
      kind == 1    ? (16 << rig_int (rig, 0, 3)) + rig_int (rig, -2, 2) :
                     rig_int (rig, 1, largest);
}

CuvFormat
rig_video_format (Rig *rig, const CuvFormat *size)
{
  const CuvFormat picture = {
    .width = size->width,
    .height = size->height,
    .chroma_site = (GstVideoChromaSite[]){ GST_VIDEO_CHROMA_SITE_JPEG, GST_VIDEO_CHROMA_SITE_MPEG2,
        GST_VIDEO_CHROMA_SITE_MPEG2, GST_VIDEO_CHROMA_SITE_COSITED }[rig_int (rig, 0, 3)],
  };

  return cuv_format_as_video (
      &picture, cuv_video_formats[rig_int (rig, 0, CUV_N_VIDEO_FORMATS - 1)]);
}

CuvFormat
rig_format (Rig *rig)
{
  CuvFormat format = { .width = random_side (rig, 700) };

  format.height = random_side (rig, 200);
  if (rig_int (rig, 0, 2))
    return rig_video_format (rig, &format);
  format.depth = (CuvDepth[]){ CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32 }[rig_int (rig, 0, 4)];
  format.planar = rig_int (rig, 0, 3) == 0;
  format.channels = rig_int (rig, 1, format.planar ? 6 : CUV_MAX_INTERLEAVED);
  return format;
}

static double
random_sample (Rig *rig, CuvSampleType type)
{
  if (type.depth == CUV_F32)
    return (float) rig_real (rig, -FLOAT_RANGE / 2.0, FLOAT_RANGE / 2.0);
  return floor (rig_real (rig, cuv_sample_lowest (type), cuv_sample_highest (type) + 1.0));
}

CuvBorder
rig_border (Rig *rig, const CuvImage *image)
{
  CuvBorder border = { rig_int (rig, 0, CUV_BORDER_CONSTANT) };

  for (int c = 0; c < image->channels; c++)
    border.value[c] = random_sample (rig, image->planes[0].type);
  return border;
}

static void
twin_free (gpointer data)
{
  Twin *twin = data;

  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    g_free (twin->blocks[p].cpu);
    g_free (twin->blocks[p].before);
    ASSERT_CUDA (cudaFreeAsync (twin->blocks[p].gpu, STREAM));
  }
  g_free (twin);
}

void
rig_upload (Twin *twin)
{
  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    memcpy (twin->blocks[p].before, twin->blocks[p].cpu, twin->blocks[p].size);
    ASSERT_CUDA (cudaMemcpyAsync (twin->blocks[p].gpu, twin->blocks[p].cpu, twin->blocks[p].size,
        cudaMemcpyHostToDevice, STREAM));
  }
}

static Twin *
twin_new (Rig *rig, const CuvImage *shape, gboolean plain)
{
  Twin *twin = g_new0 (Twin, 1);

  twin->on[CPU] = twin->on[GPU] = *shape;
  twin->exact_rows = !plain;
  for (int p = 0; p < shape->n_planes; p++) {
    CuvPlane *plane = &twin->on[CPU].planes[p];
    const int unit = plain ? CUV_ROW_ALIGNMENT : 1 << 2 * rig_int (rig, 0, 2);

    if (plain) {
      plane->step = cuv_plane_pixel_bytes (plane);
      plane->type.swapped = false;
    }
    plane->stride =
        cuv_round_up (plain ? cuv_plane_padded_bytes (plane) : cuv_plane_row_bytes (plane), unit) +
        unit * rig_int (rig, 0, 3);

    const gsize offset = GUARD_BYTES + unit * rig_int (rig, 0, 3),
                size = offset + plane->stride * plane->height + GUARD_BYTES;
    uint8_t *block = g_malloc (size);
    for (gsize i = 0; i < size; i += sizeof (guint32))
      memcpy (block + i, &(guint32){ g_rand_int (rig->random) }, MIN (sizeof (guint32), size - i));
    plane->data = block + offset;
    for (int y = 0; plain && plane->type.depth != CUV_U8 && y < plane->height; y++)
      for (int i = 0; i < plane->width * plane->slots; i++)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), i, random_sample (rig, plane->type));

    twin->blocks[p].cpu = block;
    twin->blocks[p].before = g_malloc (size);
    twin->blocks[p].size = size;
    twin->blocks[p].offset = offset;
    ASSERT_CUDA (cudaMallocAsync ((void **) &twin->blocks[p].gpu, size, STREAM));
    twin->on[GPU].planes[p] = *plane;
    twin->on[GPU].planes[p].data = twin->blocks[p].gpu + offset;
  }
  rig_upload (twin);
  g_ptr_array_add (rig->twins, twin);
  return twin;
}

Twin *
rig_twin (Rig *rig, const CuvImage *shape)
{
  return twin_new (rig, shape, TRUE);
}

Twin *
rig_twin_of (Rig *rig, const CuvFormat *format)
{
  const CuvImage shape = cuv_format_shape (format);

  return rig_twin (rig, &shape);
}

Twin *
rig_unaligned_twin (Rig *rig, const CuvImage *shape)
{
  return twin_new (rig, shape, FALSE);
}

void
rig_weights (Rig *rig, const CuvImage *image, gboolean blend, CuvWeights weights[N_BACKENDS])
{
  const double share = (double[]){ 0, 0.01, 0.5, 0.5, 0.99 }[rig_int (rig, 0, 4)];
  CuvImage shape = { .n_planes = 2 };

  for (int p = 0; p < shape.n_planes; p++) {
    const CuvPlane *like = &image->planes[p ? image->n_planes - 1 : 0];

    shape.planes[p] = cuv_plane_shape (like->width, like->height, 1, CUV_U8);
  }

  Twin *twin = rig_twin (rig, &shape);
  for (int p = 0; p < shape.n_planes; p++) {
    const CuvPlane *plane = &twin->on[CPU].planes[p];

    for (int y = 0; y < plane->height; y++)
      for (int x = 0; x < plane->width; x++)
        cuv_plane_row (plane, y)[x] = rig_real (rig, 0, 1) >= share ? 0 :
            blend                                                   ? rig_int (rig, 1, UINT8_MAX) :
                                                                      UINT8_MAX;
    for (Backend b = CPU; b < N_BACKENDS; b++)
      weights[b].planes[p] = twin->on[b].planes[p];
  }
  rig_upload (twin);
}

CuvImage
rig_download (Rig *rig, Twin *twin)
{
  CuvImage result = twin->on[CPU];

  cuv_executor_wait (rig->on[GPU]);
  g_assert_cmpstr (cuv_executor_failure (rig->on[GPU]), ==, NULL);
  g_assert_cmpstr (cuv_executor_failure (rig->on[CPU]), ==, NULL);

  for (int p = 0; p < result.n_planes; p++) {
    CuvPlane *plane = &result.planes[p];
    const gsize size = twin->blocks[p].size, offset = twin->blocks[p].offset;
    const int writable =
        twin->exact_rows ? cuv_plane_row_bytes (plane) : cuv_plane_padded_bytes (plane);
    uint8_t *before = twin->blocks[p].before, *after = g_malloc (size);

    ASSERT_CUDA (
        cudaMemcpyAsync (after, twin->blocks[p].gpu, size, cudaMemcpyDeviceToHost, STREAM));
    ASSERT_CUDA (cudaStreamSynchronize (STREAM));
    for (int y = 0; y < plane->height; y++)
      memcpy (before + offset + y * plane->stride, after + offset + y * plane->stride, writable);
    g_assert_cmpmem (after, size, before, size);
    g_free (after);
    plane->data = before + offset;
  }
  return result;
}

static void
compare_planes (const CuvPlane *expected, const CuvPlane *actual, int p, int tolerance)
{
  CuvSampleType stored = expected->type;

  /* The unused bits of P010 count too. */
  stored.shift = 0;
  for (int y = 0; y < expected->height; y++) {
    for (int i = 0; i < expected->width * expected->slots; i++) {
      const double want = cuv_sample_get (stored, cuv_plane_row (expected, y), i),
                   got = cuv_sample_get (stored, cuv_plane_row (actual, y), i);
      const double difference = fabs (got - want) / (1 << expected->type.shift);
      const double limit = cuv_depth_is_float (stored.depth) ?
          tolerance * 1e-5 * fmax (FLOAT_RANGE, fabs (want)) :
          tolerance;

      if (got == want || (isnan (got) && isnan (want)))
        continue;
      if (!(difference <= limit) || isinf (difference) ||
          (expected->type.shift && difference != floor (difference)))
        g_error ("plane %d (%dx%d, %d slots, depth %d), row %d, sample %d: the GPU has %g and the "
                 "CPU %g",
            p, expected->width, expected->height, expected->slots, expected->type.depth, y, i, got,
            want);
    }
  }
}

void
rig_compare (Rig *rig, Twin *twin, int tolerance)
{
  const CuvImage actual = rig_download (rig, twin);

  for (int p = 0; p < actual.n_planes; p++)
    compare_planes (&twin->on[CPU].planes[p], &actual.planes[p], p, tolerance);
}

void
rig_assert_kernel (const Rig *rig, const char *name)
{
  g_assert_cmpstr (rig->on[GPU]->last_kernel, ==, name);
}

typedef struct {
  void (*run) (Rig *);
  int cases, next; /* the second is atomic */
} Series;

static gpointer
take_cases (gpointer data)
{
  Series *series = data;
  Rig rig = { g_rand_new (), { cuv_executor_new_cpu (), cuv_executor_new_gpu (STREAM) },
    g_ptr_array_new_with_free_func (twin_free) };
  const double usual_work = rig.on[GPU]->launch_work;

  for (int seed; (seed = g_atomic_int_add (&series->next, 1)) < series->cases;) {
    if (g_test_verbose ())
      g_test_message ("seed %d", seed);
    g_rand_set_seed (rig.random, seed);
    /* Every third case has launches of 10^4 to 10^8 taps, so that small frames take several. */
    rig.on[GPU]->launch_work = seed % 3 == 2 ? pow (10, 4 + seed % 5) : usual_work;
    series->run (&rig);
    g_ptr_array_set_size (rig.twins, 0);
    for (Backend b = CPU; b < N_BACKENDS; b++)
      cuv_scratch_rewind (rig.on[b], 0);
  }
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_executor_free (rig.on[b]);
  g_ptr_array_unref (rig.twins);
  g_rand_free (rig.random);
  return NULL;
}

/* The CPU path takes most of the time, so each core takes cases, unless their seeds are shown. */
static void
run_cases (gconstpointer data)
{
  const char *wanted = g_getenv ("CUV_TEST_CASES");
  Series series = { (void (*) (Rig *)) data,
    wanted ? (int) g_ascii_strtoll (wanted, NULL, 10) : DEFAULT_CASES };
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();
  uint64_t keep_all = UINT64_MAX;
  cudaMemPool_t pool;

  if (!gpu_is_present ()) {
    gpu_skip ("a GPU");
    return;
  }
  ASSERT_CUDA (cudaDeviceGetDefaultMemPool (&pool, 0));
  ASSERT_CUDA (cudaMemPoolSetAttribute (pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  for (int i = 1; !g_test_verbose () && i < MIN ((int) g_get_num_processors (), series.cases); i++)
    g_ptr_array_add (threads, g_thread_new ("cases", take_cases, &series));
  take_cases (&series);
  for (guint i = 0; i < threads->len; i++)
    g_thread_join (threads->pdata[i]);
}

void
rig_add (const char *path, void (*run) (Rig *rig))
{
  g_test_add_data_func (path, (gconstpointer) run, run_cases);
}
