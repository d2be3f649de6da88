"""Makes the picture under each launch line of the manual, by playing that line."""

import csv
import os
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from launch_lines import LINES, ROOT
from stand_ins import PICTURED_FRAMES, THUMBNAIL, furnish, play

PICTURES = ROOT / "docs/pictures"
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
BANNER = ["street", "cudasobel", "motion", "cudaaccumulate"]
BANNER_TILE = 240, 180
STILLS = ["parts", "page"]
DPI = 96

# A measure leaves the picture alone, so its report is drawn: these columns, or else its last.
COLUMNS = {"cudastats": ["mean-r", "mean-g", "mean-b"], "cudaqualityindex": ["ssim", "uqi"]}
COLOURS = {"r": "tab:red", "g": "tab:green", "b": "tab:blue"}


def chart(report: Path, picture: Path) -> None:
    with report.open(newline="") as file:
        rows = list(csv.DictReader(file))
    figure = Figure((THUMBNAIL[0] / DPI, THUMBNAIL[1] / DPI), DPI, layout="constrained")
    axes = figure.subplots()
    if picture.stem == "cudahistogram":
        for channel, colour in COLOURS.items():
            bins = [int(n) for name, n in rows[-1].items() if f"histogram-{channel}-" in name]
            axes.plot(bins, color=colour, label=f"histogram-{channel}")
        axes.set(xlabel="Bin", ylabel="Pixels")
    else:
        for column in COLUMNS.get(picture.stem, list(rows[0])[-1:]):
            values = [float(row[column]) for row in rows]
            axes.plot(values, color=COLOURS.get(column.removeprefix("mean-")), label=column)
        axes.set(xlabel="Frame")
    axes.legend()
    figure.savefig(picture, metadata={"Software": None})


def main() -> None:
    shown = {}
    with tempfile.TemporaryDirectory() as folder:
        furnish(Path(folder), PICTURED_FRAMES)
        os.chdir(folder)
        for name in STILLS:
            drawn: Any = cv2.imread(f"{name}.png")
            still = cv2.resize(drawn, THUMBNAIL, interpolation=cv2.INTER_AREA)
            cv2.imwrite(str(PICTURES / f"{name}.jpg"), still, JPEG)
        for line in LINES:
            if not line.picture:
                continue
            print(line.picture.relative_to(ROOT))
            result = play(line.words)
            if result.picture is None:
                chart([part.report for part in result.filters if part.report][-1], line.picture)
            else:
                shown[line.picture.stem] = result.picture
                cv2.imwrite(str(line.picture), result.picture, JPEG)
    tiles = [cv2.resize(shown[name], BANNER_TILE, interpolation=cv2.INTER_AREA) for name in BANNER]
    cv2.imwrite(str(PICTURES / "banner.jpg"), np.hstack(tiles), JPEG)


if __name__ == "__main__":
    main()
