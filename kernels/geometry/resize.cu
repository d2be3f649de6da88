/* Positions are 32.32-bit integers, found once for each of a thread's columns and rows. A warp
 * reads along one row of the source, with the taps of several pixels in flight, so memory bandwidth
 * bounds it.
 *
 * For an area, a warp makes a piece of one row. It sums the source's rows word by word into shared
 * memory, and then each box's columns from there. Up to a warp of threads share a wide box, so that
 * a thumbnail still fills the GPU. */
#include "kernels/core/each.cuh"
#include "kernels/geometry/gather.cuh"
#include "kernels/geometry/resize.h"
#include "kernels/geometry/tiles.cuh"

namespace {

/* The rows of output that a thread makes, and for an area the pixels. */
template <int N> constexpr int ROWS = N == 4 ? 1 : 4;
template <class Pixel> constexpr int BOXES = 4 / Pixel::Luma::BYTES;

/* For an area: the columns of a box that a thread sums, and the source's words that it stages. */
constexpr int TAPS_PER_LANE = 4, STAGED_WORDS = 4;
constexpr int STAGED_BYTES = WARP * STAGED_WORDS * 4;

/* In a generic kernel, finding a tap's weight takes several times the work of applying it. */
constexpr double AREA_TAP_WORK = 8;

/* A sample beside the picture gets the position of its edge. */
__device__ int64_t
first_tap (const CuvResizeAxis &axis, int i)
{
  return axis.fixed_origin +
      axis.fixed_scale * (unsigned) cuv_clamp (i - axis.first, 0, axis.count - 1);
}

__device__ const uint8_t *
row_of (const CuvPlane &plane, unsigned y)
{
  return rows_below (plane.data, y, plane.stride);
}

template <int N> struct Taps {
  unsigned index[N];
  float fraction;

  __device__ void find (const CuvResizeAxis &axis, int i, int size)
  {
    const int64_t at = first_tap (axis, i);

#pragma unroll
    for (int t = 0; t < N; t++)
      index[t] = cuv_clamp ((int) (at >> 32) + t, 0, size - 1);
    fraction = (uint32_t) at * 0x1p-32f;
  }
};

template <class Pixel, int N>
__device__ void
resize_tile (const CuvResizeJob &job, int left, int top)
{
  constexpr int COUNT = ROWS<N> * COLUMNS;
  const CuvPlane &src = job.src.plane;
  const int x = left + threadIdx.x, y = top + threadIdx.y;
  Taps<N> columns[COLUMNS], rows[ROWS<N>];
  uint32_t taps[COUNT][N][N], pixels[COUNT];

#pragma unroll
  for (int i = 0; i < COLUMNS; i++)
    columns[i].find (job.x, x + across_of (i), src.width);
#pragma unroll
  for (int i = 0; i < ROWS<N>; i++)
    rows[i].find (job.y, y + down_of (i * COLUMNS), src.height);
#pragma unroll
  for (int t = 0; t < COUNT * N * N; t++) {
    const int i = t / (N * N), down = t / N % N, across = t % N;
    const uint8_t *row = row_of (src, rows[i / COLUMNS].index[down]);

    taps[i][down][across] =
        Pixel::load (row + (size_t) columns[i % COLUMNS].index[across] * Pixel::BYTES);
  }
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    const bool shows =
        cuv_resize_shows (&job.x, x + across_of (i)) & cuv_resize_shows (&job.y, y + down_of (i));
    const uint32_t pixel =
        blend<Pixel> (taps[i], columns[i % COLUMNS].fraction, rows[i / COLUMNS].fraction, src.type);

    pixels[i] = shows ? pixel : job.src.border_word;
  }
  store_pixels<Pixel> (job.dst, x, y, pixels);
}

__device__ void
fill_in_floats (const CuvResizeJob &job, int x, int y)
{
  for (int slot = 0; slot < job.dst.slots; slot++)
    store_sample (job.dst.type, cuv_plane_row (&job.dst, y), x * job.dst.slots + slot,
        job.src.border_floats[slot]);
}

template <int N>
__device__ void
resize_samples (const CuvResizeJob *job, int x, int y)
{
  const int64_t across = first_tap (job->x, x), down = first_tap (job->y, y);
  const Position at = { (int) (across >> 32), (int) (down >> 32), (uint32_t) across * 0x1p-32f,
    (uint32_t) down * 0x1p-32f };

  if (cuv_resize_shows (&job->x, x) && cuv_resize_shows (&job->y, y))
    gather_samples<N> (job->src, at, cuv_plane_row (&job->dst, y) + x * job->dst.step);
  else
    fill_in_floats (*job, x, y);
}

template <CuvMethod METHOD>
__device__ void
resize_in_double (const CuvResizeJob *job, int x, int y)
{
  if (cuv_resize_shows (&job->x, x) && cuv_resize_shows (&job->y, y))
    cuv_interpolate_by (&job->src, METHOD, cuv_resize_centre (&job->x, x),
        cuv_resize_centre (&job->y, y), cuv_plane_row (&job->dst, y) + x * job->dst.step);
  else
    cuv_resize_fill (job, x, y);
}

/* One side of a box. It covers `head` of its first sample, and `rest` after that. */
struct BoxSide {
  int first, taps, size;
  float head, rest;

  __device__ void find (const CuvResizeAxis &axis, int i, int samples)
  {
    const int64_t low = first_tap (axis, i), high = low + axis.fixed_scale - 1;
    const float length = axis.fixed_scale * 0x1p-32f;

    first = low >> 32;
    taps = (int) (high >> 32) - first + 1;
    size = samples;
    head = fminf (length, ~(uint32_t) low * 0x1p-32f);
    rest = length - head;
  }

  __device__ int index (int t) const { return cuv_clamp (first + t, 0, size - 1); }
  __device__ float weight (int t) const { return t ? __saturatef (rest - (t - 1)) : head; }
};

template <int N> struct alignas (N == 3 ? 4 : 4 * N) Floats {
  float at[N];
};

/* Sums the @rows of the source into @staged, from the word at byte @begin to byte @end. */
template <class Word>
__device__ void
stage_rows (const CuvPlane &src, const BoxSide &rows, int begin, int end, float *staged)
{
  constexpr int IN_FLIGHT = 4;
  const int own = begin + 4 * threadIdx.x;
  Floats<Word::SLOTS> sums[STAGED_WORDS] = {};

#pragma unroll 1
  for (int first = 0; first < rows.taps; first += IN_FLIGHT) {
    uint32_t words[IN_FLIGHT][STAGED_WORDS];

#pragma unroll
    for (int j = 0; j < IN_FLIGHT; j++) {
      const uint32_t *row = (const uint32_t *) (row_of (src, rows.index (first + j)) + own);

#pragma unroll
      for (int w = 0; w < STAGED_WORDS; w++)
        words[j][w] = first + j < rows.taps && own + 4 * WARP * w < end ? row[w * WARP] : 0;
    }
#pragma unroll
    for (int j = 0; j < IN_FLIGHT && first + j < rows.taps; j++) {
      const float weight = rows.weight (first + j) * Word::UNIT_WEIGHT;

#pragma unroll
      for (int n = 0; n < STAGED_WORDS * Word::SLOTS; n++)
        sums[n / Word::SLOTS].at[n % Word::SLOTS] +=
            weight * Word::sample (words[j][n / Word::SLOTS], n % Word::SLOTS, src.type);
    }
  }

  __syncwarp ();
#pragma unroll
  for (int w = 0; w < STAGED_WORDS; w++)
    ((Floats<Word::SLOTS> *) staged)[w * WARP + threadIdx.x] = sums[w];
  __syncwarp ();
}

template <class Pixel>
__device__ void
area_tile (const CuvResizeJob &job, int left, int top)
{
  constexpr int SLOTS = Pixel::SLOTS, COUNT = BOXES<Pixel>;
  constexpr int CHUNK = (STAGED_BYTES - (Pixel::BYTES < 4 ? 4 : 0)) / Pixel::BYTES;
  extern __shared__ float4 stages[];
  float *staged = (float *) stages + threadIdx.y * STAGED_BYTES;
  const CuvPlane &src = job.src.plane;
  const int lanes = job.lanes, shift = __ffs (lanes) - 1, lane = threadIdx.x & (lanes - 1);
  const int x = left + (threadIdx.x >> shift), apart = WARP >> shift, y = top + threadIdx.y;
  BoxSide rows, columns[COUNT];
  float sums[COUNT][SLOTS] = {};

  if (y >= job.dst.height)
    return;
  rows.find (job.y, y, src.height);
#pragma unroll
  for (int i = 0; i < COUNT; i++)
    columns[i].find (job.x, x + i * apart, src.width);

  const BoxSide &last = columns[COUNT - 1];
  const int end = __shfl_sync (ALL_LANES, last.index (last.taps - 1), WARP - 1) + 1;
  for (int start = __shfl_sync (ALL_LANES, columns[0].index (0), 0); start < end; start += CHUNK) {
    const int skew = ((uintptr_t) src.data + start * Pixel::BYTES) % 4;
    const auto *pixels = (const Floats<SLOTS> *) (staged + skew / (Pixel::BYTES / SLOTS));

    stage_rows<typename Pixel::Full> (
        src, rows, start * Pixel::BYTES - skew, min (start + CHUNK, end) * Pixel::BYTES, staged);
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
#pragma unroll 1
      for (int t = lane; t < columns[i].taps; t += lanes) {
        if (const unsigned at = columns[i].index (t) - start; at < CHUNK) {
          const Floats<SLOTS> pixel = pixels[at];

#pragma unroll
          for (int slot = 0; slot < SLOTS; slot++)
            sums[i][slot] += columns[i].weight (t) * pixel.at[slot];
        }
      }
    }
  }

#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2)
#pragma unroll
    for (int n = 0; n < COUNT * SLOTS; n++)
      sums[n / SLOTS][n % SLOTS] +=
          __shfl_xor_sync (ALL_LANES, sums[n / SLOTS][n % SLOTS], distance);

  uint8_t *out = cuv_plane_row (&job.dst, y);
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    const int column = x + i * apart;
    const bool shows = cuv_resize_shows (&job.x, column) & cuv_resize_shows (&job.y, y);

#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
      sums[i][slot] *= job.per_area;
    if (lane == 0 && column < job.dst.width)
      Pixel::store (out + column * Pixel::BYTES,
          shows ? Pixel::pack (sums[i], src.type) : job.src.border_word);
  }
}

/* Where the boxes along an axis start, in 16.48 fixed point. That is fine enough for 16-bit samples
 * in a box that is a tiny part of one. */
struct FineAxis {
  static constexpr int FRACTION_BITS = 48;
  static constexpr int64_t ONE = 1LL << FRACTION_BITS;
  int64_t origin, scale;
  float length;

  explicit FineAxis (const CuvResizeAxis &axis)
      : origin (llrint ((axis.origin + (1 - axis.scale) / 2) * ONE)),
        scale (llrint (axis.scale * ONE)), length (axis.scale)
  {
  }

  __device__ BoxSide side (int i, int samples) const
  {
    const int64_t low = origin + scale * i, room = ~low & (ONE - 1);
    const int first = low >> FRACTION_BITS, last = (low + scale - 1) >> FRACTION_BITS;
    const float head =
        fminf (length, (uint32_t) (room >> 16) * 0x1p-32f + (uint16_t) room * 0x1p-48f);

    return { first, last - first + 1, samples, head, length - head };
  }
};

/* The sums are compensated, since a thread may add thousands of taps. */
__global__ void
__launch_bounds__ (BLOCK_THREADS) area_in_floats (
    const __grid_constant__ CuvResizeJob job, FineAxis across, FineAxis down, int first_row)
{
  await_earlier_kernels ();

  const CuvPlane &src = job.src.plane;
  const int lane = threadIdx.x % job.lanes, x = thread_x () / job.lanes,
            y = first_row * BLOCK_ROWS + thread_y ();
  const bool shows = cuv_resize_shows (&job.x, x) && cuv_resize_shows (&job.y, y);
  const BoxSide columns = across.side (shows ? x - job.x.first : 0, src.width),
                rows = down.side (shows ? y - job.y.first : 0, src.height);
  const float per_area = 1 / (across.length * down.length);

  for (int slot = 0; slot < job.dst.slots; slot++) {
    float mean = 0, excess = 0;

    for (int j = 0; shows && j < rows.taps; j++) {
      const uint8_t *row = cuv_plane_row (&src, rows.index (j));
      const float weight = rows.weight (j) * per_area;

      for (int i = lane; i < columns.taps; i += job.lanes) {
        const float sample =
            load_sample<float> (src.type, row, columns.index (i) * src.slots + slot);
        const float term = fmaf (weight * columns.weight (i), sample, -excess), sum = mean + term;

        excess = isfinite (sum) ? sum - mean - term : 0;
        mean = sum;
      }
    }
    for (int distance = 1; distance < job.lanes; distance *= 2)
      mean += __shfl_xor_sync (ALL_LANES, mean, distance);
    if (lane == 0 && x < job.dst.width && y < job.dst.height)
      store_sample (job.dst.type, cuv_plane_row (&job.dst, y), x * job.dst.slots + slot,
          shows ? mean : job.src.border_floats[slot]);
  }
}

__global__ void
__launch_bounds__ (BLOCK_THREADS)
    area_in_double (const __grid_constant__ CuvResizeJob job, int first_row)
{
  await_earlier_kernels ();

  const int lane = threadIdx.x % job.lanes, x = thread_x () / job.lanes,
            y = first_row * BLOCK_ROWS + thread_y ();
  const bool shows = cuv_resize_shows (&job.x, x) && cuv_resize_shows (&job.y, y);

  for (int slot = 0; slot < job.dst.slots; slot++) {
    double mean = shows ? cuv_resize_area_part (&job, x, y, slot, lane, job.lanes) : 0;

    for (int distance = 1; distance < job.lanes; distance *= 2)
      mean += __shfl_xor_sync (ALL_LANES, mean, distance);
    if (lane == 0 && x < job.dst.width && y < job.dst.height)
      cuv_sample_set (job.dst.type, cuv_plane_row (&job.dst, y), x * job.dst.slots + slot,
          shows ? mean : job.src.border.value[slot]);
  }
}

void
launch_area (CuvExecutor *executor, CuvResizeJob *jobs, int n_jobs, bool as_words)
{
  int lanes = 1;

  while (lanes < WARP && lanes * TAPS_PER_LANE < jobs[0].x.scale)
    lanes *= 2;
  for (CuvResizeJob *job = jobs; job < jobs + n_jobs; job++) {
    job->lanes = lanes;
    job->per_area = 0x1p64 / job->x.fixed_scale / job->y.fixed_scale;
  }

  if (!as_words) {
    for (const CuvResizeJob *job = jobs; job < jobs + n_jobs; job++) {
      const CuvPlane &dst = job->dst;
      const dim3 block (WARP, BLOCK_ROWS);
      const dim3 grid = cover (dst.width * lanes, dst.height, block);
      const double taps = (double) dst.width * dst.height * dst.slots * job->x.taps * job->y.taps;

      if (needs_double (job->src.plane))
        launch_in_pieces (executor, { generic (executor, "resize"), grid, block },
            AREA_TAP_WORK * DOUBLE_TAP_WORK * taps, area_in_double, *job);
      else
        launch_in_pieces (executor, { generic (executor, "resize in floats"), grid, block },
            AREA_TAP_WORK * taps, area_in_floats, *job, FineAxis (job->x), FineAxis (job->y));
    }
    return;
  }
  dispatch_words (jobs[0].dst, [&] (auto pixel) {
    using Pixel = decltype (pixel);

    launch_tiles<area_tile<Pixel>, area_tile<typename Pixel::Luma>> (executor,
        { "resize words", BOXES<Pixel> * WARP / lanes, BLOCK_ROWS,
            BLOCK_ROWS * STAGED_BYTES * sizeof (float) },
        jobs, n_jobs);
  });
}

__device__ void
fill_pixel (const CuvResizeJob *job, int x, int y)
{
  if (job->dst.type.depth == CUV_S32)
    cuv_resize_fill (job, x, y);
  else
    fill_in_floats (*job, x, y);
}

/* These count only the rows, or the columns, that do not show the picture. */
__device__ void
fill_above_and_below (const CuvResizeJob *job, int x, int y)
{
  fill_pixel (job, x, y < job->y.first ? y : y + job->y.count);
}

__device__ void
fill_beside (const CuvResizeJob *job, int x, int y)
{
  fill_pixel (job, x < job->x.first ? x : x + job->x.count, job->y.first + y);
}

} // namespace

void
cuv_resize_bars_gpu (CuvExecutor *executor, const CuvResizeJob *job)
{
  const int columns = job->dst.width - job->x.count, rows = job->dst.height - job->y.count;

  if (rows > 0)
    launch_each<fill_above_and_below> (executor, "fill bars", *job, job->dst.width, rows);
  if (columns > 0)
    launch_each<fill_beside> (executor, "fill bars", *job, columns, job->y.count);
}

void
cuv_resize_gpu (CuvExecutor *executor, CuvResizeJob *jobs, int n_jobs)
{
  const CuvSampler &src = jobs[0].src;
  const bool as_words = blends_as_word (src.plane) && jobs[0].floats_suffice;

  if (src.method == CUV_METHOD_AREA)
    return launch_area (executor, jobs, n_jobs, as_words);
  if (needs_double (src.plane)) {
    return dispatch_method (src.method, [&] (auto method) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<resize_in_double<decltype (method)::value>> (executor,
            generic (executor, "resize"), jobs[p], jobs[p].dst.width, jobs[p].dst.height,
            interpolation_work (jobs[p].src));
    });
  }
  if (!as_words) {
    return dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
      for (int p = 0; p < n_jobs; p++)
        launch_each<resize_samples<decltype (taps)::value>> (executor,
            generic (executor, "resize in floats"), jobs[p], jobs[p].dst.width, jobs[p].dst.height,
            interpolation_work (jobs[p].src));
    });
  }
  dispatch_words (src.plane, [&] (auto pixel) {
    dispatch<1, 2, 4> (cuv_method_taps (src.method), [&] (auto taps) {
      using Pixel = decltype (pixel);
      constexpr int N = decltype (taps)::value;

      launch_tiles<resize_tile<Pixel, N>, resize_tile<typename Pixel::Luma, N>> (
          executor, { "resize words", TILE_WIDTH, ROWS<N> * BLOCK_ROWS }, jobs, n_jobs);
    });
  });
}
