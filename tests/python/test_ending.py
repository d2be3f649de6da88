"""Nothing is lost when a stream ends early, at an error or at the end of a `with` block."""

import contextlib
import time

import pytest

from cudavision import Pipeline, PipelineError, PipelineWarning, _pipeline
from pictures import counter, host, noise
from programs import run_program

RECORD = "video/x-raw,format=I420,width=64,height=48 ! jpegenc ! qtmux ! filesink name=file"


def recording(line, path):
    pipeline = Pipeline(line)
    pipeline.set("file", location=path)
    return pipeline


def frames_in(path):
    with recording("filesrc name=file ! qtdemux ! jpegdec", path) as frames:
        return len(list(frames))


@pytest.mark.parametrize("pause", [0, 0.02])
@pytest.mark.parametrize("good", [1, 10])
@pytest.mark.parametrize(
    "chain", ["{}", "{} ! queue", "queue ! {} ! queue", "{} ! queue ! identity sleep-time=20000"]
)
def test_good_frames_come_before_the_error(chain, good, pause):
    failing = chain.format(f"identity error-after={good + 1}")
    seen = []
    pipeline = Pipeline(f"{counter(50, size=(8, 8))} ! {failing}")
    with pytest.raises(PipelineError, match="Failed after"), pipeline:  # noqa: PT012
        for frame in pipeline:
            seen.append(host(frame).max())
            time.sleep(pause)
    assert seen == list(range(1, good + 1))


def test_an_endless_stream_does_not_hide_the_error_of_another():
    line = "videotestsrc ! identity error-after=3 ! fakesink videotestsrc ! cudaflip"
    with Pipeline(line) as pipeline, pytest.raises(PipelineError, match="Failed after"):  # noqa: PT012
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            pipeline.pull()


@pytest.mark.parametrize("interrupted", [False, True])
def test_leaving_finishes_a_file(tmp_path, interrupted, recwarn):
    line = f"videotestsrc ! cudaflip ! tee name=t ! queue ! {RECORD} t. ! queue"
    with contextlib.suppress(KeyboardInterrupt), recording(line, tmp_path / "a") as pipeline:
        for _ in range(10):
            pipeline.pull(timeout=60)
        if interrupted:
            raise KeyboardInterrupt
    assert frames_in(tmp_path / "a") >= 10
    assert not recwarn


def test_leaving_writes_all_that_was_pushed(tmp_path):
    line = "appsrc name=in ! identity sleep-time=10000 ! filesink name=file"
    with recording(line, tmp_path / "a") as pipeline:
        for _ in range(10):
            pipeline.push("in", noise((5, 7)))
    assert (tmp_path / "a").read_bytes() == noise((5, 7)).tobytes() * 10


def test_a_file_that_is_not_finished_in_time_is_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(_pipeline, "_WAIT_FOR_FILE", 0.1)
    line = "appsrc name=in ! identity sleep-time=100000 ! filesink name=file"
    with pytest.warns(PipelineWarning, match=r"end\(\).*did not end"):  # noqa: SIM117, PT031
        with recording(line, tmp_path / "a") as pipeline:
            for _ in range(100):
                pipeline.push("in", noise((5, 7)))


def test_closing_while_a_muxer_writes_is_a_warning(tmp_path):
    line = f"videotestsrc ! {RECORD}"
    with recording(line, tmp_path / "a") as pipeline, pytest.warns(PipelineWarning, match=r"end\("):
        pipeline.close()


def test_closing_while_the_end_waits_for_a_full_sink():
    run_program("""
        import time, cudavision
        for pause in 0, 0.001, 0.05:
            with cudavision.Pipeline("videotestsrc ! video/x-raw,width=16,height=16") as pipeline:
                assert pipeline.pull()
                time.sleep(pause)
                pipeline.end()
                time.sleep(pause)
    """)


def test_ending_many_times():
    run_program("""
        import cudavision
        for _ in range(100):
            with cudavision.Pipeline("videotestsrc ! video/x-raw,width=16,height=16") as pipeline:
                assert pipeline.pull()
                for _ in range(20):
                    pipeline.end()
                pipeline.wait(timeout=60)
    """)
