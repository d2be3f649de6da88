"""Times the kernels against NPP and a copy, and pipelines and the CPU path against their peers."""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

import cpu
import gst
import report

PARTS = list(report.SECTIONS)
CLIP = Path(__file__).parents[2] / "media/cockatoo.mp4"


def kernel_bench(build: Path, job: str, *arguments: str) -> list[str]:
    return [str(build / "tests/bench/kernel-bench"), job, *arguments]


def lines_of(command: list[str]) -> list[report.Figures]:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit("The benchmark stopped. It needs a working NVIDIA GPU, and right results.")
    return [json.loads(line) for line in done.stdout.splitlines()]


def time_kernels(build: Path, photograph: str, pattern: str, sizes: list[str]) -> report.Figures:
    checks = lines_of(kernel_bench(build, "check", photograph, pattern, *sizes))
    machine, *kernels = lines_of(kernel_bench(build, "time", photograph, pattern, *sizes))
    distances = {row["name"]: row["distance"] for row in checks}
    return {**machine, "kernels": kernels, "npp_distances": distances}


def measure(parts: list[str], options: argparse.Namespace, photograph: str) -> None:
    figures: report.Figures = {
        "gstreamer": gst.version(),
        "opencv": cpu.VERSION,
        "processor": cpu.processor(),
    }
    pattern = options.only or "."
    if not {*parts} <= {"cpu", "quality"}:
        rows = pattern if {"kernels", "peers"} & {*parts} else "^$"
        sizes = report.SIZES[: 1 if options.quick else None]
        figures |= time_kernels(options.build, photograph, rows, sizes)
    if options.older_build:
        figures["older"] = time_kernels(options.older_build, photograph, pattern, [report.UHD])

    arguments: dict[str, list[object]] = {
        "doubles": [kernel_bench(options.build, "profile", photograph, pattern, report.UHD)],
        "peers": [photograph],
        "jobs": [options.clip],
        "pipelines": [figures],
    }
    # A whole run takes minutes, so each part is saved and shown as it ends.
    for part in parts:
        if part != "kernels":
            figures[part] = importlib.import_module(part).measure(*arguments.get(part, []))
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1) + "\n")
        print(report.SECTIONS[part](figures), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--part", action="append", choices=PARTS, help="time this part alone")
    parser.add_argument("--only", metavar="REGEX", help="time these kernel rows alone")
    parser.add_argument("--quick", action="store_true", help="time kernels on 4K frames alone")
    parser.add_argument(
        "--photograph", type=Path, default=CLIP, help="for rows that need a real picture"
    )
    parser.add_argument("--clip", type=Path, default=CLIP, help="H.264, for the whole jobs")
    parser.add_argument(
        "--older-build", type=Path, metavar="FOLDER", help="a build for compute_75, to time too"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()

    found, picture = cv2.VideoCapture(str(options.photograph)).read()
    if not found:
        sys.exit(f"Could not read a picture from {options.photograph}.")
    with tempfile.NamedTemporaryFile(suffix=".ppm") as file:
        cv2.imwrite(file.name, picture)
        measure(options.part or (["kernels"] if options.only else PARTS), options, file.name)


if __name__ == "__main__":
    main()
