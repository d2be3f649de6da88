/* Where the samples of packed formats lie, and moving them to and from 16-bit samples. Private to
 * cuv_copy(). */
#pragma once

#include "kernels/core/executor.h"

#include <string.h>

CUV_BEGIN_DECLS

#ifdef __CUDA_ARCH__
#define CUV_UNROLL_FIELDS _Pragma ("unroll")
#elif defined(__CUDACC__)
#define CUV_UNROLL_FIELDS
#else
#define CUV_UNROLL_FIELDS _Pragma ("GCC unroll 12")
#endif

enum { CUV_PACKED_BITS = 10, CUV_MAX_GROUP_WORDS = 4, CUV_MAX_GROUP_FIELDS = 12 };

/* A group of little-endian words. Its fields follow each other from the lowest bit of the first
 * word, and each channel's fields are in the order of their pixels. A field has CUV_PACKED_BITS
 * bits, or as many as its word has left. */
typedef struct {
  int words, fields_in_word;
  int8_t channel[CUV_MAX_GROUP_FIELDS];
} CuvGroup;

CUV_INLINE CuvGroup
cuv_group_of (CuvPackingKind kind)
{
  const CuvGroup v210 = { 4, 3, { 1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 2, 0 } },
                 rgb10a2 = { 1, 4, { 0, 1, 2, CUV_ALPHA } };

  return kind == CUV_PACKED_V210 ? v210 : rgb10a2;
}

/* The 16-bit samples of one channel. */
typedef struct {
  uint8_t *data;
  ptrdiff_t stride;
  int step;
  int width; /* 0 for a channel that is left out */
  int in_group, skipped;
} CuvLooseChannel;

typedef struct {
  CuvPackingKind kind;
  bool packs; /* or else it unpacks */
  uint8_t *words;
  ptrdiff_t stride;
  int groups, rows;
  int first_whole, end_whole; /* the groups in which every field has a sample */
  CuvLooseChannel channels[CUV_MAX_INTERLEAVED];
} CuvRepacking;

/* Copies a Unit. The GPU needs to be told if it is @aligned, or it goes byte by byte. */
#ifdef __CUDA_ARCH__
#define CUV_MOVE(Unit, to, from, aligned) \
  ((aligned) ? (void) (*(Unit *) (to) = *(const Unit *) (from)) : \
               (void) memcpy (to, from, sizeof (Unit)))
#else
#define CUV_MOVE(Unit, to, from, aligned) memcpy (to, from, sizeof (Unit))
#endif

/* Packs or unpacks group @x of row @y. Unless it is @whole, fields that have no sample are left as
 * they are. A short field is scaled, so that 2 bits are 0, 341, 682 and 1023. With all arguments
 * but the job and the position constant, no look-up is left. */
CUV_INLINE void
cuv_repack_group (const CuvRepacking *job, CuvPackingKind kind, bool packs, bool whole,
    bool aligned, int x, int y)
{
  const CuvGroup group = cuv_group_of (kind);
  const uint32_t highest = (1 << CUV_PACKED_BITS) - 1;
  uint8_t *packed = job->words + y * job->stride + x * group.words * sizeof (uint32_t);
  uint32_t words[CUV_MAX_GROUP_WORDS] = { 0 };
  int seen[CUV_MAX_INTERLEAVED] = { 0 };

  CUV_UNROLL_FIELDS
  for (int w = 0; w < group.words; w++)
    if (!packs || !whole)
      CUV_MOVE (uint32_t, &words[w], packed + w * sizeof (uint32_t), aligned);

  CUV_UNROLL_FIELDS
  for (int f = 0; f < group.words * group.fields_in_word; f++) {
    const CuvLooseChannel *channel = &job->channels[group.channel[f]];
    const int pixel = x * channel->in_group - channel->skipped + seen[group.channel[f]]++;
    const int w = f / group.fields_in_word, shift = f % group.fields_in_word * CUV_PACKED_BITS;
    const uint32_t mask = highest << shift >> shift, unit = highest / mask;
    uint16_t sample;

    if (!whole && (unsigned) pixel >= (unsigned) channel->width)
      continue;

    uint8_t *loose = channel->data + y * channel->stride + pixel * channel->step;
    if (packs) {
      CUV_MOVE (uint16_t, &sample, loose, aligned);
      words[w] &= ~(mask << shift);
      words[w] |= (cuv_min (sample, (int) highest) + unit / 2) / unit << shift;
    } else {
      sample = (uint16_t) ((words[w] >> shift & mask) * unit);
      CUV_MOVE (uint16_t, loose, &sample, aligned);
    }
  }

  CUV_UNROLL_FIELDS
  for (int w = 0; w < group.words; w++)
    if (packs)
      CUV_MOVE (uint32_t, packed + w * sizeof (uint32_t), &words[w], aligned);
}

/* cuv_copy() where @src, @dst or both are packed. */
void cuv_repack (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst);

void cuv_repack_gpu (CuvExecutor *executor, const CuvRepacking *job);

CUV_END_DECLS
