"""Runs the C examples that the build has made, and looks into the library."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import cudavision
from backends import backend, gpu_problem  # noqa: F401

BUILD = Path(cudavision.__file__).parents[2]
FRAMES = 6


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def example(name, *arguments):
    result = run(BUILD / "examples" / name, *arguments)
    assert result.returncode == 0, result.stderr
    return [line.split() for line in result.stdout.splitlines()]


def encode(path, quality=100):
    pipeline = cudavision.Pipeline(
        f"videotestsrc pattern=checkers-8 num-buffers={FRAMES} horizontal-speed=3 ! "
        f"video/x-raw,format=I420,width=160,height=128 ! jpegenc quality={quality} ! "
        "matroskamux ! filesink name=file"
    )
    pipeline.set("file", location=path)
    with pipeline:
        pipeline.wait()
    return path


def decode(path, chain="cudavisiondownload"):
    pipeline = cudavision.Pipeline(f"filesrc name=file ! decodebin ! {chain}")
    pipeline.set("file", location=path)
    with pipeline:
        return np.array([np.from_dlpack(f.planes[0], device="cpu") for f in pipeline], float)


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "a video ! of.mkv")


def test_changing_properties(video):
    rows = example("change_properties", video)
    assert [float(row[1]) for row in rows] == [n / 2 for n in range(FRAMES)]
    stddevs = [float(row[3]) for row in rows]
    assert stddevs[0] == pytest.approx(decode(video)[0].std(), abs=1e-3)
    assert (np.diff(stddevs) < -0.1).all()


def test_reading_scores(video, tmp_path):
    worse = encode(tmp_path / "worse.mkv", quality=10)
    *rows, mean = example("read_scores", video, worse)
    psnr = 10 * np.log10(255**2 / ((decode(video) - decode(worse)) ** 2).mean(axis=(1, 2)))
    assert [float(row[3]) for row in rows] == pytest.approx(psnr, abs=1e-3)
    assert float(mean[2]) == pytest.approx(psnr.mean(), abs=1e-3)


def test_blurring_regions(video, tmp_path):
    example("blur_regions", video, tmp_path / "out.mkv")
    for n, (before, after) in enumerate(
        zip(decode(video), decode(tmp_path / "out.mkv"), strict=True)
    ):
        box = np.zeros(before.shape, bool)
        box[32:96, 8 * n : 8 * n + 64] = True
        assert after[box].std() < before[box].std() / 10
        assert np.abs(after - before)[~box].mean() < 2


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_own_kernel(video):
    bright = (decode(video, "cudacvtcolor format=GRAY8") >= 128).sum(axis=(1, 2))
    assert bright.all()
    assert [int(row[0]) for row in example("own_kernel", video)] == list(bright)


def test_a_missing_file_is_named_as_the_cause(tmp_path):
    result = run(BUILD / "examples/change_properties", tmp_path / "none.mp4")
    assert result.returncode == 1
    assert "not found" in result.stderr


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_the_library_has_no_kernel_no_type_and_no_need_of_the_toolkit():
    library = BUILD / "library/libgstcudavision-1.0.so.0"
    contents = run("readelf", "--wide", "--sections", "--dynamic", "--dyn-syms", library).stdout
    assert "gst_cuda_vision_frame_map" in contents
    for unwanted in ".nv_fatbin", "_register_static", "[libcud", "[libpango", "[libcairo", " cuv_":
        assert unwanted not in contents
