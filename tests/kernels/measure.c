#include "kernels/core/sample.h"
#include "kernels/measure/bin_edges.h"
#include "kernels/measure/histogram.h"
#include "kernels/measure/similarity.h"
#include "kernels/measure/sums.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

typedef struct {
  CuvFormat format;
  Twin *a, *b;
  CuvWeights storage[N_BACKENDS];
  const CuvWeights *weights[N_BACKENDS];
  void *results[N_BACKENDS];
  size_t results_size;
} Case;

/* Keeps @bits of each sample's variation, near the top of its range, where moments cancel. */
static void
flatten (Twin *twin, int bits)
{
  for (const CuvPlane *plane = twin->on[CPU].planes;
       plane < twin->on[CPU].planes + twin->on[CPU].n_planes; plane++) {
    const double top = plane->type.depth == CUV_F32 ? 100 : cuv_sample_highest (plane->type);

    for (int y = 0; y < plane->height; y++)
      for (int i = 0; i < plane->width * plane->slots; i++)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), i,
            top -
                ((int) cuv_sample_get (plane->type, cuv_plane_row (plane, y), i) &
                    ((1 << bits) - 1)));
  }
  rig_upload (twin);
}

static void
case_init (Case *c, Rig *rig, size_t result_size)
{
  *c = (Case){ rig_format (rig) };
  c->results_size = c->format.channels * result_size;

  /* Now and then, enough for each thread to go round its loop. */
  if (rig_int (rig, 0, 59) == 0 && c->format.channels < 4) {
    c->format.width += 3000;
    c->format.height += 1500;
  }
  c->a = rig_twin_of (rig, &c->format);
  c->b = rig_twin_of (rig, &c->format);
  if (rig_int (rig, 0, 2) == 0 && c->format.depth != CUV_S32) {
    flatten (c->a, rig_int (rig, 0, 2));
    flatten (c->b, rig_int (rig, 0, 2));
  }

  const gboolean selects = rig_int (rig, 0, 1);
  if (selects)
    rig_weights (rig, &c->a->on[CPU], FALSE, c->storage);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    c->weights[b] = selects ? &c->storage[b] : NULL;
    c->results[b] = cuv_results (rig->on[b], c->results_size);
    memset (c->results[b], 0xcd, c->results_size);
  }
}

/* Now and then makes f32 so large or small that no float holds its squares. Returns the factor. */
static float
rescale (Rig *rig, const Case *c)
{
  const float factor = (float[]){ 1, 1, 0x1p-90F, 0x1p90F }[rig_int (rig, 0, 3)];

  rig_scale_floats (c->a, factor);
  rig_scale_floats (c->b, factor);
  return factor;
}

/* Returns whether there are results to compare. */
static gboolean
finish (Rig *rig, const Case *c, const char *kernel)
{
  cuv_executor_wait (rig->on[GPU]);
  g_assert_cmpstr (cuv_executor_failure (rig->on[GPU]), ==, NULL);
  if (kernel)
    rig_assert_kernel (rig, kernel);
  if (rig_was_interrupted (rig))
    return FALSE;
  if (!rig->on[GPU]->on_gpu)
    g_assert_cmpmem (c->results[GPU], c->results_size, c->results[CPU], c->results_size);
  return TRUE;
}

static gboolean
sums_as_words (const Case *c)
{
  const CuvPlane *plane = c->a->on[CPU].planes;

  return cuv_depth_size (plane->type.depth) <= 2 && plane->step <= 4;
}

static gboolean
has_few_bits (const Case *c)
{
  return c->a->on[CPU].planes[0].type.bits <= 10;
}

#define ASSERT_CLOSE(actual, expected, scale) \
  g_assert_cmpfloat_with_epsilon (actual, expected, 1e-9 * (scale) + 1e-9)

static void
stats (Rig *rig)
{
  Case c;

  case_init (&c, rig, sizeof (CuvStats));
  if (c.format.depth == CUV_F32)
    rescale (rig, &c);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_stats (rig->on[b], &c.a->on[b], c.weights[b], c.results[b]);
  if (!finish (rig, &c, sums_as_words (&c) ? "take statistics of words" : "take statistics"))
    return;

  for (int k = 0; k < c.format.channels; k++) {
    const CuvStats *want = (CuvStats *) c.results[CPU] + k, *got = (CuvStats *) c.results[GPU] + k;
    const double n = want->count, squares = cuv_moments_sum_of_squares (&want->moments, n);

    g_assert_cmpfloat (got->count, ==, n);
    g_assert_cmpfloat (got->nonzero, ==, want->nonzero);
    g_assert_cmpfloat (got->min, ==, want->min);
    g_assert_cmpfloat (got->max, ==, want->max);
    g_assert_cmpint (got->min_at, ==, want->min_at);
    g_assert_cmpint (got->max_at, ==, want->max_at);
    ASSERT_CLOSE (got->absolute, want->absolute, c.format.depth == CUV_U8 ? 0 : want->absolute);
    ASSERT_CLOSE (cuv_moments_sum (&got->moments, n), cuv_moments_sum (&want->moments, n),
        c.format.depth == CUV_U8 ? 0 : want->absolute);
    ASSERT_CLOSE (cuv_moments_sum_of_squares (&got->moments, n), squares,
        c.format.depth == CUV_U8 ? 0 : squares);
    if (n > 0)
      ASSERT_CLOSE (cuv_moments_variance (&got->moments, n),
          cuv_moments_variance (&want->moments, n), want->moments.squares / n);
  }
}

static void
pair_sums (Rig *rig)
{
  Case c;

  case_init (&c, rig, sizeof (CuvPairSums));
  if (c.format.depth == CUV_F32)
    rescale (rig, &c);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_pair_sums (rig->on[b], &c.a->on[b], &c.b->on[b], c.weights[b], c.results[b]);
  if (!finish (rig, &c, sums_as_words (&c) ? "compare words" : "compare samples"))
    return;

  for (int k = 0; k < c.format.channels; k++) {
    const CuvPairSums *want = (CuvPairSums *) c.results[CPU] + k,
                      *got = (CuvPairSums *) c.results[GPU] + k;

    g_assert_cmpfloat (got->count, ==, want->count);
    g_assert_cmpfloat (got->worst, ==, want->worst);
    ASSERT_CLOSE (got->absolute, want->absolute, c.format.depth == CUV_U8 ? 0 : want->absolute);
    ASSERT_CLOSE (got->squared, want->squared, c.format.depth == CUV_U8 ? 0 : want->squared);
    if (want->count > 0)
      g_assert_cmpfloat_with_epsilon (
          cuv_pair_quality_index (got), cuv_pair_quality_index (want), 1e-5);
  }
}

static void
histogram (Rig *rig)
{
  CuvHistogramParams params = { (int[]){
      1, 7, 256, 256, 1000, CUV_HISTOGRAM_MAX_BINS }[rig_int (rig, 0, 5)] };
  Case c;

  case_init (&c, rig, params.bins * sizeof (uint32_t));
  params.lower = rig_int (rig, 0, 1) ? 0 : rig_real (rig, -40, 100);
  params.upper = params.lower + (double[]){ 90.5, 256, 1024, 65536, 1e9 }[rig_int (rig, 0, 4)];
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_histogram (rig->on[b], &params, &c.a->on[b], c.weights[b], c.results[b]);
  const gboolean tuned = has_few_bits (&c) && c.a->on[CPU].planes[0].step <= 4;
  if (!finish (rig, &c, tuned ? "count values" : NULL))
    return;

  const gsize size = sizeof (uint32_t) * params.bins * c.format.channels;
  g_assert_cmpmem (c.results[GPU], size, c.results[CPU], size);
}

/* As cuv_histogram_bin(), but a value above the range comes after the last bin. */
static int
place_among_bins (const CuvHistogramParams *params, float value)
{
  return value >= params->upper ? params->bins : cuv_histogram_bin (params, value);
}

static void
bin_edges_follow_the_formula (void)
{
  static const CuvHistogramParams ranges[] = {
    { 1, 0, 1 },
    { 7, -0.1, 0.3 },
    { 4096, 0, 4096 },
    { CUV_HISTOGRAM_MAX_BINS, INT16_MIN, INT16_MAX + 1 },
    { 1000, 1e8, 1e8 + 100 }, /* most bins hold no float */
    { 100, -1e-44, 1e-44 },
    { 10, 3e38, 4e38 },
    { 10, -4e38, -3e38 },
  };
  CuvExecutor *executor = cuv_executor_new_cpu ();

  for (const CuvHistogramParams *params = ranges; params < ranges + G_N_ELEMENTS (ranges);
       params++) {
    const float *edges = cuv_bin_edges (executor, params);

    for (int bin = 0; bin <= params->bins; bin++) {
      g_assert_cmpint (place_among_bins (params, edges[bin]), >=, bin);
      g_assert_cmpint (place_among_bins (params, nextafterf (edges[bin], -INFINITY)), <, bin);
    }
  }
  cuv_executor_free (executor);
}

/* Returns NULL if a plane is too small for a window. */
static const char *
similarity_kernel (const Rig *rig, const Case *c, const CuvSimilarityParams *params)
{
  const CuvImage *image = &c->a->on[CPU];
  const CuvPlane *last = &image->planes[image->n_planes - 1], *chroma = cuv_image_chroma (image);
  const bool is_ssim = params->window == CUV_WINDOW_SSIM;
  const bool has_full_peak = params->peak >= exp2 (last->type.bits) - 1;

  if (MIN (chroma->width, chroma->height) < CUV_WINDOW_SSIM)
    return NULL;
  if (is_ssim && has_full_peak && rig->on[GPU]->tensor_cores && last->type.depth <= CUV_U16 &&
      last->slots <= 2)
    return "score windows on the tensor cores";
  return has_few_bits (c) && (has_full_peak || !is_ssim) ? "score 8- or 10-bit windows" :
                                                           "score windows";
}

static void
similarity (Rig *rig)
{
  const bool has_tensor_cores = rig->on[GPU]->tensor_cores;
  const int multiprocessors = rig->on[GPU]->multiprocessors;
  CuvSimilarityParams params = { rig_int (rig, 0, 1) ? CUV_WINDOW_SSIM : CUV_WINDOW_UQI };
  Case c;

  case_init (&c, rig, sizeof (CuvScoreSum));
  params.peak = c.format.depth == CUV_F32 ? 100 : exp2 (c.a->on[CPU].planes[0].type.bits) - 1;
  if (rig_int (rig, 0, 7) == 0)
    params.peak /= 4;
  if (c.format.depth == CUV_F32)
    params.peak *= rescale (rig, &c);
  rig->on[GPU]->tensor_cores &= rig_int (rig, 0, 2) != 0;
  if (rig_int (rig, 0, 1)) /* so that a block takes several tiles of a small frame */
    rig->on[GPU]->multiprocessors = 1;
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_similarity (rig->on[b], &params, &c.a->on[b], &c.b->on[b], c.weights[b], c.results[b]);

  const char *kernel = similarity_kernel (rig, &c, &params);
  rig->on[GPU]->tensor_cores = has_tensor_cores;
  rig->on[GPU]->multiprocessors = multiprocessors;
  if (!finish (rig, &c, kernel))
    return;

  for (int k = 0; k < c.format.channels; k++) {
    const CuvScoreSum *want = (CuvScoreSum *) c.results[CPU] + k,
                      *got = (CuvScoreSum *) c.results[GPU] + k;

    g_assert_cmpfloat (got->count, ==, want->count);
    g_assert_cmpfloat_with_epsilon (got->sum, want->sum, 1e-5 * (want->count + 1));
  }
}

/* Two pictures of a few flat or faintly noisy patches, whose windows lie far from any pivot. */
static void
similarity_of_patches (Rig *rig)
{
  const CuvFormat format = { .width = rig_int (rig, 11, 200),
    .height = rig_int (rig, 11, 200),
    .depth = rig_int (rig, CUV_U8, CUV_U16),
    .channels = 1 };
  const int side = rig_int (rig, 30, 200);
  Twin *twins[] = { rig_twin_of (rig, &format), rig_twin_of (rig, &format) };
  const CuvSimilarityParams params = { CUV_WINDOW_SSIM,
    cuv_sample_highest (twins[0]->on[CPU].planes[0].type) };
  const double noise = rig_int (rig, 0, 2) * params.peak / 500;
  const bool has_tensor_cores = rig->on[GPU]->tensor_cores;
  CuvScoreSum *sums[N_BACKENDS];

  for (int i = 0; i < 2; i++) {
    const CuvPlane *plane = twins[i]->on[CPU].planes;
    const double levels[] = { rig_real (rig, 0, params.peak), rig_real (rig, 0, params.peak) };

    for (int y = 0; y < plane->height; y++)
      for (int x = 0; x < plane->width; x++)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), x,
            levels[(x / side + y / side) % 2] + g_rand_double_range (rig->random, 0, noise));
    rig_upload (twins[i]);
  }
  rig->on[GPU]->tensor_cores &= rig_int (rig, 0, 1);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = cuv_results (rig->on[b], sizeof (CuvScoreSum));
    cuv_similarity (rig->on[b], &params, &twins[0]->on[b], &twins[1]->on[b], NULL, sums[b]);
    g_assert_true (cuv_executor_wait (rig->on[b]));
  }
  rig->on[GPU]->tensor_cores = has_tensor_cores;
  g_assert_cmpfloat_with_epsilon (sums[GPU]->sum, sums[CPU]->sum, 1e-5 * sums[CPU]->count);
}

void
add_measure_tests (void)
{
  rig_add ("/measure/stats", stats);
  rig_add ("/measure/pair-sums", pair_sums);
  rig_add ("/measure/histogram", histogram);
  g_test_add_func ("/measure/bin-edges", bin_edges_follow_the_formula);
  rig_add ("/measure/similarity", similarity);
  rig_add_on_gpu ("/measure/patches", similarity_of_patches);
}
