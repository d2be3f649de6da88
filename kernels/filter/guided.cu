/* The guided filter: a pass that packs pixels, and two operations for box_sum.cuh. G is the number
 * of the guide's colours. The first operation is bound by instructions, and the second by reading
 * the fits. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/box_sum.cuh"
#include "kernels/filter/guided_job.h"

namespace {

constexpr int WIDEST = 2 * CUV_GUIDED_MAX_RADIUS + 1;

/* Adjacent pixels of G + 1 samples, which are bytes or else of s32. */
template <int G, bool BYTES, int PIXELS>
struct Pixels : box::Bytes<PIXELS *(G + 1) * (BYTES ? 1 : 4)> {
  __device__ int32_t sample (int pixel, int slot) const
  {
    if constexpr (BYTES)
      return (*this)[pixel * (G + 1) + slot];
    else
      return this->word[pixel * (G + 1) + slot];
  }

  __device__ static Pixels &in (const CuvPlane &plane, int x, int y)
  {
    return ((Pixels *) cuv_plane_row (&plane, y))[(unsigned) x / PIXELS];
  }
};

template <int G, bool BYTES>
__global__ void
pack (const __grid_constant__ CuvGuidedJob job, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  constexpr int SAMPLES = CUV_GUIDED_GROUP * (G + 1);
  const int x = thread_x () * CUV_GUIDED_GROUP, y = thread_y ();
  int32_t samples[SAMPLES];
  Pixels<G, BYTES, CUV_GUIDED_GROUP> packed;

  if (x >= job.packed.width || y >= job.packed.height)
    return;
  cuv_guided_pack (&job, G, BYTES, x, y, samples);
#pragma unroll
  for (int i = 0; i < SAMPLES; i += BYTES ? 4 : 1) {
    if constexpr (BYTES)
      packed.word[i / 4] = pack_bytes (samples[i], samples[i + 1], samples[i + 2], samples[i + 3]);
    else
      packed.word[i] = samples[i];
  }
  decltype (packed)::in (job.packed, x, y) = packed;
}

template <class Sum, int PIXELS, int TERMS> struct Pass : box::Terms<Sum, PIXELS, TERMS> {
  static constexpr int WIDEST_WINDOW = WIDEST;

  CuvGuidedJob job;
  CuvGuidedScales scales;

  __device__ void start () { scales = cuv_guided_scales (&job); }
};

template <bool BYTES> using Moment = std::conditional_t<BYTES, uint32_t, uint64_t>;
template <int G> constexpr int MOMENTS = (G + 1) * (G + 4) / 2 - 1;

template <int G, bool BYTES, int PIXELS = (!BYTES && G > 1 ? 2 : 4)>
struct Fit : Pass<Moment<BYTES>, PIXELS, MOMENTS<G>> {
  static constexpr int THREADS = G == 1 ? (BYTES ? 768 : 512) : (BYTES ? 512 : 384),
                       BATCH = BYTES && G == 1 ? 8 : 4;
  using Sum = Moment<BYTES>;
  using Group = Pixels<G, BYTES, PIXELS>;

  __device__ Group load (const uint8_t *at) const { return *(const Group *) at; }

  __device__ Sum add (Sum sum, const Group &group, int pixel, int term, int sign) const
  {
    if (term <= G)
      return sum + (Sum) (sign * group.sample (pixel, term));
#pragma unroll
    for (int i = 0; i < G; i++) {
#pragma unroll
      for (int j = i; j <= G; j++)
        if (term == cuv_guided_product (G, i, j))
          sum += (int64_t) (sign * group.sample (pixel, i)) * group.sample (pixel, j);
    }
    return sum;
  }

  template <class Extra, class SumAt>
  __device__ void finish (int x, int y, const Extra &, SumAt sum_at) const
  {
    Pixels<G, false, PIXELS> fits;

#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
      uint64_t sums[MOMENTS<G>];

#pragma unroll
      for (int term = 0; term < MOMENTS<G>; term++)
        sums[term] = sum_at (pixel, term);
      cuv_guided_fit (
          &this->job, &this->scales, G, BYTES, sums, (int32_t *) fits.word + pixel * (G + 1));
    }
    decltype (fits)::in (this->job.fits, x, y) = fits;
  }
};

template <int G, bool BYTES, int PIXELS = 4> struct Apply : Pass<uint64_t, PIXELS, G + 1> {
  static constexpr int THREADS = G == 1 ? 768 : 384, BATCH = G == 1 ? 4 : 2;
  using Group = Pixels<G, false, PIXELS>;
  using Extra = Pixels<G, BYTES, PIXELS>;

  __device__ Group load (const uint8_t *at) const { return *(const Group *) at; }

  __device__ Extra load_extra (int x, int y) const { return Extra::in (this->job.packed, x, y); }

  __device__ uint64_t add (uint64_t sum, const Group &group, int pixel, int slot, int sign) const
  {
    return sum + (int64_t) sign * group.sample (pixel, slot);
  }

  template <class SumAt>
  __device__ void finish (int x, int y, const Extra &packed, SumAt sum_at) const
  {
    const CuvPlane &dst = this->job.dst;
    uint8_t *out = cuv_plane_row (&dst, y) + x * dst.step;
    float results[PIXELS];

#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
      int64_t sums[G + 1];
      int32_t guide[G + 1];

#pragma unroll
      for (int slot = 0; slot <= G; slot++) {
        sums[slot] = sum_at (pixel, slot);
        guide[slot] = packed.sample (pixel, slot);
      }
      results[pixel] = cuv_guided_apply (&this->scales, G, sums, guide);
    }
    if constexpr (BYTES) {
#pragma unroll
      for (int first = 0; first < PIXELS; first += 4) {
        auto whole = [&] (int i) { return __float2int_rn (results[first + i]); };
        const uint32_t word = pack_bytes (whole (0), whole (1), whole (2), whole (3));

        if (dst.step == 1)
          *(uint32_t *) (out + first) = word;
        else
          for (int i = 0; i < 4; i++)
            out[(first + i) * dst.step] = byte_of (word, i);
      }
    } else {
#pragma unroll
      for (int pixel = 0; pixel < PIXELS; pixel++)
        store_sample (dst.type, out + pixel * dst.step, 0, results[pixel]);
    }
  }
};

template <int G, bool BYTES>
void
filter (CuvExecutor *executor, const CuvGuidedJob &job)
{
  const dim3 block (2 * WARP, 4);

  launch_with_passengers (executor,
      { "pack a guide",
          cover (job.packed.width, job.packed.height, { block.x * CUV_GUIDED_GROUP, block.y }),
          block },
      pack<G, BYTES>, job);
  box::run (executor, "fit windows to a guide", cuv_guided_sum_of (&job, &job.packed),
      Fit<G, BYTES>{ { {}, job } });
  box::run (executor, BYTES ? "average fits of bytes" : generic (executor, "average fits"),
      cuv_guided_sum_of (&job, &job.fits), Apply<G, BYTES>{ { {}, job } });
}

} // namespace

void
cuv_guided_gpu (CuvExecutor *executor, const CuvGuidedJob *job)
{
  dispatch<1, 3> (job->colors, [&] (auto colors) {
    dispatch<false, true> (job->packed.type.depth == CUV_U8, [&] (auto bytes) {
      filter<decltype (colors)::value, decltype (bytes)::value> (executor, *job);
    });
  });
}
