#include "kernels/measure/histogram.h"

#include "kernels/core/bands.h"
#include "kernels/core/sample.h"

#include <string.h>

/* Neighbouring bytes are often equal, so they take turns at a few tallies. */
enum { TALLIES = 4, BYTE_VALUES = UINT8_MAX + 1, BYTE_WORK = 4 };

/* One slot of a plane. Each thread counts into its scratch memory: bytes by their value, in
 * TALLIES tallies, and other samples by their bin. */
typedef struct {
  const CuvHistogramJob *job;
  int slot;
  uint32_t *counts;
  size_t tally_size;
} Channel;

static void
clear_tally (const void *data, void *scratch)
{
  memset (scratch, 0, ((const Channel *) data)->tally_size);
}

static void
count_bytes_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvHistogramJob *job = channel->job;
  const int width = job->plane.width, slots = job->plane.slots;
  uint32_t (*tallies)[BYTE_VALUES] = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = cuv_plane_row (&job->plane, y) + channel->slot,
                  *weights = job->weights.data ? cuv_plane_row (&job->weights, y) : NULL;

    for (int x = 0; x < width; x++)
      tallies[(unsigned) x % TALLIES][row[x * slots]] += !weights || weights[x];
  }
}

static void
add_byte_tallies (const void *data, const void *scratch)
{
  const Channel *channel = data;
  const uint32_t *tallies = scratch;

  for (int value = 0; value < BYTE_VALUES; value++) {
    const int bin = cuv_histogram_bin (&channel->job->params, value);

    for (int t = 0; bin >= 0 && t < TALLIES; t++)
      channel->counts[bin] += tallies[t * BYTE_VALUES + value];
  }
}

static void
count_samples_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvHistogramJob job = *channel->job;
  const int slot = channel->slot;
  uint32_t *tally = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = cuv_plane_row (&job.plane, y),
                  *weights = job.weights.data ? cuv_plane_row (&job.weights, y) : NULL;

    for (int x = 0; x < job.plane.width; x++) {
      const int bin = cuv_histogram_bin (
          &job.params, cuv_sample_get (job.plane.type, row, x * job.plane.slots + slot));

      if (bin >= 0 && (!weights || weights[x]))
        tally[bin]++;
    }
  }
}

static void
add_sample_tally (const void *data, const void *scratch)
{
  const Channel *channel = data;
  const uint32_t *tally = scratch;

  for (int bin = 0; bin < channel->job->params.bins; bin++)
    channel->counts[bin] += tally[bin];
}

static void
histogram_cpu (CuvExecutor *executor, const CuvHistogramJob *job, int slot)
{
  const CuvPlane *plane = &job->plane;
  const bool bytes = plane->type.depth == CUV_U8;
  const Channel channel = { job, slot, job->counts + plane->channel[slot] * job->params.bins,
    sizeof (uint32_t) * (bytes ? TALLIES * BYTE_VALUES : job->params.bins) };

  memset (channel.counts, 0, job->params.bins * sizeof (uint32_t));
  cuv_bands_run (executor,
      &(CuvBands){ bytes ? count_bytes_band : count_samples_band, &channel, plane->height,
          plane->width * (bytes ? BYTE_WORK : CUV_WORK_OF_SCALAR),
          .scratch_size = channel.tally_size, .prepare = clear_tally,
          .collect = bytes ? add_byte_tallies : add_sample_tally });
}

void
cuv_histogram (CuvExecutor *executor, const CuvHistogramParams *params, const CuvImage *image,
    const CuvWeights *weights, uint32_t *counts)
{
  if (executor->on_gpu) {
    cuv_histogram_gpu (executor, params, image, weights, counts);
    return;
  }
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    const CuvHistogramJob job = { *params, *plane, cuv_weights_for (weights, plane), counts };

    for (int slot = 0; slot < plane->slots; slot++)
      if (plane->channel[slot] != CUV_PADDING)
        histogram_cpu (executor, &job, slot);
  }
}
