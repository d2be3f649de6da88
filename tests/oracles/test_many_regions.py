"""Thousands of region metas through cudaremap, which moves them in one pass over the map."""

import ctypes
from ctypes import POINTER, byref, c_size_t, c_uint, c_void_p

import numpy as np
import pytest

import gst
from frames import APPSINK, Frame, random_frame

WIDTH, HEIGHT = 200, 120


class RegionMeta(ctypes.Structure):
    _fields_ = (("meta", c_void_p * 2), ("type_and_ids", c_uint * 3), ("box", c_uint * 4))


region_api = gst._bind("gst_video_region_of_interest_meta_api_get_type", c_size_t)
next_meta = gst._bind(
    "gst_buffer_iterate_meta_filtered", POINTER(RegionMeta), c_void_p, POINTER(c_void_p), c_size_t
)


def moved(map, boxes):
    frame = random_frame("GRAY8", WIDTH, HEIGHT)
    side = Frame("f32x2", [map[..., 0], map[..., 1]])
    line = (
        f'appsrc name=main caps="{frame.caps()}" ! cudaremap name=it ! {APPSINK} '
        f'appsrc name=map caps="{side.caps()}" ! it.map'
    )
    with gst.Pipeline(line) as pipeline:
        pipeline.feed("main", [frame.pack()], boxes)
        pipeline.feed("map", [side.pack()])
        pipeline.wait()
        sample, state, found = gst._try_pull(pipeline._child("sink"), 0), c_void_p(), []
        while meta := next_meta(gst._sample_buffer(sample), byref(state), region_api()):
            found.append(list(meta.contents.box))
        gst._unref(sample)
    return found


def bounds(map, boxes):
    columns, rows = np.floor(map + np.float32(0.5)).transpose(2, 0, 1)
    for x, y, width, height in boxes:
        j, i = np.nonzero(
            (columns >= x) & (columns < x + width) & (rows >= y) & (rows < y + height)
        )
        if i.size:
            yield [i.min(), j.min(), i.max() - i.min() + 1, j.max() - j.min() + 1]


@pytest.mark.parametrize("size", [(131, 77), (1, 300), (300, 1)])
@pytest.mark.parametrize("kind", ["turned", "scattered", "holed"])
def test_each_region_bounds_the_pixels_that_show_it(kind, size):
    random = np.random.default_rng(0)
    y, x = np.indices(size[::-1])
    # Multiples of a quarter, so that many positions lie just on the edge of a box.
    map = np.dstack([1.25 * x + 0.5 * y - 10, y - 0.25 * x + 40]).astype("f4")
    if kind == "scattered":
        map = (random.integers(-40, 4 * WIDTH, map.shape) / 4).astype("f4")
    if kind == "holed":
        holes = random.random(map.shape) < 0.3
        map[holes] = random.choice([np.nan, np.inf, -np.inf], holes.sum())
    corners = random.integers(0, [WIDTH, HEIGHT], (3000, 2))
    sizes = np.minimum(random.integers(1, 40, corners.shape), [WIDTH, HEIGHT] - corners)
    boxes = np.hstack([corners, sizes]).tolist()

    expected = list(bounds(map, boxes))
    assert len(expected) > 100
    assert moved(map, boxes) == expected
