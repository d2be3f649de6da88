"""Times PyTorch and CV-CUDA on the work of some kernel rows, where they are installed."""

import importlib
import importlib.util
import itertools
import math
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

WIDTH, HEIGHT = 3840, 2160
AFFINE = np.array([[0.985, -0.174, HEIGHT * 0.1], [0.174, 0.985, WIDTH * -0.08]])
PERSPECTIVE = np.array([[1.1, 0.1, -20], [0.02, 1.15, -30], [2e-5, 4e-5, 1]])
RING_BYTES = 400 << 20
BATCHES, MOST_LAUNCHES, BATCH_MICROSECONDS = 7, 20, 20_000
HEAD_START = 10**7  # GPU cycles


def installed(name: str) -> Any:
    return importlib.util.find_spec(name) and importlib.import_module(name)


torch, cvcuda = installed("torch"), installed("cvcuda")

# A row's name, the arguments of each frame of a ring, and the call that takes them.
Work = tuple[str, list[Any], Callable[..., object]]


def ring(channels: int, height: int = HEIGHT, width: int = WIDTH, depth: str = "uint8") -> Any:
    count = RING_BYTES // (channels * height * width * np.dtype(depth).itemsize)
    frames = torch.randint(256, (count, height, width, channels), dtype=torch.uint8, device="cuda")
    return frames.to(getattr(torch, depth)).split(1)


def microseconds(frames: list[Any], call: Callable[..., object]) -> float:
    """The GPU is held up while a batch is queued, so that Python's time does not count."""
    turns, launches, batches = itertools.cycle(frames), 1, []
    for batch in range(-2, BATCHES):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(HEAD_START)
        start.record()
        for _ in range(launches):
            call(*next(turns))
        stop.record()
        stop.synchronize()
        batches.append(1000 * start.elapsed_time(stop) / launches)
        if batch < 0:
            launches = int(np.clip(BATCH_MICROSECONDS / batches[-1], 1, MOST_LAUNCHES))
    return float(statistics.median(batches[2:]))


def barrel() -> Any:
    """The map of the remap rows."""
    x, y = np.meshgrid(np.arange(WIDTH) - WIDTH / 2, np.arange(HEIGHT) - HEIGHT / 2)
    gain = 1 - 0.2 * (x * x + y * y) / (WIDTH / 2) ** 2
    return np.dstack([WIDTH / 2 + x * gain, HEIGHT / 2 + y * gain])


def pytorch_work() -> Iterator[Work]:
    """PyTorch filters floats only, so each call converts its frames as a user would."""
    functional = torch.nn.functional

    def real(frame: Any) -> Any:
        return frame.permute(0, 3, 1, 2).float()

    def whole(planes: Any) -> Any:
        return planes.round().to(torch.uint8).permute(0, 2, 3, 1)

    def blur(taps: int, channels: int, sigma: float = -1) -> Callable[[Any], Any]:
        row = torch.tensor(cv2.getGaussianKernel(taps, sigma, cv2.CV_32F), device="cuda")
        row = row.reshape(1, 1, 1, taps).repeat(channels, 1, 1, 1)
        return lambda planes: functional.conv2d(
            functional.conv2d(planes, row, groups=channels), row.mT, groups=channels
        )

    def gaussian(format: str, channels: int, taps: int) -> Work:
        smooth, margins = blur(taps, channels), [taps // 2] * 4
        return (
            f"Gaussian {format}, {taps} taps",
            list(zip(ring(channels))),
            lambda frame: whole(smooth(functional.pad(real(frame), margins, "reflect"))),
        )

    def warp(name: str, matrix: Any) -> Work:
        pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
        places = cv2.perspectiveTransform(pixels, np.linalg.inv(matrix))
        grid = torch.tensor(places * 2 / (WIDTH - 1, HEIGHT - 1) - 1, device="cuda").float()[None]
        return (
            f"Warp RGBA, {name}",
            list(zip(ring(4))),
            lambda frame: whole(functional.grid_sample(real(frame), grid, align_corners=True)),
        )

    window = blur(11, 5, 1.5)

    def ssim(first: Any, second: Any) -> Any:
        a, b = real(first), real(second)
        mean_a, mean_b, aa, bb, ab = window(torch.cat([a, b, a * a, b * b, a * b], 1))[0]
        product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
        c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
        above = (2 * product + c1) * (2 * (ab - product) + c2)
        return (above / ((squares + c1) * (aa + bb - squares + c2))).mean()

    yield from (gaussian("RGBA", 4, taps) for taps in (5, 15, 31))
    yield from (gaussian("GRAY8", 1, taps) for taps in (5, 15))
    yield warp("affine", np.vstack([AFFINE, [0, 0, 1]]))
    yield warp("perspective", PERSPECTIVE)
    yield "SSIM GRAY8", list(zip(ring(1), ring(1), strict=True)), ssim


def row(name: str, operator: str, source: Any, target: Any, *args: Any, **options: Any) -> Work:
    """A call of CV-CUDA from one ring to another."""
    function = getattr(cvcuda, f"{operator}_into")
    stream = cvcuda.as_stream(torch.cuda.current_stream())
    frames = [
        [cvcuda.as_tensor(frame, "NHWC") for frame in pair]
        for pair in zip(target, source, strict=False)
    ]
    return name, frames, lambda *pair: function(*pair, *args, stream=stream, **options)


def cvcuda_basics() -> Iterator[Work]:
    cv, stream = cvcuda, cvcuda.as_stream(torch.cuda.current_stream())
    rgba, rgb, gray = ring(4), ring(3), ring(1)
    to_rgba, to_rgb, to_gray = ring(4), ring(3), ring(1)
    codes, border = cv.ColorConversion, cv.Border

    formats = {"RGBA": (rgba, to_rgba), "GRAY8": (gray, to_gray)}
    for format, taps in ("RGBA", 5), ("RGBA", 15), ("RGBA", 31), ("GRAY8", 5), ("GRAY8", 15):
        window = (taps, taps), (0.15 * taps + 0.35,) * 2, border.REFLECT101
        yield row(f"Gaussian {format}, {taps} taps", "gaussian", *formats[format], *window)
    for format, side in ("GRAY8", 3), ("RGBA", 3), ("GRAY8", 15), ("GRAY8", 31):
        box = cv.MorphologyType.DILATE, (side, side), (-1, -1)
        yield row(f"Dilate {format}, {side}x{side}", "morphology", *formats[format], *box)

    nv12 = ring(1, HEIGHT * 3 // 2)
    yield row("NV12 to RGB, nearest chroma", "cvtcolor", nv12, to_rgb, codes.YUV2RGB_NV12)
    yield row("RGBA to NV12", "cvtcolor", rgba, nv12, codes.RGBA2YUV_NV12)
    yield row("RGB to HSV", "cvtcolor", rgb, to_rgb, codes.RGB2HSV)
    yield row("HSV to RGB", "cvtcolor", rgb, to_rgb, codes.HSV2RGB)
    yield row("GRAY8 to f32", "convertto", gray, ring(1, depth="float32"))
    yield row("Multiply RGBA by 1.2", "convertto", rgba, to_rgba, 1.2)

    linear = cv.Interp.LINEAR
    black = {"border_mode": border.CONSTANT, "border_value": np.zeros(4, np.float32)}
    for name, matrix in ("affine", AFFINE), ("perspective", PERSPECTIVE):
        mapping = matrix.astype(np.float32), int(linear)
        yield row(f"Warp RGBA, {name}", f"warp_{name}", rgba, to_rgba, *mapping, **black)
    places = cv.as_tensor(torch.tensor(barrel()[None], device="cuda").float(), "NHWC")
    smaller = {"RGBA": ring(4, 1440, 2560), "GRAY8": ring(1, 1440, 2560)}
    for format, (source, target) in formats.items():
        yield row(f"Remap {format}", "remap", source, target, places, linear)
        yield row(f"Resize {format} to 2/3", "resize", source, smaller[format], linear)
        yield row(f"Flip {format}", "flip", source, target, 1)
    for name, method in ("nearest", cv.Interp.NEAREST), ("bicubic", cv.Interp.CUBIC):
        yield row(f"Resize RGBA to 2/3, {name}", "resize", rgba, smaller["RGBA"], method)
    yield row("Resize RGBA to 1/3, area", "resize", rgba, ring(4, 720, 1280), cv.Interp.AREA)
    yield row("Laplacian GRAY8", "laplacian", gray, to_gray, 1, border=border.REFLECT101)

    counts = cv.Tensor((1, 256, 1), np.int32, "HWC")
    yield (
        "Histogram GRAY8, random",
        [[cv.as_tensor(frame, "NHWC")] for frame in gray],
        lambda frame: cv.histogram_into(counts, frame, stream=stream),
    )

    anchor = cv.as_tensor(torch.full((1, 2), -1, dtype=torch.int32, device="cuda"), "NC")
    images = [
        [cv.as_images([frame[0]]) for frame in pair] for pair in zip(to_rgba, rgba, strict=True)
    ]
    for side in 3, 7:
        kernel = cv.as_images([torch.rand(side, side, device="cuda") / side**2])
        yield (
            f"{side}x{side} filter RGBA",
            [[*pair, kernel, anchor, border.REPLICATE] for pair in images],
            lambda *arguments: cv.conv2d_into(*arguments, stream=stream),
        )


def cvcuda_analysis(photograph: str) -> Iterator[Work]:
    cv, stream = cvcuda, cvcuda.as_stream(torch.cuda.current_stream())
    small = np.asarray(cv2.imread(photograph, cv2.IMREAD_GRAYSCALE))
    picture = cv2.resize(small, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    luma = torch.tensor(picture, device="cuda").view(1, HEIGHT, WIDTH, 1)
    gray, to_gray, rgba, to_rgba = ring(1), ring(1), ring(4), ring(4)
    pictures = [luma.clone() for _ in gray]
    edge, binary = cv.Border.REPLICATE, cv.ThresholdType.BINARY

    for side in 3, 5, 9, 15:
        yield row(f"Median GRAY8, {side}x{side}", "median_blur", pictures, to_gray, (side, side))
    yield row("Bilateral GRAY8, 9x9", "bilateral_filter", gray, to_gray, 9, 25, 3, edge)
    yield row("Bilateral RGBA, 9x9", "bilateral_filter", rgba, to_rgba, 9, 25, 3, edge)
    for side in 15, 51:
        yield row(f"Box GRAY8, {side}", "averageblur", gray, to_gray, (side, side), border=edge)
    rule = 255, cv.AdaptiveThresholdType.MEAN_C, binary, 15, 5  # It fails on a window of 51.
    yield row("Adaptive threshold GRAY8, 15", "adaptivethreshold", gray, to_gray, *rule)
    levels = [cv.as_tensor(torch.tensor([x], device="cuda").double(), "N") for x in (127, 255)]
    yield row("Threshold GRAY8", "threshold", gray, to_gray, *levels, int(binary))
    otsu = int(binary) | int(cv.ThresholdType.OTSU)
    yield row("Otsu's threshold GRAY8", "threshold", pictures, to_gray, *levels, otsu)
    yield row("Equalise GRAY8", "histogrameq", pictures, to_gray)
    yield row("CLAHE GRAY8", "clahe", pictures, to_gray, 2)

    labels = cv.Tensor((1, HEIGHT, WIDTH, 1), np.int32, "NHWC")
    yield (
        "Components GRAY8, with labels",
        [[cv.as_tensor((frame > 127).to(torch.uint8), "NHWC")] for frame in pictures],
        lambda mask: cv.label_into(labels, None, None, mask, stream=stream),  # four neighbours only
    )


def cvcuda_scaling() -> Iterator[Work]:
    cv, stream = cvcuda, cvcuda.as_stream(torch.cuda.current_stream())
    rgba, lanczos = ring(4), cv.Interp.LANCZOS

    for times, parts in (2, 3), (1, 2), (1, 3), (1, 6):
        name = f"Lanczos RGBA to {times}/{parts}"
        smaller = ring(4, HEIGHT * times // parts, WIDTH * times // parts)
        yield row(name, "hq_resize", rgba, smaller, antialias=True, interpolation=lanczos)
        yield row(name, "pillowresize", rgba, smaller, cv.Format.RGBA8, lanczos)

    def tensor(name: str, count: int) -> Work:
        """Its fastest way, which neither antialiases nor draws the bars of a letterbox."""
        rgb = cv.Tensor((count, 1080, 1920, 3), np.uint8, "NHWC")
        batch = cv.Tensor((count, 3, 360, 640), np.float16, "NCHW")

        def call(nv12: Any) -> None:
            cv.cvtcolor_into(rgb, nv12, cv.ColorConversion.YUV2RGB_NV12, stream=stream)
            cv.resize_crop_convert_reformat_into(
                batch, rgb, (640, 360), cv.Interp.LINEAR, (0, 0), scale=1 / 255, stream=stream
            )

        frames = [frame.view(count, 1620, 1920, 1) for frame in ring(1, count * 1620, 1920)]
        name = f"Tensor, {name} to 640x640 f16"
        return name, [[cv.as_tensor(frame, "NHWC")] for frame in frames], call

    yield tensor("1080p NV12", 1)
    yield tensor("16 frames of 1080p NV12", 16)


def measure(photograph: str) -> dict[str, dict[str, float]]:
    """For each peer and its version, the time of its fastest way through each row."""
    cvcuda_work = itertools.chain(cvcuda_basics(), cvcuda_analysis(photograph), cvcuda_scaling())
    peers = [("PyTorch", torch, pytorch_work()), ("CV-CUDA", torch and cvcuda, cvcuda_work)]
    figures: dict[str, dict[str, float]] = {}
    for peer, module, work in peers:
        if module:
            times = figures[f"{peer} {module.__version__}"] = {}
            with torch.cuda.stream(torch.cuda.Stream()):
                for name, frames, call in work:
                    times[name] = min(microseconds(frames, call), times.get(name, math.inf))
    return figures
