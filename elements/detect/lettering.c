#include "elements/detect/lettering.h"

#include "elements/core/property.h"
#include "elements/detect/fonts.h"

#include <math.h>

#define USUAL_FONT "Sans"

enum {
  SMALLEST_FONT = 4, /* in pixels */
  LARGEST_FONT = 256,
  LONGEST_TEXT = 20,   /* in font sizes */
  LONGEST_LABEL = 512, /* the bytes that are shaped */

  /* Texts and glyphs are full at half of this, which leaves room for the text at hand. */
  ATLAS_BYTES = 16 << 20,
  SMALLEST_ATLAS = 256 << 10,
  ENTRY_BYTES = 64, /* what a hash table and the allocator add to a text */
};

typedef struct {
  PangoFont *font; /* one of the lettering's `fonts` */
  PangoGlyph glyph;
  CuvLetter letter; /* placed from the glyph's origin */
  int height;       /* 0 if there is nothing to draw */
} Rendered;

struct CuvLettering {
  PangoFontDescription *font;
  int size, widest;
  int ascent, descent; /* both 0 if there is no font */
  CuvWarnings *warnings;

  GHashTable *labels; /* from a quark to its CuvText */
  GHashTable *glyphs; /* a set of Rendered */
  GHashTable *fonts;  /* a set of references, so that no other font gets the same address */
  gsize text_bytes;
  CuvFigure figures[128];
  gboolean has_figures;

  GByteArray *atlas;
  CuvBlock block; /* the GPU's copy */
  guint uploaded; /* the bytes of the atlas that the copy has */
};

/* Points are at 96 to the inch, as Pango has them. */
static double
pixels_of (const PangoFontDescription *font)
{
  return pango_units_to_double (pango_font_description_get_size (font)) *
      (pango_font_description_get_size_is_absolute (font) ? 1 : 96.0 / 72);
}

static gboolean
has_size (const PangoFontDescription *font)
{
  return (pango_font_description_get_set_fields (font) & PANGO_FONT_MASK_SIZE) != 0;
}

gboolean
cuv_lettering_check_font (const char *font, GError **error)
{
  if (!font)
    return TRUE;
  if (!g_utf8_validate (font, -1, NULL))
    return cuv_bad_property (error, "font", "expected a font's name in UTF-8");

  PangoFontDescription *parsed = pango_font_description_from_string (font);
  const double pixels = has_size (parsed) ? pixels_of (parsed) : SMALLEST_FONT;

  pango_font_description_free (parsed);
  return (pixels >= SMALLEST_FONT && pixels <= LARGEST_FONT) ||
      cuv_bad_property (error, "font", "expected a size from %d to %d pixels, not of %g",
          SMALLEST_FONT, LARGEST_FONT, pixels);
}

static guint
hash_rendered (gconstpointer key)
{
  const Rendered *rendered = key;

  return g_direct_hash (rendered->font) ^ rendered->glyph;
}

static gboolean
equal_rendered (gconstpointer a, gconstpointer b)
{
  const Rendered *one = a, *other = b;

  return one->font == other->font && one->glyph == other->glyph;
}

static gboolean
count_two_fonts (PangoFontset *fonts, PangoFont *font, gpointer count)
{
  return ++*(int *) count == 2;
}

/* To give a second font, Pango waits for the thread that sorts them. So that thread is not left
 * running, with a lock of fontconfig's that a fork could catch. */
static gboolean
has_fonts (const CuvLettering *self, PangoContext *context, PangoLanguage *language)
{
  PangoFontset *fonts = pango_context_load_fontset (context, self->font, language);
  int count = 0;

  if (fonts)
    pango_fontset_foreach (fonts, count_two_fonts, &count);
  g_clear_object (&fonts);
  return count > 0;
}

static PangoLayout *
layout_of (const CuvLettering *self, PangoContext *context, const char *text)
{
  PangoLayout *layout = pango_layout_new (context);

  pango_layout_set_font_description (layout, self->font);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_text (layout, text, -1);
  return layout;
}

static void
measure_font (CuvLettering *self)
{
  PangoContext *context = cuv_fonts_enter ();

  if (has_fonts (self, context, pango_language_get_default ())) {
    PangoLayout *layout = layout_of (self, context, "Hg");
    PangoRectangle ink;

    /* Fonts differ widely in the room that they leave, so this goes by a capital and a tail. */
    pango_layout_line_get_pixel_extents (pango_layout_get_line_readonly (layout, 0), &ink, NULL);
    self->ascent = CLAMP (-ink.y, self->size / 2, self->size) + (self->size + 2) / 4;
    self->descent = CLAMP (ink.y + ink.height, 0, self->size) + (self->size + 6) / 12;
    g_object_unref (layout);
  } else {
    cuv_warn_once (self->warnings,
        "no font is installed, so labels are left out; install one, such as fonts-dejavu-core");
  }
  cuv_fonts_leave (context);
}

CuvLettering *
cuv_lettering_new (const char *font, int pixels, int widest, CuvWarnings *warnings)
{
  CuvLettering *self = g_new0 (CuvLettering, 1);

  self->font = pango_font_description_from_string (font ? font : USUAL_FONT);
  if (!pango_font_description_get_family (self->font))
    pango_font_description_set_family_static (self->font, USUAL_FONT);
  if (!has_size (self->font))
    pango_font_description_set_absolute_size (
        self->font, CLAMP (pixels, SMALLEST_FONT, LARGEST_FONT) * PANGO_SCALE);
  pango_font_description_unset_fields (self->font, PANGO_FONT_MASK_GRAVITY);

  self->size = (int) lrint (pixels_of (self->font));
  self->widest = CLAMP (widest, 1, LONGEST_TEXT * self->size);
  self->warnings = warnings;
  self->labels = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->glyphs = g_hash_table_new_full (hash_rendered, equal_rendered, g_free, NULL);
  self->fonts = g_hash_table_new_full (NULL, NULL, cuv_font_unref, NULL);
  self->atlas = g_byte_array_new ();
  measure_font (self);
  return self;
}

void
cuv_lettering_forget (CuvLettering *self)
{
  self->has_figures = FALSE;
  g_hash_table_remove_all (self->labels);
  g_hash_table_remove_all (self->glyphs);
  g_hash_table_remove_all (self->fonts);
  g_byte_array_set_size (self->atlas, 0);
  self->text_bytes = self->uploaded = 0;
}

void
cuv_lettering_free (CuvLettering *self, CuvExecutor *executor)
{
  cuv_lettering_forget (self);
  cuv_blocks_clear (executor, &self->block, 1);
  g_hash_table_unref (self->labels);
  g_hash_table_unref (self->glyphs);
  g_hash_table_unref (self->fonts);
  g_byte_array_unref (self->atlas);
  pango_font_description_free (self->font);
  g_free (self);
}

int
cuv_lettering_size (const CuvLettering *self)
{
  return self->size;
}

gboolean
cuv_lettering_is_full (const CuvLettering *self)
{
  return self->atlas->len + self->text_bytes > ATLAS_BYTES / 2;
}

/* Appends the part @box of a glyph to the atlas. It is drawn in white on black, of which the green
 * is kept, since a mask would turn a coloured emoji into a blot. */
static void
add_to_atlas (CuvLettering *self, const Rendered *rendered, int advance, CuvRect box)
{
  const CuvGlyph glyph = { box.width, box.height };
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, box.width, box.height);
  cairo_t *cairo = cairo_create (surface);
  PangoGlyphString *string = pango_glyph_string_new ();

  pango_glyph_string_set_size (string, 1);
  string->glyphs[0] =
      (PangoGlyphInfo){ rendered->glyph, { advance }, .attr.is_cluster_start = TRUE };
  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_move_to (cairo, -box.x, -box.y);
  pango_cairo_show_glyph_string (cairo, rendered->font, string);
  cairo_surface_flush (surface);

  const guint8 *pixels = cairo_image_surface_get_data (surface);
  g_byte_array_set_size (self->atlas, rendered->letter.glyph + cuv_glyph_bytes (glyph));
  guint8 *head = memset (self->atlas->data + rendered->letter.glyph, 0, cuv_glyph_bytes (glyph));
  memcpy (head, &glyph, sizeof glyph);
  for (int y = 0; pixels && y < box.height; y++) {
    const guint32 *from = (const guint32 *) (pixels + y * cairo_image_surface_get_stride (surface));
    guint8 *to = head + sizeof glyph + y * cuv_glyph_pitch (glyph) + CUV_GLYPH_MARGIN;

    for (int x = 0; x < box.width; x++)
      to[x] = (guint8) (from[x] >> 8);
  }
  pango_glyph_string_free (string);
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
}

static const Rendered *
render (CuvLettering *self, PangoFont *font, PangoGlyph glyph)
{
  Rendered *rendered = g_hash_table_lookup (self->glyphs, &(Rendered){ font, glyph });
  PangoRectangle ink, logical;

  if (rendered)
    return rendered;
  if (!g_hash_table_contains (self->fonts, font))
    g_hash_table_add (self->fonts, g_object_ref (font));
  pango_font_get_glyph_extents (font, glyph, &ink, &logical);
  pango_extents_to_pixels (&ink, NULL);

  /* Hinting may move an edge by a pixel. Nothing further off than `reach` could show. */
  const CuvRect reach = { -self->widest, -2 * self->size, 2 * self->widest + self->size,
    4 * self->size };
  const CuvRect box =
      cuv_rect_intersect ((CuvRect){ ink.x - 1, ink.y - 1, ink.width + 2, ink.height + 2 }, reach);
  rendered = g_new (Rendered, 1);
  *rendered = (Rendered){ font, glyph, { box.x, box.y, self->atlas->len } };
  if (ink.width > 0 && box.width > 0 &&
      self->atlas->len + cuv_glyph_bytes ((CuvGlyph){ box.width, box.height }) <= ATLAS_BYTES) {
    rendered->height = box.height;
    add_to_atlas (self, rendered, logical.width, box);
  }
  g_hash_table_add (self->glyphs, rendered);
  self->text_bytes += ENTRY_BYTES;
  return rendered;
}

/* Appends the letters of @run, which starts at @x in Pango's units, and moves that past it. */
static void
place_run (CuvLettering *self, const PangoGlyphItem *run, int *x, CuvText *text, GArray *letters)
{
  const int highest = 3 * self->size / 2, lowest = self->size;

  for (int i = 0; i < run->glyphs->num_glyphs; i++) {
    const PangoGlyphInfo *info = &run->glyphs->glyphs[i];
    const int left = PANGO_PIXELS (*x + info->geometry.x_offset),
              baseline = PANGO_PIXELS (info->geometry.y_offset);

    *x += info->geometry.width;
    if (info->glyph == PANGO_GLYPH_EMPTY || !run->item->analysis.font ||
        ABS (left) > self->widest + self->size || ABS (baseline) > 2 * self->size)
      continue;

    const Rendered *rendered = render (self, run->item->analysis.font, info->glyph);
    const CuvLetter letter = { left + rendered->letter.x, baseline + rendered->letter.y,
      rendered->letter.glyph };
    if (rendered->height == 0)
      continue;
    g_array_append_val (letters, letter);
    /* A tall script gets more room, but a tower of accents is cut off. */
    text->ascent = MAX (text->ascent, MIN (-letter.y, highest));
    text->descent = MAX (text->descent, MIN (letter.y + rendered->height, lowest));
  }
}

static void
place_line (CuvLettering *self, const char *string, int widest, CuvText *text, GArray *letters)
{
  PangoContext *context = cuv_fonts_enter ();
  PangoLayout *layout = layout_of (self, context, string);
  int x = 0;

  pango_layout_set_width (layout, widest * PANGO_SCALE);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  /* The runs of a line, and the glyphs of a run, go from left to right in every script. */
  for (const GSList *run = pango_layout_get_line_readonly (layout, 0)->runs; run; run = run->next) {
    const PangoGlyphItem *item = run->data;

    has_fonts (self, context, item->item->analysis.language);
    place_run (self, item, &x, text, letters);
  }
  text->width = letters->len > 0 || string[0] == ' ' ? CLAMP (PANGO_PIXELS (x), 1, widest) : 0;
  if (pango_layout_get_unknown_glyphs_count (layout) > 0) {
    g_autofree char *excerpt = cuv_excerpt (string, strlen (string));

    cuv_warn_once (self->warnings,
        "no font has all the characters of the label \"%s\", so some are drawn as boxes; install "
        "a font for its script",
        excerpt);
  }
  g_object_unref (layout);
  cuv_fonts_leave (context);
}

static CuvText *
shape (CuvLettering *self, const char *string, int widest)
{
  g_autoptr (GArray) letters = g_array_new (FALSE, FALSE, sizeof (CuvLetter));
  CuvText head = { 0, self->ascent, self->descent };

  if (self->ascent > 0 && *string)
    place_line (self, string, widest, &head, letters);

  const gsize size = sizeof head + letters->len * sizeof (CuvLetter);
  CuvText *text = g_malloc (size);
  *text = head;
  for (guint i = 0; i < letters->len; i++)
    text->letters[text->n_letters++] = g_array_index (letters, CuvLetter, i);
  self->text_bytes += size + ENTRY_BYTES;
  return text;
}

/* The start of @label as one line of valid UTF-8. */
static char *
tidy (const char *label)
{
  gsize length = strnlen (label, LONGEST_LABEL);
  const gboolean is_cut = label[length] != '\0';
  GString *line = g_string_new (NULL);

  /* Not in the middle of a character. */
  for (int i = 0; i < 3 && ((guchar) label[length] & 0xc0) == 0x80; i++)
    length--;

  g_autofree char *valid = g_utf8_make_valid (label, (gssize) length);
  for (const char *next = valid; *next; next = g_utf8_next_char (next)) {
    const gunichar character = g_utf8_get_char (next);
    const GUnicodeType type = g_unichar_type (character);
    const gboolean breaks = type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
        type == G_UNICODE_PARAGRAPH_SEPARATOR;

    g_string_append_unichar (line, breaks ? ' ' : character);
  }
  if (is_cut)
    g_string_append (line, "…");
  return g_strstrip (g_string_free (line, FALSE));
}

const CuvText *
cuv_lettering_label (CuvLettering *self, GQuark label)
{
  CuvText *text = g_hash_table_lookup (self->labels, GUINT_TO_POINTER (label));

  if (!text) {
    g_autofree char *line = tidy (label ? g_quark_to_string (label) : "");

    text = shape (self, line, self->widest);
    g_hash_table_insert (self->labels, GUINT_TO_POINTER (label), text);
  }
  return text;
}

const CuvFigure *
cuv_lettering_figures (CuvLettering *self)
{
  if (self->has_figures)
    return self->figures;
  for (const char *c = " #0123456789.+-einf"; *c; c++) {
    g_autofree CuvText *text = shape (self, (char[]){ *c, '\0' }, LONGEST_TEXT * self->size);

    self->figures[(guchar) *c] =
        (CuvFigure){ text->n_letters > 0 ? text->letters[0] : (CuvLetter){ 0 }, text->width,
          text->n_letters > 0 };
  }
  self->has_figures = TRUE;
  return self->figures;
}

const uint8_t *
cuv_lettering_atlas (CuvLettering *self, CuvExecutor *executor)
{
  const guint length = self->atlas->len;

  if (!executor->on_gpu || length == 0)
    return self->atlas->data;
  if (length > self->block.size)
    self->uploaded = 0;

  uint8_t *copy = cuv_block_reserve (
      executor, &self->block, (gsize) 1 << g_bit_storage (MAX (length, SMALLEST_ATLAS) - 1));
  /* The copy comes after earlier kernels, and has read its source by the time it returns. */
  if (copy && self->uploaded < length)
    cuv_check (executor,
        cudaMemcpyAsync (copy + self->uploaded, self->atlas->data + self->uploaded,
            length - self->uploaded, cudaMemcpyHostToDevice, executor->stream),
        "upload glyphs");
  self->uploaded = length;
  return copy;
}
