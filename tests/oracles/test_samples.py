"""cudaconvertto, cudachannels and cudareshape against NumPy."""

import numpy as np
import pytest

import gst
from frames import DEPTHS, USUAL, Frame, assert_equal, assert_exact, random_frame, run, run_with

WHOLE = [*USUAL[:-2], "BGRx", "Y444", "GRAY16_BE", "f16x1", "f64x3"]


def exactly(format):
    """A frame whose numbers its type holds."""
    return run("identity", random_frame(format))


@pytest.mark.parametrize("format", WHOLE)
def test_convertto_every_depth(format):
    frame = exactly(format)
    exact = [channel * 1.5 - 20.25 for channel in frame.channels]
    for depth in DEPTHS:
        result = run(f"cudaconvertto depth={depth} scale=1.5 offset=-20.25", frame)
        if depth == "f16":
            with np.errstate(over="ignore"):
                np.testing.assert_allclose(result.channels, np.float16(exact), rtol=1e-3)
        else:
            assert_exact(result, exact)


def test_convertto_makes_a_tensor():
    frame = random_frame("BGR")
    result = run("cudaconvertto depth=f32 layout=planar scales=1/255 offsets=0,-1,2", frame)
    assert result.format == "f32x3p"
    assert_exact(result, [c / 255 + o for c, o in zip(frame.channels, (0, -1, 2), strict=True)])


def test_convertto_rounds_saturates_and_takes_the_absolute_value():
    frame = Frame("f32x1", [[0.5, 1.5, -2.5, 300, np.nan, -np.inf]])
    assert_equal(run("cudaconvertto depth=u8", frame), [[[0, 2, 0, 255, 0, 0]]])
    assert_equal(run("cudaconvertto depth=u8 absolute=true", frame), [[[0, 2, 2, 255, 0, 255]]])


def test_convertto_normalizes():
    frame = Frame("s16x2", [[-100, 0], [50, 300]])
    assert_equal(run("cudaconvertto normalize=minmax depth=u8", frame), [[[0, 64]], [[96, 255]]])
    result = run("cudaconvertto normalize=minmax depth=f32 scale=2 offset=-1", frame)
    assert_exact(result, np.array([[[-1, -0.5]], [[-0.25, 1]]]))
    assert_equal(run("cudaconvertto normalize=minmax", Frame("GRAY8", [[7, 7]])), [[[0, 0]]])


def test_normalizing_goes_by_the_finite_samples():
    frame = Frame("f32x1", [[-np.inf, 2, 3, 7, np.inf]])
    assert_equal(run("cudaconvertto normalize=minmax depth=u8", frame), [[[0, 0, 51, 255, 255]]])


@pytest.mark.parametrize("unit", [2.0**-149, 2.0**-120, 1, 2.0**126])
def test_normalizing_takes_floats_of_any_size(unit):
    frame = Frame("f32x1", [np.array([[-2, -1, 1, 3]]) * unit])
    result = run("cudaconvertto normalize=minmax depth=u16", frame)
    assert_equal(result, [[[0, 13107, 39321, 65535]]])


@pytest.mark.parametrize("format", USUAL)
def test_split(format):
    frame = random_frame(format)
    for c, channel in enumerate(frame.channels):
        assert_equal(run(f"cudachannels order={c}", frame), [channel])
    result = run("cudachannels", frame)
    assert result.format == format
    assert_equal(result, frame.channels)


@pytest.mark.parametrize("format", USUAL[:-2])
def test_merge(format):
    frames = [random_frame(format, seed=seed) for seed in range(3)]
    channels = [channel for frame in frames for channel in frame.channels]
    sides = {"sink_0": frames[1], "sink_1": frames[2]}
    result = run_with("cudachannels layout=planar", frames[0], **sides)
    assert result.format.endswith("p")
    assert_equal(result, channels)
    result = run_with(f"cudachannels order={len(channels) - 1},0", frames[0], **sides)
    assert_equal(result, [channels[-1], channels[0]])


def test_luma_is_replaced():
    frame, luma = random_frame("NV12"), random_frame("GRAY8", seed=1)
    result = run_with("cudachannels order=3,1,2", frame, sink_0=luma)
    assert result.format == "NV12"
    assert_equal(result, luma.channels + frame.channels[1:])


def test_bgr_tensor():
    frame = random_frame("BGRx")
    result = run("cudachannels order=2,1,0 ! video/x-mat", frame)
    assert result.format == "u8x3"
    assert_equal(result, frame.channels[::-1])


@pytest.mark.parametrize("format", [*USUAL, "BGRx"])
@pytest.mark.parametrize(
    ("width", "rows", "channels"), [(48, 0, 1), (48, 3, 4), (45, 20, 3), (45, 4, 0)]
)
def test_reshape(format, width, rows, channels):
    frame = random_frame(format, width, 20)
    samples = np.dstack(frame.channels[: 1 if frame.is_yuv else None])
    exact = samples.reshape(rows or 20, -1, channels or samples.shape[2])
    result = run(f"cudareshape rows={rows} channels={channels}", frame)
    assert_equal(result, list(exact.transpose(2, 0, 1)))


@pytest.mark.parametrize("width", [48, 45])
def test_reshape_keeps_planar_samples_in_their_order(width):
    frame = random_frame("RGBP", width, 20)
    assert_equal(run("cudareshape channels=1 rows=60", frame), [np.vstack(frame.channels)])


@pytest.mark.parametrize(
    ("element", "format", "message"),
    [
        ("cudaconvertto depth=f32", "NV12", "cudacvtcolor"),
        ("cudaconvertto", "P010_10LE", "cudacvtcolor"),
        ("cudaconvertto scales=1,2", "RGB", "scales"),
        ("cudaconvertto layout=interleaved", "u8x5p", "layout.*planar for 5 channels"),
        ("cudachannels order=3", "RGB", "order.*from 0 to 2"),
        ("cudachannels order=0.5", "RGB", "order.*whole numbers"),
        ("cudachannels order=0,1", "NV12", "one size, not 67x35 and 34x18"),
        ("cudareshape channels=2", "GRAY8", "channels.*2345 samples"),
        ("cudareshape rows=2", "GRAY8", "rows.*2345 samples"),
        ("cudareshape channels=5", "RGB", "channels.*at most 4"),
    ],
)
def test_bad_settings(element, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(element, random_frame(format))


def test_merge_refuses_two_depths():
    with pytest.raises(gst.PipelineError, match="u8 and f32; insert cudaconvertto"):
        run_with("cudachannels", random_frame("GRAY8"), sink_0=random_frame("f32x1"))
