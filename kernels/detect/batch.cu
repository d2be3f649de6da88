/* The generic kernel, for any frame and method. A thread sums the whole window of one pixel, with
 * weights that it computes as it goes, so arithmetic bounds it. Where windows are large, up to a
 * block of threads share their columns. */
#include "kernels/detect/batch.cuh"

using namespace batch;

namespace {

constexpr int THREADS = 256, TAPS_PER_LANE = 256;

/* What a tap costs, with its weight, in the taps that launch_in_pieces() counts. */
constexpr double TAP_COST = 16;

/* A thread's share of the N inputs from @first on, which lie on one grid. The sum of the weights
 * goes to @total. */
template <int N>
__device__ void
sum_window (const CuvBatchParams &params, const Source &source, int first, CuvBatchWindow x,
    CuvBatchWindow y, int lanes, float *sums, float &total)
{
  const float lead_x = x.lead, spread_x = x.spread, lead_y = y.lead, spread_y = y.spread;

  for (int i = threadIdx.x & (lanes - 1); i < x.count; i += lanes) {
    float column[N] = {}, column_total = 0;

    for (int j = 0; j < y.count; j++) {
      const float down = cuv_batch_weight (&params, &y, lead_y, spread_y, j);

      column_total += down;
#pragma unroll
      for (int n = 0; n < N; n++)
        column[n] += down *
            load_sample<float> (source.type,
                source.data[first + n] + (y.first + j) * source.stride[first + n],
                (x.first + i) * source.slots[first]);
    }

    const float across = cuv_batch_weight (&params, &x, lead_x, spread_x, i);
    total += across * column_total;
#pragma unroll
    for (int n = 0; n < N; n++)
      sums[first + n] += across * column[n];
  }
}

/* 2^@lane_bits adjacent threads share a pixel. */
__global__ void
__launch_bounds__ (THREADS, 4)
    fill_from_any (const __grid_constant__ Work<double> work, int lane_bits, int first_row)
{
  await_earlier_kernels ();

  /* The sums of the inputs, and then those of the first input's weights and of the others'. */
  constexpr int SUMS = CHANNELS + 2;
  __shared__ float parts[SUMS][THREADS];
  const CuvBatchParams &params = work.output.params;
  const Item<double> &item = work.items[blockIdx.z];
  const Source &source = work.sources[item.source];
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
  const int x = thread_x () >> lane_bits, y = first_row + blockIdx.y;
  const bool shown = item.x.shows (x) && item.y.shows (y);
  auto window = [&] (const Run<double> &packed, int pixel, int grid, int size) {
    const CuvBatchRun run = { packed.origin, packed.scale, packed.first, packed.end };

    return cuv_batch_window (
        &params, &run, pixel, (CuvGrid) grid, grid == CUV_GRID_FULL ? size : (size + 1) / 2);
  };
  float sums[SUMS] = {};

  if (shown)
    sum_window<1> (params, source, 0, window (item.x, x, CUV_GRID_FULL, source.width),
        window (item.y, y, CUV_GRID_FULL, source.height), lanes, sums, sums[CHANNELS]);
  if (shown && source.slots[1])
    sum_window<2> (params, source, 1, window (item.x, x, source.grid_x, source.width),
        window (item.y, y, source.grid_y, source.height), lanes, sums, sums[CHANNELS + 1]);

  /* Each round reads other places than the next one writes. */
  for (int half = lanes / 2; half > 0; half /= 2) {
#pragma unroll
    for (int i = 0; i < SUMS; i++)
      if (lane >= half && lane < 2 * half)
        parts[i][threadIdx.x] = sums[i];
    __syncthreads ();
#pragma unroll
    for (int i = 0; i < SUMS; i++)
      if (lane < half)
        sums[i] += parts[i][threadIdx.x + half];
  }
  if (lane > 0 || x >= params.width)
    return;

  const float others = source.slots[1] ? sums[CHANNELS + 1] : 1;
  const float inputs[] = { sums[0] / sums[CHANNELS], sums[1] / others, sums[2] / others };
#pragma unroll 1
  for (int c = 0; c < work.output.channels; c++) {
    const float color = shown ? source.color (c, inputs[0], inputs[1], inputs[2]) : params.fill[c];

    work.output.with_samples ([&] (auto *samples) {
      store (samples + work.output.index (item.place, c, x, y), work.output.normalize (c, color));
    });
  }
}

void
launch_generic (CuvExecutor *executor, const Work<double> &work)
{
  const CuvBatchParams *params = &work.output.params;
  auto taps = [&] (const Run<double> &run, int size) {
    const double reach = (int) cuv_batch_filter (params) * cuv_batch_spread (params, run.scale);

    return params->method == CUV_METHOD_NEAREST ? 1 : fmin (2 * reach, size);
  };
  double all_taps = 0;
  int lane_bits = 0;

  for (const Item<double> *item = work.items; item < work.items + work.count; item++) {
    const Source &source = work.sources[item->source];
    const double across = taps (item->x, source.width),
                 each = across * taps (item->y, source.height);

    while (1 << lane_bits < fmin (THREADS, across) && TAPS_PER_LANE << lane_bits < each)
      lane_bits++;
    all_taps += each * (item->x.end - item->x.first) * (item->y.end - item->y.first);
  }
  launch_in_pieces (executor,
      { generic (executor, "fill a batch"),
          cover (params->width << lane_bits, params->height, THREADS, work.count), THREADS },
      all_taps * TAP_COST, fill_from_any, work, lane_bits);
}

} // namespace

Source
batch::source_of (const CuvBatchParams *params, const CuvBatchFrame *frame)
{
  const CuvImage &image = frame->image;
  const CuvPlane &first = image.planes[0], &chroma = *cuv_image_chroma (&image);
  const CuvColorMatrix matrix = cuv_batch_matrix (params, frame);
  Source source = { {}, {}, {}, {}, first.type, (short) first.width, (short) first.height,
    (uint8_t) chroma.grid_x, (uint8_t) chroma.grid_y,
    { (uint8_t) first.slots, (uint8_t) (image.channels > 1 ? chroma.slots : 0) } };
  int input = 0;

  for (const CuvPlane *plane = image.planes; plane < image.planes + image.n_planes; plane++) {
    for (int slot = 0; slot < plane->slots; slot++) {
      const int channel = plane->channel[slot];

      if (channel == CUV_PADDING || channel == CUV_ALPHA)
        continue;
      source.data[input] = plane->data + slot * cuv_depth_size (plane->type.depth);
      source.stride[input] = plane->stride;
      for (int c = 0; c < CHANNELS; c++)
        source.weight[c][input] = matrix.weight[c][channel] / CUV_BATCH_WHITE;
      input++;
    }
  }
  for (int c = 0; c < CHANNELS; c++)
    source.offset[c] = matrix.offset[c] / CUV_BATCH_WHITE;
  return source;
}

Output
batch::output_of (const CuvBatchParams *params, uint8_t *out)
{
  const int channels = cuv_batch_channels (params);
  const unsigned area = params->width * params->height;
  Output output = { out, *params, channels, channels * area, params->planar ? area : 1,
    params->planar ? 1u : channels };

  for (int c = 0; c < CHANNELS; c++) {
    output.params.gain[c] *= CUV_BATCH_WHITE;
    output.params.fill[c] /= CUV_BATCH_WHITE;
  }
  return output;
}

void
cuv_batch_gpu (CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchJob *jobs,
    int count, uint8_t *out)
{
  for_each_work<double> (params, jobs, fill_from_bytes (executor, params, jobs, count, out), out,
      [&] (const Work<double> &work) {
        if (!cuv_executor_is_interrupted (executor))
          launch_generic (executor, work);
      });
}
