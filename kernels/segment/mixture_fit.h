/* Private to mixture.c and mixture.cu: from examples to moments, and from those to a mixture. */
#pragma once

#include "kernels/segment/mixture.h"

CUV_BEGIN_DECLS

/* The count, the sum of each colour, and the lower triangle of the sums of their products. */
enum { CUV_MOMENTS = 1 + CUV_COLORS + CUV_COLORS * (CUV_COLORS + 1) / 2 };

typedef struct {
  CuvExamples examples;
  bool afresh;
  CuvMixtures *mixtures;
  unsigned long long (*moments)[CUV_MOMENTS]; /* of each component of both, from cuv_tally() */
} CuvLesson;

typedef struct {
  double weight, mean[CUV_COLORS], covariance[CUV_COLORS][CUV_COLORS];
} CuvCluster;

/* The row of the moments that a pixel goes to, or -1. */
CUV_INLINE int
cuv_lesson_assign (const CuvLesson *lesson, int x, int y)
{
  const CuvExamples *examples = &lesson->examples;
  const int value = cuv_plane_row (&examples->classes, y)[x];
  const int side = value >= examples->low[1];
  int index = 0;

  if (value < examples->low[side] || value > examples->high[side])
    return -1;
  if (!lesson->afresh)
    cuv_mixture_cost (
        &lesson->mixtures->of[side], *cuv_pixel_at (&examples->picture, x, y), &index);
  return side * CUV_COMPONENTS + index;
}

CUV_INLINE void
cuv_moments_add_pixel (uint32_t *moments, CuvPixel pixel)
{
  moments[0]++;
  for (int row = 0; row < CUV_COLORS; row++) {
    moments[1 + row] += pixel.color[row];
    for (int c = 0; c <= row; c++)
      moments[1 + CUV_COLORS + row * (row + 1) / 2 + c] += pixel.color[row] * pixel.color[c];
  }
}

CUV_INLINE CuvCluster
cuv_cluster_of (const unsigned long long *moments)
{
  const unsigned long long *products = moments + 1 + CUV_COLORS;
  CuvCluster cluster = { (double) moments[0] };

  for (int row = 0; row < CUV_COLORS; row++) {
    cluster.mean[row] = (double) moments[1 + row] / cluster.weight;
    for (int c = 0; c <= row; c++)
      cluster.covariance[row][c] = cluster.covariance[c][row] =
          (double) *products++ / cluster.weight - cluster.mean[row] * cluster.mean[c];
  }
  return cluster;
}

/* Cuts the cluster that varies most in one colour into the halves of that Gaussian. Returns whether
 * any was wide enough. */
CUV_INLINE bool
cuv_clusters_split (CuvCluster *clusters, int count)
{
  const double half_mean = 0.8; /* of a standard normal distribution */
  double widest = 4, shift[CUV_COLORS];
  CuvCluster *parent = NULL;
  int axis = 0;

  for (int i = 0; i < count; i++) {
    for (int c = 0; c < CUV_COLORS; c++) {
      /* The margin keeps the last bit, which the backends round differently, from breaking a
       * tie. */
      if (clusters[i].covariance[c][c] > widest * (1 + 1e-9)) {
        widest = clusters[i].covariance[c][c];
        parent = &clusters[i];
        axis = c;
      }
    }
  }
  if (!parent)
    return false;

  for (int c = 0; c < CUV_COLORS; c++)
    shift[c] = half_mean * parent->covariance[axis][c] / sqrt (widest);
  for (int i = 0; i < CUV_COLORS * CUV_COLORS; i++)
    parent->covariance[i / CUV_COLORS][i % CUV_COLORS] -=
        shift[i / CUV_COLORS] * shift[i % CUV_COLORS];
  parent->weight /= 2;
  clusters[count] = *parent;
  for (int c = 0; c < CUV_COLORS; c++) {
    parent->mean[c] -= shift[c];
    clusters[count].mean[c] += shift[c];
  }
  return true;
}

/* Whitens by the inverse of the Cholesky factor of the covariance. */
CUV_INLINE CuvComponent
cuv_component_of (const CuvCluster *cluster, double total_weight)
{
  /* Added to each variance. It models noise, and keeps a flat colour's costs within 32 bits. */
  const double least_variance = 1;
  const double (*v)[CUV_COLORS] = cluster->covariance;
  const double a = sqrt (v[0][0] + least_variance), b = v[1][0] / a,
               c = sqrt (v[1][1] + least_variance - b * b), d = v[2][0] / a,
               e = (v[2][1] - b * d) / c, f = sqrt (v[2][2] + least_variance - d * d - e * e);
  const double inverse[] = { 1 / a, -b / (a * c), 1 / c, (b * e - c * d) / (a * c * f),
    -e / (c * f), 1 / f };
  CuvComponent component;

  for (int row = 0, i = 0; row < CUV_COLORS; row++) {
    double centre = 0;

    for (int column = 0; column <= row; column++, i++) {
      component.whiten[i] = (int32_t) rint (inverse[i] * (1 << CUV_WHITEN_BITS));
      centre += component.whiten[i] * cluster->mean[column];
    }
    /* Few examples can put the centre at a half exactly, where rounding would depend on the last
     * bit. */
    component.centre[row] = (int32_t) rint (centre + 1e-6);
  }
  component.bias =
      (int32_t) rint (log (a * c * f * total_weight / cluster->weight) * (1 << CUV_COST_BITS));
  return component;
}

/* Fits the mixture of one @side, and clears its moments. */
CUV_INLINE void
cuv_lesson_fit_at (const CuvLesson *lesson, int side, int unused)
{
  CuvMixture *mixture = &lesson->mixtures->of[side];
  CuvCluster clusters[CUV_COMPONENTS];
  double total_weight = 0;
  int count = 0;

  for (int i = 0; i < CUV_COMPONENTS; i++) {
    unsigned long long *moments = lesson->moments[side * CUV_COMPONENTS + i];

    total_weight += (double) moments[0];
    if (moments[0])
      clusters[count++] = cuv_cluster_of (moments);
    for (int m = 0; m < CUV_MOMENTS; m++)
      moments[m] = 0;
  }
  if (count < CUV_COMPONENTS && cuv_clusters_split (clusters, count))
    count++;
  for (int i = 0; i < count; i++)
    mixture->components[i] = cuv_component_of (&clusters[i], total_weight);
  mixture->count = count;
}

void cuv_mixtures_learn_gpu (CuvExecutor *executor, const CuvLesson *lesson);

CUV_END_DECLS
