#include "kernels/color/lookup.h"

#include "kernels/core/bands.h"
#include "kernels/core/sample.h"

#include <string.h>

enum { UNCHANGED = -1 };

typedef struct {
  const double *values;
  size_t serial;
  CuvSampleType from, to;
  int columns, count;
  int column_of[CUV_MAX_CHANNELS]; /* for each slot of each plane */
} Key;

static void
fill_table (const void *data, void *table)
{
  const Key *key = data;
  const int entries = 1 << key->from.bits, lowest = cuv_sample_lowest (key->from);

  for (int slot = 0; slot < key->count; slot++) {
    const int column = key->column_of[slot];

    for (int row = 0; row < entries; row++)
      cuv_sample_set (key->to, table, slot * entries + ((lowest + row) & (entries - 1)),
          column == UNCHANGED ? lowest + row : key->values[row * key->columns + column]);
  }
}

static const void *
table_for (
    CuvExecutor *executor, const CuvLookupParams *params, const CuvImage *src, CuvSampleType to)
{
  const CuvSampleType from = src->planes[0].type;
  Key key;

  /* Its padding is compared too. */
  memset (&key, 0, sizeof key);
  key.values = params->values;
  key.serial = params->serial;
  key.columns = params->columns;
  key.from.depth = from.depth;
  key.from.bits = from.bits;
  key.to.depth = to.depth;
  key.to.bits = to.bits;
  key.to.shift = to.shift;
  for (const CuvPlane *plane = src->planes; plane < src->planes + src->n_planes; plane++) {
    for (int slot = 0; slot < plane->slots; slot++) {
      const bool kept = slot == cuv_image_unfiltered_slot (src, plane, !params->process_alpha);

      key.column_of[key.count++] = kept ? UNCHANGED :
          params->columns > 1           ? plane->channel[slot] :
                                          0;
    }
  }
  return cuv_table (executor, fill_table, &key, sizeof key,
      (size_t) key.count * cuv_depth_size (to.depth) << from.bits);
}

/* Inlined with constant sizes, an entry is one load and one store. */
CUV_INLINE void
look_up_as (int src_bytes, int dst_bytes, CuvLookupJob job, int p, int y)
{
  const uint8_t *restrict in = job.src[p] + (ptrdiff_t) y * job.src_stride[p];
  uint8_t *restrict out = job.dst[p] + (ptrdiff_t) y * job.dst_stride[p];

  for (int slot = 0; slot < job.slots; slot++) {
    const uint8_t *table =
        (const uint8_t *) job.table + (p * job.slots + slot) * job.entries * dst_bytes;

#pragma GCC unroll 4
    for (ptrdiff_t i = slot; i < job.samples; i += job.slots) {
      const int index =
          src_bytes == 1 ? in[i] : cuv_lookup_index (&job, ((const uint16_t *) in)[i]);

      memcpy (out + i * dst_bytes, table + index * dst_bytes, dst_bytes);
    }
  }
}

CUV_INLINE void
look_up_from (int src_bytes, const CuvLookupJob *job, int p, int y)
{
  if (job->dst_bytes == 1)
    look_up_as (src_bytes, 1, *job, p, y);
  else if (job->dst_bytes == 2)
    look_up_as (src_bytes, 2, *job, p, y);
  else
    look_up_as (src_bytes, 4, *job, p, y);
}

/* The rows of all planes are numbered one after the other. */
static void
look_up_band (const void *data, const CuvBand *band)
{
  const CuvLookupJob *job = data;

  for (int row = band->first; row < band->end; row++) {
    if (job->src_bytes == 1)
      look_up_from (1, job, row / job->height, row % job->height);
    else
      look_up_from (2, job, row / job->height, row % job->height);
  }
}

static void
lookup_cpu (CuvExecutor *executor, const CuvLookupJob *job)
{
  enum { SAMPLE_WORK = 4 };

  cuv_bands_run (executor,
      &(CuvBands){ look_up_band, job, job->n_planes * job->height, job->samples * SAMPLE_WORK });
}

void
cuv_lookup (
    CuvExecutor *executor, const CuvLookupParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane *first = &src->planes[0];
  CuvLookupJob job = {
    .n_planes = src->n_planes,
    .slots = first->slots,
    .samples = first->width * first->slots,
    .height = first->height,
    .src_bytes = cuv_depth_size (first->type.depth),
    .dst_bytes = cuv_depth_size (dst->planes[0].type.depth),
    .table = table_for (executor, params, src, dst->planes[0].type),
    .entries = 1 << first->type.bits,
    .shift = first->type.shift,
  };

  for (int p = 0; p < job.n_planes; p++) {
    job.src[p] = src->planes[p].data;
    job.dst[p] = dst->planes[p].data;
    job.src_stride[p] = (int) src->planes[p].stride;
    job.dst_stride[p] = (int) dst->planes[p].stride;
  }
  if (job.table)
    (executor->on_gpu ? cuv_lookup_gpu : lookup_cpu) (executor, &job);
}
