"""An appsink that several threads may pull from."""

import contextlib
import threading
from collections.abc import Iterator

from . import _native


class Sink:
    def __init__(self, element: "_native.Element") -> None:
        self._element = element
        # An appsink wakes one thread when it has room. With two readers waiting, that may be a
        # reader instead of the stream, which then sleeps for ever.
        self._reading = threading.Lock()
        self._counting = threading.Lock()
        self._droppers = 0
        self._always_drops = False
        self.reader: int | None = None
        """The last thread that has asked for a frame."""
        self._unread: contextlib.ExitStack | None = None
        self._claiming = threading.Lock()

    def claim(self) -> None:
        """Notes that the frames are wanted, by this thread."""
        with self._claiming:
            self.reader = threading.get_ident()
            if self._unread:
                self._unread.close()
                self._unread = None

    def drop_unless_read(self) -> None:
        """Keeps only the newest frames, until the appsink is claimed."""
        with self._claiming:
            if self.reader is None and not self._unread:
                self._unread = contextlib.ExitStack()
                self._unread.enter_context(self.dropping())

    def let_end_pass(self) -> None:
        """The pipeline can then end while the appsink still has frames."""
        _native.set_properties(self._element, [("wait-on-eos", b"false")])

    def pull(self, seconds: float) -> "tuple[_native.Sample | None, bool]":
        """A sample if one came in time, and whether the stream has ended."""
        if not self._reading.acquire(timeout=seconds):
            return None, False
        try:
            return _native.pull(self._element, seconds)
        finally:
            self._reading.release()

    @contextlib.contextmanager
    def dropping(self) -> Iterator[None]:
        """While any thread is in this block, a full appsink drops frames instead of waiting."""
        with self._counting:
            if not self._droppers:
                self._always_drops = _native.get_property(self._element, "drop")
                _native.set_properties(self._element, [("drop", b"true")])
            self._droppers += 1
        try:
            yield
        finally:
            with self._counting:
                self._droppers -= 1
                if not self._droppers and not self._always_drops:
                    _native.set_properties(self._element, [("drop", b"false")])
