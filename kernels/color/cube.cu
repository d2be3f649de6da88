/* A thread of the tuned kernel grades 4×2 pixels at a time, of 8-bit RGB or of 4:2:0. Scattered
 * reads of the lattice would bound it, so where the card has room, a block copies the lattice to
 * shared memory with a point in a word, and stays for the whole frame. Arithmetic then bounds
 * it. A larger lattice is stored with the eight corners of each cell side by side, so that a pixel
 * reads one sector of the second-level cache. */
#include "kernels/color/codes.cuh"
#include "kernels/color/cube.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"

namespace {

constexpr int WIDTH = 4, HEIGHT = 2, THREADS = 1024;

/* A packed point has red and green in 11 bits each, and blue in 10. */
constexpr uint32_t LEVELS[3] = { 2047, 2047, 1023 };
constexpr int GREEN_SHIFT = 11, BLUE_SHIFT = 22;

/* The cells of this many points take 8 MiB. More would not stay in the cache. */
constexpr int MOST_POINTS_IN_CELLS = 65, CELL_CORNERS = 8;

/* In code values. With rounding, the result stays within one. */
constexpr float PACKING_ERROR = 0.45f;

enum class Layout { RGB3, RGB4, YUV8, YUV16 };
enum class Lattice {
  FLOATS,
  PACKED_TETRAHEDRAL,
  PACKED_TRILINEAR,
  CELLS_TETRAHEDRAL,
  CELLS_TRILINEAR
};

constexpr __host__ __device__ bool
is_shared (Lattice kind)
{
  return kind == Lattice::PACKED_TETRAHEDRAL || kind == Lattice::PACKED_TRILINEAR;
}

struct Job : CuvCubeJob {
  CuvPlane src[4], dst[4]; /* planes for the tuned kernel, and channels for the other */
};

/* Matrices here take and give channels in the order of their bytes. */
struct TunedJob : Job {
  const uint4 *packed;
  int packed_count;
  float level[3], lowest; /* of the packed numbers */
  uint32_t rotation;      /* the bits by which ARGB and ABGR are off */
};

__device__ uint8_t *
sample_of (const CuvPlane &channel, int x, int y)
{
  return cuv_plane_row (&channel, y) + x * channel.step;
}

template <bool TRILINEAR>
__device__ CuvColor
interpolate (const CuvCubeAxes &lattice, CuvColor rgb)
{
  const CuvCubeCorners corners = cuv_cube_locate (&lattice, TRILINEAR, rgb);
  CuvColor sum = {};

#pragma unroll
  for (int i = 0; i < cuv_cube_corner_count (TRILINEAR); i++) {
    const float4 point = __ldg ((const float4 *) lattice.points + corners.offset[i]);
    const float weight = corners.weight[i];

    sum = { { fmaf (weight, point.x, sum.c[0]), fmaf (weight, point.y, sum.c[1]),
        fmaf (weight, point.z, sum.c[2]) } };
  }
  return sum;
}

/* From a pixel's code values to the RGB that the cube gives it. */
__device__ CuvColor
grade_exactly (const Job &job, CuvColor codes)
{
  CuvColor rgb = cuv_color_transform (&job.to_rgb, codes);

  if (job.curves.points)
    rgb = { { cuv_cube_curve (&job.curves, 0, rgb.c[0]), cuv_cube_curve (&job.curves, 1, rgb.c[1]),
        cuv_cube_curve (&job.curves, 2, rgb.c[2]) } };
  if (job.lattice.points)
    rgb = job.trilinear ? interpolate<true> (job.lattice, rgb) :
                          interpolate<false> (job.lattice, rgb);
  return job.clips ? cuv_color_saturate (rgb) : rgb;
}

/* A thread makes the pixels of one chroma sample, in any layout and depth. */
__global__ void
grade_any (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int left = thread_x () * job.span_x, top = thread_y () * job.span_y;
  const int right = min (left + job.span_x, job.src[0].width),
            bottom = min (top + job.span_y, job.src[0].height);
  auto read = [&] (int c, int x, int y) {
    return job.src[c].data ? load_sample<float> (job.src[c].type, sample_of (job.src[c], x, y), 0) :
                             0;
  };
  auto write = [&] (int c, int x, int y, float value) {
    if (job.dst[c].data)
      store_sample (job.dst[c].type, sample_of (job.dst[c], x, y), 0, value);
  };

  if (left >= right || top >= bottom)
    return;

  const float second = read (1, thread_x (), thread_y ()),
              third = read (2, thread_x (), thread_y ());
  const float share = 1.f / ((right - left) * (bottom - top));
  CuvColor mean = {};
  for (int y = top; y < bottom; y++) {
    for (int x = left; x < right; x++) {
      const CuvColor rgb = grade_exactly (job, { { read (0, x, y), second, third } });

      write (0, x, y, cuv_color_channel (&job.from_rgb, 0, rgb));
      for (int c = 0; c < 3; c++)
        mean.c[c] += share * rgb.c[c];
    }
  }
  write (1, thread_x (), thread_y (), cuv_color_channel (&job.from_rgb, 1, mean));
  write (2, thread_x (), thread_y (), cuv_color_channel (&job.from_rgb, 2, mean));
  write (CUV_ALPHA, left, top, read (CUV_ALPHA, left, top));
}

extern __shared__ uint4 shared_lattice[];

/* Puts the corners of @cell in the order of cuv_cube_box() or cuv_cube_tetrahedron(). Two wide
 * loads cost less than four narrow ones. */
template <bool TRILINEAR>
__device__ void
read_cell (const uint8_t *cell, const float (&fraction)[3], uint32_t (&points)[CELL_CORNERS])
{
  const uint4 near = __ldg ((const uint4 *) cell), far = __ldg ((const uint4 *) cell + 1);
  const float r = fraction[0], g = fraction[1], b = fraction[2];

  points[0] = near.x;
  points[1] = TRILINEAR ? near.y : b > fmaxf (r, g) ? far.x : r > g ? near.y : near.z;
  points[2] = TRILINEAR ? near.z : b < fminf (r, g) ? near.w : r > g ? far.y : far.z;
  points[3] = TRILINEAR ? near.w : far.w;
  points[4] = far.x;
  points[5] = far.y;
  points[6] = far.z;
  points[7] = far.w;
}

/* As grade_exactly(), where `to_rgb` leads straight to the lattice's axes. */
template <Lattice K, bool CLIPS>
__device__ CuvColor
grade (const TunedJob &job, CuvColor codes)
{
  if constexpr (K == Lattice::FLOATS) {
    return grade_exactly (job, codes);
  } else {
    constexpr bool TRILINEAR = K == Lattice::PACKED_TRILINEAR || K == Lattice::CELLS_TRILINEAR;
    constexpr int UNIT = is_shared (K) ? 4 : 4 * CELL_CORNERS;
    const int size = job.lattice.size, side = is_shared (K) ? size : size - 1;
    const int step[3] = { UNIT, UNIT * side, UNIT * side * side };
    /* Just short of the last point, so that no cell starts there. */
    const float cells = (size - 1) * (1 - 0x1p-22f);
    const uint8_t *table = (const uint8_t *) (is_shared (K) ? shared_lattice : job.packed);
    /* A cell's index is read from the bits of 2^23 plus that index. CUDA 13.0 can miscompile a
     * product with round_code(). */
    unsigned cell = -__float_as_uint (0x1p23f) * (step[0] + step[1] + step[2]);
    float fraction[3], sum[3] = {};

#pragma unroll
    for (int c = 0; c < 3; c++) {
      const float *weight = job.to_rgb.weight[c];
      /* Luma comes last, so that pixels share the work on their chroma. */
      const float place = __saturatef (fmaf (weight[0], codes.c[0],
          fmaf (weight[1], codes.c[1], fmaf (weight[2], codes.c[2], job.to_rgb.offset[c]))));
      const float whole = __fmaf_rd (place, cells, 0x1p23f);

      fraction[c] = fmaf (place, cells, 0x1p23f - whole);
      cell += step[c] * __float_as_uint (whole);
    }

    const CuvCubeCorners corners =
        TRILINEAR ? cuv_cube_box (fraction, step) : cuv_cube_tetrahedron (fraction, step);
    uint32_t points[CELL_CORNERS];

    if constexpr (!is_shared (K))
      read_cell<TRILINEAR> (table + cell, fraction, points);
#pragma unroll
    for (int i = 0; i < cuv_cube_corner_count (TRILINEAR); i++) {
      const uint32_t point =
          is_shared (K) ? *(const uint32_t *) (table + cell + corners.offset[i]) : points[i];
      const float weight = corners.weight[i] * WEIGHT_SCALE;

      sum[0] = fmaf (weight, as_tiny (point & ((1 << GREEN_SHIFT) - 1)), sum[0]);
      sum[1] = fmaf (weight, as_tiny (point & ((1 << BLUE_SHIFT) - (1 << GREEN_SHIFT))), sum[1]);
      sum[2] = fmaf (weight, as_tiny (point >> BLUE_SHIFT), sum[2]);
    }

    const CuvColor rgb = { { fmaf (sum[0], job.level[0], job.lowest),
        fmaf (sum[1], job.level[1], job.lowest), fmaf (sum[2], job.level[2], job.lowest) } };
    return CLIPS ? cuv_color_saturate (rgb) : rgb;
  }
}

__device__ int
make_code (const TunedJob &job, int channel, CuvColor rgb)
{
  return round_code (cuv_color_channel (&job.from_rgb, channel, rgb));
}

template <int C, Lattice K>
__device__ void
grade_rgb (const TunedJob &job, int x, int y)
{
  Quad<C> rows[HEIGHT];

#pragma unroll
  for (int j = 0; j < HEIGHT; j++)
    rows[j] = *(const Quad<C> *) sample_of (job.src[0], x, min (y + j, job.src[0].height - 1));

#pragma unroll
  for (int j = 0; j < HEIGHT; j++) {
    Quad<C> &quad = rows[j];
    uint32_t word[WIDTH];

#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
      if constexpr (C == 4)
        quad.word[i] = __funnelshift_r (quad.word[i], quad.word[i], job.rotation);

      const CuvColor rgb = grade<K, false> (job,
          { { as_code (quad.sample (i, 0)), as_code (quad.sample (i, 1)),
              as_code (quad.sample (i, 2)) } });
      word[i] = pack_bytes (make_code (job, 0, rgb), make_code (job, 1, rgb),
          make_code (job, 2, rgb), quad.sample (i, C - 1));
    }
#pragma unroll
    for (int i = 0; i < C; i++)
      quad.word[i] = C == 4 ? __funnelshift_l (word[i], word[i], job.rotation) :
                              __byte_perm (word[i], word[(i + 1) % WIDTH],
                                  i == 0     ? 0x4210 :
                                      i == 1 ? 0x5421 :
                                               0x6542);
    if (y + j < job.src[0].height)
      *(Quad<C> *) sample_of (job.dst[0], x, y + j) = quad;
  }
}

template <class Sample, int N> struct alignas (N * sizeof (Sample)) Samples {
  Sample at[N];
};

template <class Sample, Lattice K>
__device__ void
grade_yuv (const TunedJob &job, int x, int y)
{
  using Two = Samples<Sample, 2>;
  using Four = Samples<Sample, 4>;
  const CuvPlane &frame = job.src[0];
  const bool pairs = job.src[1].slots == 2;
  const int shift = sizeof (Sample) == 1 ? 0 : frame.type.shift;
  auto code = [&] (Sample sample) { return as_code (sample >> shift); };
  /* Clipped RGB leaves the range only by half a step of full-range chroma. */
  auto sample = [&] (int channel, CuvColor rgb) {
    return (Sample) (min (make_code (job, channel, rgb) & INT32_MAX, (1 << frame.type.bits) - 1)
        << shift);
  };
  Four luma[HEIGHT], chroma;

#pragma unroll
  for (int j = 0; j < HEIGHT; j++)
    luma[j] = *(const Four *) sample_of (frame, x, min (y + j, frame.height - 1));
  if (pairs) {
    chroma = *(const Four *) sample_of (job.src[1], x / 2, y / 2);
  } else {
    const Two u = *(const Two *) sample_of (job.src[1], x / 2, y / 2),
              v = *(const Two *) sample_of (job.src[2], x / 2, y / 2);

    chroma = { { u.at[0], v.at[0], u.at[1], v.at[1] } };
  }

#pragma unroll
  for (int i = 0; i < WIDTH; i += 2) {
    const float second = code (chroma.at[i]), third = code (chroma.at[i + 1]);
    CuvColor mean = {};

#pragma unroll
    for (int j = 0; j < HEIGHT; j++) {
      /* Outside the frame, a pixel repeats its neighbour, which leaves the mean as it is. */
      if (x + i + 1 >= frame.width)
        luma[j].at[i + 1] = luma[j].at[i];
#pragma unroll
      for (int k = i; k < i + 2; k++) {
        const CuvColor rgb = grade<K, true> (job, { { code (luma[j].at[k]), second, third } });

        luma[j].at[k] = sample (0, rgb);
#pragma unroll
        for (int c = 0; c < 3; c++)
          mean.c[c] = fmaf (0.25f, rgb.c[c], mean.c[c]);
      }
    }
    chroma.at[i] = sample (1, mean);
    chroma.at[i + 1] = sample (2, mean);
  }

#pragma unroll
  for (int j = 0; j < HEIGHT; j++)
    if (y + j < frame.height)
      *(Four *) sample_of (job.dst[0], x, y + j) = luma[j];
  if (pairs) {
    *(Four *) sample_of (job.dst[1], x / 2, y / 2) = chroma;
  } else {
    *(Two *) sample_of (job.dst[1], x / 2, y / 2) = { { chroma.at[0], chroma.at[2] } };
    *(Two *) sample_of (job.dst[2], x / 2, y / 2) = { { chroma.at[1], chroma.at[3] } };
  }
}

template <Layout L, Lattice K>
__global__ void
__launch_bounds__ (THREADS) grade_patches (const __grid_constant__ TunedJob job)
{
  await_earlier_kernels ();

  const unsigned across = cuv_ceil_div (job.src[0].width, WIDTH),
                 count = across * cuv_ceil_div (job.src[0].height, HEIGHT);

  if constexpr (is_shared (K)) {
#pragma unroll 4
    for (int i = threadIdx.x; i < job.packed_count; i += THREADS)
      shared_lattice[i] = __ldg (job.packed + i);
    __syncthreads ();
  }

  for (unsigned i = thread_x (); i < count; i += gridDim.x * THREADS) {
    const int x = i % across * WIDTH, y = i / across * HEIGHT;

    if constexpr (L == Layout::RGB3 || L == Layout::RGB4)
      grade_rgb<L == Layout::RGB3 ? 3 : 4, K> (job, x, y);
    else
      grade_yuv<std::conditional_t<L == Layout::YUV8, uint8_t, uint16_t>, K> (job, x, y);
  }
}

struct PackingKey {
  const CuvCube *cube;
  size_t serial;
};

int
count_points (const CuvCube &cube)
{
  return cube.lattice.size * cube.lattice.size * cube.lattice.size;
}

uint32_t
pack_point (const CuvCube &cube, int index)
{
  const double span = cube.highest - cube.lowest;
  auto level = [&] (int c) {
    return (uint32_t) lrint ((cube.lattice.points[3 * index + c] - cube.lowest) / span * LEVELS[c]);
  };

  return span > 0 ? level (0) | level (1) << GREEN_SHIFT | level (2) << BLUE_SHIFT : 0;
}

void
pack_lattice (const void *key, void *table)
{
  const CuvCube &cube = *((const PackingKey *) key)->cube;
  const int count = count_points (cube);

  for (int i = 0; i < cuv_round_up (count, 4); i++)
    ((uint32_t *) table)[i] = i < count ? pack_point (cube, i) : 0;
}

/* Red changes fastest, among the cells and among the corners of each. */
void
pack_cells (const void *key, void *table)
{
  const CuvCube &cube = *((const PackingKey *) key)->cube;
  const int size = cube.lattice.size;
  uint32_t *corner = (uint32_t *) table;

  for (int b = 0; b < size - 1; b++)
    for (int g = 0; g < size - 1; g++)
      for (int r = 0; r < size - 1; r++)
        for (int i = 0; i < CELL_CORNERS; i++)
          *corner++ = pack_point (cube, ((b + i / 4) * size + g + i / 2 % 2) * size + r + i % 2);
}

bool
is_fine_enough_packed (const CuvCube &cube, const CuvColorMatrix &from_rgb)
{
  for (int c = 0; c < 3; c++) {
    float error = 0;

    for (int k = 0; k < 3; k++)
      error += fabsf (from_rgb.weight[c][k]) * (cube.highest - cube.lowest) / (2 * LEVELS[k]);
    if (!(error <= PACKING_ERROR))
      return false;
  }
  return true;
}

/* The most shared memory that a block may ask for. */
int
shared_limit (CuvExecutor *executor)
{
  int device = 0, bytes = 0;

  if (cuv_check (executor, cudaGetDevice (&device), "find the current GPU"))
    cuv_check (executor,
        cudaDeviceGetAttribute (&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "query the GPU");
  return bytes;
}

/* Points @job at packed points, if they are fine enough. Shared memory has @limit bytes for them.
 */
Lattice
choose_lattice (CuvExecutor *executor, const CuvCubeParams *params, int limit, TunedJob &job)
{
  const CuvCube &cube = *params->cube;
  const PackingKey key = { &cube, params->serial };
  const int count = cuv_ceil_div (count_points (cube), 4), side = cube.lattice.size - 1;

  if (cube.curves.size || cube.lattice.size > MOST_POINTS_IN_CELLS ||
      !is_fine_enough_packed (cube, job.from_rgb))
    return Lattice::FLOATS;

  const bool shared = count * (int) sizeof (uint4) <= limit;
  job.packed =
      (const uint4 *) cuv_table (executor, shared ? pack_lattice : pack_cells, &key, sizeof key,
          shared ? count * sizeof (uint4) : side * side * side * CELL_CORNERS * sizeof (uint32_t));
  job.packed_count = shared ? count : 0;
  job.lowest = cube.lowest;
  for (int c = 0; c < 3; c++) {
    job.level[c] =
        (cube.highest - cube.lowest) / LEVELS[c] / OFFSET_SCALE / (c == 1 ? 1 << GREEN_SHIFT : 1);
    job.to_rgb.offset[c] = job.to_rgb.offset[c] * job.lattice.scale[c] + job.lattice.offset[c];
    for (int k = 0; k < 3; k++)
      job.to_rgb.weight[c][k] *= job.lattice.scale[c];
  }
  if (shared)
    return job.trilinear ? Lattice::PACKED_TRILINEAR : Lattice::PACKED_TETRAHEDRAL;
  return job.trilinear ? Lattice::CELLS_TRILINEAR : Lattice::CELLS_TETRAHEDRAL;
}

TunedJob
in_byte_order (const CuvCubeJob &given, const CuvImage *src, const CuvImage *dst)
{
  TunedJob job = { { given } };
  int place = 0;

  job.rotation = cuv_color_row (&src->planes[0], 0) == CUV_ALPHA ? 8 : 0;
  for (int p = 0; p < src->n_planes; p++) {
    job.src[p] = src->planes[p];
    job.dst[p] = dst->planes[p];
    for (int slot = 0; slot < src->planes[p].slots; slot++) {
      const int channel = cuv_color_row (&src->planes[p], slot);

      if (channel == CUV_ALPHA)
        continue;
      for (int k = 0; k < 3; k++) {
        job.to_rgb.weight[k][place] = given.to_rgb.weight[k][channel];
        job.from_rgb.weight[place][k] = given.from_rgb.weight[channel][k];
      }
      job.from_rgb.offset[place++] = given.from_rgb.offset[channel];
    }
  }
  return job;
}

void
launch_tuned (CuvExecutor *executor, const CuvCubeParams *params, TunedJob job, Layout layout)
{
  const int limit = shared_limit (executor);
  const Lattice kind = choose_lattice (executor, params, limit, job);
  const int patches =
      cuv_ceil_div (job.src[0].width, WIDTH) * cuv_ceil_div (job.src[0].height, HEIGHT);
  const Launch shape = { kind == Lattice::FLOATS ? "grade patches" :
                                                   "grade patches by a packed cube",
    (unsigned) cuv_min (cuv_ceil_div (patches, THREADS), executor->multiprocessors), THREADS,
    job.packed_count * sizeof (uint4) };

  dispatch<Layout::RGB3, Layout::RGB4, Layout::YUV8, Layout::YUV16> (layout, [&] (auto l) {
    dispatch<Lattice::FLOATS, Lattice::PACKED_TETRAHEDRAL, Lattice::PACKED_TRILINEAR,
        Lattice::CELLS_TETRAHEDRAL, Lattice::CELLS_TRILINEAR> (kind, [&] (auto k) {
      const auto kernel = grade_patches<decltype (l)::value, decltype (k)::value>;

      /* All that there is, since other threads launch the same kernel with other cubes. */
      if (shape.shared_bytes)
        cuv_check (executor,
            cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
            shape.name);
      launch (executor, shape, kernel, job);
    });
  });
}

/* Padding counts as alpha. */
void
split_channels (const CuvImage *image, CuvPlane (&channels)[4])
{
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    for (int slot = 0; slot < plane->slots; slot++) {
      CuvPlane &channel = channels[cuv_color_row (plane, slot)];

      channel = *plane;
      channel.data += slot * cuv_depth_size (plane->type.depth);
    }
  }
}

} // namespace

void
cuv_cube_gpu (CuvExecutor *executor, const CuvCubeParams *params, const CuvCubeJob *given,
    const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &first = src->planes[0];
  const bool bytes = first.type.depth == CUV_U8;

  if (first.type.depth == dst->planes[0].type.depth && src->n_planes == dst->n_planes &&
      (given->span_y == 2 || (bytes && first.slots >= 3))) {
    launch_tuned (executor, params, in_byte_order (*given, src, dst),
        first.slots == 3     ? Layout::RGB3 :
            first.slots == 4 ? Layout::RGB4 :
            bytes            ? Layout::YUV8 :
                               Layout::YUV16);
    return;
  }

  Job job = { *given };
  const dim3 block (WARP, 8);
  split_channels (src, job.src);
  split_channels (dst, job.dst);
  launch (executor,
      { generic (executor, "grade colours"),
          cover (first.width, first.height, dim3 (block.x * job.span_x, block.y * job.span_y)),
          block },
      grade_any, job);
}
