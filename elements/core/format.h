/* What the frames of a stream are: video of one of our formats, or matrices. */
#pragma once

#include "kernels/color/convert.h"

#include <gst/video/video.h>

/* All video formats. GStreamer describes their layouts, and format.c adds what it leaves out.
 *
 * The basic ones come first, and negotiation picks a further one only where no basic one will do.
 * So a format that is added to the further ones does not change what a launch line picks. */
/* clang-format off */
#define CUV_BASIC_FORMATS(X) \
  X (NV12) X (NV21) X (I420) X (YV12) X (Y42B) X (Y444) X (YUY2) X (UYVY) \
  X (P010_10LE) X (I420_10LE) X (P016_LE) X (Y444_16LE) \
  X (GRAY8) X (GRAY16_LE) X (GRAY16_BE) \
  X (RGB) X (BGR) X (RGBA) X (BGRA) X (ARGB) X (ABGR) X (RGBx) X (BGRx) X (RGBP) X (RGBA64_LE)

#define CUV_FURTHER_FORMATS(X) \
  X (NV16) X (NV24) X (P012_LE) X (I420_12LE) X (I422_10LE) X (I422_12LE) \
  X (Y444_10LE) X (Y444_12LE) X (Y210) X (v210) \
  X (A420) X (A422_10LE) X (A444_10LE) X (AYUV) X (VUYA) \
  X (xRGB) X (xBGR) X (GBR) X (RGB10A2_LE) CUV_SINCE_1_24 (X (GBR_16LE))
/* clang-format on */

#if GST_CHECK_VERSION(1, 24, 0)
#define CUV_SINCE_1_24(formats) formats
#else
#define CUV_SINCE_1_24(formats)
#endif

#define CUV_VIDEO_FORMATS(X) CUV_BASIC_FORMATS (X) CUV_FURTHER_FORMATS (X)

#define CUV_FORMAT_INDEX(name) CUV_INDEX_OF_##name,
enum { CUV_BASIC_FORMATS (CUV_FORMAT_INDEX) CUV_N_BASIC_FORMATS };
enum {
  CUV_LAST_BASIC_FORMAT = CUV_N_BASIC_FORMATS - 1,
  CUV_FURTHER_FORMATS (CUV_FORMAT_INDEX) CUV_N_VIDEO_FORMATS
};

extern const GstVideoFormat cuv_video_formats[CUV_N_VIDEO_FORMATS];

/* These end with NULL. The first Bayer names are the patterns, in the order of CuvMosaic. */
extern const char *const cuv_depth_names[];
extern const char *const cuv_bayer_names[];

typedef struct {
  GstVideoFormat video; /* UNKNOWN for a matrix */
  int width, height;
  CuvDepth depth;
  int channels;
  gboolean planar;
  const char *colorspace;          /* of a matrix: an interned string, or NULL */
  const char *bayer;               /* interned, as "rggb10le", for a matrix with padded rows */
  GstVideoColorimetry colorimetry; /* of video: the range, and YUV's matrix, are known */
  GstVideoChromaSite chroma_site;  /* of subsampled video */
  int aspect_n, aspect_d;          /* of a pixel, in lowest terms: 1/1 for a matrix from caps */
  GstVideoInterlaceMode interlace; /* of video: progressive, interleaved or mixed */

  /* These three are labels, which cuv_format_equal() does not compare. */
  GstVideoFieldOrder field_order; /* unknown if each buffer's flags say */
  double
      peak; /* of HDR, in nits: the content's light level, or else the mastering display's, or 0 */
  /* What caps of YUV stated with an unknown matrix, if `colorimetry` is a guess for that reason. */
  GstVideoColorimetry discarded;

  /* How many matrices lie end to end in a frame, which then is a tensor with a leading axis of that
   * length, even if that is 1. It is 0 for a frame with no such axis. */
  int batch;
} CuvFormat;

typedef enum { CUV_WHOLE_FRAME, CUV_TOP_FIELD, CUV_BOTTOM_FIELD } CuvField;

/* Where the planes of a frame lie in its buffer, as in a GstVideoMeta. A matrix uses the first. */
typedef struct {
  gsize offset[GST_VIDEO_MAX_PLANES];
  int stride[GST_VIDEO_MAX_PLANES];
  gsize size;
} CuvLayout;

gboolean cuv_format_is_matrix (const CuvFormat *format);
gboolean cuv_format_is_yuv (const CuvFormat *format);
gboolean cuv_format_is_subsampled (const CuvFormat *format);
gboolean cuv_format_has_alpha (const CuvFormat *format);

/* Whether samples are bit fields of words, as in v210. */
gboolean cuv_format_is_packed (const CuvFormat *format);

/* Whether the transfer is PQ or HLG. */
gboolean cuv_format_is_hdr (const CuvFormat *format);

gboolean cuv_format_equal (const CuvFormat *a, const CuvFormat *b);

/* Refuses a side past CUV_MAX_SIZE, and a frame of 4 GiB or more. */
gboolean cuv_format_check_size (const CuvFormat *format, GError **error);

/* Refuses a batch of several, which no element takes. */
gboolean cuv_format_check_single (const CuvFormat *format, GError **error);

/* Frames of the Bayer format @name, whose size is yet to be set. FALSE if there is no such. */
gboolean cuv_format_init_bayer (CuvFormat *format, const char *name);

/* The picture of @format as @video, with as much of its colorimetry and chroma site as applies. */
CuvFormat cuv_format_as_video (const CuvFormat *format, GstVideoFormat video);

/* The same numbers as a matrix. @format is not subsampled. */
CuvFormat cuv_format_as_matrix (const CuvFormat *format);

/* The format of a result with @channels of @depth: @in itself if that is its own type, else GRAY8
 * or GRAY16_LE where they fit, else a matrix. */
CuvFormat cuv_format_retype (const CuvFormat *in, CuvDepth depth, int channels);

/* A matrix is of full range, and in the space that cuv_format_family() finds. */
CuvColorModel cuv_format_color_model (const CuvFormat *format);

/* GStreamer's default strides for video and Bayer frames, and none of padding for a matrix. The
 * size is that of a whole batch. */
CuvLayout cuv_format_default_layout (const CuvFormat *format);

/* The bytes from one item of a batch to the next. */
gsize cuv_format_item_size (const CuvFormat *format);

/* A view of the frame at @data, or of the first item of a batch. With NULL, each plane's address is
 * its offset. */
CuvImage cuv_format_image (const CuvFormat *format, const CuvLayout *layout, uint8_t *data);

/* A view with no memory, for its shape. */
CuvImage cuv_format_shape (const CuvFormat *format);

/* Such as "1920x1080 NV12", for messages. */
char *cuv_format_describe (const CuvFormat *format);
