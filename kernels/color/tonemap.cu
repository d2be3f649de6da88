/* Tone mapping between any layouts and depths. A thread makes one sample of the output's chroma and
 * the pixels that belong to it. It looks up the types as it goes, so instructions bound it.
 * tonemap_yuv.cu has the tuned path. */
#include "kernels/color/tonemap_pixel.h"
#include "kernels/core/each.cuh"
#include "kernels/core/sample.h"

namespace {

struct Job {
  CuvToneMap map;
  CuvPlane channels[4]; /* of src, with no data for those that it lacks */
  CuvPlane planes[4];   /* of dst */
  int n_planes;
  CuvGrid grid_x, grid_y; /* of dst's chroma */
};

__device__ float
sample_at (const CuvPlane &channel, int x, int y)
{
  return load_sample<float> (channel.type, cuv_plane_row (&channel, y) + x * channel.step, 0);
}

/* What @channel is at a pixel. */
__device__ float
read_channel (const CuvPlane &channel, int x, int y, bool nearest)
{
  if (!channel.data)
    return 0;
  if (channel.grid_x == CUV_GRID_FULL)
    return sample_at (channel, x, y);

  const int near_x = x / 2, far_x = cuv_clamp (near_x + (x % 2 ? 1 : -1), 0, channel.width - 1);
  const int near_y = y / cuv_grid_span (channel.grid_y),
            far_y = cuv_clamp (near_y + (y % 2 ? 1 : -1), 0, channel.height - 1);
  const float across = cuv_upsample_quarters (channel.grid_x, x % 2, nearest) / 4.f,
              down = cuv_upsample_quarters (channel.grid_y, y % 2, nearest) / 4.f;
  auto along = [&] (int row) {
    return (1 - across) * sample_at (channel, near_x, row) +
        across * sample_at (channel, far_x, row);
  };

  return (1 - down) * along (near_y) + down * along (far_y);
}

/* Writes a sample of the planes that are @subsampled, or of the others. */
__device__ void
write_planes (const Job &job, bool subsampled, int x, int y, CuvColor code, float alpha)
{
  const float dither = job.map.tables->dither[y % CUV_DITHER_SIDE][x % CUV_DITHER_SIDE];

  for (int p = 0; p < job.n_planes; p++) {
    const CuvPlane &plane = job.planes[p];

    for (int slot = 0; (plane.grid_x != CUV_GRID_FULL) == subsampled && slot < plane.slots;
         slot++) {
      const int c = cuv_color_row (&plane, slot);
      const float color = c == 0 ? code.c[0] : c == 1 ? code.c[1] : code.c[2];

      store_sample (plane.type, cuv_plane_row (&plane, y), x * plane.slots + slot,
          c == CUV_ALPHA ? alpha : color + dither);
    }
  }
}

__device__ void
map_site (const Job *job, int site_x, int site_y)
{
  const CuvToneMap *map = &job->map;
  const int width = job->planes[0].width, height = job->planes[0].height;
  CuvColor sum = {};

#pragma unroll 1
  for (int j = -1; j <= 1; j++) {
#pragma unroll 1
    for (int i = -1; i <= 1; i++) {
      const float share = cuv_tone_share (job->grid_x, i) * cuv_tone_share (job->grid_y, j);
      const int x = site_x * cuv_grid_span (job->grid_x) + i,
                y = site_y * cuv_grid_span (job->grid_y) + j;
      auto read = [&] (int c) {
        return read_channel (job->channels[c], cuv_clamp (x, 0, width - 1),
            cuv_clamp (y, 0, height - 1), map->nearest_chroma);
      };

      if (share == 0)
        continue;

      const CuvColor signal = cuv_color_saturate (
          cuv_color_transform (&map->decode, cuv_color (read (0), read (1), read (2))));
      const CuvColor code =
          cuv_color_transform (&map->encode, cuv_tone_pixel (map, map->tables, map->hlg, signal));

      sum.c[1] += share * code.c[1];
      sum.c[2] += share * code.c[2];
      if (i >= 0 && j >= 0 && x < width && y < height)
        write_planes (*job, false, x, y, code,
            map->decode.offset[CUV_ALPHA] +
                map->decode.weight[CUV_ALPHA][CUV_ALPHA] * read (CUV_ALPHA));
    }
  }
  write_planes (*job, true, site_x, site_y, sum, 0);
}

} // namespace

void
cuv_tonemap_gpu (
    CuvExecutor *executor, const CuvToneMap *map, const CuvImage *src, const CuvImage *dst)
{
  if (cuv_tonemap_yuv_gpu (executor, map, src, dst))
    return;

  const CuvPlane chroma = cuv_image_channel (dst, dst->channels > 1);
  Job job = { *map, {}, {}, dst->n_planes, chroma.grid_x, chroma.grid_y };

  for (int c = 0; c < src->channels; c++)
    job.channels[c] = cuv_image_channel (src, c);
  for (int p = 0; p < dst->n_planes; p++)
    job.planes[p] = dst->planes[p];
  launch_each<map_site> (
      executor, generic (executor, "map tones"), job, chroma.width, chroma.height);
}
