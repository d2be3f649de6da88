#include "plugin/memory/host_pool.h"

#include "plugin/memory/idle.h"

#include <gst/video/gstvideopool.h>

typedef GstVideoBufferPool GstCudaVisionVideoPool;
typedef GstVideoBufferPoolClass GstCudaVisionVideoPoolClass;
typedef GstBufferPool GstCudaVisionMatrixPool;
typedef GstBufferPoolClass GstCudaVisionMatrixPoolClass;

GType gst_cuda_vision_video_pool_get_type (void);
GType gst_cuda_vision_matrix_pool_get_type (void);
G_DEFINE_TYPE (GstCudaVisionVideoPool, gst_cuda_vision_video_pool, GST_TYPE_VIDEO_BUFFER_POOL)
G_DEFINE_TYPE (GstCudaVisionMatrixPool, gst_cuda_vision_matrix_pool, GST_TYPE_BUFFER_POOL)

static void
gst_cuda_vision_video_pool_class_init (GstCudaVisionVideoPoolClass *klass)
{
  cuv_idle_install_methods (GST_BUFFER_POOL_CLASS (klass));
}

static void
gst_cuda_vision_video_pool_init (GstCudaVisionVideoPool *self)
{
  cuv_idle_init (GST_BUFFER_POOL (self));
}

static void
gst_cuda_vision_matrix_pool_class_init (GstCudaVisionMatrixPoolClass *klass)
{
  cuv_idle_install_methods (klass);
}

static void
gst_cuda_vision_matrix_pool_init (GstCudaVisionMatrixPool *self)
{
  cuv_idle_init (self);
}

GstBufferPool *
cuv_host_pool_new (
    GstAllocator *allocator, GstCaps *caps, const CuvFormat *format, guint min_buffers)
{
  const GType type = cuv_format_is_matrix (format) ? gst_cuda_vision_matrix_pool_get_type () :
                                                     gst_cuda_vision_video_pool_get_type ();
  GstBufferPool *pool = gst_object_ref_sink (g_object_new (type, NULL));
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (
      config, caps, cuv_format_default_layout (format).size, min_buffers, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  if (!gst_buffer_pool_set_config (pool, config))
    gst_clear_object (&pool);
  return pool;
}
