"""Reduces a zone plate from 1080p to 540p with each method of cudaresize, and with FFmpeg.

Prints the table of docs/geometry.md, and writes its picture to the path that is given. Run it with
tests/support on PYTHONPATH. It needs an FFmpeg with zimg.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Picture = NDArray[np.float64]

WIDTH, HEIGHT = 1920, 1080
GREY, AMPLITUDE = 128, 100  # which leaves room for overshoot

# In cycles for each pixel of the input. The output can hold up to 0.25.
DETAIL, ALIASES = (0.1, 0.2), 0.3

OURS = [
    "nearest",
    "bilinear",
    "bicubic",
    "area",
    "bilinear antialias=true",
    "bicubic antialias=true",
    "lanczos",
]
THEIRS = {
    **{f"zimg {f}": f"zscale=960:540:filter={f}" for f in ("bilinear", "bicubic", "lanczos")},
    **{f"swscale {f}": f"scale=960:540:flags={f}" for f in ("bilinear", "bicubic", "lanczos")},
}
SHOWN = ["bilinear", "lanczos", "zimg lanczos", "swscale lanczos"]


def zone_plate(step: int) -> tuple[Picture, Picture]:
    """The wave at every `step` pixels, and its frequency along the axis where that is higher."""
    y, x = np.meshgrid(
        *((np.arange(side // step) + 0.5) * step - side / 2 for side in (HEIGHT, WIDTH)),
        indexing="ij",
    )
    return np.cos(np.pi * (x * x + y * y) / WIDTH), np.maximum(abs(x), abs(y)) / WIDTH


def reduce_all(folder: Path) -> dict[str, Picture]:
    plate, result = folder / "plate.raw", folder / "result.raw"
    np.rint(GREY + AMPLITUDE * zone_plate(1)[0]).astype(np.uint8).tofile(plate)
    commands = {
        method: f"gst-launch-1.0 -q filesrc location={plate} ! "
        f"rawvideoparse format=gray8 width={WIDTH} height={HEIGHT} ! "
        f"cudaresize height=540 method={method} ! filesink location={result}"
        for method in OURS
    } | {
        name: f"ffmpeg -v error -y -f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT} -i {plate} "
        f"-vf {scaler} -f rawvideo -pix_fmt gray {result}"
        for name, scaler in THEIRS.items()
    }
    results = {}
    for name, command in commands.items():
        subprocess.run(command.split(), check=True)
        results[name] = np.fromfile(result, np.uint8).reshape(HEIGHT // 2, -1).astype(np.float64)
    return results


def print_table(results: dict[str, Picture]) -> None:
    wave, frequency = zone_plate(2)
    detail = (frequency > DETAIL[0]) & (frequency < DETAIL[1])
    print("| Scaler | Aliasing left | Detail kept |\n|---|---|---|")
    for name, result in results.items():
        left = (result - GREY) / AMPLITUDE
        aliasing = np.sqrt(2 * np.mean(left[frequency > ALIASES] ** 2))
        kept = np.sum((left * wave)[detail]) / np.sum(wave[detail] ** 2)
        print(f"| {f'`{name}`' if name in OURS else name} | {aliasing:.1%} | {kept:.0%} |")


def draw(results: dict[str, Picture], path: str) -> None:
    """A strip from the centre to the right edge of each result, pixel for pixel."""
    strip, label = 48, 16
    page = Image.new("L", (WIDTH // 4, (strip + label) * len(SHOWN)), 255)
    for i, name in enumerate(SHOWN):
        part = results[name][HEIGHT // 4 - strip // 2 :, WIDTH // 4 :][:strip]
        page.paste(Image.fromarray(part.astype(np.uint8)), (0, i * (strip + label) + label))
        title = f"cudaresize method={name}" if name in OURS else name
        ImageDraw.Draw(page).text((2, i * (strip + label) + 2), title, fill=0)
    page.save(path, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        reduced = reduce_all(Path(temporary))
    print_table(reduced)
    if len(sys.argv) > 1:
        draw(reduced, sys.argv[1])
