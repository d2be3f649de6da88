/* What the benchmark times. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"
#include "tests/bench/npp.cuh"

#include <string>

/* What a row's inputs hold. The mask is the photograph's threshold at 127. */
enum class Content { NOISE, FLAT, PHOTOGRAPH, MASK };

struct Row {
  std::string name;
  const char *in, *out; /* a measure has no output */
  std::function<void (CuvExecutor *, const Frames &)> ours;
  std::vector<NppWay> npp; /* the fastest counts */
  int inputs = 1;
  Content content = Content::NOISE;

  /* For a measure: a number from cuv_results() that the backends must agree on, and a number that
   * NPP leaves at the start of the output over ours for the same. */
  std::function<double (const void *results)> figure;
  std::function<double (const void *npps, const void *results)> npp_ratio;

  std::function<CuvPlane (const NppCall &)> npp_output; /* if it is not where ours is */
  std::function<NppiSize (NppiSize in)> out_size;       /* if it is not the input's */
  int map_bytes = 0;     /* also read for each pixel, which the copy counts */
  NppiSize in_size = {}; /* for a row that has one size of its own, whatever size is asked for */
  double tolerance = 0;  /* between the backends, if it is not the usual one */
};

constexpr size_t RESULT_BYTES = 4096;
constexpr CuvColorModel GRAY = { CUV_FAMILY_GRAY }, RGB = { CUV_FAMILY_RGB },
                        BT709 = { CUV_FAMILY_YUV, true, 0.2126, 0.0722 };

/* A format as a row's name has it. */
inline std::string
label (const std::string &format)
{
  return format == "P010_10LE" ? "P010" :
      format == "GRAY16_LE"    ? "GRAY16" :
      format == "RGBA64_LE"    ? "RGBA64" :
      format == "f32x1"        ? "f32" :
                                 format;
}

inline std::string
square (int side)
{
  return std::to_string (side) + "x" + std::to_string (side);
}

/* Random bits would be floats of every size, which leave no range to be accurate in. */
inline Content
content_for (const std::string &format)
{
  return format == "f32x1" ? Content::PHOTOGRAPH : Content::NOISE;
}

std::vector<Row> batch_rows ();
std::vector<Row> blend_rows ();
std::vector<Row> box_rows ();
std::vector<Row> color_rows ();
std::vector<Row> deinterlace_rows ();
std::vector<Row> denoise_rows ();
std::vector<Row> filter_rows ();
std::vector<Row> geometry_rows ();
std::vector<Row> grading_rows ();
std::vector<Row> linear_rows ();
std::vector<Row> match_rows ();
std::vector<Row> measure_rows ();
std::vector<Row> morphology_rows ();
std::vector<Row> object_rows ();
std::vector<Row> packed_rows ();
std::vector<Row> point_rows ();
std::vector<Row> quality_rows ();
std::vector<Row> scene_rows ();
std::vector<Row> tonemap_rows ();

/* The demo's launch line, from NV12 to RGBA. */
NppWay npp_main_line ();
