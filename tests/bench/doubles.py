"""Counts, with Nsight Compute, the share of each row's instructions that work on doubles."""

import csv
import itertools
import json
import shutil
import subprocess
import tempfile

ALL, DOUBLES = "smsp__inst_executed.sum", "smsp__inst_executed_pipe_fp64.sum"


def measure(profile: list[str]) -> dict[str, float]:
    """`profile` is the command that runs one frame of each row, and counts its launches."""
    if not shutil.which("ncu"):
        return {}
    with tempfile.NamedTemporaryFile("r") as log:
        ncu = ["ncu", "--profile-from-start=off", "--clock-control=none", "--cache-control=none"]
        ncu += [f"--metrics={ALL},{DOUBLES}", "--csv", "--page=raw", f"--log-file={log.name}"]
        printed = subprocess.run(ncu + profile, stdout=subprocess.PIPE, text=True, check=True)
        _units, *launches = csv.DictReader(line for line in log if line.startswith('"'))

    rows = [json.loads(line) for line in printed.stdout.splitlines()]
    if sum(row["launches"] for row in rows) != len(launches):
        raise RuntimeError("Nsight Compute saw other launches than the benchmark made")
    remaining, shares = iter(launches), {}
    for row in rows:
        own = list(itertools.islice(remaining, row["launches"]))
        doubles, everything = (
            sum(float(launch[metric].replace(",", "")) for launch in own)
            for metric in (DOUBLES, ALL)
        )
        shares[row["name"]] = doubles / everything
    return shares
