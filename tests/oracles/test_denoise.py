from functools import cache

import cv2
import numpy as np
import pytest

import gst
from frames import (
    FORMATS,
    MEDIA,
    Frame,
    assert_close,
    assert_equal,
    limits,
    random_frame,
    run,
)
from selections import mix, weights_of


@cache
def street():
    return cv2.VideoCapture(str(MEDIA / "street.mp4")).read()[1][150:350, 200:530]


def hard_shapes(width=150, height=70):
    y, x = np.mgrid[:height, :width] - np.reshape([height // 2, width // 2], (2, 1, 1))
    shapes = {
        "one pixel": np.ones((1, 1)),
        "one row": x[:1] % 3 == 0,
        "one column": y[:, :1] % 3 == 0,
        "one pixel set": (x == 0) & (y == 0),
        "all set": np.ones_like(x),
        "none set": np.zeros_like(x),
        "flat": np.full(x.shape, 0.4),
        "noise": np.random.default_rng(0).random(x.shape) < 0.5,
        "spiral": (np.hypot(x, y) / 6 + np.arctan2(y, x) / (2 * np.pi)) % 1 < 0.5,
    }
    return {name: np.uint8(255 * shape) for name, shape in shapes.items()}


SHAPES = hard_shapes()


def frame_of(picture):
    return Frame(*(("RGB", cv2.split(picture)) if picture.ndim == 3 else ("GRAY8", [picture])))


def median(frame, size):
    result = []
    for c, channel in enumerate(frame.channels):
        across, down = (-(-(size // 2) // span) for span in frame.span(c))
        padded = np.pad(channel, ((down, down), (across, across)), "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * down + 1, 2 * across + 1))
        result.append(channel if frame.has_alpha and c == 3 else np.median(windows, (2, 3)))
    return result


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 11, 17, 33, 49, 63])
def test_median_of_a_photograph_is_opencvs(size):
    result = run(f"cudamedian kernel-size={size}", frame_of(street()))
    assert_equal(result, cv2.split(cv2.medianBlur(street(), size)))


@pytest.mark.parametrize("size", [3, 5, 15, 63])
@pytest.mark.parametrize("shape", SHAPES)
def test_median_of_hard_shapes(shape, size):
    result = run(f"cudamedian kernel-size={size}", frame_of(SHAPES[shape]))
    assert_equal(result, [cv2.medianBlur(SHAPES[shape], size)])


@pytest.mark.parametrize("size", [3, 5, 13])
@pytest.mark.parametrize("format", FORMATS)
def test_median_of_every_format(format, size):
    frame = random_frame(format, 37, 21)
    assert_equal(run(f"cudamedian kernel-size={size}", frame), median(frame, size))


@pytest.mark.parametrize("size", [7, 9, 31, 63])
@pytest.mark.parametrize(
    ("format", "gain", "offset"), [("GRAY16_LE", 257, 0), ("s16x1", -99, 9), ("f32x1", -0.25, 30)]
)
def test_deep_median_follows_that_of_bytes(format, gain, offset, size):
    grey = street()[..., 1].copy()
    result = run(f"cudamedian kernel-size={size}", Frame(format, [grey * float(gain) + offset]))
    assert_equal(result, [cv2.medianBlur(grey, size) * float(gain) + offset])


@pytest.mark.parametrize("size", [3, 11])
def test_median_removes_specks_that_are_not_finite(size):
    picture = np.full((20, 20), 0.5)
    picture[3, 3], picture[9, 9], picture[15, 4] = np.nan, np.inf, -np.inf
    result = run(f"cudamedian kernel-size={size}", Frame("f32x1", [picture]))
    assert_equal(result, [np.full((20, 20), 0.5)])


def filter_group(channels, span, radius, sigma_color, sigma_space):
    centre = np.stack(channels)
    across, down = radius // span[0], radius // span[1]
    padded = np.pad(centre, ((0, 0), (down, down), (across, across)), "reflect")
    sums, total = 0, 0
    for y, x in np.ndindex(2 * down + 1, 2 * across + 1):
        distance = np.hypot((x - across) * span[0], (y - down) * span[1])
        if distance <= radius:
            tap = padded[:, y : y + centre.shape[1], x : x + centre.shape[2]]
            difference = np.abs(tap - centre).sum(0)
            weight = np.exp(-((distance / sigma_space) ** 2 + (difference / sigma_color) ** 2) / 2)
            sums, total = sums + weight * tap, total + weight
    return list(sums / total)


def bilateral(frame, size, *sigmas):
    colors = len(frame.channels) - frame.has_alpha
    groups = [(0, 1), (1, colors)] if frame.is_yuv else [(0, colors)]
    filtered = [
        filter_group(frame.channels[a:b], frame.span(a), size // 2, *sigmas) for a, b in groups
    ]
    return [channel for group in filtered for channel in group] + frame.channels[colors:]


@pytest.mark.parametrize(
    "arguments", [(9, 75, 75), (5, 10, 1), (0, 30, 3), (1, 50, 2), (31, 20, 8), (63, 40, 20)]
)
@pytest.mark.parametrize("colored", [False, True])
def test_bilateral_of_a_photograph_is_opencvs(colored, arguments):
    picture = np.ascontiguousarray(street()[:80, :140, slice(3) if colored else 1])
    line = "cudabilateral kernel-size={} sigma-color={} sigma-space={}".format(*arguments)
    exact = cv2.bilateralFilter(np.float32(picture), *arguments)
    assert_close(run(line, frame_of(picture)), cv2.split(exact))


@pytest.mark.parametrize("shape", SHAPES)
def test_bilateral_of_hard_shapes(shape):
    frame = frame_of(SHAPES[shape])
    [result] = run("cudabilateral sigma-color=150", frame).channels
    np.testing.assert_allclose(result, bilateral(frame, 9, 150, 3)[0], rtol=0, atol=0.51)


@pytest.mark.parametrize("format", [format for format in FORMATS if "s32" not in format])
def test_bilateral_of_every_format(format):
    frame, (low, high) = random_frame(format), limits(format)
    assert_close(run("cudabilateral", frame), bilateral(frame, 9, (high - low) / 10, 3))
    wide = f"cudabilateral kernel-size=5 sigma-color={high}"
    assert_close(run(wide, frame), bilateral(frame, 5, high, 3))


@pytest.mark.parametrize("setting", ["sigma-color=0", "sigma-space=0", "sigma-color=1e-300"])
@pytest.mark.parametrize("format", ["RGB", "GRAY16_LE", "f32x1"])
def test_bilateral_with_no_sigma_changes_nothing(format, setting):
    frame = random_frame(format)
    assert_equal(run(f"cudabilateral {setting}", frame), frame.channels)


def test_bilateral_leaves_holes_alone():
    picture = np.full((20, 20), 0.5)
    picture[3, 3], picture[9, 9], picture[15, 4] = np.nan, np.inf, -np.inf
    assert_equal(run("cudabilateral", Frame("f32x1", [picture])), [picture])


@pytest.mark.parametrize("line", ["cudamedian kernel-size=11", "cudabilateral sigma-color=99"])
@pytest.mark.parametrize("format", ["NV12", "RGB"])
def test_a_box_gets_what_the_whole_frame_would(format, line):
    frame = random_frame(format, 200, 120)
    expected = mix(frame, run(line, frame).channels, weights_of(frame, [(69, 41, 60, 30)]))
    assert_equal(run(f"{line} roi=69,41,60,30", frame), expected)


@pytest.mark.parametrize(
    ("line", "format", "message"),
    [
        ("cudamedian kernel-size=4", "GRAY8", "expected an odd number, not 4"),
        ("cudabilateral kernel-size=8", "GRAY8", "expected an odd number, not 8"),
        ("cudabilateral sigma-color=-0.5", "GRAY8", "expected -1, or"),
        ("cudabilateral kernel-size=0 sigma-space=21", "GRAY8", "expected less than 21"),
        ("cudabilateral", "s32x1", "not s32"),
    ],
)
def test_refusals(line, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(line, random_frame(format))
