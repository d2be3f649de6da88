"""Decodes a source once, and scores all its encodes as its frames go by."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .._frame import Report
from ._colours import conflict
from ._pairing import Pairing
from ._scorer import Scorer, Settings
from ._scores import Scores
from ._video import NO_GPU, ScoringError, Shown, Video, explained

# Rounding a ladder's sizes to multiples of 16 changes the shape by less.
_SHAPE_TOLERANCE = 0.04

Progress = Callable[[int, int | None], None]
"""Gets the number of the source's frames that are done, and an estimate of how many it has."""


@dataclasses.dataclass
class Result:
    """What became of one encode. With an `error` it has no scores."""

    path: Path
    error: str | None = None
    notes: list[str] = dataclasses.field(default_factory=list)
    """What a reader of the scores must know."""
    scores: Scores = dataclasses.field(default_factory=Scores)
    summary: Report = dataclasses.field(default_factory=dict)
    size: tuple[int, int] = 0, 0
    frames: int = 0
    source_frames: int = 0
    bits_per_second: float = 0
    decoder: str = ""


def compare(
    source: Path,
    encodes: Sequence[Path],
    settings: Settings = Settings(),  # noqa: B008
    progress: Progress = lambda done, total: None,
) -> tuple[list[Result], list[str]]:
    """Gives a result for each encode, and notes on the source.

    An encode that fails does so alone. If the source fails, that is a ScoringError.
    """
    with contextlib.ExitStack() as closing:
        original = closing.enter_context(contextlib.closing(Video(source)))
        total = round(original.duration / original.period) if original.duration else None
        progress(0, total)
        comparisons = [_Comparison(path) for path in encodes]
        for comparison in comparisons:
            closing.callback(comparison.close)
            comparison.start(original, settings)

        while original.next and not all(one.result.error for one in comparisons):
            shown = original.take()
            for comparison in comparisons:
                comparison.follow(shown)
            progress(original.taken, total)
        for comparison in comparisons:
            comparison.finish(original)

    notes = original.notes
    if original.colours.is_hdr and {"vmaf", "cambi"} & set(settings.metrics):
        notes.append("it is HDR, but VMAF and CAMBI are made for SDR")
    return [comparison.result for comparison in comparisons], notes


class _Comparison:
    def __init__(self, path: Path) -> None:
        self.result = Result(path)
        self._closing = contextlib.ExitStack()

    def close(self) -> None:
        self._closing.close()

    def start(self, source: Video, settings: Settings) -> None:
        with self._failing_alone():
            encode = self._encode = Video(self.result.path)
            self._closing.callback(encode.close)
            if cause := conflict(encode.colours, source.colours):
                raise ScoringError(cause)
            self.result.notes += _differences(encode, source)
            self._pairing = Pairing(encode, source, settings.pairing)
            self._scorer = Scorer(encode, source, settings, self.result.notes)
            self._closing.callback(self._scorer.close)

    def follow(self, original: Shown) -> None:
        if self.result.error:
            return
        with self._failing_alone():
            for frame in self._pairing.frames_for(original):
                self._scorer.add(frame, original.frame, original.start)

    def finish(self, source: Video) -> None:
        if self.result.error:
            return
        encode, result = self._encode, self.result
        with self._failing_alone():
            while encode.next:
                encode.take()
            result.notes += self._pairing.notes()
            result.notes += [note for note in encode.notes if NO_GPU not in note]
            result.summary = self._scorer.finish()
            result.scores = self._scorer.scores
            result.size, result.decoder = (encode.width, encode.height), encode.stream["decoder"]
            result.frames, result.source_frames = encode.taken, source.taken
            result.bits_per_second = 8 * encode.bytes / encode.time

    @contextlib.contextmanager
    def _failing_alone(self) -> Iterator[None]:
        try:
            with explained():
                yield
        except ScoringError as error:
            self.result.error = str(error)
            self.result.notes.clear()
            self.close()


def _differences(encode: Video, source: Video) -> Iterator[str]:
    """What may lower the scores, though the encoder is not to blame."""
    ours, theirs = encode.colours, source.colours
    if encode.stream["is_yuv"] and source.stream["is_yuv"] and ours.range_name != theirs.range_name:
        yield f"it was converted from {ours.range_name} range to the source's {theirs.range_name}"
    if source.stream["is_rgb"] and encode.stream["is_yuv"] and not ours.matrix:
        yield "it states no matrix, so the source's RGB was converted by BT.601's"
    if ours.is_hdr != theirs.is_hdr:
        tagged, other = ("it", "the source") if ours.is_hdr else ("the source", "it")
        yield f"{tagged} is HDR and {other} has no such tag; there was no tone mapping"
    if encode.stream["is_interlaced"] != source.stream["is_interlaced"]:
        yield "only one of it and the source may be interlaced, and neither was deinterlaced"

    stored = encode.width * source.height / (encode.height * source.width)
    shown = stored * encode.stream["pixel_shape"] / source.stream["pixel_shape"]
    if min(abs(math.log(stored)), abs(math.log(shown))) > _SHAPE_TOLERANCE:
        yield (
            f"at {encode.width}x{encode.height} it has another shape than the source's "
            f"{source.width}x{source.height}, and was stretched; if it is cropped, padded or "
            "turned, the scores mean nothing"
        )
