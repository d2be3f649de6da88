"""What `cudavision score` compares, for the files that people have."""

import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

import clips
import libvmaf
from clips import FRAMES, HEIGHT, WIDTH, converted, psnr, read, street, write
from cudavision.scoring import ScoringError, Settings, compare
from cudavision.scoring._colours import FULL_RANGE
from cudavision.scoring._video import Video

BT709 = {"colorspace": 1, "color_primaries": 1, "color_trc": 1}
BT601 = {"colorspace": 6, "color_primaries": 1, "color_trc": 1}
HDR10 = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write("source.y4m")


def score(*encodes, source="source.y4m", metrics=("psnr",), **settings):
    results, _ = compare(Path(source), list(map(Path, encodes)), Settings(metrics, **settings))
    return results if len(encodes) > 1 else results[0]


def column(result, field="psnr"):
    assert result.error is None
    return list(result.scores.column(field))


def has(element):
    return subprocess.run(["gst-inspect-1.0", "--exists", element]).returncode == 0


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {"sound": True}),
        ("a.mkv", {"ticks": range(70, 99), "codec": "h265"}),
        ("a.webm", {"codec": "vp9"}),
        ("a.ts", {"ticks": range(70, 99), "sound": True}),
        ("a.avi", {}),
        ("a.h264", {}),
    ],
)
def test_containers(name, how):
    if name == "a.ts" and not has("tsdemux"):
        pytest.skip("needs tsdemux")
    result = score(write(name, **how))
    for plane, field in enumerate(("psnr", "psnr-u", "psnr-v")):
        assert column(result, field) == pytest.approx(psnr(read(name), street(), plane))
    assert column(result, "seconds") == pytest.approx([frame / 10 for frame in range(FRAMES)])
    assert result.notes == []


@pytest.mark.parametrize("name", ["a.mp4", "a.y4m"])
def test_frames_are_decoded_on_nvdec_and_stay_on_the_gpu(name, backend):
    video = Video(write(name))
    on_gpu = "GPU" in repr(video.take().frame)
    video.close()
    assert on_gpu == (backend == "cuda")
    assert video.stream["decoder"].startswith("nv") == (
        on_gpu and name == "a.mp4" and has("nvh264dec")
    )


@pytest.mark.parametrize("size", [(144, 108), (200, 150), (384, 288)])
def test_scaling_is_ffmpegs(size):
    encode = write("a.mp4", converted(street(), *size))
    result, scaled = score(encode), converted(read(encode), WIDTH, HEIGHT)
    assert column(result) == pytest.approx(psnr(scaled, street()), abs=0.02)
    assert (result.size, result.notes) == (size, [])


def test_untagged_sizes_have_one_matrix():
    """GStreamer takes the source for BT.709 by its height, and the encode for BT.601."""
    flat = [av.VideoFrame.from_ndarray(np.full((900, 96), 60, np.uint8), format="yuv420p")]
    encode = write("a.webm", converted(flat, 48, 300), "vp9")
    result = score(encode, source=write("tall.y4m", flat))
    assert column(result) == pytest.approx(psnr(converted(read(encode), 96, 600), flat), abs=1)


@pytest.mark.parametrize(
    "format", ["yuv420p", "yuv422p", "yuv420p10le", "yuv422p10le", "yuv444p12le", "gray"]
)
def test_y4m_of_odd_size(format):
    originals = converted(street()[:2], 101, 75, format=format)
    others = converted(street()[2:4], 101, 75, format=format)
    result = score(write("a.y4m", others), source=write("odd.y4m", originals))
    assert column(result) == pytest.approx(psnr(others, originals))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("yuv420p10le", "yuv420p"), ("yuv420p", "yuv420p10le"), ("yuv422p10le", "yuv420p")],
)
def test_depth_and_subsampling_become_the_sources(theirs, ours):
    originals = converted(street(), format=theirs)
    encode = write("a.mkv", converted(street(), format=ours), "h265")
    result = score(encode, source=write("deep.y4m", originals))
    assert column(result) == pytest.approx(
        psnr(converted(read(encode), format=theirs), originals), abs=0.05
    )
    assert min(column(result, "psnr-u")) > 35


@pytest.mark.parametrize(("name", "tags"), [("a.y4m", {}), ("a.mp4", {}), ("a.mkv", BT709)])
def test_full_range(name, tags):
    full = converted(street(), src_color_range="MPEG", dst_color_range="JPEG")
    encode = write(name, full, color_range=2, **tags)
    result = score(encode)
    expected = np.minimum(np.add(psnr(read(encode), full), 20 * np.log10(255 / 219)), 60)
    assert column(result) == pytest.approx(expected, abs=0.3)
    assert result.notes == ["it was converted from full range to the source's limited"]


@pytest.mark.parametrize("name", ["a.h264.mp4", "a.h265.mp4", "a.h264", "a.h265"])
def test_a_bare_full_range_is_known_without_the_decoder(name):
    """NVDEC's elements do not report it."""
    video = Video(write(name, codec=name.split(".")[1], color_range=2))
    video.close()
    assert video.stream["coded_colours"][0] == FULL_RANGE


def test_stated_matrices_are_converted():
    red = [av.VideoFrame.from_ndarray(np.full((144, 192, 3), (200, 40, 40), np.uint8), "rgb24")]
    limited = {"format": "yuv420p", "dst_color_range": "MPEG"}
    source = write("hd.mkv", converted(red, dst_colorspace="ITU709", **limited), **BT709)
    encode = write("sd.mkv", converted(red, dst_colorspace="ITU601", **limited), **BT601)
    assert psnr(read(encode), read(source))[0] < 30
    assert column(score(encode, source=source))[0] > 42
    assert column(score(encode, source=write("rgb.mov", red, "png")))[0] > 42


def test_hdr():
    deep = converted(street(), format="yuv420p10le")
    source = write("hdr.mkv", deep, "h265", **HDR10)
    encodes = source, write("sdr.mp4", **BT709), write("untagged.mp4")
    same, sdr, untagged = score(*encodes, source=source)
    assert (column(same), same.notes) == ([72] * FRAMES, [])
    assert "it is SDR and the source HDR (PQ)" in sdr.error
    assert min(column(untagged)) > 30
    assert "no tone mapping" in untagged.notes[0]


def test_rotation():
    sideways = [
        av.VideoFrame.from_ndarray(np.rot90(frame.to_ndarray(format="rgb24")).copy(), "rgb24")
        for frame in street()
    ]
    sideways = converted(sideways, format="yuv420p", dst_color_range="MPEG")
    clips.turn(write("tagged.mp4", sideways))
    tagged, lying = score("tagged.mp4", write("lying.mp4", sideways))
    assert (min(column(tagged)) > 30, tagged.size, tagged.notes) == (True, (WIDTH, HEIGHT), [])
    assert "another shape" in lying.notes[0]


@pytest.mark.parametrize(
    ("shown", "how", "words"),
    [
        (range(7), {}, ["it has 7 frames and the source 12; 7 were scored"]),
        ([*range(12), 0, 0], {}, ["it has 14 frames and the source 12; 12 were scored"]),
        (range(0, 12, 2), {"rate": 5}, ["is 5 and the source's 10", "6 frames"]),
        (sorted([*range(12)] * 2), {"rate": 20}, ["paired by time", "24 were scored"]),
        (range(12), {"rate": 25}, ["is 25 and the source's 10; frames were paired in order"]),
    ],
    ids=["shorter", "longer", "half", "double", "faster"],
)
def test_counts_and_rates(shown, how, words):
    encode = write("a.mp4", [street()[frame] for frame in shown], **how)
    result, paired = score(encode), shown[: FRAMES if "14" in words[0] else None]
    originals = [street()[frame] for frame in paired]
    assert column(result) == pytest.approx(psnr(read(encode)[: len(paired)], originals))
    assert column(result, "seconds") == pytest.approx([frame / 10 for frame in paired])
    assert all(word in note for word, note in zip(words, result.notes, strict=True))


def test_variable_rate():
    ticks, held = [0, 1, 2, 5, 6, 8, 9], [0, 1, 2, 2, 2, 3, 4, 4, 5, 6]
    source = write("variable.mkv", street()[:7], ticks=ticks)
    originals = read(source)
    encodes = [
        write("same.mkv", street()[:7], ticks=ticks),
        write("constant.mkv", [street()[frame] for frame in held]),
        write("restamped.mkv", street()[:7]),
    ]
    same, constant, restamped = score(*encodes, source=source)
    assert (column(same), same.notes) == (pytest.approx(psnr(read(encodes[0]), originals)), [])
    assert column(constant) == pytest.approx(psnr(read(encodes[1]), [originals[n] for n in held]))
    assert "--pairing order" in restamped.notes[0]
    in_order = score(encodes[2], source=source, pairing="order")
    assert (column(in_order), in_order.notes) == (
        pytest.approx(psnr(read(encodes[2]), originals)),
        [],
    )


def test_missing_frames():
    kept = [0, 1, 2, 3, 7, 8, 9, 10, 11]
    encode = write("a.mkv", [street()[frame] for frame in kept], ticks=kept)
    assert "frames are missing at 0.40 s" in score(encode).error
    expected = psnr(read(encode), [street()[frame] for frame in kept])
    assert column(score(encode, pairing="time")) == pytest.approx(expected)


def test_a_broken_encode_fails_alone(source):
    good = write("good.mp4", mux={"movflags": "faststart"})
    with av.open(str(good)) as file:
        places = [packet.pos for packet in file.demux() if packet.is_keyframe]
    data, noise = good.read_bytes(), np.random.default_rng(0).bytes(3000)
    broken = {
        "empty.mp4": (b"", "empty"),
        "noise.mp4": (noise, "type of stream"),
        "cut.mp4": (data[: places[1]], "cut off"),
        "no-index.mp4": (write("late.mp4").read_bytes()[:5000], ""),
        "corrupt.mp4": (data[: places[1]] + bytes(places[2] - places[1]) + data[places[2] :], ""),
        "cut.y4m": (source.read_bytes()[:-9], "cut off within a frame, after 11"),
        "411.y4m": (b"YUV4MPEG2 W8 H8 C411\n", "'411'"),
        "sizeless.y4m": (b"YUV4MPEG2 W-8\n", "a width and a height"),
        "header.y4m": (b"YUV4MPEG2 W8 H8\n", "no video"),
    }
    for name, (content, _) in broken.items():
        Path(name).write_bytes(content)
    causes = [cause for _, cause in broken.values()] + ["No such file", "not a folder"]

    *failed, last = score(*broken, "missing.mp4", ".", good)
    for result, cause in zip(failed, causes, strict=True):
        assert result.error, result
        assert cause in result.error
        assert not result.scores
    assert column(last) == pytest.approx(psnr(read(good), street()))
    with pytest.raises(ScoringError, match="empty"):
        score(good, source="empty.mp4")


def test_frames_too_small_for_a_metric():
    tiny = write("tiny.y4m", converted(street(), 12, 12))
    assert "the scales of vmaf need" in score(tiny, source=tiny, metrics=("vmaf",)).error


def test_cambi_is_told_the_encodes_size_and_depth():
    ramp = np.broadcast_to(np.linspace(40, 48, 256).astype(np.uint8), (288, 256)).copy()
    banded = [av.VideoFrame.from_ndarray(ramp, format="yuv420p")]
    deep = converted(banded, 512, 384, format="yuv420p10le")
    result = score(write("a.y4m", banded), source=write("deep.y4m", deep), metrics=("cambi",))

    def libvmafs(**options):
        frames = [clips.planes(frame) for frame in deep]
        [score] = libvmaf.scores(frames, frames, 10, features={"cambi": options})[0].values()
        return score

    told = libvmafs(enc_width=256, enc_height=192, enc_bitdepth=8)
    assert abs(column(result, "cambi")[0] - told) < abs(libvmafs() - told) / 4
