"""Tone mapping in float64, by the formulas of BT.2100, BT.2390 and BT.1886."""

import numpy as np

from colors import coding, convert
from frames import Frame

D65 = 0.3127, 0.3290
P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
# By GStreamer's numbers: red, green, blue and white.
PRIMARIES = {
    1: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06), D65),
    7: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), D65),
    10: (*P3, (0.314, 0.351)),
    11: (*P3, D65),
}
PQ, HLG, LINEAR = 14, 15, 1
NAMED = {
    "bt709": "2:3:5:1",
    "bt2020": "2:6:11:7",
    "bt2100-pq": "2:6:14:7",
    "bt2100-hlg": "2:6:15:7",
}
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
M1, M2, C1, C2, C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875


def pq_to_nits(signal):
    root = signal ** (1 / M2)
    return 10000 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)


def nits_to_pq(nits):
    power = (nits / 10000) ** M1
    return ((C1 + C2 * power) / (1 + C3 * power)) ** M2


def hlg_to_nits(signal, peak, luminance_weights):
    a = 0.17883277
    b, c = 1 - 4 * a, 0.5 - a * np.log(4 * a)
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    usual = 400 <= peak <= 2000
    gamma = 1.2 + 0.42 * np.log10(peak / 1000) if usual else 1.2 * 1.111 ** np.log2(peak / 1000)
    return peak * np.maximum(scene @ luminance_weights, 1e-30)[..., None] ** (gamma - 1) * scene


def eetf(nits, source, target):
    top = nits_to_pq(source)
    signal, most = np.minimum(nits_to_pq(nits) / top, 1), nits_to_pq(target) / top
    knee = 1.5 * most - 0.5
    t = (signal - knee) / (1 - knee)
    spline = (
        (2 * t**3 - 3 * t**2 + 1) * knee
        + (t**3 - 2 * t**2 + t) * (1 - knee)
        + (-2 * t**3 + 3 * t**2) * most
    )
    return pq_to_nits(np.where(t < 0, signal, spline) * top)


def to_xyz(primaries):
    """From linear RGB to XYZ, with its white adapted to D65."""
    *colors, white, d65 = (
        np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*PRIMARIES[primaries], D65)
    )
    columns = np.array(colors).T
    adapt = np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ d65 / (BRADFORD @ white)) @ BRADFORD
    return adapt @ (columns * np.linalg.solve(columns, white))


def numbered(frame):
    name = frame.fields["colorimetry"]
    return Frame(
        frame.format, frame.channels, frame.fields | {"colorimetry": NAMED.get(name, name)}
    )


def tonemap(frame, like, curve="bt2390", source=1000, target=203):
    """The unrounded channels of `like`, and which pixels lie on the very edge of BT.709's gamut."""
    frame = numbered(frame)
    transfer, primaries = map(int, frame.fields["colorimetry"].split(":")[2:])
    wide = Frame("RGBA64_LE", [frame.channels[0]] * 4)
    *signal, alpha = convert(frame, wide)
    signal = (np.dstack(signal) / 65535).clip(0, 1)

    white = min(source, target)
    if transfer == PQ:
        light = pq_to_nits(signal) / white
    elif transfer == HLG:
        light = hlg_to_nits(signal, source, to_xyz(primaries)[1]) / white
    else:
        light = signal ** (1 if transfer == LINEAR else 2.4)

    light = light @ (np.linalg.inv(to_xyz(1)) @ to_xyz(primaries)).T + 1e-30
    # After the next step, a channel that is nearly 0 is a small difference of large numbers.
    low, middle, high = np.moveaxis(np.sort(light), 2, 0)
    edge = np.minimum(abs(low), middle - low.clip(max=0)) < 1e-3 * high
    grey = (light @ to_xyz(1)[1])[..., None]
    light = grey + (light - grey) * grey / (grey - light.min(2, keepdims=True).clip(max=0))

    strongest = light.max(2, keepdims=True)
    rolls_off = transfer in (PQ, HLG) and curve == "bt2390" and source > target
    mapped = eetf(strongest * white, source, target) / white if rolls_off else strongest.clip(max=1)
    rgb = (light * mapped / strongest).clip(0) ** (1 / 2.4)
    return convert(Frame("RGBA64_LE", [*np.moveaxis(rgb, 2, 0) * 65535, alpha]), like), edge


def coded(rgb, format, colorimetry):
    """A frame with no subsampling, of signals from 0 to 1."""
    like = numbered(Frame(format, [rgb[..., 0]] * 3, {"colorimetry": colorimetry}))
    matrix, codes = coding(like)
    channels = [zero + span * rgb @ row for row, (zero, span) in zip(matrix, codes, strict=True)]
    return Frame(format, np.rint(channels), {"colorimetry": colorimetry})
