/* Resampling of 8 and 10 bits in one launch, by the products of resample_product.cuh.
 *
 * A thread block walks down a strip of the result, a band of 16 rows at a time. Its warps share the
 * band's columns to filter down, and then its tiles to filter across. The weights come from tables
 * that the host makes once. Memory bandwidth bounds it. */
#include "kernels/geometry/interpolate.h"
#include "kernels/geometry/resample.h"
#include "kernels/geometry/resample_product.cuh"

#include <cstring>
#include <vector>

using namespace resample;

namespace {

constexpr char NAME[] = "resample on tensor cores";

/* Past this reduction there are too few tiles to fill the GPU, and two passes are faster. */
constexpr double MAX_SCALE = 12;
constexpr int MAX_WARPS = 16, MAX_NARROW_WARPS = 8, MAX_TILES = 24;

/* The work of a thread block, for reductions up to `scale`. */
struct Shape {
  double scale;
  int samples; /* the most that it reads of a row, unless one tile needs more */
  int warps, bands;
};

/* For pixels of three or four slots, and of one or two. */
constexpr Shape WIDE_SHAPES[] = { { 1.75, 768, 6, 4 }, { 2.5, 1536, 12, 3 }, { 4.5, 1536, 12, 2 },
  { MAX_SCALE, 1024, 16, 2 } };
constexpr Shape NARROW_SHAPES[] = { { 1.75, 512, 4, 2 }, { 2.5, 512, 8, 2 }, { 4.5, 512, 4, 1 },
  { MAX_SCALE, 512, 8, 1 } };
constexpr Shape SMALL_SHAPE = { MAX_SCALE, 512, 8, 1 };

/* Both planes start at an aligned pixel, which may lie before the job's first. */
struct Plane {
  const uint8_t *src;
  uint8_t *dst;
  unsigned src_stride, dst_stride;
  int width, height; /* of dst */
  int slots, shift;
  Axis x, y;
  const uint4 *x_weights, *y_weights;
  int tiles, bands; /* that a thread block makes */
  int pitch;        /* of a band in shared memory */
  int first_row;    /* of the grid, or INT_MAX for a plane that is not there */
};

struct Planes {
  Plane of[CUV_RESAMPLE_PLANES];
};

/* Times 2^-149, a float's bits are its nearest integer, or are negative. */
__device__ int
nearest (float value)
{
  return __float_as_int (value * 0x1p-149f);
}

template <int C, bool DEEP>
__device__ void
store_tile (const Plane &plane, const Across<C, DEEP> &sums, int left, int top)
{
  constexpr Layout LAYOUT = { C, DEEP };
  constexpr int BYTES = LAYOUT.pixel_bytes ();

#pragma unroll
  for (int half = 0; half < 2; half++) {
    const int x = left + threadIdx.x % 4 * 4, y = top + LAYOUT.own_row () + 8 * half;
    auto at = [&] (int i) { return nearest (sums.at (half, i / C, i % C)); };
    Quad<BYTES> quad;

#pragma unroll
    for (int w = 0; w < BYTES; w++) {
      if constexpr (DEEP)
        quad.word[w] = __byte_perm (cuv_clamp (at (2 * w), 0, 1023),
                           cuv_clamp (at (2 * w + 1), 0, 1023), 0x5410)
            << plane.shift;
      else
        quad.word[w] = pack_bytes (at (4 * w), at (4 * w + 1), at (4 * w + 2), at (4 * w + 3));
    }
    if (x < plane.width && y < plane.height)
      *(Quad<BYTES> *) (plane.dst + (y * plane.dst_stride + x * BYTES)) = quad;
  }
}

__device__ void
copy_weights (uint4 *to, const uint4 *from, int count)
{
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    copy_async (to + i, from + i);
}

/* Shared memory holds each warp's queue, the weights across, the weights down, and a band. */
template <int C, bool DEEP>
__device__ __forceinline__ void
resample_strip (const Plane &plane)
{
  constexpr Layout LAYOUT = { C, DEEP };
  constexpr int BYTES = LAYOUT.pixel_bytes (), BLOCK = LAYOUT.block_pixels ();
  extern __shared__ __align__ (128) uint4 shared[];
  const Axis &x = plane.x, &y = plane.y;
  const int warp = __shfl_sync (ALL_LANES, threadIdx.x / WARP, 0), warps = blockDim.x / WARP;
  const int first_tile = blockIdx.x * plane.tiles;
  const int first_band = (blockIdx.y - plane.first_row) * plane.bands;
  const int tiles = min (plane.tiles, cuv_ceil_div (plane.width, TILE) - first_tile);
  const int bands = min (plane.bands, cuv_ceil_div (plane.height, TILE) - first_band);

  if (tiles <= 0)
    return;

  const int left = x.first (first_tile) & -BLOCK, right = x.first (first_tile + tiles - 1);
  const int per_tile = x.steps * WARP * LAYOUT.weight_parts ();
  const int per_band = y.steps * WARP * LAYOUT.weight_parts ();
  uint4 *x_weights = shared + warps * QUEUE, *y_weights = x_weights + plane.tiles * per_tile;
  uint4 *band = y_weights + plane.bands * per_band - left / 4;
  Down<C, DEEP> down = { plane.src, plane.src_stride, plane.shift, y, (left + BLOCK * warp) * BYTES,
    BLOCK * warps * BYTES, (right + TILE * x.steps) * BYTES,
    min (right + x.extent, x.size) * BYTES - 1, first_band, first_band + bands,
    shared + warp * QUEUE };

  /* The weights arrive with the first slab. */
  copy_weights (y_weights, plane.y_weights + first_band * per_band, bands * per_band);
  copy_weights (x_weights, plane.x_weights + first_tile * per_tile, tiles * per_tile);
  down.start ();
  await_oldest_copies ();
#pragma unroll 1
  for (int b = 0; b < bands; b++) {
    __syncthreads ();
    down.run (y_weights + b * per_band, band, plane.pitch);
    __syncthreads ();
#pragma unroll 1
    for (int n = warp; n < tiles; n += warps)
      store_tile (plane,
          Across<C, DEEP> (band, plane.pitch, x, first_tile + n, x_weights + n * per_tile),
          TILE * (first_tile + n), TILE * (first_band + b));
  }
}

/* Planes lie one below the other in the grid. This kernel takes one plane of C slots, which NV12's
 * pairs may follow. At a constant index, a plane's numbers take no registers. */
template <int C, bool DEEP>
__global__ void
__launch_bounds__ (MAX_WARPS *WARP, 2) resample_usual (const __grid_constant__ Planes planes)
{
  await_earlier_kernels ();

  if (C > 1 || (int) blockIdx.y < planes.of[1].first_row)
    resample_strip<C, DEEP> (planes.of[0]);
  else
    resample_strip<2, DEEP> (planes.of[1]);
}

/* Any planes of one or two slots. */
template <bool DEEP>
__global__ void
__launch_bounds__ (MAX_NARROW_WARPS *WARP, 3)
    resample_narrow (const __grid_constant__ Planes planes)
{
  await_earlier_kernels ();

  int p = 0;
#pragma unroll
  for (int i = 1; i < CUV_RESAMPLE_PLANES; i++)
    p += (int) blockIdx.y >= planes.of[i].first_row;
  if (planes.of[p].slots == 1)
    resample_strip<1, DEEP> (planes.of[p]);
  else
    resample_strip<2, DEEP> (planes.of[p]);
}

auto
kernel_for (const Planes &planes, int count, bool deep)
{
  const int slots = planes.of[0].slots;

  if (slots > 2)
    return slots == 3 ? resample_usual<3, false> : resample_usual<4, false>;
  if (slots == 1 && (count == 1 || (count == 2 && planes.of[1].slots == 2)))
    return deep ? resample_usual<1, true> : resample_usual<1, false>;
  return deep ? resample_narrow<true> : resample_narrow<false>;
}

/* What the weights of an axis depend on. The struct has no padding. */
struct Tiling {
  CuvWindowAxis windows;
  int skipped_inputs, skipped_outputs; /* between the aligned start and the windows' own */
  int parts;
  int16_t across, interpolates;

  double reach () const
  {
    return interpolates ? CUV_METHOD_MAX_TAPS / 2 : cuv_window_reach (&windows);
  }

  /* Taps past an edge add their weights to the edge's. @weights may be null. */
  CuvWindow interpolate (int output, double *weights) const
  {
    int index[CUV_METHOD_MAX_TAPS];
    double weight[CUV_METHOD_MAX_TAPS];

    cuv_method_axis (CUV_METHOD_BICUBIC, CUV_BORDER_REPLICATE,
        windows.origin + windows.scale * output, windows.inputs, index, weight);
    for (int t = 0; weights && t < CUV_METHOD_MAX_TAPS; t++)
      weights[index[t] - index[0]] += weight[t];
    return { index[0], index[CUV_METHOD_MAX_TAPS - 1] - index[0] + 1 };
  }

  CuvWindow window_of (int output) const
  {
    return interpolates ? interpolate (output, nullptr) : cuv_window_of (&windows, output);
  }

  /* @weights start as zeros. */
  CuvWindow weigh (int output, double *weights) const
  {
    return interpolates ? interpolate (output, weights) :
                          cuv_window_weigh (&windows, output, weights);
  }

  int tiles () const { return cuv_ceil_div (skipped_outputs + windows.outputs, TILE); }

  /* Rounding the fixed point down keeps first() at or before each window of its tile. */
  Axis axis () const
  {
    auto fixed = [] (double value) { return (int) floor (value * (1 << Axis::FRACTION_BITS)); };
    const double centre = windows.origin - skipped_outputs * windows.scale + skipped_inputs;
    Axis axis = { skipped_inputs + windows.inputs, 0, 0, fixed (centre - reach () + 1),
      fixed (TILE * windows.scale), skipped_inputs + window_of (windows.outputs - 1).first,
      across ? -4 : -1 };

    for (int tile = 0; tile < tiles (); tile++) {
      const CuvWindow last =
          window_of (cuv_min (TILE * (tile + 1) - skipped_outputs, windows.outputs) - 1);

      axis.extent =
          cuv_max (axis.extent, skipped_inputs + last.first + last.count - axis.first (tile));
    }
    axis.steps = cuv_ceil_div (axis.extent, TILE);
    return axis;
  }
};

/* Tiling::axis() visits every tile, which takes about as long as a launch. So each thread keeps its
 * latest results. An unused entry has no outputs, and matches no tiling. */
Axis
remembered_axis (const Tiling &tiling)
{
  constexpr int COUNT = 4 * CUV_RESAMPLE_PLANES; /* both axes of two calls */
  static thread_local struct {
    Tiling tiling;
    Axis axis;
  } known[COUNT];
  static thread_local int newest;

  for (const auto &entry : known)
    if (memcmp (&entry.tiling, &tiling, sizeof tiling) == 0)
      return entry.axis;
  newest = (newest + 1) % COUNT;
  known[newest] = { tiling, tiling.axis () };
  return known[newest].axis;
}

void
fill_weights (const void *key, void *table)
{
  const Tiling &tiling = *(const Tiling *) key;
  const Axis axis = tiling.axis ();
  const int taps = tiling.windows.taps;
  __half *next = (__half *) table;

  for (int tile = 0; tile < tiling.tiles (); tile++) {
    std::vector<double> weights (TILE * taps);
    CuvWindow windows[TILE] = {};

    for (int i = 0; i < TILE; i++)
      if (const int output = TILE * tile + i - tiling.skipped_outputs;
          output >= 0 && output < tiling.windows.outputs)
        windows[i] = tiling.weigh (output, &weights[i * taps]);

    for (int n = 0; n < axis.steps * tiling.parts * WARP * 8; n++) {
      const int i = n % 8, lane = n / 8 % WARP, matrix = n / (8 * WARP);
      const int output = output_of (tiling.across, lane, i);
      const int tap = axis.first (tile) + matrix / tiling.parts * TILE +
          input_of (tiling.across, lane, i) - tiling.skipped_inputs - windows[output].first;
      const float weight = tap < 0 || tap >= windows[output].count ?
          0 :
          weights[output * taps + tap] * (tiling.across ? ACROSS_GAIN : DOWN_GAIN);
      const __half rounded = __float2half (weight);

      *next++ = matrix % tiling.parts ? __float2half (weight - __half2float (rounded)) : rounded;
    }
  }
}

const uint4 *
weights_of (CuvExecutor *executor, const Tiling &tiling, const Axis &axis)
{
  return (const uint4 *) cuv_table (executor, fill_weights, &tiling, sizeof tiling,
      sizeof (uint4) * tiling.tiles () * axis.steps * tiling.parts * WARP);
}

Plane
plane_of (CuvExecutor *executor, const CuvResampleJob &job, Layout layout)
{
  const CuvPlane &src = job.src, &dst = job.dst;
  const Tiling x = { job.x, cuv_resample_misalignment (&src), cuv_resample_misalignment (&dst),
    layout.weight_parts (), true, job.interpolates };
  const Tiling y = { job.y, 0, 0, layout.weight_parts (), false, job.interpolates };
  Plane plane = { src.data - x.skipped_inputs * src.step, dst.data - x.skipped_outputs * dst.step,
    (unsigned) src.stride, (unsigned) dst.stride, x.skipped_outputs + dst.width, dst.height,
    src.slots, src.type.shift, remembered_axis (x), remembered_axis (y) };

  plane.x_weights = weights_of (executor, x, plane.x);
  plane.y_weights = weights_of (executor, y, plane.y);
  return plane;
}

/* The most blocks of columns that a strip of @tiles reads. */
int
blocks_for (const Plane &plane, Layout layout, int tiles)
{
  const int all = cuv_ceil_div (plane.width, TILE), block = layout.block_pixels ();
  int most = 0;

  for (int n = 0; n < all; n += tiles)
    most =
        cuv_max (most, plane.x.first (cuv_min (n + tiles, all) - 1) - (plane.x.first (n) & -block));
  return cuv_ceil_div (most + TILE * plane.x.steps, block);
}

/* Cuts the planes into the work of thread blocks. */
Launch
cut_up (Planes &planes, int count, bool deep, const Shape &shape)
{
  Launch launch = { NAME, dim3 (0, 0), dim3 (WARP * shape.warps) };

  for (Plane *plane = planes.of; plane < planes.of + count; plane++) {
    const Layout layout = { plane->slots, deep };
    const int all = cuv_ceil_div (plane->width, TILE);
    const int blocks = shape.samples / (deep ? 32 : 64);

    plane->tiles = 1;
    while (plane->tiles < cuv_min (all, MAX_TILES) &&
        blocks_for (*plane, layout, plane->tiles + 1) <= blocks)
      plane->tiles++;
    plane->bands = shape.bands;
    plane->pitch = layout.pitch (blocks_for (*plane, layout, plane->tiles));
    plane->first_row = launch.grid.y;

    const int steps = plane->tiles * plane->x.steps + plane->bands * plane->y.steps;
    const int elements = shape.warps * QUEUE + steps * layout.weight_parts () * WARP +
        8 * plane->slots * plane->pitch;

    launch.shared_bytes = cuv_max (launch.shared_bytes, elements * sizeof (uint4));
    launch.grid.x = cuv_max (launch.grid.x, cuv_ceil_div (all, plane->tiles));
    launch.grid.y += cuv_ceil_div (plane->height, TILE * plane->bands);
  }
  for (int p = count; p < CUV_RESAMPLE_PLANES; p++)
    planes.of[p].first_row = INT_MAX;
  return launch;
}

bool
suits (const CuvResampleJob &job, int n_jobs)
{
  const CuvSampleType type = job.src.type;
  const bool narrow = job.src.slots <= 2;

  return fmax (job.x.scale, job.y.scale) <= MAX_SCALE &&
      (type.depth == CUV_U8 ? narrow || n_jobs == 1 :
                              type.depth == CUV_U16 && type.bits == 10 && narrow);
}

} // namespace

bool
cuv_resample_on_tensor_cores (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs)
{
  const bool deep = jobs[0].src.type.depth == CUV_U16;
  const int slots = jobs[0].src.slots;
  int device = 0, limit = 0;
  Planes planes = {};

  for (int p = 0; p < n_jobs; p++)
    if (!executor->tensor_cores || !suits (jobs[p], n_jobs))
      return false;
  for (int p = 0; p < n_jobs; p++)
    planes.of[p] = plane_of (executor, jobs[p], { jobs[p].src.slots, deep });
  if (!cuv_check (executor, cudaGetDevice (&device), "find the current GPU") ||
      !cuv_check (executor,
          cudaDeviceGetAttribute (&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
          "query the GPU"))
    return true;

  const Shape *best = slots > 2 ? WIDE_SHAPES : NARROW_SHAPES;
  while (best->scale < fmax (jobs[0].x.scale, jobs[0].y.scale))
    best++;

  /* Smaller pieces suit a small frame, and a card with less shared memory. */
  Launch shape = cut_up (planes, n_jobs, deep, *best);
  if ((int) shape.shared_bytes > limit ||
      (int) (shape.grid.x * shape.grid.y) < executor->multiprocessors / 2)
    shape = cut_up (planes, n_jobs, deep, SMALL_SHAPE);
  if ((int) shape.shared_bytes > limit)
    return false;

  const auto kernel = kernel_for (planes, n_jobs, deep);
  cuv_check (executor,
      cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
      "reserve shared memory");
  launch (executor, shape, kernel, planes);
  return true;
}
