"""Loops over the frames of a cudatap. native/gate.c holds each frame meanwhile."""

import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator

from . import _fork, _native
from ._frame import Frame
from ._names import choose
from ._playback import WAIT_AFTER_ERROR, Playback, warn_here
from ._sink import Sink

# All in seconds.
_WAIT_FOR_READER = 0.2  # so that a thread which has just been started can claim its appsink
_STALL = 5.0

Waits = Callable[[float | None], Iterator[float]]

_loop_numbers = itertools.count(1)


class _Tap:
    def __init__(self, name: str, element: "_native.Element") -> None:
        self.name = name
        self.element = element
        self.lock = threading.RLock()
        self.loops: dict[int, int] = {}  # the thread of each open loop
        self.frames: dict[int, Frame] = {}  # the frame that each loop holds
        self.was_looped = self.has_stalled = False

    def is_served(self) -> bool:
        """Whether a loop can move on while this thread waits."""
        return bool(set(self.loops.copy().values()) - {threading.get_ident()})

    def begin_turn(self, loop: int) -> None:
        with self.lock:
            self.loops[loop] = threading.get_ident()
            self.was_looped = True
            _native.cut_at_gate(self.element, False)
            self._drop_own_frames()

    def release(self, loop: int, goes_on: bool) -> None:
        frame = self.frames.pop(loop, None)
        if frame is not None:
            frame._has_left = True
        regions = list(frame._added) if goes_on and frame is not None else None
        _native.release_frame(self.element, loop, regions)

    def cut_unless_served(self) -> None:
        with self.lock:
            if not self.is_served():
                _native.cut_at_gate(self.element, True)
                self._drop_own_frames()

    def _drop_own_frames(self) -> None:
        """An earlier loop of this thread may have been left without being closed."""
        for loop, thread in self.loops.copy().items():
            if thread == threading.get_ident():
                self.release(loop, goes_on=False)


class _Frames:
    """Each `for` gets a generator that nobody else holds, and that so ends at a `break`."""

    def __init__(self, start: Callable[[], Iterator[Frame]]) -> None:
        self._start = start
        self._stepped: Iterator[Frame] | None = None

    def __iter__(self) -> Iterator[Frame]:
        loop, self._stepped = self._stepped or self._start(), None
        return loop

    def __next__(self) -> Frame:
        self._stepped = self._stepped or self._start()
        return next(self._stepped)


class Taps:
    """The cudataps of a pipeline. Each holds its frames from the start."""

    def __init__(self, top: "_native.Element", sinks: dict[str, Sink]) -> None:
        self._taps = {name: _Tap(name, one) for name, one in _native.add_gates(top).items()}
        self._sinks = sinks

    def __len__(self) -> int:
        return len(self._taps)

    def frames(self, name: str | None, playback: Playback, waits: Waits) -> Iterator[Frame]:
        tap = choose(self._taps, name, "cudatap")
        return _Frames(lambda: self._loop(tap, playback, waits))

    def cut_off(self, at_once: bool) -> None:
        """Ends the stream at each tap that has no loop. A first loop gets some time to start."""
        for tap in self._taps.values():
            if at_once or tap.was_looped or tap.has_stalled:
                tap.cut_unless_served()

    def warn_of_stalls(self, seconds_waited: float) -> None:
        if seconds_waited < _STALL:
            return
        for tap in self._taps.values():
            holds, _ = _native.inspect_gate(tap.element)
            if holds and not tap.has_stalled and not tap.is_served():
                tap.has_stalled = True
                warn_here(f"{tap.name}: a frame waits for the next turn of a loop over tap()")

    def _loop(self, tap: _Tap, playback: Playback, waits: Waits) -> Iterator[Frame]:
        loop = next(_loop_numbers)
        playback.update()
        try:
            while sample := self._take(tap, loop, playback, waits):
                tap.frames[loop] = Frame(sample)
                del sample
                yield tap.frames[loop]
                _fork.check_owner(playback.process, "pipeline")
                tap.release(loop, goes_on=True)
        finally:
            # The gate's lock may have been held at the moment of a fork.
            if playback.process == os.getpid():
                tap.release(loop, goes_on=False)
                tap.loops.pop(loop, None)

    def _take(
        self, tap: _Tap, loop: int, playback: Playback, waits: Waits
    ) -> "_native.Sample | None":
        """The next frame, or None at the end."""
        tap.begin_turn(loop)
        start, error_seen, has_warned = time.monotonic(), math.inf, False
        for seconds in waits(None):
            sample, ended = _native.take_frame(tap.element, loop, seconds)
            if sample:
                return sample
            now = time.monotonic()
            if playback.error is not None:
                error_seen = min(error_seen, now)
            if playback.ended or now - error_seen > WAIT_AFTER_ERROR:
                break
            if ended and (playback.error is not None or not self._can_reach_end()):
                break
            if now - start > _WAIT_FOR_READER:
                for sink in self._sinks.values():
                    sink.drop_unless_read()
            if now - start > _STALL and not has_warned and self._reads_a_sink():
                has_warned = True
                warn_here(f"{tap.name}: no frame has come for {_STALL:g} s; an appsink may be full")
            if ended:
                for sink in self._sinks.values():
                    sink.let_end_pass()
                playback.update(seconds)
        playback.check()
        return None

    def _reads_a_sink(self) -> bool:
        return any(sink.reader == threading.get_ident() for sink in self._sinks.values())

    def _can_reach_end(self) -> bool:
        """Whether the rest of the pipeline can end without this thread's help."""
        return not self._reads_a_sink() and all(
            tap.is_served() or _native.inspect_gate(tap.element)[1] for tap in self._taps.values()
        )
