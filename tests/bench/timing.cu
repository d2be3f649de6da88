/* A figure is the median of batches of launches between two events, in microseconds. */
#include "kernels/core/launch.cuh"
#include "tests/bench/rig.cuh"

#include <algorithm>
#include <cstdio>
#include <cuda_profiler_api.h>

namespace {

constexpr int BATCHES = 7, MOST_LAUNCHES = 200, THREADS = 256;
constexpr float BATCH_MICROSECONDS = 4000;

/* Wider frames, and odd ones, only show how our own time scales. */
constexpr int LARGEST_FOR_NPP = 3840;

__global__ void
copy_words (const uint4 *from, uint4 *to, size_t count)
{
  await_earlier_kernels ();

  if (const size_t i = blockIdx.x * (size_t) blockDim.x + threadIdx.x; i < count)
    to[i] = from[i];
}

size_t
sample_bytes (const CuvImage &image)
{
  size_t bytes = 0;

  for (const CuvPlane *plane = image.planes; plane < image.planes + image.n_planes; plane++)
    bytes += (size_t) plane->width * cuv_plane_pixel_bytes (plane) * plane->height;
  return bytes;
}

/* The first two batches warm up, and size the rest. Very slow work needs fewer. */
float
microseconds (const Rig &rig, const std::function<void (int)> &run)
{
  std::vector<float> batches;
  cudaEvent_t start, stop;

  check (cudaEventCreate (&start));
  check (cudaEventCreate (&stop));
  for (int batch = -2, count = BATCHES, launches = 2, turn = 0; batch < count; batch++) {
    float milliseconds;

    check (cudaEventRecord (start, rig.stream));
    for (int i = 0; i < launches; i++)
      run (turn++);
    check (cudaEventRecord (stop, rig.stream));
    check (cudaEventSynchronize (stop));
    check (cudaEventElapsedTime (&milliseconds, start, stop));

    const float each = 1000 * milliseconds / launches;
    if (batch >= 0) {
      batches.push_back (each);
      continue;
    }
    launches = std::clamp ((int) (BATCH_MICROSECONDS / each), 1, MOST_LAUNCHES);
    count = each > BATCHES * BATCH_MICROSECONDS ? 1 : BATCHES;
  }
  check (cudaEventDestroy (start));
  check (cudaEventDestroy (stop));
  std::sort (batches.begin (), batches.end ());
  return batches[batches.size () / 2];
}

float
time_npp (const Rig &rig, const Row &row, const Ring &ring)
{
  float fastest = INFINITY;

  for (const NppWay &way : row.npp) {
    int status = 0;

    fastest = std::min (fastest, microseconds (rig, [&] (int turn) {
      status |= way (rig.npp_call (ring.at (turn, rig.in, rig.out)));
    }));
    if (status)
      complain (row.name + ": NPP returned " + std::to_string (status));
  }
  return fastest;
}

float
time_copy (const Rig &rig, const Row &row, const Ring &ring, NppiSize size)
{
  const size_t bytes = row.inputs * sample_bytes (ring.shape.in) +
      (size_t) row.map_bytes * size.width * size.height +
      (row.out ? sample_bytes (ring.shape.out) : 0);
  const size_t words = bytes / 2 / sizeof (uint4);

  return microseconds (rig, [&] (int turn) {
    const size_t at = turn % (ARENA / sizeof (uint4) / words) * words;

    launch (rig.executor, { "copy", dim3 ((words + THREADS - 1) / THREADS), THREADS }, copy_words,
        (uint4 *) rig.in + at, (uint4 *) rig.out + at, words);
  });
}

} // namespace

void
time_machine (Rig &rig)
{
  const Row line = { "The main line", "NV12", "RGBA", nullptr, { npp_main_line () } };
  const Ring ring (line, { 3840, 2160 });
  const NppLibraryVersion *npp = nppGetLibVersion ();
  int architecture;
  void *pinned;

  rig.fill (line, ring, ARENA);
  check (cuv_kernel_architecture (&architecture));
  check (cudaMallocHost (&pinned, ring.out_size));
  const float download = microseconds (rig, [&] (int) {
    check (cudaMemcpyAsync (pinned, rig.out, ring.out_size, cudaMemcpyDeviceToHost, rig.stream));
  });
  const float bare_launch = microseconds (rig, [&] (int) {
    copy_words<<<1, WARP, 0, rig.stream>>> (nullptr, nullptr, 0);
    check (cudaGetLastError ());
  });
  check (cudaFreeHost (pinned));
  printf ("{\"card\": \"%s\", \"architecture\": %d, \"npp\": \"%d.%d.%d\", \"download\": %.1f, "
          "\"npp_main_line\": %.1f, \"launch\": %.2f}\n",
      rig.card.name, architecture, npp->major, npp->minor, npp->build, download,
      time_npp (rig, line, ring), bare_launch);
}

/* "ordinary" is our time without programmatic launch. */
void
time_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size)
{
  const bool starts_early = rig.executor->starts_early;

  for (const Row &row : rows) {
    const Ring ring (row, size);
    auto time_ours = [&] (bool early) {
      rig.executor->starts_early = early;
      return microseconds (
          rig, [&] (int turn) { rig.run_ours (row, ring.at (turn, rig.in, rig.out)); });
    };

    rig.fill (row, ring, ARENA);

    const float ordinary = time_ours (false), ours = starts_early ? time_ours (true) : ordinary;
    const bool has_npp = !row.npp.empty () && size.width <= LARGEST_FOR_NPP && size.width % 2 == 0;
    const float copy = time_copy (rig, row, ring, size),
                npp = has_npp ? time_npp (rig, row, ring) : 0;
    printf ("{\"name\": \"%s\", \"size\": \"%dx%d\", \"ours\": %.2f, \"ordinary\": %.2f, "
            "\"copy\": %.2f, \"npp\": %s}\n",
        row.name.c_str (), size.width, size.height, ours, ordinary, copy,
        has_npp ? std::to_string (npp).c_str () : "null");
    fflush (stdout);
  }
}

/* A profiler sees the launches of each row's third frame. */
void
profile_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size)
{
  static int launches;

  rig.executor->listen = [] (void *, CuvNote note, const char *) {
    launches += note == CUV_NOTE_LAUNCH;
  };
  for (const Row &row : rows) {
    const Ring ring (row, size);
    const Frames frames = ring.at (0, rig.in, rig.out);

    rig.fill (row, ring, ring.inputs * ring.in_size);
    rig.run_ours (row, frames);
    rig.run_ours (row, frames);
    launches = 0;
    check (cudaProfilerStart ());
    rig.run_ours (row, frames);
    check (cudaProfilerStop ());
    printf ("{\"name\": \"%s\", \"launches\": %d}\n", row.name.c_str (), launches);
  }
}
