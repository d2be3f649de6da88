/* Calling NPP on our frames. */
#pragma once

#include "kernels/core/image.h"

#include <cuda_runtime_api.h>
#include <functional>
#include <memory>
#include <npp.h>
#include <vector>

constexpr NppiPoint ORIGIN = { 0, 0 };
constexpr NppiBorderType EDGE = NPP_BORDER_REPLICATE;
constexpr size_t SPARE_BYTES = 400u << 20;

struct Frames {
  CuvImage in, out, second; /* the second input is laid out as the first */
};

/* GPU memory, as whichever type an NPP function takes. */
struct Samples {
  uint8_t *data;

  template <class T> operator T * () const { return (T *) data; }
};

/* The first planes of some Frames, in NPP's terms. */
struct NppCall {
  const Frames &frames;
  NppStreamContext context;
  Samples spare[2]; /* of SPARE_BYTES each, end to end */
  const CuvPlane &plane = frames.in.planes[0], &out_plane = frames.out.planes[0];
  Samples in = { plane.data }, second = { frames.second.planes[0].data }, out = { out_plane.data };
  int in_step = plane.stride, out_step = out_plane.stride;
  NppiSize size = { plane.width, plane.height }, out_size = { out_plane.width, out_plane.height };
  NppiRect all = { 0, 0, size.width, size.height },
           out_all = { 0, 0, out_size.width, out_size.height };

  /* The function that suits the plane: for one or four bytes, for a u16, or for an f32. Give
   * nullptr for one that NPP lacks. */
  template <class... Functions> auto choose (Functions... functions) const
  {
    const int wanted = plane.type.depth == CUV_F32 ? 3 :
        plane.type.depth == CUV_U16                ? 2 :
                                                     plane.slots == 4;

    return [=] (auto... arguments) {
      int status = NPP_NOT_IMPLEMENTED_ERROR, index = 0;
      auto offer = [&] (auto function) {
        if constexpr (!std::is_null_pointer_v<decltype (function)>)
          if (index == wanted)
            status = function (arguments..., context);
        index++;
      };

      (offer (functions), ...);
      return status;
    };
  }
};

/* The first three or all four arguments of NppCall::choose(). */
#define NPP_INTEGERS(name) name##_8u_C1R_Ctx, name##_8u_C4R_Ctx, name##_16u_C1R_Ctx
#define NPP_ALL_TYPES(name) NPP_INTEGERS (name), name##_32f_C1R_Ctx

/* Returns the statuses of its calls, ORed. */
using NppWay = std::function<int (const NppCall &)>;

/* Takes @way through all planes. NPP has no calls for pairs of U and V. Unless it can take each
 * pair @as_one_sample, it gets each half of their plane as a plane, and is spared the splitting and
 * merging. */
inline NppWay
on_each_plane (NppWay way, bool as_one_sample = false)
{
  return [=] (const NppCall &c) {
    int status = 0;

    for (int p = 0; p < c.frames.in.n_planes; p++) {
      const bool splits = c.frames.in.planes[p].slots == 2 && !as_one_sample;

      for (int half = 0; half <= splits; half++) {
        Frames part = c.frames;

        for (CuvImage *image : { &part.in, &part.out, &part.second }) {
          image->planes[0] = image->planes[p];
          image->planes[0].data += half * image->planes[p].stride / 2;
        }
        status |= way ({ part, c.context, { c.spare[0], c.spare[1] } });
      }
    }
    return status;
  };
}

/* Marks the bytes that are greater than @level. */
inline NppWay
npp_above (Npp8u level)
{
  return [=] (const NppCall &c) {
    return nppiCompareC_8u_C1R_Ctx (
        c.in, c.in_step, level, c.out, c.out_step, c.size, NPP_CMP_GREATER, c.context);
  };
}

/* Values that go to the GPU when they are first used. NPP reports a failure as a null pointer. */
template <class T> class Uploaded {
public:
  explicit Uploaded (std::vector<T> values) : shared (new Shared{ std::move (values) }) {}

  Samples get () const
  {
    const size_t size = shared->values.size () * sizeof (T);

    if (!shared->on_gpu &&
        (cudaMalloc (&shared->on_gpu, size) != cudaSuccess ||
            cudaMemcpy (shared->on_gpu, shared->values.data (), size, cudaMemcpyDefault) !=
                cudaSuccess))
      shared->on_gpu = nullptr;
    return Samples{ shared->on_gpu };
  }

private:
  struct Shared {
    std::vector<T> values;
    uint8_t *on_gpu;
  };
  std::shared_ptr<Shared> shared;
};

/* A row and then a column of @taps, from @in by way of @between. All have the output's layout. */
inline int
npp_separable (const NppCall &c, Samples in, Samples between, Samples taps, int count)
{
  const int status =
      c.choose (NPP_INTEGERS (nppiFilterRowBorder32f), nppiFilterRowBorder_32f_C1R_Ctx) (in,
          c.out_step, c.size, ORIGIN, between, c.out_step, c.size, taps, count, count / 2, EDGE);

  return status |
      c.choose (NPP_INTEGERS (nppiFilterColumnBorder32f), nppiFilterColumnBorder_32f_C1R_Ctx) (
          between, c.out_step, c.size, ORIGIN, c.out, c.out_step, c.size, taps, count, count / 2,
          EDGE);
}
