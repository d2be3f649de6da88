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
import pipelines
import report

PARTS = list(report.SECTIONS)
PHOTOGRAPH = Path(__file__).parents[2] / "media/cockatoo.mp4"


def time_kernels(build: Path, photograph: Path, pattern: str, sizes: list[str]) -> report.Figures:
    found, picture = cv2.VideoCapture(str(photograph)).read()
    if not found:
        sys.exit(f"Could not read a picture from {photograph}.")
    with tempfile.NamedTemporaryFile(suffix=".ppm") as file:
        cv2.imwrite(file.name, picture)
        command = [str(build / "tests/bench/kernel-bench"), file.name, pattern, *sizes]
        timing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if timing.returncode:
        sys.exit("The benchmark needs a working NVIDIA GPU, and stopped.")
    machine, *kernels = map(json.loads, timing.stdout.splitlines())
    return {**machine, "kernels": kernels}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--part", action="append", choices=PARTS, help="time this part alone")
    parser.add_argument("--only", metavar="REGEX", help="time these kernel rows alone")
    parser.add_argument("--quick", action="store_true", help="time kernels on 4K frames alone")
    parser.add_argument(
        "--photograph", type=Path, default=PHOTOGRAPH, help="for rows that need a real picture"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()

    parts = options.part or (["kernels"] if options.only else PARTS)
    figures: report.Figures = {
        "gstreamer": gst.version(),
        "opencv": cpu.VERSION,
        "processor": cpu.processor(),
    }
    if not {*parts} <= {"cpu", "quality"}:
        pattern = options.only or "." if {"kernels", "peers"} & {*parts} else "^$"
        figures |= time_kernels(
            options.build, options.photograph, pattern, report.SIZES[: 1 if options.quick else None]
        )
    # A whole run takes minutes, so each part is saved and shown as it ends.
    for part in parts:
        if part == "pipelines":
            figures[part] = pipelines.measure(figures)
        elif part != "kernels":
            figures[part] = importlib.import_module(part).measure()
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1) + "\n")
        print(report.SECTIONS[part](figures), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
