"""The benchmark's figures as Markdown tables, with each missed target marked."""

import math
import statistics
from typing import Any

import targets

UHD, HD, EIGHT_K, AWKWARD = "3840x2160", "1920x1080", "7680x4320", "3839x2159"
SIZES = [UHD, HD, EIGHT_K, AWKWARD]

Figures = dict[str, Any]


def marked(text: str, met: bool) -> str:
    return text if met else f"{text} **missed**"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def target(row: Figures, rows: dict[tuple[str, str], Figures]) -> str:
    """All of the row's targets."""
    name, ours, texts = row["name"], row["ours"], []
    if speedup := targets.SPEEDUPS.get(name):
        texts.append(marked(f"{speedup}×", row["npp"] / ours >= speedup))
    if ceiling := targets.CEILINGS.get(name):
        texts.append(marked(f"{ceiling} µs", ours <= ceiling))
    factor, other = targets.RELATIVE.get(name, (0, ""))
    if other == "copy":
        texts.append(marked(f"{factor}× the copy", ours <= factor * row["copy"]))
    elif (other, UHD) in rows:
        label = next(word for word in ("NV12", "NV16", "RGBA", "GRAY8") if word in other)
        texts.append(marked(f"{factor}× {label}", ours <= factor * rows[other, UHD]["ours"]))
    return "; ".join(texts)


def other_size(row: Figures | None, uhd: float) -> str:
    if not row:
        return ""
    ours, npp = row["ours"], row["npp"]
    if row["size"] == HD:
        return marked(f"{ours:.1f} ({npp:.0f})", ours <= npp) if npp else f"{ours:.1f}"
    return marked(
        f"{ours:.1f}", ours <= uhd * (4 if row["size"] == EIGHT_K else targets.AWKWARD_COST)
    )


def npp_cell(row: Figures, distances: dict[str, float]) -> str:
    if not row["npp"]:
        return ""
    return f"{row['npp']:.1f}" + (" ≠" if distances[row["name"]] > targets.SAME_OUTPUT else "")


def older_cell(row: Figures | None) -> str:
    return marked(f"{row['ours']:.1f}", row["ours"] <= (row["npp"] or math.inf)) if row else ""


def kernel_table(figures: Figures) -> str:
    rows = {(row["name"], row["size"]): row for row in figures["kernels"]}
    older = {row["name"]: row for row in figures.get("older", {}).get("kernels", [])}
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
        "compute_75",
    ]
    return table(
        header,
        [
            [
                name,
                f"{row['ours']:.1f}",
                npp_cell(row, figures["npp_distances"]),
                f"{row['copy']:.1f}",
                f"{row['npp'] / row['ours']:.1f}×" if row["npp"] else "",
                target(row, rows),
                *(other_size(rows.get((name, other)), row["ours"]) for other in SIZES[1:]),
                older_cell(older.get(name)),
            ]
            for (name, size), row in rows.items()
            if size == UHD
        ],
    )


def pipeline_table(figures: Figures) -> str:
    lines = []
    for row in figures["pipelines"]:
        ours, baseline = row["ours"], row["baseline"]
        if ceiling := targets.PIPELINE_CEILINGS.get(row["name"]):
            lines.append(
                [row["name"], f"{ours:.1f}", "", "", marked(f"{ceiling} µs", ours <= ceiling)]
            )
        if row["name"] not in targets.PIPELINES:
            continue
        speedup, baseline_name = targets.PIPELINES[row["name"]]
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
                marked(f"{targets.PCIE_SHARE:.0%}", share >= targets.PCIE_SHARE),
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
            f"Ours ÷ OpenCV, at most {targets.CPU_COST}",
        ],
        [
            [
                row["name"],
                *(
                    f"{row[who]:.0f}" if row[who] else ""
                    for who in ("ours", "opencv", "gstreamer", "ffmpeg")
                ),
                marked(
                    f"{row['ours'] / row['opencv']:.1f}×",
                    row["ours"] <= targets.CPU_COST * row["opencv"],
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
        marked(f"{cost:.2f}×", not has_targets or cost <= targets.MEAN_COST),
        f"{statistics.median(costs):.2f}×",
        str(len(gains)),
        marked(f"{gain:.2f}×", not has_targets or gain >= targets.MEAN_SPEEDUP),
        f"{statistics.median(gains):.2f}×",
    ]


def means_table(figures: Figures, rows: list[Figures]) -> str:
    header = ["Rows", "Count", "Ours ÷ copy: mean", "Median", "With NPP", "NPP ÷ ours: mean"]
    title = "Those of the first release, with the targets "
    title += f"{targets.MEAN_COST}× and {targets.MEAN_SPEEDUP}×"
    first = [
        row if targets.FIRST_ROWS[row["name"]] else row | {"npp": None}
        for row in rows
        if row["name"] in targets.FIRST_ROWS
    ]
    ordinary = [row | {"ours": row["ordinary"]} for row in rows]
    lines = [means("All", rows, False), means(title, first, True)]
    lines.append(means("All, without programmatic launch", ordinary, False))
    if "older" in figures:
        lines.append(means("All, from compute_75 PTX", figures["older"]["kernels"], False))
    saving = statistics.median(row["ordinary"] - row["ours"] for row in rows)
    text = "Those means are geometric. Programmatic launch saves "
    return f"{table([*header, 'Median'], lines)}\n\n{text}{saving:.1f} µs in the median row."


def kernel_section(figures: Figures) -> str:
    parts = [f"{figures['card']}, NPP {figures['npp']}."]
    rows = [row for row in figures["kernels"] if row["size"] == UHD]
    if {row["name"] for row in rows} >= targets.FIRST_ROWS.keys():
        parts.append(means_table(figures, rows))
    parts[-1] += f" Below are microseconds a frame, at {UHD} unless named."
    return "\n\n".join([*parts, kernel_table(figures)])


def doubles_section(figures: Figures) -> str:
    shares = sorted(figures["doubles"].items(), key=lambda item: -item[1])
    if not shares:
        return "Nsight Compute is not installed, so instructions are not counted."
    over = sum(share > targets.DOUBLES_SHARE for _, share in shares)
    rows = [
        [name, marked(f"{share:.1%}", share <= targets.DOUBLES_SHARE)]
        for name, share in shares[: over + 5]
    ]
    text = f"{figures['card']}. Of {len(shares)} rows, these spend the largest share of their "
    text += f"instructions on doubles. The target is {targets.DOUBLES_SHARE:.0%}."
    return f"{text}\n\n{table(['Operation', 'Share'], rows)}"


def jobs_section(figures: Figures) -> str:
    alone = figures["jobs"]["Decoding alone"]
    rows = [
        [
            name,
            *(f"{rate:.0f} ({rate / most:.0%})" for rate, most in zip(rates, alone, strict=True)),
        ]
        for name, rates in figures["jobs"].items()
    ]
    text = (
        f"{figures['card']}, {figures['gstreamer']}. Frames a second, and as a share of decoding."
    )
    return f"{text}\n\n{table(['Job', 'One stream', 'Eight streams'], rows)}"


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
            marked(str(targets.FRAMES_AN_ELEMENT), frames <= targets.FRAMES_AN_ELEMENT),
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
    large = marked(f"{uhd:.1f} µs", uhd <= tiny * targets.HANDOVER_NOISE)
    text = f"{figures['card']}, {figures['gstreamer']}. From an `appsink` to a DLPack capsule, a\n"
    return f"{text}frame of 64x64 takes {tiny:.1f} µs, and one of {UHD} takes {large}."


def calls_section(figures: Figures) -> str:
    calls = figures["calls"]
    header = ["Input", *(f"`{name}`" for name in next(iter(calls.values())))]
    rows = [
        [kind, *(marked(f"{time:.1f}", time <= targets.CALL_CEILING) for time in times.values())]
        for kind, times in calls.items()
    ]
    text = f"{figures['card']}, {figures['gstreamer']}. Microseconds on the host for a call on "
    text += f"64x64 RGBA. The target is {targets.CALL_CEILING}."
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
                f"{row['ours'] / row['libvmaf']:.1f}×",
                row["ours"] <= targets.CPU_COST * row["libvmaf"],
            ),
        ]
        for row in figures["quality"]
    ]
    header = ["Metric", "Ours", "libvmaf 3.2", f"Ours ÷ libvmaf, at most {targets.CPU_COST}"]
    text = f"{figures['processor']}. Milliseconds a frame of {HD}, on one thread."
    return f"{text}\n\n{table(header, rows)}"


SECTIONS = {
    "kernels": kernel_section,
    "doubles": doubles_section,
    "peers": peer_section,
    "jobs": jobs_section,
    "pipelines": pipeline_section,
    "segmentation": segmentation_section,
    "load": load_section,
    "handover": handover_section,
    "calls": calls_section,
    "cpu": cpu_section,
    "quality": quality_section,
}
