import cv2
import numpy as np
import pytest

import gst
from filters import blur
from frames import FORMATS, Frame, assert_equal, limits, random_frame, run
from patterns import PICTURES
from subjects import as_frame, real_frames

ONE_CHANNEL = ["GRAY8", "GRAY16_BE", "NV12", "YUY2", "A420", "P010_10LE", "s16x1", "s32x1", "f32x1"]


def marks(settings, frame):
    if not isinstance(frame, Frame):
        frame = Frame("GRAY8", [frame])
    result = run(f"cudathreshold {settings}", frame)
    assert result.format == "GRAY8"
    assert set(np.unique(result.channels[0])) <= {0, 255}
    return result.channels[0] > 0


def check(settings, frame, expected):
    np.testing.assert_array_equal(marks(settings, frame), expected > 0)


def at(format, share):
    low, high = limits(format)
    return low + share * (high - low)


@pytest.mark.parametrize("level", [-1, 0, 77, 126.5, 255])
@pytest.mark.parametrize("name", ["board", "1x1", "flat", "spiral"])
def test_fixed(name, level):
    _, expected = cv2.threshold(PICTURES[name], level, 255, cv2.THRESH_BINARY)
    check(f"threshold={level}", PICTURES[name], expected)
    check(f"threshold={level} invert=true", PICTURES[name], ~expected)


@pytest.mark.parametrize("format", ONE_CHANNEL)
def test_fixed_reads_luma_in_code_values(format):
    frame = random_frame(format)
    level = float(frame.channels[0][3, 4])
    check(f"threshold={level!r}", frame, frame.channels[0] > level)


def test_a_level_is_not_rounded_to_a_float():
    frame = Frame("f32x1", [np.float32([[0.1, np.nan, np.inf, -np.inf, 3e38]])])
    check("threshold=0.1", frame, np.array([[1, 0, 1, 0, 1]]))
    check("threshold=1e300", frame, np.array([[0, 0, 1, 0, 0]]))
    check("threshold=-1e300", frame, np.array([[1, 0, 1, 0, 1]]))


@pytest.mark.parametrize(
    "format", ["RGB", "BGRx", "ARGB", "GBR", "RGB10A2_LE", "RGBA64_LE", "f32x3"]
)
def test_rgb_is_read_as_grey(format):
    frame = random_frame(format)
    grey, level = np.dstack(frame.channels[:3]) @ [0.299, 0.587, 0.114], at(format, 0.5)
    clear = np.abs(grey - level) > (1e-5 if format == "f32x3" else 1)
    np.testing.assert_array_equal(marks(f"threshold={level}", frame)[clear], (grey > level)[clear])


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize(("format", "gain"), [("GRAY8", 1), ("GRAY16_LE", 251), ("P010_10LE", 4)])
def test_otsu(name, format, gain):
    luma = PICTURES[name] * np.uint16(gain) if gain > 1 else PICTURES[name]
    frame = Frame(format, [luma, *random_frame(format, *luma.shape[::-1]).channels[1:]])
    check("method=otsu", frame, cv2.threshold(luma, 0, 255, cv2.THRESH_OTSU)[1])


@pytest.mark.parametrize(("size", "offset"), [(3, 0), (15, 5), (51, -2.5), (301, 1)])
@pytest.mark.parametrize("name", PICTURES)
def test_mean(name, size, offset):
    picture, settings = PICTURES[name], f"method=mean kernel-size={size} offset={offset}"
    mean = np.rint(cv2.blur(np.float64(picture), (size, size), borderType=cv2.BORDER_REPLICATE))
    expected = picture > mean - offset
    check(settings, picture, expected)
    check(f"{settings} invert=true", picture, ~expected)

    # OpenCV's own mean is inexact in a few places.
    theirs = cv2.adaptiveThreshold(
        picture, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, size, offset
    )
    assert (theirs != expected).mean() < 1e-3


@pytest.mark.parametrize("format", ONE_CHANNEL)
def test_mean_of_any_depth(format):
    frame, offset = random_frame(format), at(format, 0.1) - at(format, 0)
    mean = cv2.blur(frame.channels[0], (9, 9), borderType=cv2.BORDER_REPLICATE)
    mean = mean if format == "f32x1" else np.rint(mean)
    check(f"method=mean kernel-size=9 offset={offset}", frame, frame.channels[0] > mean - offset)


@pytest.mark.parametrize(("size", "offset"), [(11, 2), (51, 7), (101, -3)])
@pytest.mark.parametrize("name", PICTURES)
def test_gaussian(name, size, offset):
    picture, radius = PICTURES[name], size // 2
    actual = marks(f"method=gaussian kernel-size={size} offset={offset}", picture)
    sigma = 0.3 * (radius - 1) + 0.8
    [mean] = blur(Frame("GRAY8", [picture]), (sigma, sigma), (radius, radius), "replicate")
    theirs = cv2.adaptiveThreshold(
        picture, 1, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY, size, offset
    )
    # Only a mean that is nearly half way may round the other way.
    clear = np.abs(picture + (offset - 0.5) - mean) > 0.25
    np.testing.assert_array_equal(actual[clear], theirs[clear] > 0)
    assert (actual != theirs).mean() < 0.01


def test_range_of_a_picture():
    picture = np.ascontiguousarray(real_frames("cockatoo.mp4", 320, 180)[0])
    expected = cv2.inRange(picture, (90, 60, 0), (220, 200, 180))
    assert 0.05 < (expected > 0).mean() < 0.95
    check("method=range lower=90,60,0 upper=220,200,180", as_frame(picture), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_range_reads_every_channel(format):
    frame = random_frame(format)
    lower = [at(format, 0.1 / (1 + c)) for c in range(len(frame.channels))]
    upper, expected = at(format, 0.93), True
    for c, channel in enumerate(frame.channels):
        full = np.kron(channel, np.ones(frame.span(c)[::-1]))[: frame.height, : frame.width]
        expected &= (full >= lower[c]) & (full <= upper)
    check(f"method=range lower={','.join(map(str, lower))} upper={upper}", frame, expected)


def test_bounds_that_are_left_out_do_not_count():
    frame = random_frame("BGRA")
    red, _, blue, _ = frame.channels
    check("method=range", frame, np.ones_like(red))
    check("method=range upper=100,255,200", frame, (red <= 100) & (blue <= 200))
    check("method=range lower=200 upper=100 invert=true", frame, np.ones_like(red))


def test_range_keeps_the_chroma_of_fields_apart():
    frame = random_frame("NV12", 16, 16, interlace_mode="interleaved")
    frame.channels[1][:] = 255 * (np.arange(8) % 2)[:, None]
    expected = np.tile(255 * (np.arange(16) % 2)[:, None], 16)
    assert_equal(run("cudathreshold method=range lower=0,128,0", frame), [expected])


@pytest.mark.parametrize(
    ("settings", "format", "message"),
    [
        ("method=mean kernel-size=4", "GRAY8", "expected an odd number, not 4"),
        ("method=otsu", "f32x1", "expected u8 or u16"),
        ("", "u8x2", "pick a channel with cudachannels"),
        ("method=range lower=1,2", "RGB", "one for each of the input's 3 channels"),
    ],
)
def test_refusals(settings, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        marks(settings, random_frame(format))
