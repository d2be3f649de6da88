/* Items from frames of 8 bits, by the products of resample_product.cuh.
 *
 * A thread block walks down a strip of an item, a band of 16 rows at a time. Each plane of the
 * frame has a team of warps, which filters it down. Then all warps share the band's tiles: they
 * filter each plane across, and turn the sums into colours. Boxes change with every frame, so each
 * block computes its own weights while its first rows are on their way. Latency bounds it. */
#include "kernels/detect/batch_tile.cuh"
#include "kernels/detect/batch_windows.cuh"

using namespace batch;

namespace {

constexpr char NAME[] = "fill a batch on tensor cores";

constexpr int MIN_WARPS = 4, MAX_WARPS = 10, BLOCKS_PER_MULTIPROCESSOR = 2;

/* Every card with these tensor cores allows a block MAX_SHARED bytes, once it is asked for more
 * than USUAL_SHARED. One tile whose inputs take MAX_STEPS along both axes always fits. */
constexpr int USUAL_SHARED = 48 << 10, MAX_SHARED = 99 << 10, MAX_STEPS = 20;

/* The strips of a thread block are narrow if each multiprocessor gets fewer than FEW_TILES. */
constexpr int FEW_TILES = 48, NARROW_STRIP = 2, WIDE_STRIP = 7, MAX_BANDS = 8;

/* Where a wide strip of YUV has more input than its warps take at once, small blocks do best. */
constexpr int SMALL_STRIP = 4, SMALL_BANDS = 2;

/* The planes that an instance of the kernel reads. The first has `slots`. With `chroma_slots` of 2
 * a plane of pairs follows, and with 1 two more planes do. */
struct Kind {
  int slots, chroma_slots;

  constexpr __host__ __device__ int grids () const { return chroma_slots ? 2 : 1; }
  constexpr __host__ __device__ int slots_on (int grid) const
  {
    return grid ? chroma_slots : slots;
  }

  /* A band starts at a multiple of these pixels, and so at one of 16 bytes. */
  constexpr __host__ __device__ int alignment (int grid) const
  {
    return slots_on (grid) == 3 ? 16 : 16 / slots_on (grid);
  }
};

/* The work of a thread block. */
struct Shape {
  int tiles, bands, warps;
};

/* The first plane's grid, or that of the others, in shared memory. Places count in uint4. */
struct Area {
  int x_weights, y_weights, band;
  int per_tile, per_band, pitch;
};

struct Plan {
  Shape shape;
  Area areas[2];
  int size; /* of shared memory, which starts with each warp's queue */
};

static_assert (sizeof (Work<float>) + sizeof (Plan) <= 4096);

/* The tiles of a thread block along one axis, and those of them that show the frame. */
struct Span {
  int first, end;
  int base; /* the tile that Windows count from */
  int first_shown, end_shown;

  __device__ Span (const Run<float> &run, int block, int each, int pixels)
  {
    const int last = (run.end + TILE - 1) >> 4;

    first = block * each;
    end = min (first + each, (pixels + TILE - 1) >> 4);
    base = run.first >> 4;
    first_shown = cuv_clamp (first, base, last);
    end_shown = cuv_clamp (end, base, last);
  }

  __device__ int shown () const { return end_shown - first_shown; }
  __device__ bool shows (int tile) const { return tile >= first_shown && tile < end_shown; }
};

/* The warps that filter one plane down. Chroma gets half of them, or a little less. */
struct Team {
  int plane, rank, size;

  __device__ Team (Kind kind, int warp, int warps) : plane (0), rank (warp), size (warps)
  {
    if (!kind.chroma_slots)
      return;

    const int each = kind.chroma_slots == 2 ? warps >> 1 : warps >> 2;
    size -= kind.chroma_slots == 2 ? each : 2 * each;
    if (warp >= size) {
      plane = warp - size < each ? 1 : 2;
      rank = warp - size - (plane - 1) * each;
      size = each;
    }
  }
};

template <int SLOTS, int CHROMA_SLOTS>
__global__ void
__launch_bounds__ (MAX_WARPS *WARP, BLOCKS_PER_MULTIPROCESSOR)
    fill_strip (const __grid_constant__ Work<float> work, const __grid_constant__ Plan plan)
{
  await_earlier_kernels ();

  constexpr Kind KIND = { SLOTS, CHROMA_SLOTS };
  constexpr Layout LAYOUT = { SLOTS, false };
  extern __shared__ __align__ (128) uint4 shared[];
  const CuvBatchParams &params = work.output.params;
  const Item<float> &item = work.items[blockIdx.z];
  const Source &source = work.sources[item.source];
  const int warp = __shfl_sync (ALL_LANES, threadIdx.x / WARP, 0), warps = plan.shape.warps;
  const Span tiles (item.x, blockIdx.x, plan.shape.tiles, params.width);
  const Span bands (item.y, blockIdx.y, plan.shape.bands, params.height);
  const bool shown = tiles.shown () > 0 && bands.shown () > 0;
  const int first_tile = tiles.first_shown - tiles.base;
  const int first_band = bands.first_shown - bands.base;

  /* Of the first grid and of the last. A band's address is the one that pixel 0 would have. */
  constexpr int LAST = KIND.grids () - 1;
  const Windows first_x = windows_across (work, item, 0),
                last_x = windows_across (work, item, LAST);
  const int first_left = first_x.first (first_tile) & -KIND.alignment (0);
  const int last_left = last_x.first (first_tile) & -KIND.alignment (LAST);
  uint4 *const first_rows = shared + plan.areas[0].band - (first_left >> 2);
  uint4 *const last_rows = shared + plan.areas[LAST].band - (last_left >> 2);

  /* This warp's share of the first product. In ARGB and its kin, the first input is in slot 1. */
  const Team team (KIND, warp, warps);
  const int grid = team.plane > 0, bytes = KIND.slots_on (grid);
  const int first_slot = SLOTS == 4 ? (uintptr_t) source.data[0] & 1 : 0;
  const int block_bytes = LAYOUT.block_pixels () * SLOTS;
  const Windows x = grid ? last_x : first_x, y = windows_down (work, item, grid);
  const Area &area = plan.areas[grid];
  const int right = x.first (tiles.end_shown - 1 - tiles.base);
  Down<SLOTS, false> down = { source.data[team.plane] - first_slot,
    (unsigned) source.stride[team.plane], 0, y,
    (grid ? last_left : first_left) * bytes + block_bytes * team.rank, block_bytes * team.size,
    (right + TILE * x.steps) * bytes, min (right + x.extent, x.size) * bytes - 1, first_band,
    first_band + bands.shown (), shared + warp * QUEUE };

  /* The warps of each grid share the writing of its weights. */
  if (shown) {
    const int writers = team.size * (grid && CHROMA_SLOTS == 1 ? 2 : 1);

    down.start ();
#pragma unroll 1
    for (int n = team.rank + (team.plane == 2) * team.size; n < tiles.shown () + bands.shown ();
         n += writers) {
      const int b = n - tiles.shown ();
      const bool across = b < 0;
      const Windows windows = across ? x : y;

      windows.write (cuv_batch_filter (&params), across, across ? first_tile + n : first_band + b,
          shared +
              (across ? area.x_weights + n * area.per_tile : area.y_weights + b * area.per_band));
    }
  }

#pragma unroll 1
  for (int band = bands.first; band < bands.end; band++) {
    if (shown && bands.shows (band)) {
      const uint4 *weights = shared + area.y_weights + (band - bands.first_shown) * area.per_band;
      uint4 *rows = (grid ? last_rows : first_rows) + (team.plane == 2) * 8 * area.pitch;

      __syncthreads ();
      if (CHROMA_SLOTS == 2 && grid)
        down.template run<CHROMA_SLOTS == 2 ? 2 : SLOTS> (weights, rows, area.pitch);
      else
        down.run (weights, rows, area.pitch);
      __syncthreads ();
    }

#pragma unroll 1
    for (int tile = tiles.first + warp; tile < tiles.end; tile += warps) {
      float colors[2][CHANNELS][4] = {};

      if (bands.shows (band) && tiles.shows (tile)) {
        auto weights = [&] (const Area &of) {
          return shared + of.x_weights + (tile - tiles.first_shown) * of.per_tile;
        };
        const int pitch = plan.areas[0].pitch, own = tile - tiles.base;
        const Across<SLOTS == 1 ? 1 : CHANNELS, false> first (
            first_rows + 8 * first_slot * pitch, pitch, first_x, own, weights (plan.areas[0]));
        auto convert = [&] (auto other_input) {
#pragma unroll
          for (int i = 0; i < 8 * CHANNELS; i++) {
            const int half = i / 4 % 2, pixel = i % 4;

            colors[half][i / 8][pixel] = source.color (i / 8, first.at (half, pixel, 0),
                other_input (half, pixel, 0), other_input (half, pixel, 1));
          }
        };

        /* Two planes of chroma leave the same band as one plane of pairs. */
        if constexpr (CHROMA_SLOTS > 0) {
          const Across<2, false> chroma (
              last_rows, plan.areas[1].pitch, last_x, own, weights (plan.areas[1]));

          convert ([&] (int half, int pixel, int n) { return chroma.at (half, pixel, n); });
        } else {
          convert ([&] (int half, int pixel, int n) {
            return SLOTS == 1 ? 0 : first.at (half, pixel, SLOTS == 1 ? 0 : n + 1);
          });
        }
      }
      store_tile (work.output, item, TILE * tile + threadIdx.x % 4 * 4,
          TILE * band + LAYOUT.own_row (), colors);
    }
  }
}

/* The most that any item of a launch needs on one grid. */
struct Needs {
  int x_steps, y_steps, x_stride;

  /* The blocks of columns that a strip of @tiles reads. */
  int blocks (Kind kind, int grid, int tiles) const
  {
    const int pixels =
        ((tiles - 1) * x_stride >> Axis::FRACTION_BITS) + kind.alignment (grid) + TILE * x_steps;

    return cuv_ceil_div (pixels, Layout{ kind.slots_on (grid), false }.block_pixels ());
  }
};

Needs
needs_of (const Work<float> &work, int grid)
{
  Needs most = {};

  for (const Item<float> *item = work.items; item < work.items + work.count; item++) {
    const Windows x = windows_across (work, *item, grid);

    most = { cuv_max (most.x_steps, x.steps),
      cuv_max (most.y_steps, windows_down (work, *item, grid).steps),
      cuv_max (most.x_stride, x.stride) };
  }
  return most;
}

Plan
plan_of (Kind kind, const Needs (&needs)[2], Shape shape)
{
  Plan plan = { shape, {}, shape.warps * QUEUE };
  auto take = [&] (int size) { return (plan.size += size) - size; };

  for (int grid = 0; grid < kind.grids (); grid++) {
    Area &area = plan.areas[grid];

    area.per_tile = needs[grid].x_steps * WARP;
    area.per_band = needs[grid].y_steps * WARP;
    area.pitch =
        Layout{ kind.slots_on (grid), false }.pitch (needs[grid].blocks (kind, grid, shape.tiles));
    area.x_weights = take (shape.tiles * area.per_tile);
    area.y_weights = take (shape.bands * area.per_band);
    area.band = take (8 * (grid ? 2 : kind.slots) * area.pitch);
  }
  return plan;
}

/* The least size that cuts @all into as few pieces as @most does. */
int
evened (int all, int most)
{
  return cuv_ceil_div (all, cuv_ceil_div (all, most));
}

/* A warp for each block of columns, in strips so short that the grid fills the GPU once. */
Plan
choose_plan (const CuvExecutor *executor, Kind kind, const Work<float> &work)
{
  const Needs needs[2] = { needs_of (work, 0), kind.chroma_slots ? needs_of (work, 1) : Needs{} };
  const int across = cuv_ceil_div (work.output.params.width, TILE);
  const int down = cuv_ceil_div (work.output.params.height, TILE);
  const double share = (double) work.count * down / executor->multiprocessors;
  auto warps_for = [&] (int tiles) { return needs[0].blocks (kind, 0, tiles) * kind.grids (); };
  Shape shape = { share * across < FEW_TILES ? NARROW_STRIP : WIDE_STRIP };

  /* Blocks of packed pixels are so narrow that a warp does better with two. */
  while (shape.tiles > 1 && warps_for (shape.tiles) > (kind.slots > 1 ? 2 : 1) * MAX_WARPS)
    shape.tiles--;
  shape.tiles = evened (across, shape.tiles);
  shape.warps = cuv_clamp (
      cuv_max (evened (warps_for (shape.tiles), MAX_WARPS), shape.tiles), MIN_WARPS, MAX_WARPS);

  const double waves = share * cuv_ceil_div (across, shape.tiles) * shape.warps /
      (MAX_WARPS * BLOCKS_PER_MULTIPROCESSOR);
  shape.bands = evened (down, (int) fmin (fmax (rint (waves), 1), MAX_BANDS));
  if (kind.chroma_slots && shape.tiles > SMALL_STRIP && warps_for (WIDE_STRIP) > MAX_WARPS)
    shape = { evened (across, SMALL_STRIP), cuv_min (shape.bands, SMALL_BANDS), MIN_WARPS };

  Plan plan = plan_of (kind, needs, shape);
  while (plan.size * sizeof (uint4) > MAX_SHARED && shape.tiles * shape.bands > 1) {
    (shape.bands > 1 ? shape.bands : shape.tiles)--;
    plan = plan_of (kind, needs, shape);
  }
  return plan;
}

const struct Instance {
  Kind kind;
  void (*kernel) (Work<float>, Plan);
} INSTANCES[] = { { { 1, 2 }, fill_strip<1, 2> }, { { 1, 1 }, fill_strip<1, 1> },
  { { 1, 0 }, fill_strip<1, 0> }, { { 3, 0 }, fill_strip<3, 0> }, { { 4, 0 }, fill_strip<4, 0> } };

void
launch_plan (
    CuvExecutor *executor, const Instance &instance, const Work<float> &work, const Plan &plan)
{
  const CuvBatchParams &params = work.output.params;
  const Launch shape = { NAME,
    cover (params.width, params.height, dim3 (TILE * plan.shape.tiles, TILE * plan.shape.bands),
        work.count),
    dim3 (WARP * plan.shape.warps), plan.size * sizeof (uint4) };

  if (shape.shared_bytes > USUAL_SHARED)
    cuv_check (executor,
        cudaFuncSetAttribute (
            instance.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, MAX_SHARED),
        "reserve shared memory");
  launch (executor, shape, instance.kernel, work, plan);
}

/* Whether a tile's inputs take at most MAX_STEPS. Windows adds up to 5 to this extent. */
bool
is_moderate (const CuvBatchParams *params, const CuvBatchRun &run)
{
  const double reach = (int) cuv_batch_filter (params) * cuv_batch_spread (params, run.scale);

  return (TILE - 1) * run.scale + 2 * reach + 5 <= TILE * MAX_STEPS;
}

/* The index of the instance that takes @job, or -1. */
int
instance_for (const CuvBatchParams *params, const CuvBatchJob &job)
{
  const CuvImage &image = job.frame->image;
  const Kind kind = { image.planes[0].slots, image.n_planes > 1 ? image.planes[1].slots : 0 };

  if (image.planes[0].type.depth != CUV_U8 || !is_moderate (params, job.x) ||
      !is_moderate (params, job.y))
    return -1;
  for (const CuvPlane *plane = image.planes; plane < image.planes + image.n_planes; plane++)
    if (plane->stride * plane->height > UINT32_MAX)
      return -1;
  for (const Instance &instance : INSTANCES)
    if (instance.kind.slots == kind.slots && instance.kind.chroma_slots == kind.chroma_slots)
      return &instance - INSTANCES;
  return -1;
}

} // namespace

std::vector<int>
batch::fill_from_bytes (CuvExecutor *executor, const CuvBatchParams *params,
    const CuvBatchJob *jobs, int count, uint8_t *out)
{
  const bool suits = executor->tensor_cores &&
      (params->method == CUV_METHOD_BILINEAR || params->method == CUV_METHOD_LANCZOS ||
          (params->method == CUV_METHOD_BICUBIC && params->antialias));
  std::vector<int> places[std::size (INSTANCES)], others;

  for (int place = 0; place < count; place++) {
    const int index = suits ? instance_for (params, jobs[place]) : -1;

    (index < 0 ? others : places[index]).push_back (place);
  }
  for (const Instance &instance : INSTANCES)
    for_each_work<float> (
        params, jobs, places[&instance - INSTANCES], out, [&] (const Work<float> &work) {
          launch_plan (executor, instance, work, choose_plan (executor, instance.kind, work));
        });
  return others;
}
