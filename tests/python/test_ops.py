"""cudavision.ops: each function gives what its element gives, on frames and on any tensor."""

import inspect
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cudavision
from cudavision import Pipeline, PipelineWarning, ops
from pictures import host, noise, through
from programs import load, run_program

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    name: (settings.strip(), pad)
    for name, settings, pad in re.findall(
        r"\[Example\]\S+ `cuda(\w+)(.*?)`(?:, with a stream on `(\w+)`)?",
        (ROOT / "docs/elements.md").read_text(),
    )
}
FUNCTIONS = sorted(EXAMPLES.keys() - {"visionupload", "visiondownload", "tap", "tensor"})
SOURCE = "videotestsrc horizontal-speed=3 num-buffers={} ! video/x-raw,width=70,height=50,format={}"


@pytest.fixture
def place(backend):
    """Puts an array where the backend computes."""
    return load("cupy").asarray if backend == "cuda" else np.array


def frames_of(count=1, format="NV12", more=""):
    with Pipeline(f"{SOURCE.format(count, format)}{more} ! cudavisionupload") as pipeline:
        return list(pipeline)


def assert_same(actual, expected):
    assert (actual.format, actual.timestamp) == (expected.format, expected.timestamp)
    assert actual.__dlpack_device__() == expected.__dlpack_device__()
    for plane, same in zip(actual.planes, expected.planes, strict=True):
        np.testing.assert_array_equal(host(plane), host(same), strict=True)


def test_every_filter_and_measure_has_a_function():
    assert set(ops.__all__) == {*FUNCTIONS, "tensor", "Batch", "Operation"}
    parameters = inspect.signature(ops.gaussian).parameters
    assert (parameters["sigma"].default, parameters["border"].default) == (-1, "reflect101")
    assert "mask" in parameters
    assert "side_timeout" not in parameters
    assert "kernel_size: Odd number of taps" in ops.gaussian.__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_operation_gives_what_its_element_gives(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    settings, pad = EXAMPLES[name]
    words = dict(word.split("=", 1) for word in shlex.split(settings))
    format = "RGB" if name in ("reshape", "chromakey", "convertto") else "NV12"
    line = f"""{SOURCE.format(3, format)} ! cudavisionupload ! tee name=t
        t. ! queue ! appsink name=in sync=false max-buffers=9
        t. ! queue ! cuda{name} name=e {settings.replace("'", '"')} ! appsink name=out sync=false"""
    line += f" t. ! queue ! cudaflip video-direction=vert ! e.{pad}" if pad else ""
    keywords = {key.replace("-", "_"): value for key, value in words.items()}
    operation = ops.Operation(name, **keywords)
    with Pipeline(line) as pipeline:
        for index in range(3):
            expected, frame = pipeline.pull("out"), pipeline.pull("in")
            sides = {pad: ops.flip(frame, video_direction="vert")} if pad else {}
            results = [operation(frame, **sides)]
            results += [getattr(ops, name)(frame, **keywords, **sides)] if index == 0 else []
            for result in results:
                if isinstance(result, dict):
                    assert result
                    np.testing.assert_equal(result, {k: expected.reports["e"][k] for k in result})
                else:
                    assert_same(result[0] if isinstance(result, list) else result, expected)


VIEWS = {
    "whole": lambda a: a,
    "crop": lambda a: a[3:30, 5:38],
    "aligned crop": lambda a: a[:9, :16],
    "backwards": lambda a: a[::-1, ::-2],
    "bgr": lambda a: a[..., 2::-1],
    "one channel": lambda a: a[..., 1],
    "transposed": lambda a: a[..., 0].T,
    "channels first": lambda a: a.transpose(2, 0, 1),
    "one pixel": lambda a: a[7:8, 9:10],
}


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides(place, view, dtype):
    whole = noise((40, 48, 4), dtype)
    tensor, picture = place(whole), view(whole)
    result = ops.flip(view(tensor), video_direction="horiz")
    across = -2 if picture.ndim == 3 and picture.shape[-1] <= 4 else -1
    np.testing.assert_array_equal(np.asarray(result), np.flip(picture, across), strict=True)
    assert result.__dlpack_device__() == tuple(tensor.__dlpack_device__())
    assert (tensor == place(whole)).all()


def test_bool_int64_and_repeated_samples(place):
    mask = noise((9, 11)) > 128
    assert (np.asarray(ops.flip(place(mask))) == 255 * mask).all()
    wide = np.asarray(ops.flip(place(np.array([[-(2**40), -5, 2**31 - 1, 2**40]]))))
    np.testing.assert_array_equal(
        wide, np.int32([[-(2**31), -5, 2**31 - 1, 2**31 - 1]]), strict=True
    )
    row = np.arange(7, dtype="u1")
    assert ops.stats(np.broadcast_to(row, (5, 7)))["sum"] == 5 * row.sum()


@pytest.mark.parametrize("shape", [(3, 20, 32, 3), (3, 3, 21, 33), (1, 1, 20, 32), (2, 21, 33, 1)])
def test_a_batch_is_its_items(place, shape):
    batch = noise(shape)
    masks = noise((shape[0], 1, 21, 33)) > 99
    for mask in None, place(masks), masks[0, 0]:
        result = np.asarray(ops.gaussian(place(batch), sigma=2, mask=mask))
        assert result.shape == shape
        for index, item in enumerate(batch):
            own = None if mask is None else mask[index] if mask.ndim == 4 else mask
            alone = np.asarray(ops.gaussian(place(item), sigma=2, mask=own))
            np.testing.assert_array_equal(result[index].squeeze(), alone.squeeze())
    assert [report["sum"] for report in ops.stats(place(batch))] == [one.sum() for one in batch]


def test_batches_are_converted_and_chained(place):
    batch = noise((2, 10, 13, 3))
    swapped = ops.cvtcolor(place(batch), format="BGR")
    np.testing.assert_array_equal(np.asarray(swapped), batch[..., ::-1])
    planar = ops.cvtcolor(swapped, format="RGBP")
    np.testing.assert_array_equal(np.asarray(planar), batch[..., ::-1].transpose(0, 3, 1, 2))
    assert (swapped.batch, np.asarray(ops.cvtcolor(planar, format="GRAY8")).shape) == (
        2,
        (2, 1, 10, 13),
    )
    assert np.asarray(ops.gaussian(place(batch[:0]))).shape == (0, 10, 13, 3)
    assert ops.stats(place(batch[:0])) == []


def test_results_stay_as_they_are(place):
    """Results of odd sizes share pools, so a write past one would land in another."""
    sizes = [(1, 1), (3, 5), (7, 13), (64, 63), (5, 801)] * 4
    results = [ops.arith(place(np.zeros(size, "u1")), value=n) for n, size in enumerate(sizes)]
    assert [np.unique(np.asarray(result)).tolist() for result in results] == [
        [n] for n in range(20)
    ]


GREY = noise((8, 12))
BAD_CALLS = [
    (TypeError, '"sigmas"', lambda x: ops.gaussian(x, sigmas=1)),
    (TypeError, '"sigma"', lambda x: ops.gaussian(x, sigma=object())),
    (TypeError, '"frame".*DLPack', lambda x: ops.gaussian([[1, 2]])),
    (TypeError, '"mask".*DLPack', lambda x: ops.gaussian(x, mask="all")),
    (ValueError, '"sigma"', lambda x: ops.gaussian(x, sigma=float("nan"))),
    (ValueError, '"sigma"', lambda x: ops.gaussian(x, sigma=1000)),
    (ValueError, '"kernel_size"', lambda x: ops.gaussian(x, kernel_size=4)),
    (ValueError, '"kernel_size".*whole number', lambda x: ops.gaussian(x, kernel_size=3.5)),
    (ValueError, "not .3.0", lambda x: [ops.gaussian(x, kernel_size=n) for n in (3, 3.0)]),
    (ValueError, '"border".*one of .*replicate', lambda x: ops.gaussian(x, border="mirror")),
    (ValueError, '"roi"', lambda x: ops.gaussian(x, roi=[1, 2, 3])),
    (ValueError, '"n_threads"', lambda x: ops.gaussian(x, n_threads=-1)),
    (ValueError, '"location".*No such file', lambda x: ops.lut(x, location="missing.cube")),
    (ValueError, '"reference".*needed', lambda x: ops.qualityindex(x)),
    (ValueError, '"reference".*8x4', lambda x: ops.qualityindex(x, reference=x[:4, :8])),
    (ValueError, '"frame".*two or three axes', lambda x: ops.gaussian(x[0])),
    (ValueError, '"frame".*axes of 1 to', lambda x: ops.gaussian(x[:0])),
    (ValueError, '"frame".*uint8', lambda x: ops.gaussian(x.astype("i1"))),
    (ValueError, "not f64", lambda x: ops.gaussian(x.astype("f8"))),
    (ValueError, '"mask".*batch of 1', lambda x: ops.gaussian(x, mask=x.reshape(2, 1, 4, 12))),
    (ValueError, "batch cannot hold", lambda x: ops.cvtcolor(x.reshape(1, 4, 8, 3), format="NV12")),
    (ValueError, '"sharpen"', lambda x: ops.Operation("sharpen")),
    (TypeError, '"sigma"', lambda x: ops.Operation("gaussian")(x, sigma=1)),
]


def test_a_bad_argument_is_named_and_the_next_call_works(place):
    tensor = place(GREY)
    for kind, message, call in BAD_CALLS:
        with pytest.raises(kind, match=message):
            call(tensor)
        assert (np.asarray(ops.gaussian(tensor, sigma=0)) == GREY).all()


def test_threads(place):
    def work(number):
        tensor = place(np.full((30 + number, 50), number, "u1"))
        for step in range(50):
            result = ops.arith(ops.gaussian(tensor, sigma=1 + step % 3), value=step)
            assert ops.stats(result)["mean"] == number + step
            total(place(np.ones((4, 4), "u1")))

    total = ops.Operation("accumulate", operation="sum", emit="last")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(12)))
    assert (np.asarray(total.finish()) == 12 * 50).all()


def test_an_operation_remembers_and_a_function_does_not(place):
    tensor = place(np.full((4, 6), 10, "u1"))
    change = ops.Operation("arith", operation="subtract", operand_source="previous")
    change(tensor)
    tensor += 7
    assert (np.asarray(change(tensor)) == 7).all()
    change.set(scale=2)
    with pytest.raises(ValueError, match='"scale"'):
        change.set(scale="much")
    tensor += 3
    assert (np.asarray(change(tensor)) == 6).all()
    assert (np.asarray(change(tensor[:2] + 1)) == 0).all()
    for emit in "each", "last", "each":
        assert (np.asarray(ops.accumulate(tensor, operation="sum", emit=emit)) == 20).all()


def test_a_measure_sums_up(place):
    score = ops.Operation("qualityindex", metrics=["psnr", "q"])
    errors = [score(place(GREY // 2 + n), reference=GREY // 2)["mse"] for n in (1, 3)]
    assert (errors, score.finish()["mse-mean"]) == ([1, 9], 5)


def test_deinterlacing_gives_each_field_once():
    woven = ",interlace-mode=interleaved"
    frames, expected = frames_of(4, more=woven), frames_of(4, more=f"{woven} ! cudadeinterlace")
    operation = ops.Operation("deinterlace")
    given = [*map(operation, frames), operation.finish()]
    assert [len(some) for some in given] == [0, 2, 2, 2, 2]
    for actual, same in zip(sum(given, []), expected, strict=True):
        assert_same(actual, same)
    with pytest.warns(PipelineWarning, match="gaussian: .*interlaced") as caught:
        ops.gaussian(frames[0])
    assert caught[0].filename == __file__


def test_regions_and_reports_go_on():
    (frame,) = frames_of(more=" ! cudastats name=before")
    frame.add_regions([[10, 20, 30, 40]], labels="cat", scores=[0.5], ids=[7])
    same = cudavision.Region((10, 20, 30, 40), "cat", 0.5, 7)
    assert ops.gaussian(frame).regions == ops.flip(frame).regions == [same]
    flipped = ops.flip(frame, video_direction="horiz")
    assert flipped.regions == [cudavision.Region((40, 20, 60, 40), "cat", 0.5, 7)]
    assert flipped.reports["before"] == frame.reports["before"]
    assert ops.stats(frame, roi_type="cat")["pixels"] == 400


def test_a_changed_file_is_read_again(place, tmp_path):
    for value in 5, 66:
        (tmp_path / "table.txt").write_text(f"{value}\n" * 256)
        assert (np.asarray(ops.lut(place(GREY), location=tmp_path / "table.txt")) == value).all()
    for x in 2, 10:
        np.save(tmp_path / "map.npy", np.full((x, 3, 2), (x, 0), "f4"))
        moved = ops.remap(place(GREY), map_location=str(tmp_path / "map.npy"))
        assert np.asarray(moved).tolist() == [[GREY[0, x]] * 3] * x


@pytest.mark.parametrize("format", ["NV12", "YUY2", "RGB", "v210"])
def test_a_pushed_frame_keeps_its_format_and_times(format):
    frames = [ops.flip(frame, video_direction="vert") for frame in frames_of(3, format)]
    with Pipeline("appsrc name=in ! cudacvtcolor format=Y444 ! appsink sync=false") as pipeline:
        for frame in frames:
            pipeline.push("in", frame)
            pulled = pipeline.pull(timeout=60)
            assert_same(pulled, ops.cvtcolor(frame, format="Y444"))
            assert pulled.duration == frame.duration


def test_the_caps_of_an_appsrc_still_describe_a_pushed_frame():
    frame = through("cudaflip", noise((5, 7, 3)))
    assert through("cudaflip", frame, caps="video/x-raw,format=BGR").format == "BGR"


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_a_forked_child_goes_on():
    run_program("""
        import os, numpy as np
        from cudavision import ops

        picture = np.ones((900, 900), "u1")
        assert ops.stats(ops.gaussian(picture))["mean"] == 1
        if not (child := os.fork()):
            os._exit(ops.stats(ops.gaussian(picture * 7))["mean"] != 7)
        assert os.waitpid(child, 0)[1] == 0
    """)
