/* Medians of small windows on the CPU, by a sorting network. Each wire of the network holds one tap
 * of many adjacent windows, so that a comparison is a few vector instructions. */
#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/median.h"

enum { WIRE_BYTES = 256, MOST_COMPARISONS = 1024 /* enough for 9×9 */ };

typedef uint8_t Wire[WIRE_BYTES];

typedef struct {
  uint8_t low, high; /* the wires that get the lesser and the greater */
} Comparison;

typedef struct {
  const CuvMedianJob *job;
  int key_bytes;
  int line_bytes;
  int first; /* the comparisons before this one are not used */
  Comparison comparisons[MOST_COMPARISONS];
} Network;

/* Batcher's merge exchange, less the comparisons that cannot affect the middle wire. */
static void
design (Network *network, int wires)
{
  Comparison *all = network->comparisons;
  bool matters[UINT8_MAX + 1] = { false };
  int count = 0, top = 1;

  while (2 * top < wires)
    top *= 2;
  for (int bit = top; bit > 0; bit /= 2)
    for (int q = top, wanted = 0, gap = bit; gap > 0; gap = q - bit, q /= 2, wanted = bit)
      for (int i = 0; i + gap < wires; i++)
        if ((i & bit) == wanted)
          all[count++] = (Comparison){ i, i + gap };

  matters[wires / 2] = true;
  network->first = MOST_COMPARISONS;
  while (count-- > 0) {
    if (matters[all[count].low] || matters[all[count].high]) {
      matters[all[count].low] = matters[all[count].high] = true;
      all[--network->first] = all[count];
    }
  }
}

#define DEFINE_ORDER(name, Key) \
  CUV_INLINE void name (void *restrict lows, void *restrict highs) \
  { \
    for (size_t i = 0; i < WIRE_BYTES / sizeof (Key); i++) { \
      const Key a = ((Key *) lows)[i], b = ((Key *) highs)[i]; \
\
      ((Key *) lows)[i] = a < b ? a : b; \
      ((Key *) highs)[i] = a < b ? b : a; \
    } \
  }

DEFINE_ORDER (order_8, uint8_t)
DEFINE_ORDER (order_16, uint16_t)
DEFINE_ORDER (order_32, uint32_t)

/* Replaces the first of @lines by the medians. */
CUV_VECTORIZED static void
filter_lines (const Network *network, uint8_t *lines, Wire *wires)
{
  const CuvMedianJob *job = network->job;
  const int width = job->width, height = job->height, key_bytes = network->key_bytes;
  const int pixel_bytes = job->src.slots * key_bytes;
  const Comparison *end = network->comparisons + MOST_COMPARISONS;

  for (int at = 0; at < job->src.width * pixel_bytes; at += WIRE_BYTES) {
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++)
        memcpy (wires[y * width + x], lines + y * network->line_bytes + at + x * pixel_bytes,
            WIRE_BYTES);
    for (const Comparison *next = network->comparisons + network->first; next < end; next++) {
      if (key_bytes == sizeof (uint8_t))
        order_8 (wires[next->low], wires[next->high]);
      else if (key_bytes == sizeof (uint16_t))
        order_16 (wires[next->low], wires[next->high]);
      else
        order_32 (wires[next->low], wires[next->high]);
    }
    memcpy (lines + at, wires[width * height / 2], WIRE_BYTES);
  }
}

/* Unsigned samples are their own keys. */
static bool
is_unsigned (CuvDepth depth)
{
  return depth == CUV_U8 || depth == CUV_U16;
}

static void
read_line (const Network *network, int y, uint8_t *line)
{
  const CuvPlane *src = &network->job->src;
  const uint8_t *row = cuv_plane_row (src, cuv_clamp (y, 0, src->height - 1));
  const int radius = network->job->width / 2, pixel_bytes = src->slots * network->key_bytes;
  uint8_t *first = line + radius * pixel_bytes, *last = first + (src->width - 1) * pixel_bytes;

  if (is_unsigned (src->type.depth))
    memcpy (first, row, cuv_plane_row_bytes (src));
  else
    for (int i = 0; i < src->width * src->slots; i++)
      ((uint32_t *) first)[i] = cuv_median_key (src->type.depth, row, i);
  for (int x = 1; x <= radius; x++) {
    memcpy (first - x * pixel_bytes, first, pixel_bytes);
    memcpy (last + x * pixel_bytes, last, pixel_bytes);
  }
}

static void
filter_band (const void *data, const CuvBand *band)
{
  const Network *network = data;
  const CuvMedianJob *job = network->job;
  const CuvPlane *dst = &job->dst;
  uint8_t *lines = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    for (int i = 0; i < job->height; i++)
      read_line (network, y - job->height / 2 + i, lines + i * network->line_bytes);
    filter_lines (network, lines, (Wire *) (lines + job->height * network->line_bytes));
    if (is_unsigned (dst->type.depth))
      memcpy (cuv_plane_row (dst, y), lines, cuv_plane_row_bytes (dst));
    else
      for (int i = 0; i < dst->width * dst->slots; i++)
        cuv_median_put (dst->type.depth, cuv_plane_row (dst, y), i, ((uint32_t *) lines)[i]);
  }
}

void
cuv_median_by_network (CuvExecutor *executor, const CuvMedianJob *job)
{
  const CuvPlane *src = &job->src;
  const int wires = job->width * job->height;
  Network network = { job,
    is_unsigned (src->type.depth) ? cuv_depth_size (src->type.depth) : (int) sizeof (uint32_t) };

  network.line_bytes = WIRE_BYTES +
      cuv_round_up ((src->width + job->width) * src->slots * network.key_bytes, WIRE_BYTES);
  design (&network, wires);
  cuv_bands_run (executor,
      &(CuvBands){ filter_band, &network, src->height, (double) network.line_bytes * wires,
          job->height * network.line_bytes + wires * sizeof (Wire) });
}
