#include "kernels/core/launch.cuh"
#include "tests/bench/photograph.h"
#include "tests/bench/rig.cuh"
#include "tests/bench/shapes.h"

#include <atomic>
#include <cstdio>

namespace {

constexpr int FLAT_VALUE = 77, THREADS = 256;

std::atomic<bool> complained;

/* SplitMix64 of each word's index. */
__global__ void
make_noise (uint64_t *words, size_t count, uint64_t kept_bits)
{
  await_earlier_kernels ();

  const size_t i = blockIdx.x * (size_t) blockDim.x + threadIdx.x;
  uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;

  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  if (i < count)
    words[i] = (bits ^ bits >> 31) & kept_bits;
}

CuvImage
placed (CuvImage image, uint8_t *data)
{
  for (int p = 0; p < image.n_planes; p++)
    image.planes[p].data = data + (uintptr_t) image.planes[p].data;
  return image;
}

} // namespace

void
complain (const std::string &problem)
{
  fprintf (stderr, "kernel-bench: %s\n", problem.c_str ());
  complained = true;
}

bool
has_complained ()
{
  return complained;
}

void
fail (const std::string &problem)
{
  complain (problem);
  exit (1);
}

void
check (cudaError_t status)
{
  if (status != cudaSuccess)
    fail (cudaGetErrorString (status));
}

Ring::Ring (const Row &row, NppiSize size) : inputs (row.inputs)
{
  const NppiSize from = row.in_size.width ? row.in_size : size;
  const NppiSize to = row.out_size ? row.out_size (size) : size;

  shape.in = pooled_shape (row.in, from.width, from.height, &in_size);
  shape.out = pooled_shape (row.out ? row.out : row.in, to.width, to.height, &out_size);
  if (std::max (in_size, out_size) > SPARE_BYTES)
    fail ("the frame is too large");
}

Frames
Ring::at (int turn, uint8_t *in, uint8_t *out) const
{
  auto input = [&] (int index) {
    return placed (shape.in, in + index % (ARENA / in_size) * in_size);
  };

  return { input (inputs * turn), placed (shape.out, out + turn % (ARENA / out_size) * out_size),
    input (inputs * turn + inputs - 1) };
}

Rig::Rig (const char *photograph) : photograph (photograph)
{
  check (cudaGetDeviceProperties (&card, 0));
  check (cudaStreamCreate (&stream));
  executor = cuv_executor_new_gpu (stream);
  check (cudaMalloc (&in, ARENA));
  check (cudaMalloc (&out, ARENA));
  check (cudaMalloc (&spare, 2 * SPARE_BYTES));
  /* It must not grow, and so lose a result, when it is read. */
  cuv_results (executor, RESULT_BYTES);
}

void
Rig::fill (const Row &row, const Ring &ring, size_t size)
{
  if (row.content == Content::NOISE) {
    const CuvSampleType type = ring.shape.in.planes[0].type;
    const size_t words = size / sizeof (uint64_t);

    launch (executor, { "make noise", dim3 (words / THREADS + 1), THREADS }, make_noise,
        (uint64_t *) in, words, type.bits == 10 && type.shift == 0 ? 0x03ff03ff03ff03ff : ~0ull);
  } else {
    std::vector<uint8_t> frames (ring.inputs * ring.in_size, FLAT_VALUE);

    for (int i = 0; i < ring.inputs && row.content != Content::FLAT; i++) {
      const CuvImage frame = placed (ring.shape.in, frames.data () + i * ring.in_size);

      if (!paint_photograph (photograph, row.content == Content::MASK, i, row.in, &frame))
        fail (std::string ("expected a binary PPM file, not ") + photograph);
    }
    check (cudaMemcpy (in, frames.data (), frames.size (), cudaMemcpyDefault));
    for (size_t done = frames.size (); done < size; done *= 2)
      check (cudaMemcpy (in + done, in, std::min (done, size - done), cudaMemcpyDefault));
  }
  check (cudaDeviceSynchronize ());
}

void
Rig::run_ours (const Row &row, const Frames &frames)
{
  row.ours (executor, frames);
  cuv_scratch_rewind (executor, 0);
  if (const char *failure = cuv_executor_failure (executor))
    fail (row.name + ": " + failure);
}

NppCall
Rig::npp_call (const Frames &frames) const
{
  return { frames,
    { stream, 0, card.multiProcessorCount, card.maxThreadsPerMultiProcessor,
        card.maxThreadsPerBlock, card.sharedMemPerBlock, card.major, card.minor },
    { { spare }, { spare + SPARE_BYTES } } };
}
