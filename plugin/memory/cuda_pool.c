#include "plugin/memory/cuda_pool.h"

#include "plugin/memory/idle.h"
#include "plugin/negotiation/caps.h"

/* A multiple of every card's pitch, so that rows this long leave no gaps. */
enum { DENSE_ROW_BYTES = 4096, RGBA_BYTES = 4, MAX_SPARES = 8 };

typedef struct {
  GstCudaBufferPool parent;
  CuvStream *stream;
  CuvFormat format;
  GstVideoInfo carrier;
  GQueue spares; /* of GstMemory, under the object lock */
} GstCudaVisionPool;

typedef GstCudaBufferPoolClass GstCudaVisionPoolClass;

GType gst_cuda_vision_pool_get_type (void);
G_DEFINE_TYPE (GstCudaVisionPool, gst_cuda_vision_pool, GST_TYPE_CUDA_BUFFER_POOL)

/* The parent's methods would allocate by the caps, so ours chain up past it. */
static GstBufferPoolClass *plain_pool_class;

/* Whether the stock allocator knows @video. It aborts or fails on others. */
static gboolean
is_stock_format (GstVideoFormat video)
{
  /* Each with the minor version of GStreamer that first has it. */
  static const struct {
    GstVideoFormat video;
    int since;
  } known[] = {
#define SINCE_22(name) { GST_VIDEO_FORMAT_##name, 22 },
#define SINCE_24(name) { GST_VIDEO_FORMAT_##name, 24 },
#define SINCE_26(name) { GST_VIDEO_FORMAT_##name, 26 },
    /* clang-format off */
    SINCE_22 (NV12) SINCE_22 (NV21) SINCE_22 (I420) SINCE_22 (YV12) SINCE_22 (Y42B) SINCE_22 (Y444)
    SINCE_22 (YUY2) SINCE_22 (UYVY) SINCE_22 (P010_10LE) SINCE_22 (P016_LE) SINCE_22 (I420_10LE)
    SINCE_22 (I422_10LE) SINCE_22 (I422_12LE) SINCE_22 (Y444_16LE) SINCE_22 (RGB) SINCE_22 (BGR)
    SINCE_22 (RGBA) SINCE_22 (BGRA) SINCE_22 (ARGB) SINCE_22 (ABGR) SINCE_22 (RGBx) SINCE_22 (BGRx)
    SINCE_22 (RGBP) SINCE_22 (GBR) SINCE_22 (RGB10A2_LE)
    SINCE_24 (P012_LE) SINCE_24 (I420_12LE) SINCE_24 (Y444_10LE) SINCE_24 (Y444_12LE)
    CUV_SINCE_1_24 (SINCE_24 (GBR_16LE))
    SINCE_26 (VUYA)
    /* clang-format on */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (known[i].video == video)
      return known[i].since <= GST_VERSION_MINOR;
  return FALSE;
}

/* The rows of plane @p in memory. */
static int
rows_of (const CuvFormat *format, guint p)
{
  return cuv_ceil_div (format->height, 1 << gst_video_format_get_info (format->video)->h_sub[p]);
}

/* RGBA with the rows of all planes, each as long as the longest. */
static void
carry_as_rgba (const CuvFormat *format, const CuvLayout *layout, GstVideoInfo *carrier)
{
  int bytes = 0, rows = 0;

  for (guint p = 0; p < gst_video_format_get_info (format->video)->n_planes; p++) {
    bytes = MAX (bytes, layout->stride[p]);
    rows += rows_of (format, p);
  }
  gst_video_info_set_format (
      carrier, GST_VIDEO_FORMAT_RGBA, cuv_ceil_div (bytes, RGBA_BYTES), rows);
}

/* What to ask the stock allocator for. */
static void
choose_carrier (const CuvFormat *format, GstVideoInfo *carrier)
{
  const CuvLayout layout = cuv_format_default_layout (format);

  if (cuv_format_is_matrix (format))
    gst_video_info_set_format (carrier, GST_VIDEO_FORMAT_RGBA, DENSE_ROW_BYTES / RGBA_BYTES,
        (layout.size + DENSE_ROW_BYTES - 1) / DENSE_ROW_BYTES);
  else if (!is_stock_format (format->video))
    carry_as_rgba (format, &layout, carrier);
  else if (format->video == GST_VIDEO_FORMAT_NV21 && format->height % 2) /* it would lack a row */
    gst_video_info_set_format (carrier, GST_VIDEO_FORMAT_NV12, format->width, format->height);
  else
    gst_video_info_set_format (carrier, format->video, format->width, format->height);
}

static void
drop_spares (GstCudaVisionPool *self)
{
  GST_OBJECT_LOCK (self);
  GQueue spares = self->spares;
  g_queue_init (&self->spares);
  GST_OBJECT_UNLOCK (self);
  g_queue_clear_full (&spares, (GDestroyNotify) gst_memory_unref);
}

static void
keep_spare (GstCudaVisionPool *self, GstMemory *memory)
{
  GST_OBJECT_LOCK (self);
  g_queue_push_tail (&self->spares, memory);
  GstMemory *excess = self->spares.length > MAX_SPARES ? g_queue_pop_head (&self->spares) : NULL;
  GST_OBJECT_UNLOCK (self);
  g_clear_pointer (&excess, gst_memory_unref);
}

static GstMemory *
take_memory (GstCudaVisionPool *self)
{
  GstMemory *memory = NULL;

  GST_OBJECT_LOCK (self);
  for (GList *link = self->spares.head; link; link = link->next) {
    if (GST_MINI_OBJECT_REFCOUNT_VALUE (link->data) == 1) {
      memory = link->data;
      g_queue_delete_link (&self->spares, link);
      break;
    }
  }
  GST_OBJECT_UNLOCK (self);
  return memory ? memory : cuv_cuda_memory_new (self->parent.context, self->stream, &self->carrier);
}

static gboolean
pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstCudaVisionPool *self = (GstCudaVisionPool *) pool;
  CuvStream *stream = cuv_pool_config_get_stream (config);
  const gboolean same_stream = stream == self->stream;
  GstCaps *caps;
  CuvFormat format;
  guint size, min, max;

  g_clear_pointer (&self->stream, cuv_stream_unref);
  self->stream = stream;
  if (!gst_buffer_pool_config_get_params (config, &caps, &size, &min, &max) || !caps ||
      !cuv_caps_parse (caps, &format, NULL))
    return FALSE;
  if (!same_stream || !cuv_format_equal (&format, &self->format))
    drop_spares (self);
  self->format = format;
  choose_carrier (&format, &self->carrier);

  /* Only an allocation tells the pitch, and so the size. */
  GstMemory *memory = take_memory (self);
  if (!memory)
    return FALSE;
  gst_buffer_pool_config_set_params (config, caps, memory->size, min, max);
  keep_spare (self, memory);
  return plain_pool_class->set_config (pool, config);
}

static GstFlowReturn
pool_alloc_buffer (GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  GstCudaVisionPool *self = (GstCudaVisionPool *) pool;
  const CuvFormat *format = &self->format;
  GstMemory *memory = take_memory (self);

  if (!memory)
    return GST_FLOW_ERROR;
  *buffer = gst_buffer_new ();
  gst_buffer_append_memory (*buffer, memory);
  if (cuv_format_is_matrix (format))
    return GST_FLOW_OK;

  /* The stock layout, but with every plane at the start of a row. cudaconvert reads the memory's
   * own description, where GStreamer 1.24.0 to 1.24.3 start I420's third plane in mid-row. */
  const GstVideoFormatInfo *info = gst_video_format_get_info (format->video);
  GstVideoInfo *own = &GST_CUDA_MEMORY_CAST (memory)->info;
  const int pitch = own->stride[0];
  CuvLayout layout = { 0 };
  for (guint p = 0; p < info->n_planes; p++) {
    own->offset[p] = layout.offset[p] = layout.size;
    own->stride[p] = layout.stride[p] = pitch;
    layout.size += (gsize) pitch * rows_of (format, p);
  }
  gst_buffer_add_video_meta_full (*buffer, GST_VIDEO_FRAME_FLAG_NONE, format->video, format->width,
      format->height, info->n_planes, layout.offset, layout.stride);
  return GST_FLOW_OK;
}

/* A pool drops a buffer whose memory lives on in a shallow copy, as any element makes that adds a
 * meta behind a tee. Taking the memory back later saves an allocation for every frame. */
static void
pool_free_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  if (!GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_TAG_MEMORY) &&
      !gst_buffer_is_all_memory_writable (buffer))
    keep_spare ((GstCudaVisionPool *) pool, gst_buffer_get_memory (buffer, 0));
  cuv_idle_free_buffer (pool, buffer);
}

static gboolean
pool_stop (GstBufferPool *pool)
{
  const gboolean stopped = plain_pool_class->stop (pool);

  drop_spares ((GstCudaVisionPool *) pool);
  return stopped;
}

static void
pool_finalize (GObject *object)
{
  GstCudaVisionPool *self = (GstCudaVisionPool *) object;

  drop_spares (self);
  g_clear_pointer (&self->stream, cuv_stream_unref);
  G_OBJECT_CLASS (gst_cuda_vision_pool_parent_class)->finalize (object);
}

static void
gst_cuda_vision_pool_class_init (GstCudaVisionPoolClass *klass)
{
  GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS (klass);

  plain_pool_class = g_type_class_peek (GST_TYPE_BUFFER_POOL);
  cuv_idle_install_methods (pool_class);
  G_OBJECT_CLASS (klass)->finalize = pool_finalize;
  pool_class->set_config = pool_set_config;
  pool_class->alloc_buffer = pool_alloc_buffer;
  pool_class->free_buffer = pool_free_buffer;
  pool_class->start = plain_pool_class->start;
  pool_class->stop = pool_stop;
}

static void
gst_cuda_vision_pool_init (GstCudaVisionPool *self)
{
  cuv_idle_init (GST_BUFFER_POOL (self));
}

GstBufferPool *
cuv_cuda_pool_new (GstCudaContext *context, CuvStream *stream, GstCaps *caps)
{
  GstBufferPool *pool = gst_object_ref_sink (g_object_new (gst_cuda_vision_pool_get_type (), NULL));
  GstStructure *config = gst_buffer_pool_get_config (pool);

  GST_CUDA_BUFFER_POOL (pool)->context = gst_object_ref (context);
  gst_buffer_pool_config_set_params (config, caps, 0, 0, 0);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  cuv_pool_config_set_stream (config, stream);
  if (!gst_buffer_pool_set_config (pool, config))
    gst_clear_object (&pool);
  return pool;
}
