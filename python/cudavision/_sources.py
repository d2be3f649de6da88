"""Several cameras or files, read as batches."""

import atexit
import math
import os
import threading
import time
import warnings
import weakref
from collections.abc import Iterable, Mapping

from . import _fork, _native
from ._feed import Feed, Shared
from ._frame import Frame
from ._native import PipelineError
from ._playback import LONGEST_WAIT, PipelineWarning

# In seconds. A pipeline that takes longer to stop does so in the background.
_WAIT_AT_CLOSE = 0.5
_WAIT_AT_EXIT = 2.0


class Sources:
    """Plays each line as a pipeline of its own within a `with` block, and yields their frames.

    Each batch is a dictionary by name, and is never empty. It comes once every source has a frame,
    or `timeout` seconds after the first has. A live source gives its newest frame, and a file gives
    all. A live source that fails, ends or is silent for `patience` seconds is started again.
    """

    def __init__(
        self, lines: Mapping[str, str], timeout: float = 0.1, *, patience: float = 5.0
    ) -> None:
        if not isinstance(lines, Mapping):
            raise TypeError(f"expected a dictionary of lines by name, not {type(lines).__name__}")
        if not timeout >= 0:
            raise ValueError(f"expected a timeout of 0 seconds or more, not {timeout}")
        if not patience > 0:
            raise ValueError(f"expected a patience of more than 0 seconds, not {patience}")
        self._names = list(lines)
        self._timeout = timeout
        self._process: int | None = None
        self._shared = Shared(_native.new_gathering(len(lines)), patience)
        self._feeds = [
            Feed(name, line, self._shared, index)
            for index, (name, line) in enumerate(lines.items())
        ]
        self.errors = self._shared.errors
        """Why each file that has failed did so, by its name."""

    def __enter__(self) -> "Sources":
        self._check()
        if self._process is None:
            _fork.check_threads()
            self._process = os.getpid()
            weakref.finalize(self, _stop, self._shared, self._process)
            try:
                for feed in self._feeds:
                    feed.start()
            except BaseException:
                _stop(self._shared, self._process)
                raise
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __iter__(self) -> "Sources":
        return self

    def __next__(self) -> dict[str, Frame]:
        if frames := self.pull():
            return frames
        raise StopIteration

    def pull(self, *, timeout: float | None = None) -> dict[str, Frame] | None:
        """The next batch, or None if all sources are files that have ended."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            self._check()
            if self._process is None:
                raise PipelineError("the sources play only within a with block")
            self._issue_warnings()
            seconds = max(0, min(deadline - time.monotonic(), LONGEST_WAIT))
            samples = _native.gather(self._shared.gathering, self._timeout, seconds)
            if samples is None:
                self._check()
                self._issue_warnings()
                return None
            if any(samples):
                named = zip(self._names, samples, strict=True)
                return {name: Frame(sample) for name, sample in named if sample}
            if not seconds:
                raise TimeoutError(f"no frame came within {timeout} s")

    def close(self) -> None:
        """Stops all sources, and finishes the files that they write. Frames stay valid."""
        if self._process not in (None, os.getpid()):
            return
        _stop(self._shared, os.getpid())
        _join(self._feeds, _WAIT_AT_CLOSE)
        self._issue_warnings()

    def _check(self) -> None:
        _fork.check_owner(self._process, "pipeline")
        if self._shared.closing.is_set():
            raise PipelineError("the sources are closed")

    def _issue_warnings(self) -> None:
        while self._shared.warnings:
            try:
                text = self._shared.warnings.popleft()
            except IndexError:  # another thread took it
                return
            # warn() would show a text only once, and so hide a camera's second failure.
            warnings.warn_explicit(text, PipelineWarning, "cudavision.Sources", 0, __name__)


def _stop(shared: Shared, process: int) -> None:
    if process == os.getpid():
        shared.closing.set()
        _native.close_gathering(shared.gathering)


def _join(feeds: Iterable[Feed], seconds: float) -> None:
    """A line that writes a file has its own limit on the time to finish that."""
    deadline = time.monotonic() + seconds
    for feed in feeds:
        if feed.is_alive():
            feed.join(deadline - time.monotonic())
            while feed.is_alive() and feed.is_writing():
                feed.join(LONGEST_WAIT)


@atexit.register
def _stop_all() -> None:
    """A decoder that is still at work when its library is unloaded may crash."""
    feeds = [thread for thread in threading.enumerate() if isinstance(thread, Feed)]
    for feed in feeds:
        _stop(feed._shared, os.getpid())
    _join(feeds, _WAIT_AT_EXIT)
