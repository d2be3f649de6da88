"""Whole launch lines on a real clip."""

import cv2
import numpy as np

from frames import play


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
    luma = first_frames(clip, "cudavisiondownload")[0].channels[0]
    assert (view.width, view.height) == (600, 800)
    assert [view.channels[0][y, x] for y, x in ((0, 0), (0, -1), (-1, -1), (-1, 0))] == [
        luma[150, 300],
        luma[200, 700],
        luma[500, 767],
        luma[320, 0],
    ]


def test_privacy_blur(clip):
    [private] = first_frames(clip, "cudagaussian sigma=25 roi=300,100,200,200")
    [source] = first_frames(clip, "cudavisiondownload")
    inside = np.zeros((source.height, source.width), bool)
    inside[100:300, 300:500] = True
    assert (private.channels[0] == source.channels[0])[~inside].all()
    assert np.abs(np.diff(private.channels[0][100:300, 300:500])).max() <= 3
