#include "elements/detect/fonts.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static PangoFontMap *font_map;

static void
lock_fonts (void)
{
  pthread_mutex_lock (&lock);
}

static void
unlock_fonts (void)
{
  pthread_mutex_unlock (&lock);
}

/* A font map hands work to threads, which a forked child lacks. So the child makes a new map. */
static void
reset_in_child (void)
{
  font_map = NULL;
  unlock_fonts ();
}

__attribute__ ((constructor)) static void
watch_for_forks (void)
{
  pthread_atfork (lock_fonts, unlock_fonts, reset_in_child);
}

PangoContext *
cuv_fonts_enter (void)
{
  lock_fonts ();
  if (!font_map)
    font_map = pango_cairo_font_map_new ();

  PangoContext *context = pango_font_map_create_context (font_map);
  cairo_font_options_t *options = cairo_font_options_create ();

  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_SLIGHT);
  cairo_font_options_set_hint_metrics (options, CAIRO_HINT_METRICS_ON);
  pango_cairo_context_set_font_options (context, options);
  cairo_font_options_destroy (options);
  return context;
}

void
cuv_fonts_leave (PangoContext *context)
{
  g_object_unref (context);
  unlock_fonts ();
}

void
cuv_font_unref (gpointer font)
{
  lock_fonts ();
  g_object_unref (font);
  unlock_fonts ();
}
