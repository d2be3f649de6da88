"""Every launch line in the manual plays to its end, and gives the picture under it."""

import csv
import re
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

import films
import stills
from backends import backend, gpu_problem  # noqa: F401
from launch_lines import LINES
from stand_ins import PICTURED_FRAMES, furnish, play


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    @cache
    def folder(frames):
        path = tmp_path_factory.mktemp("manual")
        furnish(path, frames)
        return path

    return folder


@pytest.mark.parametrize("line", LINES, ids=[line.place for line in LINES])
def test_line(line, inputs, tmp_path, monkeypatch):
    for file in inputs(PICTURED_FRAMES if line.picture else 4).iterdir():
        (tmp_path / file.name).symlink_to(file)
    monkeypatch.chdir(tmp_path)

    result = play(line.words)

    is_interlaced = any(re.search("interlaced.mp4|=interleaved", word) for word in line.words)
    assert result.sinks
    assert all(result.buffers[sink.name, "sink"] for sink in result.sinks)
    for element in result.filters:
        entered = result.buffers[element.name, "sink"]
        expected = 1 if element.properties.get("emit") == "last" else entered
        if element.kind == "cudadeinterlace" and is_interlaced:
            expected *= 2
        assert result.buffers[element.name, "src"] == expected > 0
        if element.report:
            with element.report.open(newline="") as file:
                rows = list(csv.DictReader(file))
            frames = {row["frame"]: max(int(row.get("count", 1)), 1) for row in rows}
            assert (len(frames), len(rows)) == (entered, sum(frames.values()))
    if "in.audio_0" in line.words:
        for sink in result.sinks:
            kept = films.sound(Path(sink.properties["location"]))
            assert kept == films.sound(Path("film.mp4")) != []
    if result.picture is not None:
        assert np.ptp(result.picture, axis=(0, 1)).max() > 8
    if line.picture and result.picture is not None:
        shown = cv2.imread(str(line.picture))
        assert cv2.PSNR(result.picture, shown) > 25, "Run tools/gallery"


def play_recipe(picture, report, inputs, folder):
    """The rows that the line above this picture writes."""
    for file in inputs(PICTURED_FRAMES).iterdir():
        (folder / file.name).symlink_to(file)
    play(next(line for line in LINES if line.picture and line.picture.stem == picture).words)
    with (folder / report).open(newline="") as file:
        return list(csv.DictReader(file))


def test_inspection_tags_the_good_parts_alone(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    good = play_recipe("inspection", "good.csv", inputs, tmp_path)

    centres = {(int(row["match-x"]) + 48, int(row["match-y"]) + 48) for row in good}
    assert centres == set(stills.GOOD_PARTS)
    assert len(Path("parts.csv").read_text().splitlines()) == 1 + len(stills.GOOD_PARTS) + 2


def test_counting_finds_the_walkers(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    rows = play_recipe("counting", "blobs.csv", inputs, tmp_path)

    groups = [row for row in rows if row["frame"] == rows[-1]["frame"]]
    places = sorted((float(row["centroid-x"]), float(row["centroid-y"])) for row in groups)
    assert (rows[0]["count"], rows[0]["area"]) == ("0", "")
    np.testing.assert_allclose(places, [(410, 235), (690, 310)], atol=25)
