#include "elements/run/selection.h"

#include "elements/core/mask.h"
#include "kernels/core/copy.h"
#include "kernels/point/recast.h"
#include "kernels/select/mix.h"

/* Boxes are cut off this far from the frame, so that sums of their sides fit an int. */
enum { FARTHEST_EDGE = 1 << 28 };

static gboolean
has_boxes (const CuvSelectionSettings *settings)
{
  return settings->roi.serial || settings->roi_type;
}

/* The whole pixels that @box touches once it has grown by @margin, also outside the frame. */
static CuvRect
grow_and_round (CuvBox box, double margin)
{
  const double edges[] = { floor (box.x - margin * box.width), floor (box.y - margin * box.height),
    ceil (box.x + box.width + margin * box.width),
    ceil (box.y + box.height + margin * box.height) };
  int at[G_N_ELEMENTS (edges)];

  if (!(box.width > 0 && box.height > 0))
    return (CuvRect){ 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (edges); i++)
    at[i] = (int) CLAMP (edges[i], -FARTHEST_EDGE, FARTHEST_EDGE);
  return (CuvRect){ at[0], at[1], at[2] - at[0], at[3] - at[1] };
}

gboolean
cuv_selection_is_set (const CuvSelectionSettings *settings, gboolean has_mask)
{
  return has_mask || has_boxes (settings) || settings->invert;
}

CuvSelection
cuv_selection_of (const CuvSelectionSettings *settings, const GArray *regions,
    const CuvFormat *format, GArray *boxes)
{
  const CuvRect frame = { 0, 0, format->width, format->height };
  CuvSelection selection = {
    .width = format->width,
    .height = format->height,
    .has_boxes = has_boxes (settings),
    .ellipses = settings->shape == CUV_ROI_ELLIPSE,
    .blend = settings->mode == CUV_MASK_BLEND,
    .invert = settings->invert,
  };
  g_autoptr (GArray) given = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  for (int i = 0; i < settings->roi.rows; i++)
    g_array_append_val (given, ((CuvRegion){ ((const CuvBox *) settings->roi.values)[i] }));
  if (settings->roi_type)
    cuv_regions_choose (regions, settings->roi_type, given);

  g_array_set_size (boxes, 0);
  for (guint i = 0; i < given->len; i++) {
    const CuvRect box = grow_and_round (g_array_index (given, CuvRegion, i).box, settings->margin);

    if (cuv_rect_intersect (box, frame).width > 0)
      g_array_append_val (boxes, box);
  }
  selection.boxes = (const CuvRect *) boxes->data;
  selection.n_boxes = (int) boxes->len;
  return selection;
}

gboolean
cuv_selection_check_mask (
    const CuvSelectionSettings *settings, const CuvFormat *format, GError **error)
{
  if (settings->channel != CUV_MASK_ALPHA || format->channels == CUV_ALPHA + 1)
    return TRUE;

  g_autofree char *given = cuv_format_describe (format);
  return cuv_bad_property (error, "mask-channel", "expected a mask with alpha, not %s", given);
}

gboolean
cuv_selection_set_mask (CuvSelection *selection, const CuvSelectionSettings *settings,
    const CuvImage *image, const CuvFormat *format, GError **error)
{
  if (!cuv_selection_check_mask (settings, format, error))
    return FALSE;
  selection->mask = cuv_mask_of (image, format, settings->channel == CUV_MASK_ALPHA);
  return TRUE;
}

/* Points each of @count @images that is there at its part in @parts. */
static void
crop_all (const CuvImage **images, CuvImage *parts, int count, CuvRect region)
{
  for (int i = 0; i < count; i++) {
    if (!images[i])
      continue;
    parts[i] = *images[i];
    cuv_image_crop (&parts[i], region);
    images[i] = &parts[i];
  }
}

void
cuv_selection_filter (const CuvSelection *selection, const CuvElement *element,
    gconstpointer settings, const CuvWork *work)
{
  CuvExecutor *executor = work->executor;
  const int mark = cuv_scratch_mark (executor);
  const CuvSampleType from = work->in.planes[0].type, to = work->out.planes[0].type;
  const gboolean same_type = from.depth == to.depth && from.shift == to.shift;
  CuvRect regions[CUV_MAX_REGIONS];
  const int count = cuv_selection_regions (
      selection, element->reach ? element->reach (settings) : CUV_MAX_SIZE, regions);

  if (!same_type)
    cuv_recast (executor, NULL, &work->in, &work->out);
  else if (count != 1 || regions[0].width < selection->width ||
      regions[0].height < selection->height)
    cuv_copy (executor, &work->in, &work->out);

  for (const CuvRect *region = regions; region < regions + count; region++) {
    CuvWork part = *work;
    CuvImage target = work->out, sides[CUV_MAX_PAD_NAMES], before[CUV_MAX_HISTORY];

    cuv_image_crop (&part.in, *region);
    cuv_image_crop (&target, *region);
    crop_all (part.sides, sides, CUV_MAX_PAD_NAMES, *region);
    crop_all (part.before, before, CUV_MAX_HISTORY, *region);
    part.left = region->x;
    part.top = region->y;
    const CuvWeights weights = cuv_selection_weigh (executor, selection, *region, &part.in);
    part.weights = &weights;
    part.out = target;
    if (cuv_scratch_image (executor, &part.out)) {
      element->process (settings, &part);
      cuv_mix (executor, same_type ? &part.in : &target, &part.out, &weights, &target);
    }
    cuv_scratch_rewind (executor, mark);
  }
}
