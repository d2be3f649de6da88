/* Lets an application map the buffers of gst-cudavision as planes, on the GPU or the host, read
 * the reports on them, and read and add regions. GStreamer's own API covers everything else. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

#define GST_CUDA_VISION_API __attribute__ ((visibility ("default")))

#define GST_CUDA_VISION_MAX_PLANES 16

typedef enum {
  GST_CUDA_VISION_DEPTH_U8,
  GST_CUDA_VISION_DEPTH_U16,
  GST_CUDA_VISION_DEPTH_S16,
  GST_CUDA_VISION_DEPTH_S32,
  GST_CUDA_VISION_DEPTH_F16,
  GST_CUDA_VISION_DEPTH_F32,
  GST_CUDA_VISION_DEPTH_F64,
} GstCudaVisionDepth;

/* Pixel (x, y) starts at byte y * stride + x * step, and has its samples side by side. */
typedef struct {
  gpointer data;      /* a device pointer, unless the frame's device_id is -1 */
  gssize stride;      /* bytes from one row to the next */
  gint step;          /* bytes from one pixel to the next */
  gint width, height; /* of this plane, so halved where it is subsampled */
  gint samples;       /* in a pixel: 4 for RGBx, and 2 for the chroma of NV12 */

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCudaVisionPlane;

typedef struct {
  GstVideoFormat format; /* GST_VIDEO_FORMAT_UNKNOWN for a matrix or a Bayer frame */
  GstCudaVisionDepth depth;
  gint width, height;

  /* The planes are in the order Y, U, V, A or R, G, B, also for GBR. The channels of YUY2, UYVY,
   * Y210, AYUV and VUYA appear as planes that interleave in the same memory, each with a step that
   * skips the others. */
  gint n_planes;
  GstCudaVisionPlane planes[GST_CUDA_VISION_MAX_PLANES];

  gint device_id;             /* the GPU that the planes are on, or -1 for system memory */
  struct CUstream_st *stream; /* on a GPU, the cudaStream_t or CUstream to work on */

  /*< private >*/
  gpointer priv;
  gpointer _gst_reserved[GST_PADDING_LARGE];
} GstCudaVisionFrame;

/* Returns new caps of every format that can be mapped, in CUDA memory first. An appsink needs them
 * to get frames on the GPU. */
GST_CUDA_VISION_API GstCaps *gst_cuda_vision_caps_new (void);

/* Maps @buffer, a frame of @caps, in the memory where it is, and holds a reference to it. @flags
 * are GST_MAP_READ, GST_MAP_WRITE or both. Writing needs a writable buffer. Returns FALSE and sets
 * @error on failure. v210 and RGB10A2_LE are refused, since their samples are packed into words.
 *
 * On a GPU, the work that produces the frame may still be running. Work that you queue on the
 * frame's `stream` runs after it. The frame's CUDA context stays current until the frame is
 * unmapped. So unmap on the same thread, and unmap several frames in the reverse order of
 * mapping. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_frame_map (
    GstCudaVisionFrame *frame, GstBuffer *buffer, GstCaps *caps, GstMapFlags flags, GError **error);

/* Unmaps @frame. Work on the frame's `stream` need not have finished, since the next user of the
 * memory is ordered after it. Work on any other stream must have finished. The frame is unmapped
 * even if this returns FALSE. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_frame_unmap (
    GstCudaVisionFrame *frame, GError **error);

/* Returns the report that the element called @name attached to @buffer, or NULL. The buffer owns
 * the report. @name may also be a factory's name, such as "cudastats", which matches any one
 * element of that kind. */
GST_CUDA_VISION_API const GstStructure *gst_cuda_vision_buffer_get_report (
    GstBuffer *buffer, const gchar *name);

/* A box in a frame, such as a detector finds. With zeros it has no label, score or track. */
typedef struct {
  gdouble x, y, width, height; /* in pixels. They may be fractional, and reach past the frame. */
  const gchar *label;          /* in UTF-8, or NULL */
  gboolean has_score;
  gfloat score;
  gboolean has_id;
  guint64 id; /* of the track that a tracker has put the region on */

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCudaVisionRegion;

/* Returns a new array with a GstCudaVisionRegion for each GstVideoRegionOfInterestMeta and each
 * analytics detection of @buffer. A meta and a detection of the same label and box count once. The
 * labels live as long as the process. Free the array with g_array_unref(). */
GST_CUDA_VISION_API GArray *gst_cuda_vision_buffer_get_regions (GstBuffer *buffer);

/* Adds @count @regions to @buffer, which must be writable, as it is in a handler of cudatap's
 * signal "frame". Each becomes a GstVideoRegionOfInterestMeta and, from GStreamer 1.24, also an
 * analytics detection. Returns FALSE, sets @error and adds none if the buffer is shared, or if any
 * region has a negative size, a corner beyond 1e9 or a number that is not finite. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_buffer_add_regions (
    GstBuffer *buffer, const GstCudaVisionRegion *regions, guint count, GError **error);

G_END_DECLS
