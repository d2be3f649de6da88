"""cudagraphcut on pictures, against masks that are known and against OpenCV's grabCut."""

from functools import cache

import cv2
import numpy as np
import pytest

import gst
from frames import APPSINK, KINDS, Frame, assert_equal, play, random_frame, run, unpack
from gst import PipelineError
from subjects import as_frame, box_around, coarse, cut, overlap, pasted

PICTURES = range(16)
PLAIN = 4  # a picture whose subject stands out


def roi(mask, margin=6):
    return "roi=" + ",".join(map(str, box_around(mask, margin)))


def masks_of(settings, pictures, seeds=None):
    frames, _ = cut(settings, [as_frame(picture) for picture in pictures], seeds and [seeds])
    return [frame.channels[0] for frame in frames]


@cache
def opencv_score(seed):
    picture, truth = pasted(seed)
    classes = np.zeros(truth.shape, np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(picture, classes, box_around(truth), None, None, 5, cv2.GC_INIT_WITH_RECT)
    return overlap(classes & 1, truth)


def test_grabcut_is_as_right_as_opencv():
    scores = [
        overlap(*masks_of(roi(truth), [picture]), truth) for picture, truth in map(pasted, PICTURES)
    ]
    assert np.mean(scores) >= np.mean([opencv_score(seed) for seed in PICTURES])
    assert np.median(scores) > 0.97


def test_a_start_by_contrast_is_as_right_as_opencv():
    scores = [
        overlap(*masks_of(f"{roi(truth)} start=contrast", [picture]), truth)
        for picture, truth in map(pasted, PICTURES)
    ]
    assert np.mean(scores) >= np.mean([opencv_score(seed) for seed in PICTURES])


@pytest.mark.parametrize("box", ["0,0,160,120", "-9,-9,300,300", "0,0,150,120", "30,0,100,120"])
@pytest.mark.parametrize("downscale", [1, 3])
@pytest.mark.parametrize("radius", [20, 45])
@pytest.mark.parametrize("noise", [0, 4])
def test_a_start_by_contrast_in_a_box_that_touches_the_edges(box, downscale, radius, noise):
    y, x = np.mgrid[:120, :160]
    truth = np.hypot(x - 80, y - 60) < radius
    behind = np.where((y < 48)[..., None], (120, 160, 220), (60, 130, 50))
    picture = np.where(truth[..., None], (200, 70, 60), behind)
    picture = picture + np.random.default_rng(0).normal(0, noise, picture.shape)
    masks = masks_of(f"start=contrast roi={box} downscale={downscale}", [picture] * 2)
    assert min(overlap(mask, truth) for mask in masks) > (0.99 if downscale == 1 else 0.8)


def test_a_start_by_contrast_keeps_a_subject_that_runs_out_of_the_frame():
    y, x = np.mgrid[:120, :160]
    head, coat = np.hypot(x - 80, y - 45) < 30, (y > 70) & (abs(x - 80) < 40)
    picture = np.random.default_rng(0).normal((120, 160, 220), 4, (120, 160, 3))
    picture[head] += 80, 0, -90
    picture[coat] -= 90, 120, 100
    [mask] = masks_of("start=contrast roi=30,5,100,115", [picture])
    assert overlap(mask, head | coat) > 0.99


def test_a_start_by_contrast_obeys_strokes_and_takes_degenerate_input():
    picture, truth = pasted(PLAIN)
    strokes = np.full((120, 160), 128)
    strokes[0, :9], strokes[60, 80] = 255, 0
    [mask] = masks_of("start=contrast", [picture], Frame("GRAY8", [strokes]))
    assert (mask == strokes)[strokes != 128].all()
    assert mask[truth].mean() > 0.9 * 255
    assert not np.any(masks_of("start=contrast", [0 * picture + 90] * 2))
    assert not np.any(masks_of("start=contrast roi=500,500,9,9", [picture] * 2))
    assert np.all(masks_of("start=contrast", [picture[:1, :1]] * 2))


@pytest.mark.parametrize("hard", [False, True])
def test_refine_improves_on_its_input(hard):
    before, after = [], []
    for seed in PICTURES[:8]:
        picture, truth = pasted(seed, 320, 240)
        given = coarse(truth, seed)
        given = 1.0 * (given > 0.5) if hard else given
        [mask] = masks_of("mode=refine", [picture], Frame("f32x1", [given]))
        before.append(1 - overlap(cv2.resize(given, (320, 240)) > 0.5, truth))
        after.append(1 - overlap(mask, truth))
    assert np.less(after, before).all()
    assert np.mean(after) < np.mean(before) / 3


def test_refine_keeps_to_its_boxes():
    picture, truth = pasted(PLAIN)
    [mask] = masks_of("mode=refine roi=0,0,80,120", [picture], Frame("GRAY8", [truth * 255]))
    assert not mask[:, 80:].any()
    assert overlap(mask[:, :80], truth[:, :80]) > 0.95


@pytest.mark.parametrize("settings", ["", "connectivity=4", "downscale=2", "downscale=3"])
def test_a_trimap_is_obeyed(settings):
    picture, truth = pasted(PLAIN, 161, 121)
    near = cv2.blur(truth.astype(float), (15, 15))
    trimap = np.where(near < 0.01, 0, np.where(near > 0.99, 255, 77))
    trimap[3, 3], trimap[60, 80] = 255, 0
    [frame], [report] = cut(settings, [as_frame(picture)], [Frame("GRAY8", [trimap])])
    [mask] = frame.channels
    assert (mask == trimap)[trimap != 77].all()
    assert overlap(mask, truth) > 0.9
    assert report["foreground-fraction"] == np.mean(mask == 255)


def test_strokes_in_the_alpha_of_a_smaller_frame():
    picture, truth = pasted(PLAIN)
    strokes = np.full((60, 80), 128)
    strokes[[2, -3]] = strokes[:, [2, -3]] = 0
    strokes[22:38, 40] = strokes[30, 32:48] = 255
    [mask] = masks_of("mask-channel=alpha", [picture], Frame("RGBA", [0 * strokes] * 3 + [strokes]))
    assert overlap(mask, truth) > 0.9


@pytest.mark.parametrize("format", [*KINDS, "u8x1", "u16x3", "f32x1", "f32x3p", "u8x4"])
def test_every_format_and_alpha_output(format):
    truth = np.zeros((36, 66), bool)
    truth[10:26, 20:44] = True
    frame = random_frame(format, 66, 36)
    for c, channel in enumerate(frame.channels):
        across, down = frame.span(c)
        channel[...] = (
            channel.max() * (0.3 + 0.4 * truth[::down, ::across] * (c == 0)) + channel / 64
        )
    [mask], _ = cut("smoothness=10", [frame])
    assert_equal(mask, [truth * 255])
    colors = run("cudacvtcolor format=RGBA", frame).channels[:3]
    assert_equal(run("cudagraphcut smoothness=10 output=alpha", frame), [*colors, truth * 255])


@pytest.mark.parametrize("mode", ["grabcut", "refine"])
@pytest.mark.parametrize("flat", [False, True])
def test_degenerate_seeds_give_a_defined_mask(mode, flat):
    picture = np.full((120, 160, 3), 90) if flat else pasted(PLAIN)[0]

    def mask_for(seeds):
        return masks_of(f"mode={mode}", [picture], Frame("GRAY8", [seeds]))[0]

    unknown = np.full((120, 160), 128)
    assert not mask_for(0 * unknown).any()
    assert mask_for(0 * unknown + 255).all()
    assert mask_for(unknown).all()
    four = unknown.copy()
    four[60, 80:82], four[0, :2] = 255, 0
    mask = mask_for(four)
    assert np.isin(mask, (0, 255)).all()
    assert mode == "refine" or (mask == four)[four != 128].all()


def test_degenerate_boxes_give_a_defined_mask():
    picture, _ = pasted(PLAIN)
    assert not np.any(masks_of("", [0 * picture + 90] * 2))
    assert not np.any(masks_of("roi=500,500,9,9", [picture] * 2))
    assert not np.any(masks_of("roi-type=dog", [picture] * 2))
    assert np.all(masks_of("roi=0,0,160,120", [picture] * 2))
    assert np.all(masks_of("downscale=64", [picture[:1, :1]] * 2))


def test_the_mask_follows_its_subject_and_does_not_flicker():
    picture, truth = pasted(PLAIN)
    random = np.random.default_rng(0)
    shifts = [*range(-12, 12, 2), *[12] * 6]
    clip = [
        (np.roll(picture, s, 1) + random.normal(0, 3, picture.shape)).clip(0, 255) for s in shifts
    ]
    masks = masks_of(roi(truth, 18), clip)
    assert min(overlap(m, np.roll(truth, s, 1)) for m, s in zip(masks, shifts, strict=True)) > 0.95
    assert min(overlap(masks[-1], mask) for mask in masks[-6:]) > 0.99


def test_models_are_learnt_again_when_they_are_of_no_use():
    def flows(pictures, settings=""):
        return [row["flow"] for row in cut(settings, list(map(as_frame, pictures)))[1]]

    picture, _ = pasted(PLAIN)
    other = pasted(PLAIN + 2)[0]
    [first], [other_first] = flows([picture]), flows([other])
    _, later, after_the_change = flows([picture, picture, other])
    assert later != first
    assert after_the_change == other_first
    assert flows([picture] * 2, "temporal=false") == [first] * 2

    # So small a subject makes no new scene.
    empty = 0 * picture + 90
    spot = empty.copy()
    spot[50:62, 70:82] = 130
    assert overlap(masks_of("", [empty, spot])[1], spot[..., 0] > 90) == 1


def test_time_limit_still_gives_a_mask():
    picture, truth = pasted(PLAIN)
    [frame], [report] = cut(f"{roi(truth)} time-limit=0.001", [as_frame(picture)])
    assert report["converged"] == 0
    assert overlap(frame.channels[0], truth) > 0.5


def test_eight_instances_beside_other_filters():
    frames = [as_frame(np.roll(pasted(PLAIN)[0], shift, 1)) for shift in range(6)]
    chains = [
        f"cudagraphcut iterations=2 connectivity={4 + i % 2 * 4} smoothness={5 + 6 * i}"
        for i in range(8)
    ]
    line = f'appsrc name=source caps="{frames[0].caps()}" ! cudavisionupload ! tee name=t'
    for i, chain in enumerate(chains):
        line += f" t. ! queue ! {chain} ! {APPSINK.replace('=sink', f'=sink{i}')}"
        line += " t. ! queue ! cudagaussian sigma=3 ! cudamorph ! cudastats ! fakesink"
    with gst.Pipeline(line) as pipeline:
        pipeline.feed("source", [frame.pack() for frame in frames])
        pipeline.wait()
        together = [[unpack(*sample) for sample in pipeline.samples(f"sink{i}")] for i in range(8)]
    for chain, masks in zip(chains, together, strict=True):
        for mask, solo in zip(
            masks, play(f"{{main}} ! {chain} ! {{sink}}", main=frames), strict=True
        ):
            assert_equal(mask, solo.channels)


def test_background_blur_line():
    picture, truth = pasted(PLAIN)
    frame = run("cudacvtcolor format=I420", as_frame(picture))
    results = play(
        "{main} ! tee name=t ! queue ! "
        "cudagaussian name=b sigma=12 mask-invert=true mask-mode=blend ! videoconvert ! {sink} "
        f"t. ! queue ! cudagraphcut {roi(truth)} ! cudagaussian sigma=2 ! b.mask",
        main=[frame] * 3,
    )
    near = cv2.blur(truth.astype(float), (17, 17))

    def roughness(image):
        return np.square(cv2.Laplacian(image.channels[0], -1))[near < 0.001].mean()

    assert len(results) == 3
    for result in results:
        assert (result.channels[0] == frame.channels[0])[near > 0.999].all()
        assert roughness(result) < roughness(frame) / 10


@pytest.mark.parametrize(
    ("settings", "frame", "message"),
    [
        ("connectivity=6", ("GRAY8",), '"connectivity".*4 or 8'),
        ("mode=network output=alpha", ("s32x5p",), '"output".*no picture'),
        ("", ("s32x5p",), '"mode".*network'),
        ("", ("f32x2",), '"mode".*RGB'),
        ("", ("GRAY8", 8193, 1), "at most 8192x8192"),
        ("mode=network", ("s32x5p", 1, 8193), "at most 8192x8192"),
    ],
)
def test_bad_settings_and_input(settings, frame, message):
    with pytest.raises(PipelineError, match=message):
        cut(settings, [random_frame(*frame)])


def test_a_matrix_that_is_not_of_its_colorspace_is_refused():
    with pytest.raises(PipelineError, match=r'"mode".*1 u8 in hsv'):
        run("cudagraphcut", random_frame("u8x1", colorspace="hsv"))
