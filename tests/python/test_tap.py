"""Loops over a cudatap: no frame gets past unmarked, and nothing hangs."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cudavision import Pipeline, PipelineError, PipelineWarning, Region, _tap
from pictures import counter, host
from programs import run_program

pytestmark = pytest.mark.filterwarnings("error::cudavision.PipelineWarning")

SECOND = 10**9
SIDE = 8
TOP_HALF = [[0, 0, SIDE, SIDE // 2]]
COVER = "cudatap name=look ! cudacopy name=cover value=255 roi-type=face"
ENDLESS = f"videotestsrc ! video/x-raw,format=GRAY8,width={SIDE},height={SIDE}"


def count(frames):
    return counter(frames, size=(SIDE, SIDE))


def number(frame):
    return int(host(frame)[-1, 0])


def mark(frame):
    frame.add_regions(TOP_HALF, labels="face")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "out"


def writing(line, file):
    pipeline = Pipeline(f"{line} ! filesink name=file")
    pipeline.set("file", location=file)
    return pipeline


def covered_numbers(file):
    frames = np.fromfile(file, np.uint8).reshape(-1, SIDE, SIDE)
    assert (frames[:, : SIDE // 2] == 255).all()
    return frames[:, -1, 0].tolist()


@pytest.mark.parametrize("chain", ["{}", "queue ! {} ! queue", "cudavisiondownload ! {}"])
def test_a_late_and_slow_loop_marks_every_frame(file, chain, backend):
    with writing(f"{count(20)} ! {chain.format(COVER)}", file) as pipeline:
        time.sleep(0.1)
        frames = []
        for frame in pipeline.tap("look"):
            assert frame.__dlpack_device__()[0] == (2 if backend == "cuda" else 1)
            time.sleep(0.002)
            mark(frame)
            frames.append(frame)
        assert covered_numbers(file) == list(range(1, 21))
    assert [host(frame).max() for frame in frames] == list(range(1, 21))


def test_regions_reach_a_later_tap_and_the_sink():
    line = f"{count(3)} ! cudatap name=a ! queue ! cudatap name=b ! appsink max-buffers=9"
    first, second = Region((0.5, 1, 2, 3), "cat", 0.9, 4), Region((1, 1, 2, 2))
    with Pipeline(line) as pipeline:
        for frame in pipeline.tap("a"):
            frame.add_regions([first.box], "cat", 0.9, 4)
        for frame in pipeline.tap("b"):
            assert frame.regions == [first]
            frame.add_regions([second.box])
        assert [frame.regions for frame in pipeline] == [[first, second]] * 3


def test_a_setting_applies_to_the_frame_at_hand(file):
    with writing(f"{count(10)} ! cudatap ! cudaarith name=add", file) as pipeline:
        for frame in pipeline.tap():
            pipeline.set("add", value=255 - number(frame))
    assert covered_numbers(file) == [255] * 10


@pytest.mark.parametrize("raises", [False, True])
def test_the_frame_at_a_break_is_dropped_and_the_rest_wait(file, raises):
    with writing(f"{count(6)} ! queue ! {COVER}", file) as pipeline:
        frames = pipeline.tap("look")
        with contextlib.suppress(ZeroDivisionError):
            for frame in frames:
                if number(frame) == 3:
                    if raises:
                        raise ZeroDivisionError
                    break
                mark(frame)
        time.sleep(0.05)
        for frame in frames:
            mark(frame)
    assert covered_numbers(file) == [1, 2, 4, 5, 6]


def test_next_is_a_turn_and_an_abandoned_loop_drops_its_frame(file):
    with writing(f"{count(5)} ! {COVER}", file) as pipeline:
        abandoned, frames = pipeline.tap("look"), pipeline.tap("look")
        next(abandoned)
        mark(next(frames))
        mark(next(frames))
        for frame in frames:
            mark(frame)
    assert covered_numbers(file) == [2, 3, 4, 5]


def test_a_frame_that_has_left_takes_no_regions():
    with Pipeline(f"{count(3)} ! {COVER} ! fakesink") as pipeline:
        for earlier, frame in itertools.pairwise(pipeline.tap("look")):
            mark(frame)
            with pytest.raises(PipelineError, match="has left its cudatap"):
                mark(earlier)
        with pytest.raises(PipelineError, match="has left its cudatap"):
            mark(frame)
    assert len(frame.regions) == 1


@pytest.mark.parametrize("how", ["break", "raise", "wait", "wait in the loop"])
@pytest.mark.parametrize("kind", ["qt", "matroska"])
def test_a_file_with_sound_is_finished_after_a_break(file, kind, how):
    # qtdemux skips a JPEG track that is much shorter than the sound.
    sound = f"audiotestsrc samplesperbuffer=64 num-buffers={500 if 'wait' in how else -1}"
    line = (
        f"{sound} ! queue ! mux. videotestsrc ! video/x-raw,format=I420,width=32,height=32 ! "
        f"queue ! cudatap name=look ! jpegenc ! {kind}mux name=mux"
    )
    with contextlib.suppress(KeyboardInterrupt), writing(line, file) as pipeline:
        for n, _ in enumerate(pipeline.tap("look")):
            if n < 7:
                continue
            if how == "raise":
                raise KeyboardInterrupt
            if how == "wait in the loop":
                pipeline.wait(timeout=60)
            break
        if how == "wait":
            pipeline.wait(timeout=60)
    reading = Pipeline(f"filesrc name=file ! {kind}demux ! jpegdec")
    reading.set("file", location=file)
    with reading:
        assert len(list(reading)) == 7


def test_with_no_loop_nothing_passes(file, monkeypatch):
    with writing(f"{count(5)} ! {COVER}", file) as pipeline, pytest.raises(TimeoutError):
        pipeline.wait(timeout=0.1)
    assert covered_numbers(file) == []

    monkeypatch.setattr(_tap, "_STALL", 0.1)
    with writing(f"{count(5)} ! {COVER}", file) as pipeline:
        with pytest.warns(PipelineWarning, match="look: a frame waits"):
            pipeline.wait(timeout=60)
        assert list(pipeline.tap("look")) == []
    assert covered_numbers(file) == []


def test_an_appsink_that_nobody_reads_holds_nothing_up():
    with Pipeline(f"{count(30)} ! {COVER}") as pipeline:
        assert [number(frame) for frame in pipeline.tap("look")] == list(range(1, 31))


@pytest.mark.parametrize("reads", ["pull", "wait"])
def test_one_thread_loops_while_another_waits(reads):
    with Pipeline(f"{count(30)} ! {COVER}") as pipeline, ThreadPoolExecutor() as pool:
        looping = pool.submit(lambda: [mark(frame) for frame in pipeline.tap("look")])
        if reads == "pull":
            assert [(number(f), len(f.regions)) for f in pipeline] == [
                (n + 1, 1) for n in range(30)
            ]
        pipeline.wait(timeout=60)
        assert len(looping.result(60)) == 30


def test_the_loop_may_pull_earlier_frames():
    with Pipeline(f"{count(9)} ! {COVER} ! queue") as pipeline:
        seen = [number(pipeline.pull(timeout=60)) for f in pipeline.tap("look") if number(f) > 2]
        assert seen + [number(frame) for frame in pipeline] == list(range(1, 10))


def test_an_appsink_that_the_loop_leaves_full_is_a_warning(monkeypatch):
    with Pipeline(f"{count(20)} ! {COVER}") as pipeline:
        frames = pipeline.tap("look")
        next(frames), next(frames), pipeline.pull(timeout=60)
        monkeypatch.setattr(_tap, "_STALL", 0.1)
        with pytest.raises(PipelineWarning, match="an appsink may be full"):
            list(frames)


def test_one_loop_serves_two_taps(file):
    line = f"{count(9)} ! tee name=t ! queue ! cudatap name=other ! fakesink t. ! queue ! {COVER}"
    with writing(line, file) as pipeline:
        for other, frame in zip(pipeline.tap("other"), pipeline.tap("look"), strict=True):
            mark(frame)
            assert other.regions == []
    assert covered_numbers(file) == list(range(1, 10))


def test_threads_share_a_tap(file):
    with writing(f"{count(100)} ! {COVER}", file) as pipeline, ThreadPoolExecutor() as pool:
        loops = [pool.submit(lambda: [mark(f) for f in pipeline.tap("look")]) for _ in range(3)]
        assert sum(len(loop.result(60)) for loop in loops) == 100
    assert covered_numbers(file) == list(range(1, 101))


@pytest.mark.parametrize(
    "chain", ["{} ! cudatap", "{} ! queue ! cudatap", "cudatap ! {}", "queue ! cudatap ! {}"]
)
def test_an_error_ends_the_loop_after_the_good_frames(chain):
    before = chain.startswith("{}")
    line = f"{count(50)} ! {chain.format(f'identity error-after={5 + before}')} ! fakesink"
    seen = []
    with pytest.raises(PipelineError, match="Failed after"), Pipeline(line) as pipeline:
        seen.extend(number(frame) for frame in pipeline.tap())
    assert seen == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("source", [ENDLESS, "appsrc"])
def test_closing_ends_the_loop(source):
    with Pipeline(f"{source} ! cudatap ! fakesink") as pipeline, ThreadPoolExecutor() as pool:
        looping = pool.submit(lambda: [time.sleep(0.2) for _ in pipeline.tap()])
        time.sleep(0.1)
        pipeline.close()
        with pytest.raises(PipelineError, match="closed"):
            looping.result(60)


@pytest.mark.parametrize("from_thread", [False, True])
@pytest.mark.parametrize("chain", ["{}", "queue ! {} ! queue"])
def test_a_seek_drops_the_frame_at_hand(chain, from_thread):
    line = f"{ENDLESS},framerate=1/1 ! {chain.format(COVER)} ! appsink sync=false max-buffers=9"
    seen = []
    with Pipeline(line) as pipeline, ThreadPoolExecutor() as pool:
        for frame in pipeline.tap("look"):
            seen.append(frame.position // SECOND)
            if seen[-1] == 2 and from_thread:
                pool.submit(pipeline.seek, 50 * SECOND).result(60)
            elif seen[-1] == 2:
                pipeline.seek(50 * SECOND)
            mark(frame)
            if seen[-1] == 52:
                break
        assert seen == [0, 1, 2, 50, 51, 52]
        passed = [pipeline.pull(timeout=60) for _ in range(2)]
        assert [(f.position // SECOND, len(f.regions)) for f in passed] == [(50, 1), (51, 1)]


def test_a_wrong_name_is_refused_at_once():
    with pytest.raises(ValueError, match=r"""a cudatap called "cover", but .* \['look'\]"""):
        Pipeline(f"{count(1)} ! {COVER}").tap("cover")


def test_ctrl_c_and_the_end_of_the_program_do_not_hang():
    run_program(
        """
        import signal, cudavision
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            with cudavision.Pipeline("appsrc ! cudatap ! fakesink") as silent:
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                for frame in silent.tap():
                    pass
            raise AssertionError
        except KeyboardInterrupt:
            pass
        frames = cudavision.Pipeline("videotestsrc ! cudatap ! fakesink").tap()
        assert next(frames).width == 320
        """
    )
