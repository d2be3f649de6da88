"""Files at and past the stated limits. A refusal must come within caps on memory and CPU time."""

import os
import subprocess

import numpy as np
import pytest

from frames import Frame, assert_equal, run

MIB = 2**20
LUT, MAP, CAMERA = "cudalut location", "cudaremap map-location", "cudaremap calibration-location"
LIMITS = {LUT: 512 * MIB, MAP: 1024 * MIB, CAMERA: 4 * MIB}

on_the_cpu = pytest.mark.parametrize("backend", ["cpu"], indirect=True)


def refusal(setting, path):
    """What a process with 256 MiB and 10 s of CPU time says of the file."""
    line = f"videotestsrc num-buffers=1 ! {setting}={path} ! fakesink"
    command = ["prlimit", f"--data={256 * MIB}", "--cpu=10", "gst-launch-1.0", *line.split()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode > 0
    assert f'file "{path}": ' in result.stderr
    return result.stderr


def sparse(path, size):
    path.touch()
    os.truncate(path, size)
    return path


@on_the_cpu
@pytest.mark.parametrize("setting", LIMITS)
def test_what_cannot_be_read(tmp_path, setting):
    os.mkfifo(tmp_path / "pipe")
    for path, message in [
        (tmp_path / "missing", "No such file"),
        (tmp_path, "expected a regular file"),
        (tmp_path / "pipe", "expected a regular file"),
        ("/dev/zero", "expected a regular file"),
        (sparse(tmp_path / "large", LIMITS[setting] + 1), "too large"),
    ]:
        assert message in refusal(setting, path)


@on_the_cpu
@pytest.mark.parametrize("setting", [LUT, MAP])
def test_too_little_memory_is_an_error(tmp_path, setting):
    assert "allocate" in refusal(setting, sparse(tmp_path / "large", LIMITS[setting]))


def laughs():
    levels = (f"l{i}: &l{i} [{f'*l{i - 1},' * 9}]\n" for i in range(1, 99))
    return f"l0: &l0 1\n{''.join(levels)}camera_matrix: *l98"


def promise(shape):
    header = str({"descr": "<f8", "fortran_order": False, "shape": shape})
    return f"\x93NUMPY\1\0{chr(len(header))}\0{header}"


COSTLY = {
    "aliases": (CAMERA, laughs, "expected a finite number"),
    "brackets": (CAMERA, lambda: "a: " + "[" * MIB, "32 nested levels"),
    "dashes": (CAMERA, lambda: "a:\n" + "- " * MIB, "32 nested levels"),
    "anchors": (CAMERA, lambda: "".join(f"- &a{i} 1\n" for i in range(10**5)), "256 anchors"),
    "tags": (CAMERA, lambda: f"%TAG ! {'t' * MIB}\n---\n" + "- !a 1\n" * 10**5, "no %TAG"),
    "nodes": (CAMERA, lambda: "{" + "a," * (2 * MIB - 1) + "}", "1048576 words and signs"),
    "most nodes": (CAMERA, lambda: "{" + "a," * (MIB // 2 - 2) + "}", "expected camera_matrix"),
    "tags of xml": (CAMERA, lambda: "<opencv_storage>" + "<a/>" * (MIB - 9), "524288 tags"),
    "words of xml": (
        CAMERA,
        lambda: f"<opencv_storage><K>{'1 ' * MIB}</K></opencv_storage>",
        "too many",
    ),
    "documents": (
        CAMERA,
        lambda: (
            "K: [1,0,0,0,1,0,0,0,1]\nD: []\n"
            + "---\n{}\n" * 10**5
            + "---\n{K: [2,0,0,0,1,0,0,0,1], D: []}"
        ),
        "several cameras",
    ),
    "promised mesh": (LUT, lambda: "Mesh 7 12\n0 0 0\n", "it ends after 1 of"),
    "promised cube": (LUT, lambda: "LUT_3D_SIZE 256\n0 0 0\n", "it ends after 1 of"),
    "long row": (LUT, lambda: "1 " * 16 * MIB, "at most 65536 numbers"),
    "long column": (LUT, lambda: "1\n" * 16 * MIB, "no more than 65536 rows"),
    "promised map": (MAP, lambda: promise((16384, 16384, 2)), "it is cut short"),
    "overflow": (MAP, lambda: promise((2**32, 2**32, 2)), "sides from 1 to 16384"),
}


@on_the_cpu
@pytest.mark.parametrize("case", COSTLY)
def test_what_would_cost_much(tmp_path, case):
    setting, content, message = COSTLY[case]
    (tmp_path / "file").write_text(content(), "latin-1")
    assert message in refusal(setting, tmp_path / "file")


def test_8k_map_of_float64(tmp_path):
    map = np.lib.format.open_memmap(tmp_path / "m.npy", "w+", "<f8", (4320, 7680, 2))
    map[-1, -1] = 1, 0
    map.flush()
    expected = np.full((4320, 7680), 4, np.uint8)
    expected[-1, -1] = 7
    assert_equal(run(f"{MAP}={tmp_path}/m.npy", Frame("GRAY8", [[4, 7]])), [expected])
