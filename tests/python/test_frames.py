"""Frames out: their facts, their tensors, and how long those last."""

import ctypes
import gc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cudavision
from pictures import HEIGHT, WIDTH, counter, host, noise, through

RGB = noise((HEIGHT, WIDTH, 3))
CLIP = Path(__file__).parents[2] / "media/street.mp4"


def test_a_video_becomes_tensors_on_the_backend(backend):
    pipeline = cudavision.Pipeline(
        "filesrc name=file ! decodebin ! cudaresize width=640 height=640 add-borders=true ! "
        "cudacvtcolor format=RGB ! cudastats name=stats ! "
        "cudaconvertto depth=f32 layout=planar scales=1/255"
    )
    pipeline.set("file", location=CLIP)
    with pipeline:
        for n, frame in zip(range(3), pipeline, strict=False):
            tensor, report = host(frame), frame.reports["stats"]
            assert frame.__dlpack_device__() == ((2, 0) if backend == "cuda" else (1, 0))
            assert (tensor.shape, tensor.dtype) == ((3, 640, 640), np.float32)
            assert tensor.flags.c_contiguous
            assert tensor[2].mean() * 255 == pytest.approx(report["mean-b"], rel=1e-4)
            assert (frame.width, frame.height, frame.format) == (640, 640, None)
            assert frame.running_time == n * frame.duration == report["running-time"]
            assert (frame.timestamp, n) == (report["timestamp"], report["frame"])


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("cudacvtcolor format=RGB", RGB),
        ("cudacvtcolor format=BGR", RGB[..., ::-1]),
        ("cudacvtcolor format=ARGB", np.insert(RGB, 0, 255, axis=2)),
        ("cudacvtcolor format=RGBP", RGB.transpose(2, 0, 1)),
        ("cudacvtcolor format=RGBA64_LE", np.insert(RGB, 3, 255, axis=2) * np.uint16(257)),
        ("cudachannels order=1", RGB[..., 1]),
        ("cudachannels order=1 ! cudaconvertto depth=u16", RGB[..., 1].astype("u2")),
        ("cudaconvertto depth=s16", RGB.astype("i2")),
        ("cudaconvertto depth=s32", RGB.astype("i4")),
        ("cudaconvertto depth=f16 layout=planar", RGB.transpose(2, 0, 1).astype("f2")),
        ("cudaconvertto depth=f64", RGB.astype("f8")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_tensor_of_each_layout(chain, expected):
    np.testing.assert_array_equal(host(through(chain, RGB)), expected, strict=True)


@pytest.mark.parametrize("format", ["NV12", "I420", "YV12", "Y42B", "YUY2", "UYVY", "P010_10LE"])
def test_yuv_has_planes(format):
    frame = through(f"cudacvtcolor format={format} ! cudastats name=stats", RGB)
    luma, *chroma = map(host, frame.planes)
    u, v = chroma if len(chroma) == 2 else chroma[0].transpose(2, 0, 1)
    rows = HEIGHT if format in ("Y42B", "YUY2", "UYVY") else 241
    assert frame.format == format
    assert (luma.shape, u.shape, v.shape) == ((HEIGHT, WIDTH), (rows, 321), (rows, 321))
    scale = 64 if format == "P010_10LE" else 1
    sums = [frame.reports["stats"][f"sum-{channel}"] * scale for channel in "yuv"]
    assert [plane.sum() for plane in (luma, u, v)] == sums
    with pytest.raises(BufferError, match="take its planes"):
        frame.__dlpack__()


def test_a_mosaic_keeps_its_padded_rows():
    frame = through("identity", RGB[..., 0].copy(), "video/x-bayer,format=rggb")
    assert (frame.format, host(frame).strides) == ("rggb", (644, 1))
    np.testing.assert_array_equal(host(frame), RGB[..., 0])


def test_big_endian_is_refused():
    with pytest.raises(BufferError, match="big-endian"):
        host(through("cudacvtcolor format=GRAY16_BE", RGB))


def test_each_measure_has_its_report():
    chain = "cudastats name=a ! cudaarith value=1 ! cudastats name=b ! cudahistogram name=h bins=2"
    reports = through(chain, np.array([[0, 200, 9]], np.uint8)).reports
    assert (reports["a"]["max"], reports["b"]["max"], reports["b"]["max-col"]) == (200, 201, 1)
    assert reports["h"]["histogram"] == [2, 1]
    assert through("cudaflip", RGB).reports == {}


def test_only_a_copy_is_writable():
    frame = through("cudaarith value=0 ! cudavisiondownload", RGB)
    view, again = np.from_dlpack(frame), np.from_dlpack(frame)
    copy = np.from_dlpack(frame, copy=True)
    assert np.shares_memory(view, again)
    assert not view.flags.writeable
    copy[:] = 0
    np.testing.assert_array_equal(view, RGB)


def test_capsules_of_both_versions(backend):
    frame = through("cudaarith value=0", RGB)
    is_called = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_IsValid", ctypes.pythonapi)
    )
    assert is_called(frame.__dlpack__(), b"dltensor")
    assert is_called(frame.__dlpack__(max_version=(0, 8)), b"dltensor")
    assert is_called(frame.__dlpack__(max_version=(2, 0), stream=-1), b"dltensor_versioned")
    with pytest.raises(BufferError, match="not to device"):
        frame.__dlpack__(dl_device=(2, 7))
    with pytest.raises(ValueError, match="no CUDA stream"):
        frame.__dlpack__(stream=-2)
    if backend == "cuda":
        with pytest.raises(BufferError, match="without a copy"):
            frame.__dlpack__(dl_device=(1, 0), copy=False)


def test_tensors_outlive_their_frames_and_pipeline():
    with cudavision.Pipeline(f"{counter(51)} ! cudavisiondownload") as frames:
        tensors = [np.from_dlpack(frame) for frame in frames]
    del frames
    gc.collect()
    assert [(t.min(), t.max()) for t in tensors] == [(n, n) for n in range(1, 52)]


def test_dropped_tensors_and_unused_capsules_free_their_frames():
    addresses = set()
    with cudavision.Pipeline(f"{counter(100)} ! cudavisiondownload") as frames:
        for frame in frames:
            frame.__dlpack__()
            frame.__dlpack__(max_version=(1, 0))
            addresses.add(np.from_dlpack(frame).ctypes.data)
    assert len(addresses) < 10


def test_exit_with_a_pipeline_playing_and_tensors_held():
    script = f"""
import atexit, numpy
atexit.register(lambda: print(tensor.max()))
import cudavision
pipeline = cudavision.Pipeline({counter(-1)!r})
frame = pipeline.pull()
tensor, capsule = numpy.from_dlpack(frame, device="cpu"), frame.__dlpack__(stream=-1)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"1\n", b"")


@pytest.mark.parametrize("format", ["GRAY8", "RGB", "RGBP", "NV12", "I420", "YUY2", "P010_10LE"])
def test_a_copy_is_dense(format):
    frame = through(f"cudacvtcolor format={format}", RGB)
    for pixels in frame.planes + ((frame,) if format.startswith(("RGB", "GRAY")) else ()):
        for copy in np.from_dlpack(pixels, device="cpu", copy=True), host(pixels.dense()):
            assert copy.flags.c_contiguous
            assert copy.flags.writeable
            np.testing.assert_array_equal(copy, host(pixels), strict=True)
    with pytest.raises(BufferError, match="always copies"):
        frame.dense().__dlpack__(copy=False)
