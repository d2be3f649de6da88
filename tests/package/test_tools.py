"""The parts of the scripts in tools/ that need no build of their own."""

import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from backends import backend, gpu_problem  # noqa: F401
from cudavision import Pipeline

TOOLS = Path(__file__).resolve().parents[2] / "tools"


@pytest.mark.parametrize(("machine", "orin"), [("x86_64", ""), ("aarch64", "sm_87,")])
def test_only_aarch64_packages_have_code_for_jetson_orin(machine, orin):
    script = f"""
        uname() {{ echo {machine}; }}
        nvcc() {{ printf 'sm_%s\\n' 75 80 86 87 89 90; }}
        source <(sed -n '/^architectures()/,/^}}/p' "$0")
        architectures"""
    codes = subprocess.check_output(["bash", "-c", script, TOOLS / "package"], text=True)
    assert codes == f"sm_75,sm_80,{orin}sm_90,compute_90\n"


@pytest.fixture
def demo(tmp_path):
    """A copy of tools/demo that installs and builds nothing, and so uses the build under test."""
    if subprocess.run(["gst-inspect-1.0", "--exists", "x264enc"]).returncode:
        pytest.skip("x264enc is not installed")
    (tmp_path / "environment.sh").write_text(
        f"source '{TOOLS}/environment.sh'\n"
        "need_packages() { :; }; need_nvcc() { :; }; build_project() { :; }\n"
    )
    return shutil.copy(TOOLS / "demo", tmp_path)


def set_rotation(path, angle):
    """Writes the matrix of an MP4 file's track, as a phone does. GStreamer 1.22's muxer cannot."""
    data = bytearray(path.read_bytes())
    cos, sin = (round(65536 * part(np.radians(angle))) for part in (np.cos, np.sin))
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("aspect", "angle", "shape"), [(1, 0, 4 / 3), (2, 0, 8 / 3), (1, 90, 3 / 4), (2, 270, 3 / 8)]
)
def test_the_demo_shows_both_halves_as_a_player_would(demo, tmp_path, aspect, angle, shape):
    stored = np.full((240, 320), 60, np.uint8)
    stored[:120, :160] = 220
    clip = Pipeline(f"""appsrc name=in
        caps=video/x-raw,format=GRAY8,framerate=5/1,pixel-aspect-ratio={aspect}/1 !
        videoconvert ! video/x-raw,format=I420 ! x264enc ! mp4mux ! filesink name=file""")
    clip.set("file", location=tmp_path / "in.mp4")
    with clip:
        for _ in range(3):
            clip.push("in", stored)
    set_rotation(tmp_path / "in.mp4", angle)

    subprocess.run([demo, tmp_path / "in.mp4", tmp_path / "out.mp4"], check=True, timeout=120)
    result = Pipeline("filesrc name=file ! decodebin ! cudaflip video-direction=auto")
    result.set("file", location=tmp_path / "out.mp4")
    with result:
        frames = [np.from_dlpack(frame.planes[0], device="cpu") for frame in result]
    assert len(frames) == 3
    for half in np.hsplit(frames[0], 2):
        height, width = half.shape
        assert width / height == pytest.approx(shape, rel=0.01)
        quarters = half[height // 4 :: height // 2, width // 4 :: width // 2]
        np.testing.assert_array_equal(quarters > 140, np.rot90([[1, 0], [0, 0]], -angle // 90))


@pytest.mark.parametrize("first", ["true", "false"])
@pytest.mark.parametrize("second", ["true", "false"])
def test_a_failure_on_either_side_stops_the_script(first, second):
    script = f"""source "$0"
        first() {{ {first}; echo first; }}
        second() {{ {second}; echo second; }}
        side_by_side first second
        echo after"""
    command = "bash", "-euo", "pipefail", "-c", script, TOOLS / "environment.sh"
    words = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.split()
    assert ("first" in words) == (first == "true")
    assert ("second" in words) == (second == "true")
    assert ("after" in words) == (first == second == "true")
