"""Frames of one row, one column or a few pixels, under filters that are far larger.

These take short cuts, so that their cost follows their pixels. tests/bench/extremes.py times them.
"""

from itertools import permutations

import cv2
import numpy as np
import pytest

from filters import element, morph, taps
from frames import (
    BORDERS,
    PAD_MODES,
    Frame,
    assert_close,
    assert_equal,
    is_float,
    limits,
    pad,
    random_frame,
    run,
)
from selections import mix, weights_of
from test_integral import table
from test_linear import filter2d, filtered
from test_resize import METHODS, resize

LONGEST = 16384
THIN = [(LONGEST, 1), (1, LONGEST), (2, 2)]
SMALL = [(1, 1), (2, 2), (3, 50), (50, 3), (45, 47)]


def blur_channel(channel, sigma, border, value=0):
    """One axis at a time, since a frame padded on both would be thousands of times larger."""
    weights, radius = taps(sigma, 3 * sigma), 3 * sigma
    for _ in range(2):
        size = channel.shape[1]
        if size > radius:
            rows = pad(channel, radius, 0, border, value)
            channel = np.array([np.convolve(row, weights, "valid") for row in rows]).T
            continue
        places = np.arange(size)
        sources = (
            np.pad(places, radius, constant_values=size)
            if border == "constant"
            else np.pad(places, radius, PAD_MODES[border])
        )
        shares = [np.bincount(sources[x : x + len(weights)], weights, size + 1) for x in places]
        channel = np.array(shares) @ np.vstack([channel.T, np.full(len(channel), value)])
    return channel


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", THIN + SMALL[2:])
@pytest.mark.parametrize("format", ["RGBA", "f32x1"])
def test_widest_gaussian(format, size, border):
    frame = random_frame(format, *size)
    result = run(f"cudagaussian sigma=255 border={border} border-value=1", frame)
    assert_close(result, [blur_channel(c, 255, border, 1) for c in frame.channels])


@pytest.mark.parametrize("size", THIN)
def test_widest_gaussian_within_a_box(size):
    frame = random_frame("RGB", *size)
    box = (0, 0, -(-size[0] // 2), -(-size[1] // 2))
    weights = weights_of(frame, [box])
    total = np.maximum(blur_channel(weights, 255, "reflect101"), 1e-9)
    means = [blur_channel(c * weights, 255, "reflect101") / total for c in frame.channels]
    result = run(f"cudagaussian sigma=255 roi={','.join(map(str, box))}", frame)
    assert_close(result, mix(frame, means, weights))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(200, 1), (1, 200), *SMALL])
@pytest.mark.parametrize(("side", "anchor"), [(63, (31, 31)), (20, (0, 19)), (7, (6, 1))])
def test_filter_larger_than_the_frame(side, anchor, size, border):
    frame = random_frame("GRAY8", *size)
    kernel = np.random.default_rng(side).integers(-9, 10, (side, side))
    settings = f"anchor-x={anchor[0]} anchor-y={anchor[1]} border={border} depth=s32"
    result = run(f'cudafilter2d kernel="{kernel.tolist()}" {settings}', frame)
    assert_equal(result, filter2d(frame, kernel, border, anchor))


@pytest.mark.parametrize("size", THIN)
def test_largest_laplacian(size):
    frame, scale = random_frame("s16x1", *size), 0.25**29
    result = run(f"cudalaplacian kernel-size=31 scale={scale}", frame)
    assert_close(result, filtered(frame, lambda c, _: scale * cv2.Laplacian(c, -1, ksize=31)))


@pytest.mark.parametrize("size", THIN)
def test_integral(size):
    frame = random_frame("GRAY8", *size)
    assert_equal(run("cudaintegral depth=s32", frame), [table(frame.channels[0], "s32")])


@pytest.mark.parametrize("shape", ["rect", "ellipse", "cross"])
@pytest.mark.parametrize("size", THIN)
@pytest.mark.parametrize("iterations", [3, 255])
def test_largest_shapes(shape, size, iterations):
    dot = np.zeros(size[::-1])
    dot[0, 0] = 200
    expected = np.zeros_like(dot)
    expected[: 255 * iterations + 1, : 255 * iterations + 1] = 200
    line = f"cudamorph shape={shape} kernel-size=511 iterations={iterations}"
    assert_equal(run(line, Frame("GRAY8", [dot])), [expected])


@pytest.mark.parametrize("shape", ["ellipse", "cross"])
@pytest.mark.parametrize("size", [(90, 1), (1, 90), (2, 90), *SMALL])
@pytest.mark.parametrize(("width", "height"), [(2, 4), (9, 1), (1, 8), (20, 13), (61, 61)])
def test_shapes_around_the_iteration_that_fills_the_frame(shape, size, width, height):
    ramp = np.add.outer(np.arange(size[1]) * 100, np.arange(size[0]))
    frame = Frame("GRAY16_LE", [ramp])
    settings = f"operation=gradient shape={shape} kernel-size={width} kernel-height={height}"
    for iterations in 1, 2, 4, 12, 13, 14:
        assert_equal(
            run(f"cudamorph {settings} iterations={iterations}", frame),
            morph(frame, "gradient", element(shape, width, height), iterations=iterations),
        )


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (9, 2)])
@pytest.mark.parametrize(("operation", "value"), [("dilate", 0), ("erode", 255)])
def test_shape_with_no_cell_within_the_frame(size, operation, value):
    kernel = np.zeros((7, 7), int)
    kernel[0, 0] = kernel[6, 6] = 1
    frame = random_frame("GRAY8", *size)
    result = run(f'cudamorph operation={operation} kernel="{kernel.tolist()}"', frame)
    assert_equal(result, [np.full(size[::-1], value)])


@pytest.mark.parametrize("format", ["GRAY8", "RGBA", "f32x1"])
@pytest.mark.parametrize("width", [2, 7, 40])
@pytest.mark.parametrize("shape", [(511, 511), (6, 400)])
def test_tall_ellipse_on_a_narrow_frame(format, width, shape):
    # Random frames would come out white.
    frame = random_frame(format, width, 1300)
    for c, channel in enumerate(frame.channels):
        channel *= np.random.default_rng(c).random(channel.shape) < 4 / channel.size
    line = f"cudamorph shape=ellipse kernel-size={shape[0]} kernel-height={shape[1]}"
    assert_equal(run(line, frame), morph(frame, "dilate", element("ellipse", *shape)))


def assert_rounded(frame, expected):
    """Stretching repeats a few values many times, so the mean of their errors says nothing."""
    for actual, exact in zip(frame.channels, expected, strict=True):
        if is_float(frame.format):
            np.testing.assert_allclose(actual, exact, rtol=0, atol=1e-5)
        else:
            np.testing.assert_allclose(
                actual, np.clip(exact, *limits(frame.format)), rtol=0, atol=1
            )


@pytest.mark.parametrize("format", ["RGBA", "GRAY16_LE"])
def test_longest_row_to_a_column_of_its_mean(format):
    frame = random_frame(format, LONGEST, 1)
    result = run(f"cudaresize width=1 height={LONGEST} method=area", frame)
    assert_equal(result, [np.full((LONGEST, 1), np.rint(c.mean())) for c in frame.channels])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("format", ["RGBA", "GRAY16_LE"])
@pytest.mark.parametrize(
    ("source", "target"), list(permutations([(3000, 1), (1, 3000), (2, 2)], 2))
)
def test_resize(format, method, source, target):
    frame = random_frame(format, *source)
    result = run(f"cudaresize width={target[0]} height={target[1]} method={method}", frame)
    assert_rounded(result, resize(frame, *target, method))


@pytest.mark.parametrize("format", ["NV12", "P010_10LE", "RGB", "f32x2"])
@pytest.mark.parametrize(
    ("source", "target"), [((3001, 6), (5, 2900)), ((6, 3001), (2900, 5)), ((1300, 1100), (1, 1))]
)
def test_area_in_two_passes(format, source, target):
    site = {"chroma-site": "mpeg2"} if format in ("NV12", "P010_10LE") else {}
    frame = random_frame(format, *source, **site)
    result = run(f"cudaresize width={target[0]} height={target[1]} method=area", frame)
    assert_rounded(result, resize(frame, *target, "area"))
