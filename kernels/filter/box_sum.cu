/* The parts of box_sum.cuh that are the same for every operation. These kernels touch little
 * memory, and latency bounds them. */
#include "kernels/filter/box_sum.cuh"

#include <climits>

namespace {

struct Margins {
  CuvPlane src;
  CuvBorderMode mode;
  alignas (double) uint8_t constant[CUV_MAX_INTERLEAVED * sizeof (double)];
  int left_pixels, whole_pixels; /* the left margin's, and those between the margins */
  uint8_t *data;
  int bytes, stride;
};

constexpr int MARGIN_ROWS = 8;

/* A thread takes the same byte of a few rows. */
__global__ void
copy_margins (const __grid_constant__ Margins job)
{
  await_earlier_kernels ();

  const int at = thread_x (), top = thread_y () * MARGIN_ROWS, height = job.src.height;
  const int pixel = (unsigned) at / job.src.step, byte = at - pixel * job.src.step;
  const int x = cuv_border_index (job.mode,
      pixel - job.left_pixels + (pixel < job.left_pixels ? 0 : job.whole_pixels), job.src.width);
  const uint8_t *from = cuv_plane_row (&job.src, top) + x * job.src.step + byte,
                constant = job.constant[byte];
  uint8_t *to = job.data + (ptrdiff_t) top * job.stride + at, values[MARGIN_ROWS];

  if (at >= job.bytes)
    return;
#pragma unroll
  for (int row = 0; row < MARGIN_ROWS; row++)
    values[row] = x >= 0 && top + row < height ? from[row * job.src.stride] : constant;
#pragma unroll
  for (int row = 0; row < MARGIN_ROWS; row++)
    if (top + row <= height)
      to[row * job.stride] = values[row];
}

void
prepare_margins (CuvExecutor *executor, const CuvBoxSum &sum, int pixels, box::Tiling &tiling)
{
  const int groups = cuv_max (tiling.groups - tiling.whole_groups, 1);
  const dim3 block (WARP, 4);
  Margins job = { sum.src, sum.border.mode };

  cuv_box_border_pixel (&sum, job.constant);
  job.left_pixels = tiling.left_groups * pixels;
  job.whole_pixels = tiling.whole_groups * pixels;
  job.bytes = groups * tiling.group_bytes;
  tiling.margin_stride = job.stride = cuv_round_up (job.bytes, CUV_ROW_ALIGNMENT);
  tiling.margins = job.data =
      (uint8_t *) cuv_scratch (executor, (size_t) job.stride * (sum.src.height + 1));
  launch (executor,
      { "copy borders", cover (job.bytes, sum.src.height + 1, { block.x, block.y * MARGIN_ROWS }),
          block },
      copy_margins, job);
}

/* Up to these heights, adding up a window in each strip is quicker than two more launches. */
constexpr int TALL_ROWS = 96, TALL_STRIPS = 3;

/* Cuts the result into strips, @across of them side by side, so that the grid fills the GPU once.
 * The window overhangs a strip by @halo groups. Returns a measure of the time that they take. */
int
cut_into_strips (
    const CuvExecutor *executor, const box::Shape &shape, int halo, int across, box::Tiling &tiling)
{
  constexpr int FEWEST_ROWS = 4, MOST_SPANNED = 48, ROWS_FOR_STARTING = 4;

  tiling.strips_across = across;
  tiling.strip_groups = cuv_ceil_div (tiling.result_groups, across);
  tiling.threads = cuv_round_up (tiling.strip_groups + halo, WARP);
  tiling.stacked = tiling.threads > WARP ?
      1 :
      shape.resident_threads / cuv_ceil_div (shape.resident_threads, shape.most_threads) / WARP;

  const int block = tiling.threads * tiling.stacked,
            blocks = cuv_max (shape.resident_threads / block, 1);
  const int down =
      cuv_max (executor->multiprocessors * blocks / (across * shape.layers), 1) * tiling.stacked;
  tiling.strip_rows = cuv_max (cuv_ceil_div (tiling.result_rows, down),
      cuv_max (FEWEST_ROWS, tiling.window_height / MOST_SPANNED));
  tiling.strips_down = cuv_ceil_div (tiling.result_rows, tiling.strip_rows);

  /* A row takes a latency, a turn of all resident threads, and a wait for the block's slowest. */
  return (tiling.strip_rows + ROWS_FOR_STARTING) *
      (shape.resident_threads + blocks * block + tiling.threads);
}

void
choose_strips (const CuvExecutor *executor, const box::Shape &shape, int halo, box::Tiling &tiling)
{
  constexpr int WIDEST_WARP_HALO = 6;
  auto across_for = [&] (int threads) {
    return cuv_ceil_div (tiling.result_groups, threads - halo);
  };
  int best = shape.most_threads, least = INT_MAX;

  if (halo <= WIDEST_WARP_HALO) {
    cut_into_strips (executor, shape, halo, across_for (WARP), tiling);
    return;
  }
  for (int threads = shape.most_threads; threads > cuv_max (halo, WARP); threads -= WARP) {
    const int time = cut_into_strips (executor, shape, halo, across_for (threads), tiling);

    if (time < least) {
      least = time;
      best = threads;
    }
  }
  cut_into_strips (executor, shape, halo, across_for (best), tiling);
}

constexpr int SEGMENTS = 16;

/* Replaces each of the @rows of @sums by the sum of those above it. A warp takes a segment of them.
 */
template <class Sum>
__global__ void
__launch_bounds__ (WARP *SEGMENTS) accumulate (Sum *sums, int pitch, int rows)
{
  await_earlier_kernels ();

  __shared__ Sum totals[SEGMENTS][WARP];
  const int each = cuv_ceil_div (rows, SEGMENTS), first = threadIdx.y * each,
            end = thread_x () < pitch ? min (first + each, rows) : 0;
  Sum *column = sums + thread_x (), sum = 0;

#pragma unroll 4
  for (int row = first; row < end; row++)
    sum += column[(size_t) row * pitch];
  totals[threadIdx.y][threadIdx.x] = sum;
  __syncthreads ();

  sum = 0;
  for (int segment = 0; segment < threadIdx.y; segment++)
    sum += totals[segment][threadIdx.x];
  for (int row = first; row < end; row++) {
    const Sum own = column[(size_t) row * pitch];

    column[(size_t) row * pitch] = sum;
    sum += own;
  }
}

constexpr int SEARCH_THREADS = 256;

__global__ void
find_unit (const __grid_constant__ CuvPlane plane, uint32_t least, uint32_t *unit)
{
  await_earlier_kernels ();

  for (int y = blockIdx.x; y < plane.height; y += gridDim.x) {
    const uint32_t *row = (const uint32_t *) cuv_plane_row (&plane, y);

#pragma unroll 4
    for (int i = threadIdx.x; i < plane.width * plane.slots; i += SEARCH_THREADS)
      least = max (least, cuv_box_unit_bits (row[i]));
  }
  for (int distance = 1; distance < WARP; distance *= 2)
    least = max (least, __shfl_xor_sync (ALL_LANES, least, distance));
  if (threadIdx.x % WARP == 0)
    atomicMax (unit, least);
}

} // namespace

box::Tiling
box::prepare (CuvExecutor *executor, const CuvBoxSum &sum, const Shape &shape)
{
  const CuvBoxWindow &window = sum.window;
  const int pixels = shape.pixels, entries = entries_of (pixels, shape.terms);
  const int left_groups = cuv_ceil_div (window.left, pixels),
            skipped = left_groups * pixels - window.left;
  const bool constant = sum.border.mode == CUV_BORDER_CONSTANT,
             leaves_plane = window.left > 0 || sum.width + window.width - 1 > sum.src.width;
  Tiling tiling = {};

  tiling.src = sum.src.data;
  tiling.src_stride = sum.src.stride;
  tiling.group_bytes = pixels * sum.src.step;
  tiling.left_groups = left_groups;
  tiling.groups = cuv_ceil_div (skipped + sum.width + window.width - 1, pixels);
  tiling.whole_groups = cuv_min (sum.src.width / pixels, tiling.groups - left_groups);
  tiling.rows = Fold::of (sum.border.mode, sum.src.height);
  tiling.constant_border = constant;
  tiling.top = window.top;
  tiling.window_height = window.height;
  tiling.result_groups = cuv_ceil_div (sum.width, pixels);
  tiling.result_rows = sum.height;
  for (int pixel = 0; pixel < pixels; pixel++) {
    const int first = skipped + pixel, end = first + window.width;

    tiling.first[pixel] = (first / pixels * entries + first % pixels) * shape.sum_bytes;
    tiling.end[pixel] = (end / pixels * entries + end % pixels) * shape.sum_bytes;
  }
  choose_strips (executor, shape, cuv_ceil_div (skipped + window.width, pixels), tiling);

  /* A row's padding can stand in for columns that no result depends on. */
  if (!constant && !leaves_plane &&
      tiling.groups * tiling.group_bytes <= cuv_plane_padded_bytes (&sum.src))
    tiling.whole_groups = tiling.groups;
  else
    prepare_margins (executor, sum, pixels, tiling);

  if (window.height > cuv_max (TALL_ROWS, TALL_STRIPS * tiling.strip_rows)) {
    tiling.spanned_strips = window.height / tiling.strip_rows;
    tiling.above_pitch = shape.layers * shape.terms * pixels * tiling.groups;
    tiling.above = cuv_scratch (executor,
        (size_t) shape.sum_bytes * tiling.above_pitch *
            (tiling.strips_down + tiling.spanned_strips));
  }
  return tiling;
}

void
box::accumulate_strips (CuvExecutor *executor, const Tiling &tiling, const Shape &shape)
{
  const Launch over_columns = { "accumulate strips of rows", cover (tiling.above_pitch, 1, WARP),
    { WARP, SEGMENTS } };
  const int rows = tiling.strips_down + tiling.spanned_strips;

  if (shape.sum_bytes == sizeof (uint32_t))
    launch (executor, over_columns, accumulate<uint32_t>, (uint32_t *) tiling.above,
        tiling.above_pitch, rows);
  else
    launch (executor, over_columns, accumulate<uint64_t>, (uint64_t *) tiling.above,
        tiling.above_pitch, rows);
}

void
cuv_box_find_unit_gpu (CuvExecutor *executor, const CuvImage *image, uint32_t least, uint32_t *unit)
{
  constexpr int RESIDENT_BLOCKS = 8;

  cuv_check (
      executor, cudaMemsetAsync (unit, 0, sizeof *unit, executor->stream), "clear a maximum");
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++)
    launch (executor,
        { "find the largest float",
            dim3 (cuv_min (plane->height, RESIDENT_BLOCKS * executor->multiprocessors)),
            SEARCH_THREADS },
        find_unit, *plane, least, unit);
}
