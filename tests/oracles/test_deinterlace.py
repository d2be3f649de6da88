import shutil
import subprocess

import numpy as np
import pytest

from frames import (
    FORMATS,
    MEDIA,
    Frame,
    assert_equal,
    assert_exact,
    limits,
    play,
    random_frame,
    step_of,
)


def deinterlace(settings, frames):
    return play(f"{{main}} ! cudadeinterlace mode=interlaced {settings} ! {{sink}}", main=frames)


def rows(channel, offset):
    """For each row, the one `offset` below it, or past an edge the nearest of that one's field."""
    last = len(channel) - 1
    y = np.arange(last + 1) + offset
    return channel[np.maximum(np.clip(y, y % 2, last - (last - y) % 2), 0)]


def fill(own, earlier, later, earliest, latest, adaptive):
    """Every row as if it were missing, by the formulas of docs/interlacing.md."""
    up, down = rows(own, -1), rows(own, 1)
    curvature = up + down - rows(own, -3) - rows(own, 3)
    moving = (up + down) / 2 + curvature / 8
    if not adaptive:
        return moving
    both, change = earlier + later, np.abs(later - earlier)
    drift = np.abs(earliest - own) + np.abs(latest - own)
    motion = change + (rows(change, -2) + rows(change, 2) + rows(drift, -1) + rows(drift, 1)) / 2
    bend = 2 * both - rows(both, -2) - rows(both, 2)
    detail = (np.abs(down - up) + np.abs(curvature) + np.abs(bend)) / 4
    share = motion**2 / np.maximum(motion**2 + detail**2, 1e-30)
    return both / 2 + share * (moving - both / 2)


def expected(frames, number, first, adaptive):
    n, second = divmod(number, 2)
    before, after = frames[abs(n - 1)], frames[n + 1 if n + 1 < len(frames) else n - 1]
    near = (frames[n], after) if second else (before, frames[n])
    result = []
    for c, own in enumerate(frames[n].channels):
        made = fill(own, *(frame.channels[c] for frame in (*near, before, after)), adaptive)
        kept = (first + second) % 2 if len(own) > 1 else 0
        made[kept::2] = own[kept::2]
        result.append(made)
    return result


def check(frames, method, order):
    results = deinterlace(f"method={method} field-order={order}", frames)
    assert len(results) == 2 * len(frames)
    low, high = limits(frames[0].format)
    for number, result in enumerate(results):
        exact = expected(frames, number, order == "bff", method == "adaptive")
        if result.format.startswith("f"):
            assert_exact(result, exact)
            continue
        # Half a code for rounding, and the precision of a float.
        for c, (actual, channel) in enumerate(zip(result.channels, exact, strict=True)):
            limit = step_of(result.format, c) / 2 + 1e-6 * high
            assert np.abs(actual - np.clip(channel, low, high)).max() <= limit


@pytest.mark.parametrize(("method", "order"), [("adaptive", "tff"), ("bob", "bff")])
@pytest.mark.parametrize("format", FORMATS)
def test_rows_follow_the_formulas(format, method, order):
    check([random_frame(format, seed=n) for n in range(3)], method, order)


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize("height", [1, 2, 3, 6, 486])
def test_any_height(height, order):
    check([random_frame("NV12", 18, height, seed=n) for n in range(3)], "adaptive", order)


@pytest.mark.parametrize("format", FORMATS)
def test_still_noise_is_exact_from_first_to_last(format):
    frame = random_frame(format)
    results = deinterlace("", [frame] * 3)
    assert len(results) == 6
    for result in results:
        assert_equal(result, frame.channels)


def test_still_parts_are_exact_beside_moving_ones():
    frames = [random_frame("GRAY8") for _ in range(4)]
    still = np.ones((35, 67), bool)
    still[10 - 2 : 20 + 2, 30:40] = False
    for n, frame in enumerate(frames):
        frame.channels[0][10:20, 30:40] = 60 * n
    for result in deinterlace("", frames):
        np.testing.assert_array_equal(result.channels[0][still], frames[0].channels[0][still])


def test_a_flash_of_one_field_leaves_no_comb():
    frames = [Frame("GRAY8", [np.full((16, 16), 20)]) for _ in range(3)]
    frames[1].channels[0][::2] = 220
    for number, result in enumerate(deinterlace("", frames)):
        assert_equal(result, [np.full((16, 16), 220 if number == 2 else 20)])


def ffmpeg_luma(clip, filters):
    command = ["ffmpeg", "-v", "error", "-i", MEDIA / clip, "-vf"]
    command += [f"trim=end_frame=24,crop=480:360,extractplanes=y,{filters}"]
    command += ["-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    data = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    return np.frombuffer(data, np.uint8).reshape(-1, 360, 480).astype(np.float32)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")
@pytest.mark.parametrize(("order", "lowpass"), [("tff", "off"), ("bff", "linear")])
@pytest.mark.parametrize("clip", ["street.mp4", "cockatoo.mp4"])
def test_real_clips_are_as_good_as_bwdifs(clip, order, lowpass):
    interlace = f"interlace=scan={order}:lowpass={lowpass}"
    truth = ffmpeg_luma(clip, "null")
    theirs = ffmpeg_luma(clip, f"{interlace},bwdif=mode=send_field:parity={order}")
    frames = [Frame("GRAY8", [luma]) for luma in ffmpeg_luma(clip, interlace)]
    ours = np.array([frame.channels[0] for frame in deinterlace(f"field-order={order}", frames)])
    assert ours.shape == theirs.shape == truth.shape
    assert 10 * np.log10(np.mean((ours - truth) ** 2) / np.mean((theirs - truth) ** 2)) <= 0.3
