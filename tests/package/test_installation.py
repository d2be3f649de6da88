"""Each way to install gives a plugin that runs the main line, with no checkout and no toolkit.

All goes into private folders. With CUV_TEST_PIP_GIT set, pip also builds the last commit from
scratch, which takes minutes and needs PyPI.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from backends import backend, gpu_problem  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["GST_PLUGIN_PATH"].split(":")[0]).parent

MAIN_LINE = """filesrc location=in.mp4 ! decodebin ! imagefreeze num-buffers=2 ! cudaupload !
    cudacvtcolor format=RGBA ! cudagaussian sigma=3 ! cudamorph operation=close ! cudawarp angle=5 !
    cudadownload ! videoconvert ! video/x-raw,format=RGB ! filesink location=out.raw"""
MAIN_LINE_BYTES = 2 * 768 * 576 * 3

IN_PYTHON = """import sys, cudavision
assert cudavision.__file__.startswith(sys.prefix)
with cudavision.Pipeline(sys.argv[1]) as pipeline:
    pipeline.wait()"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


def gstreamer(option):
    return run("pkg-config", option, "gstreamer-1.0")


def meson():
    """The one that made the build, as no other version can read it."""
    return re.search(r"(\S+) --internal regenerate", (BUILD / "build.ninja").read_text())[1]


def launch():
    return shutil.which("gst-launch-1.0"), *MAIN_LINE.split()


def plugins_under(root):
    """Where GStreamer would look, if that were the root."""
    return {"GST_PLUGIN_PATH": f"{root}{gstreamer('--variable=pluginsdir')}"}


@pytest.fixture
def main_line(tmp_path):
    """Gives what a command makes of the main line, with no PATH and the given variables."""

    def result(*command, **variables):
        (tmp_path / "out.raw").unlink(missing_ok=True)
        kept = ("LD_LIBRARY_PATH", "GST_CUDAVISION_BACKEND")
        variables |= {name: os.environ[name] for name in kept if name in os.environ}
        run(*command, cwd=tmp_path, env={"HOME": tmp_path, "PATH": "", **variables}, timeout=120)
        return (tmp_path / "out.raw").read_bytes()

    shutil.copy(ROOT / "media/street.mp4", tmp_path / "in.mp4")
    return result


@pytest.fixture
def expected(main_line):
    frames = main_line(*launch(), GST_PLUGIN_PATH=BUILD / "plugin")
    assert len(frames) == MAIN_LINE_BYTES
    assert len(set(frames)) > 200
    return frames


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """tools/package's folder. To save minutes, it links the kernels of the build under test."""
    folder = tmp_path_factory.mktemp("packages")
    objects = [str(path) for path in BUILD.glob("kernels/libkernels.a.p/*.cu.o")]
    (folder / "borrow.ini").write_text(f"[properties]\ncuda_objects = {objects}\n")
    run(ROOT / "tools/package", folder, f"--native-file={folder}/borrow.ini", "-Doptimization=0")
    return folder


@pytest.fixture(scope="session")
def deb(packages):
    [deb] = packages.glob("*.deb")
    return deb


@pytest.fixture(scope="session")
def deb_root(deb, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("dpkg-deb", "--extract", deb, root)
    return root


@pytest.fixture(scope="session", params=["wheel", "git"][: 1 + ("CUV_TEST_PIP_GIT" in os.environ)])
def python(request, tmp_path_factory):
    """That of a new environment, with the package in it."""
    folder = tmp_path_factory.mktemp("python")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    if request.param == "wheel":
        source = ["--no-index", *request.getfixturevalue("packages").glob("*.whl")]
    else:
        source = [f"git+{ROOT.as_uri()}"]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", *source, cwd=folder, env=variables)
    return folder / "bin/python"


def assert_scores(home, *command):
    """With nothing in the environment that leads to the plugin or the package."""
    video = ROOT / "media/cockatoo-hdr10.mp4"
    kept = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    table = run(*command, "score", video, video, "--metrics=psnr", env={"HOME": home, **kept})
    assert "72.00" in table


def test_devenv(main_line, expected, tmp_path):
    devenv = meson(), "devenv", "-C", BUILD, "--workdir", tmp_path
    assert main_line(*devenv, *launch(), PATH=os.defpath) == expected


def test_meson_install(main_line, expected, tmp_path):
    run(meson(), "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "root")
    assert main_line(*launch(), **plugins_under(tmp_path / "root")) == expected
    assert_scores(tmp_path, *tmp_path.glob("root/**/bin/cudavision"))


def test_deb(main_line, expected, deb_root, tmp_path):
    assert main_line(*launch(), **plugins_under(deb_root)) == expected
    assert_scores(tmp_path, deb_root / "usr/bin/cudavision")


def test_python(main_line, expected, python, tmp_path):
    assert main_line(python, "-c", IN_PYTHON, MAIN_LINE) == expected
    assert_scores(tmp_path, python.with_name("cudavision"))


def test_deb_depends_on_what_it_loads(deb, deb_root):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-checkbuilddeps", "-d", depends, os.devnull)
    names = {entry.split()[0] for entry in depends.split(", ")}
    installed = {Path(file).name for file in run("dpkg-query", "--listfiles", *names).split()}
    headers = run("readelf", "--dynamic", *deb_root.rglob("*.so"))
    assert set(re.findall(r"NEEDED.*\[(.*)\]", headers)) <= installed
    assert not re.search("RPATH|RUNPATH", headers)


def test_packages_name_their_gstreamer(packages, deb):
    minor = int(gstreamer("--modversion").split(".")[1])
    [wheel] = packages.glob("*.whl")
    assert f"+gst1.{minor}-" in wheel.name
    assert f"+gst1.{minor}_" in deb.name
    pin = f"libgstreamer1.0-0 (>= 1.{minor}), libgstreamer1.0-0 (<< 1.{minor + 1})"
    assert pin in run("dpkg-deb", "--field", deb, "Depends")


def test_packages_ask_for_code_for_every_major_architecture(packages):
    options = json.loads((packages / "meson-info/intro-buildoptions.json").read_text())
    [codes] = [option["value"] for option in options if option["name"] == "gpu_architectures"]
    if platform.machine() == "aarch64":
        codes.remove("sm_87")
    assert codes[:3] == ["sm_75", "sm_80", "sm_90"]
    assert codes[3:] in (["sm_100", "sm_120", "compute_90"], ["compute_90"])


def test_program_builds_against_the_deb(deb_root, tmp_path):
    [description] = deb_root.rglob("*.pc")
    libraries = description.parents[1]
    query = "pkg-config", "--cflags", "--libs", description
    flags = run(*query, f"--define-variable=prefix={deb_root}/usr").split() + run(*query).split()
    source = """#include <gst/cudavision/cudavision.h>
        int main (void) {
          gst_init (NULL, NULL);
          g_print ("%s", gst_caps_to_string (gst_cuda_vision_caps_new ()));
        }"""
    run("cc", "-xc", "-", "-o", tmp_path / "program", *flags, input=source)
    assert "video/x-mat" in run(tmp_path / "program", env={"LD_LIBRARY_PATH": libraries})
