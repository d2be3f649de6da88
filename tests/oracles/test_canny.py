import cv2
import numpy as np
import pytest

from frames import Frame, run
from masks import MASKS, as_grey, grey, noise, photograph, spiral


def edges(frame, low=50, high=150, l2=False):
    result = run(f"cudacanny low={low} high={high} l2={l2}", frame)
    assert result.format == "GRAY8"
    return result.channels[0]


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize("limits", [(50, 150), (0, 0), (10.5, 400.7), (200, 20), (5, 1e9)])
@pytest.mark.parametrize("name", ["street.mp4", "left01.jpg"])
def test_real_pictures(name, limits, l2):
    expected = cv2.Canny(grey(name), *limits, L2gradient=l2)
    np.testing.assert_array_equal(edges(Frame("GRAY8", [grey(name)]), *limits, l2), expected)


@pytest.mark.parametrize("name", MASKS)
def test_hard_shapes(name):
    mask = MASKS[name]()
    np.testing.assert_array_equal(
        edges(as_grey(mask), 300, 1200), cv2.Canny(255 * np.uint8(mask), 300, 1200)
    )


@pytest.mark.parametrize("format", ["RGB", "BGR", "ARGB", "BGRx", "GBR"])
def test_colour_takes_the_channel_with_the_longest_gradient(format):
    picture = photograph("street.mp4")[:200, :301]
    alpha = [255 * noise(0.5, picture.shape[:2])] if "A" in format else []
    frame = Frame(format, [*picture.transpose(2, 0, 1), *alpha])
    np.testing.assert_array_equal(edges(frame), cv2.Canny(picture, 50, 150))


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize(
    ("format", "scale"),
    [("NV12", 1), ("P010_10LE", 4), ("GRAY16_LE", 256), ("s16x1", -8), ("f32x1", 1 / 256)],
)
def test_thresholds_are_code_values_of_luma(format, scale, l2):
    picture = grey("street.mp4")[:200, :300]
    chroma = [255 * noise(0.5, (100, 150))] * 2 if format in ("NV12", "P010_10LE") else []
    frame = Frame(format, [np.float64(picture) * scale, *chroma])
    np.testing.assert_array_equal(
        edges(frame, 50 * abs(scale), 150 * abs(scale), l2),
        cv2.Canny(picture, 50, 150, L2gradient=l2),
    )


def test_one_strong_spot_keeps_a_spiral_that_fills_the_frame():
    faint = 20 * np.uint8(np.kron(spiral(90, 160), np.ones((6, 6))))
    assert not edges(Frame("GRAY8", [faint])).any()
    faint[:6, :6] = 60
    actual = edges(Frame("GRAY8", [faint]))
    np.testing.assert_array_equal(actual, cv2.Canny(faint, 50, 150))
    assert np.count_nonzero(actual) > faint.size / 8


def test_what_is_not_a_number_has_no_edges():
    picture = np.full((20, 30), 100.0)
    picture[7, 9] = np.nan
    assert not edges(Frame("f32x1", [picture])).any()
