"""A pipeline's length, and moving within it."""

import operator
import time

from . import _native
from ._native import PipelineError
from ._playback import Playback

# In seconds.
_WAIT_FOR_STREAMS = 10.0
_SHORT_WAIT = 0.01


def duration(top: "_native.Element", playback: Playback, is_fed: bool) -> int | None:
    if playback.process is None:
        return None
    deadline = time.monotonic() + _WAIT_FOR_STREAMS
    playback.update()
    while True:
        is_final = is_fed or _is_settled(top, playback) or time.monotonic() > deadline
        length = _native.duration(top)
        if length is not None or is_final:
            return length
        playback.update(_SHORT_WAIT)


def seek(top: "_native.Element", playback: Playback, is_fed: bool, position: int) -> None:
    if not 0 <= operator.index(position) < 2**63:
        raise ValueError(f"expected a position of 0 to 2**63 - 1 nanoseconds, not {position}")
    playback.check()
    if is_fed:
        raise _refusal("it has an appsrc")
    if _native.is_ending(top):
        raise _refusal("end() was called")
    if _native.writes_file(top):
        raise _refusal("it writes a file, which a seek would spoil")

    deadline = time.monotonic() + _WAIT_FOR_STREAMS
    while not _is_settled(top, playback):
        if time.monotonic() > deadline:
            raise _refusal(f"no stream reached one of its sinks within {_WAIT_FOR_STREAMS:g} s")
        playback.update(_SHORT_WAIT)
    playback.raise_error()
    if _native.has_live_source(top):
        raise _refusal("its source is live")
    if not playback.seek(position):
        raise _refusal("its source or its format does not allow that")


def _is_settled(top: "_native.Element", playback: Playback) -> bool:
    """Whether waiting would tell no more of the streams. A demuxer must first read its headers."""
    stopped = playback.ended or playback.error is not None
    return stopped or _native.has_live_source(top) or _native.has_reached_sinks(top)


def _refusal(cause: str) -> PipelineError:
    return PipelineError(f"the pipeline cannot seek, as {cause}")
