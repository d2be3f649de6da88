"""Runs Python code in a process of its own, where a hang fails by a timeout."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from backends import GPU_DEMANDED


def needs(module):
    """Skips the test without that module, except where the GPU tests must all run."""
    if not GPU_DEMANDED and not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def load(module):
    needs(module)
    return importlib.import_module(module)


def run_program(*parts):
    """Fails unless the program, and so each of its assertions, succeeds."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    with tempfile.NamedTemporaryFile("w", suffix=".py") as program:
        program.write("\n".join(map(textwrap.dedent, parts)))
        program.flush()
        result = subprocess.run(
            [sys.executable, program.name],
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert result.returncode == 0, result.stderr
