"""The calibration files of other programs, rectification, and lenses whose model turns back."""

import json
import subprocess

import cv2
import numpy as np
import pytest

import gst
from frames import Frame, run
from test_calibration import CAMERA, MODELS, assert_positions, positions, ros

K, D, FISHEYE = CAMERA.ravel().tolist(), MODELS["plumb_bob"], MODELS["equidistant"]
FX, FY, CX, CY = K[0], K[4], K[2], K[5]
HALF = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
TURN = cv2.Rodrigues(np.array([0.02, -0.06, 0.03]))[0].round(4)
PROJECTION = np.array([[120, 0, 77, -14], [0, 121, 62, 0], [0, 0, 1, 0]], float)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "camera"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def storage(extension, flags=0, **fields):
    file = cv2.FileStorage(extension, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY | flags)
    for name, value in fields.items():
        file.write(name, value)
    return file.releaseAndGetString()


def opencv(extension):
    return storage(
        extension,
        time="Mon 8 <Feb>",
        image_Width=160,
        image_Height=120,
        Camera_Matrix=CAMERA,
        Distortion_Coefficients=np.array([D]),
        image_points=np.ones((40, 50)),
    )


def message(roi=(0, 0, 0, 0), turn=None, coefficients=D):
    """What `rostopic echo` prints of a camera_info."""
    return f"""header:
  seq: 7
  frame_id: "left"
height: 120
width: 160
distortion_model: "plumb_bob"
D: {coefficients}
K: {K}
R: {(np.eye(3) if turn is None else turn).ravel().tolist()}
P: {PROJECTION.ravel().tolist()}
binning_x: 0
roi:
  x_offset: {roi[0]}
  y_offset: {roi[1]}
  height: {roi[3]}
  width: {roi[2]}
  do_rectify: False
---
"""


def kalibr(name="cam0", model="radtan", coefficients=D[:4]):
    return f"""{name}:
  camera_model: pinhole
  distortion_coeffs: {coefficients}
  distortion_model: {model}
  intrinsics: {[FX, FY, CX, CY]}
  resolution: [160, 120]
"""


def named(prefix, **values):
    return "".join(f"{prefix}{name}: {value}\n" for name, value in values.items())


def block(name, values):
    return f"{name}:\n" + "".join(f"- {value}\n" for value in values)


XML = opencv(".xml")
PINHOLE = {"fx": FX, "fy": FY, "cx": CX, "cy": CY}
RADIAL = dict(zip(["k1", "k2", "p1", "p2", "k3"], D, strict=True))
SIZE = named("", image_width=160, image_height=120)
PLAIN = f"camera_matrix: {K}\ndist_coeff: {D}\n"
FORMATS = {
    "xml": (XML, D),
    "xml of Windows": ("\ufeff" + XML.replace("\n", "\r\n\r\n").replace("  ", "\t"), D),
    "xml with comments": (XML.replace("<data>", "<data><!-- 1 2 -->"), D),
    "json of OpenCV": (opencv(".json"), D),
    "json": (json.dumps({"mtx": CAMERA.tolist(), "dist": [D], "img_size": [160, 120]}), D),
    "nested json": (
        json.dumps(
            {"image_size": {"width": 160, "height": 120}, "intrinsics": {"K": K, "D": D}},
            separators=(",", ":"),
        ),
        D,
    ),
    "resolution": (PLAIN + "resolution: [160, 120]", D),
    "resolution with keys": (PLAIN + "resolution: {width: 160, height: 120}", D),
    "rostopic": (message() * 3 + message()[:150], D),
    "ros2 topic": ("height: 120\nwidth: 160\n" + block("d", D) + block("k", K) + "---\n", D),
    "no distortion": (message(coefficients=[]), [0] * 5),
    "kalibr": (kalibr(), D[:4]),
    "kalibr fisheye": (kalibr(model="equidistant", coefficients=FISHEYE), FISHEYE),
    "euroc": (
        "%YAML:1.0\n"
        + kalibr(model="radial-tangential")[6:].replace("  ", "").replace("coeffs", "coefficients"),
        D[:4],
    ),
    "orb-slam": (
        named("Camera.", **PINHOLE, **RADIAL, width=160, height=120) + "Viewer.PointSize:2\n",
        D,
    ),
    "vins": (
        f"{SIZE}projection_parameters: {PINHOLE}\ndistortion_parameters: {RADIAL}\n",
        D,
    ),
    "vins fisheye": (
        f"{SIZE}model_type: KANNALA_BRANDT\nprojection_parameters:\n"
        + named("  ", mu=FX, mv=FY, u0=CX, v0=CY)
        + named("  k", **dict(zip("2345", FISHEYE, strict=True))),
        FISHEYE,
    ),
}


@pytest.mark.parametrize("format", FORMATS)
def test_formats_on_frames_of_half_the_size(saved, format):
    text, coefficients = FORMATS[format]
    model = "equidistant" if coefficients == FISHEYE else "plumb_bob"
    actual = positions(saved(text), 80, 60)
    assert_positions(actual, model, HALF @ CAMERA, np.array(coefficients, float))


@pytest.mark.parametrize("other", ["width: 9\nheight: 6", "resolution: 0.05", "K: 1\nD: 2\nR: x"])
def test_keys_that_mean_something_else(saved, other):
    assert_positions(positions(saved(PLAIN + other)), "plumb_bob")


def test_window_of_the_sensor(saved):
    shifted = CAMERA - [[0, 0, 20], [0, 0, 10], [0, 0, 0]]
    assert_positions(positions(saved(message((20, 10, 100, 90))), 100, 90), "plumb_bob", shifted)


REFUSED = {
    "kalibr pair": (kalibr() + kalibr("cam1"), "line 8: it has several cameras"),
    "opencv pair": (storage(".yml", M1=CAMERA, M2=CAMERA), "several cameras"),
    "two topics": (message() + message().replace("130.5", "99"), "line 18: .*several cameras"),
    "omni": (kalibr().replace("pinhole", "omni"), "line 2: omnidirectional"),
    "omnidir": (PLAIN + "xi: 1.2", "line 3: omnidirectional"),
    "fov": (kalibr(model="fov"), 'not "fov"'),
    "uncalibrated": (message().replace(str(K), str([0] * 9)), "not calibrated"),
    "height first": (PLAIN + "image_size: [120, 160]", "line 3: .*height first"),
    "bad window": (message((-1, 0, 9, 9)), "line 13: expected the offsets and size"),
    "unnamed 4": (named("", **PINHOLE, k1=1, k2=1, k3=1, k4=1), "may be a fisheye's"),
    "lone k4": (named("", **PINHOLE, **RADIAL, k4=1), "all of k4 to k6"),
    "fisheye with p1": (named("", **PINHOLE, **RADIAL, model="fisheye"), "k1 to k4 alone"),
    "no cy": (named("", fx=1, fy=1, cx=1), "expected fx, fy, cx and cy"),
    "xml cut short": (XML[:300], "line [0-9]+: expected XML"),
    "xml too deep": ("<opencv_storage>" + "<a>" * 99, "32 nested levels"),
    "xml of others": ("<calibration/>", "not <calibration>"),
    "xml in base64": (storage(".xml", cv2.FILE_STORAGE_BASE64, camera_matrix=CAMERA), "not base64"),
    "npz": (b"PK\3\4\0\0", r"\.npz"),
    "pickle": (b"\x80\4\x95", "a Python pickle"),
    "pickled yaml": ("camera_matrix: !!python/object/apply:numpy.core\n a: 1", "tolist"),
    "colmap": ("1 OPENCV 160 120 130 127 82 58 0 0 0 0\n", "COLMAP"),
    "kitti": ("P0: 7.1e+02 0.0e+00 6.0e+02\n", "KITTI"),
    "ini": ("# oST\n\n[image]\n\nwidth\n160\n", "ROS's ost.txt"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_refused_is_named(saved, case):
    content, words = REFUSED[case]
    with pytest.raises(gst.PipelineError, match=f'file ".*camera": .*{words}'):
        positions(saved(content))


def stereo(model="plumb_bob", turn=TURN):
    start = ros(model).split("projection_matrix")[0]
    return f"{start}rectification_matrix: {turn.tolist()}\nprojection_matrix: {PROJECTION.tolist()}"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("scale", "zoom"), [(np.eye(3), 1), (HALF, 0.9)])
def test_rectify(saved, model, scale, zoom):
    size = int(160 * scale[0, 0]), int(120 * scale[0, 0])
    view = scale @ PROJECTION[:, :3] * [[zoom, 1, 1], [1, zoom, 1], [1, 1, 1]]
    expected = (cv2.fisheye if model == "equidistant" else cv2).initUndistortRectifyMap(
        scale @ CAMERA, np.array(MODELS[model]), TURN, view, size, cv2.CV_32FC1
    )
    actual = positions(saved(stereo(model)), *size, f"rectify=true zoom={zoom}")
    np.testing.assert_allclose(actual, np.dstack(expected).clip(0, np.subtract(size, 1)), atol=1e-3)


def test_rectify_by_a_message(saved):
    expected = positions(saved(stereo()), settings="rectify=true")
    actual = positions(saved(message(turn=TURN)), settings="rectify=true")
    np.testing.assert_array_equal(actual, expected)


def test_nothing_is_seen_behind_the_camera(saved):
    path = saved(stereo(turn=np.diag([-1, 1, -1])))
    assert (positions(path, settings="rectify=true border-value=-7") == -7).all()


@pytest.mark.parametrize("text", [PLAIN, ros(), stereo(turn=np.zeros((3, 3)))])
def test_rectify_needs_r_and_p(saved, text):
    with pytest.raises(gst.PipelineError, match=r'"rectify": file .*rectification_matrix'):
        positions(saved(text), settings="rectify=true")


def test_rectify_needs_a_calibration():
    with pytest.raises(gst.PipelineError, match='"rectify": expected false'):
        run("cudaremap rectify=true", Frame("GRAY8", [[1]]))


def printed(element, width=160, height=120):
    """What gst-launch-1.0 says while three frames pass."""
    line = f"videotestsrc num-buffers=3 ! video/x-raw,width={width},height={height} ! {element}"
    command = ["gst-launch-1.0", *line.split(), "!", "fakesink"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return result.stdout + result.stderr


@pytest.mark.parametrize(
    ("text", "rectify", "count"),
    [(stereo(), False, 1), (stereo(), True, 0), (stereo(turn=np.eye(3)), False, 0)],
    ids=range(3),
)
def test_warns_if_r_is_left_out(saved, text, rectify, count):
    said = printed(f"cudaremap calibration-location={saved(text)} rectify={rectify}")
    assert said.count("set rectify=true") == count


@pytest.mark.parametrize(("size", "count"), [((160, 120), 0), ((80, 60), 1), ((320, 240), 1)])
def test_warns_of_frames_of_another_size(saved, size, count):
    said = printed(f"cudaremap calibration-location={saved(PLAIN)}", *size)
    assert said.count("gives no size") == count


@pytest.mark.parametrize(
    ("model", "coefficients", "fold"),
    [
        ("plumb_bob", [-1 / 3, 0, 0, 0, 0], 1),
        ("plumb_bob", [-5 / 3, 4 / 5, 0, 0, 0], 0.5),  # it grows again from 1 on
        ("rational_polynomial", [0, 0, 0, 0, 0, 1, 0, 0], 1),
        ("rational_polynomial", [0, 0, 0, 0, 0, -1, 0, 0], 1),  # a pole
        ("rational_polynomial", [-4.001, 0, 0, 0, 0, -4, 0, 0], np.inf),  # a zero beside the pole
        ("equidistant", [-2 / 3, 0, 0, 0], np.tan(0.5**0.5)),
    ],
)
def test_border_where_the_model_turns_back(saved, model, coefficients, fold):
    path = saved(
        f"camera_matrix: [50, 0, 31.5, 0, 50, 23.5, 0, 0, 1]\n"
        f"distortion_model: {model}\ndistortion_coefficients: {coefficients}"
    )
    is_border = positions(path, 64, 48, "zoom=0.5 border-value=-7")[..., 0] == -7
    radius = np.hypot(*np.meshgrid(np.arange(64) - 31.5, np.arange(48) - 23.5)) / 25
    clear = np.abs(radius - fold) > 1e-3
    np.testing.assert_array_equal(is_border[clear], (radius > fold)[clear])
