"""The benchmark's figures as Markdown tables, with each missed target marked."""

import statistics
from pathlib import Path
from typing import Any

UHD, HD, EIGHT_K, AWKWARD = "3840x2160", "1920x1080", "7680x4320", "3839x2159"
SIZES = [UHD, HD, EIGHT_K, AWKWARD]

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
    "Lanczos GRAY16_LE to 1/2": 24,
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
FIRST_ROWS = Path(__file__).with_name("first_rows.txt").read_text().splitlines()[1:]
MEAN_COST, MEAN_SPEEDUP = 1.8, 3.1
AWKWARD_COST = 1.5
PIPELINES = {
    "Main line on resident NV12": (3, "the same chain of NPP calls"),
    "Resident NV12 to RGBA": (1.8, "`cudaconvert`"),
    "Host NV12 to host RGBA": (3, "`cudaupload ! cudaconvert ! cudadownload`"),
    "Sigma 25 within a 400x400 box of resident NV12": (1, "a box of the whole frame"),
    "An element in a chain of six on 64x64 frames": (0.5, "a bare launch"),
}
PCIE_SHARE = 0.8
CPU_COST = 4
FRAMES_AN_ELEMENT = 6
HANDOVER_NOISE = 1.1
CALL_CEILING = 25

Figures = dict[str, Any]


def marked(text: str, met: bool) -> str:
    return text if met else f"{text} **missed**"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def target(row: Figures, rows: dict[tuple[str, str], Figures]) -> str:
    name, ours = row["name"], row["ours"]
    if name in SPEEDUPS:
        return marked(f"{SPEEDUPS[name]}×", row["npp"] / ours >= SPEEDUPS[name])
    if name in CEILINGS:
        return marked(f"{CEILINGS[name]} µs", ours <= CEILINGS[name])
    factor, other = RELATIVE.get(name, (0, ""))
    if other == "copy":
        return marked(f"{factor}× the copy", ours <= factor * row["copy"])
    if (other, UHD) in rows:
        label = "NV12" if "NV12" in other else "GRAY8"
        return marked(f"{factor}× {label}", ours <= factor * rows[other, UHD]["ours"])
    return ""


def other_size(row: Figures | None, uhd: float) -> str:
    if not row:
        return ""
    ours, npp = row["ours"], row["npp"]
    if row["size"] == HD:
        return marked(f"{ours:.1f} ({npp:.0f})", ours <= npp) if npp else f"{ours:.1f}"
    return marked(f"{ours:.1f}", ours <= uhd * (4 if row["size"] == EIGHT_K else AWKWARD_COST))


def kernel_table(figures: Figures) -> str:
    rows = {(row["name"], row["size"]): row for row in figures["kernels"]}
    header = [
        "Operation",
        "Ours",
        "NPP",
        "Copy",
        "NPP ÷ ours",
        "Target",
        "1080p (NPP)",
        "8K",
        AWKWARD,
    ]
    return table(
        header,
        [
            [
                name,
                f"{row['ours']:.1f}",
                f"{row['npp']:.1f}" if row["npp"] else "",
                f"{row['copy']:.1f}",
                f"{row['npp'] / row['ours']:.1f}×" if row["npp"] else "",
                target(row, rows),
                *(other_size(rows.get((name, other)), row["ours"]) for other in SIZES[1:]),
            ]
            for (name, size), row in rows.items()
            if size == UHD
        ],
    )


def pipeline_table(figures: Figures) -> str:
    lines = []
    for row in figures["pipelines"]:
        speedup, baseline_name = PIPELINES[row["name"]]
        ours, baseline = row["ours"], row["baseline"]
        compared = ["not available", "", f"{speedup}×"]
        if baseline:
            ratio = baseline / ours
            compared = [f"{baseline:.1f}", f"{ratio:.2f}×", marked(f"{speedup}×", ratio >= speedup)]
        lines.append([f"{row['name']}, against {baseline_name}", f"{ours:.1f}", *compared])
        if row["name"].startswith("Host"):
            share = figures["download"] / ours
            compared = [
                f"{figures['download']:.0f}",
                f"{share:.0%}",
                marked(f"{PCIE_SHARE:.0%}", share >= PCIE_SHARE),
            ]
            lines.append(
                [f"{row['name']}, against a bare pinned download", f"{ours:.1f}", *compared]
            )
    return table(["Pipeline", "Ours", "Baseline", "Baseline ÷ ours", "Target"], lines)


def cpu_table(figures: Figures) -> str:
    return table(
        [
            "Operation",
            "Ours",
            "OpenCV",
            "GStreamer's",
            "FFmpeg",
            f"Ours ÷ OpenCV, at most {CPU_COST}",
        ],
        [
            [
                row["name"],
                *(
                    f"{row[who]:.0f}" if row[who] else ""
                    for who in ("ours", "opencv", "gstreamer", "ffmpeg")
                ),
                marked(
                    f"{row['ours'] / row['opencv']:.1f}×", row["ours"] <= CPU_COST * row["opencv"]
                ),
            ]
            for row in figures["cpu"]
            if "opencv" in row
        ],
    )


def threads_table(rows: list[Figures]) -> str:
    return table(
        ["Pipeline", "`n-threads=1`", "Automatic", "One thread ÷ automatic"],
        [
            [
                row["name"],
                f"{row['one_thread']:.0f}",
                f"{row['automatic']:.0f}",
                f"{row['one_thread'] / row['automatic']:.1f}×",
            ]
            for row in rows
        ],
    )


def segmentation_table(rows: list[Figures]) -> str:
    return table(
        ["Work", "Ours", "Target"],
        [
            [
                row["name"],
                f"{row['ours']:.1f}",
                marked(str(row["target"]), row["ours"] <= row["target"]),
            ]
            for row in rows
        ],
    )


def speedups(figures: Figures) -> dict[str, float]:
    """NPP's time over ours, for every row that has both."""
    rows = (row for row in figures["kernels"] if row["size"] == UHD and row["npp"])
    return {row["name"]: row["npp"] / row["ours"] for row in rows}


def means(title: str, rows: list[Figures], has_targets: bool) -> list[str]:
    costs = [row["ours"] / row["copy"] for row in rows]
    gains = [row["npp"] / row["ours"] for row in rows if row["npp"]]
    cost, gain = map(statistics.geometric_mean, (costs, gains))
    return [
        title,
        str(len(costs)),
        marked(f"{cost:.2f}×", not has_targets or cost <= MEAN_COST),
        f"{statistics.median(costs):.2f}×",
        str(len(gains)),
        marked(f"{gain:.2f}×", not has_targets or gain >= MEAN_SPEEDUP),
        f"{statistics.median(gains):.2f}×",
    ]


def means_table(rows: list[Figures], first: list[Figures]) -> str:
    header = ["Rows", "Count", "Ours ÷ copy: mean", "Median", "With NPP", "NPP ÷ ours: mean"]
    title = f"Those of the first release, with the targets {MEAN_COST}× and {MEAN_SPEEDUP}×"
    return table([*header, "Median"], [means("All", rows, False), means(title, first, True)])


def kernel_section(figures: Figures) -> str:
    parts = [f"{figures['card']}, NPP {figures['npp']}."]
    rows = [row for row in figures["kernels"] if row["size"] == UHD]
    first = [row for row in rows if row["name"] in FIRST_ROWS]
    if len(first) == len(FIRST_ROWS):
        parts += [means_table(rows, first), "Those means are geometric."]
    parts[-1] += f" Below are microseconds a frame, at {UHD} unless named."
    return "\n\n".join([*parts, kernel_table(figures)])


def peer_section(figures: Figures) -> str:
    peers = figures["peers"]
    if not peers:
        return "PyTorch is not installed, so neither it nor CV-CUDA is timed."
    lines = []
    for row in figures["kernels"]:
        theirs = [times.get(row["name"]) for times in peers.values()]
        if row["size"] == UHD and any(theirs):
            ratio = min(filter(None, theirs)) / row["ours"]
            times = [f"{time:.1f}" if time else "" for time in (row["ours"], *theirs)]
            lines.append([row["name"], *times, marked(f"{ratio:.2f}×", ratio >= 1)])
    header = ["Operation", "Ours", *peers, "Faster peer ÷ ours"]
    return f"{figures['card']}. Microseconds a frame of {UHD}.\n\n{table(header, lines)}"


def pipeline_section(figures: Figures) -> str:
    text = (
        f"{figures['card']}, {figures['gstreamer']}. Microseconds a frame, at {UHD} unless named."
    )
    return f"{text}\n\n{pipeline_table(figures)}"


def load_section(figures: Figures) -> str:
    load = figures["load"]
    alone, together, frames = load["alone"], load["together"], load["frames_an_element"]
    rows = [
        ["Microseconds a frame of 1080p, in one pipeline", f"{alone:.1f}", ""],
        [
            f"Microseconds a frame, over {load['pipelines']} at once",
            f"{together:.1f}",
            marked("no more", together <= alone),
        ],
        [
            "GPU memory at 720p, in RGBA frames per element",
            f"{frames:.1f}",
            marked(str(FRAMES_AN_ELEMENT), frames <= FRAMES_AN_ELEMENT),
        ],
        [
            f"Growth in bytes over {load['frames']:,} frames, after the first tenth",
            str(load["growth"]),
            marked("0", load["growth"] == 0),
        ],
    ]
    text = f"{figures['card']}, {figures['gstreamer']}."
    return f"{text}\n\n{table(['The main line', 'Ours', 'Target'], rows)}"


def handover_section(figures: Figures) -> str:
    tiny, uhd = figures["handover"]["tiny"], figures["handover"]["uhd"]
    large = marked(f"{uhd:.1f} µs", uhd <= tiny * HANDOVER_NOISE)
    text = f"{figures['card']}, {figures['gstreamer']}. From an `appsink` to a DLPack capsule, a\n"
    return f"{text}frame of 64x64 takes {tiny:.1f} µs, and one of {UHD} takes {large}."


def calls_section(figures: Figures) -> str:
    calls = figures["calls"]
    header = ["Input", *(f"`{name}`" for name in next(iter(calls.values())))]
    rows = [
        [kind, *(marked(f"{time:.1f}", time <= CALL_CEILING) for time in times.values())]
        for kind, times in calls.items()
    ]
    text = f"{figures['card']}, {figures['gstreamer']}. Microseconds on the host for a call on "
    text += f"64x64 RGBA. The target is {CALL_CEILING}."
    return f"{text}\n\n{table(header, rows)}"


def segmentation_section(figures: Figures) -> str:
    text = f"{figures['card']}, {figures['gstreamer']}. Milliseconds a frame of {HD}."
    return f"{text}\n\n{segmentation_table(figures['segmentation'])}"


def cpu_section(figures: Figures) -> str:
    text = f"{figures['processor']}, OpenCV {figures['opencv']}, {figures['gstreamer']}. "
    text += f"Microseconds a frame of {HD}, on one thread."
    text += f"\n\n{cpu_table(figures)}"
    if rows := [row for row in figures["cpu"] if "automatic" in row]:
        text += f"\n\nMicroseconds a frame on {rows[0]['cores']} cores.\n\n{threads_table(rows)}"
    return text


def quality_section(figures: Figures) -> str:
    rows = [
        [
            row["name"],
            f"{row['ours'] / 1000:.0f}",
            f"{row['libvmaf'] / 1000:.0f}",
            marked(
                f"{row['ours'] / row['libvmaf']:.1f}×", row["ours"] <= CPU_COST * row["libvmaf"]
            ),
        ]
        for row in figures["quality"]
    ]
    header = ["Metric", "Ours", "libvmaf 3.2", f"Ours ÷ libvmaf, at most {CPU_COST}"]
    text = f"{figures['processor']}. Milliseconds a frame of {HD}, on one thread."
    return f"{text}\n\n{table(header, rows)}"


SECTIONS = {
    "kernels": kernel_section,
    "peers": peer_section,
    "pipelines": pipeline_section,
    "segmentation": segmentation_section,
    "load": load_section,
    "handover": handover_section,
    "calls": calls_section,
    "cpu": cpu_section,
    "quality": quality_section,
}
