"""Scores encodes against their source, by VMAF and other metrics."""

import argparse
import contextlib
import importlib.util
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

from .._operation import Operation
from . import _libvmaf_log
from ._comparison import Progress, Result, compare
from ._outputs import METRICS, PLOT_FORMATS, printable, table, write_csv, write_plot
from ._scorer import Settings
from ._video import ScoringError


def _metrics(text: str) -> tuple[str, ...]:
    names = re.split(r"\s*[,+]\s*", text.strip().lower().replace("_", "-"))
    if not METRICS.keys() >= set(names):
        raise argparse.ArgumentTypeError(f"expected some of {', '.join(METRICS)}, not {text!r}")
    return tuple(dict.fromkeys(names))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="the video that was encoded")
    add("encodes", type=Path, metavar="ENCODE", nargs="+", help="an encode of it, of any size")
    add(
        "--metrics",
        type=_metrics,
        default=Settings.metrics,
        metavar="LIST",
        help=f"any of {', '.join(METRICS)}, parted by commas ({','.join(Settings.metrics)})",
    )
    add("--model", metavar="NAME", help=f"VMAF's model, by name or path ({Settings.model})")
    add(
        "--json",
        type=Path,
        metavar="FILE",
        help="write a log as libvmaf's; with several encodes, each gets its name put into FILE's",
    )
    add("--csv", type=Path, metavar="FILE", help="write a row for each frame of each encode")
    add(
        "--plot", type=Path, metavar="FILE", help="draw the scores over time, as .png, .svg or .pdf"
    )
    add(
        "--pairing",
        choices=("auto", "time", "order"),
        default=Settings.pairing,
        help="which frames are compared (auto: by time, unless only the speed differs)",
    )


def run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    """Gives the exit status."""
    model = Settings.model if arguments.model is None else arguments.model
    settings = Settings(arguments.metrics, model, arguments.pairing)
    try:
        logs = _log_paths(arguments.json, arguments.encodes) if arguments.json else []
        _check(arguments, settings, logs)
    except ValueError as error:
        parser.error(printable(error))

    started = time.monotonic()
    try:
        with _progress_bar() as progress:
            results, source_notes = compare(arguments.source, arguments.encodes, settings, progress)
    except ScoringError as error:
        _tell("error", arguments.source, error)
        return 1
    seconds = time.monotonic() - started

    metrics = [METRICS[name] for name in settings.metrics]
    any_scored = not all(result.error for result in results)
    writers: dict[Path, Callable[[], None] | None] = {}
    for path, result in zip(logs, results, strict=False):
        write = partial(_libvmaf_log.write, scores=result.scores, model=model)
        write = partial(write, frames_per_second=len(result.scores) / seconds)
        writers[path] = None if result.error else partial(_write_text, path, write)
    if path := arguments.csv:
        write = partial(write_csv, source=arguments.source, results=results)
        writers[path] = partial(_write_text, path, write)
    if path := arguments.plot:
        writers[path] = partial(write_plot, path, results, metrics) if any_scored else None
    written = [_write(path, writer) for path, writer in writers.items()]

    if any_scored:
        _print(table(results, metrics))
    _tell_all(arguments.source, source_notes, results)
    return 0 if all(written) and not any(result.error for result in results) else 1


def _log_paths(path: Path, encodes: Sequence[Path]) -> list[Path]:
    """vmaf.json gives vmaf.720p.json for 720p.mp4, or vmaf.2.720p.json if names recur."""
    if len(encodes) == 1 or not path.name or os.path.isdir(path):
        return [path] * len(encodes)
    names = [encode.stem for encode in encodes]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{number}.{name}" for number, name in enumerate(names, 1)]
    return [path.with_name(f"{path.stem}.{name}{path.suffix}") for name in names]


def _check(arguments: argparse.Namespace, settings: Settings, logs: list[Path]) -> None:
    """Finds what it can before the long work."""
    if arguments.model is not None and "vmaf" not in settings.metrics:
        raise ValueError("--model needs vmaf among the --metrics")
    try:
        Operation("qualityindex", metrics=settings.metrics, vmaf_model=settings.model)
    except ValueError as error:
        raise ValueError(str(error).replace('"vmaf_model"', "--model")) from None
    if arguments.plot and arguments.plot.suffix[1:].lower() not in ("", *PLOT_FORMATS):
        raise ValueError(f"--plot expected a name that ends in one of {', '.join(PLOT_FORMATS)}")
    if arguments.plot and not importlib.util.find_spec("matplotlib"):
        raise ValueError("--plot needs Matplotlib: pip install matplotlib")

    taken = [arguments.source, *arguments.encodes, Path(settings.model)]
    for path in [*logs, *filter(None, [arguments.csv, arguments.plot])]:
        try:
            _check_output(path, taken)
        except OSError as error:
            raise ValueError(f"cannot write {path}: {error.strerror}") from None
        taken.append(path)


def _check_output(path: Path, taken: list[Path]) -> None:
    """Leaves the file as it is, or absent."""
    real = os.path.realpath(path)
    for other in taken:
        both_exist = os.path.exists(path) and os.path.exists(other)
        if real == os.path.realpath(other) or (both_exist and path.samefile(other)):
            raise ValueError(f"cannot write {path}: it is also an input or another output")
    if not path.exists():
        Path(real).touch(exist_ok=False)
        os.unlink(real)
    elif not path.is_fifo():  # whose reader would take the close for the end
        path.open("ab").close()


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress]:
    try:
        from tqdm import tqdm
    except ImportError:
        if sys.stderr.isatty():
            print("Scoring. To see the progress: pip install tqdm", file=sys.stderr)
        yield lambda done, total: None
        return

    with tqdm(unit=" frames", leave=False, dynamic_ncols=True, disable=None) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total and max(total, done)
            bar.update(done - bar.n)

        yield show


def _write_text(path: Path, write: Callable[[TextIO], None]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write(file)


def _write(path: Path, writer: Callable[[], None] | None) -> bool:
    """Leaves no half of a file. With nothing to write, it leaves no earlier run's file either."""
    is_whole = False
    try:
        if writer:
            writer()
            is_whole = True
    except OSError as error:
        _tell("error", path, error.strerror or error)
    finally:
        if not is_whole and path.is_file() and not path.is_symlink():
            with contextlib.suppress(OSError):
                path.unlink()
    return is_whole


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # Python would flush again at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _tell_all(source: Path, source_notes: list[str], results: list[Result]) -> None:
    for note in source_notes:
        _tell("warning", source, note)
    for result in results:
        for note in result.notes:
            _tell("warning", result.path, note)
        if result.error:
            _tell("error", result.path, result.error)


def _tell(kind: str, path: Path, text: object) -> None:
    print(printable(f"{kind}: {path}: {text}"), file=sys.stderr)
