import cv2
import numpy as np
import pytest

import gst
from frames import FORMATS, Frame, assert_equal, is_float, random_frame, run


def table(channel, depth, squared=False):
    """Python's integers are exact, and its conversion to a double rounds once."""
    terms = channel.astype(np.int64).astype(object)
    sums = (terms * terms if squared else terms).cumsum(0).cumsum(1)
    if depth == "s32":
        return (sums + 2**31) % 2**32 - 2**31
    return sums.astype(float) if depth == "f64" else np.vectorize(to_float32)(sums)


def to_float32(number):
    unit = 2 ** max(abs(number).bit_length() - 24, 0)
    units, rest = divmod(number, unit)
    return float((units + (2 * rest + units % 2 > unit)) * unit)


def tables(frame, function):
    if frame.has_alpha and not frame.is_yuv:
        return [*map(function, frame.channels[:3]), frame.channels[3]]
    return [function(c) for c in frame.channels[: 1 if frame.is_yuv else None]]


@pytest.mark.parametrize("format", [f for f in FORMATS if not is_float(f)])
def test_every_format(format):
    frame = random_frame(format)
    result = run("cudaintegral", frame)
    assert result.format.startswith("f32x")
    assert_equal(result, tables(frame, lambda c: table(c, "f32")))


@pytest.mark.parametrize("format", ["GRAY8", "RGB", "RGBA", "s32x1", "NV12", "P010_10LE"])
@pytest.mark.parametrize("depth", ["f32", "s32", "f64"])
@pytest.mark.parametrize("squared", [False, True])
def test_sums_are_exact_and_rounded_once(format, depth, squared):
    frame = random_frame(format)
    result = run(f"cudaintegral depth={depth} squared={squared} zero-border=true", frame)
    expected = tables(frame, lambda c: table(c, depth, squared))
    assert_equal(result, [np.pad(c, (1, 0)) for c in expected])


@pytest.mark.parametrize("format", ["f32x1", "f32x2", "f32x16p"])
@pytest.mark.parametrize(("depth", "error"), [("f32", 2**-24), ("f64", 1e-13)])
def test_floats_are_summed_as_doubles(format, depth, error):
    frame = random_frame(format)
    result = run(f"cudaintegral depth={depth} squared=true", frame)
    for actual, channel in zip(result.channels, frame.channels, strict=True):
        np.testing.assert_allclose(actual, (channel**2).cumsum(0).cumsum(1), rtol=error)


@pytest.mark.parametrize("size", [(1, 1), (1, 700), (2048, 1), (1100, 530)])
def test_agrees_with_opencv(size):
    frame = random_frame("GRAY8", *size)
    sums, squares = cv2.integral2(frame.channels[0].astype(np.uint8))
    assert_equal(run("cudaintegral depth=s32 zero-border=true", frame), [sums])
    assert_equal(run("cudaintegral depth=f64 squared=true", frame), [squares[1:, 1:]])


def test_alpha_is_summed_on_request():
    frame = random_frame("ARGB")
    result = run("cudaintegral depth=s32 process-alpha=true", frame)
    assert_equal(result, [table(c, "s32") for c in frame.channels])


@pytest.mark.parametrize(("depth", "total"), [("f64", 2_256_076_800), ("s32", -2_038_890_496)])
def test_white_frame_passes_31_bits(depth, total):
    white = Frame("GRAY8", [np.full((2160, 4096), 255)])
    assert run(f"cudaintegral depth={depth}", white).channels[0][-1, -1] == total


def test_white_frame_passes_32_bits():
    rows, columns = 1100, 16000
    [table] = run(
        "cudaintegral", Frame("GRAY8", [np.full((rows, columns), 255, np.uint8)])
    ).channels
    exact = 255 * np.outer(np.arange(1, rows + 1)[-9:], np.arange(1, columns + 1))
    np.testing.assert_array_equal(table[-9:], exact.astype(np.float32))


def test_nan_reaches_only_the_sums_that_hold_it():
    frame = random_frame("f32x1")
    frame.channels[0][10, 21] = np.nan
    [result] = run("cudaintegral zero-border=true", frame).channels
    y, x = np.indices(result.shape)
    np.testing.assert_array_equal(np.isnan(result), (y > 10) & (x > 21))


def test_floats_have_no_table_of_integers():
    with pytest.raises(gst.PipelineError, match='"depth": expected f32 or f64'):
        run("cudaintegral depth=s32", random_frame("f32x1"))


def test_border_must_fit_the_largest_frame():
    with pytest.raises(gst.PipelineError, match='"zero-border": expected an input of less than'):
        run("cudaintegral zero-border=true", random_frame("GRAY8", 16384, 1))
