"""Whole launch lines on a real clip."""

import cv2
import numpy as np

from frames import MEDIA, Frame, play, run
from reports import read_rows

RAW = "cudavisiondownload"


def first_frames(clip, chain):
    return play(f"{clip} ! imagefreeze num-buffers=1 ! {chain} ! {{sink}}")


def test_main_line_matches_opencv(clip):
    chain = "cudagaussian sigma=3 ! cudamorph operation=close ! cudawarp angle=5"
    results = first_frames(
        clip, f"cudaupload ! cudacvtcolor format=RGBA ! {chain} ! cudadownload ! videoconvert"
    )
    inputs = first_frames(clip, "cudacvtcolor format=RGB")
    assert len(results) == len(inputs) > 0
    for frame, result in zip(inputs, results, strict=True):
        picture = cv2.GaussianBlur(np.dstack(frame.channels).astype(np.float32), (19, 19), 3)
        picture = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((3, 3)))
        turn = cv2.getRotationMatrix2D(((frame.width - 1) / 2, (frame.height - 1) / 2), 5, 1)
        picture = cv2.warpAffine(picture, turn, (frame.width, frame.height))
        error = np.abs(np.dstack(result.channels[:3]) - picture)
        # OpenCV 4 rounds positions to 1/32 pixel, which shows where the picture meets the border.
        assert np.quantile(error, 0.995) < 1.5
        assert error.max() < 8


def test_birds_eye_view(clip):
    points = "300,150;700,200;767,500;0,320"
    view = first_frames(clip, f'cudawarp src-points="{points}" width=600 height=800')[0]
    luma = first_frames(clip, RAW)[0].channels[0]
    assert (view.width, view.height) == (600, 800)
    assert [view.channels[0][y, x] for y, x in ((0, 0), (0, -1), (-1, -1), (-1, 0))] == [
        luma[150, 300],
        luma[200, 700],
        luma[500, 767],
        luma[320, 0],
    ]


def test_privacy_blur(clip):
    [private] = first_frames(clip, "cudagaussian sigma=25 roi=300,100,200,200")
    [source] = first_frames(clip, RAW)
    inside = np.zeros((source.height, source.width), bool)
    inside[100:300, 300:500] = True
    assert (private.channels[0] == source.channels[0])[~inside].all()
    assert np.abs(np.diff(private.channels[0][100:300, 300:500])).max() <= 3


def test_undistorted_and_graded_camera(tmp_path):
    cube = tmp_path / "look.cube"
    corners = [f"{1 - r} {1 - g} {1 - b}" for b in (0, 1) for g in (0, 1) for r in (0, 1)]
    cube.write_text("\n".join(["LUT_3D_SIZE 2", *corners]))
    camera = "videotestsrc is-live=true num-buffers=2 pattern=white"
    camera += " ! video/x-raw,format=YUY2,width=640,height=480"
    chain = (
        f'cudaremap calibration-location="{MEDIA}/left_intrinsics.yml" ! cudalut location={cube}'
    )
    frames = play(f"{camera} ! {chain} ! videoconvert ! {{sink}}")
    assert [frame.channels[0][240, 320] for frame in frames] == [16, 16]


def test_motion_log(clip, tmp_path):
    chain = "cudaarith operation=absdiff operand-source=previous ! cudacompare value=25"
    chain += " ! cudamorph operation=open"
    play(f"{clip} ! {chain} ! cudastats location={tmp_path}/motion.csv ! fakesink")
    lumas = [frame.channels[0].astype(np.uint8) for frame in play(f"{clip} ! {RAW} ! {{sink}}")]
    moved = [
        cv2.morphologyEx(np.uint8(cv2.absdiff(a, b) > 25), cv2.MORPH_OPEN, np.ones((3, 3))).sum()
        for a, b in zip(lumas, lumas[:1] + lumas, strict=False)
    ]
    assert [row["nonzero"] for row in read_rows(tmp_path / "motion.csv")] == moved
    assert min(moved[1:]) > 0


def test_long_exposure(clip, tmp_path):
    picture = tmp_path / "long-exposure.png"
    play(f"{clip} ! cudaaccumulate emit=last ! cudacvtcolor ! pngenc ! filesink location={picture}")
    frames = play(f"{clip} ! {RAW} ! {{sink}}")
    means = [np.rint(np.mean([frame.channels[c] for frame in frames], 0)) for c in range(3)]
    expected = run("cudacvtcolor format=BGR", Frame(frames[0].format, means, frames[0].fields))
    assert (cv2.imread(str(picture)) == np.dstack(expected.channels[::-1])).all()


def test_tensor_for_a_network(clip):
    chain = "cudaresize width=640 height=640 add-borders=true ! cudacvtcolor format=RGB"
    [tensor] = first_frames(clip, f"{chain} ! cudaconvertto depth=f32 layout=planar scales=1/255")
    [frame] = first_frames(clip, "cudacvtcolor format=RGB")
    values = np.dstack(tensor.channels)
    assert (tensor.format, values.shape) == ("f32x3p", (640, 640, 3))
    assert values[:78].max() == values[562:].max() == 0
    assert (
        np.abs(values[80:560] * 255 - cv2.resize(np.dstack(frame.channels), (640, 480))).mean() < 1
    )
