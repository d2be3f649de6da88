"""The table, the CSV file and the plot."""

import csv
import itertools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from ._comparison import Result
from ._scores import Scores

PLOT_FORMATS = "png", "svg", "pdf", "jpg", "jpeg", "webp"

_MOST_SPANS_IN_PLOT = 1000
_COLOURS_IN_PLOT = 10


class Metric(NamedTuple):
    title: str
    field: str
    decimals: int
    lower_is_worse: bool = True


METRICS = {
    "vmaf": Metric("VMAF", "vmaf", 2),
    "psnr": Metric("PSNR", "psnr", 2),
    "ssim": Metric("SSIM", "ssim", 4),
    "ms-ssim": Metric("MS-SSIM", "ms-ssim", 4),
    "cambi": Metric("CAMBI", "cambi", 2, lower_is_worse=False),
    "uqi": Metric("UQI", "uqi", 4),
    "q": Metric("Q", "q", 4),
    "norm": Metric("L2 norm", "norm-l2", 0, lower_is_worse=False),
}


def printable(text: object) -> str:
    """A file's name may hold control characters, and bytes that are no text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def as_csv_text(text: str) -> str:
    """Quoted or not, a spreadsheet takes what starts with no letter for a formula or a number."""
    return text if text[:1].isalpha() else f"'{text}"


def _cells(result: Result, metrics: Sequence[Metric]) -> dict[str, str]:
    """Each metric has its mean. The first also shows how bad the worst frames are."""
    scores, first = result.scores, metrics[0]
    tail = (5, 1) if first.lower_is_worse else (95, 99)
    times = zip(scores.column(first.field), scores.column("seconds"), strict=True)
    worst, seconds = (min if first.lower_is_worse else max)(times)
    spread = {
        first.title: scores.mean(first.field),
        "Harmonic": scores.harmonic_mean(first.field),
        **{f"{share}%": result.summary[f"{first.field}-p{share}"] for share in tail},
        "Worst": worst,
    }
    return {
        "Size": "{}x{}".format(*result.size),
        "kbit/s": f"{result.bits_per_second / 1000:.0f}",
        "Frames": str(len(scores)),
        **{title: f"{score:.{first.decimals}f}" for title, score in spread.items()},
        "At": f"{seconds:.2f} s",
        **{one.title: f"{scores.mean(one.field):.{one.decimals}f}" for one in metrics[1:]},
    }


def table(results: Sequence[Result], metrics: Sequence[Metric]) -> str:
    """At least one result has scores."""
    rows = [{} if result.error else _cells(result, metrics) for result in results]
    titles = next(row for row in rows if row)
    lines = [["Encode", *titles]]
    for result, row in zip(results, rows, strict=True):
        name = printable(result.path) + (" *" if result.notes else "")
        lines.append([name, *(row.values() or ["failed"])])
    widths = [max(map(len, column)) for column in itertools.zip_longest(*lines, fillvalue="")]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in lines
    )


def write_csv(file: TextIO, source: Path, results: Sequence[Result]) -> None:
    fields = max((result.scores.fields for result in results), key=len)
    rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    rows.writerow(["source", "encode", "frame", *fields, "error"])
    for result in results:
        names = as_csv_text(str(source)), as_csv_text(str(result.path))
        if result.error:
            rows.writerow([*names, "", *[""] * len(fields), as_csv_text(result.error)])
        rows.writerows([*names, n, *row.values(), ""] for n, row in enumerate(result.scores))


def _outline(scores: Scores, field: str) -> Iterator[tuple[float, float]]:
    """Times and scores. Of a long video, the best and the worst in each short span."""
    points = zip(scores.column("seconds"), scores.column(field), strict=True)
    while span := list(itertools.islice(points, -(-len(scores) // _MOST_SPANS_IN_PLOT))):
        yield from sorted({pick(span, key=lambda point: point[1]) for pick in (min, max)})


def write_plot(path: Path, results: Sequence[Result], metrics: Sequence[Metric]) -> None:
    from matplotlib.figure import Figure

    scored = [result for result in results if not result.error]
    figure = Figure((9, 1 + 1.8 * len(metrics) + 0.1 * len(scored)), layout="constrained")
    panels = figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
    for axes, metric in zip(panels, metrics, strict=True):
        for place, result in enumerate(scored):
            style = ("-", "--", ":", "-.")[place // _COLOURS_IN_PLOT % 4]
            points = zip(*_outline(result.scores, metric.field), strict=True)
            axes.plot(*points, style if len(result.scores) > 1 else "o", linewidth=1)
        axes.set(ylabel=metric.title)
        axes.grid(alpha=0.3)
    panels[-1].set(xlabel="Seconds")
    names = [printable(result.path) for result in scored]
    # Matplotlib leaves out a label that starts with _, so the names are put in afterwards.
    legend = panels[0].legend(
        ["encode"] * len(names), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, format=path.suffix[1:].lower() or "png")
