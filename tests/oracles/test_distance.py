import cv2
import numpy as np
import pytest
from scipy import ndimage

from frames import Frame, run
from masks import MASKS, as_grey, as_limited, noise


def distances(frame):
    result = run("cudadistance", frame)
    assert result.format == "f32x1"
    return result.channels[0]


@pytest.mark.parametrize("name", MASKS)
def test_is_exact(name):
    mask = MASKS[name]()
    actual = distances(as_grey(mask))
    if mask.all():
        assert np.isposinf(actual).all()
        return
    np.testing.assert_array_equal(actual, np.float32(ndimage.distance_transform_edt(mask)))
    if max(mask.shape) < 4096:  # Beyond that, OpenCV's squares are rounded.
        theirs = cv2.distanceTransform(np.uint8(mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        np.testing.assert_allclose(actual, theirs, rtol=1e-6)


@pytest.mark.parametrize("shape", [(3, 16384), (16384, 3)])
def test_the_longest_distance(shape):
    mask = np.ones(shape, bool)
    mask[-1, -1] = False
    expected = np.hypot(*np.indices(shape))[::-1, ::-1]
    np.testing.assert_allclose(distances(as_grey(mask)), expected, rtol=1e-7)


def test_any_frame_is_read_as_a_mask():
    mask = noise(0.97, (35, 67))
    expected = distances(as_grey(mask))
    for frame in (
        as_limited(mask),
        as_limited(mask, "P010_10LE"),
        Frame("GRAY16_BE", [256 * mask]),
        Frame("BGRA", [0 * mask, 0 * mask, mask, ~mask]),
        Frame("f32x1", [np.where(mask, -1e-3, np.nan)]),
    ):
        np.testing.assert_array_equal(distances(frame), expected, frame.format)
