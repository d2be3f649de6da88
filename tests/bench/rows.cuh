/* What the benchmark times. */
#pragma once

#include "kernels/core/executor.h"

#include <functional>
#include <npp.h>
#include <string>
#include <vector>

struct Frames {
  CuvImage in, out;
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

struct Row {
  std::string name;
  const char *in, *out;
  std::function<void (CuvExecutor *, const Frames &)> ours;
  std::vector<NppWay> npp; /* the fastest counts */
};

std::vector<Row> kernel_rows ();

/* The demo's launch line, from NV12 to RGBA. */
int npp_main_line (const NppCall &call);
