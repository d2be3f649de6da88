#include "kernels/video/deinterlace.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

/* The rows that hold a CuvFieldColumn. */
typedef struct {
  const uint8_t *own[4], *earlier[3], *later[3], *earliest[2], *latest[2];
} Rows;

/* Finds @count rows of one field, which lie evenly around row @y. */
static void
find_rows (const CuvPlane *plane, int y, const uint8_t **rows, int count)
{
  for (int k = 0; k < count; k++)
    rows[k] = cuv_plane_row (plane, cuv_field_row (y + 1 - count + 2 * k, plane->height));
}

CUV_INLINE void
read_biased (const uint8_t *const *rows, int count, int i, bool wide, int shift, float *samples)
{
#pragma GCC unroll 4
  for (int k = 0; k < count; k++) {
    const int32_t bits =
        CUV_FIELD_BIAS_BITS | (wide ? ((const uint16_t *) rows[k])[i] >> shift : rows[k][i]);

    memcpy (&samples[k], &bits, sizeof bits);
  }
}

CUV_INLINE void
fill_row_as (
    Rows rows, uint8_t *restrict out, int count, CuvSampleType type, bool wide, bool adaptive)
{
  const int shift = type.shift, highest = cuv_sample_highest (type);

  for (int i = 0; i < count; i++) {
    CuvFieldColumn column;
    int32_t bits;

    read_biased (rows.own, 4, i, wide, shift, column.own);
    read_biased (rows.earlier, 3, i, wide, shift, column.earlier);
    read_biased (rows.later, 3, i, wide, shift, column.later);
    read_biased (rows.earliest, 2, i, wide, shift, column.earliest);
    read_biased (rows.latest, 2, i, wide, shift, column.latest);

    const float biased = cuv_field_fill (&column, adaptive);
    memcpy (&bits, &biased, sizeof bits);

    const int value = cuv_clamp (bits - CUV_FIELD_BIAS_BITS, 0, highest);
    if (wide)
      ((uint16_t *) out)[i] = (uint16_t) (value << shift);
    else
      out[i] = (uint8_t) value;
  }
}

CUV_VECTORIZED static void
fill_row (const CuvDeinterlaceJob *job, int y, uint8_t *restrict out)
{
  const CuvSampleType type = job->src.type;
  const int count = job->src.width * job->src.slots;
  Rows rows;

  find_rows (&job->src, y, rows.own, 4);
  find_rows (&job->earlier[0], y, rows.earlier, 3);
  find_rows (&job->later[0], y, rows.later, 3);
  find_rows (&job->earlier[1], y, rows.earliest, 2);
  find_rows (&job->later[1], y, rows.latest, 2);
  if (type.depth == CUV_U8 && job->adaptive)
    fill_row_as (rows, out, count, type, false, true);
  else if (type.depth == CUV_U8)
    fill_row_as (rows, out, count, type, false, false);
  else if (job->adaptive)
    fill_row_as (rows, out, count, type, true, true);
  else
    fill_row_as (rows, out, count, type, true, false);
}

static void
deinterlace_band (const void *data, const CuvBand *band)
{
  const CuvDeinterlaceJob *job = data;

  for (int y = band->first; y < band->end; y++) {
    uint8_t *out = cuv_plane_row (&job->dst, y);

    if ((y & 1) == job->parity)
      memcpy (out, cuv_plane_row (&job->src, y), cuv_plane_row_bytes (&job->src));
    else if (cuv_field_is_unsigned (&job->src))
      fill_row (job, y, out);
    else
      for (int i = 0; i < job->src.width * job->src.slots; i++)
        cuv_deinterlace_sample (job, i, y);
  }
}

void
cuv_deinterlace (CuvExecutor *executor, const CuvDeinterlaceParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const bool adaptive = params->earlier[0] != NULL;
  CuvDeinterlaceJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const double work = cuv_field_is_unsigned (plane) ? CUV_WORK_OF_DOUBLE : CUV_WORK_OF_SCALAR;

    jobs[p] = (CuvDeinterlaceJob){ *plane, dst->planes[p],
      .parity = plane->height > 1 ? params->parity : 0, .adaptive = adaptive };
    for (int step = 0; step < 2; step++) {
      jobs[p].earlier[step] = adaptive ? params->earlier[step]->planes[p] : *plane;
      jobs[p].later[step] = adaptive ? params->later[step]->planes[p] : *plane;
    }
    if (!executor->on_gpu)
      cuv_bands_run (executor,
          &(CuvBands){
              deinterlace_band, &jobs[p], plane->height, work * plane->width * plane->slots });
  }
  if (executor->on_gpu)
    cuv_deinterlace_gpu (executor, jobs, src);
}
