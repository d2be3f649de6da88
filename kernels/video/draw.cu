/* A warp owns a tile of the frame. A thread block first finds the shapes near its tiles, and then
 * each warp paints those that reach its own, in order. So overlaps need no atomics, and a tile with
 * nothing on it touches no pixel. For each shape the lanes are spread over the cells that can
 * change. A cell is four pixels of a row, or of two rows in 4:2:0, with their chroma. Only chroma
 * at a shape's edge is read from the frame. The bound is the latency of the busiest tiles. */
#include "kernels/color/model.h"
#include "kernels/core/launch.cuh"
#include "kernels/video/draw.h"

namespace {

constexpr int RUN = 4; /* the pixels of a cell's row */
constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 16, TILES_ACROSS = 4, TILES_DOWN = 1;
constexpr int WARPS = TILES_ACROSS * TILES_DOWN;
constexpr int GROUP = WARP * WARP; /* the shapes that are tested at a time */
constexpr double TEST_WORK = 8, PIXEL_WORK = 64;

/* N samples, aligned so that they are stored in as few pieces as can be. */
template <class Sample, int N>
struct alignas (N % 3 == 0       ? N / 3 * sizeof (Sample) :
        N * sizeof (Sample) > 16 ? 16 :
                                   N * sizeof (Sample)) Vector {
  Sample at[N];
};

struct Box {
  int left, top, right, bottom;
};

/* The lists are only read, so their loads may pass the stores to the frame. */
__device__ inline uint2
read_words (const void *address)
{
  return __ldg ((const uint2 *) address);
}

__device__ inline Box
read_box (const CuvEdges *edges)
{
  const uint2 words = read_words (edges);

  return { (int) (words.x & 0xffff), (int) (words.x >> 16), (int) (words.y & 0xffff),
    (int) (words.y >> 16) };
}

__device__ inline Box
in_own_rows (const CuvDrawJob &job, Box box)
{
  return { box.left, cuv_draw_row (&job, box.top), box.right, cuv_draw_row (&job, box.bottom) };
}

/* One code value of the words of a CuvPaint. */
__device__ inline uint32_t
code_of (uint2 paint, int channel)
{
  return __byte_perm (paint.x, paint.y, 0x10 + 0x22 * channel) & 0xffff;
}

struct Letter {
  int x, y;
  CuvGlyph glyph;
  const uint32_t *rows;
};

__device__ inline Letter
read_letter (const CuvDrawJob &job, int index)
{
  const uint2 words = read_words (job.letters + index);
  const uint32_t *head = (const uint32_t *) (job.atlas + words.y), size = __ldg (head);

  return { (int16_t) words.x, (int) words.x >> 16, { (uint16_t) size, (uint16_t) (size >> 16) },
    head + 1 };
}

/* A shape, as one tile needs it. */
struct Brush {
  Box bounds, hole;
  uint2 paint, ink;
  int first_letter, end_letter;
};

/* Narrows the brush's letters to the run from the first to the last that reach @part's columns. */
__device__ inline void
find_letters (const CuvDrawJob &job, Box part, Brush &brush)
{
  const int begin = brush.first_letter, end = brush.end_letter;

  brush.first_letter = end;
  brush.end_letter = begin;
  for (int base = begin; base < end; base += WARP) {
    const Letter letter = read_letter (job, min (base + (int) threadIdx.x, end - 1));
    const unsigned near = __ballot_sync (ALL_LANES,
        base + (int) threadIdx.x < end && letter.x < part.right + RUN &&
            letter.x + letter.glyph.width > part.left - RUN);

    if (near) {
      brush.first_letter = min (brush.first_letter, base + __ffs (near) - 1);
      brush.end_letter = base + WARP - __clz (near);
    }
  }
}

/* A cell reads the pixel to the left of its own and the row above them. In the arrays and bits
 * below, that pixel and that row come first. */

/* Which of @count pixels from @start on are from @low up to @high. */
__device__ inline unsigned
bits_within (int start, int count, int low, int high)
{
  return ((1u << cuv_clamp (high - start, 0, count)) - 1) &
      ~0u << cuv_clamp (low - start, 0, count);
}

/* Gives the pixels just before and just after a frame of @size the bits of their neighbours. */
__device__ inline unsigned
replicate (unsigned bits, int start, int size)
{
  return bits | (bits >> 1 & (start < 0)) | (bits << 1 & 1u << min (size - start, 31));
}

/* The sum of those @weights whose bit is set. */
__device__ inline int
weigh (unsigned bits, const int (&weights)[3])
{
  return (bits & 1 ? weights[0] : 0) + (bits & 2 ? weights[1] : 0) + (bits & 4 ? weights[2] : 0);
}

/* How much the letters cover of a cell's pixels. */
template <int ROWS> struct Covered {
  uint32_t left[1 + ROWS]; /* not yet saturated */
  uint32_t own[1 + ROWS];  /* a byte for each pixel */
};

/* Adds the letters to those @rows of the cell at @x, @y whose bit is set. The margins of a glyph's
 * rows let two aligned words hold any five pixels that touch it. */
template <int ROWS>
__device__ inline void
add_letters (
    const CuvDrawJob &job, const Brush &brush, int x, int y, unsigned rows, Covered<ROWS> &covered)
{
  for (int i = brush.first_letter; i < brush.end_letter; i++) {
    const Letter letter = read_letter (job, i);
    const int byte = CUV_GLYPH_MARGIN + x - 1 - letter.x;

    if ((unsigned) byte >= (unsigned) (CUV_GLYPH_MARGIN + letter.glyph.width))
      continue;

    const int pitch = cuv_glyph_pitch (letter.glyph) / sizeof (uint32_t);
#pragma unroll
    for (int j = ROWS == 1; j <= ROWS; j++) {
      const int row = (y + j - 1) * (1 << job.field_shift) + job.parity - letter.y;
      const bool inside = (rows >> j & 1) && (unsigned) row < letter.glyph.height;
      const uint32_t *words = letter.rows + (row * pitch + (byte >> 2));
      const uint32_t low = inside ? __ldg (words) : 0, high = inside ? __ldg (words + 1) : 0;

      covered.left[j] += low >> 8 * (byte & 3) & 0xff;
      covered.own[j] =
          __vaddus4 (covered.own[j], __byte_perm (low, high, 0x4321 + 0x1111 * (byte & 3)));
    }
  }
}

/* Writes those of the four pixels from @x, @y on whose bit is set in @columns. */
template <class Sample, int SLOTS, bool LETTERED>
__device__ inline void
paint_run (
    const CuvPlane &plane, const Brush &brush, int x, int y, unsigned columns, uint32_t covered)
{
  Sample *target = (Sample *) cuv_plane_row (&plane, y) + x * SLOTS;
  Vector<Sample, RUN * SLOTS> run;

#pragma unroll
  for (int slot = 0; slot < SLOTS; slot++) {
    const int channel = cuv_color_row (&plane, slot);
    const uint32_t paint = code_of (brush.paint, channel), ink = code_of (brush.ink, channel);

#pragma unroll
    for (int i = 0; i < RUN; i++) {
      const uint32_t code = LETTERED ? cuv_draw_mix (paint, ink, covered >> 8 * i & 0xff) : paint;

      if constexpr (std::is_same_v<Sample, float>)
        run.at[i * SLOTS + slot] = cuv_draw_code_as_real (code);
      else
        run.at[i * SLOTS + slot] = sizeof (Sample) == 1 ? code : code << plane.type.shift;
    }
  }
  if (columns == (1 << RUN) - 1) {
    *(Vector<Sample, RUN * SLOTS> *) target = run;
    return;
  }
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    Vector<Sample, SLOTS> pixel;

#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
      pixel.at[slot] = run.at[i * SLOTS + slot];
    if (columns >> i & 1)
      ((Vector<Sample, SLOTS> *) target)[i] = pixel;
  }
}

template <class Sample, bool SUBSAMPLED, bool LETTERED>
__device__ inline void
paint_planes (
    const CuvDrawJob &job, const Brush &brush, int x, int y, unsigned columns, uint32_t covered)
{
  if constexpr (SUBSAMPLED) {
    paint_run<Sample, 1, LETTERED> (job.planes[0], brush, x, y, columns, covered);
    if (job.n_planes > 1)
      paint_run<Sample, 1, LETTERED> (job.planes[1], brush, x, y, columns, covered);
  } else {
#pragma unroll 1
    for (int p = 0; p < job.n_planes; p++) {
      const CuvPlane &plane = job.planes[p];

      if (plane.slots == 1)
        paint_run<Sample, 1, LETTERED> (plane, brush, x, y, columns, covered);
      else if (plane.slots == 2)
        paint_run<Sample, 2, LETTERED> (plane, brush, x, y, columns, covered);
      else if (plane.slots == 3)
        paint_run<Sample, 3, LETTERED> (plane, brush, x, y, columns, covered);
      else
        paint_run<Sample, 4, LETTERED> (plane, brush, x, y, columns, covered);
    }
  }
}

/* The two chroma samples of a cell, each as the channel that comes first in memory and the other.
 */
template <class Sample> struct Chroma {
  using Four = Vector<Sample, RUN>;
  using Two = Vector<Sample, RUN / 2>;

  bool paired, v_first;
  uint8_t *first, *second;
  Four samples = {};

  __device__ Chroma (const CuvDrawJob &job, int x, int row)
  {
    const CuvPlane &u = job.chroma[0], &v = job.chroma[1];

    paired = u.step > (int) sizeof (Sample);
    v_first = paired && v.data < u.data;
    first = (v_first ? v.data : u.data) + row * u.stride + x / 2 * u.step;
    second = cuv_plane_row (&v, row) + x / 2 * v.step;
  }

  __device__ void load ()
  {
    if (paired) {
      samples = *(Four *) first;
    } else {
      const Two us = *(Two *) first, vs = *(Two *) second;

      samples = { { us.at[0], vs.at[0], us.at[1], vs.at[1] } };
    }
  }

  __device__ void store () const
  {
    if (paired) {
      *(Four *) first = samples;
    } else {
      *(Two *) first = { { samples.at[0], samples.at[2] } };
      *(Two *) second = { { samples.at[1], samples.at[3] } };
    }
  }
};

/* What a shape is to one column of cells. */
struct Column {
  int x;
  unsigned bounds, hole;         /* bits of the pixels */
  int shares[2], hole_shares[2]; /* the quarters of each chroma sample that lie in those */
};

__device__ inline Column
column_at (const CuvDrawJob &job, const Brush &brush, int x)
{
  const int width = job.planes[0].width;
  Column column = { x, bits_within (x - 1, 1 + RUN, brush.bounds.left, brush.bounds.right),
    bits_within (x - 1, 1 + RUN, brush.hole.left, brush.hole.right) };

#pragma unroll
  for (int i = 0; i < 2; i++) {
    if (x + 2 * i < width) {
      column.shares[i] = weigh (replicate (column.bounds, x - 1, width) >> 2 * i, job.across);
      column.hole_shares[i] = weigh (replicate (column.hole, x - 1, width) >> 2 * i, job.across);
    }
  }
  return column;
}

/* The weighted sums of what is covered within the shape, for the cell's two chroma samples. */
template <int ROWS>
__device__ inline void
subsample (
    const CuvDrawJob &job, unsigned columns, const Covered<ROWS> &covered, uint32_t (&sums)[2])
{
  /* The product puts each of four bits into a byte of its own. */
  const uint32_t inside = ((columns >> 1) * 0x204081 & 0x01010101) * 0xff;
  const uint32_t taps = job.across[0] | job.across[1] << 8 | job.across[2] << 16;
  const uint32_t left_tap = columns & 1 ? job.across[0] : 0;

#pragma unroll
  for (int j = ROWS == 1; j <= ROWS; j++) {
    sums[0] += job.down[j] *
        __dp4a (covered.own[j], taps >> 8 & inside, left_tap * min (covered.left[j], 255u));
    sums[1] += job.down[j] * __dp4a (covered.own[j], taps << 8 & inside, 0u);
  }
}

template <class Sample, bool SUBSAMPLED, int ROWS, bool LETTERED>
__device__ inline void
paint_cell (const CuvDrawJob &job, const Brush &brush, const Column &column, int y)
{
  const unsigned rows = bits_within (y - 1, 1 + ROWS, brush.bounds.top, brush.bounds.bottom),
                 hole_rows = bits_within (y - 1, 1 + ROWS, brush.hole.top, brush.hole.bottom);
  Chroma<Sample> chroma (job, column.x, y / ROWS);
  Covered<ROWS> covered = {};
  int shares[2] = {};

  /* The bottom field of a frame may lack its last row of chroma. */
  if (SUBSAMPLED && y / ROWS < job.chroma[0].height) {
    const int height = job.planes[0].height;
    const int share = weigh (replicate (rows, y - 1, height), job.down),
              hole_share = weigh (replicate (hole_rows, y - 1, height), job.down);

    for (int i = 0; i < 2; i++)
      shares[i] = share * column.shares[i] - hole_share * column.hole_shares[i];
    if (shares[0] + shares[1] > 0 && shares[0] + shares[1] < 2 * CUV_DRAW_WHOLE)
      chroma.load ();
  }
  if constexpr (LETTERED)
    add_letters (job, brush, column.x, y, job.down[0] ? rows : rows & ~1u, covered);

#pragma unroll
  for (int j = 1; j <= ROWS; j++) {
    const unsigned columns = (column.bounds & ~(hole_rows >> j & 1 ? column.hole : 0)) >> 1;

    if ((rows >> j & 1) && columns)
      paint_planes<Sample, SUBSAMPLED, LETTERED> (
          job, brush, column.x, y + j - 1, columns, covered.own[j]);
  }

  if constexpr (SUBSAMPLED) {
    const int shift = sizeof (Sample) == 1 ? 0 : job.chroma[0].type.shift;
    uint32_t sums[2] = {};

    if (shares[0] + shares[1] == 0)
      return;
    if constexpr (LETTERED)
      subsample (job, column.bounds, covered, sums);
#pragma unroll
    for (int k = 0; k < RUN; k++) {
      const int i = k / 2, channel = 1 + (k % 2 ^ chroma.v_first);
      Sample &sample = chroma.samples.at[k];
      const uint32_t code = cuv_draw_mix_chroma (code_of (brush.paint, channel),
          code_of (brush.ink, channel), sample >> shift, shares[i], sums[i]);

      sample = shares[i] > 0 ? code << shift : sample;
    }
    chroma.store ();
  }
}

/* Takes the range from @hole_low up to @hole_high off one end of the other, if it covers an end. */
__device__ inline void
trim (int &low, int &high, int hole_low, int hole_high)
{
  if (hole_low <= low)
    low = max (low, hole_high);
  else if (hole_high >= high)
    high = min (high, hole_low);
}

/* A box in @tile that has a pixel of each cell that changes. A shape also changes the chroma of the
 * pixels just to its right and below it. */
__device__ inline Box
changed_part (const Brush &brush, Box tile)
{
  const Box &bounds = brush.bounds, &hole = brush.hole;
  Box part = { max (bounds.left, tile.left), max (bounds.top, tile.top),
    min (bounds.right + 1, tile.right), min (bounds.bottom + 1, tile.bottom) };

  if (hole.top < part.top && hole.bottom >= part.bottom)
    trim (part.left, part.right, hole.left + 1, hole.right);
  else if (hole.left < part.left && hole.right >= part.right)
    trim (part.top, part.bottom, hole.top + 1, hole.bottom);
  return part;
}

template <class Sample, bool SUBSAMPLED, int ROWS>
__device__ inline void
paint_shape (const CuvDrawJob &job, const CuvShape *shape, Box tile)
{
  const uint2 letters = read_words (&shape->first_letter);
  Brush brush = { in_own_rows (job, read_box (&shape->bounds)),
    in_own_rows (job, read_box (&shape->hole)), read_words (&shape->paint),
    read_words (&shape->ink), (int) letters.x, (int) (letters.x + letters.y) };
  const Box part = changed_part (brush, tile);

  if (part.left >= part.right || part.top >= part.bottom)
    return;
  find_letters (job, part, brush);

  /* The lanes form rows whose length is a power of two, so that each lane stays in one column. */
  const int left = part.left & -RUN, length_bits = 32 - __clz ((part.right - 1 - left) / RUN);
  const int x = left + RUN * (threadIdx.x & ((1 << length_bits) - 1));
  const int top = (part.top & -ROWS) + ROWS * (threadIdx.x >> length_bits),
            step = ROWS * (WARP >> length_bits);

  if (x >= part.right)
    return;

  const Column column = column_at (job, brush, x);
#pragma unroll 1
  for (int y = top; y < part.bottom; y += step) {
    if (brush.first_letter < brush.end_letter)
      paint_cell<Sample, SUBSAMPLED, ROWS, true> (job, brush, column, y);
    else
      paint_cell<Sample, SUBSAMPLED, ROWS, false> (job, brush, column, y);
  }
}

/* Whether @shape has a pixel in @box, which is in the frame's rows. It may say so wrongly. */
__device__ inline bool
reaches (const CuvShape *shape, Box box)
{
  const Box bounds = read_box (&shape->bounds);

  if (bounds.left >= box.right || bounds.right <= box.left || bounds.top >= box.bottom ||
      bounds.bottom <= box.top)
    return false;

  const Box hole = read_box (&shape->hole);
  return hole.left > box.left || hole.right < box.right || hole.top > box.top ||
      hole.bottom < box.bottom;
}

/* The @across × @down tiles from that in @column and @row on, cut to the frame. */
__device__ inline Box
tiles_at (const CuvDrawJob &job, int column, int row, int across, int down)
{
  return { column * TILE_WIDTH, row * TILE_HEIGHT,
    min ((column + across) * TILE_WIDTH, job.planes[0].width),
    min ((row + down) * TILE_HEIGHT, job.planes[0].height) };
}

/* The pixels that the cells of @tiles read, in the frame's rows. */
__device__ inline Box
read_by (const CuvDrawJob &job, Box tiles)
{
  return { max (tiles.left - 1, 0), max (tiles.top - 1, 0) << job.field_shift, tiles.right,
    tiles.bottom << job.field_shift };
}

template <class Sample, bool SUBSAMPLED, int ROWS>
__global__ void
__launch_bounds__ (WARP *WARPS) paint_tiles (const __grid_constant__ CuvDrawJob job, int first_row)
{
  await_earlier_kernels ();

  __shared__ unsigned near[WARP]; /* a bit for each shape of a group */
  const int lane = threadIdx.x, warp = threadIdx.z * TILES_ACROSS + threadIdx.y;
  const int column = job.area.x / TILE_WIDTH + blockIdx.x * TILES_ACROSS,
            row = job.area.y / TILE_HEIGHT + (first_row + blockIdx.y) * TILES_DOWN;
  const Box tile = tiles_at (job, column + threadIdx.y, row + threadIdx.z, 1, 1);

  for (int first = 0; first < job.n_shapes; first += GROUP) {
    const Box block = read_by (job, tiles_at (job, column, row, TILES_ACROSS, TILES_DOWN));
    const CuvShape *group = job.shapes + first;
    const int count = min (job.n_shapes - first, GROUP);

    if (first > 0)
      __syncthreads ();
    for (int word = warp; word * WARP < count; word += WARPS) {
      const int index = word * WARP + lane;
      const unsigned bits =
          __ballot_sync (ALL_LANES, index < count && reaches (group + index, block));

      if (lane == 0)
        near[word] = bits;
    }
    __syncthreads ();

    for (unsigned words = __ballot_sync (ALL_LANES, lane * WARP < count && near[lane]); words;
         words &= words - 1) {
      const int word = __ffs (words) - 1;
      const CuvShape *shapes = group + word * WARP;

      for (unsigned hits = __ballot_sync (
               ALL_LANES, (near[word] >> lane & 1) && reaches (shapes + lane, read_by (job, tile)));
           hits; hits &= hits - 1) {
        paint_shape<Sample, SUBSAMPLED, ROWS> (job, shapes + __ffs (hits) - 1, tile);
        /* For the next shape, a cell may belong to another lane. */
        __syncwarp ();
      }
    }
  }
}

template <class Sample>
auto
kernel_for (const CuvPlane &chroma)
{
  return chroma.width == 0           ? paint_tiles<Sample, false, 1> :
      chroma.grid_y == CUV_GRID_FULL ? paint_tiles<Sample, true, 1> :
                                       paint_tiles<Sample, true, 2>;
}

} // namespace

void
cuv_draw_gpu (CuvExecutor *executor, const CuvDrawJob *job)
{
  const CuvRect &area = job->area;
  const CuvDepth depth = job->planes[0].type.depth;
  const dim3 grid = cover (area.x % TILE_WIDTH + area.width, area.y % TILE_HEIGHT + area.height,
      dim3 (TILE_WIDTH * TILES_ACROSS, TILE_HEIGHT * TILES_DOWN));

  launch_in_pieces (executor, { "draw shapes", grid, dim3 (WARP, TILES_ACROSS, TILES_DOWN) },
      TEST_WORK * grid.x * grid.y * WARPS * job->n_shapes + PIXEL_WORK * job->pixels,
      depth == CUV_U8      ? kernel_for<uint8_t> (job->chroma[0]) :
          depth == CUV_U16 ? kernel_for<uint16_t> (job->chroma[0]) :
                             paint_tiles<float, false, 1>,
      *job);
}
