/* Whether what is timed gives the right result. */
#include "kernels/core/half.h"
#include "kernels/core/sample.h"
#include "tests/bench/rig.cuh"

#include <cstdio>
#include <future>
#include <list>
#include <thread>

namespace {

/* No size that is timed, so that rows with a state start afresh at each of those. */
constexpr NppiSize NPP_CHECK_SIZE = { 1440, 816 };

using Bytes = std::vector<uint8_t>;

Bytes
download (const void *data, size_t size)
{
  Bytes bytes (size);

  check (cudaDeviceSynchronize ());
  check (cudaMemcpy (bytes.data (), data, size, cudaMemcpyDefault));
  return bytes;
}

/* The output or the results of a row's first frame. A row may draw on its output, which starts out
 * as zeros. */
Bytes
our_result (Rig &rig, const Row &row, const Ring &ring)
{
  rig.fill (row, ring, ring.inputs * ring.in_size);
  check (cudaMemsetAsync (rig.out, 0, ring.out_size, rig.stream));
  rig.run_ours (row, ring.at (0, rig.in, rig.out));
  return row.out ? download (rig.out, ring.out_size) :
                   download (cuv_results (rig.executor, RESULT_BYTES), RESULT_BYTES);
}

double
sample_of (const CuvPlane &plane, const uint8_t *row, int i)
{
  row += i / plane.slots * plane.step;
  return plane.type.depth == CUV_F16 ?
      cuv_half_to_float (((const uint16_t *) row)[i % plane.slots]) :
      cuv_sample_get (plane.type, row, i % plane.slots);
}

/* Random bits are floats of every size, and NaN. */
bool
agree (double actual, double expected, bool real, double tolerance)
{
  return actual == expected || (std::isnan (actual) && std::isnan (expected)) ||
      fabs (actual - expected) <=
      std::max (tolerance, real ? 1e-5 * std::max (fabs (expected), 255.) : 1);
}

void
compare_with_cpu (const Row &row, const Ring &ring, Bytes input, const Bytes &actual)
{
  Bytes expected (ring.out_size);
  const Frames frames = ring.at (0, input.data (), expected.data ());
  CuvExecutor *cpu = cuv_executor_new_cpu ();

  row.ours (cpu, frames);
  if (!row.out) {
    const double got = row.figure (actual.data ()), want = row.figure (cuv_results (cpu, 1));

    if (!(fabs (got - want) <= std::max (1e-4 * fabs (want), row.tolerance)))
      complain (row.name + ": the GPU's result is " + std::to_string (got) + ", and the CPU's " +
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
          return complain (
              row.name + ": the GPU's result differs from the CPU's in row " + std::to_string (y));
    }
  }
}

/* The mean distance between our first plane and NPP's, as a share of our largest sample. It leaves
 * out the outer eighths, where the borders differ, and alpha, which some NPP calls do not write. */
double
distance_between (const CuvPlane &ours, const CuvPlane &npps)
{
  double sum = 0, count = 0, largest = 1;

  for (int y = ours.height / 8; y < ours.height * 7 / 8; y++) {
    for (int i = ours.width / 8 * ours.slots; i < ours.width * 7 / 8 * ours.slots; i++) {
      const double sample = sample_of (ours, cuv_plane_row (&ours, y), i);

      if (ours.channel[i % ours.slots] == CUV_ALPHA)
        continue;
      sum += fabs (sample - sample_of (npps, cuv_plane_row (&npps, y), i));
      largest = std::max (largest, fabs (sample));
      count++;
    }
  }
  return sum / count / largest;
}

double
distance_of_npp (Rig &rig, const Row &row, const Ring &ring, Bytes &our_bytes, const NppWay &way)
{
  const Frames frames = ring.at (0, rig.in, rig.out);
  const NppCall call = rig.npp_call (frames);

  check (cudaMemsetAsync (rig.out, 0, ring.out_size, rig.stream));
  check (cudaMemsetAsync (rig.spare, 0, 2 * SPARE_BYTES, rig.stream));
  if (const int status = way (call))
    complain (row.name + ": NPP returned " + std::to_string (status));
  if (!row.out)
    return fabs (row.npp_ratio (download (call.out, RESULT_BYTES).data (), our_bytes.data ()) - 1);

  CuvPlane npps = row.npp_output ? row.npp_output (call) : call.out_plane;
  Bytes npp_bytes = download (npps.data, npps.stride * npps.height);

  npps.data = npp_bytes.data ();
  return distance_between (ring.at (0, nullptr, our_bytes.data ()).out.planes[0], npps);
}

} // namespace

/* The CPU path's runs go side by side. */
void
check_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size)
{
  std::list<std::future<void>> checks;

  for (const Row &row : rows) {
    const Ring ring (row, size);
    Bytes actual = our_result (rig, row, ring);

    if (checks.size () >= std::thread::hardware_concurrency ())
      checks.pop_front ();
    checks.push_back (std::async (std::launch::async, compare_with_cpu, row, ring,
        download (rig.in, ring.inputs * ring.in_size), std::move (actual)));
  }
}

/* On noise, a shift of half a pixel would look like another operation. */
void
check_npp (Rig &rig, const std::vector<Row> &rows)
{
  for (Row row : rows) {
    if (row.npp.empty ())
      continue;
    if (row.content == Content::NOISE)
      row.content = Content::PHOTOGRAPH;

    const Ring ring (row, NPP_CHECK_SIZE);
    Bytes ours = our_result (rig, row, ring);
    double distance = 0;

    for (const NppWay &way : row.npp)
      if (const double its = distance_of_npp (rig, row, ring, ours, way); !(its <= distance))
        distance = std::isfinite (its) ? its : 1;
    printf ("{\"name\": \"%s\", \"distance\": %.5f}\n", row.name.c_str (), distance);
  }
}
