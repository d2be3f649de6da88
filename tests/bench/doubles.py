"""Counts, with Nsight Compute, the share of each row's instructions that work on doubles."""

import csv
import json
import shutil
import subprocess
import tempfile

ALL, DOUBLES = "smsp__inst_executed.sum", "smsp__inst_executed_pipe_fp64.sum"


def measure(profile: list[str]) -> dict[str, float]:
    """`profile` is the command that runs one frame of each row, and then end_of_row()."""
    if not shutil.which("ncu"):
        return {}
    with tempfile.NamedTemporaryFile("r") as log:
        ncu = ["ncu", "--profile-from-start=off", "--clock-control=none", "--cache-control=none"]
        ncu += [f"--metrics={ALL},{DOUBLES}", "--csv", "--page=raw", f"--log-file={log.name}"]
        printed = subprocess.run(ncu + profile, stdout=subprocess.PIPE, text=True, check=True)
        _units, *launches = csv.DictReader(line for line in log if line.startswith('"'))

    remaining, shares = iter(launches), {}
    for row in map(json.loads, printed.stdout.splitlines()):
        counts = dict.fromkeys([ALL, DOUBLES], 0.0)
        while "end_of_row" not in (launch := next(remaining))["Kernel Name"]:
            for metric in counts:
                counts[metric] += float(launch[metric].replace(",", ""))
        shares[row["name"]] = counts[DOUBLES] / counts[ALL]
    return shares
