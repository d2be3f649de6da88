/* Each row takes the lower envelope of its lines, as Felzenszwalb and Huttenlocher do, so the time
 * is linear in the pixels. */
#include "kernels/objects/distance.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

enum { STRIP_WIDTH = 512 };

typedef struct {
  const CuvByteMask *mask;
  const CuvPlane *dst;
  CuvPlane gaps;
} Job;

typedef struct {
  int column, cost;
} Line;

/* A "row" is a strip of columns, which is swept down and then up. */
CUV_VECTORIZED static void
find_gaps (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const int left = band->first * STRIP_WIDTH, height = job->gaps.height;
  const int width = cuv_min (band->end * STRIP_WIDTH, job->gaps.width) - left;
  const uint8_t black = job->mask->black;

  for (int y = 0; y < height; y++) {
    const uint8_t *restrict row = cuv_plane_row (&job->mask->plane, y) + left;
    const int16_t *above = (int16_t *) cuv_plane_row (&job->gaps, cuv_max (y - 1, 0)) + left;
    int16_t *gaps = (int16_t *) cuv_plane_row (&job->gaps, y) + left;

    for (int x = 0; y == 0 && x < width; x++)
      gaps[x] = row[x] > black ? CUV_NO_GAP : 0;
    for (int x = 0; y > 0 && x < width; x++)
      gaps[x] = (int16_t) (cuv_min (above[x] + 1, CUV_NO_GAP) * (row[x] > black));
  }
  for (int y = height - 2; y >= 0; y--) {
    const int16_t *below = (int16_t *) cuv_plane_row (&job->gaps, y + 1) + left;
    int16_t *gaps = (int16_t *) cuv_plane_row (&job->gaps, y) + left;

    for (int x = 0; x < width; x++)
      gaps[x] = (int16_t) cuv_min (gaps[x], below[x] + 1);
  }
}

/* Whether @middle is nowhere below both of the others. */
static bool
is_hidden (Line left, Line middle, Line right)
{
  return (int64_t) (middle.cost - left.cost) * (right.column - middle.column) >=
      (int64_t) (right.cost - middle.cost) * (middle.column - left.column);
}

static int
line_at (Line line, int x)
{
  return line.cost - 2 * x * line.column;
}

/* Finds the squares of the columns from @first to @last, to which no other column is nearer. */
static void
find_squares (const int16_t *gaps, int first, int last, Line *envelope, int *squares)
{
  int count = 0;

  for (int x = first; x <= last; x++) {
    const Line line = { x, x * x + gaps[x] * gaps[x] };

    while (count > 1 && is_hidden (envelope[count - 2], envelope[count - 1], line))
      count--;
    envelope[count++] = line;
  }
  for (int x = first, i = 0; x <= last; x++) {
    while (i + 1 < count && line_at (envelope[i + 1], x) <= line_at (envelope[i], x))
      i++;
    squares[x] = line_at (envelope[i], x) + x * x;
  }
}

CUV_VECTORIZED static void
take_roots (const int *restrict squares, int count, float *restrict distances)
{
  for (int x = 0; x < count; x++)
    distances[x] = cuv_distance_of_square (squares[x]);
}

/* No pixel need look past one that is not set, so each run of set pixels is taken alone. */
static void
find_distances (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const int width = job->dst->width;
  Line *envelope = band->scratch;
  int *squares = (int *) (envelope + width);

  for (int y = band->first; y < band->end; y++) {
    const int16_t *gaps = (const int16_t *) cuv_plane_row (&job->gaps, y);

    memset (squares, 0, sizeof (int) * width);
    for (int first = 0, end = 0; first < width; first = ++end) {
      while (end < width && gaps[end])
        end++;
      if (end > first)
        find_squares (gaps, cuv_max (first - 1, 0), cuv_min (end, width - 1), envelope, squares);
    }
    take_roots (squares, width, (float *) cuv_plane_row (job->dst, y));
  }
}

static void
distance_cpu (CuvExecutor *executor, const CuvByteMask *mask, const CuvPlane *dst)
{
  Job job = { mask, dst, cuv_plane_shape (dst->width, dst->height, 1, CUV_S16) };

  if (cuv_scratch_plane (executor, &job.gaps) &&
      cuv_bands_run (executor,
          &(CuvBands){ find_gaps, &job, cuv_ceil_div (dst->width, STRIP_WIDTH),
              4.0 * STRIP_WIDTH * dst->height }))
    cuv_bands_run (executor,
        &(CuvBands){ find_distances, &job, dst->height, dst->width * CUV_WORK_OF_SCALAR,
            (sizeof (Line) + sizeof (int)) * dst->width });
}

void
cuv_distance (CuvExecutor *executor, const CuvByteMask *mask, const CuvPlane *dst)
{
  const int mark = cuv_scratch_mark (executor);

  (executor->on_gpu ? cuv_distance_gpu : distance_cpu) (executor, mask, dst);
  cuv_scratch_rewind (executor, mark);
}
