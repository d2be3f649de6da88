"""The layout of each further format against videoconvert and FFmpeg, YUV's alpha, and dither."""

import shutil
import subprocess

import numpy as np
import pytest

from colors import convert
from frames import VIDEO, Frame, assert_close, assert_equal, play, random_frame, run, run_with

FURTHER = list(VIDEO)[list(VIDEO).index("NV16") :]
WITH_ALPHA = ["A420", "A422_10LE", "AYUV"]
SIZES = [(1, 1), (7, 5), (50, 6), (53, 9)]
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")

# A format that holds the same samples in another layout.
TWINS = {
    "NV16": "Y42B",
    "NV24": "Y444",
    "P012_LE": "I420_12LE",
    "Y210": "I422_10LE",
    "v210": "I422_10LE",
    "AYUV": "VUYA",
    "xRGB": "RGB",
    "xBGR": "RGB",
    "GBR": "RGB",
}
PLANAR_IN_FFMPEG = {
    "I420_12LE": "yuv420p12le",
    "I422_10LE": "yuv422p10le",
    "I422_12LE": "yuv422p12le",
    "Y444_10LE": "yuv444p10le",
    "Y444_12LE": "yuv444p12le",
    "A420": "yuva420p",
    "A422_10LE": "yuva422p10le",
    "A444_10LE": "yuva444p10le",
}
VIDEOCONVERT = "videoconvert dither=none chroma-mode=none matrix-mode=none"


def ffmpeg(arguments, data=b""):
    command = ["ffmpeg", "-v", "error", *arguments.split()]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("format", TWINS)
def test_layout_is_videoconverts(format):
    for size in SIZES:
        frame = random_frame(format, *size)
        there, back = (f"video/x-raw,format={each}" for each in (TWINS[format], format))
        for chain in (
            f"{VIDEOCONVERT} ! {there} ! cudacvtcolor ! {back}",
            f"cudacvtcolor ! {there} ! {VIDEOCONVERT} ! {back}",
            f"cudacvtcolor ! {there}",
        ):
            assert_equal(run(chain, frame), frame.channels)


@pytest.mark.parametrize("size", SIZES)
def test_rgb10a2_is_videoconverts(size):
    frame = random_frame("RGB10A2_LE", *size)
    ours = run("cudacvtcolor format=RGBA64_LE", frame)
    theirs = run(f"{VIDEOCONVERT} ! video/x-raw,format=RGBA64_LE", frame)
    for a, b, bits in zip(ours.channels, theirs.channels, (10, 10, 10, 2), strict=True):
        np.testing.assert_array_equal(a // 2 ** (16 - bits), b // 2 ** (16 - bits))
    assert_equal(run("cudacvtcolor format=RGB10A2_LE", ours), frame.channels)


@needs_ffmpeg
@pytest.mark.parametrize("format", PLANAR_IN_FFMPEG)
def test_planes_are_ffmpegs(format):
    frame, name = random_frame(format, 53, 9), PLANAR_IN_FFMPEG[format]
    data = b"".join(channel.astype(frame.video.dtype).tobytes() for channel in frame.channels)
    for c, plane in enumerate("yuva"[: len(frame.channels)]):
        theirs = ffmpeg(
            f"-f rawvideo -pix_fmt {name} -s 53x9 -i - -vf extractplanes={plane} -f rawvideo -",
            data,
        )
        [ours] = run(f"cudachannels order={c}", frame).channels
        np.testing.assert_array_equal(ours.flat, np.frombuffer(theirs, frame.video.dtype))


@needs_ffmpeg
@pytest.mark.parametrize("width", [2, 50, 52, 96])
def test_v210_is_ffmpegs(width):
    frame = random_frame("I422_10LE", width, 5)
    packed = run("cudacvtcolor format=v210", frame).pack()
    planes = ffmpeg(f"-f v210 -s {width}x5 -i - -f rawvideo -", packed)
    assert planes == b"".join(channel.astype("<u2").tobytes() for channel in frame.channels)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("profile", "pixels", "formats"),
    [("hq", "yuv422p10le", ["I422_10LE"]), ("4444", "yuv444p10le", ["Y444_10LE", "Y444_12LE"])],
)
def test_prores_needs_no_converter(tmp_path, profile, pixels, formats):
    ffmpeg(
        f"-f lavfi -i testsrc=size=64x48 -frames 1 -c:v prores_ks -profile:v {profile} "
        f"-pix_fmt {pixels} {tmp_path}/clip.mov"
    )
    source = f"filesrc location={tmp_path}/clip.mov ! qtdemux ! avdec_prores"
    [decoded] = play(f"{source} ! {{sink}}")
    [flipped] = play(f"{source} ! cudaflip video-direction=horiz ! {{sink}}")
    assert flipped.format in formats
    assert_equal(flipped, [channel[:, ::-1] for channel in decoded.channels])


@pytest.mark.parametrize("format", FURTHER)
def test_thin_frames_go_there_and_back(format):
    for size in SIZES:
        frame = random_frame(format, *size)
        flip = "cudaflip video-direction=180"
        assert_equal(run(f"cudavisionupload ! {flip} ! {flip}", frame), frame.channels)


@pytest.mark.parametrize("format", ["NV24", "AYUV", "xRGB", "GBR", "RGB10A2_LE", "A444_10LE"])
def test_a_matrix_has_the_channels_in_order(format):
    frame = random_frame(format, 8, 4)
    for element in ("cudavisiondownload", "cudaflip video-direction=identity", "cudareshape"):
        if not (frame.is_yuv and element == "cudareshape"):
            assert_equal(run(f"{element} ! video/x-mat", frame), frame.channels)


@pytest.mark.parametrize(
    ("source", "offered", "picked"),
    [
        ("P010_10LE", "I422_10LE,NV12", "NV12"),
        ("RGBA", "AYUV,RGB", "RGB"),
        ("RGB", "xRGB,GRAY8", "GRAY8"),
        ("P010_10LE", "NV16,v210,xRGB", "v210"),
        ("RGBA", "RGB10A2_LE,AYUV", "AYUV"),
        ("v210", "NV12,v210", "v210"),
    ],
)
def test_a_further_format_is_the_last_choice(source, offered, picked):
    chain = "cudacvtcolor ! video/x-raw,format={{" + offered + "}}"
    assert run(chain, random_frame(source)).format == picked


def test_a_source_picks_a_basic_format():
    source = "videotestsrc num-buffers=1 ! video/x-raw,format={{AYUV,I422_10LE,NV12}}"
    [frame] = play(source + " ! cudaflip ! {sink}")
    assert frame.format == "NV12"


@pytest.mark.parametrize("format", WITH_ALPHA)
@pytest.mark.parametrize(
    "line",
    [
        "cudaarith operation=add value=9",
        "cudaarith operation=add value=9 roi=0,0,67,35",
        "cudaarith operation=add operand-source=previous",
        "cudabitwise operation=not",
        "cudamorph operation=dilate",
        "cudafilter2d kernel=0,1,1",
    ],
)
def test_alpha_of_yuv_is_processed_as_luma_if_asked(format, line):
    frame = random_frame(format)
    y, u, v, a = frame.channels
    [new_y, new_a] = (run(line, Frame(format, [c, u, v, c])).channels[0] for c in (y, a))
    assert not np.array_equal(new_a, a)
    assert_equal(run(line, frame), [new_y, u, v, a])
    assert_equal(run(f"{line} process-alpha=true", frame), [new_y, u, v, new_a])


@pytest.mark.parametrize("format", [name for name, video in VIDEO.items() if video.family == "yuv"])
@pytest.mark.parametrize(
    "line",
    [
        "cudaarith operation=add value=9",
        "cudaarith operation=add operand-source=previous roi=2,2,20,10",
        "cudabitwise operation=not",
        "cudamorph operation=close",
        "cudafilter2d kernel=0,1,1",
        "cudaguided radius=2 epsilon=0.1",
        "cudaequalize tiles=2",
        "cudalut",
    ],
)
def test_filters_of_luma_keep_every_other_plane(format, line):
    # Rows of 64 samples need no staging copy on the GPU, and the others do.
    for width, height in [(64, 16), (53, 9), (1, 1)]:
        frame = random_frame(format, width, height)
        result = run(line, frame)
        assert_equal(result, [result.channels[0], *frame.channels[1:]])


@pytest.mark.parametrize("format", WITH_ALPHA)
def test_alpha_of_yuv_meets_the_operands(format):
    frame, other = random_frame(format), random_frame(format, seed=1)
    result = run_with("cudaarith operation=max process-alpha=true", frame, operand=other)
    larger = [np.maximum(a, b) for a, b in zip(frame.channels, other.channels, strict=True)]
    assert_equal(result, [larger[0], *frame.channels[1:3], larger[3]])


@pytest.mark.parametrize("format", WITH_ALPHA)
def test_accumulating_keeps_the_alpha_of_yuv(format):
    frames = [random_frame(format, seed=seed) for seed in range(2)]
    larger = [np.maximum(a, b) for a, b in zip(*(f.channels for f in frames), strict=True)]
    for setting, alpha in (("false", frames[1].channels[3]), ("true", larger[3])):
        line = f"{{main}} ! cudaaccumulate operation=max process-alpha={setting} ! {{sink}}"
        assert_equal(play(line, main=frames)[-1], [*larger[:3], alpha])


def bayer_matrix():
    ranks = np.zeros((1, 1))
    for _ in range(3):
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    return (ranks - 31.5) / 64


@pytest.mark.parametrize("target", ["NV12", "Y42B", "Y444", "RGBA", "RGB", "A420"])
@pytest.mark.parametrize("source", ["P010_10LE", "I422_10LE", "Y444_12LE", "RGBA64_LE"])
def test_dither_is_bayers_on_each_plane(source, target):
    frame = random_frame(source, 531, 19)
    result = run(f"cudacvtcolor format={target} dither=ordered", frame)
    exact = convert(frame, result)
    assert_close(result, exact)
    for c, (actual, channel) in enumerate(zip(result.channels, exact, strict=True)):
        y, x = np.indices(channel.shape)
        dithered = (channel + (c < 3) * bayer_matrix()[y % 8, x % 8]).clip(0, 255)
        assert np.abs(actual - dithered).max() <= 0.501


def test_dither_does_nothing_where_no_bits_are_lost():
    frame = random_frame("NV12")
    plain = run("cudacvtcolor format=RGB", frame)
    assert_equal(run("cudacvtcolor format=RGB dither=ordered", frame), plain.channels)
