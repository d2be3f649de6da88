"""With alpha-weighted, a filter takes no colour from transparent pixels."""

import numpy as np
import pytest

from frames import MEDIA, Frame, assert_close, assert_equal, limits, random_frame, run

FILTERS = [
    "cudagaussian sigma=2",
    "cudagaussian sigma=1 border=constant",
    "cudaresize width=30 height=50",
    "cudaresize width=20 height=10 method=area",
    "cudaresize width=90 height=90 method=bicubic add-borders=true",
    "cudaresize width=24 height=18 method=lanczos",
    "cudawarp angle=20",
    "cudawarp angle=20 method=bicubic border=reflect",
    f"cudaremap calibration-location={MEDIA}/left_intrinsics.yml",
]


@pytest.mark.parametrize("format", ["RGBA", "ABGR", "RGBA64_LE"])
@pytest.mark.parametrize("element", FILTERS)
def test_result_is_that_of_premultiplied_floats(element, format):
    frame = random_frame(format, 64, 48)
    *colours, alpha = (channel.astype(float) for channel in frame.channels)
    alpha[10:30, 20:40] = 0
    floats = Frame("f32x4", [colour * alpha for colour in colours] + [alpha])
    *weighed, weight = run(element, floats).channels

    result = run(f"{element} alpha-weighted=true", Frame(format, [*colours, alpha]))
    seen = weight >= 1
    expected = [
        np.where(seen, c / np.maximum(weight, 1), r)
        for c, r in zip(weighed, result.channels[:3], strict=True)
    ]
    assert seen.mean() > 0.4
    assert_close(result, [np.clip(c, *limits(format)) for c in [*expected, weight]])


@pytest.mark.parametrize("format", ["BGRA", "A420", "VUYA"])
@pytest.mark.parametrize("element", FILTERS)
def test_no_fringe(element, format):
    """A square of one colour, on a transparent ground of another."""
    frame = random_frame(format, 64, 48)
    channels = [np.full(channel.shape, 20) for channel in frame.channels]
    channels[3][:] = 0
    for channel, value in zip(channels, [200, 90, 150, 255], strict=True):
        span = 48 // len(channel)
        channel[12 // span : 36 // span, 16 // span : 48 // span] = value

    def fringe(settings):
        *colours, alpha = run(f"{element} {settings}", Frame(format, channels)).channels
        span = len(alpha) // len(colours[1])
        # A sample of chroma is judged where all of its pixels can be seen.
        least = alpha.reshape(len(alpha) // span, span, -1, span).min(axis=(1, 3))
        seen = [alpha > 8] + [least > 8] * 2
        return max(
            abs(c[s].astype(int) - v).max()
            for c, s, v in zip(colours, seen, [200, 90, 150], strict=True)
        )

    assert fringe("alpha-weighted=true") <= 1
    assert fringe("") > 20


@pytest.mark.parametrize("format", ["A420", "A422_10LE", "A444_10LE", "AYUV"])
@pytest.mark.parametrize("element", [*FILTERS, "cudabox kernel-size=5"])
def test_opaque_yuv_is_filtered_as_without_weights(element, format):
    frame = random_frame(format, 64, 48)
    frame.channels[3][:] = limits(format)[1]
    if not element.startswith("cudaresize"):
        element += " border=reflect"
    plain = run(element, frame)
    weighed = run(f"{element} alpha-weighted=true", frame)
    for a, b in zip(weighed.channels, plain.channels, strict=True):
        assert np.abs(a.astype(int) - b).max() <= 1


def test_a_translucent_border_is_weighed_too():
    frame = Frame("RGBA", [np.full((8, 8), value) for value in (200, 0, 0, 255)])
    element = "cudawarp matrix=1,0,0.5,0,1,0 border-color=#0000ff55 alpha-weighted=true"
    assert [channel[4, 0] for channel in run(element, frame).channels] == [150, 0, 64, 170]


def test_a_frame_without_alpha_is_filtered_as_ever():
    frame = random_frame("NV12", 32, 24)
    plain = run("cudagaussian", frame)
    assert_equal(run("cudagaussian alpha-weighted=true", frame), plain.channels)
