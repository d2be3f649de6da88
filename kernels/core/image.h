/* Views of images. A view does not own its memory. The memory is on the GPU or on the host,
 * wherever the executor that uses the view runs.
 *
 * A channel is a component of the picture, such as R or U. A slot is a position within one pixel of
 * a plane: BGRx has four slots, which hold the channels 2, 1 and 0 and then padding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CUV_BEGIN_DECLS extern "C" {
#define CUV_END_DECLS }
#define CUV_INLINE static __host__ __device__ __forceinline__
#else
#define CUV_BEGIN_DECLS
#define CUV_END_DECLS
#define CUV_INLINE static inline __attribute__ ((always_inline))
#endif

CUV_BEGIN_DECLS

enum {
  CUV_MAX_SIZE = 16384,
  CUV_MAX_PLANES = 16,
  CUV_MAX_CHANNELS = 16,
  CUV_MAX_INTERLEAVED = 4,
  CUV_ALPHA = 3,    /* the channel that is alpha, in an image that has one */
  CUV_PADDING = -1, /* a slot that holds no channel, as the x of RGBx */
  CUV_ROW_ALIGNMENT = 16,
};

typedef enum { CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F16, CUV_F32, CUV_F64 } CuvDepth;

/* How a code value is stored. A code value is the number that a sample stands for: 0 to 1023 in
 * P010. */
typedef struct {
  CuvDepth depth;
  uint8_t bits;  /* significant bits: 10 for P010 */
  uint8_t shift; /* unused bits below them: 6 for P010 */
  bool swapped;  /* big-endian */
} CuvSampleType;

/* Where a plane's samples lie among the pixels, along one axis. */
typedef enum {
  CUV_GRID_FULL,    /* on every pixel */
  CUV_GRID_COSITED, /* on every second pixel */
  CUV_GRID_CENTRED, /* half way between the pixels of each pair */
} CuvGrid;

/* Samples that are bit fields of 32-bit words. kernels/core/packing.h says where each lies. */
typedef enum { CUV_UNPACKED, CUV_PACKED_V210, CUV_PACKED_RGB10A2 } CuvPackingKind;

/* Packed pixels come in groups of whole words. A packed plane's `data` is its first group, its
 * `step` leads to the next group, and its `type` is that of the samples once they are unpacked. */
typedef struct {
  uint8_t kind;    /* a CuvPackingKind */
  uint8_t pixels;  /* of this plane, in a group */
  uint8_t skipped; /* how many of those in a row's first group are cropped away */
} CuvPacking;

typedef struct {
  uint8_t *data;     /* the first sample of the first row */
  ptrdiff_t stride;  /* bytes from one row to the next */
  int width, height; /* of this plane, so halved where it is subsampled */
  int slots;         /* interleaved samples in a pixel */
  int step;          /* bytes from one pixel to the next */
  CuvSampleType type;
  CuvGrid grid_x, grid_y;
  int8_t channel[CUV_MAX_INTERLEAVED]; /* the channel in each slot, counted as R,G,B,A or Y,U,V */
  CuvPacking packing;                  /* zeros in all but v210 and RGB10A2_LE */
} CuvPlane;

/* The first plane is never subsampled. Nor is YUV's alpha, which is a fourth plane. */
typedef struct {
  int n_planes;
  int channels; /* in all planes together, with alpha and without padding */
  bool has_alpha;
  CuvPlane planes[CUV_MAX_PLANES];
} CuvImage;

typedef struct {
  int x, y, width, height;
} CuvRect;

CUV_INLINE int
cuv_min (int a, int b)
{
  return a < b ? a : b;
}

CUV_INLINE int
cuv_max (int a, int b)
{
  return a > b ? a : b;
}

CUV_INLINE int
cuv_clamp (int value, int low, int high)
{
  return cuv_min (cuv_max (value, low), high);
}

CUV_INLINE int
cuv_ceil_div (int value, int unit)
{
  return (value + unit - 1) / unit;
}

CUV_INLINE int
cuv_round_up (int value, int unit)
{
  return cuv_ceil_div (value, unit) * unit;
}

/* The overlap of two rectangles, or all zeros if there is none. */
CUV_INLINE CuvRect
cuv_rect_intersect (CuvRect a, CuvRect b)
{
  const int x = cuv_max (a.x, b.x), y = cuv_max (a.y, b.y);
  const CuvRect none = { 0, 0, 0, 0 },
                both = { x, y, cuv_min (a.x + a.width, b.x + b.width) - x,
                  cuv_min (a.y + a.height, b.y + b.height) - y };

  return both.width > 0 && both.height > 0 ? both : none;
}

CUV_INLINE int
cuv_depth_size (CuvDepth depth)
{
  return depth == CUV_U8 ? 1 : depth == CUV_F64 ? 8 : depth == CUV_S32 || depth == CUV_F32 ? 4 : 2;
}

/* How many pixels one sample spans along this axis. */
CUV_INLINE int
cuv_grid_span (CuvGrid grid)
{
  return grid == CUV_GRID_FULL ? 1 : 2;
}

CUV_INLINE uint8_t *
cuv_plane_row (const CuvPlane *plane, int y)
{
  return plane->data + y * plane->stride;
}

CUV_INLINE int
cuv_plane_pixel_bytes (const CuvPlane *plane)
{
  return plane->slots * cuv_depth_size (plane->type.depth);
}

/* The bytes from a row's first sample to the end of its last. */
CUV_INLINE int
cuv_plane_row_bytes (const CuvPlane *plane)
{
  if (plane->packing.kind)
    return cuv_ceil_div (plane->packing.skipped + plane->width, plane->packing.pixels) *
        plane->step;
  return (plane->width - 1) * plane->step + cuv_plane_pixel_bytes (plane);
}

/* The part of a row that a GPU kernel may read and write: see cuv_plane_is_plain(). */
CUV_INLINE int
cuv_plane_padded_bytes (const CuvPlane *plane)
{
  return cuv_round_up (
      cuv_round_up (plane->width, 4) * cuv_plane_pixel_bytes (plane), CUV_ROW_ALIGNMENT);
}

/* The plane that shows how @image is subsampled, if it is: the first of YUV's chroma. */
CUV_INLINE const CuvPlane *
cuv_image_chroma (const CuvImage *image)
{
  return &image->planes[image->n_planes > 1];
}

/* How strongly each pixel is selected, as u8: from 0 for a pixel that is not selected to 255. */
typedef struct {
  CuvPlane planes[2]; /* at full size, and on the chroma grid */
} CuvWeights;

/* The plane of @weights that has the size of @plane. A NULL @weights means that everything is
 * selected, and gives a plane with no data. */
CuvPlane cuv_weights_for (const CuvWeights *weights, const CuvPlane *plane);

/* The pixels that the area between these edges touches, clipped to the largest possible frame. */
CuvRect cuv_rect_covering (double left, double top, double right, double bottom);

/* A type that uses all the bits of @depth. */
CuvSampleType cuv_sample_type (CuvDepth depth);

/* A plane with no memory yet, whose slots hold channels 0, 1, 2... */
CuvPlane cuv_plane_shape (int width, int height, int slots, CuvDepth depth);

/* Every operation but cuv_copy() takes plain planes only: adjacent pixels that are not packed, in
 * the host's byte order, aligned to their type. On the GPU, rows are also aligned to 16 bytes, and
 * the caller vouches that each has cuv_plane_padded_bytes(), so that kernels need no code for a
 * row's tail. */
bool cuv_plane_is_plain (const CuvPlane *plane, bool on_gpu);

/* Whether both have the same channels in the same slots. */
bool cuv_planes_hold_the_same (const CuvPlane *a, const CuvPlane *b);

/* A view of one channel of @image. It keeps the step of the plane that holds the channel, so its
 * pixels may not be adjacent. */
CuvPlane cuv_image_channel (const CuvImage *image, int channel);

/* The slot of @plane that holds alpha, or -1. */
int cuv_image_alpha_slot (const CuvImage *image, const CuvPlane *plane);

/* The slot of @plane that a filter passes through unchanged: padding, or alpha if @keep_alpha.
 * Returns -1 if there is none. */
int cuv_image_unfiltered_slot (const CuvImage *image, const CuvPlane *plane, bool keep_alpha);

/* Turns the alpha of a fourth channel into padding. */
void cuv_image_drop_alpha (CuvImage *image);

/* Narrows @image to @rect. An odd corner rounds down in subsampled planes. */
void cuv_image_crop (CuvImage *image, CuvRect rect);

CUV_END_DECLS
