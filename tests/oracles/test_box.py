import cv2
import numpy as np
import pytest

from frames import (
    BORDERS,
    FORMATS,
    PAD_MODES,
    Frame,
    assert_equal,
    assert_exact,
    black,
    limits,
    random_frame,
    run,
)
from patterns import PICTURES


def means(channel, width, height, border="reflect101", value=0):
    ends = [(side // 2, (side - 1) // 2) for side in (height, width)]
    if border == "constant":
        sums = np.pad(channel, ends, constant_values=value)
    else:
        sums = np.pad(channel, ends, PAD_MODES[border])
    for axis, side in enumerate((height, width)):
        sums = np.lib.stride_tricks.sliding_window_view(sums, side, axis).sum(-1)
    return sums / (width * height)


def box(frame, width, height, border="reflect101", values=None):
    def sides(c):
        pairs = zip((width, height), frame.span(c), strict=True)
        return (side if span == 1 else side // 2 | 1 for side, span in pairs)

    return [
        means(channel, *sides(c), border, values[c] if values else black(frame, c))
        for c, channel in enumerate(frame.channels)
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format(format):
    frame = random_frame(format)
    result = run("cudabox kernel-size=7 kernel-height=4 border=constant", frame)
    assert result.format == format
    assert_exact(result, box(frame, 7, 4, "constant"))


@pytest.mark.parametrize("size", [1, 3, 15, 51, 255])
@pytest.mark.parametrize("name", PICTURES)
def test_agrees_with_opencv(name, size):
    expected = cv2.blur(PICTURES[name].astype(np.float64), (size, size))
    assert_exact(run(f"cudabox kernel-size={size}", Frame("GRAY8", [PICTURES[name]])), [expected])


@pytest.mark.parametrize("size", [(2, 2), (6, 1), (1, 10), (64, 20)])
def test_even_sides_lie_as_in_opencv(size):
    frame = random_frame("f32x1")
    result = run(f"cudabox kernel-size={size[0]} kernel-height={size[1]}", frame)
    assert_exact(result, [cv2.blur(frame.channels[0], size)])


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (41, 23)])
@pytest.mark.parametrize("format", ["BGR", "f32x3"])
def test_borders_even_of_frames_smaller_than_the_box(format, border, size):
    frame = random_frame(format, *size)
    result = run(f"cudabox kernel-size=100 border={border} border-value=250,20,90", frame)
    assert_exact(result, box(frame, 100, 100, border, [250, 20, 90]))


@pytest.mark.parametrize("format", ["GRAY8", "RGBA", "GRAY16_LE", "s16x1", "s32x1", "f32x1"])
def test_the_largest_box_holds_the_extremes(format):
    for level in limits(format):
        frame = Frame(format, [0 * channel + level for channel in random_frame(format).channels])
        assert_equal(run("cudabox kernel-size=1531", frame), frame.channels)


@pytest.mark.parametrize("scale", [1e-30, 1, 3e38])
def test_floats_of_any_size_and_those_that_are_not_finite(scale):
    [channel] = random_frame("f32x1").channels
    channel = np.float32(channel * scale).astype(np.float64)
    channel[3, 5], channel[20, 40] = np.nan, -np.inf
    expected = means(channel, 5, 5)
    expected[np.isinf(expected)] = np.nan
    assert_exact(run("cudabox kernel-size=5", Frame("f32x1", [channel])), [expected])


@pytest.mark.parametrize("size", [6, 21, 31])
def test_a_region_reads_the_pixels_around_it(size):
    frame = random_frame("NV12", 300, 200)
    expected = [channel.copy() for channel in frame.channels]
    for c, blurred in enumerate(box(frame, size, size)):
        across, down = frame.span(c)
        region = np.s_[90 // down : 140 // down, 130 // across : 200 // across]
        expected[c][region] = np.rint(blurred[region])
    assert_equal(run(f"cudabox kernel-size={size} roi=130,90,70,50", frame), expected)


def test_alpha_weighted_leaves_no_fringe():
    opaque = np.tile(np.arange(40) < 20, (10, 1))
    frame = Frame("RGBA", [200 * opaque, 255 * ~opaque, 0 * opaque, 255 * opaque])
    red, green, _, alpha = run("cudabox kernel-size=9 alpha-weighted=true", frame).channels
    np.testing.assert_array_equal(alpha, np.rint(means(frame.channels[3], 9, 9)))
    assert set(red[alpha > 0]) == {200}
    assert not green.any()
