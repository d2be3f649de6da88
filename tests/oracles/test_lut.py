import itertools
import subprocess

import cv2
import numpy as np
import pytest

import gst
from colors import coding
from frames import KINDS, Frame, assert_close, assert_equal, limits, random_frame, run
from selections import blobs, masked, mix, weights_of


def text_of(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in np.asarray(rows).tolist())


@pytest.fixture
def lut(tmp_path):
    """The element, with a file of this content."""

    def element(content):
        path = tmp_path / "look.cube"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"cudalut location={path}"

    return element


def random_table(format, columns):
    low, high = limits(format)
    return np.random.default_rng(2).integers(low, high + 1, (high - low + 1, columns))


def look_up(frame, table, count):
    """The first `count` channels change."""
    low, _ = limits(frame.format)
    return [
        table[channel.astype(int) - low, c % table.shape[1]] if c < count else channel
        for c, channel in enumerate(frame.channels)
    ]


@pytest.mark.parametrize(
    ("format", "columns", "changed"),
    [
        ("GRAY8", 1, 1),
        ("RGB", 1, 3),
        ("BGR", 3, 3),
        ("BGRx", 3, 3),
        ("ARGB", 1, 3),
        ("BGRA", 3, 3),
        ("RGBA", 4, 3),
        ("RGBP", 3, 3),
        ("u8x2", 2, 2),
        ("u8x4", 1, 4),
        ("u8x5p", 5, 5),
        ("NV12", 1, 1),
        ("UYVY", 1, 1),
        ("P010_10LE", 1, 1),
        ("I420_10LE", 1, 1),
        ("GRAY16_BE", 1, 1),
        ("RGBA64_LE", 3, 3),
        ("s16x1", 1, 1),
    ],
)
def test_table_file(lut, format, columns, changed):
    frame, table = random_frame(format), random_table(format, columns)
    result = run(lut(text_of(table)), frame)
    assert result.format == format
    assert_equal(result, look_up(frame, table, changed))


@pytest.mark.parametrize("columns", [1, 4])
def test_table_property_is_opencvs_lut(columns):
    frame, table = random_frame("ABGR"), random_table("ABGR", columns)
    pixels = np.dstack(frame.channels).astype(np.uint8)
    expected = cv2.LUT(pixels, table.astype(np.uint8)[None])
    result = run(f'cudalut process-alpha=true table="{table.squeeze().tolist()}"', frame)
    assert_equal(result, list(np.moveaxis(expected, 2, 0)))


def test_every_16_bit_value(lut):
    values = np.arange(65536)
    result = run(
        lut(text_of(65535 - values[:, None])), Frame("GRAY16_LE", [values.reshape(256, 256)])
    )
    assert_equal(result, [65535 - values.reshape(256, 256)])


@pytest.mark.parametrize(
    ("format", "depth", "target"),
    [
        ("GRAY8", "same", "GRAY8"),
        ("NV12", "u16", "GRAY16_LE"),
        ("P010_10LE", "u8", "GRAY8"),
        ("BGRA", "s16", "s16x4"),
        ("BGRx", "s32", "s32x3"),
        ("RGB", "f32", "f32x3"),
    ],
)
def test_entries_round_and_saturate_to_the_depth(lut, format, depth, target):
    frame = random_frame(format)
    table = (random_table(format, 1) - 100.0) ** 3 / 8
    result = run(f"{lut(text_of(table))} depth={depth}", frame)
    expected = look_up(frame, table, 3)[: len(result.channels)]
    assert result.format == target
    assert_equal(result, expected if depth == "f32" else np.rint(expected).clip(*limits(target)))


@pytest.mark.parametrize("format", ["NV12", "RGBx", "s32x1", "f32x2"])
def test_no_table_changes_nothing(format):
    frame = random_frame(format)
    assert_equal(run("cudalut", frame), frame.channels)


def lattice(size, noise=1.0):
    """Indexed by blue, green and red. With noise, no two cells are alike."""
    identity = np.stack(np.mgrid[:size, :size, :size][::-1], -1)
    shake = np.random.default_rng(3).uniform(-noise, noise, identity.shape)
    return ((identity + shake) / (size - 1)).clip(-0.1, 1.1).round(6)


def cube_text(points, header=""):
    return f"{header}LUT_3D_SIZE {len(points)}\n{text_of(points.reshape(-1, 3))}"


def through_lattice(points, rgb, interpolation="tetrahedral", low=0, high=1):
    place = ((rgb - low) / np.subtract(high, low)).clip(0, 1) * (len(points) - 1)
    cell = np.minimum(place.astype(int), len(points) - 2)
    fraction = place - cell

    def corner(offset):
        return points[tuple(np.moveaxis(cell + offset, 2, 0)[::-1])]

    if interpolation == "trilinear":
        return sum(
            np.where(offset, fraction, 1 - fraction).prod(2, keepdims=True) * corner(offset)
            for offset in itertools.product((0, 1), repeat=3)
        )
    result, offset = corner(0), 0
    for axis in np.moveaxis(np.argsort(-fraction), 2, 0):
        before, offset = corner(offset), offset + np.eye(3, dtype=int)[axis]
        result = result + np.take_along_axis(fraction, axis[..., None], 2) * (
            corner(offset) - before
        )
    return result


def through_curves(points, rgb, low=0, high=1):
    inputs = np.linspace(np.broadcast_to(low, 3), high, len(points))
    return np.dstack([np.interp(rgb[..., c], inputs[:, c], points[:, c]) for c in range(3)])


def grade(frame, function):
    """The frame's channels, after `function` of their RGB."""
    if not frame.video:
        white = limits(frame.format)[1]
        graded = function(np.dstack(frame.channels[:3]) / white) * white
        return [*np.moveaxis(graded, 2, 0), *frame.channels[3:]]

    matrix, codes = coding(frame)
    y, x = np.mgrid[: frame.height, : frame.width]
    sites = [(y // frame.span(c)[1], x // frame.span(c)[0]) for c in range(len(codes))]
    signals = np.dstack(
        [(frame.channels[c][sites[c]] - zero) / span for c, (zero, span) in enumerate(codes)]
    )
    rgb = function(signals @ (np.linalg.inv(matrix).T if len(codes) == 3 else np.ones((1, 3))))
    signals = (rgb.clip(0, 1) if frame.is_yuv else rgb) @ matrix.T
    result = []
    for c, (zero, span) in enumerate(codes):
        site = np.ravel_multi_index(sites[c], frame.channels[c].shape).ravel()
        mean = np.bincount(site, signals[..., c].ravel()) / np.bincount(site)
        result.append(zero + span * mean.reshape(frame.channels[c].shape))
    return [*result, *frame.channels[3:]]


@pytest.mark.parametrize("interpolation", ["tetrahedral", "trilinear"])
@pytest.mark.parametrize("format", [*KINDS, "u8x3", "u8x4p", "u16x3", "f32x3", "f32x4"])
def test_cube(lut, format, interpolation):
    frame, points = random_frame(format), lattice(9)
    result = run(f"{lut(cube_text(points))} interpolation={interpolation}", frame)
    assert result.format == format
    assert_close(result, grade(frame, lambda rgb: through_lattice(points, rgb, interpolation)))


@pytest.mark.parametrize("size", [2, 33, 41])
@pytest.mark.parametrize(("format", "colorimetry"), [("NV12", "bt709"), ("P010_10LE", "1:6:0:0")])
def test_cube_sizes_and_colorimetry(lut, size, format, colorimetry):
    frame, points = random_frame(format, 130, 50, colorimetry=colorimetry), lattice(size).clip(0, 1)
    assert_close(
        run(lut(cube_text(points)), frame), grade(frame, lambda rgb: through_lattice(points, rgb))
    )


@pytest.mark.parametrize("size", [129, 256])
def test_largest_cubes(lut, size):
    frame = random_frame("RGB")
    text = f"LUT_3D_SIZE {size}\n" + "".join(f"{b % 2} 0 1\n" * size**2 for b in range(size))
    blue = np.interp(frame.channels[2], np.linspace(0, 255, size), np.arange(size) % 2 * 255)
    assert_close(run(lut(text), frame), [blue, 0 * blue, 0 * blue + 255])


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
@pytest.mark.parametrize(
    "filter", ["lut3d=interp=tetrahedral", "lut3d=interp=trilinear", "lut1d=interp=linear"]
)
def test_cube_agrees_with_ffmpeg(lut, tmp_path, filter):
    frame, points = random_frame("RGB", 128, 96), lattice(17).clip(0, 1)
    curves = f"LUT_1D_SIZE 17\n{text_of(points[range(17), range(17), range(17)])}"
    element = lut(cube_text(points) if "3d" in filter else curves)
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24"]
    theirs = subprocess.run(
        [
            "ffmpeg",
            "-v",
            "error",
            *raw,
            "-s",
            "128x96",
            "-i",
            "-",
            "-vf",
            f"{filter}:file=look.cube",
            *raw,
            "-",
        ],
        input=frame.pack(),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    ours = run(
        f"{element} interpolation={'trilinear' if 'tri' in filter else 'tetrahedral'}", frame
    ).pack()
    assert (
        abs(np.frombuffer(ours, np.uint8) - np.frombuffer(theirs, np.uint8).astype(int)).max() <= 1
    )


@pytest.mark.parametrize("format", ["RGB", "NV12", "P010_10LE"])
def test_identity_cube_changes_nothing(lut, format):
    frame = random_frame(format)
    if frame.is_yuv:
        middle = 2 ** (frame.video.bits - 1)
        frame = Frame(format, [middle + (channel - middle) // 4 for channel in frame.channels])
    assert_equal(run(lut(cube_text(lattice(17, 0))), frame), frame.channels)


CURVES = np.linspace(0, 1, 20)[:, None] ** [0.8, 1, 2]
POINTS = lattice(5)
DOMAIN = "DOMAIN_MIN -0.5 0 0.1\nDOMAIN_MAX 2 1 0.8\n"
ENDS = {"low": [-0.5, 0, 0.1], "high": [2, 1, 0.8]}
BLACK, SPAN = 64 / 1023, 876 / 1023  # of video range
KINDS = {
    "1D": (f"LUT_1D_SIZE 20\n{text_of(CURVES)}", lambda rgb: through_curves(CURVES, rgb)),
    "1D domain": (
        f"LUT_1D_SIZE 20\n{DOMAIN}{text_of(CURVES)}",
        lambda rgb: through_curves(CURVES, rgb, **ENDS),
    ),
    "3D domain": (cube_text(POINTS, DOMAIN), lambda rgb: through_lattice(POINTS, rgb, **ENDS)),
    "3D range": (
        cube_text(POINTS, "LUT_3D_INPUT_RANGE 0.1 1.5\n"),
        lambda rgb: through_lattice(POINTS, rgb, low=0.1, high=1.5),
    ),
    "3D beyond white": (
        cube_text(POINTS * 9 - 4),
        lambda rgb: through_lattice(POINTS * 9 - 4, rgb),
    ),
    "video in": (
        cube_text(POINTS, "LUT_IN_VIDEO_RANGE\n"),
        lambda rgb: through_lattice(POINTS, BLACK + SPAN * rgb),
    ),
    "1D video out": (
        f"LUT_1D_SIZE 20\nLUT_OUT_VIDEO_RANGE\n{text_of(CURVES)}",
        lambda rgb: (through_curves(CURVES, rgb) - BLACK) / SPAN,
    ),
    "video shaper": (
        "LUT_1D_SIZE 20\nLUT_3D_SIZE 5\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n"
        + text_of([*CURVES, *POINTS.reshape(-1, 3)]),
        lambda rgb: (
            (through_lattice(POINTS, through_curves(CURVES, BLACK + SPAN * rgb)) - BLACK) / SPAN
        ),
    ),
    "shaper": (
        "LUT_1D_SIZE 20\nLUT_1D_INPUT_RANGE -0.1 1.2\nLUT_3D_SIZE 5\nLUT_3D_INPUT_RANGE 0 0.9\n"
        + text_of([*CURVES, *POINTS.reshape(-1, 3)]),
        lambda rgb: through_lattice(POINTS, through_curves(CURVES, rgb, -0.1, 1.2), high=0.9),
    ),
}


@pytest.mark.parametrize("format", ["BGRA", "I420", "f32x3"])
@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_cube(lut, kind, format):
    (text, function), frame = KINDS[kind], random_frame(format)
    assert_close(run(lut(text), frame), grade(frame, function))


def test_cube_clips_nan_and_infinity_to_its_domain(lut):
    wild = [np.nan, np.inf, -np.inf, 1e30]
    result = run(lut(cube_text(lattice(3, 0))), Frame("f32x3", [wild] * 3))
    assert np.isfinite(result.channels).all()
    assert_equal(Frame("f32x3", [c[:, 3] for c in result.channels]), [[[1]]] * 3)


@pytest.mark.parametrize(
    ("format", "depth", "target"), [("NV12", "u16", "GRAY16_LE"), ("BGRA", "s16", "s16x4")]
)
def test_cube_gives_the_inputs_code_values_in_any_depth(lut, format, depth, target):
    frame = random_frame(format)
    result = run(f"{lut(cube_text(POINTS))} depth={depth}", frame)
    assert result.format == target
    assert_close(
        result, grade(frame, lambda rgb: through_lattice(POINTS, rgb))[: len(result.channels)]
    )


@pytest.mark.parametrize("depth", ["same", "s32"])
@pytest.mark.parametrize("format", ["NV12", "P010_10LE", "BGRA"])
@pytest.mark.parametrize("kind", ["table", "cube"])
def test_selection(lut, kind, format, depth):
    frame, box = random_frame(format, 130, 50), (43, 7, 33, 21)
    content = cube_text(POINTS) if kind == "cube" else text_of(random_table(format, 1))
    element = f"{lut(content)} depth={depth}"
    whole, mask = run(element, frame).channels, blobs(frame, soft=True)
    assert_equal(
        run(f"{element} roi={','.join(map(str, box))}", frame),
        mix(frame, whole, weights_of(frame, [box])),
    )
    assert_close(
        masked(f"{element} mask-mode=blend", frame, mask), mix(frame, whole, mask.channels[0])
    )


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ", "),
    "semicolons": lambda text: text.replace(" ", ";"),
    "quotes": lambda text: text.replace(" ", '","').replace("\n", '"\n"'),
    "indented, with blank lines": lambda text: text.replace("\n", " \n\n  "),
    "comments": lambda text: "# Café\n" + text.replace("\n", " # 1 2\n#\n"),
    "lower case": str.lower,
    "no last new line": str.rstrip,
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(lut, way):
    frame = random_frame("RGB")
    for text in (
        text_of(random_table("RGB", 3)),
        cube_text(POINTS, 'TITLE "Take #2, warm"\n' + DOMAIN),
    ):
        expected = run(lut(text), frame).channels
        assert_equal(run(lut(SAVED[way](text)), frame), expected)


TWO = "LUT_1D_SIZE 2\n"
ROWS = "0 0 0\n1 1 1\n"
BAD_FILES = [
    ("", "it is empty"),
    (TWO, "expected rows of numbers"),
    (b"\x89PNG\r\n\x1a\n\0\0", "binary or UTF-16"),
    ((TWO + ROWS).encode("utf-16"), "binary or UTF-16"),
    ("<html>", 'line 1: expected a finite number, not "<html>"'),
    ("LUT_2D_SIZE 2\n", 'line 1: expected a number, a size.*"LUT_2D_SIZE"'),
    ("\nLUT_3D_SIZE 257\n", "line 2: expected a LUT_3D_SIZE from 2 to 256, not 257"),
    ("LUT_3D_SIZE 1e30\n", "line 1: expected a LUT_3D_SIZE from 2 to 256"),
    ("LUT_1D_SIZE 1\n", "line 1: expected a LUT_1D_SIZE from 2 to 65536"),
    ("LUT_1D_SIZE 2.5\n", "line 1: expected a LUT_1D_SIZE"),
    ("LUT_1D_SIZE\n", "line 1: expected LUT_1D_SIZE to have 1 number, not 0"),
    (TWO + TWO, "line 2: LUT_1D_SIZE was already given on line 1"),
    ('TITLE "x"\n' + ROWS, "line 2: expected LUT_1D_SIZE or LUT_3D_SIZE before"),
    ("LUT_3D_SIZE 129\n" + ROWS, "line 3: it ends after 2 of its 2146689 rows"),
    (TWO + ROWS + ROWS, "line 4: expected no more than 2 rows"),
    (TWO + "0 0 0\r\n1 1", "line 3: expected 3 numbers, not 2"),
    (TWO + "0 0 0\n1 nan 1", 'line 3: expected a finite number, not "nan"'),
    (TWO + "0 0 0\n1 1e99 1", "line 3: expected a finite number"),
    (TWO + "0,0 0,0 0,0\n", "line 2: .*expected decimal points"),
    (TWO + ROWS + DOMAIN, 'line 4: expected a finite number, not "DOMAIN_MIN"'),
    (TWO + "DOMAIN_MIN 0 1 0\n" + ROWS, "line 2: expected a range of inputs, not 1 to 1"),
    (
        TWO + "LUT_1D_INPUT_RANGE 0 1\n" + DOMAIN + ROWS,
        "line 3: DOMAIN_MIN and LUT_1D_INPUT_RANGE disagree",
    ),
    ("\n1\n2 3\n", "line 3: expected 1 number, as on line 2, not 2"),
    ("1\u00a02\n", r'line 1: expected a finite number, not "1<U\+00A0>2"'),
    ("1\n" * 65537, "line 65537: expected no more than 65536 rows"),
    ("1 " * 65537, "line 1: expected at most 65536 numbers"),
    (("1 " * 17 + "\n") * 256, "line 2: expected at most 16 columns"),
    ("1\n" * 255, "expected 256 entries for 67x35 RGB, not 255"),
    ("1 2\n" * 256, "expected one column, or one for each channel of 67x35 RGB, not 2"),
]


@pytest.mark.parametrize(("content", "message"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_bad_file(lut, content, message):
    with pytest.raises(
        gst.PipelineError, match=f'cudalut: property "location": file ".*look.cube": .*{message}'
    ):
        run(lut(content), random_frame("RGB"))


@pytest.mark.parametrize(
    ("content", "settings", "format", "message"),
    [
        ("1\n" * 256, "table=1,2", "RGB", '"table": expected either'),
        ("1\n" * 256, "", "P010_10LE", "expected 1024 entries"),
        ("1\n" * 256, "", "s32x1", "expected 8- or 16-bit input"),
        ("1\n" * 256, "", "f32x1", "expected 8- or 16-bit input"),
        ("1 2 3\n" * 256, "", "NV12", "expected one column for the luma"),
        ("1 2 3\n" * 256, "process-alpha=true", "RGBA", "one for each channel"),
        (TWO + ROWS, "process-alpha=true", "RGBA", '"process-alpha": expected false'),
        (TWO + ROWS, "", "f32x2", "expected grey, RGB or YUV"),
    ],
    ids=range(8),
)
def test_bad_combination(lut, content, settings, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(f"{lut(content)} {settings}", random_frame(format))
