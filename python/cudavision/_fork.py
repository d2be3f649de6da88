"""What a process that was made by fork() may not do. native/fork.c makes the rest work."""

import os

from . import _native
from ._native import PipelineError

_SPAWN = 'start the process with multiprocessing\'s "spawn" method'

process = os.getpid()
"""Kept here because each call of an operation needs it, and asking the kernel takes time."""

_played_in: int | None = None


def _note_fork() -> None:
    global process
    process = os.getpid()


os.register_at_fork(after_in_child=_note_fork)


def check_owner(owner: int | None, kind: str) -> None:
    """Raises unless this is the process that owns the pipeline or frame, or none does yet."""
    if owner is not None and owner != process:
        raise PipelineError(
            f"this {kind} belongs to the process that this one was forked from; "
            f"open a new pipeline here, or {_SPAWN}"
        )


def check_threads() -> None:
    """Raises if a pipeline would wait for threads that the fork has left behind."""
    if _played_in not in (None, process) and not _native.threads_survive_fork():
        raise PipelineError(
            "GStreamer's threads were lost in a fork; import cudavision before anything else "
            f"that loads GStreamer, or {_SPAWN}"
        )


def note_playing() -> None:
    global _played_in
    _played_in = process
