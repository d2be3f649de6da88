"""cudafilter2d, cudasobel and cudalaplacian."""

import math

import cv2
import numpy as np
import pytest

import gst
from frames import (
    BORDERS,
    FORMATS,
    USUAL,
    Frame,
    assert_close,
    assert_equal,
    black,
    pad,
    random_frame,
    run,
)
from selections import blobs, masked, mix, weights_of

SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])


def correlate(channel, kernel, border, value=0, anchor=None):
    """In the type of `channel` and `kernel`, which may be Python's exact integers."""
    rows, columns = kernel.shape
    height, width = channel.shape
    x, y = anchor or (columns // 2, rows // 2)
    padded = pad(channel, columns, rows, border, value)[rows - y :, columns - x :]
    return sum(w * padded[j : j + height, i : i + width] for (j, i), w in np.ndenumerate(kernel))


def filtered(frame, function, keep_chroma=False):
    """The result of `function(channel, its black)`, for luma alone and with alpha kept."""
    count = 1 if frame.is_yuv else 3 if frame.has_alpha else len(frame.channels)
    kept = frame.channels[count:] if keep_chroma or not frame.is_yuv else []
    return [function(frame.channels[c], black(frame, c)) for c in range(count)] + kept


def filter2d(frame, kernel, border="replicate", anchor=None):
    return filtered(frame, lambda c, value: correlate(c, kernel, border, value, anchor), True)


def random_kernel(width, height):
    return np.random.default_rng(width).uniform(-1, 2, (height, width)) / (width * height)


def setting(kernel):
    return f'kernel="{kernel.tolist()}"'


@pytest.mark.parametrize("format", FORMATS)
def test_filter_of_every_format(format):
    frame, kernel = random_frame(format), random_kernel(5, 5)
    result = run(f"cudafilter2d {setting(kernel)} border=constant", frame)
    assert result.format == format
    assert_close(result, filter2d(frame, kernel, "constant"))


@pytest.mark.parametrize("format", USUAL)
@pytest.mark.parametrize(
    ("width", "height", "anchor"),
    [(3, 3, None), (7, 7, None), (4, 2, None), (9, 1, (8, 0)), (20, 13, (3, 12)), (63, 63, None)],
)
def test_filter_sizes_and_anchors(format, width, height, anchor):
    frame, kernel = random_frame(format), random_kernel(width, height)
    anchors = f"anchor-x={anchor[0]} anchor-y={anchor[1]}" if anchor else ""
    result = run(f"cudafilter2d {setting(kernel)} {anchors}", frame)
    assert_close(result, filter2d(frame, kernel, anchor=anchor))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (41, 23)])
@pytest.mark.parametrize(("format", "taps"), [("GRAY8", 7), ("BGR", 31), ("s16x1", 31)])
def test_filter_borders_even_of_frames_smaller_than_the_kernel(border, size, format, taps):
    frame, kernel = random_frame(format, *size), random_kernel(taps, taps)
    values = [250, 20, 90][: len(frame.channels)]
    result = run(f'cudafilter2d {setting(kernel)} border={border} border-value="{values}"', frame)
    assert_close(
        result,
        [correlate(c, kernel, border, v) for c, v in zip(frame.channels, values, strict=True)],
    )


def test_filter_agrees_with_opencv():
    frame, kernel = random_frame("f32x1"), random_kernel(6, 5)
    expected = cv2.filter2D(frame.channels[0], -1, kernel, anchor=(1, 3), delta=0.25)
    settings = f"{setting(kernel)} anchor-x=1 anchor-y=3 offset=0.25 border=reflect101"
    assert_close(run(f"cudafilter2d {settings}", frame), [expected])


@pytest.mark.parametrize("format", USUAL)
def test_filter_is_the_identity_by_default(format):
    frame = random_frame(format)
    assert_equal(run("cudafilter2d", frame), frame.channels)


@pytest.mark.parametrize("format", ["GRAY8", "ARGB", "BGRx", "P010_10LE", "RGBA64_LE"])
@pytest.mark.parametrize("depth", ["u8", "u16", "s16", "s32", "f32"])
def test_filter_scales_to_any_depth(format, depth):
    frame = random_frame(format)
    settings = f"{setting(SHARPEN)} scale=-0.5 offset=7.25 absolute=true depth={depth}"
    result = run(f"cudafilter2d {settings}", frame)
    expected = filtered(
        frame,
        lambda c, _: abs(7.25 - 0.5 * correlate(c, SHARPEN, "replicate")),
        keep_chroma=depth == "u16",
    )
    assert_close(result, expected)


def test_filter_rounds_half_to_even():
    frame = Frame("GRAY8", [[1, 3, 5, 7]])
    assert_equal(run("cudafilter2d kernel=1/2", frame), [[[0, 2, 2, 4]]])


def test_large_weights_that_cancel():
    frame, kernel = random_frame("RGB"), np.array([[1e7 + 0.5, 0, 0, 0, -1e7]])
    frame.channels = [np.repeat(c[:, :1], frame.width, 1) for c in frame.channels]
    assert_close(run(f"cudafilter2d {setting(kernel)}", frame), filter2d(frame, kernel))


@pytest.mark.parametrize(("width", "height"), [(3, 3), (3, 1), (9, 4)])
def test_nan_spoils_its_window_alone(width, height):
    frame, kernel = random_frame("f32x1"), random_kernel(width, height)
    frame.channels[0][10, 20] = np.nan
    [result] = run(f"cudafilter2d {setting(kernel)}", frame).channels
    np.testing.assert_allclose(result, filter2d(frame, kernel)[0], atol=1e-5)
    [whole] = run(f"cudafilter2d {setting(kernel)} offset=9 depth=u8", frame).channels
    np.testing.assert_array_equal(whole == 0, np.isnan(result))


@pytest.mark.parametrize("element", [f"cudafilter2d {setting(SHARPEN)}", "cudasobel"])
def test_alpha_is_processed_on_request(element):
    frame = random_frame("ABGR")
    [alone] = run(element, Frame("GRAY8", frame.channels[3:])).channels
    np.testing.assert_array_equal(run(f"{element} process-alpha=true", frame).channels[3], alone)


@pytest.mark.parametrize("format", USUAL)
def test_filter_under_a_mask(format):
    frame, kernel = random_frame(format), random_kernel(7, 7)
    mask = blobs(frame)
    result = masked(f"cudafilter2d {setting(kernel)}", frame, mask)
    assert_close(result, mix(frame, filter2d(frame, kernel), mask.channels[0]))


@pytest.mark.parametrize("border", BORDERS)
def test_filter_in_boxes_reads_around_them(border):
    frame, kernel = random_frame("NV12", 300, 200), random_kernel(21, 9)
    boxes = [(111, 77, 33, 21), (280, 190, 50, 50)]
    settings = f'{setting(kernel)} anchor-x=1 border={border} roi="{[list(b) for b in boxes]}"'
    expected = mix(frame, filter2d(frame, kernel, border, (1, 4)), weights_of(frame, boxes))
    assert_close(run(f"cudafilter2d {settings}", frame), expected)


def test_unselected_pixels_change_depth_too():
    frame = random_frame("NV12")
    result = run(f"cudafilter2d {setting(SHARPEN)} depth=s16 roi=11,7,33,21", frame)
    weights = weights_of(frame, [(11, 7, 33, 21)])
    assert_equal(result, mix(frame, filter2d(frame, SHARPEN), weights)[:1])


def taps(order, size):
    """Exact integers, where OpenCV's getDerivKernels() gives floats."""
    if size == 1 and order == 0:
        return np.array([0, 1, 0], object)
    smooth = max(size, 3) - 1 - order
    differences = [(-1) ** (order - i) * math.comb(order, i) for i in range(order + 1)]
    return np.convolve(differences, [math.comb(smooth, i) for i in range(smooth + 1)]).astype(
        object
    )


def partial(channel, dx, dy, size, border="reflect101", value=0):
    across, down = taps(dx, size), taps(dy, size)
    rows = correlate(channel, across[None], border, value)
    return correlate(rows, down[:, None], border, value * across.sum())


@pytest.mark.parametrize("format", FORMATS)
def test_derivatives_of_every_format(format):
    frame = random_frame(format)
    unsigned = format[0] not in "sf"

    def length(channel, _):
        return np.hypot(*(cv2.Sobel(channel, -1, dx, 1 - dx) for dx in (0, 1))) / 4

    def laplacian(channel, _):
        return (abs if unsigned else np.array)(cv2.Laplacian(channel, -1))

    for chain, function in ("cudasobel scale=0.25", length), ("cudalaplacian", laplacian):
        result = run(chain, frame)
        grey = frame.is_yuv and ("GRAY8" if frame.video.bits == 8 else "GRAY16_LE")
        assert result.format == (grey or format)
        assert_close(result, filtered(frame, function))


@pytest.mark.parametrize("format", ["GRAY8", "RGBA", "P010_10LE"])
@pytest.mark.parametrize(
    ("dx", "dy", "size"),
    [(1, 0, 1), (1, 2, 1), (0, 1, 3), (2, 2, 3), (3, 0, 5), (1, 1, 7), (0, 6, 9), (1, 0, -1)],
)
def test_sobel_is_opencvs(format, dx, dy, size):
    frame = random_frame(format)
    kernel = "scharr=true" if size < 0 else f"kernel-size={size}"
    result = run(f"cudasobel dx={dx} dy={dy} {kernel} depth=s32", frame)
    assert_equal(result, filtered(frame, lambda c, _: cv2.Sobel(c, -1, dx, dy, ksize=size)))


@pytest.mark.parametrize("format", USUAL)
@pytest.mark.parametrize("size", [3, 5, 11, 31])
def test_laplacian_is_opencvs(format, size):
    frame, scale = random_frame(format), 0.25 ** (size - 2)
    result = run(f"cudalaplacian kernel-size={size} scale={scale} absolute=false", frame)
    assert_close(result, filtered(frame, lambda c, _: scale * cv2.Laplacian(c, -1, ksize=size)))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (37, 9)])
@pytest.mark.parametrize("kernel_size", [3, 9, 31])
def test_gradient_borders(border, size, kernel_size):
    frame, scale = random_frame("GRAY8", *size), 0.25 ** (kernel_size - 3)
    settings = f"kernel-size={kernel_size} scale={scale} border={border} border-value=200"
    across, down = (
        partial(frame.channels[0], dx, 1 - dx, kernel_size, border, 200).astype(float)
        for dx in (1, 0)
    )
    assert_close(run(f"cudasobel {settings} depth=u16", frame), [scale * np.hypot(across, down)])


def test_31_taps_cancel_exactly():
    # A ramp has no second derivative, but the terms of its sum are near 2^72.
    y, x = np.mgrid[:40, :50]
    ramp = 60001 - 701 * x - 333 * y
    result = run("cudasobel dx=2 kernel-size=31 offset=5 depth=s32", Frame("GRAY16_LE", [ramp]))
    exact = partial(ramp.astype(object), 2, 0, 31) + 5
    assert exact[20, 25] == 5
    assert_equal(result, [np.clip(exact, -(2**31), 2**31 - 1)])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("", 40), ("absolute=false", 0), ("offset=30", 10), ("depth=s16", -40), ("depth=f32", -40)],
)
def test_absolute_acts_on_unsigned_results(settings, expected):
    frame = Frame("GRAY8", [[20, 15, 10]])
    assert run(f"cudasobel dx=1 {settings}", frame).channels[0][0, 1] == expected


def test_laplacian_of_a_dot():
    dot, expected = np.zeros((2, 7, 7))
    dot[3, 3] = 10
    expected[2:5, 2:5] = [[0, 20, 0], [20, -80, 20], [0, 20, 0]]
    assert_equal(run("cudalaplacian scale=2 depth=s16", Frame("GRAY8", [dot])), [expected])


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (f"cudafilter2d {setting(np.ones((1, 64)))}", '"kernel": expected at most 63x63, not 64x1'),
        ('cudafilter2d kernel="1,2;3"', '"kernel": expected'),
        ("cudafilter2d kernel=1,1/0", '"kernel": expected a finite number'),
        ("cudafilter2d anchor-x=1", '"anchor-x": expected less than'),
        ("cudafilter2d kernel=1,2,1 anchor-y=1", '"anchor-y": expected less than'),
        ("cudafilter2d border-value=1,2", '"border-value": expected one value'),
        ("cudasobel kernel-size=4", '"kernel-size": expected an odd number'),
        ("cudasobel dx=3", '"dx": expected less than the kernel\'s 3 taps'),
        ("cudasobel dy=5 kernel-size=5", '"dy": expected less than the kernel\'s 5 taps'),
        ("cudasobel scharr=true dx=1 dy=1", '"scharr": expected'),
        ("cudasobel scharr=true kernel-size=5", '"scharr": expected'),
        ("cudalaplacian kernel-size=2", '"kernel-size": expected an odd number'),
        ("cudalaplacian border-value=1,2", '"border-value": expected one value'),
    ],
    ids=lambda text: text[:40],
)
def test_bad_settings(chain, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(chain, random_frame("RGB"))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (37, 9)])
@pytest.mark.parametrize("kernel_size", [3, 31])
def test_laplacian_borders_scale_and_offset(border, size, kernel_size):
    frame, scale = random_frame("GRAY8", *size), 0.25 ** (kernel_size - 3)
    settings = f"kernel-size={kernel_size} scale={scale} border={border} border-value=200"
    total = sum(partial(frame.channels[0], d, 2 - d, kernel_size, border, 200) for d in (2, 0))
    result = run(f"cudalaplacian {settings} offset=7 depth=s16", frame)
    assert_close(result, [scale * total.astype(float) + 7])
