/* Times each row on our kernels, on NPP and as a plain copy, and prints a line of JSON for each.
 *
 *   kernel-bench PHOTOGRAPH.ppm PATTERN WIDTHxHEIGHT...
 *
 * Frames are random, unless a row asks for the photograph. They rotate through arenas many times
 * the size of the L2 cache. A figure is the median of batches of launches between two events, in
 * microseconds. */
#include "kernels/core/half.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"
#include "tests/bench/photograph.h"
#include "tests/bench/rows.cuh"
#include "tests/bench/shapes.h"

#include <algorithm>
#include <cstdio>
#include <future>
#include <list>
#include <random>
#include <regex>
#include <thread>

namespace {

constexpr size_t ARENA = 1280u << 20, LARGEST_FRAME = 400u << 20;
constexpr int BATCHES = 7, MOST_LAUNCHES = 200, TAPS = 64, FLAT_VALUE = 77;
constexpr float BATCH_MICROSECONDS = 4000;

std::vector<Row> (*const GROUPS[]) () = {
  color_rows,
  grading_rows,
  scene_rows,
  tonemap_rows,
  filter_rows,
  box_rows,
  linear_rows,
  denoise_rows,
  geometry_rows,
  resample_rows,
  batch_rows,
  deinterlace_rows,
  blend_rows,
  point_rows,
  measure_rows,
  quality_rows,
  object_rows,
  match_rows,
};

[[noreturn]] void
fail (const std::string &problem)
{
  fprintf (stderr, "kernel-bench: %s\n", problem.c_str ());
  exit (1);
}

void
check (cudaError_t status)
{
  if (status != cudaSuccess)
    fail (cudaGetErrorString (status));
}

__global__ void
copy_words (const uint4 *from, uint4 *to, size_t count)
{
  await_earlier_kernels ();

  if (const size_t i = blockIdx.x * (size_t) blockDim.x + threadIdx.x; i < count)
    to[i] = from[i];
}

CuvImage
placed (CuvImage image, uint8_t *data)
{
  for (int p = 0; p < image.n_planes; p++)
    image.planes[p].data = data + (uintptr_t) image.planes[p].data;
  return image;
}

size_t
sample_bytes (const CuvImage &image)
{
  size_t bytes = 0;

  for (int p = 0; p < image.n_planes; p++)
    bytes += (size_t) cuv_plane_row_bytes (&image.planes[p]) * image.planes[p].height;
  return bytes;
}

double
sample_of (const CuvPlane &plane, const uint8_t *row, int i)
{
  return plane.type.depth == CUV_F16 ? cuv_half_to_float (((const uint16_t *) row)[i]) :
                                       cuv_sample_get (plane.type, row, i);
}

/* Random bits are floats of every size, and NaN. */
bool
agree (double actual, double expected, bool real, double tolerance)
{
  return actual == expected || (std::isnan (actual) && std::isnan (expected)) ||
      fabs (actual - expected) <=
      std::max (tolerance, real ? 1e-5 * std::max (fabs (expected), 255.) : 1);
}

/* A row's frames at one size. */
struct Ring {
  size_t in_size, out_size;
  Frames shape;
  int inputs;

  Ring (const char *in, const char *out, NppiSize size, NppiSize result, int inputs = 1)
      : shape{ pooled_shape (in, size.width, size.height, &in_size),
          pooled_shape (out ? out : in, result.width, result.height, &out_size) },
        inputs (inputs)
  {
    if (std::max (in_size, out_size) > LARGEST_FRAME)
      fail ("the frame is too large");
  }

  Ring (const Row &row, NppiSize size)
      : Ring (row.in, row.out, row.in_size.width ? row.in_size : size,
            row.out_size ? row.out_size (size) : size, row.inputs)
  {
  }

  /* Whether random bits would make samples that are too large for the format. */
  bool has_ten_low_bits () const
  {
    const CuvSampleType type = shape.in.planes[0].type;

    return type.bits == 10 && type.shift == 0;
  }

  Frames at (int turn, uint8_t *in, uint8_t *out) const
  {
    auto input = [&] (int index) {
      return placed (shape.in, in + index % (ARENA / in_size) * in_size);
    };

    return { input (inputs * turn), placed (shape.out, out + turn % (ARENA / out_size) * out_size),
      input (inputs * turn + inputs - 1) };
  }
};

class Bench {
public:
  explicit Bench (const char *photograph)
      : photograph (photograph), noise (2 * LARGEST_FRAME), ten_bit_noise (noise.size ())
  {
    const std::vector<float> taps (TAPS, 1.f / TAPS);
    std::mt19937 random (1);

    check (cudaGetDeviceProperties (&card, 0));
    check (cudaStreamCreate (&stream));
    check (cudaEventCreate (&start));
    check (cudaEventCreate (&stop));
    executor = cuv_executor_new_gpu (stream);
    for (uint8_t **arena : { &in, &ten_bits, &pictures, &out, &spare })
      check (cudaMalloc (arena, ARENA));
    std::generate (
        (uint32_t *) noise.data (), (uint32_t *) (noise.data () + noise.size ()), random);
    for (size_t i = 0; i < noise.size (); i++)
      ten_bit_noise[i] = noise[i] & (i % 2 ? 3 : 255);
    for (size_t at = 0; at < ARENA; at += noise.size ()) {
      const size_t size = std::min (noise.size (), ARENA - at);

      check (cudaMemcpy (in + at, noise.data (), size, cudaMemcpyHostToDevice));
      check (cudaMemcpy (ten_bits + at, ten_bit_noise.data (), size, cudaMemcpyHostToDevice));
    }
    check (cudaMemcpy (
        spare + 2 * LARGEST_FRAME, taps.data (), sizeof (float) * TAPS, cudaMemcpyHostToDevice));
  }

  void print_machine ()
  {
    const Ring ring ("NV12", "RGBA", { 3840, 2160 }, { 3840, 2160 });
    const Frames frames = ring.at (0, in, out);
    const NppLibraryVersion *npp = nppGetLibVersion ();
    void *pinned;

    check (cudaMallocHost (&pinned, ring.out_size));
    const float download = microseconds ([&] (int) {
      check (cudaMemcpyAsync (pinned, out, ring.out_size, cudaMemcpyDeviceToHost, stream));
    });
    const float main_line = microseconds ([&] (int) { run_npp (npp_main_line, frames); });
    const float bare_launch = microseconds ([&] (int) {
      copy_words<<<1, 32, 0, stream>>> (nullptr, nullptr, 0);
      check (cudaGetLastError ());
    });
    check (cudaFreeHost (pinned));
    printf (
        "{\"card\": \"%s\", \"npp\": \"%d.%d.%d\", \"download\": %.1f, \"npp_main_line\": %.1f, "
        "\"launch\": %.2f}\n",
        card.name, npp->major, npp->minor, npp->build, download, main_line, bare_launch);
  }

  /* Compares each row's result with the CPU path's, which run side by side. */
  void verify (const std::vector<Row> &rows, NppiSize size)
  {
    std::list<std::future<void>> checks;

    /* It must not grow, and so lose a result, when it is read. */
    cuv_results (executor, RESULT_BYTES);
    for (const Row &row : rows) {
      const Ring ring (row, size);
      std::vector<uint8_t> actual (row.out ? ring.out_size : RESULT_BYTES);

      if (checks.size () >= std::thread::hardware_concurrency ())
        checks.pop_front ();
      /* A row may draw on its output, which on the CPU starts out as zeros. */
      check (cudaMemsetAsync (out, 0, ring.out_size, stream));
      run_ours (row, ring.at (0, fill_arena (row, ring), out));
      check (cudaStreamSynchronize (stream));
      check (cudaMemcpy (actual.data (), row.out ? out : cuv_results (executor, RESULT_BYTES),
          actual.size (), cudaMemcpyDefault));
      checks.push_back (
          std::async (std::launch::async, &Bench::compare, this, row, ring, std::move (actual)));
    }
  }

  void print_row (const Row &row, NppiSize size)
  {
    const Ring ring (row, size);
    const size_t words = (row.inputs * sample_bytes (ring.shape.in) +
                             (size_t) row.map_bytes * size.width * size.height +
                             (row.out ? sample_bytes (ring.shape.out) : 0)) /
        2 / sizeof (uint4);
    uint8_t *input = fill_arena (row, ring);
    const float ours =
        microseconds ([&] (int turn) { run_ours (row, ring.at (turn, input, out)); });
    const float copy = microseconds ([&] (int turn) {
      const size_t at = turn % (ARENA / sizeof (uint4) / words) * words;

      launch (executor, { "copy", dim3 ((words + 255) / 256), 256 }, copy_words, (uint4 *) in + at,
          (uint4 *) out + at, words);
    });
    float npp = INFINITY;

    for (const NppWay &way : row.npp)
      npp = std::min (
          npp, microseconds ([&] (int turn) { run_npp (way, ring.at (turn, input, out)); }));
    printf (
        "{\"name\": \"%s\", \"size\": \"%dx%d\", \"ours\": %.2f, \"copy\": %.2f, \"npp\": %s}\n",
        row.name.c_str (), size.width, size.height, ours, copy,
        row.npp.empty () ? "null" : std::to_string (npp).c_str ());
    fflush (stdout);
  }

private:
  /* The inputs of one call, for a row whose content is not noise. */
  std::vector<uint8_t> paint (const Row &row, const Ring &ring) const
  {
    std::vector<uint8_t> frames (ring.inputs * ring.in_size, FLAT_VALUE);

    for (int i = 0; i < ring.inputs && row.content != Content::FLAT; i++) {
      const CuvImage frame = placed (ring.shape.in, frames.data () + i * ring.in_size);

      if (!paint_photograph (photograph, row.content == Content::MASK, i, row.in, &frame))
        fail (std::string ("expected a binary PPM file, not ") + photograph);
    }
    return frames;
  }

  /* Returns GPU memory that is full of the row's inputs. */
  uint8_t *fill_arena (const Row &row, const Ring &ring)
  {
    if (row.content == Content::NOISE)
      return ring.has_ten_low_bits () ? ten_bits : in;

    const std::vector<uint8_t> frames = paint (row, ring);
    check (cudaMemcpy (pictures, frames.data (), frames.size (), cudaMemcpyHostToDevice));
    for (size_t done = frames.size (); done < ARENA; done *= 2)
      check (cudaMemcpy (
          pictures + done, pictures, std::min (done, ARENA - done), cudaMemcpyDeviceToDevice));
    check (cudaDeviceSynchronize ());
    return pictures;
  }

  void run_ours (const Row &row, const Frames &frames)
  {
    row.ours (executor, frames);
    cuv_scratch_rewind (executor, 0);
    if (const char *failure = cuv_executor_failure (executor))
      fail (row.name + ": " + failure);
  }

  void run_npp (const NppWay &way, const Frames &frames)
  {
    const NppStreamContext context = { stream, 0, card.multiProcessorCount,
      card.maxThreadsPerMultiProcessor, card.maxThreadsPerBlock, card.sharedMemPerBlock, card.major,
      card.minor };

    if (const int status = way ({ frames, context, { spare, spare + LARGEST_FRAME },
            (Npp32f *) (spare + 2 * LARGEST_FRAME) }))
      fail ("NPP returned " + std::to_string (status));
  }

  void compare (const Row &row, const Ring &ring, std::vector<uint8_t> actual)
  {
    std::vector<uint8_t> expected (ring.out_size);
    const bool is_noise = row.content == Content::NOISE;
    std::vector<uint8_t> painted = is_noise ? std::vector<uint8_t> () : paint (row, ring);
    const Frames frames = ring.at (0,
        (!is_noise                       ? painted :
                ring.has_ten_low_bits () ? ten_bit_noise :
                                           noise)
            .data (),
        expected.data ());
    CuvExecutor *cpu = cuv_executor_new_cpu ();

    row.ours (cpu, frames);
    if (!row.out) {
      const double got = row.figure (actual.data ()), want = row.figure (cuv_results (cpu, 1));

      if (!(fabs (got - want) <= std::max (1e-4 * fabs (want), row.tolerance)))
        fail (row.name + ": the GPU's result is " + std::to_string (got) + ", and the CPU's " +
            std::to_string (want));
    }
    cuv_executor_free (cpu);
    for (int p = 0; row.out && p < frames.out.n_planes; p++) {
      const CuvPlane &plane = frames.out.planes[p];

      for (int y = 0; y < plane.height; y++) {
        const uint8_t *want = cuv_plane_row (&plane, y),
                      *got = actual.data () + (want - expected.data ());

        for (int i = 0; i < plane.width * plane.slots; i++)
          if (!agree (sample_of (plane, got, i), sample_of (plane, want, i),
                  cuv_depth_is_float (plane.type.depth), row.tolerance))
            fail (row.name + ": the GPU's result differs from the CPU's in row " +
                std::to_string (y));
      }
    }
  }

  /* The first two batches warm up, and size the rest. */
  float microseconds (const std::function<void (int)> &run)
  {
    std::vector<float> batches;

    for (int batch = -2, launches = 2, turn = 0; batch < BATCHES; batch++) {
      float milliseconds;

      check (cudaEventRecord (start, stream));
      for (int i = 0; i < launches; i++)
        run (turn++);
      check (cudaEventRecord (stop, stream));
      check (cudaEventSynchronize (stop));
      check (cudaEventElapsedTime (&milliseconds, start, stop));

      const float each = 1000 * milliseconds / launches;
      if (batch < 0)
        launches = std::clamp ((int) (BATCH_MICROSECONDS / each), 3, MOST_LAUNCHES);
      else
        batches.push_back (each);
    }
    std::sort (batches.begin (), batches.end ());
    return batches[BATCHES / 2];
  }

  const char *photograph;
  std::vector<uint8_t> noise, ten_bit_noise;
  cudaDeviceProp card;
  cudaStream_t stream;
  cudaEvent_t start, stop;
  CuvExecutor *executor;
  uint8_t *in, *ten_bits, *pictures, *out, *spare;
};

} // namespace

int
main (int argc, char **argv)
{
  if (argc < 4)
    fail ("expected a photograph, a pattern of names, and sizes such as 3840x2160");

  std::vector<Row> rows;
  for (const auto group : GROUPS)
    for (const Row &row : group ())
      if (std::regex_search (row.name, std::regex (argv[2])))
        rows.push_back (row);

  Bench bench (argv[1]);
  bench.print_machine ();
  for (int i = 3; i < argc; i++) {
    NppiSize size;

    if (sscanf (argv[i], "%dx%d", &size.width, &size.height) != 2)
      fail (std::string ("expected a size, not ") + argv[i]);
    bench.verify (rows, size);
    for (const Row &row : rows)
      bench.print_row (row, size);
    /* A row with a size of its own is timed once. */
    rows.erase (std::remove_if (
                    rows.begin (), rows.end (), [] (const Row &row) { return row.in_size.width; }),
        rows.end ());
  }
}
