"""Times the kernels against NPP and a copy, and whole pipelines against their baselines."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import gst
import pipelines
import report


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument(
        "--only", metavar="REGEX", help="the kernel rows to time, with no pipelines"
    )
    parser.add_argument("--pipelines", action="store_true", help="time the pipelines alone")
    parser.add_argument("--quick", action="store_true", help="time 4K frames alone")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()

    pattern = "^$" if options.pipelines else options.only or "."
    sizes = report.SIZES[:1] if options.quick else report.SIZES
    command = [options.build / "tests/bench/kernel-bench", pattern, *sizes]
    timing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if timing.returncode:
        sys.exit("The benchmark needs a working NVIDIA GPU, and stopped.")

    figures, *kernels = map(json.loads, timing.stdout.splitlines())
    figures["gstreamer"] = gst.version()
    figures["kernels"] = kernels
    figures["pipelines"] = [] if options.only else pipelines.measure(figures["npp_main_line"])
    print(report.render(figures))
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
