#include "tests/kernels/rig.h"

#include "kernels/core/band_state.h"
#include "kernels/core/sample.h"
#include "tests/support/gpu.h"
#include "tests/support/seeds.h"

#define ASSERT_CUDA(call) g_assert_cmpstr (cudaGetErrorName (call), ==, "cudaSuccess")
#define STREAM cudaStreamPerThread

enum { GPU_CASES = 300, THREAD_CASES = 40, GUARD_BYTES = 1024, FLOAT_RANGE = 100 };

static const char *const DEPTH_NAMES[] = { "u8", "u16", "s16", "s32", "f16", "f32", "f64" };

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
  const GstVideoFormat video = cuv_video_formats[rig_int (rig, 0, CUV_N_VIDEO_FORMATS - 1)];

  trace_note ("  format %s", gst_video_format_to_string (video));
  return cuv_format_as_video (&picture, video);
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
    return (float) g_rand_double_range (rig->random, -FLOAT_RANGE / 2.0, FLOAT_RANGE / 2.0);
  return floor (
      g_rand_double_range (rig->random, cuv_sample_lowest (type), cuv_sample_highest (type) + 1.0));
}

CuvBorder
rig_border (Rig *rig, const CuvImage *image)
{
  CuvBorder border = { rig_int (rig, 0, CUV_BORDER_CONSTANT) };

  for (int c = 0; c < image->channels; c++)
    border.value[c] = trace_draw ("border value", random_sample (rig, image->planes[0].type));
  return border;
}

gboolean
rig_keeps_alpha (Rig *rig, const CuvFormat *format)
{
  return rig_int (rig, 0, 1) && !cuv_format_is_yuv (format);
}

static void
twin_free (gpointer data)
{
  Twin *twin = data;

  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    g_free (twin->blocks[p].cpu);
    g_free (twin->blocks[p].before);
    if (!twin->has_gpu)
      g_free (twin->blocks[p].gpu);
    else
      ASSERT_CUDA (cudaFreeAsync (twin->blocks[p].gpu, STREAM));
  }
  g_free (twin);
}

void
rig_upload (Twin *twin)
{
  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    memcpy (twin->blocks[p].before, twin->blocks[p].cpu, twin->blocks[p].size);
    if (!twin->has_gpu)
      memcpy (twin->blocks[p].gpu, twin->blocks[p].cpu, twin->blocks[p].size);
    else
      ASSERT_CUDA (cudaMemcpyAsync (twin->blocks[p].gpu, twin->blocks[p].cpu, twin->blocks[p].size,
          cudaMemcpyHostToDevice, STREAM));
  }
}

static Twin *
twin_new (Rig *rig, const CuvImage *shape, gboolean plain)
{
  Twin *twin = g_new0 (Twin, 1);

  twin->on[CPU] = twin->on[GPU] = *shape;
  twin->has_gpu = rig->on[GPU]->on_gpu;
  twin->exact_rows = !plain;
  trace_note ("  image %u: %dx%d, %d channels in %d planes, %s with %d bits", rig->twins->len,
      shape->planes[0].width, shape->planes[0].height, shape->channels, shape->n_planes,
      DEPTH_NAMES[shape->planes[0].type.depth], shape->planes[0].type.bits);
  for (int p = 0; p < shape->n_planes; p++) {
    CuvPlane *plane = &twin->on[CPU].planes[p];
    const int unit = plain ? CUV_ROW_ALIGNMENT : 1 << 2 * rig_int (rig, 0, 2);

    if (plain) {
      plane->step = cuv_plane_pixel_bytes (plane);
      plane->type.swapped = false;
      plane->packing = (CuvPacking){ 0 };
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
    if (!twin->has_gpu)
      twin->blocks[p].gpu = g_malloc (size);
    else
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
    const CuvPlane *like = p ? cuv_image_chroma (image) : image->planes;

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

void
rig_scale_floats (Twin *twin, float factor)
{
  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    const CuvPlane *plane = &twin->on[CPU].planes[p];

    for (int y = 0; y < plane->height; y++)
      for (int i = 0; i < plane->width * plane->slots; i++)
        ((float *) cuv_plane_row (plane, y))[i] *= factor;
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

    if (twin->has_gpu) {
      ASSERT_CUDA (
          cudaMemcpyAsync (after, twin->blocks[p].gpu, size, cudaMemcpyDeviceToHost, STREAM));
      ASSERT_CUDA (cudaStreamSynchronize (STREAM));
    } else {
      memcpy (after, twin->blocks[p].gpu, size);
      if (!rig_was_interrupted (rig))
        g_assert_cmpmem (after, size, twin->blocks[p].cpu, size);
    }
    for (int y = 0; y < plane->height; y++)
      memcpy (before + offset + y * plane->stride, after + offset + y * plane->stride, writable);
    g_assert_cmpmem (after, size, before, size);
    g_free (after);
    plane->data = before + offset;
  }
  return rig_was_interrupted (rig) ? twin->on[CPU] : result;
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
  if (rig->on[GPU]->on_gpu)
    g_assert_cmpstr (rig->on[GPU]->last_kernel, ==, name);
}

gboolean
rig_was_interrupted (const Rig *rig)
{
  return cuv_executor_is_interrupted (rig->on[GPU]);
}

typedef struct {
  void (*run) (Rig *);
  int cases, next; /* the second is atomic */
} Series;

static Series
series_of (gconstpointer run, int usual_cases)
{
  const Seeds seeds = seeds_to_run (usual_cases, 1);

  return (Series){ (void (*) (Rig *)) run, seeds.end, seeds.first };
}

/* Takes @other, which is compared with the CPU on one thread. */
static Rig
rig_new (CuvExecutor *other)
{
  const Rig rig = { g_rand_new (), { cuv_executor_new_cpu (), other },
    g_ptr_array_new_with_free_func (twin_free) };

  rig.on[CPU]->threads = 1;
  return rig;
}

static void
rig_clear (Rig *rig)
{
  trace_end ();
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_executor_free (rig->on[b]);
  g_ptr_array_unref (rig->twins);
  g_rand_free (rig->random);
}

static void
run_case (Rig *rig, const Series *series, int seed)
{
  g_autofree char *other = rig->on[GPU]->on_gpu ?
      g_strdup ("the GPU") :
      g_strdup_printf ("%d threads", rig->on[GPU]->threads);

  if (g_test_verbose ())
    g_test_message ("seed %d", seed);
  trace_begin (seed, other);
  g_rand_set_seed (rig->random, seed);
  series->run (rig);
  g_ptr_array_set_size (rig->twins, 0);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_scratch_rewind (rig->on[b], 0);
}

static gpointer
take_cases (gpointer data)
{
  Series *series = data;
  Rig rig = rig_new (cuv_executor_new_gpu (STREAM));
  const double usual_work = rig.on[GPU]->launch_work;

  for (int seed; (seed = g_atomic_int_add (&series->next, 1)) < series->cases;) {
    /* Every third case has launches of 10^4 to 10^8 taps, so that small frames take several. */
    rig.on[GPU]->launch_work = seed % 3 == 2 ? pow (10, 4 + seed % 5) : usual_work;
    run_case (&rig, series, seed);
  }
  rig_clear (&rig);
  return NULL;
}

/* The CPU path takes most of the time, so each core takes cases, unless their seeds are shown. */
static void
run_cases (gconstpointer data)
{
  Series series = series_of (data, GPU_CASES);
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

/* Counts the bands of an executor, and may interrupt it at one of them. */
typedef struct {
  CuvExecutor *executor;
  int interrupt_at; /* or -1 */
  int bands, late;  /* atomic: all that began, and those that began after the interrupt */
} Watch;

static void
count_band (void *data)
{
  enum { BANDS_BETWEEN_PAUSES = 64 };
  Watch *watch = data;
  const int index = g_atomic_int_add (&watch->bands, 1);

  if (cuv_executor_is_interrupted (watch->executor))
    g_atomic_int_inc (&watch->late);
  if (index == watch->interrupt_at)
    cuv_executor_interrupt (watch->executor, true);
  /* A small frame would be finished before any helper got a core. */
  if (index % BANDS_BETWEEN_PAUSES == 0 && watch->executor->threads > 1)
    g_usleep (1);
}

static Watch
run_watched_case (Rig *rig, const Series *series, int seed, int threads, int interrupt_at)
{
  CuvBandState *state = cuv_executor_band_state (rig->on[GPU]);
  Watch watch = { rig->on[GPU], interrupt_at };

  /* Bands of 1 to 1000 steps, so that small frames have many. */
  state->band_work = pow (10, seed % 4);
  state->watch = count_band;
  state->watcher = &watch;
  rig->on[GPU]->threads = threads;
  run_case (rig, series, seed);
  state->watch = NULL;
  state->watcher = NULL;
  cuv_executor_interrupt (rig->on[GPU], false);
  return watch;
}

static void
compare_threads (gconstpointer data)
{
  const Series series = series_of (data, THREAD_CASES);
  Rig rig = rig_new (cuv_executor_new_cpu ());

  for (int seed = series.next; seed < series.cases; seed++) {
    run_watched_case (&rig, &series, seed, 3, -1);
    run_watched_case (&rig, &series, seed, 8, -1);
  }
  rig_clear (&rig);
}

/* After the interrupt, only the bands that other threads were about to begin may run. The whole run
 * that follows shows that the executor kept nothing half-made. */
static void
interrupt_cases (gconstpointer data)
{
  enum { CASES = 8, THREADS = 3 };
  const Series series = series_of (data, CASES);
  Rig rig = rig_new (cuv_executor_new_cpu ());
  int spared = 0;

  for (int seed = series.next; seed < series.cases; seed++) {
    const int all = run_watched_case (&rig, &series, seed, 1, -1).bands,
              stop = all / (2 + seed % 3);

    g_assert_cmpint (
        run_watched_case (&rig, &series, seed, 1, stop).bands, ==, MIN (stop + 1, all));
    g_assert_cmpint (run_watched_case (&rig, &series, seed, THREADS, stop).late, <, THREADS);
    g_assert_cmpint (run_watched_case (&rig, &series, seed, 1, -1).bands, ==, all);
    spared += MAX (all - stop - 1, 0);
  }
  rig_clear (&rig);
  if (series.cases - series.next >= CASES)
    g_assert_cmpint (spared, >, 0);
}

static void
add_under (const char *prefix, const char *path, void (*run) (Rig *rig), GTestDataFunc test)
{
  g_autofree char *whole = g_strconcat (prefix, path, NULL);

  g_test_add_data_func (whole, (gconstpointer) run, test);
}

void
rig_add_on_gpu (const char *path, void (*run) (Rig *rig))
{
  add_under ("", path, run, run_cases);
}

void
rig_add_without_bands (const char *path, void (*run) (Rig *rig))
{
  rig_add_on_gpu (path, run);
  add_under ("/threads", path, run, compare_threads);
}

void
rig_add (const char *path, void (*run) (Rig *rig))
{
  rig_add_without_bands (path, run);
  add_under ("/interrupt", path, run, interrupt_cases);
}
