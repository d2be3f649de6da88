/* A thread takes a strip 8 bytes wide and a few pairs of rows high. It loads all that the strip
 * needs of the five fields at once, so that its rows share loads and differences. No sample looks
 * sideways, so slots do not matter. Arithmetic and memory bound it about equally. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/each.cuh"
#include "kernels/core/plane_jobs.cuh"
#include "kernels/video/deinterlace.h"

namespace {

constexpr int PAIRS = 4; /* of rows, for each thread */
constexpr int WARPS = 4; /* one above the other, in a block */
constexpr int WORDS = 2;

struct alignas (4 * WORDS) Piece {
  uint32_t word[WORDS];
};

struct Job : CuvDeinterlaceJob {
  int row_bytes, blocks_across;
  /* An instruction holds one constant. As a second, this would cost a move for each sample. */
  uint32_t bias_bits;
};

/* A strip's part of COUNT rows of one field. */
template <class Sample, int COUNT> struct Field {
  Piece rows[COUNT];

  __device__ void load (const CuvPlane &plane, int at, int top, int height)
  {
#pragma unroll
    for (int k = 0; k < COUNT; k++)
      rows[k] = *(const Piece *) (cuv_plane_row (&plane, cuv_field_row (top + 2 * k, height)) + at);
  }

  /* Sample @i of word @w in N rows from @first on, with the bias that cuv_field_fill() takes. */
  template <int N>
  __device__ void read (int first, int w, int i, const Job &job, float (&to)[N]) const
  {
    const int shift = job.src.type.shift;

#pragma unroll
    for (int k = 0; k < N; k++) {
      const uint32_t word = rows[first + k].word[w];

      to[k] = __uint_as_float (sizeof (Sample) == 1 ?
              __byte_perm (word, job.bias_bits, 0x7650 + i) :
              ((word >> (16 * i + shift)) & (0xffff >> shift)) | CUV_FIELD_BIAS_BITS);
    }
  }
};

template <class Sample, bool ADAPTIVE>
__global__ void
__launch_bounds__ (WARP *WARPS) deinterlace (const __grid_constant__ PlaneJobs<Job> all_jobs)
{
  await_earlier_kernels ();

  constexpr int IN_WORD = 4 / sizeof (Sample);
  const PlaneJob<Job> own_job = all_jobs.of_this_block<1> ();
  const Job &job = own_job.job;
  const int at = (own_job.block % job.blocks_across * WARP + threadIdx.x) * sizeof (Piece),
            top = (own_job.block / job.blocks_across * WARPS + threadIdx.y) * 2 * PAIRS;
  const int height = job.src.height, parity = job.parity, missing = top + 1 - parity;
  const int shift = job.src.type.shift, highest = (1 << job.src.type.bits) - 1;
  Field<Sample, PAIRS + 3> own;
  Field<Sample, PAIRS + 2> earlier, later;
  Field<Sample, PAIRS + 1> earliest, latest;

  if (at >= job.row_bytes || top >= height)
    return;
  own.load (job.src, at, missing - 3, height);
  if constexpr (ADAPTIVE) {
    earlier.load (job.earlier[0], at, missing - 2, height);
    later.load (job.later[0], at, missing - 2, height);
    earliest.load (job.earlier[1], at, missing - 1, height);
    latest.load (job.later[1], at, missing - 1, height);
  }

  Piece made[PAIRS];
#pragma unroll
  for (int w = 0; w < WORDS; w++) {
    int values[PAIRS][IN_WORD];

#pragma unroll
    for (int i = 0; i < IN_WORD; i++) {
#pragma unroll
      for (int pair = 0; pair < PAIRS; pair++) {
        CuvFieldColumn column;

        own.read (pair, w, i, job, column.own);
        if constexpr (ADAPTIVE) {
          earlier.read (pair, w, i, job, column.earlier);
          later.read (pair, w, i, job, column.later);
          earliest.read (pair, w, i, job, column.earliest);
          latest.read (pair, w, i, job, column.latest);
        }
        values[pair][i] = __float_as_int (cuv_field_fill (&column, ADAPTIVE)) - CUV_FIELD_BIAS_BITS;
      }
    }
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair++) {
      const int *v = values[pair];

      if constexpr (sizeof (Sample) == 1)
        made[pair].word[w] = pack_bytes (v[0], v[1], v[2], v[3]);
      else
        made[pair].word[w] =
            __byte_perm (cuv_clamp (v[0], 0, highest), cuv_clamp (v[1], 0, highest), 0x5410)
            << shift;
    }
  }

#pragma unroll
  for (int pair = 0; pair < PAIRS; pair++) {
    const int kept_row = top + 2 * pair + parity, made_row = missing + 2 * pair;
    Piece kept;

#pragma unroll
    for (int w = 0; w < WORDS; w++)
      kept.word[w] = parity ? own.rows[pair + 2].word[w] : own.rows[pair + 1].word[w];
    if (kept_row < height)
      *(Piece *) (cuv_plane_row (&job.dst, kept_row) + at) = kept;
    if (made_row < height)
      *(Piece *) (cuv_plane_row (&job.dst, made_row) + at) = made[pair];
  }
}

} // namespace

void
cuv_deinterlace_gpu (CuvExecutor *executor, const CuvDeinterlaceJob *jobs, const CuvImage *src)
{
  if (!cuv_field_is_unsigned (&jobs->src)) {
    for (const CuvDeinterlaceJob *job = jobs; job < jobs + src->n_planes; job++)
      launch_each<cuv_deinterlace_sample> (executor, generic (executor, "deinterlace any type"),
          *job, job->src.width * job->src.slots, job->src.height);
    return;
  }

  const auto kernel = jobs->src.type.depth == CUV_U8 ?
      (jobs->adaptive ? deinterlace<uint8_t, true> : deinterlace<uint8_t, false>) :
      (jobs->adaptive ? deinterlace<uint16_t, true> : deinterlace<uint16_t, false>);

  launch_planes<Job> (
      src,
      [&] (PlaneJobs<Job> &all_jobs, int p) {
        const int row_bytes = cuv_plane_row_bytes (&jobs[p].src),
                  across = cuv_ceil_div (row_bytes, WARP * sizeof (Piece));

        all_jobs.add ({ jobs[p], row_bytes, across, CUV_FIELD_BIAS_BITS },
            across * cuv_ceil_div (jobs[p].src.height, 2 * PAIRS * WARPS));
      },
      [&] (const PlaneJobs<Job> &all_jobs) {
        launch (executor, { "deinterlace", all_jobs.grid, dim3 (WARP, WARPS) }, kernel, all_jobs);
      });
}
