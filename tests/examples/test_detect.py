"""The detector's examples, with a function that finds a bright ball in the place of the network."""

import json

import cv2
import numpy as np
import pytest

import anonymise
import cameras
import detector
import gst
from backends import backend, gpu_problem  # noqa: F401
from cudavision import Pipeline, PipelineWarning

FRAMES = 8
BALL = (
    f"videotestsrc pattern=ball num-buffers={FRAMES} ! video/x-raw,format=I420,width=256,height=144"
)


def find_balls(batch):
    boxes = [cv2.boundingRect(np.uint8(item[0] > 1)) for item in np.asarray(batch)]
    return [detector.Found([[x, y, x + w, y + h]], ["person"], [0.9]) for x, y, w, h in boxes]


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setattr(
        detector, "load_network", lambda *_: detector.Network({"person"}, find_balls)
    )
    if not gst.has_element("x264enc"):
        monkeypatch.setattr(
            anonymise,
            "PICTURE",
            anonymise.PICTURE.replace(
                "{encoder} ! h264parse", "videoconvert ! video/x-raw,format=UYVY"
            ),
        )


def film(path, sound=None):
    tone = f"audiotestsrc num-buffers=12 ! {sound} ! queue ! mux." if sound else ""
    pipeline = Pipeline(
        f"{tone} {BALL} ! jpegenc quality=100 ! matroskamux name=mux ! filesink name=file"
    )
    pipeline.set("file", location=path)
    with pipeline:
        pipeline.wait()
    return str(path)


def lumas(path):
    pipeline = Pipeline("filesrc name=file ! decodebin ! cudacvtcolor format=GRAY8")
    pipeline.set("file", location=path)
    with pipeline:
        return np.array([np.asarray(frame) for frame in pipeline], float)


def packets(path):
    line = "parsebin ! audio/x-opus ! appsink name=sink sync=false wait-on-eos=false"
    with gst.Pipeline(f'filesrc location="{path}" ! {line}') as pipeline:
        pipeline.wait()
        return [data for _, data in pipeline.samples("sink")]


@pytest.mark.parametrize("sound", [None, "opusenc"])
def test_every_frame_is_covered_and_the_sound_is_kept(tmp_path, capsys, sound):
    video, output = film(tmp_path / 'a ! "b.mkv', sound), tmp_path / "out.MOV"
    assert anonymise.main([video, str(output), "--block-size=24"]) is None
    said = capsys.readouterr().err
    assert "100%" in said
    assert ("no sound" in said) == (sound is None)

    before, after = lumas(video), lumas(output)
    assert after.shape == before.shape == (FRAMES, 144, 256)
    for original, covered in zip(before, after, strict=True):
        means = original[:, :240].reshape(6, 24, 10, 24).mean(axis=(1, 3))
        ball = original[:, :240] > 200
        assert np.abs(covered[:, :240] - np.kron(means, np.ones((24, 24))))[ball].mean() < 8
    if sound:
        assert packets(output) == packets(film(tmp_path / "same.mkv", sound)) != []


def test_what_cannot_be_done_is_said(tmp_path):
    video, output = film(tmp_path / "in.mkv", "audioconvert ! vorbisenc"), tmp_path / "out"
    (tmp_path / "text.mp4").write_text("no video")
    assert "write an .mkv" in anonymise.main([video, f"{output}.mp4"])
    assert "cannot find ['face']" in anonymise.main([video, f"{output}.mkv", "--cover", "face"])
    assert "determine type" in anonymise.main([str(tmp_path / "text.mp4"), f"{output}.mkv"])
    with pytest.raises(SystemExit):
        anonymise.main([video, video])


def test_cameras_are_counted_though_one_is_missing(tmp_path, capsys):
    videos = [
        film(tmp_path / 'a ! "b.mkv'),
        str(tmp_path / "missing.mkv"),
        film(tmp_path / "c.mkv"),
    ]
    with pytest.warns(PipelineWarning, match="camera2"):
        assert cameras.main([*videos, f"--snapshots={tmp_path}"]) == "could not read camera2"
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    for camera in "camera1", "camera3":
        assert [row["counts"] for row in rows if row["camera"] == camera] == [
            {"person": 1}
        ] * FRAMES
        snapshot = cv2.imread(str(tmp_path / f"{camera}.jpg"))
        assert np.ptp(snapshot, axis=2).max() > 100, "a box in colour is drawn on the grey picture"
