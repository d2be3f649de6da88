/* kernel-bench JOB PHOTOGRAPH.ppm PATTERN WIDTHxHEIGHT...
 *
 * Takes the rows whose names match, and prints lines of JSON. The jobs are:
 *
 *   check    compares our results with the CPU path's, and NPP's with ours
 *   time     times our kernels, NPP and a plain copy
 *   profile  runs one frame of each row under a profiler that waits for cudaProfilerStart() */
#include "tests/bench/rig.cuh"

#include <algorithm>
#include <regex>

int
main (int argc, char **argv)
{
  const std::string job = argc > 4 ? argv[1] : "";
  std::vector<Row> rows;

  if (job != "check" && job != "time" && job != "profile")
    fail ("expected check, time or profile, a photograph, a pattern of names, and sizes");
  for (const auto group :
      { color_rows, grading_rows, scene_rows, tonemap_rows, filter_rows, morphology_rows, box_rows,
          linear_rows, denoise_rows, geometry_rows, batch_rows, deinterlace_rows, blend_rows,
          point_rows, packed_rows, measure_rows, quality_rows, object_rows, match_rows })
    for (const Row &row : group ())
      if (std::regex_search (row.name, std::regex (argv[3])))
        rows.push_back (row);

  Rig rig (argv[2]);
  if (job == "check")
    check_npp (rig, rows);
  else if (job == "time")
    time_machine (rig);
  for (int i = 4; i < argc; i++) {
    NppiSize size;

    if (sscanf (argv[i], "%dx%d", &size.width, &size.height) != 2)
      fail (std::string ("expected a size, not ") + argv[i]);
    (job == "check" ? check_rows : job == "time" ? time_rows : profile_rows) (rig, rows, size);
    /* A row with a size of its own runs once. */
    rows.erase (std::remove_if (
                    rows.begin (), rows.end (), [] (const Row &row) { return row.in_size.width; }),
        rows.end ());
  }
  return has_complained ();
}
