#include "kernels/geometry/flip.h"
#include "kernels/geometry/lens.h"
#include "kernels/geometry/remap.h"
#include "kernels/geometry/resize.h"
#include "kernels/geometry/warp.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvHomography
random_map (Rig *rig, const CuvFormat *in)
{
  const double zoom = rig_int (rig, 0, 5) ? rig_real (rig, 0.4, 2) : rig_real (rig, 2, 30);
  const double tilt = (double[]){ 0, 0, 1e-3, 2e-2 }[rig_int (rig, 0, 3)];
  CuvHomography map = cuv_homography_rotation (
      (CuvPoint){ in->width / 2.0, in->height / 2.0 }, rig_real (rig, -180, 180), zoom);

  for (int i = 0; i < 2; i++) {
    map.m[i][2] += rig_real (rig, -20, 20);
    map.m[2][i] = tilt * rig_real (rig, -1, 1);
  }
  return map;
}

/* Eighths of a pixel are exact in floats, so that both backends pick the same neighbour. */
static void
snap_to_eighths (CuvHomography *map)
{
  for (int i = 0; i < 6; i++)
    map->m[i / 3][i % 3] = rint (8 * map->m[i / 3][i % 3]) / 8;
  map->m[2][0] = map->m[2][1] = 0;
}

static gboolean
blends_as_word (const CuvImage *image)
{
  const CuvPlane *plane = image->planes;

  return plane->step <= 4 && plane->type.depth != CUV_S16 && plane->type.depth != CUV_S32;
}

static void
check_warp (Rig *rig, const CuvFormat *in, const CuvFormat *out, const CuvHomography *map)
{
  const Twin *src = rig_twin_of (rig, in);
  Twin *dst = rig_twin_of (rig, out);
  CuvWarpParams params = { *map, rig_int (rig, 0, CUV_METHOD_BICUBIC) };

  params.border = rig_border (rig, &src->on[CPU]);
  if (params.method == CUV_METHOD_NEAREST)
    snap_to_eighths (&params.to_source);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_warp (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);
  rig_assert_kernel (rig,
      blends_as_word (&src->on[CPU]) ? "warp words" :
          in->depth == CUV_S32       ? "warp" :
                                       "warp in floats");
}

static CuvFormat
at_random_size (Rig *rig, CuvFormat format)
{
  const CuvFormat size = rig_format (rig);

  format.width = size.width;
  format.height = size.height;
  return format;
}

static void
warp_any_map (Rig *rig)
{
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  CuvHomography map = random_map (rig, &in);

  /* Near the horizon, even doubles do not hold a position to one part in 2^31. */
  if (in.depth == CUV_S32)
    map.m[2][0] = map.m[2][1] = 0;
  check_warp (rig, &in, &out, &map);
}

/* Small pixels in a frame that is large enough for tall tiles. */
static void
warp_large_affine (Rig *rig)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_I420 };
  CuvFormat size = { .width = rig_int (rig, 1024, 1100) };

  size.height = rig_int (rig, 1024, 1100);

  const CuvFormat format = cuv_format_as_video (&size, formats[rig_int (rig, 0, 2)]);
  CuvHomography map = random_map (rig, &format);
  map.m[2][0] = map.m[2][1] = 0;
  check_warp (rig, &format, &format, &map);
}

/* Many tiles lie wholly inside the source. */
static void
warp_wide_pixels (Rig *rig)
{
  CuvFormat size = { .width = rig_int (rig, 200, 300) };

  size.height = rig_int (rig, 100, 200);

  const CuvFormat format = cuv_format_as_video (&size, GST_VIDEO_FORMAT_RGBA64_LE);
  const CuvHomography map = random_map (rig, &format);
  check_warp (rig, &format, &format, &map);
}

/* Floats alone are a thousandth of a pixel off out here, which random deep samples show. */
static void
warp_far_from_the_origin (Rig *rig)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_P016_LE,
    GST_VIDEO_FORMAT_RGBA64_LE };
  const CuvFormat in = cuv_format_as_video (
      &(CuvFormat){ .width = CUV_MAX_SIZE, .height = 8 }, formats[rig_int (rig, 0, 2)]);
  CuvFormat out = in;
  const CuvHomography map = { { { 1.01, 0.02, CUV_MAX_SIZE - rig_real (rig, 200, 900) },
      { 0.001, 0.9, 0.3 }, { 1e-6, 0, 1 } } };

  out.width = 256;
  check_warp (rig, &in, &out, &map);
}

static CuvRect
random_rect (Rig *rig, const CuvFormat *within)
{
  const int x = rig_int (rig, 0, within->width - 1), y = rig_int (rig, 0, within->height - 1);

  if (rig_int (rig, 0, 1))
    return (CuvRect){ 0, 0, within->width, within->height };

  const int width = rig_int (rig, 1, within->width - x);
  return (CuvRect){ x, y, width, rig_int (rig, 1, within->height - y) };
}

static Twin *
map_twin (Rig *rig, const CuvFormat *size)
{
  return rig_twin_of (rig,
      &(CuvFormat){
          .width = size->width, .height = size->height, .depth = CUV_F32, .channels = 2 });
}

/* Smooth or shaken, and now and then with numbers that are no position. */
static const Twin *
random_remap (Rig *rig, const CuvFormat *in, const CuvFormat *out)
{
  static const float strange[] = { NAN, INFINITY, -INFINITY, 1e30F, -1e30F, -1e-10F, 3e9F, 0.5F };
  const double shake = (double[]){ 0, 0, 3, 500 }[rig_int (rig, 0, 3)];
  const double share = rig_int (rig, 0, 2) ? 0 : 0.01;
  const CuvHomography smooth = random_map (rig, in);
  Twin *twin = map_twin (rig, out);

  for (int y = 0; y < out->height; y++) {
    float *row = (float *) cuv_plane_row (twin->on[CPU].planes, y);

    for (int i = 0; i < 2 * out->width; i++) {
      const int x = i / 2;
      const CuvPoint at = cuv_homography_apply (&smooth, x, y);

      row[i] = rig_real (rig, 0, 1) < share ?
          strange[rig_int (rig, 0, G_N_ELEMENTS (strange) - 1)] :
          (float) ((i % 2 ? at.y : at.x) + shake * rig_real (rig, -1, 1));
    }
  }
  rig_upload (twin);
  return twin;
}

static void
remap_any_map (Rig *rig)
{
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  const Twin *src = rig_twin_of (rig, &in), *map = random_remap (rig, &in, &out);
  Twin *dst = rig_twin_of (rig, &out);
  CuvRemapParams params = { .method = rig_int (rig, 0, CUV_METHOD_BICUBIC) };

  params.border = rig_border (rig, &src->on[CPU]);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    params.map = map->on[b].planes[0];
    cuv_remap (rig->on[b], &params, &src->on[b], &dst->on[b]);
  }
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);
  rig_assert_kernel (rig,
      blends_as_word (&src->on[CPU]) ? "remap words" :
          in.depth == CUV_S32        ? "remap" :
                                       "remap in floats");
}

static void
remap_bounds (Rig *rig)
{
  enum { MOST_BOXES = 100 };
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  const Twin *map = random_remap (rig, &in, &out);
  const int count = rig_int (rig, 1, MOST_BOXES);
  CuvRect found[N_BACKENDS][MOST_BOXES];

  for (int i = 0; i < count; i++)
    found[CPU][i] = found[GPU][i] = random_rect (rig, &in);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_remap_bounds (rig->on[b], map->on[b].planes, found[b], count);
  if (!rig_was_interrupted (rig))
    g_assert_cmpmem (found[GPU], count * sizeof (CuvRect), found[CPU], count * sizeof (CuvRect));
  rig_assert_kernel (rig, "find a region in a map");
}

static void
lens_map (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const double zoom = rig_real (rig, 0.8, 1.5);
  CuvLens lens = { 640, 480, 530, 540, 2, 330, 235, .model = rig_int (rig, 0, 1) };
  Twin *map = map_twin (rig, &size);

  for (int i = 0; i < CUV_LENS_COEFFICIENTS; i++)
    lens.k[i] = rig_real (rig, -0.1, 0.1);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_lens_map (rig->on[b], &lens, zoom, map->on[b].planes);
  rig_compare (rig, map, 1);
  rig_assert_kernel (rig, "map a lens");
}

static void
check_resize (Rig *rig, const CuvFormat *in, const CuvFormat *out, CuvResizeParams params)
{
  const Twin *src = rig_twin_of (rig, in);
  Twin *dst = rig_twin_of (rig, out);

  params.method = rig_int (rig, 0, CUV_METHOD_AREA);
  params.border = rig_border (rig, &src->on[CPU]);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_resize (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);

  const gboolean copies = cuv_format_equal (in, out),
                 modest = params.to.width <= 256 * params.from.width;
  if (g_strcmp0 (rig->on[GPU]->last_kernel, "resize by a simple ratio") == 0)
    g_assert_cmpint (
        params.from.width * params.to.height, ==, params.from.height * params.to.width);
  else if (!copies && blends_as_word (&src->on[CPU]) &&
      (params.method != CUV_METHOD_AREA || (src->on[CPU].planes[0].type.bits <= 10 && modest)))
    rig_assert_kernel (rig, "resize words");
  else if (!copies && !blends_as_word (&src->on[CPU]))
    rig_assert_kernel (rig, in->depth == CUV_S32 ? "resize" : "resize in floats");
}

static void
resize_any_rects (Rig *rig)
{
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  CuvResizeParams params = { random_rect (rig, &in) };

  params.to = random_rect (rig, &out);
  check_resize (rig, &in, &out, params);
}

static void
resize_by_ratios (Rig *rig)
{
  static const GstVideoFormat videos[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_A420, GST_VIDEO_FORMAT_BGRx };
  const int from = rig_int (rig, 2, 4), to = from == 3 ? rig_int (rig, 1, 2) : 1;
  const int across = 2 * rig_int (rig, 1, 150), down = 2 * rig_int (rig, 1, 12);
  CuvFormat in = cuv_format_as_video (&(CuvFormat){ .width = from * across, .height = from * down },
      videos[rig_int (rig, 0, G_N_ELEMENTS (videos) - 1)]);

  in.chroma_site = rig_int (rig, 0, 1) ? GST_VIDEO_CHROMA_SITE_MPEG2 : GST_VIDEO_CHROMA_SITE_JPEG;

  CuvFormat out = in;
  out.width = to * across;
  out.height = to * down;

  const CuvResizeParams params = { { 0, 0, in.width, in.height }, { 0, 0, out.width, out.height },
    rig_int (rig, 0, 1) ? CUV_METHOD_AREA : CUV_METHOD_BILINEAR };
  const Twin *src = rig_twin_of (rig, &in);
  Twin *dst = rig_twin_of (rig, &out);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_resize (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  rig_assert_kernel (rig, "resize by a simple ratio");
}

static void
resize_widest_frames (Rig *rig)
{
  CuvFormat in = rig_format (rig), out = in;

  in.width = rig_int (rig, 0, 1) ? CUV_MAX_SIZE - rig_int (rig, 0, 99) : in.width;
  out.width = rig_int (rig, 0, 1) ? CUV_MAX_SIZE - rig_int (rig, 0, 99) : out.width;
  in.height = 3;
  out.height = 2;
  check_resize (rig, &in, &out,
      (CuvResizeParams){ { 0, 0, in.width, in.height }, { 0, 0, out.width, out.height } });
}

/* One axis shrinks a lot while the other grows, so an area takes two passes. */
static void
resize_row_to_column (Rig *rig)
{
  CuvFormat in = rig_format (rig), out = in;
  const int from = rig_int (rig, 2500, 3000), to = rig_int (rig, 2500, 3000);
  const gboolean upright = rig_int (rig, 0, 1);

  in.width = upright ? rig_int (rig, 1, 4) : from;
  in.height = upright ? from : rig_int (rig, 1, 4);
  out.width = upright ? to : rig_int (rig, 1, 6);
  out.height = upright ? rig_int (rig, 1, 6) : to;

  const Twin *src = rig_twin_of (rig, &in);
  Twin *dst = rig_twin_of (rig, &out);
  CuvResizeParams params = { { 0, 0, in.width, in.height }, { 0, 0, out.width, out.height } };

  params.to = rig_int (rig, 0, 1) ? random_rect (rig, &out) : params.to;
  params.method = rig_int (rig, 0, 1) ? CUV_METHOD_AREA : rig_int (rig, 0, CUV_METHOD_AREA);
  params.border = rig_border (rig, &src->on[CPU]);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_resize (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);
}

static void
flip_any_way (Rig *rig)
{
  const CuvFormat in = rig_format (rig);
  const int way = rig_int (rig, 0, 7);
  const CuvFlip flip = { way & 1, way & 2, way & 4 };
  CuvFormat out = in;

  out.width = flip.transpose ? in.height : in.width;
  out.height = flip.transpose ? in.width : in.height;

  const Twin *src = rig_twin_of (rig, &in);
  Twin *dst = rig_twin_of (rig, &out);
  const CuvPlane *chroma = cuv_image_chroma (&src->on[CPU]);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_flip (rig->on[b], flip, &src->on[b], &dst->on[b]);
  rig_compare (
      rig, dst, flip.transpose && cuv_grid_span (chroma->grid_x) != cuv_grid_span (chroma->grid_y));
  if (src->on[CPU].n_planes == 1 && chroma->step == 4 && !flip.transpose)
    rig_assert_kernel (rig, "mirror words");
  else
    rig_assert_kernel (rig, chroma->step <= 4 ? "flip words" : "flip");
}

void
add_geometry_tests (void)
{
  rig_add ("/geometry/warp/any-map", warp_any_map);
  rig_add_on_gpu ("/geometry/warp/large-affine", warp_large_affine);
  rig_add_on_gpu ("/geometry/warp/wide-pixels", warp_wide_pixels);
  rig_add ("/geometry/warp/far-from-the-origin", warp_far_from_the_origin);
  rig_add ("/geometry/remap/any-map", remap_any_map);
  rig_add ("/geometry/remap/bounds", remap_bounds);
  rig_add ("/geometry/lens/map", lens_map);
  rig_add ("/geometry/resize/any-rects", resize_any_rects);
  rig_add_on_gpu ("/geometry/resize/ratios", resize_by_ratios);
  rig_add ("/geometry/resize/widest-frames", resize_widest_frames);
  rig_add ("/geometry/resize/row-to-column", resize_row_to_column);
  rig_add ("/geometry/flip/any-way", flip_any_way);
}
