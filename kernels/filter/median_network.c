/* Medians of small windows on the CPU, by a sorting network. The compiler unrolls the network,
 * drops the comparisons that the median does not need, and runs it on a vector of windows. */
#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/median.h"

enum { MOST_WIRES = CUV_MEDIAN_SMALL_SIDE * CUV_MEDIAN_SMALL_SIDE, TOP_BIT = 4, WORK_OF_WIRE = 2 };

/* Defines a function that finds the medians of @count windows, whose taps lie @step keys apart in
 * lines that lie @pitch keys apart. The network is Batcher's merge exchange. */
/* clang-format off */
#define DEFINE_NETWORK(name, Key) \
  CUV_INLINE void name (int width, int height, const void *restrict lines, int step, int pitch, \
      int count, void *restrict medians) \
  { \
    for (int x = 0; x < count; x++) { \
      Key wires[MOST_WIRES]; \
\
      _Pragma ("GCC unroll 25") \
      for (int i = 0; i < width * height; i++) \
        wires[i] = ((const Key *) lines + i / width * pitch + i % width * step)[x]; \
      _Pragma ("GCC unroll 25") \
      for (int round = 0; round < (TOP_BIT + 1) * (TOP_BIT + 1); round++) { \
        const int bit = 1 << TOP_BIT >> round / (TOP_BIT + 1), pass = round % (TOP_BIT + 1); \
        const int gap = pass ? (2 << TOP_BIT >> pass) - bit : bit; \
\
        _Pragma ("GCC unroll 25") \
        for (int i = 0; i < width * height; i++) { \
          if (gap > 0 && i + gap < width * height && (i & bit) == (pass ? bit : 0)) { \
            const Key a = wires[i], b = wires[i + gap]; \
\
            wires[i] = a < b ? a : b; \
            wires[i + gap] = a < b ? b : a; \
          } \
        } \
      } \
      ((Key *) medians)[x] = wires[width * height / 2]; \
    } \
  }
/* clang-format on */

DEFINE_NETWORK (sort_8, uint8_t)
DEFINE_NETWORK (sort_16, uint16_t)
DEFINE_NETWORK (sort_32, uint32_t)

/* Unsigned samples are their own keys. */
CUV_INLINE bool
is_unsigned (CuvDepth depth)
{
  return depth == CUV_U8 || depth == CUV_U16;
}

CUV_INLINE int
key_bytes (CuvDepth depth)
{
  return is_unsigned (depth) ? cuv_depth_size (depth) : (int) sizeof (uint32_t);
}

/* The keys in a line, which is a row with its border. */
CUV_INLINE int
line_pitch (const CuvMedianJob *job)
{
  return cuv_round_up ((job->src.width + job->width) * job->src.slots, CUV_BAND_ALIGNMENT);
}

CUV_INLINE void
sort_windows (const CuvMedianJob *job, int width, int height, const void *lines, void *medians)
{
  const int slots = job->src.slots, count = job->src.width * slots, pitch = line_pitch (job);

  if (job->src.type.depth == CUV_U8)
    sort_8 (width, height, lines, slots, pitch, count, medians);
  else if (job->src.type.depth == CUV_U16)
    sort_16 (width, height, lines, slots, pitch, count, medians);
  else
    sort_32 (width, height, lines, slots, pitch, count, medians);
}

CUV_VECTORIZED static void
filter_lines (const CuvMedianJob *job, const void *restrict lines, void *restrict medians)
{
  if (job->height == 3)
    sort_windows (job, 3, 3, lines, medians);
  else if (job->width == 3)
    sort_windows (job, 3, CUV_MEDIAN_SMALL_SIDE, lines, medians);
  else
    sort_windows (job, CUV_MEDIAN_SMALL_SIDE, CUV_MEDIAN_SMALL_SIDE, lines, medians);
}

CUV_VECTORIZED static void
read_keys (CuvDepth depth, const uint8_t *restrict row, int count, uint32_t *restrict keys)
{
  for (int i = 0; i < count; i++)
    keys[i] = cuv_median_key (depth, row, i);
}

CUV_VECTORIZED static void
write_keys (CuvDepth depth, const uint32_t *restrict keys, int count, uint8_t *restrict row)
{
  for (int i = 0; i < count; i++)
    cuv_median_put (depth, row, i, keys[i]);
}

static void
read_line (const CuvPlane *src, int y, int radius, uint8_t *line)
{
  const uint8_t *row = cuv_plane_row (src, cuv_clamp (y, 0, src->height - 1));
  const int pixel_bytes = src->slots * key_bytes (src->type.depth);
  uint8_t *first = line + radius * pixel_bytes, *last = first + (src->width - 1) * pixel_bytes;

  if (is_unsigned (src->type.depth))
    memcpy (first, row, cuv_plane_row_bytes (src));
  else
    read_keys (src->type.depth, row, src->width * src->slots, (uint32_t *) first);
  for (int x = 1; x <= radius; x++) {
    memcpy (first - x * pixel_bytes, first, pixel_bytes);
    memcpy (last + x * pixel_bytes, last, pixel_bytes);
  }
}

/* Scratch memory holds a ring of lines, whose order does not matter, and a line for the results. */
static void
filter_band (const void *data, const CuvBand *band)
{
  const CuvMedianJob *job = data;
  const CuvDepth depth = job->src.type.depth;
  const int line_bytes = line_pitch (job) * key_bytes (depth);
  uint8_t *lines = band->scratch, *keys = lines + job->height * line_bytes;

  for (int y = band->first; y < band->end; y++) {
    read_line (&job->src, y + job->height / 2, job->width / 2,
        lines + (y + job->height) % job->height * line_bytes);
    if (y < band->first_kept)
      continue;

    uint8_t *row = cuv_plane_row (&job->dst, y);
    filter_lines (job, lines, is_unsigned (depth) ? row : keys);
    if (!is_unsigned (depth))
      write_keys (depth, (const uint32_t *) keys, job->dst.width * job->dst.slots, row);
  }
}

void
cuv_median_by_network (CuvExecutor *executor, const CuvMedianJob *job)
{
  const int line_bytes = line_pitch (job) * key_bytes (job->src.type.depth);

  cuv_bands_run (executor,
      &(CuvBands){ filter_band, job, job->src.height,
          (double) WORK_OF_WIRE * job->width * job->height * line_bytes,
          (size_t) (job->height + 1) * line_bytes, .lead_rows = job->height - 1 });
}
