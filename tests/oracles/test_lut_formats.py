"""Cubes in .vlt and .3dl files, and the formats that cudalut only names."""

import cv2
import numpy as np
import pytest

import gst
from frames import assert_close, random_frame, run
from test_calibration_formats import printed
from test_lut import SAVED, cube_text, grade, lattice, text_of, through_lattice

VLT = '# panasonic vlt file version 1.0\n# source vlt file ""\n'


@pytest.fixture
def lut(tmp_path):
    def element(content):
        path = tmp_path / "look"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"cudalut location={path}"

    return element


def codes(size, white):
    return np.rint(lattice(size).clip(0, 1) * white).astype(int)


def inputs(size):
    return text_of([np.minimum(np.arange(size) * 1024 // (size - 1), 1023)])


def rows(points):
    """In a .3dl, blue changes fastest."""
    return text_of(points.transpose(2, 1, 0, 3).reshape(-1, 3))


def assert_grades(element, points):
    frame = random_frame("f32x3")
    assert_close(run(element, frame), grade(frame, lambda rgb: through_lattice(points, rgb)))


@pytest.mark.parametrize(
    ("header", "size", "largest"), [(VLT, 17, 4095), ("", 17, 4095), (VLT.upper(), 5, 900)]
)
def test_vlt(lut, header, size, largest):
    points = codes(size, largest)
    assert_grades(lut(cube_text(points, header)), points / 4095)


def test_cube_that_was_made_of_a_vlt(lut):
    assert_grades(lut(cube_text(lattice(17), VLT)), lattice(17))


@pytest.mark.parametrize(
    ("header", "size", "largest", "white"),
    [
        (inputs(17), 17, 1023, 1023),
        (inputs(17), 17, 3900, 4095),
        (inputs(10), 10, 65535, 65535),
        (inputs(2), 2, 4095, 4095),
        ("3DMESH\nMesh 4 12\n" + inputs(17), 17, 900, 4095),
        ("3DMESH\nMesh 1 8\n" + inputs(3), 3, 255, 255),
        ("Mesh 3 14\n", 9, 16383, 16383),
    ],
    ids=range(7),
)
def test_3dl(lut, header, size, largest, white):
    points = codes(size, largest)
    assert_grades(lut(header + rows(points)), points / white)


POINTS = codes(5, 4095)
FLAME = inputs(5) + rows(POINTS)
LUSTRE = f"3DMESH\nMesh 2 12\n{FLAME}\nLUT8\ngamma 1.0\n"


@pytest.mark.parametrize("way", SAVED)
def test_as_people_save_them(lut, way):
    for text in FLAME, LUSTRE, cube_text(POINTS, VLT):
        assert_grades(lut(SAVED[way](text)), POINTS / 4095)


REFUSED = [
    (inputs(5) + rows(codes(5, 1500)), "reach 1500, which leaves their depth open"),
    (LUSTRE.replace("2 12", "2 10"), "its Mesh line says 10 bits"),
    (LUSTRE.replace("2 12", "9 12"), "line 2: expected one line such as"),
    (LUSTRE.replace("gamma 1.0", "gamma 2.2"), "line 131: expected gamma 1.0"),
    (FLAME.replace("256", "100", 1), "line 1: .*in even steps"),
    (FLAME + "1 2 3\n", "line 127: expected no more than 125 rows"),
    (inputs(5) + "1 2 3\n", "line 2: it ends after 1 of its 125 rows"),
    (inputs(5) + "0 0.5 1\n", "line 2: expected whole numbers"),
    (inputs(257) + "1 2 3\n", "line 1: expected a mesh of 2 to 256"),
    ("3DMESH\n1 2 3\n", "line 2: expected a Mesh line"),
    (cv2.imencode(".png", np.zeros((8, 8, 3), np.uint8))[1].tobytes(), "PNG image.*Hald"),
    ("CSPLUTV100\n3D\n", r"cineSpace \.csp.*ociobakelut"),
    ("SPILUT 1.0\n3 3\n", r"\.spi3d"),
    ("Version 1\nFrom 0 1\nLength 2\nComponents 1\n", r"\.spi1d"),
    ('<?xml version="1.0"?>\n<ProcessList>', r"\.clf"),
]


@pytest.mark.parametrize(("content", "words"), REFUSED, ids=range(len(REFUSED)))
def test_what_is_refused_is_named(lut, content, words):
    with pytest.raises(gst.PipelineError, match=f'file ".*look": .*{words}'):
        run(lut(content), random_frame("RGB"))


@pytest.mark.parametrize(
    ("content", "words", "count"),
    [
        (cube_text(codes(3, 1023)), "whole and reach 1023", 1),
        (cube_text(codes(2, 1)), "whole and reach", 0),
        (cube_text(lattice(2), "LUT_1D_INPUT_RANGE 0 4\n"), "RANGE is not applied", 1),
        (cube_text(lattice(2), "LUT_1D_INPUT_RANGE 0 1\n"), "RANGE is not applied", 0),
    ],
    ids=range(4),
)
def test_warnings(lut, content, words, count):
    assert printed(lut(content)).count(words) == count
