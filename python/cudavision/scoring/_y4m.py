"""Reads the header of a YUV4MPEG2 file.

GStreamer's y4mdec ignores the range, and in 1.22 takes deep samples for 8-bit ones.
"""

import os
import re

SIGNATURE = b"YUV4MPEG2 "

_MARKER = b"FRAME\n"
_LONGEST_HEADER = 4096
_LONGEST_SIDE = 16384

# For each subsampling: how many pixels share chroma across and down, and the formats by their bits.
_LAYOUTS = {
    "420": (2, 2, {8: "i420", 10: "i420-10le", 12: "i420-12le"}),
    "422": (2, 1, {8: "y42b", 10: "i422-10le", 12: "i422-12le"}),
    "444": (1, 1, {8: "y444", 10: "y444-10le", 12: "y444-12le", 16: "y444-16le"}),
    "mono": (0, 0, {8: "gray8", 16: "gray16-le"}),
}


def _number_pair(text: str) -> str | None:
    match = re.fullmatch(r"([1-9]\d{0,8}):([1-9]\d{0,8})", text)
    return match and f"{match[1]}/{match[2]}"


def _planes(colours: str, width: int, height: int) -> tuple[str, list[tuple[int, int]]]:
    """The format, and the stride and rows of each plane."""
    match = re.fullmatch(r"(420|422|444|mono)(?:jpeg|mpeg2|paldv|p?(\d\d))?", colours)
    bits = int(match[2] or 8) if match else 0
    if not match or bits not in _LAYOUTS[match[1]][2]:
        raise ValueError(f"Y4M files with the colour space {colours!r} are not supported")
    across, down, formats = _LAYOUTS[match[1]]
    sizes = [(width, height)]
    if across:
        sizes += [(-(-width // across), -(-height // down))] * 2
    return formats[bits], [(columns * (1 if bits == 8 else 2), rows) for columns, rows in sizes]


def read_header(file: int) -> tuple[str, bool, int]:
    """Gives the launch line that reads the frames from that descriptor, whether they are in full
    range, and how many there are."""
    header = os.pread(file, _LONGEST_HEADER, 0).partition(b"\n")[0]
    words = header.decode("ascii", "replace").split()[1:]
    tags = {"C": "420", "I": "p", "F": "", "A": ""} | {word[0]: word[1:] for word in words}
    width, height = (int(text) if (text := tags.get(tag, "")).isdigit() else 0 for tag in "WH")
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE):
        raise ValueError(f"expected a width and a height of 1 to {_LONGEST_SIDE} in the Y4M header")

    format, planes = _planes(tags["C"], width, height)
    offsets = [len(_MARKER)]
    for stride, rows in planes:
        offsets.append(offsets[-1] + stride * rows)
    start, step, size = len(header) + 1, offsets.pop(), os.fstat(file).st_size
    frames, rest = divmod(max(size - start, 0), step)
    for frame in (0, frames - 1) if frames else ():
        if os.pread(file, len(_MARKER), start + frame * step) != _MARKER:
            raise ValueError("the Y4M file is damaged, or its frames have parameters of their own")
    if rest:
        raise ValueError(f"the file is cut off within a frame, after {frames} whole ones")

    os.lseek(file, start, os.SEEK_SET)
    line = f"""fdsrc fd={file} blocksize={step} ! rawvideoparse format={format}
        width={width} height={height} frame-size={step} interlaced={tags["I"] in ("t", "b")}
        plane-offsets="<{",".join(map(str, offsets))}>"
        plane-strides="<{",".join(str(stride) for stride, _ in planes)}>"
        framerate={_number_pair(tags["F"]) or "25/1"}
        pixel-aspect-ratio={_number_pair(tags["A"]) or "1/1"}"""
    return line, "XCOLORRANGE=FULL" in words, frames
