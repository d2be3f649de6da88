"""Runs a launch line.

Every wait is cut into short ones, between which Python handles Ctrl-C and the bus is read.
"""

import math
import operator
import os
import threading
import time
import warnings
import weakref
from collections.abc import Iterator
from typing import Any

from . import _dlpack, _native
from ._frame import Frame, Report
from ._native import PipelineError
from ._plugin import init

_LONGEST_WAIT = 0.05
_WAIT_FOR_ROOM = 0.001


class PipelineWarning(RuntimeWarning):
    """An element has posted a warning."""


class Pipeline:
    """A launch line, which plays within a `with` block and yields its frames.

    If the line's last element has an output, an appsink is put behind it.
    """

    def __init__(self, line: str) -> None:
        init()
        self._top, self._sinks, self._sources = _native.parse(os.fsencode(line))
        self._stop = weakref.finalize(self, _native.stop, self._top)
        self._changing_state = threading.RLock()
        self._started = self._ended = False
        self._error: str | None = None
        self.summaries: dict[str, Report] = {}
        """What the measures posted at the end of the stream, by their names."""

    def __enter__(self) -> "Pipeline":
        try:
            self._check()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        try:
            if not raised and self._error is None and self._stop.alive:
                self._check()
        finally:
            self.close()

    def __iter__(self) -> "Pipeline":
        return self

    def __next__(self) -> Frame:
        if frame := self.pull():
            return frame
        self.wait()
        raise StopIteration

    def close(self) -> None:
        """Stops at once. Frames and tensors stay valid."""
        with self._changing_state:
            self._stop()

    def set(self, element: str, /, **properties: object) -> None:
        """Sets properties of the element of that name, before or while it plays."""
        texts = [(name, _as_text(value)) for name, value in properties.items()]
        _native.set_properties(self._find(element), texts)

    def get(self, element: str, name: str, /) -> Any:
        """Reads a property of the element of that name."""
        return _native.get_property(self._find(element), name)

    def pull(self, sink: str | None = None, *, timeout: float | None = None) -> Frame | None:
        """The next frame of the only appsink, or of the one of that name. None after its last."""
        element = _choose(self._sinks, sink, "appsink")
        for seconds in self._waits(timeout):
            sample, ended = _native.pull(element, seconds)
            if sample:
                return Frame(sample)
            if ended:
                self._check()
                return None
        raise TimeoutError(f"no frame came within {timeout} s")

    def push(
        self,
        source: str,
        tensor: _dlpack.Tensor,
        *,
        running_time: int | None = None,
        duration: int | None = None,
    ) -> None:
        """Copies a tensor, on its own device, into the appsrc of that name."""
        element = _choose(self._sources, source, "appsrc")
        times = _as_time(running_time), _as_time(duration)
        self._check()
        while _would_block(element):
            self._check(_WAIT_FOR_ROOM)
        _native.push(element, *_dlpack.borrow(tensor), *times)

    def end(self, source: str | None = None) -> None:
        """Ends the stream of the appsrc of that name, or of all sources. Frames under way go on."""
        element = self._top if source is None else _choose(self._sources, source, "appsrc")
        self._check()
        _native.end(element)

    def wait(self, *, timeout: float | None = None) -> None:
        """Returns when all streams have ended. Frames that were not pulled are dropped."""
        keeping = [sink for sink in self._sinks.values() if not _native.get_property(sink, "drop")]
        try:
            for sink in keeping:
                _native.set_properties(sink, [("drop", b"true")])
            for seconds in self._waits(timeout):
                # An appsink holds the end back until it is empty.
                taken = [_native.pull(sink, 0)[0] for sink in self._sinks.values()]
                self._check(0 if self._ended or any(taken) else seconds)
                if self._ended:
                    return
        finally:
            for sink in keeping:
                _native.set_properties(sink, [("drop", b"false")])
        raise TimeoutError(f"the stream did not end within {timeout} s")

    def _find(self, name: str) -> "_native.Element":
        if element := _native.find(self._top, name):
            return element
        raise ValueError(f'the pipeline has no element called "{name}"')

    def _waits(self, timeout: float | None) -> Iterator[float]:
        """The seconds of each short wait. There is at least one."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            self._check()
            left = deadline - time.monotonic()
            yield min(left, _LONGEST_WAIT) if left > 0 else 0
            if not left > 0:
                return

    def _check(self, seconds: float = 0) -> None:
        """Starts if need be, reads the bus, and raises if the pipeline cannot go on."""
        refused = False
        with self._changing_state:
            if not self._stop.alive:
                raise PipelineError("the pipeline is closed")
            if not self._started:
                self._started = True
                # Prerolling sinks wait for each other, but a push may depend on a pull.
                refused = not _native.play(self._top, not (self._sinks and self._sources))
        while self._error is None and (message := _native.next_message(self._top, seconds)):
            self._note(*message)
            seconds = 0
        if refused and self._error is None:
            self._error = "the pipeline did not start, and no element said why"
        if self._error is not None:
            raise PipelineError(self._error)

    def _note(self, kind: str, content: Any) -> None:
        if kind == "error":
            self._error = content
        elif kind == "warning":
            warnings.warn(content, PipelineWarning, stacklevel=1)
        elif kind == "element":
            self.summaries[content["element"]] = content
        else:
            self._ended = True


def _choose(
    elements: "dict[str, _native.Element]", name: str | None, kind: str
) -> "_native.Element":
    if name is None and len(elements) == 1:
        return next(iter(elements.values()))
    if name in elements:
        return elements[name]
    wanted = f"one {kind}" if name is None else f'an {kind} called "{name}"'
    raise ValueError(f"expected {wanted}, but the pipeline has {sorted(elements) or 'none'}")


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


def _as_text(value: Any) -> bytes | None:
    """A value as a launch line would give it."""
    if value is None:
        return None
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = (int(item) if isinstance(item, bool) else item for item in value)
        return b"[" + b",".join(_as_text(item) or b"None" for item in items) + b"]"
    if isinstance(value, int | float):
        return str(value).lower().encode()
    raise TypeError(f"expected text, a path, a number or a list, not {type(value).__name__}")
