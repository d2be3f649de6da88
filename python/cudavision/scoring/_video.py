"""A file's frames, upright and on the GPU if there is one, with what the file says of them."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import _native
from .._frame import Frame
from .._native import PipelineError
from .._pipeline import Pipeline
from . import _y4m
from ._colours import FULL_RANGE, Colours

SECONDS_FOR_A_FRAME = 120
NO_GPU = "no usable GPU"

_SHORT_WAIT = 0.05
_NANOSECOND = 1e-9
_USUAL_RATE = 25
_MOST_NOTES = 3
_UPRIGHT = "cudaflip name=upright video-direction=auto"


class ScoringError(Exception):
    """Why a file cannot be scored. The text does not name the file."""


class Shown(NamedTuple):
    """A frame, with its times in seconds since the video's first frame."""

    frame: Frame
    start: float
    end: float


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turns the failures of files and pipelines into a ScoringError."""
    try:
        yield
    except (OSError, PipelineError, ValueError) as error:
        text = getattr(error, "strerror", None) or str(error)
        raise ScoringError(without_element(text)) from error


def without_element(text: str) -> str:
    """The names of a pipeline's elements mean nothing to someone who never saw its line."""
    return " ".join(re.sub(r'^[\w-]+: (cuda\w+: )?(property "metrics": )?', "", text).split())


def next_frame(pipeline: Pipeline) -> Frame | None:
    """A long pull would wait for the frames that are under way at an error, which are of no use."""
    for _ in range(round(SECONDS_FOR_A_FRAME / _SHORT_WAIT)):
        with contextlib.suppress(TimeoutError):
            return pipeline.pull(timeout=_SHORT_WAIT)
    raise TimeoutError(f"no frame came within {SECONDS_FOR_A_FRAME} s")


class Video:
    """Decodes a file once, from start to end. It must be closed."""

    def __init__(self, path: Path) -> None:
        self.notes: list[str] = []
        self.next: Frame | None = None
        self.taken = 0
        """How many frames `take` has given."""
        self.time = 0.0
        """The start of the next frame, or the end of the last."""
        self._closing = contextlib.ExitStack()
        try:
            with explained():
                self._open(path)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.next = None
        self._closing.close()

    def take(self) -> Shown:
        """Gives `next`, and waits for the frame after it."""
        frame, start = self.next, self.time
        assert frame
        self.taken += 1
        try:
            with explained():
                self.next = next_frame(self._pipeline)
        except ScoringError as error:
            raise ScoringError(f"decoding failed after {self.taken} frames: {error}") from error

        self.time += (frame.duration or 0) * _NANOSECOND or self.period
        if self.next and self.next.running_time is not None:
            stated = (self.next.running_time - self._origin) * _NANOSECOND
            self.time = round(stated, 9) if stated > start else self.time
        if self.next and not _native.formats_match(frame._sample, self.next._sample):
            self._note("its size, format or colour tags change in mid-stream")
        return Shown(frame, start, self.time)

    def _open(self, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("expected a file, not a folder, a pipe or a device")
        if not status.st_size:
            raise ValueError("the file is empty")
        self.bytes = status.st_size

        file = self._closing.enter_context(path.open("rb")).fileno()
        if os.pread(file, len(_y4m.SIGNATURE), 0) == _y4m.SIGNATURE:
            line, is_full_range, frames = _y4m.read_header(file)
            self._start(Pipeline(f"{line} ! {_UPRIGHT}"))
            self.colours = Colours(range=FULL_RANGE if is_full_range else 0)
            self.duration: float | None = frames * self.period
            return

        try:
            self._start(_decoding(path, nvdec=os.environ.get("GST_CUDAVISION_BACKEND") != "cpu"))
        except (PipelineError, ValueError):
            # NVDEC may find only in the first frames that it cannot decode them.
            self.close()
            self.notes.clear()
            self._start(_decoding(path, nvdec=False))
        self.colours = _stated_colours(self.stream)
        self.duration = (self._pipeline.duration or 0) * _NANOSECOND or None

    def _start(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._closing.callback(pipeline.close)
        pipeline._playback.warn = self._note
        self.next = _first_frame(pipeline, self.notes)
        self.width, self.height, self.format = self.next.width, self.next.height, self.next.format
        self.stream = _native.describe_stream(pipeline._find("upright"))
        self.period = 1 / (self.stream["rate"] or _USUAL_RATE)
        self._origin = self.next.running_time or 0

    def _note(self, text: str) -> None:
        if len(self.notes) < _MOST_NOTES and without_element(text) not in self.notes:
            self.notes.append(without_element(text))


def _decoding(path: Path, nvdec: bool) -> Pipeline:
    pipeline = Pipeline(f"filesrc name=file ! decodebin name=decoder ! {_UPRIGHT}")
    pipeline.set("file", location=path)
    _native.choose_decoders(pipeline._find("decoder"), nvdec)
    return pipeline


def _first_frame(pipeline: Pipeline, warnings: list[str]) -> Frame:
    try:
        if frame := next_frame(pipeline):
            return frame
    except PipelineError as error:
        if "not-negotiated" in str(error):
            raise ValueError("its pixel format or its size is not supported") from error
        if "not-linked" not in str(error):
            raise
    causes = [text for text in warnings if text.startswith("No decoder")]
    raise ValueError(": ".join(["it has no video that can be decoded", *causes]))


def _stated_colours(stream: "_native.Stream") -> Colours:
    """Decoders other than FFmpeg's guess what is unknown, but none guesses a full range."""
    coded, decoded = Colours(*stream["coded_colours"]), Colours(*stream["decoded_colours"])
    is_honest = stream["decoder"].startswith("avdec_")
    colours = coded.completed_by(decoded if is_honest else Colours(range=decoded.range))
    return colours if stream["is_yuv"] else colours._replace(range=0, matrix=0)
