/* For grey and packed RGB of 8 bits, a warp goes down a strip with four pixels in each lane, and
 * keeps three rows of samples and of strengths in registers. Neighbours come by shuffles, so the
 * outer two lanes only serve the others. Instructions bound it.
 *
 * canny_halves.cu is faster for the usual case. Other frames take two passes with a thread for each
 * pixel. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/each.cuh"
#include "kernels/objects/canny.h"

namespace {

constexpr int PIXELS = 4, SPAN = PIXELS + 2; /* of a lane, and with its neighbours */
constexpr int STRIP_WIDTH = (WARP - 2) * PIXELS, STRIP_ROWS = 20, STRIPS = 4;

struct BytesJob {
  CuvPlane src, dst;
  int slots[3]; /* of each channel */
  float low, high;
};

/* A lane's pixels and their two neighbours, each in the low bytes of a word. */
template <int SLOTS>
__device__ void
spread_pixels (const Quad<SLOTS> &quad, int x, int width, uint32_t (&pixels)[SPAN])
{
#pragma unroll
  for (int i = 0; i < PIXELS; i++) {
    const int word = i * SLOTS / 4;

    pixels[i + 1] =
        __funnelshift_r (quad.word[word], quad.word[min (word + 1, SLOTS - 1)], i * SLOTS % 4 * 8);
  }
  pixels[0] = __shfl_up_sync (ALL_LANES, pixels[PIXELS], 1);
  pixels[SPAN - 1] = __shfl_down_sync (ALL_LANES, pixels[1], 1);
  if (x == 0)
    pixels[0] = pixels[1];
#pragma unroll
  for (int i = 2; i < SPAN; i++)
    if (x + i - 1 == width)
      pixels[i] = pixels[i - 1];
}

/* The sample plus 2^23, which the gradient's differences cancel. */
__device__ float
biased_sample (uint32_t pixel, int slot)
{
  return __uint_as_float (__byte_perm (pixel, 0x4b000000, 0x7440 + slot));
}

template <int SLOTS, bool L2>
__global__ void
__launch_bounds__ (WARP *STRIPS) find_ridges_of_bytes (const __grid_constant__ BytesJob job)
{
  await_earlier_kernels ();

  constexpr int CHANNELS = SLOTS == 1 ? 1 : 3;
  const int width = job.src.width, height = job.src.height;
  const int x = blockIdx.x * STRIP_WIDTH + ((int) threadIdx.x - 1) * PIXELS;
  const int top = thread_y () * STRIP_ROWS, bottom = min (top + STRIP_ROWS, height);
  const bool writes = threadIdx.x > 0 && threadIdx.x < WARP - 1 && x < width;
  auto load = [&] (int y) {
    return ((const Quad<SLOTS> *) cuv_plane_row (
        &job.src, cuv_clamp (y, 0, height - 1)))[cuv_clamp (x, 0, width - 1) / PIXELS];
  };
  if (top >= height)
    return;

  /* These are rings. The unrolled loop makes their indices constants. */
  float samples[3][CHANNELS][SPAN] = {}, strengths[3][SPAN] = {}, dxs[3][PIXELS] = {},
        dys[3][PIXELS] = {};
  Quad<SLOTS> ahead[3] = { load (top - 2), load (top - 1), load (top) };

  for (int start = top - 4; start < bottom; start += 3) {
    const Quad<SLOTS> rows[3] = { ahead[0], ahead[1], ahead[2] };

#pragma unroll
    for (int i = 0; i < 3; i++)
      ahead[i] = load (start + 5 + i);
#pragma unroll
    for (int newest = 0; newest < 3; newest++) {
      /* Takes in the samples of row y + 2 and the strengths of row y + 1, and writes row y. */
      const int y = start + newest, oldest = (newest + 1) % 3, middle = (newest + 2) % 3;
      uint32_t pixels[SPAN], classes = 0;

      spread_pixels (rows[newest], x, width, pixels);
#pragma unroll
      for (int c = 0; c < CHANNELS; c++)
#pragma unroll
        for (int i = 0; i < SPAN; i++)
          samples[newest][c][i] = biased_sample (pixels[i], SLOTS == 1 ? 0 : job.slots[c]);
      if (y < top - 2)
        continue;

#pragma unroll
      for (int i = 0; i < PIXELS; i++) {
        CuvGradient best;

#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
          const CuvGradient other = cuv_gradient (
              samples[oldest][c] + i, samples[middle][c] + i, samples[newest][c] + i, L2);

          if (c == 0 || other.strength > best.strength)
            best = other;
        }
        strengths[newest][i + 1] =
            (unsigned) (x + i) < width && (unsigned) (y + 1) < height ? best.strength : 0;
        dxs[newest][i] = best.dx;
        dys[newest][i] = best.dy;
      }
      strengths[newest][0] = __shfl_up_sync (ALL_LANES, strengths[newest][PIXELS], 1);
      strengths[newest][SPAN - 1] = __shfl_down_sync (ALL_LANES, strengths[newest][1], 1);
      if (!writes || y < top || y >= bottom)
        continue;

      const float *own = strengths[middle];
      if (fmaxf (fmaxf (own[1], own[2]), fmaxf (own[3], own[4])) > job.low)
#pragma unroll
        for (int i = 0; i < PIXELS; i++)
          classes |=
              (uint32_t) cuv_ridge_class (strengths[oldest] + i, own + i, strengths[newest] + i,
                  cuv_heading (dxs[middle][i], dys[middle][i]), job.low, job.high)
              << 8 * i;
      *(uint32_t *) (cuv_plane_row (&job.dst, y) + x) = classes;
    }
  }
}

/* Between the passes, `dst` holds the headings. */
struct AnyJob {
  CuvCannyJob canny;
  CuvPlane strengths;
};

__device__ void
measure_gradient_at (const AnyJob *job, int x, int y)
{
  const CuvPlane &dst = job->canny.dst;
  CuvGradient best = {};

  for (int c = 0; c < job->canny.n_channels; c++) {
    const CuvPlane &channel = job->canny.channels[c];
    float around[3][3];

#pragma unroll
    for (int i = 0; i < 9; i++)
      around[i / 3][i % 3] = load_sample<float> (channel.type,
          cuv_plane_row (&channel, cuv_clamp (y + i / 3 - 1, 0, dst.height - 1)) +
              cuv_clamp (x + i % 3 - 1, 0, dst.width - 1) * channel.step,
          0);

    const CuvGradient other = cuv_gradient (around[0], around[1], around[2], job->canny.l2);
    if (other.strength > best.strength)
      best = other;
  }
  ((float *) cuv_plane_row (&job->strengths, y))[x] = best.strength;
  cuv_plane_row (&dst, y)[x] = cuv_heading (best.dx, best.dy);
}

__device__ void
classify_at (const AnyJob *job, int x, int y)
{
  const CuvPlane &dst = job->canny.dst;
  uint8_t &pixel = cuv_plane_row (&dst, y)[x];
  float around[3][3];

#pragma unroll
  for (int i = 0; i < 9; i++) {
    const unsigned column = x + i % 3 - 1, row = y + i / 3 - 1;

    around[i / 3][i % 3] = column < dst.width && row < dst.height ?
        ((const float *) cuv_plane_row (&job->strengths, row))[column] :
        0;
  }
  pixel = cuv_ridge_class (around[0], around[1], around[2], pixel, job->canny.low, job->canny.high);
}

void
find_ridges_of_any (CuvExecutor *executor, const CuvCannyJob &canny)
{
  const int mark = cuv_scratch_mark (executor), width = canny.dst.width, height = canny.dst.height;
  AnyJob job = { canny, cuv_plane_shape (width, height, 1, CUV_F32) };

  cuv_scratch_plane (executor, &job.strengths);
  launch_each<measure_gradient_at> (
      executor, generic (executor, "measure gradients"), job, width, height);
  launch_each<classify_at> (executor, "find ridges", job, width, height);
  cuv_scratch_rewind (executor, mark);
}

} // namespace

void
cuv_find_ridges_gpu (CuvExecutor *executor, const CuvCannyJob *canny)
{
  const CuvPlane &first = canny->channels[0];
  BytesJob job = { first, canny->dst, {}, canny->low, canny->high };

  if (first.type.depth != CUV_U8 || first.step == 2 ||
      canny->n_channels != (first.step == 1 ? 1 : 3))
    return find_ridges_of_any (executor, *canny);

  if (first.step == 1 && !canny->l2)
    return cuv_find_ridges_in_halves (executor, canny);

  /* Rows are aligned, so the low bits of a channel's address are its slot. */
  for (int c = 0; c < canny->n_channels; c++)
    job.slots[c] = (uintptr_t) canny->channels[c].data % CUV_ROW_ALIGNMENT;
  job.src.data -= job.slots[0];
  dispatch<1, 3, 4> (first.step, [&] (auto slots) {
    dispatch<false, true> (canny->l2, [&] (auto l2) {
      if constexpr (decltype (slots)::value > 1 || decltype (l2)::value)
        launch (executor,
            { "find ridges of bytes",
                cover (first.width, first.height, dim3 (STRIP_WIDTH, STRIP_ROWS * STRIPS)),
                dim3 (WARP, STRIPS) },
            find_ridges_of_bytes<decltype (slots)::value, decltype (l2)::value>, job);
    });
  });
}
