#include "kernels/video/draw.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

enum { GLYPHS = 6, LARGEST_GLYPH = 40, ATLAS_BYTES = GLYPHS * 2048 };

/* Video, or a matrix that holds a picture. */
static CuvFormat
any_canvas (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  if (!cuv_format_is_matrix (&format))
    return format;
  format.depth = (CuvDepth[]){ CUV_U8, CUV_U16, CUV_F32 }[rig_int (rig, 0, 2)];
  format.channels = (int[]){ 1, 3, 4 }[rig_int (rig, 0, 2)];
  return format;
}

/* An atlas in the one row of an image. @places gets the offset of each glyph. */
static const Twin *
random_atlas (Rig *rig, uint32_t places[GLYPHS])
{
  Twin *twin =
      rig_twin (rig, &(CuvImage){ 1, 1, false, { cuv_plane_shape (ATLAS_BYTES, 1, 1, CUV_U8) } });
  uint8_t *atlas = twin->on[CPU].planes[0].data;

  for (int i = 0, place = 0; i < GLYPHS; i++) {
    CuvGlyph glyph = { rig_int (rig, 1, LARGEST_GLYPH) };

    glyph.height = rig_int (rig, 1, LARGEST_GLYPH);
    memcpy (atlas + place, &glyph, sizeof glyph);
    for (int k = 0; k < cuv_glyph_bytes (glyph) - (int) sizeof glyph; k++) {
      const int x = k % cuv_glyph_pitch (glyph) - CUV_GLYPH_MARGIN;

      if (x < 0 || x >= glyph.width)
        atlas[place + sizeof glyph + k] = 0;
    }
    places[i] = place;
    place += cuv_glyph_bytes (glyph);
  }
  rig_upload (twin);
  return twin;
}

/* Often thin, and often against an end of the range from @low up to @high. */
static void
random_range (GRand *random, int low, int high, int16_t *first, int16_t *end)
{
  const int slack = (high - low) / 8 + 1;
  const int from = cuv_clamp (g_rand_int_range (random, low - slack, high), low, high - 1),
            longest = g_rand_int_range (random, 0, 4) ? high - low + slack : 3;

  *first = from;
  *end = cuv_min (from + g_rand_int_range (random, 1, longest + 1), high);
}

static CuvEdges
random_edges (GRand *random, CuvEdges within)
{
  CuvEdges edges;

  random_range (random, within.left, within.right, &edges.left, &edges.right);
  random_range (random, within.top, within.bottom, &edges.top, &edges.bottom);
  return edges;
}

/* Each side is up to 8 pixels thick, or is missing as where a box leaves the frame. */
static CuvEdges
outline_hole (GRand *random, CuvEdges hole)
{
  hole.left += g_rand_int_range (random, 0, 9);
  hole.top += g_rand_int_range (random, 0, 9);
  hole.right -= g_rand_int_range (random, 0, 9);
  hole.bottom -= g_rand_int_range (random, 0, 9);
  return hole.left < hole.right && hole.top < hole.bottom ? hole : (CuvEdges){ 0 };
}

static CuvShape
random_shape (GRand *random, const CuvPlane *frame, const uint32_t places[GLYPHS], GArray *letters)
{
  const int codes = frame->type.depth == CUV_F32 ? UINT16_MAX + 1 : 1 << frame->type.bits;
  const int kind = g_rand_int_range (random, 0, 5);
  CuvShape shape = { random_edges (random, (CuvEdges){ 0, 0, frame->width, frame->height }),
    .first_letter = (int) letters->len };
  const CuvEdges bounds = shape.bounds;

  for (int c = 0; c < 4; c++) {
    shape.paint.code[c] = g_rand_int_range (random, 0, codes);
    shape.ink.code[c] = g_rand_int_range (random, 0, codes);
  }
  if (kind == 0)
    shape.hole = random_edges (random, bounds);
  else if (kind < 3)
    shape.hole = outline_hole (random, bounds);
  else
    shape.n_letters = g_rand_int_range (random, 0, kind == 3 ? 8 : 80);
  for (int i = 0; i < shape.n_letters; i++) {
    CuvLetter letter = { .glyph = places[g_rand_int_range (random, 0, GLYPHS)] };

    letter.x = g_rand_int_range (random, bounds.left - LARGEST_GLYPH, bounds.right + 2);
    letter.y = g_rand_int_range (random, bounds.top - LARGEST_GLYPH, bounds.bottom + 2);
    g_array_append_val (letters, letter);
  }
  return shape;
}

static void
shapes (Rig *rig)
{
  const CuvFormat format = any_canvas (rig);
  Twin *frame = rig_twin_of (rig, &format);
  uint32_t places[GLYPHS];
  const Twin *atlas = random_atlas (rig, places);
  /* The GPU tests 32 shapes at a time, in groups of 1024. */
  const int count = rig_int (rig, 0, 3) ? rig_int (rig, 1, 6) :
      rig_int (rig, 0, 7)               ? rig_int (rig, 30, 70) :
                                          rig_int (rig, 1000, 2200);
  const bool interlaced = rig_int (rig, 0, 2) == 0;
  g_autofree CuvShape *list = g_new (CuvShape, count);
  g_autoptr (GArray) letters = g_array_new (FALSE, FALSE, sizeof (CuvLetter));

  for (int i = 0; i < count; i++)
    list[i] = random_shape (rig->random, frame->on[CPU].planes, places, letters);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_draw (rig->on[b],
        &(CuvDrawing){ list, count, (const CuvLetter *) letters->data, (int) letters->len,
            atlas->on[b].planes[0].data, interlaced },
        &frame->on[b]);
  rig_compare (rig, frame, 0);
  rig_assert_kernel (rig, "draw shapes");
}

void
add_draw_tests (void)
{
  rig_add ("/draw/shapes", shapes);
}
