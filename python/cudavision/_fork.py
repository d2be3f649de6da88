"""What a process that was made by fork() may not do. native/fork.c makes the rest work."""

import os

from . import _native
from ._native import PipelineError

_SPAWN = 'start the process with multiprocessing\'s "spawn" method'

_played_in: int | None = None


def check_owner(process: int | None, kind: str) -> None:
    """Raises unless this is the process that owns the pipeline or frame, or none does yet."""
    if process not in (None, os.getpid()):
        raise PipelineError(
            f"this {kind} belongs to the process that this one was forked from; "
            f"open a new pipeline here, or {_SPAWN}"
        )


def check_threads() -> None:
    """Raises if a pipeline would wait for threads that the fork has left behind."""
    if _played_in not in (None, os.getpid()) and not _native.threads_survive_fork():
        raise PipelineError(
            "GStreamer's threads were lost in a fork; import cudavision before anything else "
            f"that loads GStreamer, or {_SPAWN}"
        )


def note_playing() -> None:
    global _played_in
    _played_in = os.getpid()
