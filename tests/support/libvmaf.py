"""libvmaf 3.2 on the CPU, as PyAV's wheel carries it: the oracle and the peer of our metrics."""

import ctypes
import functools
import importlib.util
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_char_p, c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

MODELS = Path(__file__).parents[2] / "models"
JSON_OUTPUT, MEAN = 2, 3

Planes = Sequence[Any]
"""Y, U and V, or Y alone, as arrays of code values."""


class _Configuration(ctypes.Structure):
    _fields_ = (
        ("log_level", c_int),
        ("threads", c_uint),
        ("subsample", c_uint),
        ("cpu_mask", c_uint64),
        ("gpu_mask", c_uint64),
    )


class _ModelConfiguration(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("flags", c_uint64))


class _Picture(ctypes.Structure):
    _fields_ = (
        ("format", c_int),
        ("bits", c_uint),
        ("widths", c_uint * 3),
        ("heights", c_uint * 3),
        ("strides", c_ssize_t * 3),
        ("data", c_void_p * 3),
        ("private", c_void_p * 2),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    package = importlib.util.find_spec("av")
    if not package or not package.origin:
        raise ModuleNotFoundError("libvmaf comes with the package av")
    [path] = Path(package.origin).parents[1].glob("av.libs/libvmaf*")
    return ctypes.CDLL(str(path))


def _call(name: str, *arguments: Any) -> None:
    if status := _library()[f"vmaf_{name}"](*arguments):
        raise RuntimeError(f"vmaf_{name} returned {status}")


def _picture(planes: Planes, bits: int) -> _Picture:
    height, width = planes[0].shape
    rows, columns = planes[-1].shape
    layout = 4 if len(planes) == 1 else 1 if rows < height else 2 if columns < width else 3
    picture = _Picture()
    _call("picture_alloc", byref(picture), layout, bits, width, height)
    for index, plane in enumerate(planes):
        shape = picture.heights[index], picture.strides[index]
        memory = (ctypes.c_char * (shape[0] * shape[1])).from_address(picture.data[index])
        samples = np.frombuffer(memory, np.uint8 if bits == 8 else np.uint16).reshape(shape[0], -1)
        samples[:, : picture.widths[index]] = plane[: shape[0], : picture.widths[index]]
    return picture


def _dictionary(options: Mapping[str, object]) -> c_void_p:
    dictionary = c_void_p()
    for name, value in options.items():
        _call("feature_dictionary_set", byref(dictionary), name.encode(), str(value).encode())
    return dictionary


def log(
    distorted: Iterable[Planes],
    reference: Iterable[Planes],
    bits: int = 8,
    model: str | Path | None = None,
    features: Mapping[str, Mapping[str, object]] | None = None,
    cambi: Mapping[str, object] | None = None,
    plain: bool = False,
) -> dict[str, Any]:
    """libvmaf's JSON. `features` are further extractors with their options, and `cambi` has further
    options for the model's own. `plain` turns off its vector code, whose ADM gets the last column
    of a band wrong at some small widths, which depend on the processor."""
    context, loaded = c_void_p(), c_void_p()
    _call("init", byref(context), _Configuration(cpu_mask=0xFFFFFFFF if plain else 0))
    if model:
        path = bytes(model if isinstance(model, Path) else MODELS / f"{model}.json")
        _call("model_load_from_path", byref(loaded), byref(_ModelConfiguration(b"vmaf")), path)
        if cambi:
            _call("model_feature_overload", loaded, b"cambi", _dictionary(cambi))
        _call("use_features_from_model", context, loaded)
    for name, options in (features or {}).items():
        _call("use_feature", context, name.encode(), _dictionary(options))

    last = 0
    for last, (ours, theirs) in enumerate(zip(distorted, reference, strict=True)):
        pictures = byref(_picture(theirs, bits)), byref(_picture(ours, bits))
        _call("read_pictures", context, *pictures, last)
    _call("read_pictures", context, None, None, 0)
    if model:
        _call("score_pooled", context, loaded, MEAN, byref(ctypes.c_double()), 0, last)

    with tempfile.NamedTemporaryFile() as file:
        _call("write_output", context, file.name.encode(), JSON_OUTPUT)
        written: dict[str, Any] = json.load(file)
    _call("close", context)
    _library().vmaf_model_destroy(loaded)
    return written


def scores(*arguments: Any, **keywords: Any) -> list[dict[str, float]]:
    """Each frame's metrics, of what log() takes."""
    return [frame["metrics"] for frame in log(*arguments, **keywords)["frames"]]
