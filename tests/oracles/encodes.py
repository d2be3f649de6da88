"""Real encodes of the sample clips, and their scores."""

import functools
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from frames import MEDIA, play
from reports import read_rows

FRAMES = 5

# They are kept from run to run, since encoding takes longer than scoring.
FOLDER = MEDIA.parent / ".pytest_cache/encodes"

POOR_TO_NEAR_LOSSLESS = [
    ("libx264", 45),
    ("libx265", 34),
    ("libx264", 23),
    ("libx265", 12),
    ("libx264", 2),
]


def encode(clip, codec, crf, bits=8, filters="null", frames=FRAMES):
    """The path of the clip's first frames, after FFmpeg's filters, as encoded at this quality."""
    pixels = "yuv420p" if bits == 8 else f"yuv420p{bits}le"
    settings = ["-frames:v", str(frames), "-vf", f"format={pixels},{filters}", "-c:v", codec]
    settings += ["-crf", str(crf), "-preset", "veryfast", "-pix_fmt", pixels]
    settings += ["-x265-params", "log-level=error"] * (codec == "libx265")
    path = FOLDER / f"{hashlib.sha256(repr((clip, settings)).encode()).hexdigest()[:16]}.mkv"
    if not path.exists():
        if not shutil.which("ffmpeg"):
            pytest.skip("needs FFmpeg")
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            made = Path(folder, path.name)
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", MEDIA / clip, *settings, made], check=True
            )
            made.replace(path)
    return path


@functools.cache
def decode(path, bits=8):
    format = "I420" if bits == 8 else f"I420_{bits}LE"
    chain = f"decodebin ! cudacvtcolor backend=cpu format={format}"
    return play(f'filesrc location="{path}" ! {chain} ! {{sink}}')


def pair(clip, codec, crf, bits=8, filters="null", frames=FRAMES):
    """The frames of an encode, and those of its source."""
    source = ("libx264", 1) if bits == 8 else ("libx265", 1)
    paths = [encode(clip, *how, bits, filters, frames) for how in ((codec, crf), source)]
    return [decode(path, bits) for path in paths]


def planes(frames):
    return [frame.channels[:3] for frame in frames]


def our_scores(settings, distorted, reference=None):
    """cudaqualityindex's report for each frame."""
    sides = {"reference": reference} if reference else {}
    link = "{reference} ! it.reference" if reference else ""
    with tempfile.NamedTemporaryFile() as file:
        element = f"cudaqualityindex name=it {settings} location={file.name}"
        play(f"{{main}} ! {element} ! fakesink {link}", main=distorted, **sides)
        return read_rows(file.name)
