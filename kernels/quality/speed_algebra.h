/* The eigenvalues and the QR factors of SpEED's covariance, for both backends.
 *
 * The methods are those of Golub and Van Loan's "Matrix Computations". They are in floats, and each
 * sum and product is rounded where libvmaf's is, so do not reorder them. VMAF jumps by whole points
 * where SpEED is exactly 0, and rounding alone decides that for equal chroma, and for a covariance
 * that is nearly singular.
 *
 * A team runs each function together: one thread on the CPU, or threads of one block on the GPU,
 * where all of a block's teams must make the same calls. */
#pragma once

#include "kernels/core/real.h"
#include "kernels/core/unfused.h"

#include <float.h>
#include <math.h>

enum { CUV_SPEED_SIDE = 5, CUV_SPEED_ORDER = CUV_SPEED_SIDE * CUV_SPEED_SIDE };

/* An eigenvalue or a pivot below this makes a covariance singular. It is also the relative size at
 * which an element beside the diagonal counts as 0. */
#define CUV_SPEED_EPSILON 1e-6

typedef struct {
  float at[CUV_SPEED_ORDER][CUV_SPEED_ORDER];
} CuvSpeedMatrix;

/* Memory that a team shares. */
typedef struct {
  CuvSpeedMatrix covariance, reflection, reduced[2], rotation[2];
  float normal[CUV_SPEED_ORDER], image[CUV_SPEED_ORDER];
  float diagonal[CUV_SPEED_ORDER], beside[CUV_SPEED_ORDER];
} CuvSpeedDesk;

/* The covariance times `rotation` from the left is `triangle`, which is upper triangular. */
typedef struct {
  float eigenvalues[CUV_SPEED_ORDER];
  CuvSpeedMatrix rotation, triangle;
} CuvSpeedModel;

typedef struct {
  int rank, size;
} CuvTeam;

CUV_INLINE void
cuv_team_meet (void)
{
#ifdef __CUDA_ARCH__
  __syncthreads ();
#endif
}

CUV_INLINE int
cuv_bit_length (uint32_t bits)
{
#ifdef __CUDA_ARCH__
  return 32 - __clz (bits);
#else
  return bits ? 32 - __builtin_clz (bits) : 0;
#endif
}

/* These two are rounded correctly, as the GPU's own are. They have no branch for extreme exponents,
 * since the search for eigenvalues waits for each. A quotient below 10⁻³⁰ may be off in its last
 * bit. */
CUV_INLINE float
cuv_speed_divide (float dividend, float divisor)
{
#ifdef __CUDA_ARCH__
  const float guess = cuv_reciprocal (divisor),
              inverse = fmaf (fmaf (-divisor, guess, 1), guess, guess);
  const float quotient = dividend * inverse;

  return fmaf (fmaf (-divisor, quotient, dividend), inverse, quotient);
#else
  return dividend / divisor;
#endif
}

/* For a @value from 1 to 2. */
CUV_INLINE float
cuv_speed_inverse_root (float value)
{
#ifdef __CUDA_ARCH__
  float guess;

  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(value));

  const float product = cuv_times (value, guess);
  const float error = fmaf (-guess, fmaf (value, guess, -product), fmaf (-guess, product, 1));
  return fmaf (fmaf (error, 0.375F, 0.5F), guess * error, guess);
#else
  return (float) (1 / sqrt ((double) value));
#endif
}

/* ab + cd */
CUV_INLINE float
cuv_two_products (float a, float b, float c, float d)
{
  return cuv_times (a, b) + cuv_times (c, d);
}

/* The dot product of two vectors from the element @first on. */
CUV_INLINE float
cuv_speed_dot (const float *a, const float *b, int first)
{
  float sum = 0;

  for (int i = first; i < CUV_SPEED_ORDER; i++)
    sum += cuv_times (a[i], b[i]);
  return sum;
}

/* Reflects the covariance's rows and columns from @first on, so that the row before them ends just
 * after its diagonal. Returns the element that is left there. */
CUV_INLINE float
cuv_speed_reflect (CuvTeam team, CuvSpeedDesk *desk, int first)
{
  const float *row = desk->covariance.at[first - 1];
  const float head = row[first], tail = sqrtf (cuv_speed_dot (row, row, first + 1));
  const int count = CUV_SPEED_ORDER - first;
  float *normal = desk->normal, *image = desk->image;

  if (tail == 0)
    return head;

  const float length = sqrtf (cuv_two_products (head, head, tail, tail));
  const float kept = head >= 0 ? -length : length, gain = (kept - head) / kept;

  for (int i = first + team.rank; i < CUV_SPEED_ORDER; i += team.size)
    normal[i] = i == first ? 1 : row[i] / (head - kept);
  cuv_team_meet ();
  for (int i = first + team.rank; i < CUV_SPEED_ORDER; i += team.size) {
    float sum = 0;

    for (int j = first; j < CUV_SPEED_ORDER; j++)
      sum += cuv_times (gain * desk->covariance.at[i][j], normal[j]);
    image[i] = sum;
  }
  cuv_team_meet ();

  const float along = -0.5F * gain * cuv_speed_dot (image, normal, first);
  for (int n = team.rank; n < count * count; n += team.size) {
    const int i = first + n / count, j = first + n % count;

    desk->covariance.at[i][j] -= cuv_two_products (image[i] + cuv_times (along, normal[i]),
        normal[j], normal[i], image[j] + cuv_times (along, normal[j]));
  }
  cuv_team_meet ();
  return kept;
}

/* Wilkinson's shift: the eigenvalue of [upper, beside; beside, lower] that is nearer to @lower. */
CUV_INLINE float
cuv_speed_shift (float upper, float beside, float lower)
{
  const float gap = (upper - lower) / 2;
  const float reach = fabsf (gap) + sqrtf (cuv_two_products (gap, gap, beside, beside));
  const float offset = gap == 0 ? fabsf (beside) : cuv_times (beside, beside / reach);

  return gap < 0 ? lower + offset : lower - offset;
}

/* One implicit QR step on the rows @first to @last of a tridiagonal matrix. Each rotation moves a
 * bulge one row down. */
CUV_INLINE void
cuv_speed_chase (float *diagonal, float *beside, int first, int last)
{
  const float shift = cuv_speed_shift (diagonal[last - 1], beside[last - 1], diagonal[last]);
  float corner = diagonal[first], edge = beside[first], bulge = edge;
  float pivot =
      CUV_SPEED_EPSILON * fabsf (shift) > fabsf (corner) + fabsf (edge) ? corner : corner - shift;

  for (int k = first; k < last; k++) {
    const float next_corner = diagonal[k + 1], next_edge = beside[k + 1];
    const bool is_steep = fabsf (bulge) > fabsf (pivot);
    const float lesser = is_steep ? pivot : bulge, greater = is_steep ? bulge : pivot;
    const float slope = cuv_speed_divide (
        greater < 0 ? lesser : -lesser, fmaxf (fabsf (pivot), fmaxf (fabsf (bulge), FLT_MIN)));
    const float major = cuv_speed_inverse_root (1 + cuv_times (slope, slope));
    const float c = major * (is_steep ? slope : 1), s = major * (is_steep ? 1 : slope);
    const float left = cuv_two_products (s, corner, c, edge);
    const float right = cuv_two_products (s, edge, c, next_corner);

    if (k > first)
      beside[k - 1] = cuv_two_products (c, pivot, -s, bulge);
    diagonal[k] = cuv_two_products (
        c, cuv_two_products (c, corner, -s, edge), s, cuv_two_products (s, next_corner, -c, edge));
    pivot = cuv_two_products (c, left, -s, right);
    corner = cuv_two_products (s, left, c, right);
    bulge = -s * next_edge;
    edge = c * next_edge;
  }
  diagonal[last] = corner;
  beside[last - 1] = pivot;
}

CUV_INLINE bool
cuv_speed_is_coupled (const CuvSpeedDesk *desk, int row)
{
  return row < CUV_SPEED_ORDER - 1 && desk->beside[row] != 0 &&
      fabsf (desk->beside[row]) >=
      CUV_SPEED_EPSILON * (fabsf (desk->diagonal[row]) + fabsf (desk->diagonal[row + 1]));
}

/* A bit for each row of the tridiagonal matrix that is still coupled to the next row. */
CUV_INLINE uint32_t
cuv_speed_couplings (const CuvSpeedDesk *desk)
{
  uint32_t bits = 0;

#ifdef __CUDA_ARCH__
  __syncthreads ();
  bits = __ballot_sync (~0U, cuv_speed_is_coupled (desk, threadIdx.x % 32));
  __syncthreads ();
#else
  for (int row = 0; row < CUV_SPEED_ORDER; row++)
    bits |= (uint32_t) cuv_speed_is_coupled (desk, row) << row;
#endif
  return bits;
}

/* Spoils the covariance on @desk. */
CUV_INLINE void
cuv_speed_find_eigenvalues (CuvTeam team, CuvSpeedDesk *desk, CuvSpeedModel *model)
{
  enum { MOST_STEPS = 500 };

  for (int row = 0; row < CUV_SPEED_ORDER; row++) {
    const float beside = row < CUV_SPEED_ORDER - 1 ? cuv_speed_reflect (team, desk, row + 1) : 0;

    if (team.rank == 0) {
      desk->diagonal[row] = desk->covariance.at[row][row];
      desk->beside[row] = beside;
    }
  }

  uint32_t coupled = cuv_speed_couplings (desk);
  for (int step = 0; coupled && step < MOST_STEPS; step++) {
    const int last = cuv_bit_length (coupled);
    const int first = cuv_bit_length (~coupled & ((1U << last) - 1));

    if (team.rank == 0)
      cuv_speed_chase (desk->diagonal, desk->beside, first, last);
    coupled &= cuv_speed_couplings (desk);
  }
  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    model->eigenvalues[i] = desk->diagonal[i];
}

CUV_INLINE void
cuv_speed_multiply (
    CuvTeam team, const CuvSpeedMatrix *a, const CuvSpeedMatrix *b, CuvSpeedMatrix *product)
{
  for (int n = team.rank; n < CUV_SPEED_ORDER * CUV_SPEED_ORDER; n += team.size) {
    const int i = n / CUV_SPEED_ORDER, j = n % CUV_SPEED_ORDER;
    float sum = 0;

    for (int k = 0; k < CUV_SPEED_ORDER; k++)
      sum += cuv_times (a->at[i][k], b->at[k][j]);
    product->at[i][j] = sum;
  }
}

/* Makes the reflection that clears the column @k of @matrix below its diagonal. */
CUV_INLINE void
cuv_speed_make_reflection (CuvTeam team, CuvSpeedDesk *desk, const CuvSpeedMatrix *matrix, int k)
{
  float *column = desk->image, *normal = desk->normal;

  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    column[i] = i < k ? 0 : matrix->at[i][k];
  cuv_team_meet ();

  const float length = sqrtf (cuv_speed_dot (column, column, k));
  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    normal[i] = i == k ? column[i] + length : column[i];
  cuv_team_meet ();

  const float size = sqrtf (cuv_speed_dot (normal, normal, k));
  for (int n = team.rank; n < CUV_SPEED_ORDER * CUV_SPEED_ORDER; n += team.size) {
    const int i = n / CUV_SPEED_ORDER, j = n % CUV_SPEED_ORDER;

    desk->reflection.at[i][j] =
        cuv_times (-2 * (normal[i] / size), normal[j] / size) + (float) (i == j);
  }
  cuv_team_meet ();
}

/* Keeps the covariance on @desk. */
CUV_INLINE void
cuv_speed_factor (CuvTeam team, CuvSpeedDesk *desk, CuvSpeedModel *model)
{
  const CuvSpeedMatrix *reduced = &desk->covariance, *rotation = &desk->rotation[1];

  for (int n = team.rank; n < CUV_SPEED_ORDER * CUV_SPEED_ORDER; n += team.size) {
    const int i = n / CUV_SPEED_ORDER, j = n % CUV_SPEED_ORDER;

    desk->rotation[1].at[i][j] = (float) (i == j);
  }
  for (int k = 0; k < CUV_SPEED_ORDER - 1; k++) {
    CuvSpeedMatrix *next = k == CUV_SPEED_ORDER - 2 ? &model->rotation : &desk->rotation[k % 2];

    cuv_speed_make_reflection (team, desk, reduced, k);
    cuv_speed_multiply (team, &desk->reflection, reduced, &desk->reduced[k % 2]);
    cuv_speed_multiply (team, &desk->reflection, rotation, next);
    cuv_team_meet ();
    reduced = &desk->reduced[k % 2];
    rotation = next;
  }
  cuv_speed_multiply (team, rotation, &desk->covariance, &model->triangle);
}

/* The model is singular if any of the team finds it so. */
CUV_INLINE bool
cuv_speed_is_singular (CuvTeam team, const CuvSpeedModel *model)
{
  bool is_singular = false;

  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    is_singular |= model->eigenvalues[i] < CUV_SPEED_EPSILON ||
        fabsf (model->triangle.at[i][i]) < CUV_SPEED_EPSILON;
  return is_singular;
}

/* Finds the vector that the covariance turns into @target. */
CUV_INLINE void
cuv_speed_solve (CuvTeam team, const CuvSpeedModel *model, const float *target, float *solution)
{
  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    solution[i] = cuv_speed_dot (model->rotation.at[i], target, 0);
  cuv_team_meet ();
  for (int i = CUV_SPEED_ORDER - 1; team.rank == 0 && i >= 0; i--) {
    float rest = solution[i];

    for (int k = i + 1; k < CUV_SPEED_ORDER; k++)
      rest -= cuv_times (solution[k], model->triangle.at[i][k]);
    solution[i] = rest / model->triangle.at[i][i];
  }
  cuv_team_meet ();
}
