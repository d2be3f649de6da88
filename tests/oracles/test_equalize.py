"""cudaequalize against OpenCV's CLAHE and equalizeHist."""

import cv2
import numpy as np
import pytest

from frames import KINDS, VIDEO, Frame, assert_equal, random_frame, run
from gst import PipelineError
from subjects import as_frame, real_frames

FULL_RANGE = "1:4:0:0"


def photograph(name, width, height):
    return cv2.cvtColor(real_frames(name, width, height)[0].copy(), cv2.COLOR_RGB2GRAY)


def spiral(side=97):
    y, x = np.mgrid[:side, :side] - side // 2
    return 255 * ((np.hypot(x, y) + np.arctan2(y, x) * 2 / np.pi) % 4 < 2)


def clahe(picture, limit=2, tiles=8):
    return cv2.createCLAHE(limit, (tiles, tiles)).apply(picture)


def equalized(settings, picture):
    format = "GRAY8" if picture.dtype == np.uint8 else "GRAY16_LE"
    return run(f"cudaequalize {settings}", Frame(format, [picture]))


def by_formula(levels, top):
    """equalizeHist for any number of levels."""
    sums = np.cumsum(np.bincount(levels.astype(int).ravel()))
    sums -= sums[int(levels.min())]
    return (sums * top / sums[-1])[levels.astype(int)]


PICTURES = {
    "street": lambda: photograph("street.mp4", 768, 576),
    "neither side divides": lambda: photograph("cockatoo.mp4", 637, 355),
    "one side divides": lambda: photograph("cockatoo.mp4", 640, 355),
    "one pixel": lambda: np.full((1, 1), 77),
    "fewer pixels than tiles": lambda: np.arange(15).reshape(3, 5) * 17,
    "longest row": lambda: np.arange(16384).reshape(1, -1) // 70,
    "longest column": lambda: np.arange(16384).reshape(-1, 1) // 70,
    "white": lambda: np.full((40, 56), 255),
    "black": lambda: np.zeros((40, 56)),
    "flat": lambda: np.full((40, 56), 90),
    "noise": lambda: 255 * np.random.default_rng(0).integers(0, 2, (70, 90)),
    "spiral": spiral,
}


@pytest.mark.parametrize("name", PICTURES)
def test_bytes_are_those_of_opencv(name):
    picture = PICTURES[name]().astype(np.uint8)
    assert_equal(equalized("", picture), [clahe(picture)])
    assert_equal(equalized("method=global", picture), [cv2.equalizeHist(picture)])


@pytest.mark.parametrize(("limit", "tiles"), [(0, 3), (0.01, 8), (3.5, 1), (40, 16), (65536, 64)])
def test_limits_and_tiles(limit, tiles):
    picture = photograph("street.mp4", 768, 576)
    result = equalized(f"clip-limit={limit} tiles={tiles}", picture)
    assert_equal(result, [clahe(picture, limit, tiles)])


@pytest.mark.parametrize(("limit", "tiles"), [(2, 8), (300, 3), (0, 2)])
@pytest.mark.parametrize("name", ["street", "neither side divides", "one pixel", "flat"])
def test_sixteen_bits_are_those_of_opencv(name, limit, tiles):
    picture = cv2.GaussianBlur(PICTURES[name]().astype(np.uint16) * 257, (3, 3), 0)
    result = equalized(f"clip-limit={limit} tiles={tiles}", picture)
    assert_equal(result, [clahe(picture, limit, tiles)])


@pytest.mark.parametrize("format", [name for name in KINDS if VIDEO[name].family == "yuv"])
def test_yuv_keeps_its_range_and_all_but_luma(format):
    frame = random_frame(format)
    unit = 2 ** (frame.video.bits - 8)
    luma, *others = run("cudaequalize method=global", frame).channels
    levels = frame.channels[0].clip(16 * unit, 235 * unit) - 16 * unit
    np.testing.assert_allclose(luma, 16 * unit + by_formula(levels, 219 * unit), atol=0.51)
    np.testing.assert_equal(others, frame.channels[1:])


def test_yuv_of_full_range_is_as_grey():
    picture = photograph("street.mp4", 768, 576)
    frame = random_frame("NV12", 768, 576, colorimetry=FULL_RANGE)
    frame.channels[0][...] = picture
    assert_equal(run("cudaequalize", frame), [clahe(picture), *frame.channels[1:]])


@pytest.mark.parametrize("format", ["NV12", "I420_10LE", "P012_LE"])
def test_limited_range_looks_as_grey_does(format):
    picture = cv2.GaussianBlur(photograph("street.mp4", 768, 576).astype(np.float32), (5, 5), 0)
    unit = 2 ** (VIDEO[format].bits - 8)
    frame = random_frame(format, 768, 576)
    frame.channels[0][...] = np.rint((16 + picture * 219 / 255) * unit)
    shown = (run("cudaequalize tiles=2", frame).channels[0] / unit - 16) * 255 / 219
    assert 0 <= shown.min() <= shown.max() <= 255
    assert np.abs(shown - clahe(np.rint(picture).astype(np.uint8), tiles=2)).mean() < 1


def test_rgb_is_as_opencv_by_way_of_ycrcb():
    picture = real_frames("street.mp4", 768, 576)[0].copy()
    luma, *chroma = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    expected = cv2.cvtColor(cv2.merge([clahe(luma), *chroma]), cv2.COLOR_YCrCb2RGB)
    actual = np.dstack(run("cudaequalize", as_frame(picture)).channels)
    # OpenCV rounds the chroma.
    assert np.abs(actual - expected).max() <= 1


@pytest.mark.parametrize(
    "format", [*(name for name in KINDS if VIDEO[name].family == "rgb"), "u8x4", "u16x3p"]
)
def test_rgb_changes_its_colours_alike_and_keeps_alpha(format):
    frame = random_frame(format)
    top = 2 ** VIDEO[format].bits - 1 if frame.video else 255 if "u8" in format else 65535
    colors = np.array(frame.channels[:3])
    luma = (np.tensordot([4899, 9617, 1868], colors, 1) + 2**13) // 2**14
    result = run("cudaequalize method=global", frame).channels
    expected = (colors + by_formula(luma, top) - luma).clip(0, top)
    np.testing.assert_allclose(result[:3], expected, atol=0.51)
    np.testing.assert_equal(result[3:], frame.channels[3:])


@pytest.mark.parametrize(
    ("settings", "frame", "message"),
    [
        ("", random_frame("f32x1"), "expected grey, RGB or YUV of 8 to 16 bits, not .* f32"),
        ("", random_frame("u8x2"), "expected grey, RGB or YUV of 8 to 16 bits"),
        ("", random_frame("u8x3", colorspace="hsv"), "expected grey, RGB or YUV .* in hsv"),
        ("tiles=33", random_frame("GRAY16_LE"), '"tiles".*at most 32 for samples of 16 bits'),
    ],
)
def test_bad_input(settings, frame, message):
    with pytest.raises(PipelineError, match=message):
        run(f"cudaequalize {settings}", frame)
