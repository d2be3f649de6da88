#include "kernels/color/equalize.h"
#include "kernels/segment/background.h"
#include "tests/bench/rows.cuh"

#include <memory>
#include <random>

namespace {

constexpr NppiSize HD = { 1920, 1080 };
constexpr CuvBackgroundParams BACKGROUND = { BT709, false, 500, 16, -1 };

/* The clip of a fixed camera. Its frames are several times the L2 cache. */
constexpr int CLIP_FRAMES = 96, WALKERS = 24, WALKER_WIDTH = 64, WALKER_HEIGHT = 192;
constexpr float SENSOR_NOISE = 2; /* the standard deviation of each sample */

Row
equalize (const std::string &name, const char *format, bool global)
{
  Row row = { name, format, format, [=] (CuvExecutor *executor, const Frames &f) {
               const CuvEqualizeParams params = { global, 8, 2 };

               cuv_equalize (executor, &params, &f.in, &f.out);
             } };

  row.content = Content::PHOTOGRAPH;
  return row;
}

size_t
frame_bytes (const CuvImage &nv12)
{
  return nv12.planes[0].stride * (nv12.planes[0].height + nv12.planes[1].height);
}

/* Films a @still of NV12, whose chroma follows its luma at one stride. Patches of it walk across
 * the frame and cover a seventh of it, and each frame has noise of its own. */
std::vector<uint8_t>
film (const std::vector<uint8_t> &still, int stride)
{
  std::vector<uint8_t> clip (CLIP_FRAMES * still.size ());
  std::vector<int8_t> noise (2 * still.size ());
  std::normal_distribution<float> normal (0, SENSOR_NOISE);
  std::mt19937 random (1);

  for (int8_t &each : noise)
    each = (int8_t) lrintf (normal (random));
  for (int n = 0; n < CLIP_FRAMES; n++) {
    uint8_t *frame = &clip[n * still.size ()];
    const int8_t *grain = &noise[random () % still.size ()];

    std::copy (still.begin (), still.end (), frame);
    for (int i = 0; i < WALKERS; i++) {
      const int across = HD.width - WALKER_WIDTH, down = HD.height - WALKER_HEIGHT;
      const int from_x = i * 302 % across, from_y = i * 214 % down,
                x = (i * 634 + n * (4 + i % 4 * 2)) % across, y = down * i / WALKERS & ~1;

      for (int row = 0; row < WALKER_HEIGHT; row++) {
        std::copy_n (
            &still[(from_y + row) * stride + from_x], WALKER_WIDTH, &frame[(y + row) * stride + x]);
        std::copy_n (&still[(HD.height + (from_y + row) / 2) * stride + from_x], WALKER_WIDTH,
            &frame[(HD.height + (y + row) / 2) * stride + x]);
      }
    }
    for (size_t i = 0; i < still.size (); i++)
      frame[i] = (uint8_t) cuv_clamp (frame[i] + grain[i], 0, UINT8_MAX);
  }
  return clip;
}

/* Plays a clip in a loop to a model. */
struct Camera {
  CuvBlock clip;
  CuvBackground model;

  void load (CuvExecutor *executor, const CuvImage &in)
  {
    std::vector<uint8_t> still (frame_bytes (in));

    cuv_check (executor,
        cudaMemcpy (still.data (), in.planes[0].data, still.size (), cudaMemcpyDefault),
        "read the photograph");

    const std::vector<uint8_t> frames = film (still, in.planes[0].stride);
    if (cuv_block_reserve (executor, &clip, frames.size ()) && cuv_executor_wait (executor))
      cuv_check (executor,
          cudaMemcpy (clip.data, frames.data (), frames.size (), cudaMemcpyDefault),
          "load the clip");
    cuv_check (executor, cudaDeviceSynchronize (), "load the clip");
  }

  void play (CuvExecutor *executor, const Frames &f, int frames)
  {
    CuvImage in = f.in;

    for (int i = 0; i < frames && clip.data; i++) {
      in.planes[0].data = (uint8_t *) clip.data + model.frames % CLIP_FRAMES * frame_bytes (in);
      in.planes[1].data = cuv_plane_row (in.planes, HD.height);
      cuv_background_subtract (executor, &BACKGROUND, &model, &in, f.out.planes);
    }
  }
};

/* The first call plays the clip once, and its last mask is checked. The second, which only warms
 * up, takes the model to its steady state. Each later one is a frame. */
void
watch (CuvExecutor *executor, const Frames &f, Camera *camera)
{
  if (camera->model.frames == 0) {
    camera->load (executor, f.in);
    camera->play (executor, f, CLIP_FRAMES);
  } else {
    camera->play (executor, f, camera->model.frames == CLIP_FRAMES ? 2 * BACKGROUND.history : 1);
  }
}

/* In noise, which is the worst case, every pixel has all its modes and fits none. */
Row
background (const std::string &name, Content content)
{
  Row row = { name, "NV12", "GRAY8",
    [=, on_gpu = std::make_shared<Camera> ()] (CuvExecutor *executor, const Frames &f) {
      Camera on_cpu = {}, *camera = executor->on_gpu ? on_gpu.get () : &on_cpu;

      if (content == Content::NOISE)
        cuv_background_subtract (executor, &BACKGROUND, &camera->model, &f.in, f.out.planes);
      else
        watch (executor, f, camera);
      cuv_blocks_clear (executor, &on_cpu.clip, 1);
      cuv_background_clear (executor, &on_cpu.model);
    } };

  row.content = content;
  row.in_size = HD;
  row.out_size = [] (NppiSize) { return HD; };
  return row;
}

} // namespace

std::vector<Row>
scene_rows ()
{
  return {
    equalize ("CLAHE GRAY8", "GRAY8", false),
    equalize ("CLAHE RGBA", "RGBA", false),
    equalize ("CLAHE GRAY16", "GRAY16_LE", false),
    equalize ("Equalise GRAY8", "GRAY8", true),
    background ("Background, 1080p NV12", Content::PHOTOGRAPH),
    background ("Background, 1080p NV12 of pure noise", Content::NOISE),
  };
}
