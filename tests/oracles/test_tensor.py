"""cudatensor against float64, Pillow and torchvision."""

import tempfile
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image

import gst
from frames import APPSINK, DEPTHS, MEDIA, VIDEO, Frame, limits, random_frame, run
from reports import read_rows
from resampling import taps, windows

PILLOW = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}
MATRICES = ["u8x1", "u8x3p", "u8x4", "u8x4p", "u16x3", "f32x1", "f32x3", "f32x3p"]
WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "1:3:0:0": (0.2126, 0.0722)}
GREY = np.array([0.299, 0.587, 0.114])
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@pytest.fixture
def accuracy(backend):
    """In colours from 0 to 255."""
    return 1 if backend == "cuda" else 0.01


def batches(settings, frame, faces=(), frames=1):
    """Each buffer as items × channels × rows × columns, and the reports."""
    with tempfile.NamedTemporaryFile() as file:
        source = f'appsrc name=source caps="{frame.caps()}"'
        with gst.Pipeline(
            f"{source} ! cudatensor {settings} location={file.name} ! {APPSINK}"
        ) as it:
            it.feed("source", [frame.pack()] * frames, faces)
            it.wait()
            return [as_array(*sample) for sample in it.samples("sink")], read_rows(file.name)


def as_array(caps, data):
    fields = dict(field.split("=") for field in caps.split(", ")[1:])
    fields = {name: value.split(")")[1] for name, value in fields.items()}
    items, channels, height, width = (
        int(fields.get(name, 1)) for name in ("batch", "channels", "height", "width")
    )
    samples = np.frombuffer(data, DEPTHS[fields["depth"]]).astype(np.float64)
    if fields["layout"] == "planar":
        return samples.reshape(items, channels, height, width)
    return samples.reshape(items, height, width, channels).transpose(0, 3, 1, 2)


def colours(settings, frame):
    [[item]], _ = batches(f"scale=1 {settings}", frame)
    return item


def weights(method, antialias, samples, centres, scale):
    """The weight of each of `samples` for each of `centres`."""
    centres = np.clip(centres, -0.5, samples - 0.5)
    if method == "area":
        distance = np.arange(samples) - centres[:, None]
        covered = np.minimum(distance + 0.5, scale / 2) - np.maximum(distance - 0.5, -scale / 2)
        return covered.clip(0) / covered.clip(0).sum(axis=1, keepdims=True)
    if method == "lanczos" or (antialias and method != "nearest"):
        return windows(method, samples, centres, scale)
    result = np.zeros((len(centres), samples))
    for index, weight in taps(centres, method):
        result[np.arange(len(centres)), index.clip(0, samples - 1)] += weight
    return result


def exact(frame, width, height, box=None, method="bilinear", antialias=True, clip=True):
    """The RGB, from 0 to 255, of a box that is stretched to this size."""
    x, y, w, h = box or (0, 0, frame.width, frame.height)

    def along(samples, start, length, count, span, site):
        centres = (start + (np.arange(count) + 0.5) * length / count - 0.5 - site) / span
        return weights(method, antialias, samples, centres, length / count / span)

    planes = []
    for c, channel in enumerate(frame.channels[:3]):
        (across, down), (left, top) = frame.span(c), frame.site(c)
        rows = along(channel.shape[0], y, h, height, down, top)
        planes.append(rows @ channel @ along(channel.shape[1], x, w, width, across, left).T)

    white = limits(frame.format)[1]
    if frame.is_yuv:
        colorimetry, unit = frame.fields["colorimetry"], (white + 1) / 256
        full, (kr, kb) = colorimetry.startswith("1:"), WEIGHTS[colorimetry]
        luma = planes[0] / white if full else (planes[0] / unit - 16) / 219
        u, v = ((plane - 128 * unit) / (white if full else 224 * unit) for plane in planes[1:])
        red, blue = luma + 2 * (1 - kr) * v, luma + 2 * (1 - kb) * u
        rgb = np.array([red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue])
    else:
        rgb = np.broadcast_to(planes, (3, height, width)) / white
    return 255 * (rgb.clip(0, 1) if clip else rgb)


def picture_of(format, width=67, height=35, **fields):
    if format in VIDEO and VIDEO[format].family == "yuv":
        fields = {"colorimetry": "bt709", "chroma_site": "mpeg2", **fields}
    return random_frame(format, width, height, **fields)


def assert_near(actual, expected, limit):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= limit


@pytest.mark.parametrize("format", [*VIDEO, *MATRICES])
def test_every_format(format, accuracy):
    frame = picture_of(format)
    for width, height in (28, 14), (101, 47):
        actual = colours(f"width={width} height={height}", frame)
        assert_near(actual, exact(frame, width, height), accuracy)


@pytest.mark.parametrize("format", ["RGB", "NV12", "P010_10LE"])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("method", [*PILLOW, "nearest", "area"])
def test_methods(method, antialias, format, accuracy):
    frame = picture_of(format)
    for width, height in (29, 14), (4, 90), (150, 1):
        actual = colours(f"width={width} height={height} {method=!s} {antialias=}", frame)
        assert_near(actual, exact(frame, width, height, None, method, antialias), accuracy)


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "nearest", "area"])
def test_methods_are_those_of_cudaresize(method, accuracy):
    frame, settings = picture_of("RGB"), f"width=40 height=50 method={method} antialias=false"
    resized = run(f"cudaresize {settings}", frame)
    assert_near(colours(settings, frame), np.array(resized.channels), 1 + accuracy)


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("colorimetry", WEIGHTS)
def test_colorimetry_and_chroma_site(colorimetry, site, accuracy):
    frame = picture_of("I420", 64, 48, colorimetry=colorimetry, chroma_site=site)
    assert_near(colours("", frame), exact(frame, 64, 48), accuracy)


@pytest.mark.parametrize("layout", ["planar", "interleaved"])
@pytest.mark.parametrize("depth", ["f32", "f16", "u8"])
@pytest.mark.parametrize("order", ["rgb", "bgr", "gray"])
@pytest.mark.parametrize("width", [32, 33])
def test_order_depth_and_layout(width, order, depth, layout, accuracy):
    frame = picture_of("NV12")
    rgb = exact(frame, width, 20, clip=False)
    chosen = {"rgb": rgb, "bgr": rgb[::-1], "gray": np.tensordot(GREY, rgb, 1)[None]}[order]
    [[item]], _ = batches(f"{width=} height=20 {order=!s} {depth=!s} {layout=!s}", frame)
    rounding = {"f32": 0, "f16": 255 / 4096, "u8": 0.5}[depth]
    assert_near(item * (1 if depth == "u8" else 255), chosen.clip(0, 255), accuracy + rounding)


def test_mean_and_std_are_in_the_order_of_the_item(accuracy):
    frame = picture_of("RGBA")
    [[item]], _ = batches("order=bgr scale=1/2 mean=10,20,30 std=1,-2,4", frame)
    mean, std = np.reshape([10, 20, 30], (3, 1, 1)), np.reshape([1, -2, 4], (3, 1, 1))
    assert_near(item, (np.array(frame.channels[2::-1]) / 2 - mean) / std, accuracy)


@pytest.mark.parametrize("scale", ["1e-9", "1/255", "-3", "300"])
def test_halves_are_the_rounded_floats(scale):
    frame = picture_of("GRAY16_LE", 128, 64)
    [halves], [floats] = (batches(f"{scale=!s} depth={d}", frame)[0] for d in ("f16", "f32"))
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(halves, floats.astype(np.float16))


@cache
def photograph(width, height):
    _, bgr = cv2.VideoCapture(str(MEDIA / "street.mp4")).read()
    return Image.fromarray(bgr[..., ::-1]).resize((width, height), Image.Resampling.LANCZOS)


def as_frame(image):
    return Frame("RGB", list(np.asarray(image).transpose(2, 0, 1)))


def pillows(image, size, method="bilinear", box=None):
    """In floats, so that Pillow rounds nothing."""
    resized = [band.convert("F").resize(size, PILLOW[method], box) for band in image.split()]
    return np.array(resized, np.float64).clip(0, 255)


@pytest.mark.parametrize("method", PILLOW)
def test_stretch_is_pillows(method, accuracy):
    image = photograph(640, 360)
    actual = colours(f"width=224 height=200 {method=!s}", as_frame(image))
    assert_near(actual, pillows(image, (224, 200), method), accuracy)
    rounded = np.asarray(image.resize((224, 200), PILLOW[method])).transpose(2, 0, 1)
    assert np.abs(actual - rounded).mean() < 0.35


@pytest.mark.parametrize(
    ("size", "resized", "corner"),
    [
        ((640, 360), (160, 90), (0, 35)),
        ((333, 500), (107, 160), (26, 0)),
        ((64, 33), (160, 82), (0, 39)),
    ],
)
def test_letterbox(size, resized, corner, accuracy):
    image, (width, height), (left, top) = photograph(*size), resized, corner
    expected = np.tile(np.reshape([114.0, 7, 250], (3, 1, 1)), (160, 160))
    expected[:, top : top + height, left : left + width] = pillows(image, resized)
    actual = colours("width=160 height=160 fit=letterbox fill=114,7,250", as_frame(image))
    assert_near(actual, expected, accuracy)


@pytest.mark.parametrize(
    ("size", "fraction", "resized", "corner"),
    [
        ((640, 360), 0.875, (455, 256), (116, 16)),
        ((375, 500), 0.875, (256, 341), (16, 58)),
        ((500, 333), 0.95, (352, 235), (64, 6)),
        ((300, 300), 224 / 232, (232, 232), (4, 4)),
        ((100, 75), 1, (298, 224), (37, 0)),
    ],
)
def test_crop(size, fraction, resized, corner, accuracy):
    image, (left, top) = photograph(*size), corner
    actual = colours(f"width=224 height=224 fit=crop crop-fraction={fraction}", as_frame(image))
    assert_near(actual, pillows(image, resized)[:, top : top + 224, left : left + 224], accuracy)


@pytest.mark.parametrize("size", [(640, 360), (375, 500), (501, 333), (227, 226), (90, 131)])
@pytest.mark.parametrize(("method", "short"), [("bilinear", 256), ("bicubic", 235)])
def test_torchvisions_resize_and_center_crop(method, short, size, accuracy):
    transforms = pytest.importorskip("torchvision.transforms.v2.functional")
    image = photograph(*size)
    floats = transforms.pil_to_tensor(image) / 255
    resized = transforms.resize(
        floats, [short], transforms.InterpolationMode(method), antialias=True
    )
    expected = transforms.normalize(transforms.center_crop(resized, [224]).clamp(0, 1), MEAN, STD)
    settings = (
        f"width=224 height=224 fit=crop crop-fraction={224 / short} {method=!s} "
        f'mean="{MEAN}" std="{STD}"'
    )
    [[item]], _ = batches(settings, as_frame(image))
    assert_near(item, expected.numpy(), (accuracy + 0.01) / 255 / min(STD))


def test_anamorphic_frames_keep_their_shape():
    frame = Frame("GRAY8", [np.full((40, 40), 255)], {"pixel-aspect-ratio": "2/1"})
    assert colours("height=10", frame).shape == (3, 10, 20)
    boxed = colours("width=20 height=20 fit=letterbox", frame)
    assert list(np.flatnonzero(boxed[0, :, 0])) == list(range(5, 15))


@pytest.mark.parametrize("method", PILLOW)
def test_fractional_boxes_are_pillows(method, accuracy):
    image, boxes = photograph(320, 180), [(10.25, 20.5, 200.5, 150.125), (300.5, 0, 19.5, 7.75)]
    roi = ";".join(",".join(map(str, box)) for box in boxes)
    [items], _ = batches(
        f'width=48 height=40 scale=1 batch=2 {method=!s} roi="{roi}"', as_frame(image)
    )
    for item, (x, y, w, h) in zip(items, boxes, strict=True):
        assert_near(item, pillows(image, (48, 40), method, (x, y, x + w, y + h)), accuracy)


@pytest.mark.parametrize("order", ["rgb", "bgr", "gray"])
def test_margin_and_overhang(order, accuracy):
    frame, fill = picture_of("Y444", 64, 48), np.array([10.0, 100, 200])
    expected = exact(frame, 30, 30, (-8, 28, 60, 30), clip=False)
    expected[:, :, :4] = expected[:, 20:] = fill.reshape(3, 1, 1)
    grey = np.tensordot(GREY, expected, 1)[None]
    expected = {"rgb": expected, "bgr": expected[::-1], "gray": grey}[order].clip(0, 255)
    settings = f"width=30 height=30 roi=2,33,40,20 roi-margin=0.25 fill=10,100,200 {order=!s}"
    assert_near(colours(settings, frame), expected, accuracy)


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
@pytest.mark.parametrize(
    "box", ["5,5,0,9", "100,0,9,9", "-1e300,0,1e308,9", "1,1,1e-300,1", "0,-9e8,9,1"]
)
def test_a_box_that_shows_nothing_is_filled(box, fit):
    item = colours(f"width=8 height=8 fill=9 roi={box} {fit=!s}", picture_of("NV12"))
    assert_near(item, np.full((3, 8, 8), 9), 1e-4)


def test_more_boxes_give_more_buffers(accuracy):
    frame, faces = picture_of("NV12"), [(2 * n, n, 20 + n, 15) for n in range(4)]
    settings = "width=13 height=9 scale=1 mean=5 batch=2 roi=1,2,30,20 roi-type=face"
    buffers, reports = batches(settings, frame, faces, frames=2)
    expected = [exact(frame, 13, 9, box) - 5 for box in [(1, 2, 30, 20), *faces]]
    assert_near(np.concatenate(buffers), np.array([*expected, 0 * expected[0]] * 2), accuracy)
    assert not buffers[-1][-1].any()
    assert [(row["frame"], row["first"], row["count"]) for row in reports] == [
        (number, first, count) for number in (0, 1) for first, count in [(0, 2), (2, 2), (4, 1)]
    ]


@pytest.mark.parametrize("settings", ["roi=[]", "roi-type=car"])
def test_no_boxes_give_no_buffer(settings):
    assert batches(settings, picture_of("RGB"), faces=[(1, 1, 9, 9)]) == ([], [])


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop crop-fraction=0.8"])
def test_the_report_maps_an_item_back(fit, accuracy):
    y, x = np.mgrid[:200, :250]
    settings = f"width=40 height=50 scale=1 fill=255 roi=30.5,20,170,111 {fit=!s}"
    [[item]], [report] = batches(settings, Frame("RGB", [x, y, 0 * x]))
    shown = item[2] < 1
    assert shown.sum() > 1000
    for centres, channel, axis in zip(np.mgrid[:50, :40][::-1] + 0.5, item, "xy", strict=False):
        places = centres * report[f"scale-{axis}-0"] + report[f"offset-{axis}-0"]
        # The samples of a widened filter are not quite balanced about its centre.
        assert_near(channel[shown] + 0.5, places[shown], accuracy + 0.1)


@pytest.mark.parametrize(
    ("settings", "format", "message"),
    [
        ("std=1,0,1", "RGB", '"std": expected a number to divide by'),
        ("mean=1,2", "RGB", '"mean": expected one value or three, not 2'),
        ("order=gray scale=1,2,3", "RGB", '"scale": expected one value for order=gray'),
        ("scale=1e200", "RGB", '"scale": expected at most'),
        ("fill=256", "RGB", '"fill": expected a colour from 0 to 255'),
        ("roi=1,2,3", "RGB", '"roi": expected rows of x,y,w,h'),
        ("width=2048 height=2048 batch=100", "RGB", "under 4 GiB, not a batch of 100"),
        ("", "s16x1", "expected grey, RGB or RGBA"),
        ("", "u8x2", "expected grey, RGB or RGBA"),
    ],
)
def test_refusals(settings, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        batches(settings, picture_of(format))
