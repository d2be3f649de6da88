#include "elements/core/alpha.h"

#include "elements/core/border.h"

void
cuv_alpha_begin (CuvAlphaPass *pass, const CuvWork *work, gboolean weighted, CuvBorder *border)
{
  pass->in = &work->in;
  pass->out = &work->out;
  if (!weighted || !work->in.has_alpha)
    return;

  const CuvBorder black =
      cuv_border_resolve (&(CuvBorderSettings){ 0 }, work->in_format, work->in.planes[0].type);
  if (cuv_premultiply (work->executor, &work->in, &work->out, &black, border, &pass->weighed)) {
    pass->in = &pass->weighed.src;
    pass->out = &pass->weighed.dst;
  }
}

void
cuv_alpha_end (const CuvAlphaPass *pass, const CuvWork *work)
{
  if (pass->out != &work->out)
    cuv_unpremultiply (work->executor, &pass->weighed, &work->out);
}
