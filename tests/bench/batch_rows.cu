#include "kernels/detect/batch.h"
#include "tests/bench/rows.cuh"

#include <random>

namespace {

constexpr int WIDTH = 1920, HEIGHT = 1080;

struct Box {
  double x, y, width, height;
};

/* Boxes of 40 to 500 pixels a side, anywhere in the frame. */
std::vector<Box>
random_boxes (int count)
{
  std::mt19937 random (1);
  auto between = [&] (double low, double high) { return low + (high - low) * random () / 0x1p32; };
  std::vector<Box> boxes (count);

  for (Box &box : boxes) {
    box.width = between (40, 500);
    box.height = between (40, 500);
    box.x = between (0, WIDTH - box.width);
    box.y = between (0, HEIGHT - box.height);
  }
  return boxes;
}

/* The input is @n_frames of 1080p, one above the other. Each gives an item for each of @boxes, with
 * a @bar above and below. The output is as many items, likewise. */
Row
batch_of (const std::string &name, const char *format, int n_frames, const std::vector<Box> &boxes,
    int side, int bar, CuvMethod method = CUV_METHOD_BILINEAR)
{
  const CuvBatchParams params = { side, side, CUV_F16, CUV_ORDER_RGB, true, method, true,
    { 1 / 255.f, 1 / 255.f, 1 / 255.f }, {}, { 114, 114, 114 } };
  const int count = n_frames * boxes.size ();
  Row row = { "Tensor, " + name + " to " + std::to_string (side) + "x" + std::to_string (side) +
        " f16",
    format, "f16x3p", [=] (CuvExecutor *executor, const Frames &f) {
      std::vector<CuvBatchFrame> frames (n_frames, { f.in, f.in.n_planes > 1 ? BT709 : RGB });
      std::vector<CuvBatchItem> items;

      for (int n = 0; n < n_frames; n++) {
        cuv_image_crop (&frames[n].image, { 0, n * HEIGHT, WIDTH, HEIGHT });
        for (const Box &box : boxes) {
          const double down = box.height / (side - 2 * bar);

          items.push_back ({ &frames[n], { box.width / side, box.x, 0, side },
              { down, box.y - bar * down, bar, side - bar } });
        }
      }
      cuv_batch_fill (executor, &params, items.data (), count, 0, f.out.planes[0].data);
    } };

  row.in_size = { WIDTH, n_frames * HEIGHT };
  row.out_size = [=] (NppiSize) { return NppiSize{ side, count * side }; };
  row.tolerance = 1.0 / 255;
  return row;
}

} // namespace

std::vector<Row>
batch_rows ()
{
  const std::vector<Box> whole = { { 0, 0, WIDTH, HEIGHT } };
  const std::vector<Box> centre = { { 487.5, 67.5, 945, 945 } };

  return {
    batch_of ("1080p NV12", "NV12", 1, whole, 640, 140),
    batch_of ("64 crops of 1080p NV12", "NV12", 1, random_boxes (64), 224, 0),
    batch_of ("16 frames of 1080p NV12", "NV12", 16, whole, 640, 140),
    batch_of ("bicubic centre of 1080p NV12", "NV12", 1, centre, 224, 0, CUV_METHOD_BICUBIC),
    batch_of ("1080p I420", "I420", 1, whole, 640, 140),
    batch_of ("1080p RGB", "RGB", 1, whole, 640, 140),
    batch_of ("1080p P010", "P010_10LE", 1, whole, 640, 140),
  };
}
