"""Writes the scores of all pairs as one table and one plot."""

import csv
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from cudavision.scoring import as_csv_text
from pairs import Pair

Scores = dict[str, list[float]]
"""For each of COLUMNS, its value in each frame."""

COLUMNS = "seconds", "psnr", "ssim", "vmaf"
HEADER = *Pair._fields, "frame", "seconds", "psnr", "ssim", "error", "vmaf"
NAMED_IN_PLOT = 10


def write_table(
    path: Path, pairs: list[Pair], scores: dict[Pair, Scores], failures: dict[Pair, str]
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, HEADER, quoting=csv.QUOTE_NONNUMERIC)
        table.writeheader()
        for pair in pairs:
            names = {field: as_csv_text(name) for field, name in pair._asdict().items()}
            if pair in failures:
                table.writerow({**names, "error": as_csv_text(failures[pair])})
                continue
            for frame in range(len(scores[pair]["seconds"])):
                values = {column: scores[pair][column][frame] for column in COLUMNS}
                table.writerow({**names, "frame": frame, **values})


def write_plot(path: Path, scores: dict[Pair, Scores]) -> None:
    """The worst encodes get colours and names, and the rest are grey."""
    figure = Figure((10, 8), layout="constrained")
    above, middle, below = figure.subplots(3, sharex=True)
    above.set(ylabel="VMAF")
    middle.set(ylabel="PSNR (dB)")
    below.set(ylabel="SSIM", xlabel="Seconds")
    worst_first = sorted(scores, key=lambda pair: fmean(scores[pair]["ssim"]))
    for rank, pair in enumerate(worst_first):
        colour, layer = (f"C{rank}", 2) if rank < NAMED_IN_PLOT else ("lightgrey", 1)
        for axes, column in ((above, "vmaf"), (middle, "psnr"), (below, "ssim")):
            axes.plot(scores[pair]["seconds"], scores[pair][column], color=colour, zorder=layer)
    names = [pair.encode for pair in worst_first[:NAMED_IN_PLOT]]
    legend = figure.legend(below.lines[: len(names)], names, loc="outside lower center", ncols=2)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.savefig(path)
