/* Correlation with windows up to 7×7, in registers. A thread walks down a strip a few pixels wide.
 * It reads each row once, and adds it to the sums of all the output rows whose window it lies in.
 * The weights are operands in the kernel's parameters, so nearly every instruction of a 7×7 window
 * is a multiply-add. Memory bounds a 3×3 one. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/fold.cuh"
#include "kernels/filter/outlet.cuh"

namespace {

constexpr int THREADS = 128, RESIDENT_BLOCKS = 8;

/* Above this a scaled weight could overflow: see bytes.cuh. */
constexpr double LARGEST_WEIGHT = 0x1p24;

struct Job {
  CuvPlane src;
  Outlet outlet;
  Fold x, y;
  bool constant_border;
  int strip_rows;
  float outside[CUV_MAX_INTERLEAVED];
  float weights[CUV_MAX_TERMS][CUV_SMALL_WINDOW][CUV_SMALL_WINDOW];
};

/* What a thread reads of one row: its own pixels, and RADIUS on either side. */
template <class T, int C, int PIXELS, int RADIUS> struct Line {
  static constexpr int SAMPLES = PIXELS * C;
  static constexpr int PARTS = C == 3 ? 3 : 1; /* loads for one pixel */
  using Own = Words<SAMPLES * sizeof (T) / 4>;
  using Part = std::conditional_t<sizeof (T) * C / PARTS == 1, uint8_t,
      std::conditional_t<sizeof (T) * C == 2, uint16_t, uint32_t>>;
  using Columns = int[2 * RADIUS];
  using Values = float[PIXELS + 2 * RADIUS][C];

  Own own;
  uint32_t beside[2 * RADIUS][PARTS];

  __device__ void load (const Job &job, int x, const Columns &columns, int y)
  {
    const uint8_t *row = cuv_plane_row (&job.src, job.y (y));

    own = *(const Own *) (row + x * C * sizeof (T));
#pragma unroll
    for (int i = 0; i < 2 * RADIUS * PARTS; i++)
      beside[i / PARTS][i % PARTS] = ((const Part *) row)[columns[i / PARTS] * PARTS + i % PARTS];
  }

  static __device__ uint32_t sample_of (const Job &job, const uint32_t *words, int i)
  {
    if constexpr (sizeof (T) == 1)
      return byte_of (words[i / 4], i % 4);
    else if constexpr (sizeof (T) == 2)
      return __byte_perm (words[i / 2], 0, i % 2 ? 0x4432 : 0x4410) >> job.src.type.shift;
    else
      return words[i];
  }

  /* Integers become tiny floats. */
  __device__ void unpack (const Job &job, int x, int y, Values &values) const
  {
    auto beside_at = [&] (int i, int slot) {
      return as_tiny (
          sizeof (Part) == 1 ? beside[i][slot % PARTS] : sample_of (job, beside[i], slot));
    };

#pragma unroll
    for (int i = 0; i < SAMPLES; i++)
      values[RADIUS + i / C][i % C] = as_tiny (sample_of (job, own.word, i));
#pragma unroll
    for (int i = 0; i < RADIUS * C; i++) {
      values[i / C][i % C] = beside_at (i / C, i % C);
      values[RADIUS + PIXELS + i / C][i % C] = beside_at (RADIUS + i / C, i % C);
    }

    if (x + PIXELS > job.src.width) {
#pragma unroll
      for (int pixels = 1; pixels < PIXELS; pixels++)
#pragma unroll
        for (int i = 0; i < RADIUS * C; i++)
          if (x + pixels == job.src.width)
            values[RADIUS + pixels + i / C][i % C] = beside_at (RADIUS + i / C, i % C);
    }

    const unsigned width = (unsigned) y < (unsigned) job.src.height ? job.src.width : 0;
    if (job.constant_border && (x == 0 || x + PIXELS + RADIUS > width)) {
#pragma unroll
      for (int i = 0; i < (PIXELS + 2 * RADIUS) * C; i++)
        if ((unsigned) (x - RADIUS + i / C) >= width)
          values[i / C][i % C] = job.outside[i % C];
    }
  }
};

template <class T, int C, int TERMS, int N>
__device__ void
finish_row (const Job &job, int x, int y, const float (&sums)[TERMS][N])
{
  job.outlet.store<C, N> (x, y, [&] (int i) {
    const float first = sums[0][i], last = sums[TERMS - 1][i];

    return TERMS == 1            ? first :
        std::is_same_v<T, float> ? hypotf (first, last) :
                                   length_of (first, last);
  });
}

template <class T, int C, int SIZE, int TERMS, int PIXELS, int AHEAD>
__global__ void
__launch_bounds__ (THREADS) correlate_strips (
    const __grid_constant__ Job job, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  constexpr int RADIUS = SIZE / 2;
  using Row = Line<T, C, PIXELS, RADIUS>;
  const int x = thread_x () * PIXELS, top = blockIdx.y * job.strip_rows;
  const int rows = min (job.strip_rows, job.src.height - top), lines = rows + 2 * RADIUS;
  typename Row::Columns columns;
  Row ahead[AHEAD];
  float sums[SIZE][TERMS][Row::SAMPLES] = {}; /* [k] has met the window's rows up to k */

  if (x >= job.src.width)
    return;

#pragma unroll
  for (int i = 0; i < RADIUS; i++) {
    columns[i] = job.x (x - RADIUS + i);
    columns[RADIUS + i] = job.x (min (x + PIXELS, job.src.width) + i);
  }
#pragma unroll
  for (int i = 0; i < AHEAD; i++)
    ahead[i].load (job, x, columns, top - RADIUS + i);

#pragma unroll 1
  for (int first = 0; first < lines; first += AHEAD) {
#pragma unroll
    for (int line = first; line < first + AHEAD; line++) {
      typename Row::Values values;

      if (line == lines)
        return;
      ahead[line - first].unpack (job, x, top - RADIUS + line, values);
      if (line + AHEAD < lines)
        ahead[line - first].load (job, x, columns, top - RADIUS + line + AHEAD);

#pragma unroll
      for (int k = SIZE - 1; k >= 0; k--) {
        if (line < k || line - k >= rows)
          continue;
#pragma unroll
        for (int n = 0; n < TERMS * Row::SAMPLES; n++) {
          const int t = n / Row::SAMPLES, i = n % Row::SAMPLES;
          float sum = k > 0 ? sums[k - 1][t][i] : 0;

#pragma unroll
          for (int j = 0; j < SIZE; j++)
            sum += job.weights[t][k][j] * values[i / C + j][i % C];
          sums[k][t][i] = sum;
        }
        if (k == SIZE - 1)
          finish_row<T, C> (job, x, top + line - k, sums[k]);
      }
    }
  }
}

template <class T, int C, int SIZE>
void
launch_strips (CuvExecutor *executor, Job &job, bool magnitude)
{
  constexpr int PIXELS = C == 1 && sizeof (T) < 4 ? 8 : 4, AHEAD = SIZE == 3 ? 2 : 1;
  constexpr int MOST_TERMS = C == 1 || SIZE == 3 ? 2 : 1;
  auto kernel = magnitude ? correlate_strips<T, C, SIZE, MOST_TERMS, PIXELS, AHEAD> :
                            correlate_strips<T, C, SIZE, 1, PIXELS, AHEAD>;

  /* Short strips are to be resident all at once. A magnitude takes too many registers for that. */
  const int across = cuv_ceil_div (job.src.width, THREADS * PIXELS);
  const int even =
      cuv_ceil_div (across * job.src.height, executor->multiprocessors * RESIDENT_BLOCKS);

  job.strip_rows = SIZE == 3 ? cuv_clamp (cuv_round_up (even, AHEAD), 4, magnitude ? 6 : 10) : 12;
  launch_with_passengers (executor,
      { "correlate in registers",
          cover (job.src.width, job.src.height, dim3 (THREADS * PIXELS, job.strip_rows)), THREADS },
      kernel, job);
}

/* Lays the window into a centred square of @radius. */
bool
place_weights (Job &job, const CuvCorrelation *plan, int radius, double unit)
{
  const CuvWindow &window = plan->window;

  for (int t = 0; t < plan->n_terms; t++) {
    for (int y = 0; y < window.height; y++) {
      for (int x = 0; x < window.width; x++) {
        const double weight = plan->terms[t].weights[y * window.width + x];

        if (fabs (weight) > LARGEST_WEIGHT)
          return false;
        job.weights[t][radius - window.anchor_y + y][radius - window.anchor_x + x] = weight * unit;
      }
    }
  }
  return true;
}

} // namespace

bool
cuv_correlate_small_gpu (CuvExecutor *executor, const CuvCorrelation *plan)
{
  const CuvWindow &window = plan->window;
  const CuvTerm &term = plan->terms[0];
  const CuvPlane &src = term.src;
  const CuvDepth depth = src.type.depth;
  const bool real = depth == CUV_F32;
  const int radius = cuv_max (cuv_window_reach (window), 1);
  const int size = 2 * radius + 1;
  /* Beyond 3×3, several slots leave no registers for a second term, and tensor cores are faster. */
  const bool has_kernel = src.slots == 1 ?
      depth == CUV_U8 || depth == CUV_U16 || real :
      depth == CUV_U8 && (size == 3 || (!plan->magnitude && !executor->tensor_cores));
  const bool one_input =
      plan->n_terms == 1 || (plan->magnitude && plan->terms[1].src.data == src.data);
  /* Zeros around a smaller window would spread a NaN too far. */
  const bool spreads = real && (window.width != size || window.height != size);
  Job job = { src, Outlet::of (plan->target, real ? 1 : OFFSET_SCALE),
    Fold::of (term.border.mode, src.width), Fold::of (term.border.mode, src.height),
    term.border.mode == CUV_BORDER_CONSTANT };

  if (!plan->in_floats || size > CUV_SMALL_WINDOW || !has_kernel || !one_input || spreads ||
      !place_weights (job, plan, radius, real ? 1 : WEIGHT_SCALE))
    return false;

  for (int slot = 0; slot < src.slots; slot++) {
    const uint32_t code = real ? 0 : (uint32_t) term.border.value[slot];

    job.outside[slot] = term.border.value[slot];
    if (!real)
      memcpy (&job.outside[slot], &code, sizeof code);
  }

  dispatch<3, 5, (int) CUV_SMALL_WINDOW> (size, [&] (auto side) {
    constexpr int SIZE = decltype (side)::value;

    dispatch<2, 3, 4> (src.slots, [&] (auto slots) {
      launch_strips<uint8_t, decltype (slots)::value, SIZE> (executor, job, plan->magnitude);
    });
    if (src.slots == 1)
      (real                    ? launch_strips<float, 1, SIZE> :
              depth == CUV_U16 ? launch_strips<uint16_t, 1, SIZE> :
                                 launch_strips<uint8_t, 1, SIZE>) (executor, job, plan->magnitude);
  });
  return true;
}
