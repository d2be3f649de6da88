"""Several sources as batches. No test counts on how long anything takes."""

import contextlib
import itertools
import math
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import clips
from camera import Camera, line_of, need_server
from cudavision import Pipeline, PipelineError, PipelineWarning, Sources, _feed
from pictures import counter, host
from programs import run_program

STREET = Path(__file__).parents[2] / "media/street.mp4"
TINY = "video/x-raw,format=GRAY8,width=16,height=16,framerate=50/1"
LIVE = f"videotestsrc is-live=true ! {TINY}"
SILENT = f"{LIVE} ! valve drop=true"
FOR_EVER = math.inf


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(_feed, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(_feed, "LONGEST_PAUSE", 0.16)
    yield
    for thread in threading.enumerate():
        if isinstance(thread, _feed.Feed):
            thread.join(60)
            assert not thread.is_alive()


@pytest.fixture
def camera():
    need_server()
    with contextlib.closing(Camera()) as camera:
        yield camera


@pytest.fixture
def mute_server():
    """It takes a connection, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def numbered(frames):
    return counter(frames, size=(8, 8))


def number(frame):
    return int(host(frame.planes[0]).max())


def numbers(batches):
    return [{name: number(frame) for name, frame in batch.items()} for batch in batches]


def until(sources, is_wanted):
    deadline = time.monotonic() + 60
    while not is_wanted(batch := sources.pull(timeout=60)):
        assert time.monotonic() < deadline
    return batch


def said(recwarn, pattern):
    texts = (str(each.message) for each in recwarn if each.category is PipelineWarning)
    return [match for text in texts if (match := re.search(pattern, text, re.DOTALL))]


def test_files_of_different_lengths_go_in_step_and_lose_nothing(recwarn):
    lengths = {"long": 30, "one": 1, "short": 9}
    lines = {name: numbered(length) for name, length in lengths.items()}
    with Sources(lines, timeout=FOR_EVER) as sources:
        batches = list(sources)
        assert sources.pull() is None
    wanted = [{name: n for name in lengths if n <= lengths[name]} for n in range(1, 31)]
    assert numbers(batches) == wanted
    assert list(batches[0]) == list(lines)
    assert not recwarn


def test_a_slow_file_is_left_out_of_batches_and_loses_nothing():
    lines = {"slow": f"{numbered(5)} ! identity sleep-time=30000", "fast": numbered(40)}
    with Sources(lines, timeout=0) as sources:
        batches = numbers(sources)
    assert all(batches)
    for name, length in ("slow", 5), ("fast", 40):
        assert [batch[name] for batch in batches if name in batch] == list(range(1, length + 1))


def test_a_real_clip_gives_what_a_pipeline_gives():
    line = f'filesrc location="{STREET}" ! decodebin ! cudaresize width=32 height=24'
    with Pipeline(line) as pipeline:
        wanted = [(frame.position, host(frame.planes[0]).tobytes()) for frame in pipeline]
    with Sources({"a": line, "b": line}, timeout=FOR_EVER) as sources:
        batches = list(sources)
    for name in "ab":
        frames = (batch[name] for batch in batches)
        assert [(frame.position, host(frame.planes[0]).tobytes()) for frame in frames] == wanted


def test_a_file_that_waits_for_the_reader_is_not_taken_for_silent(recwarn):
    with Sources({"file": numbered(20)}, patience=0.01) as sources:
        time.sleep(0.2)
        assert numbers(sources) == [{"file": n} for n in range(1, 21)]
    assert not recwarn


def test_files_that_fail_warn_and_stop_no_other(tmp_path, recwarn):
    (tmp_path / "text.mp4").write_text("This is no video.\n" * 500)
    os.truncate(clips.write(tmp_path / "cut.mp4"), 5000)
    lines = {
        "missing": f"filesrc location={tmp_path}/missing.mp4 ! decodebin",
        "cut": f"filesrc location={tmp_path}/cut.mp4 ! decodebin",
        "text": f"filesrc location={tmp_path}/text.mp4 ! decodebin",
        "broken": f"{numbered(20)} ! identity error-after=11 ! queue",
        "good": numbered(20),
    }
    with Sources(lines, timeout=FOR_EVER) as sources:
        batches = numbers(sources)
    assert batches == [{"good": n} | ({"broken": n} if n <= 10 else {}) for n in range(1, 21)]
    assert sources.errors.keys() == {"missing", "cut", "text", "broken"}
    assert "missing.mp4" in sources.errors["missing"]
    for name in sources.errors:
        assert len(said(recwarn, f'source "{name}": .* it gives no more frames')) == 1


@pytest.mark.parametrize(
    ("line", "kind", "text"),
    [
        ("videotestsrc ! nonsense", PipelineError, 'no element "nonsense"'),
        ("videotestsrc ! fakesink", ValueError, "expected a line with one output"),
        ("appsrc", ValueError, "no appsrc"),
        (None, TypeError, "expected str"),
    ],
)
def test_a_bad_line_is_named_before_anything_plays(line, kind, text):
    with pytest.raises(kind, match=f'source "bad": .*{text}'):
        Sources({"good": LIVE, "bad": line})


def test_other_mistakes():
    with pytest.raises(TypeError, match="expected a dictionary"):
        Sources([LIVE])
    for keywords in {"timeout": -1}, {"timeout": math.nan}, {"patience": 0}:
        with pytest.raises(ValueError, match=f"expected a {next(iter(keywords))}"):
            Sources({"a": LIVE}, **keywords)
    sources = Sources({"a": LIVE})
    with pytest.raises(PipelineError, match="only within a with block"):
        next(sources)
    with sources:
        frame = sources.pull(timeout=60)["a"]
    with pytest.raises(PipelineError, match="closed"):
        next(sources)
    assert host(frame).shape == (16, 16)
    with Sources({}) as none:
        assert list(none) == []


def test_a_live_source_gives_its_newest_frame(tmp_path):
    """The tee writes a frame's file after the sink has taken that frame."""
    line = f"{LIVE} ! tee name=t ! appsink sync=false async=false t. ! "
    line += f"multifilesink async=false location={tmp_path}/%d"
    with Sources({"live": line}, patience=60) as sources:
        deadline = time.monotonic() + 60
        while not (tmp_path / "12").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert sources.pull(timeout=60)["live"].position >= 12 * 20_000_000


def test_a_silent_source_holds_up_one_batch_and_not_each():
    """Waiting a second for each batch would take longer than the deadline."""
    with Sources({"silent": SILENT, "file": numbered(250)}, 1, patience=600) as sources:
        assert until(sources, lambda batch: number(batch["file"]) == 250).keys() == {"file"}
        with pytest.raises(TimeoutError):
            sources.pull(timeout=0.01)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SILENT, "no frame came for"),
        (f"{LIVE} ! identity error-after=1", "Failed after"),
        (f"videotestsrc is-live=true num-buffers=0 ! {TINY}", "the stream ended"),
    ],
    ids=["silent", "failing", "ending"],
)
def test_a_live_source_is_started_again_with_a_growing_pause(line, cause, recwarn):
    pattern = 'source "bad": (.*); starting it again in (.*) s'
    with Sources({"bad": line, "good": LIVE}, patience=0.02 if line == SILENT else 60) as sources:
        until(sources, lambda batch: len(said(recwarn, pattern)) >= 6)
    warned = said(recwarn, pattern)[:6]
    assert all(cause in match[1] for match in warned)
    assert [float(match[2]) for match in warned] == [0.01, 0.02, 0.04, 0.08, 0.16, 0.16]
    assert not sources.errors


def test_a_camera_that_is_late_dies_and_comes_back(camera, recwarn):
    def shows(luma):
        return lambda batch: "camera" in batch and number(batch["camera"]) == luma

    def restarts():
        return len(said(recwarn, 'source "camera": .*starting it again'))

    with Sources({"camera": line_of(camera.port), "other": LIVE}) as sources:
        assert until(sources, lambda batch: restarts()).keys() == {"other"}
        camera.start("white")
        until(sources, shows(235))
        before = restarts()
        camera.die()
        until(sources, lambda batch: restarts() > before + 1 and batch.keys() == {"other"})
        camera.start("black")
        until(sources, shows(16))


def test_a_camera_that_stalls_and_comes_back(camera, recwarn):
    def stalls():
        return len(said(recwarn, 'source "camera": no frame came for'))

    camera.start("white")
    with Sources({"camera": line_of(camera.port), "other": LIVE}, patience=1) as sources:
        until(sources, lambda batch: len(batch) == 2)
        before = stalls()
        camera.stall()
        until(sources, lambda batch: stalls() > before and batch.keys() == {"other"})
        camera.resume()
        until(sources, lambda batch: len(batch) == 2)


def test_warnings_hide_passwords(recwarn):
    """A filesrc opens no connection, and quotes its location in its error."""
    url = "rtsp://admin:secret@127.0.0.1/live?token=secret"
    with Sources({"file": f"filesrc location={url}"}) as sources:
        assert list(sources) == []
    assert said(recwarn, re.escape("rtsp://***@127.0.0.1/live?***"))
    assert not said(recwarn, "secret")
    assert "secret" not in sources.errors["file"]


def test_closing_while_a_camera_connects_ends_a_reader(mute_server):
    line = line_of(mute_server.getsockname()[1])
    with ThreadPoolExecutor() as pool, Sources({"camera": line}, patience=600) as sources:
        reading = pool.submit(sources.pull, timeout=60)
        with mute_server.accept()[0] as connection:
            sources.close()
            assert "closed" in str(reading.exception())
            connection.settimeout(60)
            while connection.recv(4096):  # the request, and then the end of the connection
                pass


def test_ctrl_c_while_a_camera_connects(mute_server):
    run_program(f"""
        import os, signal, threading, cudavision
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        try:
            with cudavision.Sources({{"camera": "{line_of(mute_server.getsockname()[1])}"}}) as s:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                list(s)
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError("the loop ended by itself")
    """)


def test_a_program_may_exit_without_closing():
    run_program(f"""
        import cudavision
        sources = cudavision.Sources({{"live": "{LIVE}", "file": "{numbered(200)}"}}).__enter__()
        assert next(sources)
    """)


def test_leaving_finishes_a_recording(tmp_path, recwarn):
    line = f"{LIVE} ! tee name=t ! queue ! jpegenc ! matroskamux ! "
    line += f"filesink location={tmp_path}/out.mkv t. ! queue"
    with Sources({"live": line}, patience=60) as sources:
        assert len(list(itertools.islice(sources, 5))) == 5
    with Pipeline(f"filesrc location={tmp_path}/out.mkv ! matroskademux ! jpegdec") as recording:
        assert recording.duration == len(list(recording)) * 20_000_000 >= 100_000_000
    assert not recwarn


def test_threads_share_the_batches():
    lines = {"a": numbered(200), "b": numbered(200)}
    with ThreadPoolExecutor() as pool, Sources(lines, timeout=FOR_EVER) as sources:
        batches = [batch for share in pool.map(numbers, [sources] * 3) for batch in share]
    batches.sort(key=lambda batch: batch["a"])
    assert batches == [{"a": n, "b": n} for n in range(1, 201)]
