"""Colour conversion in float64."""

import numpy as np

LUMA_WEIGHTS = {"3": (0.2126, 0.0722), "4": (0.299, 0.114), "6": (0.2627, 0.0593)}
NAMED = {"bt601": "2:4", "bt709": "2:3", "bt2020": "2:6", "sRGB": "1:1"}


def coding(frame):
    """The matrix from RGB to a frame's signals, and each signal's zero and span in code values."""
    name = frame.fields.get("colorimetry", "bt601" if frame.is_yuv else "sRGB")
    limited, matrix = NAMED.get(name, name).split(":")[:2]
    unit, top = 2 ** (frame.video.bits - 8), 2**frame.video.bits - 1
    luma = (16 * unit, 219 * unit) if limited == "2" else (0, top)
    chroma = (128 * unit, 224 * unit if limited == "2" else top)
    if frame.video.family == "gray":
        return np.array([[0.299, 0.587, 0.114]]), [(0, top)]
    if frame.video.family == "rgb":
        return np.eye(3), [luma] * 3
    kr, kb = LUMA_WEIGHTS[matrix]
    y = np.array([kr, 1 - kr - kb, kb])
    return np.array([y, ([0, 0, 1] - y) / (2 - 2 * kb), ([1, 0, 0] - y) / (2 - 2 * kr)]), [
        luma,
        chroma,
        chroma,
    ]


def resampling(size, source, target, nearest):
    """The matrix along an axis from one (span, site) to another."""
    pixels, samples = np.arange(size), np.eye(-(-size // source[0]))
    if source == target:
        return samples
    at = pixels // source[0] if nearest else (pixels - source[1]) / source[0]
    full = np.array([np.interp(at, np.arange(len(samples)), sample) for sample in samples]).T
    if target[0] == 1:
        return full
    weights = {-1: 0.25, 0: 0.5, 1: 0.25} if target[1] == 0 else {0: 0.5, 1: 0.5}
    return sum(
        w * full[np.clip(pixels[::2] + offset, 0, size - 1)] for offset, w in weights.items()
    )


def convert(frame, like, nearest=False):
    (encoded, codes_in), (encode, codes_out) = coding(frame), coding(like)
    matrix = encode @ (np.linalg.inv(encoded) if len(encoded) == 3 else np.ones((3, 1)))
    result = []
    for c, (zero, span) in enumerate(codes_out):
        signal = 0
        for k, (zero_in, span_in) in enumerate(codes_in):
            across, down = (
                resampling(
                    size,
                    (frame.span(k)[a], frame.site(k)[a]),
                    (like.span(c)[a], like.site(c)[a]),
                    nearest,
                )
                for a, size in enumerate((frame.width, frame.height))
            )
            signal += matrix[c, k] * (down @ frame.channels[k] @ across.T - zero_in) / span_in
        result.append(zero + span * signal)
    if like.has_alpha:
        alpha = (
            frame.channels[3] / (2**frame.video.bits - 1)
            if frame.has_alpha
            else np.ones_like(result[0])
        )
        result.append(alpha * (2**like.video.bits - 1))
    return result


XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
WHITE = np.array([0.950456, 1, 1.088754])
LUMA = np.array([0.299, 0.587, 0.114])

# The scale and offset from floats to bytes, and the range of each float.
BYTES = {
    "hsv": ([0.5, 255, 255], 0),
    "hls": ([0.5, 255, 255], 0),
    "lab": ([2.55, 1, 1], [0, 128, 128]),
    "luv": ([2.55, 255 / 354, 255 / 262], [0, 134 * 255 / 354, 140 * 255 / 262]),
    "xyz": ([255] * 3, 0),
    "ycrcb": ([255] * 3, [0, 0.5, 0.5]),
}


def hues(space, rgb):
    r, g, b = np.moveaxis(rgb, 2, 0)
    high, low = rgb.max(2), rgb.min(2)
    grey = high - low < 1e-9
    chroma = np.where(grey, 1, high - low)
    sixths = np.select(
        [high == r, high == g], [(g - b) / chroma, 2 + (b - r) / chroma], 4 + (r - g) / chroma
    )
    hue = np.where(grey, 0, 60 * sixths % 360)
    most = high if space == "hsv" else 1 - abs(high + low - 1)
    saturation = np.where(grey, 0, chroma / np.maximum(most, 1e-300))
    return [hue, saturation, high] if space == "hsv" else [hue, (high + low) / 2, saturation]


def cie(space, rgb):
    xyz = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ XYZ.T
    t = xyz / WHITE
    x, y, z = np.moveaxis(np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16 / 116), 2, 0)
    lightness = 116 * y - 16
    if space == "lab":
        return [lightness, 500 * (x - y), 200 * (y - z)]

    def chromaticity(color):
        return color[..., :2] * [4, 9] / np.maximum(color @ [1, 15, 3], 1e-300)[..., None]

    return [lightness, *np.moveaxis(chromaticity(xyz) - chromaticity(WHITE), 2, 0) * 13 * lightness]


def encode(space, rgb):
    """OpenCV's formulas for floats, of RGB from 0 to 1."""
    if space == "xyz":
        return rgb @ XYZ.T
    if space == "ycrcb":
        y = rgb @ LUMA
        return np.dstack([y, 0.713 * (rgb[..., 0] - y) + 0.5, 0.564 * (rgb[..., 2] - y) + 0.5])
    return np.dstack((hues if space[0] == "h" else cie)(space, rgb.clip(0, 1)))


def error_of(space, actual, expected, turn):
    error = np.dstack(actual.channels) - expected
    if space[0] == "h":
        error[..., 0] = (error[..., 0] + turn / 2) % turn - turn / 2
    return error


def assert_bytes(space, actual, rgb):
    scale, offset = BYTES[space]
    expected = (encode(space, rgb) * scale + offset).clip(0, 255)
    error = error_of(space, actual, expected, 180)
    assert actual.format == "u8x3"
    assert abs(error).max() <= 1
    # The mean means something only over many different values.
    assert abs(error.mean((0, 1)))[expected.std((0, 1)) > 2].max() <= 0.15
    assert space[0] != "h" or actual.channels[0].max() < 180
