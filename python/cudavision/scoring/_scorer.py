"""Brings an encode's frames to the source's size and format, and measures them."""

import collections
import dataclasses
import re
from typing import Literal

from .. import _native
from .._frame import Frame, Report
from .._pipeline import Pipeline
from ._colours import colorimetry
from ._scores import Scores
from ._video import NO_GPU, SECONDS_FOR_A_FRAME, Video, next_frame, without_element

# More than VMAF's motion looks ahead, so that the oldest pair's report is sure to come.
_PAIRS_UNDER_WAY = 4
_MILLISECOND = 1_000_000

# As FFmpeg's filters do, we take all frames as progressive, with centred chroma.
_AS_IN_FFMPEG = "interlace-mode=progressive,chroma-site=jpeg,pixel-aspect-ratio=1/1"
_FFMPEGS_BICUBIC = "method=bicubic antialias=true sharpness=0.6"

# Luma is there with no suffix, and of chroma only PSNR is kept.
_LEFT_OUT = re.compile(r"mse.*|.*-y|(?!psnr).*-[uv]")


@dataclasses.dataclass(frozen=True)
class Settings:
    metrics: tuple[str, ...] = ("vmaf", "psnr", "ssim")
    model: str = "vmaf_v0.6.1"
    pairing: Literal["auto", "time", "order"] = "auto"
    limits_psnr: bool = True
    """As libvmaf does, to 6 dB for each bit and 12 more. Equal frames would have infinity."""


class Scorer:
    """A pipeline for one encode, which works beside those of the others. It must be closed."""

    def __init__(self, encode: Video, source: Video, settings: Settings, notes: list[str]) -> None:
        self.scores = Scores()
        self._notes = notes
        self._times: collections.deque[float] = collections.deque()
        self._encode_size = 0, 0

        format, bits = source.format, source.stream["bits"]
        if source.stream["is_rgb"]:
            format, bits = ("Y444", 8) if bits == 8 else ("Y444_10LE", 10)
        self._most_psnr = 6.0 * bits + 12 if settings.limits_psnr else float("inf")
        self._encode_labels = _labels(encode, source)
        self._source_labels = _labels(source, encode)

        target = f"format={format}"
        if source.stream["is_yuv"] or source.stream["is_rgb"]:
            target += f",colorimetry={colorimetry(source.colours, encode.colours)},chroma-site=jpeg"
        convert = f"cudacvtcolor ! video/x-raw(memory:CUDAMemory),{target};video/x-raw,{target}"
        scale = f"cudaresize width={source.width} height={source.height} {_FFMPEGS_BICUBIC}"
        # Scaling rounds, so it is done where there are more bits.
        fit = f"{scale} ! {convert}" if encode.stream["bits"] > bits else f"{convert} ! {scale}"
        self._pipeline = Pipeline(f"""
            appsrc name=source ! {convert} ! {scale} ! quality.reference
            appsrc name=encode ! {fit} !
            cudaqualityindex name=quality pairing=order post-messages=false""")
        self._pipeline._playback.warn = self._note
        self._pipeline.set(
            "quality",
            metrics="+".join(settings.metrics),
            vmaf_model=settings.model,
            encode_depth=encode.stream["bits"],
        )

    def close(self) -> None:
        self._pipeline.close()

    def add(self, frame: Frame, original: Frame, seconds: float) -> None:
        if self._encode_size != (frame.width, frame.height):
            self._encode_size = frame.width, frame.height
            self._pipeline.set("quality", encode_width=frame.width, encode_height=frame.height)
        # A frame may be used twice, so its own time would not do.
        time = (len(self.scores) + len(self._times)) * _MILLISECOND
        for name, labels, one in (
            ("source", self._source_labels, original),
            ("encode", self._encode_labels, frame),
        ):
            relabelled = Frame(_native.relabel(one._sample, labels))
            self._pipeline.push(name, relabelled, running_time=time, duration=_MILLISECOND)
        self._times.append(seconds)
        if len(self._times) > _PAIRS_UNDER_WAY:
            self._collect()

    def finish(self) -> Report:
        """Waits for the last scores, and gives cudaqualityindex's summary."""
        self._pipeline.end()
        while self._times:
            self._collect()
        self._pipeline.wait(timeout=SECONDS_FOR_A_FRAME)
        return self._limited(self._pipeline.summaries["quality"])

    def _collect(self) -> None:
        frame = next_frame(self._pipeline)
        if not frame or "quality" not in frame.reports:
            raise ValueError(f"frame {len(self.scores)} got no scores")
        self.scores.append(
            {"seconds": self._times.popleft()} | self._limited(frame.reports["quality"])
        )

    def _limited(self, report: Report) -> Report:
        return {
            field: min(score, self._most_psnr) if field.startswith("psnr") else score
            for field, score in report.items()
            if isinstance(score, float) and not _LEFT_OUT.fullmatch(field)
        }

    def _note(self, text: str) -> None:
        if NO_GPU not in text and without_element(text) not in self._notes:
            self._notes.append(without_element(text))


def _labels(video: Video, other: Video) -> str:
    colours = colorimetry(video.colours, other.colours)
    if not video.stream["is_yuv"]:
        colours = "sRGB"
    return f"video/x-raw,{_AS_IN_FFMPEG},colorimetry=(string){colours}"
