"""What the scripts compile kernels for, on a project that has our options and no code."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DEFAULT = ["native", "compute_75", "compute_80"]


@pytest.fixture
def build(tmp_path):
    """Runs build_project, and gives the architectures that the folder then has."""
    shutil.copy(ROOT / "meson_options.txt", tmp_path)
    (tmp_path / "meson.build").write_text("project('empty')\n")

    def architectures(*options, gpu):
        script = f"""source "$0"
            root=$PWD build=$PWD/build
            has_gpu() {{ {"true" if gpu else "false"}; }}
            build_project "$@"
            meson introspect --buildoptions build"""
        command = "bash", "-euo", "pipefail", "-c", script, ROOT / "tools/environment.sh", *options
        found = json.loads(subprocess.check_output(command, cwd=tmp_path))
        return next(option["value"] for option in found if option["name"] == "gpu_architectures")

    return architectures


def test_a_machine_with_a_gpu_gets_the_default(build):
    assert build(gpu=True) == DEFAULT
    assert build(gpu=False) == DEFAULT


def test_one_architecture_serves_until_there_is_a_gpu(build):
    assert build(gpu=False) == ["compute_75"]
    assert build("-Dtests=enabled", gpu=False) == ["compute_75"]
    assert build(gpu=True) == DEFAULT


def test_the_users_choice_stands(build):
    assert build("-Dgpu_architectures=sm_86", gpu=False) == ["sm_86"]
    assert build(gpu=True) == ["sm_86"]
    assert build("-Dgpu_architectures=compute_75", gpu=True) == ["compute_75"]
