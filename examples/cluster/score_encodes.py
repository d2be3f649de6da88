"""Scores a list of encodes against their sources on Ray, with a task for each pair."""

import argparse
import hashlib
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

import ray
from tqdm import tqdm

from cudavision import scoring
from pairs import Pair, read_pairs
from results import COLUMNS, Scores, write_plot, write_table


def compare(source: Path, encode: Path, *metrics: str) -> scoring.Result:
    settings = scoring.Settings(metrics, pairing="order", limits_psnr=False)
    try:
        [result], _ = scoring.compare(source, [encode], settings)
    except scoring.ScoringError as error:
        raise ValueError(f"the source: {error}") from error
    return result


def score(source: Path, encode: Path) -> Scores:
    """The task. Frames that are too small for VMAF still get the other scores."""
    result = compare(source, encode, "psnr", "ssim", "vmaf")
    if result.error and result.error.startswith("the scales of vmaf"):
        result = compare(source, encode, "psnr", "ssim")
    if result.error:
        raise ValueError(result.error)
    if result.frames != result.source_frames:
        shorter = "encode" if result.frames < result.source_frames else "source"
        raise ValueError(f"the {shorter} ends first, after {len(result.scores)} frames")
    for note in result.notes:
        print(f"{encode}: {note}", file=sys.stderr)
    return {column: [row.get(column, math.nan) for row in result.scores] for column in COLUMNS}


def fingerprint(files: list[Path]) -> str:
    """Changes when either file or the columns do, so that a rerun scores it again."""
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(json.dumps([facts, COLUMNS]).encode()).hexdigest()


def run_tasks(
    jobs: dict[Pair, list[Path]], per_gpu: int, retries: int
) -> Iterator[tuple[Pair, Scores | Exception]]:
    """Yields each result as it comes."""
    ray.init()
    share = 1 / per_gpu if "GPU" in ray.cluster_resources() else 0
    task = ray.remote(score).options(num_gpus=share, max_retries=retries, retry_exceptions=True)
    pending = {task.remote(*files): pair for pair, files in jobs.items()}
    while pending:
        [done], _ = ray.wait(list(pending))
        pair = pending.pop(done)
        try:
            yield pair, ray.get(done)
        except ray.exceptions.RayError as error:
            yield pair, getattr(error, "cause", error)


def parse_arguments() -> tuple[argparse.Namespace, list[Pair]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help='a CSV file with columns "source" and "encode"')
    parser.add_argument("output", type=Path, help="the folder for scores.csv and scores.png")
    parser.add_argument("--per-gpu", type=int, default=4, help="tasks that share a GPU (4)")
    parser.add_argument("--retries", type=int, default=2, help="further tries for a pair (2)")
    arguments = parser.parse_args()
    if not 1 <= arguments.per_gpu <= 100 or arguments.retries < 0:
        parser.error("expected --per-gpu from 1 to 100, and --retries of 0 or more")
    if arguments.pairs.resolve() == (arguments.output / "scores.csv").resolve():
        parser.error("the scores would overwrite the list of pairs")
    try:
        pairs = read_pairs(arguments.pairs)
        (arguments.output / "done").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    except ValueError as error:
        parser.error(f"{arguments.pairs}: {error}")
    return arguments, pairs


def main() -> int:
    arguments, pairs = parse_arguments()
    scores: dict[Pair, Scores] = {}
    failures: dict[Pair, str] = {}
    jobs, records = {}, {}
    for pair in pairs:
        files = [arguments.pairs.absolute().parent / name for name in pair]
        try:
            records[pair] = arguments.output / "done" / f"{fingerprint(files)}.json"
        except OSError as error:
            failures[pair] = f"{error.strerror}: {error.filename}"
            continue
        if records[pair].exists():
            scores[pair] = json.loads(records[pair].read_text())
        else:
            jobs[pair] = files

    results = run_tasks(jobs, arguments.per_gpu, arguments.retries) if jobs else ()
    for pair, result in tqdm(
        results, total=len(pairs), initial=len(pairs) - len(jobs), unit="pair"
    ):
        if isinstance(result, Exception):
            failures[pair] = " ".join(str(result).split())
        else:
            scores[pair] = result
            # A run that is killed leaves no half of a record.
            unfinished = records[pair].with_suffix(".part")
            unfinished.write_text(json.dumps(result))
            unfinished.replace(records[pair])

    write_table(arguments.output / "scores.csv", pairs, scores, failures)
    write_plot(arguments.output / "scores.png", scores)
    for pair, reason in failures.items():
        print(f"{pair.encode} against {pair.source}: {reason}", file=sys.stderr)
    print(f"{len(scores)} of {len(pairs)} pairs are scored in {arguments.output}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
