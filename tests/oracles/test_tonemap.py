import ctypes
import subprocess

import numpy as np
import pytest

import gst
from colors import convert
from frames import (
    APPSINK,
    MEDIA,
    VIDEO,
    Frame,
    assert_close,
    assert_equal,
    play,
    random_frame,
    run,
    step_of,
)
from tones import coded, nits_to_pq, numbered, to_xyz, tonemap

PLAIN = "cudatonemap dither=none"
DISPLAY = "35400:14600:8500:39850:6550:2300:15635:16450:{}:1"
HDR10 = {
    "colorimetry": "bt2100-pq",
    "mastering-display-info": "(string)" + DISPLAY.format(4000_0000),
    "content-light-level": "(string)2000:400",
}


def picture(format, colorimetry="bt2100-pq", width=70, height=37, **fields):
    """Random colours, whose chroma is mild enough that most of them are valid."""
    if VIDEO[format].family != "yuv":
        colorimetry = {"rgb": "1:1:14:7", "gray": "1:4:14:7"}[VIDEO[format].family]
    frame = random_frame(format, width, height, colorimetry=colorimetry, **fields)
    middle = 2 ** (frame.video.bits - 1)
    for chroma in frame.channels[1:3] if frame.is_yuv else []:
        chroma[...] = np.rint(middle + (chroma - middle) / 5)
    return frame


def check(frame, result, **settings):
    """Within a code value, of at most 10 bits. The gamut's edge is within three of 8 bits."""
    expected, edge = tonemap(frame, result, **settings)
    bits = result.video.bits
    step = 2 ** max(bits - 10, 0)
    assert edge.mean() < 0.5
    for c, (actual, exact) in enumerate(zip(result.channels, expected, strict=True)):
        error = actual - exact.clip(0, 2**bits - 1)
        if (coarse := step_of(result.format, c)) > 1:
            assert abs(error).max() <= coarse / 2
            continue
        assert abs(error).max() <= 3 * 2 ** (bits - 8)
        assert abs(error[~edge] if result.span(c) == (1, 1) else error).max(initial=0) <= step
        assert error.size < 500 or exact.std() < 2 or abs(error.mean()) <= 0.15 * step


def greys(nits, **fields):
    frame = coded(np.dstack([nits_to_pq(np.array([nits], float))] * 3), "Y444_16LE", "bt2100-pq")
    return Frame(frame.format, frame.channels, frame.fields | fields)


def caps_after(chain, frame):
    with gst.Pipeline(f'appsrc name=source caps="{frame.caps()}" ! {chain} ! {APPSINK}') as line:
        line.feed("source", [frame.pack()])
        line.wait()
        return next(line.samples("sink"))[0]


@pytest.mark.parametrize("format", VIDEO)
def test_every_format_in_and_out(format):
    frame = picture(format, width=45)
    result = run(PLAIN, frame)
    assert (result.format, result.fields["colorimetry"]) == ("NV12", "bt709")
    check(frame, result)
    for frame in picture("P010_10LE"), picture("RGBA64_LE"):
        check(frame, run(f"{PLAIN} ! video/x-raw,format={format}", frame))


@pytest.mark.parametrize("format", ["NV12", "P010_10LE", "RGBA"])
@pytest.mark.parametrize(
    "colorimetry",
    [
        "bt2100-pq",
        "bt2100-hlg",
        "1:6:15:7",
        "2:3:14:1",
        "bt2020",
        "1:4:7:11",
        "2:3:5:10",
        "2:3:1:1",
    ],
)
def test_transfers_and_primaries(colorimetry, format):
    frame = picture("P010_10LE", colorimetry, 262, 66)
    check(frame, run(f"{PLAIN} ! video/x-raw,format={format}", frame))


@pytest.mark.parametrize("colorimetry", ["bt2100-pq", "bt2100-hlg"])
@pytest.mark.parametrize("curve", ["bt2390", "clip"])
@pytest.mark.parametrize(
    ("source", "target"), [(10000, 50), (4000, 100), (600, 203), (210, 203), (100, 203)]
)
def test_settings(colorimetry, curve, source, target):
    frame = picture("I420_10LE", colorimetry)
    element = f"{PLAIN} curve={curve} source-peak={source} target-peak={target}"
    result = run(f"{element} ! video/x-raw,format=I420_10LE", frame)
    check(frame, result, curve=curve, source=source, target=target)


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (8, 3), (9, 4), (250, 5)])
@pytest.mark.parametrize("site_in", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("site_out", ["jpeg", "mpeg2", "cosited"])
def test_downstream_chooses_site_matrix_and_range(size, site_in, site_out):
    frame = picture("P010_10LE", "bt2100-pq", *size, chroma_site=site_in)
    result = run(f"{PLAIN} ! video/x-raw,colorimetry=1:4:0:0,chroma-site={site_out}", frame)
    assert result.fields == {"colorimetry": "1:4:0:0", "chroma-site": site_out}
    check(frame, result)


@pytest.mark.parametrize(
    ("fields", "peak"),
    [
        ({}, 1000),
        (HDR10, 2000),
        (HDR10 | {"content-light-level": "(string)0:0"}, 4000),
        ({"mastering-display-info": "(string)" + DISPLAY.format(1000)}, 1000),
    ],
)
def test_the_peak_in_the_caps_is_white(fields, peak):
    frame = greys([0, 20.3, peak / 3, peak, 10000], **fields)
    result = run(f"{PLAIN} ! video/x-raw,format=I420_10LE", frame)
    black, dim, bright, white, beyond = result.channels[0][0]
    assert (black, dim, white, beyond) == (64, round(64 + 876 * 0.1 ** (1 / 2.4)), 940, 940)
    assert bright < 935
    assert (np.array(result.channels[1:]) == 512).all()
    check(frame, result, source=peak)


def test_reference_white_of_hlg_is_203_nits():
    frame = coded(np.full((2, 2, 3), 0.75), "Y444_16LE", "bt2100-hlg")
    result = run(f"{PLAIN} curve=clip target-peak=406", frame)
    assert (result.channels[0] == round(16 + 219 * 0.5 ** (1 / 2.4))).all()


def test_hues_are_kept():
    signal = np.random.default_rng(0).uniform(0.3, 0.9, (32, 32, 3))
    frame = coded(signal, "RGBP", "1:1:11:7")
    result = run(f"{PLAIN} ! video/x-raw,format=RGBA64_LE", frame)

    def from_white(frame, top, primaries):
        xyz = (np.dstack(frame.channels[:3]) / top) ** 2.4 @ to_xyz(primaries).T
        return (xyz[..., 0] + 1j * xyz[..., 1]) / xyz.sum(2) - (0.3127 + 0.3290j)

    before, after = from_white(frame, 255, 7), from_white(result, 65535, 1)
    assert (abs(after) < 0.9 * abs(before)).mean() > 0.2
    assert abs(np.angle(after / before, deg=True))[abs(before) > 0.01].max() < 0.1


def test_dither_keeps_levels_between_code_values():
    levels = np.arange(64, 724, 5)
    luma = np.tile(levels.repeat(8), (8, 1))
    frame = Frame("P010_10LE", [luma, *[np.full_like(luma[::2, ::2], 512)] * 2], HDR10)
    result = run("cudatonemap", frame)
    error = result.channels[0] - tonemap(frame, result, source=2000)[0][0]
    assert abs(error).max() <= 1.05
    assert abs(error.reshape(8, -1, 8).mean((0, 2))).max() < 0.05
    assert (result.channels[0][:, :8] == 16).all()
    assert (np.array(result.channels[1:]) == 128).all()


@pytest.mark.parametrize("colorimetry", ["bt709", "bt601", "1:4:0:0", "2:4:8:3", "1:3:7:1"])
def test_plain_sdr_passes(colorimetry):
    frame = random_frame("I420_10LE", colorimetry=colorimetry)
    result = run("cudatonemap", frame)
    assert (result.format, result.fields["colorimetry"]) == (frame.format, colorimetry)
    assert_equal(result, frame.channels)


def test_fields_are_kept_apart():
    frame = picture("P010_10LE", height=24, interlace_mode="interleaved")
    result = run("cudatonemap", frame)
    for first in 0, 1:
        field = Frame(
            frame.format, [c[first::2] for c in frame.channels], {"colorimetry": "2:6:14:7"}
        )
        assert_equal(run("cudatonemap", field), [c[first::2] for c in result.channels])


def test_a_curved_space_is_made_of_the_mapped_picture():
    frame = picture("P010_10LE")
    hsv = run(f"{PLAIN} ! video/x-mat,colorspace=hsv", frame)
    rgb = run(f"{PLAIN} ! video/x-raw,format=RGB", frame)
    assert abs(hsv.channels[2] - np.max(rgb.channels, 0)).max() <= 1


@pytest.mark.parametrize(
    ("chain", "colorimetry", "message"),
    [
        ("cudatonemap", "2:0:14:7", "2:0:14:7: its matrix is unknown.*ICtCp"),
        ("cudatonemap", "2:0:13:7", "2:0:13:7: its matrix is unknown.*constant luminance"),
        ("cudatonemap", "2:6:0:7", "2:6:0:7: its transfer is unknown"),
        ("cudatonemap", "2:3:9:1", "2:3:9:1: its transfer is logarithmic"),
        ("cudatonemap", "2:3:14:9", "2:3:14:9: its primaries are XYZ"),
        ("cudatonemap source-peak=5", "bt2100-pq", "source-peak.*50 to 10000"),
        ("cudatonemap ! video/x-raw,colorimetry=bt2100-pq", "bt2100-pq", "asks for.*bt2100-pq"),
        ("cudatonemap ! video/x-raw,colorimetry=bt2020", "bt709", "asks for.*bt2020"),
    ],
)
def test_refusals(chain, colorimetry, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(chain, picture("P010_10LE", colorimetry))


@pytest.mark.parametrize(
    ("chain", "kept"),
    [
        ("cudatonemap", False),
        ("cudacvtcolor ! video/x-raw,format=NV12,colorimetry=bt709", False),
        ("cudacvtcolor ! video/x-raw,format=NV12", True),
    ],
)
def test_hdr_fields(chain, kept):
    caps = caps_after(chain, greys([1, 100], **HDR10))
    for word in "bt2100-pq", "mastering-display-info", "content-light-level":
        assert (word in caps) == kept


@pytest.mark.parametrize("colorimetry", ["bt2100-pq", "bt2100-hlg"])
@pytest.mark.parametrize("wish", ["NV12,colorimetry=bt709", "BGRA,colorimetry=sRGB"])
def test_cvtcolor_maps_tones_when_asked_for_sdr(colorimetry, wish):
    frame = picture("P010_10LE", colorimetry, content_light_level="(string)1500:300")
    expected = run(f"cudatonemap ! video/x-raw,format={wish}", frame)
    assert_equal(run(f"cudacvtcolor ! video/x-raw,format={wish}", frame), expected.channels)


@pytest.mark.parametrize(
    ("source", "target", "warnings"),
    [
        ("bt2020", "bt709", 1),
        ("bt709", "bt2100-pq", 1),
        ("bt2100-pq", "bt2020", 1),
        ("bt2100-hlg", "bt2100-pq", 1),
        ("bt601", "bt709", 0),
        ("bt2100-pq", "bt2100-pq", 0),
    ],
)
def test_cvtcolor_changes_only_the_matrix_otherwise(source, target, warnings):
    chain = f"cudacvtcolor ! video/x-raw,format=Y444,colorimetry={target}"
    frame = picture("P010_10LE", source)
    result = run(chain, frame)
    assert_close(result, convert(numbered(frame), numbered(result)))

    line = f"videotestsrc num-buffers=3 ! {frame.caps()} ! {chain} ! fakesink"
    printed = subprocess.check_output(["gst-launch-1.0", *line.split()], text=True)
    lines = [text for text in printed.splitlines() if text.startswith("WARNING")]
    assert sum("only the matrix" in text for text in lines) == warnings


@pytest.mark.skipif(not gst.has_element("avdec_h265"), reason="needs FFmpeg's decoder")
def test_the_hdr10_clip():
    source = f'filesrc location="{MEDIA}/cockatoo-hdr10.mp4" ! qtdemux ! h265parse ! avdec_h265'
    frame = play(f"{source} ! {{sink}}")[0]
    assert frame.fields["colorimetry"] == "bt2100-pq"
    check(frame, play(f"{source} ! {PLAIN} ! {{sink}}")[0], source=1000)


@pytest.mark.parametrize(
    ("chain", "kept"), [("cudatonemap", False), ("cudacvtcolor format=NV12", True)]
)
def test_hdr_metas(chain, kept):
    core = ctypes.CDLL("libgstreamer-1.0.so.0")
    app = ctypes.CDLL("libgstapp-1.0.so.0")

    def call(library, name, *arguments):
        function = getattr(library, name)
        function.restype = ctypes.c_void_p
        result = function(*arguments)
        return ctypes.c_void_p(result) if result else None

    names = b"TestHDR10PlusMeta", b"TestOtherMeta"
    frame = greys([1, 100])
    data = frame.pack()
    buffer = call(core, "gst_buffer_new_memdup", data, ctypes.c_size_t(len(data)))
    for name in names:
        if not call(core, "gst_meta_get_info", name):
            call(core, "gst_meta_register_custom", name, (ctypes.c_char_p * 1)(), None, None, None)
        call(core, "gst_buffer_add_custom_meta", buffer, name)

    with gst.Pipeline(f'appsrc name=source caps="{frame.caps()}" ! {chain} ! {APPSINK}') as line:
        source, sink = (ctypes.c_void_p(line._child(name)) for name in ("source", "sink"))
        call(app, "gst_app_src_push_buffer", source, buffer)
        sample = call(app, "gst_app_sink_try_pull_sample", sink, ctypes.c_uint64(gst.PATIENCE))
        result = call(core, "gst_sample_get_buffer", sample)
        found = [bool(call(core, "gst_buffer_get_custom_meta", result, name)) for name in names]
        call(core, "gst_mini_object_unref", sample)
    assert found == [kept, True]
