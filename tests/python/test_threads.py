"""Several threads, or several streams, in one pipeline."""

import pytest

from cudavision import Pipeline
from programs import run_program


def test_each_frame_goes_to_one_of_three_threads():
    run_program("""
        from concurrent.futures import ThreadPoolExecutor
        from cudavision import Pipeline
        from pictures import counter

        def times(frames):
            return [frame.timestamp for frame in frames]

        for _ in range(5):
            with ThreadPoolExecutor(3) as pool, Pipeline(counter(500, size=(8, 8))) as pipeline:
                seen = sum(pool.map(times, [pipeline] * 3, timeout=60), [])
            assert len(seen) == len(set(seen)) == 500
        """)


@pytest.mark.parametrize(
    "dead",
    [
        "videotestsrc is-live=true ! valve drop=true",
        "videotestsrc is-live=true ! valve drop=true ! decodebin",
        "videotestsrc ! identity sleep-time=10000 ! valve drop=true",
    ],
)
@pytest.mark.parametrize("live", ["true", "false"])
def test_a_dead_source_does_not_hold_up_another(dead, live):
    line = f"{dead} ! appsink name=dead videotestsrc is-live={live} ! cudaflip ! appsink name=good"
    with Pipeline(line) as pipeline:
        times = [pipeline.pull("good", timeout=30).timestamp for _ in range(5)]
        assert times == sorted(set(times))
        with pytest.raises(TimeoutError):
            pipeline.pull("dead", timeout=0.05)


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_frames_come_while_a_sink_is_starting_to_play():
    """A tracer delays the change from PAUSED to PLAYING, or 28, as a busy machine may."""
    run_program("""
        import ctypes, os, re, time
        from ctypes import c_char_p, c_int, c_void_p
        from cudavision import Pipeline

        os.environ["GST_TRACERS"] = "log"
        pipeline = Pipeline(
            "videotestsrc num-buffers=4 ! identity sleep-time=100000 ! "
            "appsink name=sink max-buffers=1 sync=false  videotestsrc num-buffers=1 ! fakesink"
        )
        gst, delays = ctypes.CDLL("libgstreamer-1.0.so.0"), []
        gst.gst_debug_message_get.restype = c_char_p

        @ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p, c_char_p, c_int, *[c_void_p] * 3)
        def log(category, level, file, function, line, source, message, data):
            text = gst.gst_debug_message_get(c_void_p(message))
            if function.endswith(b"state_pre") and re.search(b"<sink>.*=(28|PAUSED->PL)", text):
                delays.append(time.sleep(0.5))

        gst.gst_debug_remove_log_function(None)
        gst.gst_debug_add_log_function(log, None, None)
        gst.gst_debug_set_active(True)
        gst.gst_debug_set_threshold_for_name(b"GST_STATES", 7)
        with pipeline:
            gst.gst_debug_set_active(False)
            assert len(list(pipeline)) == 4
        assert delays
    """)
