"""What the benchmark's figures should reach."""

from pathlib import Path

# NPP's time over ours, at least.
SPEEDUPS = {
    "Gaussian RGBA, 5 taps": 3.5,
    "Gaussian RGBA, 15 taps": 7,
    "Gaussian RGBA, 31 taps": 10,
    "Gaussian GRAY8, 5 taps": 2,
    "Gaussian GRAY8, 15 taps": 10,
    "Dilate GRAY8, 3x3": 1.5,
    "Dilate RGBA, 3x3": 2,
    "Dilate GRAY8, 15x15": 8,
    "Dilate GRAY8, 31x31": 10,
    "7x7 filter RGBA": 3,
    "Sobel 3x3 GRAY8 to s16": 1.4,
    "Integral GRAY8 to s32": 8,
    "NV12 to RGB, nearest chroma": 2.5,
    "RGBA to GRAY8": 1.2,
    "RGB to HSV": 1,
    "HSV to RGB": 1,
    "BGR to Lab": 1,
    "Bayer to RGB": 1,
    "Bayer to RGBA": 1,
    "Table GRAY8": 2,
    "Warp RGBA, affine": 1.6,
    "Warp RGBA, perspective": 1.7,
    "Remap RGBA": 1.4,
    "Resize RGBA to 2/3": 1.4,
    "Flip RGBA": 1.4,
    "Absdiff RGBA": 1,
    "Sum of squares GRAY8, emit=last": 1,
    "Histogram GRAY8, random": 1.2,
    "Histogram GRAY8, flat": 1.2,
    "All statistics GRAY8, against mean and deviation": 2,
    "Norms of a difference GRAY8": 2,
    "Quality index q GRAY8": 8,
}
# Microseconds on an H200, at most.
CEILINGS = {
    "Gaussian NV12, sigma 25": 150,
    "Gaussian GRAY8, 5 taps": 8,
    "Gaussian P010, 15 taps": 24,
    "3x3 filter RGBA": 22,
    "7x7 filter GRAY8": 20,
    "Dilate GRAY8, 151x151": 60,
    "Dilate GRAY8, 31x31 ellipse": 150,
    **{f"{name} GRAY8, {size}": 18 for name in ("Box", "Adaptive threshold") for size in (15, 51)},
    **{f"Guided by GRAY8, radius {radius}": 120 for radius in (8, 60)},
    "Warp GRAY8, affine": 15,
    "Warp NV12, affine": 20,
    "Cube NV12, 33 points": 60,
    "SSIM GRAY8": 48,
    "SSIM NV12": 70,
    "Histogram P010": 12,
    "Mean of frames GRAY8": 16,
    "Cube NV12, 65 points": 70,
    "Median GRAY8, 3x3": 11,
    "Median GRAY8, 5x5": 21,
    "Median GRAY8, 9x9": 110,
    "Median GRAY8, 15x15": 100,
    "Median GRAY8, 63x63": 290,
    "Bilateral GRAY8, 9x9": 120,
    "Match GRAY8, 32x32": 250,
    "Match GRAY8, 64x64": 700,
    "UQI GRAY8": 120,
    **{f"Lanczos RGBA to {ratio}": 24 for ratio in ("2/3", "1/2", "1/3", "1/6")},
    **{f"Lanczos NV12 to {ratio}": 14 for ratio in ("2/3", "1/2", "1/3", "1/6")},
    "Lanczos GRAY16 to 1/2": 24,
    "Lanczos NV12 to 97x55": 40,
    "Resize RGBA to 2/3, bicubic": 22,
    "Tensor, 1080p NV12 to 640x640 f16": 8,
    "Tensor, 64 crops of 1080p NV12 to 224x224 f16": 25,
    "Tensor, 16 frames of 1080p NV12 to 640x640 f16": 70,
    "Tone mapping, PQ P010 to NV12": 40,
    "Tone mapping, HLG P010 to NV12": 40,
    "Deinterlace NV12": 25,
    "Bayer to NV12": 20,
    "Bayer of 16 bits to RGBA64": 40,
    "CLAHE GRAY8": 30,
    "Background, 1080p NV12": 60,
    "Overlay, RGBA on RGBA": 29,
    "Overlay, a 400x200 logo on NV12": 10,
    "Draw, 100 labelled boxes on NV12": 20,
    "Canny GRAY8": 65,
    "BGR to Lab": 22,
    "VMAF v0.6.1, 1080p NV12": 65,
    "VMAF v0.6.1, 4K NV12": 140,
    "VMAF v1, 1080p NV12": 400,
    "MS-SSIM GRAY8": 100,
    "Components GRAY8": 40,
    "Components GRAY8, with labels": 50,
    "Distance transform GRAY8": 300,
}
# Our time over that of another row, or of the copy, at most.
RELATIVE = {
    "Gaussian NV12, 15 taps": (1.8, "Gaussian GRAY8, 15 taps"),
    "Gaussian P010, 15 taps": (3, "Gaussian NV12, 15 taps"),
    "Gaussian GRAY16, 15 taps": (2.5, "Gaussian NV12, 15 taps"),
    "Gaussian f32, 15 taps": (2.5, "Gaussian RGBA, 15 taps"),
    "Gaussian NV12, 65 taps, under a mask": (2.5, "Gaussian NV12, 65 taps"),
    "Close GRAY8, 3x3": (1.3, "copy"),
    "Close RGBA, 3x3": (1.3, "copy"),
    "Dilate GRAY16, 3x3": (2.5, "copy"),
    "Dilate f32, 3x3": (2.5, "Dilate RGBA, 3x3"),
    "7x7 filter NV12": (1.8, "7x7 filter GRAY8"),
    "7x7 filter P010": (3, "7x7 filter NV12"),
    "Sobel 3x3 NV12 to s16": (1.8, "Sobel 3x3 GRAY8 to s16"),
    "Sobel 3x3 P010 to s16": (3, "Sobel 3x3 NV12 to s16"),
    "Integral NV12 to s32": (1.8, "Integral GRAY8 to s32"),
    "Integral P010 to s32": (3, "Integral NV12 to s32"),
    "Warp NV12, affine": (1.8, "Warp GRAY8, affine"),
    "Warp P010, affine": (3, "Warp NV12, affine"),
    "Warp GRAY16, affine": (2.5, "Warp NV12, affine"),
    "Warp f32, affine": (2.5, "Warp RGBA, affine"),
    "Resize GRAY16 to 2/3": (2.5, "Resize NV12 to 2/3"),
    "Resize f32 to 2/3": (2.5, "Resize RGBA to 2/3"),
    "Remap NV12": (1.8, "Remap GRAY8"),
    "Remap P010": (3, "Remap NV12"),
    "Resize NV12 to 2/3": (1.8, "Resize GRAY8 to 2/3"),
    "Resize P010 to 2/3": (3, "Resize NV12 to 2/3"),
    "Flip NV12": (1.8, "Flip GRAY8"),
    "Flip P010": (3, "Flip NV12"),
    "Histogram NV12": (1.8, "Histogram GRAY8, random"),
    "All statistics NV12": (1.8, "All statistics GRAY8, against mean and deviation"),
    "All statistics P010": (3, "All statistics NV12"),
    "Quality index q NV12": (1.8, "Quality index q GRAY8"),
    "Quality index q P010": (3, "Quality index q NV12"),
    "SSIM GRAY16": (5, "SSIM GRAY8"),
    "SSIM f32": (10, "SSIM GRAY8"),
    "All statistics f32": (2.5, "All statistics RGBA"),
    "Mean of frames f32": (10, "Mean of frames GRAY8"),
    "SSIM P010": (3, "SSIM NV12"),
    "Cube P010, 33 points": (3, "Cube NV12, 33 points"),
}
POINTWISE = [
    "NV12 to RGBA",
    "RGBA to NV12",
    "Multiply RGBA by 1.2",
    "Divide RGBA",
    "Add f32",
    "XOR RGB",
    "Table RGBA",
    "Compare GRAY8 with a number",
    "Threshold GRAY8",
    "Range RGBA",
    "Range NV12",
    "Logarithm of GRAY8",
    "Magnitude of s16",
    "Cartesian s16 to polar",
    "RGB to planar f32",
    "GRAY8 to f32",
    "One channel of RGBA",
    "Merge RGBP to RGB",
    "Balance NV12",
    "Balance NV12, with gamma",
    "Balance RGBA",
    "Chroma key NV12",
    "Chroma key RGBA",
]
RELATIVE |= dict.fromkeys(POINTWISE, (1.3, "copy"))
RELATIVE |= {
    row.format(packed): (2.5, row.format("NV16"))
    for packed in ("YUY2", "UYVY")
    for row in (
        "{} to NV12",
        "{} to RGBA",
        "Gaussian {}, 15 taps",
        "Multiply {} by 1.2",
        "Resize {} to 1/2",
    )
}
# Whether each row of the first release had NPP's time.
FIRST_ROWS = {
    line.removeprefix("* "): line.startswith("*")
    for line in Path(__file__).with_name("first_rows.txt").read_text().splitlines()[1:]
}
MEAN_COST, MEAN_SPEEDUP = 1.8, 3.1
AWKWARD_COST = 1.5
PIPELINES = {
    "Main line on resident NV12": (3, "the same chain of NPP calls"),
    "Resident NV12 to RGBA": (1.8, "`cudaconvert`"),
    "Host NV12 to host RGBA": (3, "`cudaupload ! cudaconvert ! cudadownload`"),
    "Sigma 25 within a 400x400 box of resident NV12": (1, "a box of the whole frame"),
    "An element in a chain of six on 64x64 frames": (0.5, "a bare launch"),
}
PIPELINE_CEILINGS = {"Main line on resident NV12": 100, "`cudastats` on resident 1080p NV12": 25}
PCIE_SHARE = 0.8
CPU_COST = 4
FRAMES_AN_ELEMENT = 6
HANDOVER_NOISE = 1.1
CALL_CEILING = 25
DOUBLES_SHARE = 0.02
# How far NPP's output may be from ours, as a share of the range, to count as the same.
SAME_OUTPUT = 0.02
