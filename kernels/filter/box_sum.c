/* Each thread keeps the sums down the columns of the window's rows. For a row of results it adds
 * the row that enters, runs along the columns, and takes out the row that leaves. */
#include "kernels/filter/box_sum.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

/* The steps for one term of one pixel. */
enum { TERM_WORK = 16 };

/* A line of columns has the borders at both ends, and then one column of the constant border. */
typedef struct {
  const CuvBoxSum *sum;
  const CuvBoxTerms *terms;
  int column_bytes; /* of a pixel's terms in one line */
  int columns;      /* without the constant one */
  size_t pitch;
  const int *origins; /* for each column, the one that it repeats */
  const uint8_t *constant_row;
} Pass;

static CuvBoxLines
from_column (const Pass *pass, uint8_t *lines, int column)
{
  return (CuvBoxLines){ lines + column * pass->column_bytes, pass->pitch };
}

static void
restart (const Pass *pass, uint8_t *lines)
{
  const CuvBoxTerms *terms = pass->terms;

  memset (lines, 0, terms->lines * pass->pitch);
  terms->add (terms->data, pass->constant_row, 1, pass->sum->window.height,
      from_column (pass, lines, pass->columns));
}

static void
add_row (const Pass *pass, uint8_t *lines, int y, int weight)
{
  const CuvBoxSum *sum = pass->sum;
  const int row = cuv_border_index (sum->border.mode, y, sum->src.height);

  pass->terms->add (pass->terms->data,
      row < 0 ? pass->constant_row : cuv_plane_row (&sum->src, row), sum->src.width, weight,
      from_column (pass, lines, sum->window.left));
}

/* Inlined with a constant @slots, the running sums stay in registers. */
#define DEFINE_RUN_ALONG(name, Sum) \
  CUV_INLINE void name (const Pass *pass, int slots, Sum columns[], Sum sums[restrict]) \
  { \
    const CuvBoxSum *sum = pass->sum; \
    const int left = sum->window.left, span = sum->window.width - 1, width = sum->width; \
    const int *origins = pass->origins; \
    Sum running[CUV_MAX_INTERLEAVED] = { 0 }; \
\
    for (int x = 0; x < left; x++) \
      memcpy (columns + x * slots, columns + origins[x] * slots, sizeof (Sum) * slots); \
    for (int x = left + sum->src.width, end = pass->columns; x < end; x++) \
      memcpy (columns + x * slots, columns + origins[x] * slots, sizeof (Sum) * slots); \
    for (int x = 0; x < span; x++) \
      for (int slot = 0; slot < slots; slot++) \
        running[slot] += columns[x * slots + slot]; \
    for (int x = 0; x < width; x++) { \
      for (int slot = 0; slot < slots; slot++) { \
        sums[x * slots + slot] = running[slot] += columns[(x + span) * slots + slot]; \
        running[slot] -= columns[x * slots + slot]; \
      } \
    } \
  }

DEFINE_RUN_ALONG (run_along_narrow, uint32_t)
DEFINE_RUN_ALONG (run_along_wide, uint64_t)

CUV_INLINE void
run_along_slots (const Pass *pass, int slots, void *columns, void *sums)
{
  if (pass->terms->wide)
    run_along_wide (pass, slots, columns, sums);
  else
    run_along_narrow (pass, slots, columns, sums);
}

CUV_VECTORIZED static void
run_along (const Pass *pass, void *columns, void *sums)
{
  if (pass->terms->slots == 1)
    run_along_slots (pass, 1, columns, sums);
  else if (pass->terms->slots == 2)
    run_along_slots (pass, 2, columns, sums);
  else if (pass->terms->slots == 3)
    run_along_slots (pass, 3, columns, sums);
  else
    run_along_slots (pass, 4, columns, sums);
}

static void
sum_band (const void *data, const CuvBand *band)
{
  const Pass *pass = data;
  const CuvBoxTerms *terms = pass->terms;
  const CuvBoxWindow *window = &pass->sum->window;
  const CuvBoxLines columns = { band->scratch, pass->pitch },
                    sums = { cuv_box_line (columns, terms->lines), pass->pitch };

  if (band->first == band->first_kept - (window->height - 1))
    restart (pass, columns.data);
  for (int y = band->first; y < band->end; y++) {
    add_row (pass, columns.data, y - window->top + window->height - 1, 1);
    if (y < band->first_kept)
      continue;
    for (int line = 0; line < terms->lines; line++)
      run_along (pass, cuv_box_line (columns, line), cuv_box_line (sums, line));
    terms->finish (terms->data, y, sums);
    add_row (pass, columns.data, y - window->top, -1);
  }
}

void
cuv_box_sum_cpu (CuvExecutor *executor, const CuvBoxSum *sum, const CuvBoxTerms *terms)
{
  const CuvPlane *src = &sum->src;
  const int mark = cuv_scratch_mark (executor), left = sum->window.left;
  const int columns = cuv_max (sum->width + sum->window.width - 1, left + src->width);
  const int column_bytes = terms->slots * (terms->wide ? 8 : 4);
  int *origins = cuv_scratch (executor, sizeof (int) * columns);
  uint8_t *constant_row = cuv_scratch (executor, cuv_plane_row_bytes (src));
  const Pass pass = { sum, terms, column_bytes, columns,
    cuv_round_up ((columns + 1) * column_bytes, CUV_BAND_ALIGNMENT), origins, constant_row };

  if (!origins || !constant_row)
    return;
  for (int column = 0; column < columns; column++) {
    const int x = cuv_border_index (sum->border.mode, column - left, src->width);

    origins[column] = x < 0 ? columns : left + x;
  }
  for (int x = 0; x < (sum->border.mode == CUV_BORDER_CONSTANT ? src->width : 1); x++)
    cuv_box_border_pixel (sum, constant_row + x * src->step);

  cuv_bands_run (executor,
      &(CuvBands){ sum_band, &pass, sum->height,
          (double) TERM_WORK * columns * terms->lines * terms->slots,
          .scratch_size = 2 * pass.pitch * terms->lines, .lead_rows = sum->window.height - 1 });
  cuv_scratch_rewind (executor, mark);
}

typedef struct {
  const CuvPlane *plane;
  uint32_t *unit;
} Search;

static uint32_t
larger (uint32_t a, uint32_t b)
{
  return a > b ? a : b;
}

static void
clear_unit (const void *data, void *scratch)
{
  *(uint32_t *) scratch = 0;
}

CUV_VECTORIZED static void
search_band (const void *data, const CuvBand *band)
{
  const CuvPlane *plane = ((const Search *) data)->plane;
  const int count = plane->width * plane->slots;
  uint32_t unit = *(uint32_t *) band->scratch;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = cuv_plane_row (plane, y);

    for (int i = 0; i < count; i++) {
      uint32_t bits;

      memcpy (&bits, row + i * sizeof bits, sizeof bits);
      unit = larger (unit, cuv_box_unit_bits (bits));
    }
  }
  *(uint32_t *) band->scratch = unit;
}

static void
collect_unit (const void *data, const void *scratch)
{
  const Search *search = data;

  *search->unit = larger (*search->unit, *(const uint32_t *) scratch);
}

const float *
cuv_box_find_unit (CuvExecutor *executor, const CuvImage *image, float least)
{
  void *unit = cuv_scratch (executor, sizeof (float));
  uint32_t bits;

  if (!unit)
    return NULL;
  least = fmaxf (fabsf (least), FLT_MIN);
  memcpy (&bits, &least, sizeof bits);
  bits = cuv_box_unit_bits (bits);
  if (executor->on_gpu) {
    cuv_box_find_unit_gpu (executor, image, bits, unit);
    return unit;
  }
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++)
    cuv_bands_run (executor,
        &(CuvBands){ search_band, &(Search){ plane, &bits }, plane->height,
            plane->width * plane->slots, sizeof bits, .prepare = clear_unit,
            .collect = collect_unit });
  return memcpy (unit, &bits, sizeof bits);
}
