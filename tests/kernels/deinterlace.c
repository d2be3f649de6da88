#include "kernels/video/deinterlace.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static void
deinterlace (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *frames[3], *near[4];
  Twin *dst = rig_twin_of (rig, &format);
  const int parity = rig_int (rig, 0, 1), adaptive = rig_int (rig, 0, 3);

  for (int i = 0; i < 3; i++)
    frames[i] = rig_twin_of (rig, &format);
  /* A frame that is drawn again makes the picture partly or wholly still. */
  for (int i = 0, last = rig_int (rig, 0, 2); i < 4; i++)
    near[i] = frames[rig_int (rig, 0, last)];

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    const CuvDeinterlaceParams alone = { parity },
                               among = { parity, { &near[0]->on[b], &near[1]->on[b] },
                                 { &near[2]->on[b], &near[3]->on[b] } };

    cuv_deinterlace (rig->on[b], adaptive ? &among : &alone, &frames[0]->on[b], &dst->on[b]);
  }
  rig_compare (rig, dst, format.depth == CUV_F32);
  rig_assert_kernel (rig, format.depth <= CUV_U16 ? "deinterlace" : "deinterlace any type");
}

void
add_deinterlace_tests (void)
{
  rig_add ("/video/deinterlace", deinterlace);
}
