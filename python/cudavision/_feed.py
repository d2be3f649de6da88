"""Plays one line of a `Sources`, and starts it again if it is live.

Each has a thread, since a pipeline may take seconds to start or stop. Frames do not pass through
that thread: it sleeps until the bus has a message or a frame is overdue.
"""

import collections
import dataclasses
import re
import threading
import time

from . import _native
from ._native import PipelineError
from ._pipeline import Pipeline
from ._playback import LONGEST_WAIT, WAIT_AFTER_ERROR

# In seconds. A source that has played for the longest pause starts over with the first.
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 16.0

# Before its first frame a camera connects, may try UDP for 5 s, and waits for a key frame.
_PATIENCE_AT_START = 3


@dataclasses.dataclass
class Shared:
    """What the feeds of a `Sources` have in common with it."""

    gathering: "_native.Gathering"
    patience: float
    closing: threading.Event = dataclasses.field(default_factory=threading.Event)
    warnings: collections.deque[str] = dataclasses.field(default_factory=collections.deque)
    errors: dict[str, str] = dataclasses.field(default_factory=dict)


class Feed(threading.Thread):
    def __init__(self, source: str, line: str, shared: Shared, index: int) -> None:
        super().__init__(name=f"cudavision source {source}", daemon=True)
        self._source = source
        self._line = line
        self._shared = shared
        self._inlet = shared.gathering, index
        try:
            self._pipeline = self._parse()
        except (PipelineError, TypeError, ValueError) as error:
            raise type(error)(self._describe(str(error))) from None

    def is_writing(self) -> bool:
        return self._pipeline._is_writing()

    def run(self) -> None:
        try:
            self._keep_playing()
        except Exception as error:
            self._give_up(str(error))
        finally:
            _native.disconnect_inlet(self._inlet, True)
            self._pipeline._playback.close()

    def _parse(self) -> Pipeline:
        pipeline = Pipeline(self._line)
        if len(pipeline._sinks) != 1 or pipeline._sources or pipeline._taps:
            raise ValueError("expected a line with one output or appsink, and no appsrc or cudatap")
        pipeline._playback.warn = self._warn
        # Python's exit must not wait for a camera that does not answer.
        pipeline._finalizer.atexit = False
        return pipeline

    def _keep_playing(self) -> None:
        pause, closing = FIRST_PAUSE, self._shared.closing
        while True:
            started = time.monotonic()
            problem = self._play()
            is_live, silence = _native.inspect_inlet(self._inlet)
            if problem and not is_live:
                self._give_up(problem)
            if closing.is_set() or not is_live:
                self._finish()
                return

            if silence is not None and time.monotonic() - silence - started > LONGEST_PAUSE:
                pause = FIRST_PAUSE
            self._warn(f"{problem or 'the stream ended'}; starting it again in {pause:g} s")
            self._finish()
            if closing.wait(pause):
                return
            pause = min(2 * pause, LONGEST_PAUSE)
            self._pipeline = self._parse()

    def _play(self) -> str | None:
        """Returns when the pipeline has no more to give, with what went wrong."""
        playback, patience = self._pipeline._playback, self._shared.patience
        (sink,) = self._pipeline._sinks.values()
        _native.connect_inlet(self._inlet, self._pipeline._top, sink._element)
        try:
            playback.update()
        except PipelineError as error:
            return str(error)

        started = time.monotonic()
        while not (self._shared.closing.is_set() or playback.ended or playback.error):
            is_live, silence = _native.inspect_inlet(self._inlet)
            if silence is None and not is_live:  # a file's demuxer may yet stop with no message
                playback.update(LONGEST_WAIT)
                continue
            allowed = patience
            if silence is None:
                silence, allowed = time.monotonic() - started, patience * _PATIENCE_AT_START
            if is_live and silence >= allowed:
                return f"no frame came for {allowed:g} s"
            playback.update(min(allowed - silence if is_live else allowed, patience, LONGEST_PAUSE))
        if playback.error and not _native.inspect_inlet(self._inlet)[0]:
            self._await_good_frames()
        return playback.error

    def _await_good_frames(self) -> None:
        """Lets the frames ahead of a file's error arrive, however slowly they are read."""
        playback, failed = self._pipeline._playback, time.monotonic()
        while not (self._shared.closing.is_set() or playback.ended):
            silence = _native.inspect_inlet(self._inlet)[1]
            waited = time.monotonic() - failed
            left = WAIT_AFTER_ERROR - (waited if silence is None else min(silence, waited))
            if left <= 0:
                return
            playback.update(left)

    def _finish(self) -> None:
        """Finishes the line's files and stops it. No batch waits for that."""
        _native.disconnect_inlet(self._inlet, False)
        self._pipeline._playback.error_was_raised = True
        self._pipeline.__exit__(None)

    def _give_up(self, problem: str) -> None:
        self._shared.errors[self._source] = _without_credentials(problem)
        self._warn(f"{problem}; it gives no more frames")

    def _warn(self, text: str) -> None:
        self._shared.warnings.append(self._describe(text))

    def _describe(self, text: str) -> str:
        return f'source "{self._source}": {_without_credentials(text)}'


def _without_credentials(text: str) -> str:
    """Hides the user, the password and the query of each URL."""
    text = re.sub(r"(?<=://)\S*@", "***@", text)
    return re.sub(r"(://[^\s?]*\?)[^\s\"']*[^\s\"',;.]", r"\1***", text)
