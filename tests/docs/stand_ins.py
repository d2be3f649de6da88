"""Plays a line of the manual with stand-ins for its files, camera, window and missing codecs."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import films
import gst
import stills
from launch_lines import ROOT

PICTURED_FRAMES = 26
THUMBNAIL = 384, 288

CAMERA_CAPS = "video/x-raw,format=YUY2,width=640,height=480;video/x-bayer"
DEVICES = {
    "v4l2src": f'videotestsrc is-live=true num-buffers=4 ! capsfilter caps="{CAMERA_CAPS}"',
    "autovideosink": "video/x-raw,format=BGRx ! appsink sync=false wait-on-eos=false",
}


def _codecs() -> dict[str, str]:
    codecs = {
        "nvh264dec": "avdec_h264",
        "nvh264enc": "x264enc",
        "nvjpegenc": "jpegenc",
        "cudacompositor": "compositor",
    }
    missing = {name: other for name, other in codecs.items() if not gst.has_element(name)}
    if gst.has_element("x264enc"):
        # An H100 has no H.264 encoder, and `cudacompositor` gives only CUDA memory.
        if "nvh264enc" in missing and "cudacompositor" not in missing:
            missing["nvh264enc"] = "cudadownload ! x264enc"
        return missing
    # With no H.264 encoder at all JPEG takes its place, which even an H100 has an encoder for.
    return missing | {
        "nvh264enc": missing.get("nvjpegenc", "nvjpegenc"),
        "x264enc": "jpegenc",
        "avdec_h264": "jpegdec",
        "h264parse": "identity",
        "mp4mux": "qtmux",
    }


STAND_INS = DEVICES | _codecs()


def furnish(folder: Path, frames: int) -> None:
    """Makes the files that the lines read, with clips cut to about so many frames."""
    media = shutil.copytree(ROOT / "media", folder / "media")
    for clip in ROOT.glob("media/*.mp4"):
        parser = "h265parse" if "hdr10" in clip.name else "h264parse"
        cut = f"qtdemux ! {parser} ! identity eos-after={frames + 1} ! mp4mux"
        films.run(f'filesrc location="{clip}" ! {cut} ! filesink location="{media / clip.name}"')
    for name in ("in.mp4", "a.mp4"):
        shutil.copy(media / "street.mp4", folder / name)
    encode = "decodebin ! videoconvert ! jpegenc quality=30 ! qtmux"
    for name in ("encoded.mp4", "b.mp4"):
        films.run(
            f'filesrc location="{folder}/in.mp4" ! {encode} ! filesink location="{folder / name}"'
        )
    shutil.copy(media / "left01.jpg", folder / "photo.jpg")
    shutil.copy(media / "left_intrinsics.yml", folder / "camera.yaml")

    disc = cv2.circle(np.zeros((48, 64), np.uint8), (32, 24), 16, 255, cv2.FILLED)
    for name in ("subject.png", "rough.png"):
        cv2.imwrite(str(folder / name), disc)
    negative = [f"{r} {g} {b}" for b in (1, 0) for g in (1, 0) for r in (1, 0)]
    (folder / "look.cube").write_text("\n".join(["LUT_3D_SIZE 2", *negative]))
    graph = np.random.default_rng(0).integers(0, 10, (5, 480, 640), np.int32)
    graph[0] = graph[0] * 20 - 90
    graph.tofile(folder / "graph.raw")
    stills.furnish(folder)
    films.furnish(folder, frames, STAND_INS.get("x264enc", "x264enc"))


@dataclass
class Part:
    """An element, or a link, caps or reference between elements."""

    kind: str
    properties: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.properties["name"]

    @property
    def report(self) -> Path | None:
        location = Path(self.properties.get("location", ""))
        return location if location.suffix == ".csv" else None

    def __str__(self) -> str:
        is_alike = self.kind not in STAND_INS or self.kind == "cudacompositor"
        kept = self.properties if is_alike else {"name": self.name}
        # As gst-launch-1.0 does.
        settings = (f"{key}={value}".replace(" ", "\\ ") for key, value in kept.items())
        return " ".join([STAND_INS.get(self.kind, self.kind), *settings])


def _parse(words: list[str]) -> list[Part]:
    parts: list[Part] = []
    for word in words:
        if setting := re.fullmatch(r"([\w:-]+)=(.*)", word, re.S):
            parts[-1].properties[setting[1]] = setting[2]
        else:
            is_element = word.isidentifier()
            parts.append(Part(word, {"name": f"part{len(parts)}"} if is_element else {}))
    return parts


@dataclass
class Result:
    filters: list[Part]
    sinks: list[Part]
    buffers: Counter[tuple[str, str]] = field(default_factory=Counter)  # by element and pad
    picture: Any = None  # the last in the window, or else in out.mp4, as a thumbnail


def _thumbnail(caps: str, data: bytes) -> Any:
    fields = dict(re.findall(r"(\w+)=\(int\)(\d+)", caps))
    size = int(fields["width"]), int(fields["height"])
    picture = np.frombuffer(data, np.uint8).reshape(size[1], size[0], 4)[..., :3]
    scale = min(*np.divide(THUMBNAIL, size), 1)
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def play(words: list[str]) -> Result:
    """Runs a line to its end, in the current folder."""
    parts = _parse(words)
    result = Result(
        filters=[part for part in parts if re.match("cuda(?!compositor)", part.kind)],
        sinks=[part for part in parts if part.kind.isidentifier() and part.kind.endswith("sink")],
    )
    pads = [(part.name, "sink") for part in result.filters + result.sinks]
    pads += [(part.name, "src") for part in result.filters]

    pipeline = gst.Pipeline(" ".join(map(str, parts)))
    for pad in pads:
        pipeline.watch(*pad, partial(result.buffers.update, [pad]))
    with pipeline:
        pipeline.wait()
        for window in (part for part in result.sinks if part.kind == "autovideosink"):
            *_, last = pipeline.samples(window.name)
            result.picture = _thumbnail(*last)
    if any(part.properties.get("location") == "out.mp4" for part in result.sinks):
        result.picture = _thumbnail(*films.frames(Path("out.mp4"))[-1])
    return result
