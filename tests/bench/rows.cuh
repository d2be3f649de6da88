/* What the benchmark times. */
#pragma once

#include "kernels/core/executor.h"

#include <functional>
#include <npp.h>
#include <string>
#include <vector>

struct Frames {
  CuvImage in, out, second; /* the second input is laid out as the first */
};

/* The first planes of some Frames, in NPP's terms. */
struct NppCall {
  const Frames &frames;
  NppStreamContext context;
  Npp8u *spare[2];    /* each holds a frame of RGBA, at its pool's pitch */
  const Npp32f *taps; /* enough of them for any filter */
  Npp8u *in = frames.in.planes[0].data, *out = frames.out.planes[0].data;
  int in_step = frames.in.planes[0].stride, out_step = frames.out.planes[0].stride;
  NppiSize size = { frames.in.planes[0].width, frames.in.planes[0].height };
};

/* Returns the statuses of its calls, ORed. */
using NppWay = std::function<int (const NppCall &)>;

/* What a row's inputs hold. The mask is the photograph's threshold at 127. */
enum class Content { NOISE, FLAT, PHOTOGRAPH, MASK };

struct Row {
  std::string name;
  const char *in, *out; /* a measure has no output */
  std::function<void (CuvExecutor *, const Frames &)> ours;
  std::vector<NppWay> npp; /* the fastest counts */
  int inputs = 1;
  Content content = Content::NOISE;

  /* For a measure: a number from cuv_results() that the backends must agree on. */
  std::function<double (const void *results)> figure;

  std::function<NppiSize (NppiSize in)> out_size; /* if it is not the input's */
  int map_bytes = 0;     /* also read for each pixel, which the copy counts */
  NppiSize in_size = {}; /* for a row that has one size of its own, whatever size is asked for */
  double tolerance = 0;  /* between the backends, if it is not the usual one */
};

constexpr size_t RESULT_BYTES = 4096;

/* A format as a row's name has it. */
inline std::string
label (const std::string &format)
{
  return format == "P010_10LE" ? "P010" : format;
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
std::vector<Row> object_rows ();
std::vector<Row> point_rows ();
std::vector<Row> quality_rows ();
std::vector<Row> resample_rows ();
std::vector<Row> scene_rows ();
std::vector<Row> tonemap_rows ();

/* The demo's launch line, from NV12 to RGBA. */
int npp_main_line (const NppCall &call);
