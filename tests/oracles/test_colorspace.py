import cv2
import numpy as np
import pytest

import gst
from colors import (
    BYTES,
    LUMA,
    assert_bytes,
    convert,
    encode,
    error_of,
)
from frames import VIDEO, Frame, assert_close, assert_equal, random_frame, run

CODES = {"hsv": "HSV", "hls": "HLS", "lab": "Lab", "luv": "Luv", "xyz": "XYZ", "ycrcb": "YCrCb"}
RANGES = {"hsv": [360, 1, 1], "hls": [360, 1, 1], "lab": [100, 255, 255], "luv": [100, 354, 262]}


def rgb_of(frame):
    return np.dstack(convert(frame, Frame("RGB", [0] * 3))) / 255


def matrix(format, pixels, space):
    return Frame(format, np.moveaxis(pixels, 2, 0), {"colorspace": space})


def opencv(code, pixels):
    return cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{code}"))


@pytest.mark.parametrize("format", ["RGB", "ABGR", "RGBP", "GRAY8", "NV12", "YUY2", "P010_10LE"])
@pytest.mark.parametrize("space", CODES)
def test_video_gives_bytes(space, format):
    frame = random_frame(format)
    assert_bytes(space, run(f"cudacvtcolor colorspace={space}", frame), rgb_of(frame))


@pytest.mark.parametrize("space", CODES)
def test_bytes_are_scaled_as_opencvs(space):
    """Its 8-bit Lab and Luv come from coarse tables."""
    frame = random_frame("RGB")
    expected = opencv(f"RGB2{CODES[space]}", np.dstack(frame.channels).astype(np.uint8))
    error = error_of(space, run(f"cudacvtcolor colorspace={space}", frame), expected, 180)
    assert abs(error).max() <= (2 if space[0] == "l" else 1)


@pytest.mark.parametrize("format", ["f32x3", "f32x3p", "f32x4"])
@pytest.mark.parametrize("space", CODES)
def test_floats_there_and_back(space, format):
    frame = random_frame(format)
    rgb, ranges = np.dstack(frame.channels[:3]), RANGES.get(space, 1)
    result = run(f"cudacvtcolor colorspace={space}", frame)
    assert result.format == format.replace("4", "3")
    assert abs(error_of(space, result, encode(space, rgb), 360) / ranges).max() <= 1e-5

    # OpenCV interpolates Lab in a table, even for floats.
    theirs = opencv(f"RGB2{CODES[space]}", rgb.astype(np.float32))
    assert abs(error_of(space, result, theirs, 360) / ranges).max() <= (
        3e-3 if space == "lab" else 1e-4
    )

    result.fields["colorspace"] = space
    back = np.dstack(run("cudacvtcolor", result).channels)
    expected = opencv(f"{CODES[space]}2RGB", np.dstack(result.channels).astype(np.float32))
    assert abs(back - expected).max() <= (1e-4 if space[0] == "l" else 1e-5)


@pytest.mark.parametrize("format", ["RGB", "BGRA", "GRAY8", "NV12", "Y42B", "P010_10LE"])
@pytest.mark.parametrize("space", CODES)
def test_bytes_convert_back(space, format):
    pixels = opencv(f"RGB2{CODES[space]}", np.dstack(random_frame("RGB").channels).astype(np.uint8))
    scale, offset = BYTES[space]
    rgb = opencv(f"{CODES[space]}2RGB", ((pixels - np.array(offset)) / scale).astype(np.float32))
    result = run(f"cudacvtcolor format={format} ! video/x-raw", matrix("u8x3", pixels, space))
    assert_close(result, convert(Frame("RGB", np.moveaxis(rgb * 255, 2, 0)), result))


def test_one_space_to_another():
    pixels = np.dstack(random_frame("RGB").channels)
    rgb = opencv("HSV2RGB", (pixels / BYTES["hsv"][0] % 360).astype(np.float32))
    result = run("cudacvtcolor colorspace=lab", matrix("u8x3", pixels, "hsv"))
    assert_bytes("lab", result, rgb.astype(np.float64))


@pytest.mark.parametrize("space", ["hsv", "hls"])
@pytest.mark.parametrize("format", ["I420", "I420_10LE"])
def test_grey_has_no_hue(space, format):
    top = 2 ** VIDEO[format].bits
    frame = Frame(format, [np.arange(top), *[np.full(top // 2, top // 2)] * 2])
    result = run(f"cudacvtcolor colorspace={space}", frame)
    assert not result.channels[0].any()
    assert not result.channels[1 if space == "hsv" else 2].any()


@pytest.mark.parametrize("format", ["BGRA", "NV12", "GRAY16_LE"])
def test_grey_and_rgb_matrices(format):
    frame = random_frame(format)
    rgb = rgb_of(frame) * 255
    assert_close(run("cudacvtcolor colorspace=rgb", frame), list(np.moveaxis(rgb, 2, 0)))
    assert_close(run("cudacvtcolor colorspace=gray", frame), [rgb @ LUMA])


def test_downstream_caps_can_name_the_space():
    frame = random_frame("RGB")
    result = run("cudacvtcolor ! cudagaussian sigma=0 ! video/x-mat,colorspace=hsv", frame)
    assert_equal(result, run("cudacvtcolor colorspace=hsv", frame).channels)


@pytest.mark.parametrize(
    ("chain", "format", "space", "message"),
    [
        ("format=RGB colorspace=hsv", "u8x3", "rgb", '"colorspace": expected either'),
        ("format=RGB ! video/x-mat,colorspace=hsv", "u8x3", "rgb", "next element does not take"),
        ("", "u8x3", "cmyk", "expected grey, RGB.*in cmyk"),
        ("", "u8x4", "hsv", "expected grey, RGB.*of 4 u8 in hsv"),
        ("", "u16x3", "lab", "expected grey, RGB.*u16 in lab"),
        ("", "u8x3", "gray", "expected grey, RGB.*in gray"),
        ("colorspace=hsv", "s32x1", "gray", "expected grey, RGB.*s32"),
        ("colorspace=hsv", "f32x2", "rgb", "expected grey, RGB.*2 f32"),
    ],
)
def test_refusals(chain, format, space, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(f"cudacvtcolor {chain}", random_frame(format, colorspace=space))
