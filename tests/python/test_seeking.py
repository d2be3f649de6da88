"""Seeking gives the frames that decoding from the start gives."""

import functools
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest

from cudavision import Pipeline, PipelineError
from pictures import host

MEDIA = Path(__file__).parents[2] / "media"
SECOND = 10**9

# FFmpeg's options after its input. The frame rate is one that no container counts exactly.
SMALL = "-vf scale=96:64,setpts=N*1001/30000/TB -r 30000/1001 -frames:v 27"
H264 = "-c:v libx264 -x264-params keyint=12:bframes=3:b-adapt=0"
MADE = {
    "b-frames.mp4": f"{SMALL} {H264}",
    "open-gop.mp4": f"{SMALL} {H264}:open-gop=1",
    "hevc.mp4": f"{SMALL} -c:v libx265 -x265-params keyint=12:log-level=none",
    "vp9.mp4": f"{SMALL} -c:v libvpx-vp9 -g 12",
    "rounded.mkv": f"{SMALL} {H264}",
    "rounded.flv": f"{SMALL} {H264}",
    "no-times.avi": f"{SMALL} {H264}",
    "stream.ts": f"{SMALL} {H264} -muxrate 2M",  # tsdemux cannot seek in a very small file
    "variable.mp4": "-vf scale=96:64,setpts=N*N/300/TB+N/30/TB -vsync vfr -frames:v 27 -g 12",
}
CUT = "edit-list.mp4"


@pytest.fixture(scope="module")
def find_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    @functools.cache
    def find(name):
        if (MEDIA / name).exists():
            return MEDIA / name
        if not shutil.which("ffmpeg"):
            pytest.skip("FFmpeg is not installed")
        if name == CUT:  # a copy keeps the frames since the key frame, and hides them by an edit
            options = ["-ss", "0.25", "-i", find("b-frames.mp4"), "-c", "copy"]
        else:
            options = ["-i", MEDIA / "street.mp4", *MADE[name].split()]
        subprocess.run(["ffmpeg", "-v", "error", *options, folder / name], check=True)
        return folder / name

    return find


def play(clip, chain=""):
    pipeline = Pipeline(f"filesrc name=file ! decodebin {chain}")
    pipeline.set("file", location=clip)
    return pipeline


def identity(frame):
    return frame.position, zlib.crc32(host(frame.planes[0]).tobytes())


@functools.cache
def in_order(clip):
    with play(clip) as pipeline:
        return [identity(frame) for frame in pipeline]


@pytest.mark.parametrize("name", [*MADE, CUT])
def test_every_frame_is_found_from_its_first_and_last_nanosecond(find_clip, name):
    frames = in_order(find_clip(name))
    with play(find_clip(name)) as pipeline:
        for n in reversed(range(len(frames) - 1)):
            start, end = frames[n][0], frames[n + 1][0]
            for position in start, (start + end) // 2, end - 1:
                pipeline.seek(position)
                found = [identity(pipeline.pull(timeout=30)) for _ in range(2)]
                assert found == frames[n : n + 2], f"frame {n}, at {position}"


@pytest.mark.parametrize("name", ["street.mp4", "cockatoo.mp4", "cockatoo-hdr10.mp4"])
def test_forwards_and_backwards_in_a_real_clip(name):
    frames = in_order(MEDIA / name)
    with play(MEDIA / name) as pipeline:
        for n, offset in (17, 0), (len(frames) - 1, 0), (3, 1), (22, SECOND // 40), (0, 0):
            pipeline.seek(frames[n][0] + offset)
            assert identity(pipeline.pull(timeout=30)) == frames[n]


def test_a_frame_that_is_entered_midway_keeps_its_times_through_a_filter(find_clip):
    with play(find_clip("b-frames.mp4"), "! cudaflip ! queue") as pipeline:
        wanted = list(pipeline)[7]
        pipeline.seek(wanted.position + wanted.duration // 2)
        frame = pipeline.pull(timeout=30)
    assert identity(frame) == identity(wanted)
    assert (frame.timestamp, frame.duration) == (wanted.timestamp, wanted.duration)
    assert frame.running_time == 0


@pytest.mark.parametrize("name", ["b-frames.mp4", "rounded.mkv", "rounded.flv", "stream.ts", CUT])
def test_before_the_start_and_after_the_end(find_clip, name):
    frames = in_order(find_clip(name))
    with play(find_clip(name)) as pipeline:
        for n in 13, 0, len(frames) - 1:
            pipeline.seek(frames[n][0])
            assert [identity(frame) for frame in pipeline] == frames[n:]
        pipeline.seek(0)  # the first frames of FLV and MPEG-TS come later
        assert [identity(frame) for frame in pipeline] == frames
        for position in frames[-1][0] + SECOND // 25, 3600 * SECOND, 2**63 - 1:
            pipeline.seek(position)
            assert list(pipeline) == []
        pipeline.seek(frames[5][0])
        assert [identity(frame) for frame in pipeline] == frames[5:]


def test_a_clip_with_sound_runs_from_the_position(find_clip, tmp_path):
    tone = ["-f", "lavfi", "-i", "sine=duration=1:sample_rate=8000", "-c:v", "copy", "-c:a", "flac"]
    clip, position = tmp_path / "sound.mkv", 7 * SECOND // 10
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", find_clip("b-frames.mp4"), *tone, clip], check=True
    )
    sound = "audio/x-raw ! queue ! fakesink"
    with play(clip, f"name=d d. ! video/x-raw(ANY) ! queue ! appsink d. ! {sound}") as pipeline:
        pipeline.seek(position)
        frames = list(pipeline)
    assert frames[0].position <= position < frames[1].position
    assert [frame.running_time for frame in frames[:2]] == [0, frames[1].position - position]


def test_a_source_with_no_decoder():
    with Pipeline("videotestsrc ! video/x-raw,width=16,height=16,framerate=10/1") as pipeline:
        for position in 5 * SECOND, SECOND // 10:
            pipeline.seek(position)
            assert pipeline.pull(timeout=30).position == position


def test_queued_frames_and_an_unread_end_are_forgotten(find_clip):
    clip = find_clip("b-frames.mp4")
    frames = in_order(clip)
    sinks = "! tee name=t ! appsink name=full max-buffers=99 sync=false t. ! appsink name=read"
    with play(clip, f"{sinks} sync=false") as pipeline:
        for _ in range(20):
            pipeline.pull("read", timeout=30)
        pipeline.seek(frames[4][0])
        assert identity(pipeline.pull("full", timeout=30)) == frames[4]
        assert identity(pipeline.pull("read", timeout=30)) == frames[4]
    with play(clip) as pipeline:
        while pipeline.pull(timeout=30):
            pass
        pipeline.seek(0)
        assert [identity(frame) for frame in pipeline] == frames


@pytest.mark.parametrize(("name", "seconds"), [("street.mp4", 10), ("cockatoo-hdr10.mp4", 1.5)])
def test_duration_is_known_before_the_first_frame_is_pulled(name, seconds):
    pipeline = play(MEDIA / name)
    assert pipeline.duration is None
    with pipeline:
        assert pipeline.duration == seconds * SECOND
        assert pipeline.pull(timeout=30).position == 0


def test_duration_of_a_line_that_writes_a_file(tmp_path):
    chain = f"! jpegenc ! qtmux ! filesink location={tmp_path}/out.mp4"
    with play(MEDIA / "street.mp4", chain) as pipeline:
        assert pipeline.duration == 10 * SECOND
        with pytest.raises(PipelineError, match="cannot seek, as it writes a file"):
            pipeline.seek(0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("videotestsrc is-live=true", "its source is live"), ("appsrc", "it has an appsrc")],
)
def test_an_endless_source_has_no_duration_and_cannot_seek(line, cause):
    with Pipeline(line) as pipeline:
        assert pipeline.duration is None
        with pytest.raises(PipelineError, match=f"cannot seek, as {cause}"):
            pipeline.seek(SECOND)


def test_a_pipe_cannot_seek_and_plays_on(find_clip):
    clip = find_clip("rounded.mkv")
    with (
        subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat,
        Pipeline(f"fdsrc fd={cat.stdout.fileno()} ! decodebin") as pipeline,
    ):
        with pytest.raises(PipelineError, match="cannot seek, as its source or its format"):
            pipeline.seek(SECOND // 2)
        assert [identity(frame) for frame in pipeline] == in_order(clip)


def test_bad_positions_and_broken_files_are_errors():
    with play(MEDIA / "street.mp4") as pipeline:
        with pytest.raises(ValueError, match="expected a position"):
            pipeline.seek(-1)
        with pytest.raises(TypeError):
            pipeline.seek(1.5)
        pipeline.end()
        with pytest.raises(PipelineError, match=r"cannot seek, as end\(\) was called"):
            pipeline.seek(0)
    with pytest.raises(PipelineError, match="closed"):
        pipeline.seek(0)
    with pytest.raises(PipelineError, match="decodebin|typefind"):
        play(MEDIA / "punch.cube").seek(0)
