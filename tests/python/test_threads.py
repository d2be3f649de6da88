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
