"""Launch lines, properties, errors and waiting."""

import itertools
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clips
from cudavision import Pipeline, PipelineError, PipelineWarning
from pictures import counter, host, noise

GREY = noise((5, 7))


@pytest.mark.parametrize(
    ("ending", "stays"),
    [
        ("", True),
        ("! appsink sync=false", True),
        ("! tee name=t ! queue ! fakesink t. ! queue", True),
        ("! video/x-raw", False),
        ("! cudavisiondownload", False),
        ("! appsink caps=video/x-raw sync=false", False),
    ],
)
def test_a_line_needs_no_sink(backend, ending, stays):
    with Pipeline(f"{counter(4)} {ending}") as pipeline:
        frames = list(pipeline)
        assert pipeline.pull() is None
    assert [host(frame).max() for frame in frames] == [1, 2, 3, 4]
    assert frames[0].__dlpack_device__()[0] == (2 if backend == "cuda" and stays else 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "syntax error"),
        ("videotestsrc ! nonesuch", 'no element "nonesuch"'),
        ("videotestsrc ! cudagaussian radius=3", 'no property "radius"'),
        ("videotestsrc ! audio/x-raw ! fakesink", "could not link videotestsrc"),
        ("fakesink", "a source and a sink"),
        ("cudaflip", "a source and a sink"),
        ("decodebin ! cudaflip ! fakesink", "a source and a sink"),
        ("filesrc location=/no/such.mp4 ! decodebin", "/no/such.mp4"),
        (f"filesrc location={__file__} ! decodebin", "decodebin"),
        ("videotestsrc ! cudawarp name=w matrix=1,2", '^w: .*"matrix"'),
        ("videotestsrc ! identity name=i error-after=5 ! cudaflip", "^i: Failed after"),
    ],
)
def test_failures_name_their_cause(line, cause):
    with pytest.raises(PipelineError, match=cause) as raised, Pipeline(line) as frames:
        list(frames)
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args


@pytest.mark.parametrize("decoder", ["decodebin", "decodebin3"])
@pytest.mark.parametrize(("name", "length"), [("no-index.mp4", 5000), ("no-tracks.mkv", 100)])
def test_a_file_that_is_cut_off_before_its_streams_are_known(tmp_path, decoder, name, length):
    """Whether the decoder loses the demuxer's error is a race, so there are many tries."""
    os.truncate(clips.write(tmp_path / name), length)
    for _ in range(10):
        pipeline = Pipeline(f"filesrc location={tmp_path / name} ! {decoder}")
        with pytest.raises(PipelineError, match=r"^\w+demux\d+: "), pipeline:
            pipeline.wait(timeout=60)


def test_an_error_stays_and_a_closed_pipeline_is_refused():
    pipeline = Pipeline("videotestsrc ! identity error-after=1")
    for call in pipeline.wait, pipeline.pull, pipeline.end:
        with pytest.raises(PipelineError, match="Failed after"):
            call()
    pipeline.close()
    with pytest.raises(PipelineError, match="closed"):
        pipeline.pull()


def test_properties_change_while_playing():
    with Pipeline("appsrc name=in ! cudafilter2d name=f") as pipeline:

        def result(**properties):
            pipeline.set("f", **properties)
            pipeline.push("in", GREY)
            return host(pipeline.pull())

        np.testing.assert_array_equal(result(), GREY)
        doubled = result(kernel=np.array([[2]]), depth="s16", offset=np.float32(1))
        np.testing.assert_array_equal(doubled, GREY.astype(int) * 2 + 1)
        shifted = result(kernel=[(1,), (0,), (0,)], offset=0, absolute=True, anchor_y=1)
        np.testing.assert_array_equal(shifted[1:], GREY[:-1])
        values = [pipeline.get("f", name) for name in ("depth", "absolute", "anchor-y", "offset")]
        assert values == ["s16", True, 1, 0.0]

        with pytest.warns(PipelineWarning, match="last good settings"):  # noqa: PT031
            np.testing.assert_array_equal(result(kernel="1,2;3"), shifted)
            pipeline.end()


@pytest.mark.parametrize("metrics", ["ssim", "ssim+psnr", "0"])
def test_flags_are_read_as_they_are_written(metrics):
    pipeline = Pipeline("videotestsrc ! cudaqualityindex name=q")
    pipeline.set("q", metrics=metrics)
    assert pipeline.get("q", "metrics") == metrics


def test_an_array_of_booleans_is_one_of_numbers():
    pipeline = Pipeline("videotestsrc ! cudamorph name=m")
    pipeline.set("m", kernel=np.eye(2, dtype=bool))
    assert pipeline.get("m", "kernel") == "[[1,0],[0,1]]"


@pytest.mark.parametrize(
    ("properties", "kind", "cause"),
    [
        ({"radius": 1}, ValueError, 'no property "radius"'),
        ({"active_backend": "cpu"}, ValueError, "that can be set"),
        ({"sigma": 1000}, ValueError, "out of range"),
        ({"sigma": float("nan")}, ValueError, "sigma"),
        ({"sigma": None}, ValueError, "sigma"),
        ({"kernel_size": 2.5}, ValueError, "kernel-size"),
        ({"kernel_size": 2**32 + 3}, ValueError, "kernel-size"),
        ({"max_pending": -1}, ValueError, "max-pending"),
        ({"side_timeout": -1}, ValueError, "side-timeout"),
        ({"border": "mirror"}, ValueError, "mirror"),
        ({"roi": "1\0"}, ValueError, "NUL"),
        ({"roi": {}}, TypeError, "not dict"),
    ],
)
def test_a_bad_property_sets_none(properties, kind, cause):
    pipeline = Pipeline("videotestsrc ! cudagaussian name=blur")
    with pytest.raises(kind, match=cause):
        pipeline.set("blur", sigma_y=2, **properties)
    assert pipeline.get("blur", "sigma-y") == -1


def test_wrong_names_are_refused():
    with Pipeline("videotestsrc ! tee name=t ! appsink name=a t. ! appsink name=b") as pipeline:
        with pytest.raises(ValueError, match=r"one appsink.*\['a', 'b'\]"):
            pipeline.pull()
        with pytest.raises(ValueError, match='appsrc called "t"'):
            pipeline.push("t", GREY)
        with pytest.raises(ValueError, match='no element called "x"'):
            pipeline.get("x", "name")


@pytest.mark.parametrize("name", ['"a b" ! fakesink', "back\\slash\n%s", "é", os.fsdecode(b"\xff")])
def test_a_file_name_stays_text(tmp_path, name):
    pipeline = Pipeline("appsrc name=in ! filesink name=file")
    pipeline.set("file", location=tmp_path / name)
    with pipeline:
        pipeline.push("in", GREY)
        pipeline.end("in")
        pipeline.wait()
        assert pipeline.get("file", "location") == str(tmp_path / name)
    assert (tmp_path / name).read_bytes() == GREY.tobytes()


@pytest.mark.parametrize("finish", [list, Pipeline.wait])
def test_the_summary_is_there_at_the_end(finish):
    source = counter(20, size=(16, 16))
    line = f"{source} ! q.reference {source} ! cudaarith value=2 ! cudaqualityindex name=q"
    with Pipeline(line) as pipeline:
        finish(pipeline)
    assert (pipeline.summaries["q"]["frames"], pipeline.summaries["q"]["mse-mean"]) == (20, 4)


@pytest.mark.parametrize("line", ["videotestsrc ! cudaflip", counter(-1)], ids=["source", "freeze"])
def test_an_endless_stream_can_be_ended(line):
    with Pipeline(line) as pipeline:
        pipeline.pull()
        pipeline.end()
        pipeline.end()
        pipeline.wait(timeout=60)
        assert pipeline.pull() is None


@pytest.mark.parametrize(("repeats", "fewest"), [(9, 9), (-1, 1)])
def test_ending_spares_a_still_that_is_under_way(repeats, fewest):
    line = f"""appsrc name=in caps=video/x-raw,format=GRAY8 ! identity sleep-time=50000 !
        imagefreeze num-buffers={repeats}"""
    with Pipeline(line) as pipeline:
        pipeline.push("in", GREY)
        pipeline.end()
        assert fewest <= len(list(itertools.islice(pipeline, 10))) <= 9


def test_timeouts_leave_the_pipeline_usable():
    with Pipeline("appsrc name=in ! cudaflip") as pipeline:
        for timeout in 0, 0.01:
            with pytest.raises(TimeoutError):
                pipeline.pull(timeout=timeout)
        pipeline.push("in", GREY)
        np.testing.assert_array_equal(host(pipeline.pull()), GREY)


def test_no_frame_is_dropped_after_a_wait_has_timed_out():
    with Pipeline("appsrc name=in ! cudaflip") as pipeline:
        with pytest.raises(TimeoutError):
            pipeline.wait(timeout=0)
        for _ in range(10):
            pipeline.push("in", GREY)
        pipeline.end()
        time.sleep(0.2)  # for the appsink to fill
        assert len(list(pipeline)) == 10


def test_waiting_empties_a_long_queue_at_once():
    with Pipeline(f"{counter(2000, size=(4, 4))} ! appsink max-buffers=2000 sync=false") as frames:
        frames.wait(timeout=30)
        assert frames.pull() is None


def test_other_threads_push_and_close_while_one_waits():
    with ThreadPoolExecutor() as pool, Pipeline("appsrc name=in ! cudaflip") as pipeline:
        pulled = pool.submit(pipeline.pull)
        pipeline.push("in", GREY)
        np.testing.assert_array_equal(host(pulled.result(60)), GREY)
        waiting = pool.submit(pipeline.wait)
        pipeline.close()
        assert isinstance(waiting.exception(60), PipelineError)


def push_for_ever(pipeline):
    while True:
        pipeline.push("in", GREY)


@pytest.mark.parametrize("wait", [Pipeline.pull, Pipeline.wait, push_for_ever])
def test_ctrl_c_ends_a_wait(wait):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with Pipeline("appsrc name=in block=true max-buffers=2 ! cudaflip") as pipeline:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            wait(pipeline)
        assert pipeline.get("in", "current-level-buffers") <= 2
    signal.signal(signal.SIGINT, previous)
