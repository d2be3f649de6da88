import re
from fractions import Fraction

import cv2
import numpy as np
import pytest

import gst
from frames import (
    APPSINK,
    FORMATS,
    Frame,
    assert_close,
    assert_equal,
    limits,
    play,
    random_frame,
    run,
)
from resampling import resample

METHODS = ["bilinear", "nearest", "bicubic", "area"]


def coverage(samples, count, scale, span, site):
    """The share of each of `samples` in the box of each of `count`."""
    centres = ((np.arange(count) * span + site + 0.5) * scale - 0.5 - site) / span
    edges = np.concatenate([[-np.inf], np.arange(samples - 1) + 0.5, [np.inf]])
    return np.diff(np.clip((edges - centres[:, None]) / scale, -0.5, 0.5))


def resize(frame, width, height, method="bilinear"):
    across, down = frame.width / width, frame.height / height

    def source(x, y):
        return (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5

    if method != "area":
        return resample(frame, source, (width, height), method, "replicate")
    result = []
    for c, channel in enumerate(frame.channels):
        (span_x, span_y), (left, top) = frame.span(c), frame.site(c)
        rows = coverage(channel.shape[0], -(-height // span_y), down, span_y, top)
        columns = coverage(channel.shape[1], -(-width // span_x), across, span_x, left)
        result.append(rows @ channel @ columns.T)
    return result


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("method", METHODS)
def test_every_format(format, method):
    frame = random_frame(format)
    for width, height in (101, 47), (29, 14):
        result = run(f"cudaresize width={width} height={height} method={method}", frame)
        assert result.format == format
        check = assert_equal if method == "nearest" else assert_close
        check(result, resize(frame, width, height, method))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("method", METHODS)
def test_chroma_site(site, method):
    frame = random_frame("NV12", 120, 90, chroma_site=site)
    result = run(f"cudaresize width=40 height=60 method={method}", frame)
    assert_close(result, resize(frame, 40, 60, method))


@pytest.mark.parametrize(
    ("method", "flag"),
    [
        ("bilinear", cv2.INTER_LINEAR),
        ("nearest", cv2.INTER_NEAREST_EXACT),
        ("bicubic", cv2.INTER_CUBIC),
        ("area", cv2.INTER_AREA),
    ],
)
@pytest.mark.parametrize("size", [(23, 13), (151, 81)])
def test_is_opencvs(method, flag, size):
    frame = random_frame("f32x1")
    result = run("cudaresize width={} height={} method={}".format(*size, method), frame)
    expected = cv2.resize(frame.channels[0].astype(np.float32), size, interpolation=flag)
    np.testing.assert_allclose(result.channels[0], expected, atol=5e-5)


@pytest.mark.parametrize("format", ["GRAY8", "NV12", "RGB", "RGBA"])
@pytest.mark.parametrize("method", ["bilinear", "area"])
def test_halving_rounds_to_even(format, method):
    frame = random_frame(format, 140, 36)
    result = run(f"cudaresize width=70 method={method}", frame)
    assert_equal(result, [np.rint(channel) for channel in resize(frame, 70, 18, method)])


def test_sampling_convention():
    result = run("cudaresize width=4 height=1", Frame("GRAY8", [[0, 255]]))
    assert_equal(result, [[[0, 64, 191, 255]]])


@pytest.mark.parametrize("format", ["GRAY8", "P010_10LE", "GRAY16_LE", "f32x1"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("before", "after"), [(16384, 1), (16383, 3), (2, 16383), (1, 1)])
def test_extreme_factors(format, method, before, after):
    frame = random_frame(format, before, 1)
    result = run(f"cudaresize width={after} height=1 method={method}", frame)
    assert_close(result, resize(frame, after, 1, method))


@pytest.mark.parametrize("format", ["RGB", "NV12", "f32x2"])
@pytest.mark.parametrize("method", METHODS)
def test_crop_reads_nothing_outside(format, method):
    frame = random_frame(format)
    spans = [frame.span(c)[0] for c in range(len(frame.channels))]
    part = [
        c[4 // s : 24 // s, 6 // s : 36 // s] for c, s in zip(frame.channels, spans, strict=True)
    ]
    assert_equal(run(f"cudaresize crop=6,4,30,20 method={method}", frame), part)
    result = run(f"cudaresize crop=6,4,30,20 width=75 method={method}", frame)
    assert_close(result, resize(Frame(format, part), 75, 50, method))


def test_odd_crop_keeps_chroma_in_place():
    frame = random_frame("NV12", 64, 32)
    expected = resample(frame, lambda x, y: (x + 5, y + 3), (20, 10))
    assert_close(run("cudaresize crop=5,3,20,10", frame), expected)


@pytest.mark.parametrize(
    ("format", "setting", "colour"),
    [
        ("NV12", "", [16, 128, 128]),
        ("P010_10LE", "", [64, 512, 512]),
        ("ABGR", "", [0, 0, 0, 0]),
        ("BGR", "border-value=1,2,3", [1, 2, 3]),
        ("s32x1", "border-value=-7", [-7]),
    ],
)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("width", "height"), [(40, 40), (80, 20)])
def test_letterbox(format, setting, colour, method, width, height):
    frame = random_frame(format, 64, 32)
    result = run(
        f"cudaresize width={width} height={height} add-borders=true method={method} {setting}",
        frame,
    )
    expected = []
    for c, picture in enumerate(resize(frame, 40, 20, method)):
        bars = [((height - 20) // 2 // frame.span(c)[1],), ((width - 40) // 2 // frame.span(c)[0],)]
        expected.append(np.pad(picture, bars, constant_values=colour[c]))
    assert_close(result, expected)


def test_letterbox_of_a_clip(clip):
    chain = "cudaresize width=640 height=640 add-borders=true"
    [result] = play(f"{clip} ! imagefreeze num-buffers=1 ! {chain} ! {{sink}}")
    lit = np.flatnonzero((result.channels[0] != 16).any(axis=1))
    assert (result.width, result.height, lit[0], lit[-1]) == (640, 640, 80, 559)


@pytest.mark.parametrize(
    ("chain", "width", "height", "aspect"),
    [
        ("method=lanczos height=720 divisible-by=2", 1378, 720, Fraction(67 * 720, 35 * 1378)),
        (
            "method=lanczos height=720 divisible-by=4 ! video/x-raw,pixel-aspect-ratio=1/1",
            1380,
            720,
            1,
        ),
        ("height=21 divisible-by=16", 48, 21, Fraction(67 * 21, 35 * 48)),
        ("width=7 divisible-by=16", 7, 16, Fraction(67 * 16, 35 * 7)),
        ("divisible-by=8", 64, 32, Fraction(67 * 32, 35 * 64)),
        ("divisible-by=8 ! video/x-raw,width=101", 101, 56, Fraction(67 * 56, 35 * 101)),
        ("width=33 height=17 divisible-by=8", 33, 17, Fraction(67 * 17, 35 * 33)),
        ("height=21 divisible-by=16 add-borders=true", 48, 21, 1),
    ],
)
def test_divisible_by(chain, width, height, aspect):
    source = "videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=67,height=35"
    with gst.Pipeline(f"{source},pixel-aspect-ratio=1/1 ! cudaresize {chain} ! {APPSINK}") as line:
        line.wait()
        [(caps, _)] = line.samples("sink")
    fields = dict(re.findall(r"([\w-]+)=\(\w+\)([^,]+)", caps))
    assert (int(fields["width"]), int(fields["height"])) == (width, height)
    assert Fraction(fields.get("pixel-aspect-ratio", "1")) == aspect


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("crop=1,2,3", '"crop": expected one row of x,y,w,h'),
        ("crop=0,0,0,5", '"crop": expected w to be an integer from 1'),
        ("crop=-1,0,5,5", '"crop": expected x to be an integer from 0'),
        ("crop=0,0.5,5,5", '"crop": expected y to be an integer'),
        ("crop=0,0,5,1e30", '"crop": expected h to be an integer'),
        ("crop=60,0,8,5", '"crop": expected a box within the 67x35 input'),
        ("border-value=1,2", '"border-value": expected one value'),
        ("height=16384", "expected a frame of at most 16384x16384.*31364x16384"),
        ("width=9 ! video/x-raw,width=10", "which the next element does not take"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(f"cudaresize {settings}", random_frame("RGB"))


@pytest.mark.parametrize("format", ["GRAY8", "GRAY16_LE"])
@pytest.mark.parametrize("method", METHODS)
def test_white_stays_white(format, method):
    white = limits(format)[1]
    for before, after in (65, 200), (65, 32), (2048, 1):
        frame = Frame(format, [np.full((before, before), white)])
        result = run(f"cudaresize width={after} height={after} method={method}", frame)
        assert_equal(result, [np.full((after, after), white)])
