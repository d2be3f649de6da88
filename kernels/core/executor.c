#include "kernels/core/executor.h"

#include "kernels/core/band_state.h"
#include "kernels/core/branch.h"
#include "kernels/core/pool.h"

#include <glib.h>
#include <string.h>

enum {
  SCRATCH_ROW_ALIGNMENT = 128,
  TABLE_COUNT = 8,
  TENSOR_CORE_ARCHITECTURE = 80,
  EARLY_START_ARCHITECTURE = 90,
};

/* About 50 ms on an H200. A desktop's watchdog ends a launch after 2 s, and its card may be 30
 * times slower. */
static const double LAUNCH_WORK = 1e11;

typedef struct {
  CuvTableFill fill;
  void *key;
  size_t key_size;
  guint64 last_use;
  CuvBlock block;
} Table;

struct CuvExecutorPrivate {
  char *failure;
  GArray *scratch;
  int scratch_used;
  CuvBlock results, tally;
  int interrupted;
  Table tables[TABLE_COUNT];
  guint64 table_uses;
  CuvBandState bands;
  CuvBranches branches;
};

static void
block_clear (CuvExecutor *executor, CuvBlock *block)
{
  if (!executor->on_gpu)
    g_free (block->data);
  else if (block->data)
    cuv_check (executor, block->pinned ? cudaFreeHost (block->data) : cudaFree (block->data),
        "free memory");
  *block = (CuvBlock){ .pinned = block->pinned };
}

void
cuv_blocks_clear (CuvExecutor *executor, CuvBlock *blocks, int count)
{
  for (int i = 0; i < count; i++)
    block_clear (executor, &blocks[i]);
}

/* New memory is zeroed, since kernels read the padding of rows. */
void *
cuv_block_reserve (CuvExecutor *executor, CuvBlock *block, size_t size)
{
  if (executor->priv->failure)
    return NULL;
  if (block->size >= size)
    return block->data;

  /* Kernels that were launched earlier may still use the old memory. */
  if (block->data && !cuv_executor_wait_because (executor, "a block of memory has to grow"))
    return NULL;
  block_clear (executor, block);

  if (executor->on_gpu && block->pinned) {
    cuv_check (executor, cudaHostAlloc (&block->data, size, cudaHostAllocMapped),
        "allocate pinned memory");
  } else if (executor->on_gpu) {
    if (cuv_check (executor, cudaMalloc (&block->data, size), "allocate GPU memory"))
      cuv_check (
          executor, cudaMemsetAsync (block->data, 0, size, executor->stream), "clear GPU memory");
  } else {
    block->data = g_try_malloc0 (size);
    if (!block->data)
      cuv_check (executor, cudaErrorMemoryAllocation, "allocate system memory");
  }
  if (executor->priv->failure)
    return NULL;
  block->size = size;
  return block->data;
}

CuvExecutor *
cuv_executor_new_cpu (void)
{
  CuvExecutor *executor = g_new0 (CuvExecutor, 1);

  executor->priv = g_new0 (CuvExecutorPrivate, 1);
  executor->priv->scratch = g_array_new (FALSE, TRUE, sizeof (CuvBlock));
  executor->priv->results.pinned = true;
  return executor;
}

CuvExecutor *
cuv_executor_new_gpu (cudaStream_t stream)
{
  CuvExecutor *executor = cuv_executor_new_cpu ();
  int device = 0, architecture = 0;

  executor->on_gpu = true;
  executor->stream = stream;
  executor->launch_work = LAUNCH_WORK;
  cuv_check (executor, cudaGetDevice (&device), "find the current GPU");
  cuv_check (executor,
      cudaDeviceGetAttribute (&executor->multiprocessors, cudaDevAttrMultiProcessorCount, device),
      "query the GPU");
  cuv_check (executor, cuv_kernel_architecture (&architecture), "load the kernels on this GPU");
  executor->tensor_cores = architecture >= TENSOR_CORE_ARCHITECTURE;
  executor->starts_early = architecture >= EARLY_START_ARCHITECTURE;
  return executor;
}

void
cuv_executor_free (CuvExecutor *executor)
{
  CuvExecutorPrivate *priv = executor->priv;

  executor->listen = NULL;
  cuv_executor_wait (executor);
  cuv_branches_clear (executor);
  for (guint i = 0; i < priv->scratch->len; i++)
    block_clear (executor, &g_array_index (priv->scratch, CuvBlock, i));
  for (int i = 0; i < TABLE_COUNT; i++) {
    block_clear (executor, &priv->tables[i].block);
    g_free (priv->tables[i].key);
  }
  block_clear (executor, &priv->results);
  block_clear (executor, &priv->tally);
  if (priv->bands.uses_pool)
    cuv_pool_unref ();
  g_array_unref (priv->scratch);
  g_free (priv->failure);
  g_free (priv);
  g_free (executor);
}

const char *
cuv_executor_failure (const CuvExecutor *executor)
{
  return executor->priv->failure;
}

bool
cuv_check (CuvExecutor *executor, cudaError_t status, const char *action)
{
  CuvExecutorPrivate *priv = executor->priv;

  if (status != cudaSuccess && !priv->failure)
    priv->failure = g_strdup_printf ("could not %s: %s", action, cudaGetErrorString (status));
  return !priv->failure;
}

void
cuv_note (const CuvExecutor *executor, CuvNote note, const char *what)
{
  if (executor->listen)
    executor->listen (executor->listener, note, what);
}

bool
cuv_executor_wait (CuvExecutor *executor)
{
  return cuv_executor_wait_because (executor, "it needs a result from the GPU");
}

bool
cuv_executor_wait_because (CuvExecutor *executor, const char *reason)
{
  if (executor->on_gpu)
    cuv_note (executor, CUV_NOTE_HOST_WAIT, reason);
  return cuv_check (executor,
      executor->on_gpu ? cudaStreamSynchronize (executor->stream) : cudaSuccess,
      "finish the work on the GPU");
}

void
cuv_executor_interrupt (CuvExecutor *executor, bool interrupted)
{
  g_atomic_int_set (&executor->priv->interrupted, interrupted);
}

bool
cuv_executor_is_interrupted (const CuvExecutor *executor)
{
  return g_atomic_int_get (&executor->priv->interrupted);
}

CuvBandState *
cuv_executor_band_state (CuvExecutor *executor)
{
  return &executor->priv->bands;
}

CuvBranches *
cuv_executor_branches (CuvExecutor *executor)
{
  return &executor->priv->branches;
}

void
cuv_executor_take_failure (CuvExecutor *executor, const CuvExecutor *other)
{
  if (!executor->priv->failure)
    executor->priv->failure = g_strdup (other->priv->failure);
}

int
cuv_scratch_mark (const CuvExecutor *executor)
{
  return executor->priv->scratch_used;
}

void
cuv_scratch_rewind (CuvExecutor *executor, int mark)
{
  executor->priv->scratch_used = mark;
}

void *
cuv_scratch (CuvExecutor *executor, size_t size)
{
  CuvExecutorPrivate *priv = executor->priv;
  const int index = priv->scratch_used++;

  if (index == (int) priv->scratch->len)
    g_array_set_size (priv->scratch, index + 1);
  return cuv_block_reserve (
      executor, &g_array_index (priv->scratch, CuvBlock, index), MAX (size, 1));
}

/* Returns the bytes that it then takes. */
static size_t
make_plain (CuvPlane *plane)
{
  plane->step = cuv_plane_pixel_bytes (plane);
  plane->type.swapped = false;
  plane->packing = (CuvPacking){ 0 };
  plane->stride = cuv_round_up (cuv_plane_padded_bytes (plane), SCRATCH_ROW_ALIGNMENT);
  return plane->stride * plane->height;
}

bool
cuv_scratch_plane (CuvExecutor *executor, CuvPlane *plane)
{
  plane->data = cuv_scratch (executor, make_plain (plane));
  return plane->data != NULL;
}

bool
cuv_scratch_image (CuvExecutor *executor, CuvImage *image)
{
  for (int p = 0; p < image->n_planes; p++)
    if (!cuv_scratch_plane (executor, &image->planes[p]))
      return false;
  return true;
}

void *
cuv_results (CuvExecutor *executor, size_t size)
{
  return cuv_block_reserve (executor, &executor->priv->results, size);
}

void *
cuv_tally (CuvExecutor *executor, size_t size)
{
  return cuv_block_reserve (executor, &executor->priv->tally, size);
}

bool
cuv_block_plane (CuvExecutor *executor, CuvBlock *block, CuvPlane *plane)
{
  plane->data = cuv_block_reserve (executor, block, make_plain (plane));
  return plane->data != NULL;
}

bool
cuv_block_image (CuvExecutor *executor, CuvBlock *block, CuvImage *image)
{
  size_t size = 0;

  for (int p = 0; p < image->n_planes; p++)
    size += make_plain (&image->planes[p]);

  uint8_t *next = cuv_block_reserve (executor, block, size);
  for (CuvPlane *plane = image->planes; next && plane < image->planes + image->n_planes; plane++) {
    plane->data = next;
    next += plane->stride * plane->height;
  }
  return next != NULL;
}

const void *
cuv_table (CuvExecutor *executor, CuvTableFill fill, const void *key, size_t key_size, size_t size)
{
  CuvExecutorPrivate *priv = executor->priv;
  Table *oldest = priv->tables;

  for (Table *table = priv->tables; table < priv->tables + TABLE_COUNT; table++) {
    if (table->fill == fill && table->key_size == key_size &&
        memcmp (table->key, key, key_size) == 0) {
      table->last_use = ++priv->table_uses;
      return table->block.data;
    }
    if (table->last_use < oldest->last_use)
      oldest = table;
  }

  oldest->fill = NULL;
  void *data = cuv_block_reserve (executor, &oldest->block, size);
  if (!data)
    return NULL;

  if (executor->on_gpu) {
    /* A copy from pageable memory has read its source by the time it returns. */
    g_autofree void *host = g_malloc (size);

    fill (key, host);
    if (!cuv_check (executor,
            cudaMemcpyAsync (data, host, size, cudaMemcpyHostToDevice, executor->stream),
            "upload a table"))
      return NULL;
  } else {
    fill (key, data);
  }

  g_free (oldest->key);
  *oldest = (Table){ fill, g_memdup2 (key, key_size), key_size, ++priv->table_uses, oldest->block };
  return data;
}
