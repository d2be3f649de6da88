"""Tensors in."""

import contextlib
import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from cudavision import Pipeline, PipelineError, _dlpack
from pictures import counter, host, noise, through

SECOND = 10**9


@pytest.fixture(params=["host", "backend"])
def place(request):
    """Moves an array to the host or, as a frame, to where the backend computes."""
    return lambda array: array if request.param == "host" else through("cudavisionupload", array)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 3), (16, 5, 7)], ids=str)
def test_tensors_come_back_as_they_went(place, shape, dtype):
    array = noise(shape, dtype)
    frame = through("cudavisiondownload", place(array))
    np.testing.assert_array_equal(np.from_dlpack(frame), array, strict=True)


def test_views_and_a_batch_of_one():
    array = noise((1, 6, 9, 8), "f4")
    for view in array[:, 1::2, 2:7, 1:], array[0, ::-1], array[0, 0, ::2], array[0, :, :1, 0]:
        frame = through("cudaarith value=0", view)
        np.testing.assert_array_equal(host(frame), view[0] if view.ndim == 4 else view)


@pytest.mark.parametrize(
    ("caps", "shape", "red"),
    [
        ("video/x-raw,format=BGR", (5, 7, 3), np.s_[..., 2]),
        ("video/x-raw,format=RGBP", (3, 5, 7), np.s_[0]),
        ("video/x-raw(memory:CUDAMemory),format=GRAY8,width=7,height=5", (5, 7), np.s_[:]),
        ("video/x-raw,format=GRAY8", (1, 5, 7), np.s_[0]),
        ("video/x-mat,layout=planar", (3, 5, 7), np.s_[0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_caps_say_what_a_tensor_is(place, caps, shape, red):
    frame = through("cudachannels order=0", place(noise(shape)), caps)
    np.testing.assert_array_equal(host(frame).reshape(5, 7), noise(shape)[red])


@pytest.mark.parametrize(
    ("tensor", "caps", "cause"),
    [
        (np.zeros((4, 4), bool), None, "float32"),
        (np.zeros((4, 4), "i8"), None, "float32"),
        (np.zeros(4, "u1"), None, "two or three axes"),
        (np.zeros((2, 3, 8, 8), "u1"), None, "batch of 2"),
        (np.zeros((0, 4), "u1"), None, "not 0"),
        (np.zeros((1, 16385), "u1"), None, "not 16385"),
        (np.zeros((17, 8, 8), "u1"), None, "at most 4 channels last, or 16 first"),
        (np.zeros((4, 6), "u1").T, None, "contiguous"),
        (np.zeros((4, 6), "u1")[::-1], None, "contiguous"),
        (np.zeros((4, 6, 3), "u1")[..., ::-1], None, "contiguous"),
        (np.zeros((4, 6, 3), "u1"), "video/x-raw,format=RGBA", "say 6x4 RGBA"),
        (np.zeros((3, 4, 600), "u1"), "video/x-raw,format=RGB", "say 4x3 RGB.* of 600 u8"),
        (np.zeros((600, 4, 6), "u1"), "video/x-raw,format=GRAY8", "say 6x4 GRAY8.* of 600 planar"),
        (np.zeros((4, 6, 3), "f4"), "video/x-raw,format=RGB", "say 6x4 RGB"),
        (np.zeros((4, 6), "u1"), "video/x-raw,format=GRAY8,width=4,height=6", "say 4x6"),
        (np.zeros((3, 4, 6), "u1"), "video/x-raw,format=I420", "say 6x4 I420"),
        (np.zeros((4, 6), "u1"), "audio/x-raw", "expected a video format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tensors_are_refused(tensor, caps, cause):
    with pytest.raises(ValueError, match=cause):
        through("cudaflip", tensor, caps)


def test_bad_calls_are_refused():
    with Pipeline("appsrc name=in ! cudaflip") as pipeline:
        with pytest.raises(TypeError, match="not list"):
            pipeline.push("in", [[1]])
        with pytest.raises(TypeError):
            pipeline.push("in", noise((2, 2)), running_time=0.5)
        with pytest.raises(ValueError, match="nanoseconds"):
            pipeline.push("in", noise((2, 2)), duration=-1)
        pipeline.end("in")
        with pytest.raises(PipelineError, match="has ended"):
            pipeline.push("in", noise((2, 2)))


def test_a_producer_from_before_dlpack_1():
    class Legacy:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, stream=None):
            return noise((5, 7)).__dlpack__()

    np.testing.assert_array_equal(host(through("cudaflip", Legacy())), noise((5, 7)))


def test_tensors_may_change_in_content_and_size_while_queued(place):
    with Pipeline("appsrc name=in caps=video/x-mat,framerate=4/1 ! cudaarith value=1") as pipeline:
        array = np.zeros((9, 9), np.uint8)
        for n in range(8):
            array[:] = n
            pipeline.push("in", place(array[: 1 + n // 2]))
        pipeline.end()
        seen = [(f.timestamp, f.duration, f.height, host(f).max()) for f in pipeline]
    assert seen == [(n * SECOND // 4, SECOND // 4, 1 + n // 2, n + 1) for n in range(8)]


def test_masks_that_are_made_of_frames_drive_a_filter(place):
    line = (
        f"{counter(12, size=(12, 4))} ! tee name=t ! queue ! appsink name=first sync=false "
        "t. ! queue ! cudacopy name=fill value=99 ! appsink name=second sync=false "
        "appsrc name=masks ! fill.mask"
    )
    with Pipeline(line) as pipeline:
        pulled = 0
        while frame := pipeline.pull("first", timeout=60):
            pulled += 1
            mask = np.tile(np.arange(1, 13), (4, 1)) == host(frame)
            time = {"running_time": frame.running_time, "duration": frame.duration}
            pipeline.push("masks", place(mask.astype("f4")), **time)
            result = pipeline.pull("second", timeout=60)
            np.testing.assert_array_equal(host(result), np.where(mask, 99, pulled))
    assert pulled == 12


def test_a_pytorch_tensor_is_exported_with_its_own_gpu_current(monkeypatch):
    current = [0]

    @contextlib.contextmanager
    def device(index):
        current.append(index)
        yield
        current.pop()

    class OnSecondGpu:
        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, **options):
            return f"exported on GPU {current[-1]}"

    cuda = SimpleNamespace(device=device, current_device=lambda: current[-1])
    torch = SimpleNamespace(Tensor=OnSecondGpu, cuda=cuda)
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert _dlpack.borrow(OnSecondGpu()) == ("exported on GPU 1", True)
    assert current == [0]


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_any_other_tensor_is_exported_with_its_gpus_context_current():
    frame, seen = through("cudavisionupload", noise((5, 7))), []

    def note_context():
        context = ctypes.c_void_p()
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
        seen.append(context.value is not None)

    class Producer:
        def __dlpack_device__(self):
            return frame.__dlpack_device__()

        def __dlpack__(self, **options):
            note_context()
            return frame.__dlpack__(**options)

    with Pipeline("appsrc name=in ! cudaflip") as pipeline, ThreadPoolExecutor(1) as new_thread:
        new_thread.submit(note_context).result(60)
        new_thread.submit(pipeline.push, "in", Producer()).result(60)
        np.testing.assert_array_equal(host(pipeline.pull(timeout=60)), noise((5, 7)))
    assert seen == [False, True]
