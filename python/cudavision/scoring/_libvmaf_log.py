"""Writes scores in the layout of libvmaf's JSON log, and under libvmaf's names."""

import json
import math
import re
from pathlib import Path
from typing import TextIO

from .. import _native
from ._scores import Scores

_DECIMALS = 6
_NAMES = {
    "psnr": "psnr_y",
    "psnr-u": "psnr_cb",
    "psnr-v": "psnr_cr",
    "ssim": "float_ssim",
    "ms-ssim": "float_ms_ssim",
}

# libvmaf puts a feature's options behind its name, unless they have their defaults. These are the
# endings of the features that start so, for the built-in models that match.
_ENDINGS = [
    ("vmaf-(adm|vif)", r"vmaf(_4k)?_v0.6.1neg", "_egl_1"),
    ("vmaf-adm", r"vmaf_v1.0.16_.*", "_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02"),
    ("vmaf-adm", r"vmaf_v1.0.16_.*1d5h.*", "_nvd_1.5"),
    ("vmaf-adm", r"vmaf_v1.0.16_.*5d0h", "_nvd_5"),
    ("vmaf-adm", r"vmaf_v1.0.16_.*_2160", "_rdh_2160"),
    ("vmaf-motion", r"vmaf_v1.0.16_\d.*", "_mmxv_18"),
    ("vmaf-motion", r"vmaf_v1.0.16_hfr_.*", "_mffw_mmxv_18_mma"),
    ("vmaf-cambi", r"vmaf_v1.0.16_.*", "_hrs_1080_cmxv_17_vlt_0.06"),
    ("vmaf-speed", r"vmaf_v1.0.16_.*", "_mxv_45_nnf_0.1"),
    ("vmaf-speed", r"vmaf_v1.0.16_.*3d0h_2160", "_ps_0.5_psm_bilinear"),
    ("vmaf-speed", r"vmaf_v1.0.16_.*5d0h", "_ps_0.6_psm_bilinear"),
    ("vmaf-speed", r"vmaf_v1.0.16_.*", "_snn_0.19_wvm_5"),
]


def name_of(field: str, model: str) -> str:
    if not field.startswith("vmaf-"):
        return _NAMES.get(field, field.replace("-", "_"))
    model = Path(model).name.removesuffix(".json")
    name = field.removeprefix("vmaf-").replace("-", "_") + "".join(
        ending
        for start, models, ending in _ENDINGS
        if re.match(start, field) and re.fullmatch(models, model)
    )
    if name == "cambi":  # which is the metric's own name
        return "vmaf_cambi"
    return name if name.startswith(("cambi", "speed")) else f"integer_{name}"


def _number(score: float) -> float | None:
    return round(score, _DECIMALS) if math.isfinite(score) else None


def _pooled(scores: Scores, field: str) -> dict[str, float | None]:
    return {
        "min": _number(min(scores.column(field))),
        "max": _number(max(scores.column(field))),
        "mean": _number(scores.mean(field)),
        "harmonic_mean": _number(scores.harmonic_mean(field)),
    }


def _nested(value: object, depth: int) -> str:
    return json.dumps(value, indent=2).replace("\n", "\n" + "  " * depth)


def write(file: TextIO, scores: Scores, model: str, frames_per_second: float) -> None:
    """Writes a frame at a time. As in libvmaf, `fps` is the speed of scoring."""
    names = {field: name_of(field, model) for field in scores.fields if field != "seconds"}
    file.write(f'{{\n  "version": "cudavision {_native.VERSION}",\n')
    file.write(f'  "fps": {frames_per_second:.2f},\n  "frames": [')
    for number, row in enumerate(scores):
        metrics = {name: _number(row[field]) for field, name in names.items()}
        file.write(",\n    " if number else "\n    ")
        file.write(_nested({"frameNum": number, "metrics": metrics}, 2))
    pooled = {name: _pooled(scores, field) for field, name in names.items()}
    file.write(f'\n  ],\n  "pooled_metrics": {_nested(pooled, 1)},\n')
    file.write('  "aggregate_metrics": {}\n}\n')
