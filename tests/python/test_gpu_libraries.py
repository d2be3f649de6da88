"""PyTorch and CuPy on the GPU, also late and on streams of their own."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cudavision import Pipeline, ops
from pictures import HEIGHT, WIDTH, counter, host, noise, through
from programs import load, needs, run_program

pytestmark = pytest.mark.parametrize("backend", ["cuda"], indirect=True)

CLIP = Path(__file__).parents[2] / "media/street.mp4"
FRAMES = 20
LATE_CYCLES = 5_000_000


class Torch:
    def __init__(self):
        self.module = load("torch")

    def own_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def default_stream(self):
        return self.module.cuda.stream(self.module.cuda.default_stream())

    def dawdle(self):
        self.module.cuda._sleep(LATE_CYCLES)

    def upload(self, array):
        return self.module.as_tensor(array, device="cuda")

    def download(self, tensor):
        return tensor.cpu().numpy()

    def place(self, tensor):
        return tensor.data_ptr(), tuple(s * tensor.element_size() for s in tensor.stride())


class CuPy:
    def __init__(self):
        self.module = load("cupy")
        self._spin = self.module.RawKernel(
            'extern "C" __global__ void spin () {'
            f"  for (long long start = clock64 (); clock64 () - start < {LATE_CYCLES};); }}",
            "spin",
        )

    def own_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def default_stream(self):
        return self.module.cuda.Stream.null

    def dawdle(self):
        self._spin((1,), (1,), ())

    def upload(self, array):
        return self.module.asarray(array)

    def download(self, tensor):
        return tensor.get()

    def place(self, tensor):
        return tensor.data.ptr, tensor.strides


@pytest.fixture(params=[Torch, CuPy])
def library(request, backend):
    library = request.param()
    library.upload(np.zeros(1))  # makes its context current
    return library


@pytest.fixture(params=["default_stream", "own_stream"])
def stream(request, library):
    with getattr(library, request.param)():
        yield


def allocation_of(address):
    """The start and size of the block of GPU memory that holds an address."""
    start, size = ctypes.c_uint64(), ctypes.c_size_t()
    status = ctypes.CDLL("libcuda.so.1").cuMemGetAddressRange_v2(
        ctypes.byref(start), ctypes.byref(size), ctypes.c_uint64(address)
    )
    assert status == 0
    return start.value, size.value


@pytest.mark.parametrize(("format", "pixel"), [("GRAY8", (1,)), ("RGB", (3, 1))])
def test_a_tensor_is_the_frames_own_memory_and_lasts(library, format, pixel):
    with Pipeline(counter(60, format)) as frames:
        frame = frames.pull()
        tensor, again = library.module.from_dlpack(frame), library.module.from_dlpack(frame)
        address, strides = library.place(tensor)
        assert library.place(again) == (address, strides)
        assert (tuple(tensor.shape[:2]), strides[1:]) == ((HEIGHT, WIDTH), pixel)
        assert strides[0] > WIDTH * pixel[0]
        start, size = allocation_of(address)
        assert start == address
        assert size >= strides[0] * HEIGHT
        del frame, again
        later = {library.place(library.module.from_dlpack(frame))[0] for frame in frames}
    assert address not in later
    assert len(later) < 10
    assert (library.download(tensor) == 1).all()


@pytest.mark.parametrize("format", ["RGB", "RGBP", "NV12", "I420", "YUY2", "GRAY8"])
def test_planes_are_right_on_the_gpu(library, format):
    frame = through(f"cudacvtcolor format={format}", library.upload(noise((HEIGHT, WIDTH, 3))))
    expected = through(f"cudacvtcolor format={format} ! video/x-raw", noise((HEIGHT, WIDTH, 3)))
    for plane, same in zip(frame.planes, expected.planes, strict=True):
        actual = library.download(library.module.from_dlpack(plane))
        np.testing.assert_array_equal(actual, host(same), strict=True)


@pytest.mark.parametrize(
    "chain",
    [
        "cudaresize width=640 height=640 add-borders=true ! cudacvtcolor format=RGB ! "
        "cudaconvertto depth=f32 layout=planar scales=1/255",
        "identity",
    ],
    ids=["tensors", "decoder alone"],
)
def test_a_decoded_video(library, chain):
    pipeline = Pipeline(f"filesrc name=file ! qtdemux ! h264parse ! nvh264dec ! {chain}")
    pipeline.set("file", location=CLIP)
    with pipeline, library.own_stream():
        for _ in range(10):
            plane = pipeline.pull().planes[0]
            assert plane.__dlpack_device__() == (2, 0)
            tensor = library.download(library.module.from_dlpack(plane) * 1)
            assert tensor.any()
            np.testing.assert_array_equal(tensor, host(plane))


def test_a_consumer_waits_for_a_late_pipeline(library):
    corners = library.upload(np.zeros(FRAMES, np.uint8))
    with Pipeline("appsrc name=in ! cudaarith value=1") as pipeline:
        for n in range(FRAMES):
            library.dawdle()  # on the default stream, which the pipeline's takes turns with
            pipeline.push("in", np.full((64, 64), n, np.uint8))
            with library.own_stream():
                corners[n] = library.module.from_dlpack(pipeline.pull())[-1, -1]
    assert list(library.download(corners)) == list(range(1, FRAMES + 1))


def test_a_late_consumer_keeps_its_frame(library, stream):
    corners = library.upload(np.zeros(FRAMES, np.uint8))
    with Pipeline(counter(FRAMES)) as frames:
        for n, frame in enumerate(frames):
            tensor = library.module.from_dlpack(frame)
            library.dawdle()
            corners[n] = tensor[-1, -1]
    assert list(library.download(corners)) == list(range(1, FRAMES + 1))


def test_the_consumers_stream_may_go_before_the_tensor(library):
    with library.own_stream():
        tensor = library.module.from_dlpack(through("cudaarith value=0", noise((5, 7))))
        copy = tensor * 1
    del tensor
    np.testing.assert_array_equal(library.download(copy), noise((5, 7)))


def test_a_late_producer_is_waited_for(library, stream):
    tensor = library.upload(np.zeros((HEIGHT, WIDTH + 9), np.float32))[:, 9:]
    with Pipeline("appsrc name=in ! cudagaussian sigma=0 ! cudastats name=stats") as pipeline:
        for n in range(FRAMES):
            library.dawdle()
            tensor[:] = n
            pipeline.push("in", tensor)
            tensor[:] = -1
        pipeline.end()
        reports = [frame.reports["stats"] for frame in pipeline]
    assert [(r["min"], r["max"]) for r in reports] == [(n, n) for n in range(FRAMES)]


def test_a_soft_mask_is_refined_on_the_gpu(library):
    picture = np.full((96, 128, 3), 30, np.uint8)
    picture[30:70, 41:91] = 220, 60, 60
    soft = np.zeros((24, 32), np.float32)
    soft[6:19, 9:24], soft[9:16, 12:21] = 0.5, 1
    line = "appsrc name=masks ! cut.seeds appsrc name=in ! cudagraphcut name=cut mode=refine"
    with Pipeline(line) as pipeline:
        pipeline.push("in", library.upload(picture))
        pipeline.push("masks", library.upload(soft)[None, None])
        mask = library.download(library.module.from_dlpack(pipeline.pull(timeout=60)))
    np.testing.assert_array_equal(mask == 255, picture[..., 0] == 220)


def test_the_cpu_backend_takes_gpu_tensors(library):
    frame = through("cudaarith backend=cpu value=0", library.upload(noise((5, 7, 3))))
    np.testing.assert_array_equal(np.from_dlpack(frame), noise((5, 7, 3)))


def test_exit_with_a_tensor_held(library):
    script = f"""
import cudavision, {library.module.__name__} as library
pipeline = cudavision.Pipeline({counter(-1)!r})
tensor = library.from_dlpack(pipeline.pull())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("format", ["RGB", "RGBP", "NV12", "YUY2"])
def test_a_copy_is_dense_on_the_gpu(library, format):
    frame = through(f"cudacvtcolor format={format}", noise((HEIGHT, WIDTH, 3)))
    for pixels in (frame,) if format.startswith("RGB") else frame.planes:
        copy = library.module.from_dlpack(pixels.dense())
        assert library.place(copy)[1] == np.empty(host(pixels).shape, np.uint8).strides
        np.testing.assert_array_equal(library.download(copy), host(pixels), strict=True)


def test_jax_takes_a_dense_copy(monkeypatch):
    needs("jax")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    run_program("""
        import jax.numpy, numpy
        from pictures import HEIGHT, WIDTH, host, noise, through

        for format in "RGB", "RGBP", "GRAY8":
            frame = through(f"cudacvtcolor format={format}", noise((HEIGHT, WIDTH, 3)))
            array = jax.numpy.from_dlpack(frame.dense())
            assert [device.platform for device in array.devices()] == ["gpu"]
            numpy.testing.assert_array_equal(numpy.asarray(array), host(frame), strict=True)
        """)


def test_pytorch_captures_a_graph_while_a_pipeline_plays():
    needs("torch")
    run_program("""
        import time, torch
        from cudavision import Pipeline

        line = ("videotestsrc ! video/x-raw,format=GRAY8 ! cudagaussian ! cudastats ! "
            "appsink name=s sync=false drop=true")
        graph, given = torch.cuda.CUDAGraph(), torch.ones(8, device="cuda")
        assert (given * 2).sum() == 16  # loads the kernel
        with Pipeline(line) as pipeline:
            pipeline.pull(timeout=60)
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                doubled = given * 2
                counts = set()  # the sink's statistics change with each frame
                while len(counts) < 20:
                    counts.add(pipeline.get("s", "stats"))
                    time.sleep(0.01)
            given.fill_(3)
            graph.replay()
            assert doubled.tolist() == [6] * 8
            assert torch.from_dlpack(pipeline.pull(timeout=60).planes[0]).any()
        """)


def test_an_operation_takes_its_turn_on_the_librarys_stream(library, stream):
    """The input is written late and overwritten at once, and the result is read at once."""
    tensor, results = library.upload(np.zeros((2000, 2000), "u1")), []
    for value in range(1, FRAMES):
        library.dawdle()
        tensor[...] = value
        blurred = ops.gaussian(tensor, sigma=60)
        tensor[...] = 0
        results.append(library.module.from_dlpack(blurred) + 0)
    assert [np.unique(library.download(one)).tolist() for one in results] == [
        [value] for value in range(1, FRAMES)
    ]


def test_an_operation_refuses_a_side_on_another_device(library):
    with pytest.raises(ValueError, match='"mask": it is on GPU 0'):
        ops.gaussian(noise((8, 8)), mask=library.upload(noise((8, 8))))


def test_an_operation_reads_a_frame_before_its_decoder_reuses_it():
    with Pipeline(f"filesrc location={CLIP} ! decodebin") as frames:
        expected = [int(host(frame.planes[0]).sum()) for frame in frames]
    slow = ops.convertto(next(iter(Pipeline(counter(1, size=(4000, 4000))))), depth="f32")
    with Pipeline(f"filesrc location={CLIP} ! decodebin ! cudavisionupload") as frames:
        results = [(ops.gaussian(slow, sigma=9), ops.flip(frame))[1] for frame in frames]
    assert [int(host(result.planes[0]).sum()) for result in results] == expected
