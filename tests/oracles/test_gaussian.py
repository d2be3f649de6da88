import cv2
import numpy as np
import pytest

from filters import blur
from frames import (
    BORDERS,
    FORMATS,
    Frame,
    assert_close,
    assert_equal,
    limits,
    random_frame,
    run,
)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("border", ["reflect101", "constant"])
def test_every_format(format, border):
    frame = random_frame(format)
    result = run(f"cudagaussian sigma=1.5 border={border}", frame)
    assert result.format == format
    assert_close(result, blur(frame, (1.5, 1.5), (5, 5), border))


@pytest.mark.parametrize(
    ("settings", "sigmas", "radii"),
    [
        ("", (1.1, 1.1), (2, 2)),
        ("kernel-size=15", (2.6, 2.6), (7, 7)),
        ("kernel-size=31 kernel-height=3", (5, 0.8), (15, 1)),
        ("sigma=3 sigma-y=0.7", (3, 0.7), (9, 3)),
        ("sigma-y=2", (1.1, 2), (2, 6)),
        ("sigma=9 kernel-size=7", (9, 9), (3, 3)),
        ("sigma=2 sigma-y=0", (2, 1), (6, 0)),
        ("sigma=10", (10, 10), (30, 30)),
        ("sigma=25 sigma-y=1", (25, 1), (75, 3)),
    ],
)
@pytest.mark.parametrize("format", ["RGBA", "NV12", "GRAY16_LE"])
def test_sizes_and_sigmas(format, settings, sigmas, radii):
    frame = random_frame(format, 150, 90)
    assert_close(run(f"cudagaussian {settings}", frame), blur(frame, sigmas, radii))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (40, 23)])
def test_borders_even_of_frames_smaller_than_the_kernel(border, size):
    frame = random_frame("BGR", *size)
    result = run(f"cudagaussian kernel-size=31 border={border} border-value=250,20,90", frame)
    assert_close(result, blur(frame, (5, 5), (15, 15), border, [250, 20, 90]))


def test_agrees_with_opencv():
    frame = random_frame("f32x1")
    expected = cv2.GaussianBlur(frame.channels[0], (13, 7), 2.2, sigmaY=1.3)
    assert_close(
        run("cudagaussian sigma=2.2 sigma-y=1.3 kernel-size=13 kernel-height=7", frame), [expected]
    )


@pytest.mark.parametrize("value", [77, 255])
@pytest.mark.parametrize("sigma", [1, 4, 250])
@pytest.mark.parametrize("format", ["GRAY8", "RGBA", "NV12", "P010_10LE", "GRAY16_LE"])
@pytest.mark.parametrize("selection", ["", "roi=3,5,33,21"])
def test_flat_stays_flat(value, sigma, format, selection):
    level = value * limits(format)[1] // 255
    frame = Frame(
        format, [0 * channel + level for channel in random_frame(format, 50, 30).channels]
    )
    assert_equal(run(f"cudagaussian sigma={sigma} {selection}", frame), frame.channels)


def test_wide_blur_of_a_step():
    frame = Frame("GRAY8", [np.tile(255 * (np.arange(300) > 140), (20, 1))])
    assert_close(run("cudagaussian sigma=20", frame), blur(frame, (20, 20), (60, 60)))


def test_sigma_zero_is_no_blur():
    frame = random_frame("NV12")
    assert_equal(run("cudagaussian sigma=0 kernel-size=9", frame), frame.channels)
