"""A pipeline's state, and what its bus has said. Any thread may use it."""

import os
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from . import _fork, _native
from ._frame import Report
from ._native import PipelineError

# Seconds for a frame that is under way, since an error may stop the stream's end.
WAIT_AFTER_ERROR = 1.0

# Seconds between two looks at what no message tells: Ctrl-C, or a demuxer whose error was lost.
LONGEST_WAIT = 0.05

_NO_STREAM = "Found no stream in the file, which may be cut off or damaged"


class PipelineWarning(RuntimeWarning):
    """An element has posted a warning, or a file was left unfinished."""


def warn_here(text: str) -> None:
    warnings.warn(text, PipelineWarning, stacklevel=1)


class Playback:
    def __init__(self, top: "_native.Element", preroll: bool) -> None:
        self._top = top
        self._preroll = preroll
        self._lock = threading.RLock()
        self._next_search = 0.0
        self.process: int | None = None
        """The process that started the pipeline, and so has its threads."""
        self.closed = self.refused = self.ended = self.error_was_raised = False
        self.error: str | None = None
        self.summaries: dict[str, Report] = {}
        self.warn: Callable[[str], None] = warn_here

    @property
    def is_running_here(self) -> bool:
        return self.process == os.getpid() and not (self.closed or self.refused)

    def update(self, seconds: float = 0) -> None:
        """Starts if need be, and reads the bus, after waiting at most that long for a message.

        An element's error is only noted, since good frames may be left.
        """
        _fork.check_owner(self.process, "pipeline")
        if seconds:
            _native.wait_for_message(self._top, seconds)
        with self._lock:
            if self.closed:
                raise PipelineError("the pipeline is closed")
            if self.process is None:
                _fork.check_threads()
                self.process = os.getpid()
                self.refused = not _native.play(self._top, self._preroll)
                if not self.refused:
                    _fork.note_playing()
            # The search comes first, so that the demuxer's own error counts if there is one.
            demuxer = self._find_failed_demuxer()
            while message := _native.next_message(self._top):
                self._note(*message)
            if demuxer:
                self._note("error", f"{demuxer}: {_NO_STREAM}")
            if self.refused:
                self.error = self.error or "the pipeline did not start, and no element said why"
                self.raise_error()

    def check(self, seconds: float = 0) -> None:
        """As `update`, and raises an element's error."""
        self.update(seconds)
        self.raise_error()

    def seek(self, position: int) -> bool:
        """Returns whether the sources have moved."""
        with self._lock:
            self.check()
            number = _native.seek(self._top, position)
            if number is None:
                return False
            self.ended = False
            while message := _native.next_message(self._top):
                # The stream may have ended just before the seek.
                if message[0] != "eos" or message[1] >= number:
                    self._note(*message)
            return True

    def raise_error(self) -> None:
        if self.error is not None:
            self.error_was_raised = True
            raise PipelineError(self.error)

    def close(self) -> None:
        # A forked child would wait for threads and locks that only its parent has.
        if self.process not in (None, os.getpid()):
            return
        with self._lock:
            if not self.closed:
                self.closed = True
                _native.stop(self._top)

    def _find_failed_demuxer(self) -> str | None:
        if (now := time.monotonic()) < self._next_search:
            return None
        self._next_search = now + LONGEST_WAIT
        return _native.find_failed_demuxer(self._top)

    def _note(self, kind: str, content: Any) -> None:
        if kind == "error" and self.error is None:
            self.error = content
            if not self.refused:
                _native.run_out(self._top)
        elif kind == "warning" and self.error is None:
            self.warn(content)
        elif kind == "element" and self.error is None:
            self.summaries[content["element"]] = content
        elif kind == "eos":
            self.ended = True
