/* Prints docs/gallery.md from the examples in the elements' descriptors. */
#include "elements/core/element.h"

#include <stdio.h>

enum { LINE_WIDTH = 100 };

typedef struct {
  const char *variable, *source, *picture, *caption;
} Clip;

/* The first is the default. */
static const Clip clips[] = {
  { "STREET", "filesrc location=media/street.mp4 ! decodebin", "street", "A street with walkers" },
  { "BIRD", "filesrc location=media/cockatoo.mp4 ! decodebin", "bird", "A cockatoo" },
  { "BOARD", "filesrc location=media/left01.jpg ! jpegdec ! imagefreeze num-buffers=25", "board",
      "A chessboard through a wide lens" },
  { "HDR", "filesrc location=media/cockatoo-hdr10.mp4 ! decodebin", "hdr",
      "The cockatoo in HDR10, which looks pale until it is tone-mapped" },
};

/* An element goes under the first heading whose word is in its category. */
static const struct {
  const char *word, *heading;
} groups[] = {
  { "Effect", "Effects" },
  { "Converter", "Converters" },
  { "Analyzer", "Analyzers" },
  { "", "Others" },
};

static gsize
group_of (const CuvElement *element)
{
  gsize group = 0;

  while (!strstr (element->category, groups[group].word))
    group++;
  return group;
}

static const Clip *
clip_of (const CuvElement *element)
{
  for (gsize i = 0; i < G_N_ELEMENTS (clips); i++)
    if (!element->example.clip || g_str_equal (element->example.clip, clips[i].variable))
      return &clips[i];
  g_error ("%s: there is no clip called %s", element->name, element->example.clip);
}

/* Breaks @line after links, so that it fits the page. */
static void
print_command (const char *line)
{
  g_auto (GStrv) parts = g_strsplit (line, " ! ", -1);
  int column = printf ("gst-launch-1.0 %s", parts[0]);

  for (char **part = parts + 1; *part; part++) {
    if (column + strlen (*part) + strlen (" !  ! \\") > LINE_WIDTH) {
      printf (" ! \\\n");
      column = printf ("    %s", *part);
    } else {
      column += printf (" ! %s", *part);
    }
  }
  printf ("\n");
}

static char *
launch_line (const CuvElement *element)
{
  const CuvExample *example = &element->example;
  GString *line = g_string_new (NULL);

  g_string_append_printf (line, "$%s ! ", clip_of (element)->variable);
  if (example->side)
    g_string_append (line, "tee name=t ! queue ! ");
  if (example->before)
    g_string_append_printf (line, "%s ! ", example->before);
  g_string_append_printf (line, "%s%s%s%s", element->name, example->side ? " name=it" : "",
      *example->settings ? " " : "", example->settings);
  if (element->flags & CUV_PASSES_FRAMES)
    g_string_append_printf (line, " location=%s.csv", element->name);
  if (example->after)
    g_string_append_printf (line, " ! %s", example->after);
  g_string_append (line, element->flags & CUV_PASSES_FRAMES ? " ! fakesink" : " ! $SHOW");
  if (example->side)
    g_string_append_printf (
        line, "  t. ! queue ! %s ! it.%s", example->side, cuv_element_pad_name (element, 0));
  return g_string_free (line, FALSE);
}

static void
print_element (const CuvElement *element)
{
  g_autofree char *line = launch_line (element);

  printf ("\n### %s\n\n%s. [Properties](elements.md#%s)\n\n```sh\n", element->name,
      element->example.effect, element->name);
  print_command (line);
  printf ("```\n\n![Before](pictures/%s.jpg)\n![After](pictures/%s.%s)\n",
      clip_of (element)->picture, element->name,
      element->flags & CUV_PASSES_FRAMES ? "png" : "jpg");
}

int
main (void)
{
  printf ("# Gallery\n\n"
          "A line for each element, with its input on the left and its result on the right. For a\n"
          "measure, the result is a chart of the CSV file that the line writes. The lines run in\n"
          "bash, from the top of the checkout. This page is generated from the elements'\n"
          "descriptors. The [cookbook](cookbook.md) has whole jobs.\n\n```sh\n");
  for (gsize i = 0; i < G_N_ELEMENTS (clips); i++)
    printf ("%s='%s'\n", clips[i].variable, clips[i].source);
  printf ("SHOW='videoconvert ! autovideosink'\n```\n");

  for (gsize group = 0; group < G_N_ELEMENTS (groups); group++) {
    printf ("\n## %s\n", groups[group].heading);
    for (const CuvElement *const *element = cuv_elements; *element; element++)
      if (group_of (*element) == group)
        print_element (*element);
  }

  printf ("\n## The inputs\n\n"
          "`tools/gallery` makes each picture by playing the line above it on the start of the\n"
          "clip. The pictures are under the [licences of the sample media](../media/README.md):\n"
          "the bird is from the imageio contributors, and the street and the chessboard are from\n"
          "OpenCV.\n");
  for (gsize i = 0; i < G_N_ELEMENTS (clips); i++)
    printf ("\n```sh\ngst-launch-1.0 $%s ! $SHOW\n```\n\n![%s](pictures/%s.jpg)\n",
        clips[i].variable, clips[i].caption, clips[i].picture);
  return 0;
}
