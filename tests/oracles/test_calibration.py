"""cudaremap with a camera's calibration file."""

import cv2
import numpy as np
import pytest

import gst
from frames import MEDIA, Frame, play, run

REAL = MEDIA / "left_intrinsics.yml"
CAMERA = np.array([[130.5, 0, 82.25], [0, 127, 58.5], [0, 0, 1]])
MODELS = {
    "plumb_bob": [-0.27, 0.09, 0.002, -0.003, -0.01],
    "rational_polynomial": [0.4, -0.1, 0.002, -0.003, 0.01, 0.7, -0.05, 0.02],
    "equidistant": [-0.04, 0.02, -0.01, 0.003],
}


def ros(model="plumb_bob", coefficients=None):
    coefficients = coefficients or MODELS[model]
    return f"""image_width: 160
image_height: 120
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: {CAMERA.ravel().tolist()}
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: {len(coefficients)}
  data: {coefficients}
projection_matrix:
  rows: 3
  cols: 4
  data: [120, 0, 80, 0, 0, 120, 60, 0, 0, 0, 1, 0]
"""


def opencv(**fields):
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in fields.items():
        storage.write(name, np.array(value, ndmin=2) if isinstance(value, list) else value)
    return storage.releaseAndGetString()


def positions(path, width=160, height=120, settings=""):
    """Where each pixel is taken from, as a frame of its own coordinates shows."""
    ramps = Frame("f32x2", np.meshgrid(np.arange(width), np.arange(height)))
    result = run(f"cudaremap calibration-location={path} border=replicate {settings}", ramps)
    return np.dstack(result.channels)


def assert_positions(actual, model, camera=CAMERA, coefficients=None, zoom=1):
    height, width = actual.shape[:2]
    module = cv2.fisheye if model == "equidistant" else cv2
    output = camera * [[zoom, 1, 1], [1, zoom, 1], [1, 1, 1]]
    distortion = np.array(MODELS[model] if coefficients is None else coefficients)
    expected = module.initUndistortRectifyMap(
        camera, distortion, np.eye(3), output, (width, height), cv2.CV_32FC1
    )
    inside = np.clip(np.dstack(expected), 0, [width - 1, height - 1])
    np.testing.assert_allclose(actual, inside, rtol=0, atol=1e-3)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "camera.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def bending(picture):
    """How far the chessboard's corners lie from straight lines, at most."""
    found, corners = cv2.findChessboardCornersSB(picture, (9, 6), flags=cv2.CALIB_CB_ACCURACY)
    assert found
    grid = corners.reshape(6, 9, 2)
    lines = [line - line.mean(0) for line in (*grid, *grid.transpose(1, 0, 2))]
    return max(np.abs(line @ np.linalg.svd(line)[2][1]).max() for line in lines)


def test_chessboard_comes_out_straight():
    picture = cv2.imread(str(MEDIA / "left01.jpg"), cv2.IMREAD_GRAYSCALE)
    storage = cv2.FileStorage(str(REAL), cv2.FILE_STORAGE_READ)
    camera, distortion = (
        storage.getNode(name).mat() for name in ("camera_matrix", "distortion_coefficients")
    )
    assert_positions(positions(REAL, 640, 480), "plumb_bob", camera, distortion)

    [result] = run(f"cudaremap calibration-location={REAL}", Frame("GRAY8", [picture])).channels
    error = np.abs(result - cv2.undistort(picture, camera, distortion))
    # cv2.undistort() rounds positions to 1/32 pixel, which shows at the squares' edges.
    assert error.max() <= 4
    assert error.mean() < 0.2
    assert bending(picture) > 1.5
    assert bending(result.astype(np.uint8)) < 0.5


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("zoom", [1, 0.7])
def test_ros_models(saved, model, zoom):
    assert_positions(positions(saved(ros(model)), settings=f"zoom={zoom}"), model, zoom=zoom)


def test_is_rescaled_to_the_frame(saved):
    scale = np.array([[2, 0, 0.5], [0, 0.5, -0.25], [0, 0, 1]])
    assert_positions(positions(saved(ros()), 320, 60), "plumb_bob", scale @ CAMERA)


def test_skew_alone_changes_nothing(saved):
    text = ros(coefficients=[0] * 5).replace("130.5, 0.0", "130.5, 9")
    assert_positions(positions(saved(text)), "plumb_bob", coefficients=np.zeros(5))


def test_as_opencv_writes_it(saved):
    rational = MODELS["rational_polynomial"] + [0] * 6
    text = opencv(cameraMatrix=CAMERA, distCoeffs=rational)
    assert_positions(positions(saved(text), 90, 70), "rational_polynomial")

    text = opencv(camera_matrix=CAMERA, dist_coeffs=MODELS["equidistant"], fisheye_model=1)
    double = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ CAMERA
    path = saved(text + "cameraResolution: [ 160, 120 ]\n")
    assert_positions(positions(path, 320, 240), "equidistant", double)


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_as_opencv_appends_to_it(saved, fisheye, line_end):
    path = saved(opencv(place="Joe's \\'", camera_matrix=CAMERA, dist_coeffs=MODELS["equidistant"]))
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_APPEND)
    storage.write("fisheye_model", fisheye)
    storage.release()
    assert_positions(
        positions(saved(path.read_text().replace("\n", line_end))),
        "equidistant" if fisheye else "plumb_bob",
        coefficients=MODELS["equidistant"],
    )


CLEAN = "%YAML:1.0\n---\n" + ros()
VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": ros().encode("utf-16"),
    "no dashes": CLEAN.replace("---\n", ""),
    "directive": CLEAN.replace("YAML:", "YAML "),
    "tabs": CLEAN.replace("  ", "\t").replace(": ", ":\t"),
    "comments": "\n# left\n" + CLEAN.replace("\n", "  # note\n\n"),
    "upper case": CLEAN.upper(),
    "no last newline": CLEAN.rstrip(),
    "quotes": CLEAN.replace("plumb_bob", '"plumb_bob"').replace(": 160", ": '160'"),
    "lists": f"camera_matrix: {CAMERA.tolist()}\ndist_coeffs:\n"
    + "".join(f"- {k}\n" for k in MODELS["plumb_bob"]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_as_people_save_it(saved, variant):
    assert_positions(positions(saved(VARIANTS[variant])), "plumb_bob")


BAD_FILES = {
    "empty": ("", "it is empty"),
    "blank": ("\n", "line 1: expected YAML"),
    "xml": ('<?xml version="1.0"?>\n<opencv_storage/>\n', "line 1: expected YAML"),
    "binary": (b"a: 1\nb: \xff\xd8", "line 2: expected YAML: invalid leading UTF-8"),
    "cut short": (ros()[:100], "line 8: expected YAML"),
    "one tab": (ros().replace("  rows", "\trows"), "line 6: expected YAML: .*tabs among spaces"),
    "no camera": (ros().replace("camera_matrix", "M1"), "expected camera_matrix"),
    "no distortion": (ros().replace("_coeff", ""), "expected distortion_coefficients"),
    "no data": (ros().replace("data", "date"), "line 4: expected data in camera_matrix"),
    "twice": (ros() + "cameraMatrix: 1", "line 17: expected one camera_matrix, but line 4"),
    "nan": (ros().replace("130.5", ".nan"), 'line 7: expected a finite number .* not ".nan"'),
    "commas": (ros().replace("-0.27", "-0,27"), "line 9: expected rows times cols numbers"),
    "no focal length": (ros().replace("130.5", "0"), "line 4: .* fx and fy above 0"),
    "transposed": (opencv(camera_matrix=CAMERA.T.copy()), "expected camera_matrix to be fx,"),
    "width": (ros().replace(": 160", ": -160"), "line 1: expected image_width and image_height"),
    "no height": (ros().replace("image_height", "h"), "expected image_width and"),
    "model": (ros().replace("plumb_bob", "omni"), "line 8: expected distortion_model to be"),
    "three": (ros(coefficients=[1, 2, 3]), "line 9: expected 4, 5, 8, 12 or 14 numbers"),
    "many": (ros(coefficients=[0] * 99), "line 12: distortion_coefficients has too many"),
    "prism": (ros(coefficients=[0.1] * 12), "line 9: .*thin prism"),
    "fisheye of 5": (ros("equidistant", [0.1] * 5), "line 9: .*a fisheye has no more"),
    "unnamed 4": (ros("equidistant").replace("distortion_model", "m"), "may be a fisheye's"),
    "base64": ("camera_matrix:\n data: !!binary MWQg", "line 2: .* not base64"),
    "loop": ("camera_matrix: &a [*a]", "line 1: expected a finite number"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files(saved, case):
    content, message = BAD_FILES[case]
    with pytest.raises(
        gst.PipelineError, match=f'"calibration-location": file ".*camera.yaml": .*{message}'
    ):
        positions(saved(content))


def test_takes_no_map_besides(tmp_path):
    np.save(tmp_path / "m.npy", np.zeros((1, 1, 2)))
    with pytest.raises(gst.PipelineError, match="expected exactly one of"):
        positions(REAL, settings=f"map-location={tmp_path}/m.npy")


def test_camera_line():
    source = "videotestsrc num-buffers=2 is-live=true pattern=white ! video/x-raw,format=YUY2"
    results = play(f"{source} ! cudaremap calibration-location={REAL} zoom=0.5 ! {{sink}}")
    assert [(r.channels[0][120, 160], r.channels[0][0, 0]) for r in results] == [(235, 16)] * 2
