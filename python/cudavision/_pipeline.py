"""Runs a launch line.

Every wait is cut into short ones, between which Python handles Ctrl-C and the bus is read.
"""

import contextlib
import math
import operator
import os
import time
import weakref
from collections.abc import Iterator
from typing import Any

from . import _dlpack, _fork, _native, _seeking
from ._frame import Frame, Report
from ._names import choose
from ._native import PipelineError
from ._operation import copy_of
from ._playback import LONGEST_WAIT, WAIT_AFTER_ERROR, Playback
from ._plugin import init
from ._sink import Sink
from ._tap import Taps
from ._text import as_text

# All in seconds.
_WAIT_FOR_ROOM = 0.001
_WAIT_FOR_FILE = 5.0


class Pipeline:
    """A launch line, which plays within a `with` block and yields its frames.

    If the line's last element has an output, an appsink is put behind it.
    """

    def __init__(self, line: str) -> None:
        init()
        self._top, sinks, self._sources = _native.parse(os.fsencode(line))
        self._sinks = {name: Sink(element) for name, element in sinks.items()}
        # Prerolling sinks wait until each has a frame. But one stream may be dead, and a push may
        # depend on a pull.
        independent = bool(sinks) and (bool(self._sources) or _native.count_sinks(self._top) > 1)
        self._taps = Taps(self._top, self._sinks)
        # So may one tap's frame on another's, or a push on a tap's frame.
        independent |= len(self._taps) + bool(self._sources) > 1
        self._playback = Playback(self._top, preroll=not independent)
        self._finalizer = weakref.finalize(self, self._playback.close)
        self.summaries: dict[str, Report] = self._playback.summaries
        """What the measures posted at the end of the stream, by their names."""

    def __enter__(self) -> "Pipeline":
        try:
            self._playback.update()
        except BaseException:
            self._playback.close()
            raise
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        playback = self._playback
        try:
            if playback.is_running_here:
                playback.update()
                failed = playback.error is not None
                if self._is_writing():
                    self._finish_file()
                if failed and not raised and not playback.error_was_raised:
                    playback.raise_error()
        finally:
            playback.close()

    def __iter__(self) -> "Pipeline":
        return self

    def __next__(self) -> Frame:
        if frame := self.pull():
            return frame
        self.wait()
        raise StopIteration

    def close(self) -> None:
        """Stops at once. Frames and tensors stay valid."""
        try:
            if self._is_writing():
                with contextlib.suppress(PipelineError):  # another thread may close it first
                    self._playback.update()
                if not self._playback.ended and self._playback.error is None:
                    cause = "the pipeline was closed before its stream ended"
                    _warn_of_unfinished_file(self._playback, cause)
        finally:
            self._playback.close()

    def set(self, element: str, /, **properties: object) -> None:
        """Sets properties of the element of that name, before or while it plays."""
        texts = [(name, as_text(value)) for name, value in properties.items()]
        _native.set_properties(self._find(element), texts)

    def get(self, element: str, name: str, /) -> Any:
        """Reads a property of the element of that name."""
        return _native.get_property(self._find(element), name)

    def pull(self, sink: str | None = None, *, timeout: float | None = None) -> Frame | None:
        """The next frame of the only appsink, or of the one of that name. None after its last."""
        chosen, playback = choose(self._sinks, sink, "appsink"), self._playback
        _fork.check_owner(playback.process, "pipeline")
        chosen.claim()
        waiting_since_error = math.inf
        for seconds in self._waits(timeout):
            sample, ended = chosen.pull(seconds)
            if sample:
                return Frame(sample)
            if ended:
                playback.check()
                return None
            if playback.error is not None:
                waiting_since_error = min(waiting_since_error, time.monotonic())
                if time.monotonic() - waiting_since_error > WAIT_AFTER_ERROR:
                    break
        playback.raise_error()
        raise TimeoutError(f"no frame came within {timeout} s")

    def tap(self, name: str | None = None) -> Iterator[Frame]:
        """The frames of the only cudatap, or of the one of that name.

        Each goes on at the next turn of the loop, with the regions that were added to it. One that
        is held at a `break` or an exception is dropped. The loop ends when files are finished.
        """
        return self._taps.frames(name, self._playback, self._waits)

    def push(
        self,
        source: str,
        tensor: _dlpack.Tensor,
        *,
        running_time: int | None = None,
        duration: int | None = None,
    ) -> None:
        """Copies a tensor, on its own device, into the appsrc of that name.

        A `Frame` keeps its format, times and regions, unless the appsrc's caps contradict its own.
        """
        element = choose(self._sources, source, "appsrc")
        times = _as_time(running_time), _as_time(duration)
        self._playback.check()
        while _would_block(element):
            self._playback.check(_WAIT_FOR_ROOM)
        if isinstance(tensor, Frame) and tensor.batch is None:
            start = _as_time(tensor.running_time if running_time is None else running_time)
            length = _as_time(tensor.duration if duration is None else duration)
            if _native.push_sample(element, copy_of(tensor)._sample, start, length):
                return
        _native.push(element, *_dlpack.borrow(tensor), *times)

    def seek(self, position: int) -> None:
        """Goes on from the frame that shows at that stream time, in nanoseconds."""
        _seeking.seek(self._top, self._playback, bool(self._sources), position)

    @property
    def duration(self) -> int | None:
        """The stream's length in nanoseconds. None before the start, or if it has no known end."""
        return _seeking.duration(self._top, self._playback, bool(self._sources))

    def end(self, source: str | None = None) -> None:
        """Ends the stream of the appsrc of that name, or of all sources. Frames under way go on."""
        element = self._top if source is None else choose(self._sources, source, "appsrc")
        self._playback.check()
        _native.end(element)

    def wait(self, *, timeout: float | None = None) -> None:
        """Returns when all streams have ended. Frames that were not pulled are dropped."""
        with self._dropping_frames():
            for seconds in self._waits(timeout):
                self._playback.raise_error()
                self._taps.cut_off(at_once=False)
                if self._reaches_end(seconds):
                    break
        self._playback.raise_error()
        if not self._playback.ended:
            raise TimeoutError(f"the stream did not end within {timeout} s")

    @contextlib.contextmanager
    def _dropping_frames(self) -> Iterator[None]:
        _fork.check_owner(self._playback.process, "pipeline")
        with contextlib.ExitStack() as stack:
            for sink in self._sinks.values():
                stack.enter_context(sink.dropping())
            yield

    def _reaches_end(self, seconds: float) -> bool:
        # An appsink holds the end back until it is empty.
        taken = [sink.pull(0)[0] for sink in self._sinks.values()]
        self._playback.update(0 if self._playback.ended or any(taken) else seconds)
        return self._playback.ended

    def _is_writing(self) -> bool:
        playback = self._playback
        return playback.is_running_here and not playback.ended and _native.writes_file(self._top)

    def _finish_file(self) -> None:
        """Ends the stream, and waits a while for that to reach the file."""
        playback = self._playback
        failed_before = playback.error is not None
        _native.end(self._top)
        with self._dropping_frames():
            for seconds in self._waits(_WAIT_FOR_FILE):
                self._taps.cut_off(at_once=True)
                if playback.error or self._reaches_end(seconds):
                    break
            for seconds in self._waits(WAIT_AFTER_ERROR):
                if not playback.error or self._reaches_end(seconds):
                    break
        if not failed_before and (playback.error or not playback.ended):
            late = f"the stream did not end within {_WAIT_FOR_FILE:g} s"
            _warn_of_unfinished_file(playback, playback.error or late)

    def _find(self, name: str) -> "_native.Element":
        _fork.check_owner(self._playback.process, "pipeline")
        if element := _native.find(self._top, name):
            return element
        raise ValueError(f'the pipeline has no element called "{name}"')

    def _waits(self, timeout: float | None) -> Iterator[float]:
        """The seconds of each short wait. There is at least one."""
        start = time.monotonic()
        deadline = math.inf if timeout is None else start + timeout
        while True:
            self._playback.update()
            self._taps.warn_of_stalls(time.monotonic() - start)
            left = deadline - time.monotonic()
            yield min(left, LONGEST_WAIT) if left > 0 else 0
            if not left > 0:
                return


def _warn_of_unfinished_file(playback: Playback, cause: str) -> None:
    advice = "call end() and then wait() before closing"
    playback.warn(f"a file may be unfinished; {advice}: {cause}")


def _would_block(source: "_native.Element") -> bool:
    """An appsrc's own wait for room would not end at an error or Ctrl-C."""
    return bool(_native.get_property(source, "block")) and any(
        0
        < _native.get_property(source, f"max-{unit}")
        <= _native.get_property(source, f"current-level-{unit}")
        for unit in ("buffers", "bytes", "time")
    )


def _as_time(nanoseconds: int | None) -> int:
    if nanoseconds is None:
        return -1
    if not 0 <= operator.index(nanoseconds) < 2**63:
        raise ValueError(f"expected a time of 0 to 2**63 - 1 nanoseconds, not {nanoseconds}")
    return int(nanoseconds)
