"""Regions, and reading them from what a detector gives."""

import struct
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from . import _dlpack, _native

Corners = tuple[float, float, float, float]

_FURTHEST_CORNER = 1e9  # as in plugin/regions.h
_LARGEST_SCORE = 3.4e38  # that a float holds
_UNTRACKED = -1

_Item = TypeVar("_Item")


class Region(NamedTuple):
    """A box in a frame, as its corners (x0, y0, x1, y1) in pixels. `id` is that of its track."""

    box: Corners
    label: str | None = None
    score: float | None = None
    id: int | None = None


def regions_of(sample: "_native.Sample") -> list[Region]:
    return [
        Region(box, label, None if score is None else _shortest(score), id)
        for box, label, score, id in _native.regions(sample)
    ]


def read_boxes(boxes: Any) -> list[Corners]:
    """N×4 corners, from lists or from any tensor."""
    rows = _as_plain("boxes", boxes)
    if not isinstance(rows, list):
        raise TypeError(f'argument "boxes": expected N×4 corners, not {type(boxes).__name__}')
    return _read_each("boxes", rows, _read_box)


def read_regions(boxes: Any, labels: Any, scores: Any, ids: Any) -> list[Region]:
    corners = read_boxes(boxes)
    columns = (
        _read_column("labels", labels, len(corners), _read_label),
        _read_column("scores", scores, len(corners), _read_score),
        _read_column("ids", ids, len(corners), _read_id),
    )
    return list(map(Region, corners, *columns))


def _as_plain(name: str, value: Any) -> Any:
    """A tensor or any other iterable as a list, and a tensor of no axes as a number."""
    if isinstance(value, list | float | int | bytes | dict | set | None) or type(value) is str:
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if not hasattr(value, "__array__") and not hasattr(value, "__dlpack_device__"):
        return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value

    import numpy

    try:
        if hasattr(value, "__array__"):
            return numpy.asarray(value).tolist()
        if value.__dlpack_device__()[0] == _dlpack.CPU:
            return numpy.from_dlpack(value).tolist()
        return numpy.from_dlpack(value, device="cpu").tolist()
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(f'argument "{name}": could not read the tensor: {error}') from error


def _read_each(name: str, items: list[Any], read: Callable[[Any], _Item]) -> list[_Item]:
    results = []
    for index, item in enumerate(items):
        plain = _as_plain(name, item)
        try:
            results.append(read(plain))
        except (TypeError, ValueError) as error:
            raise type(error)(f'argument "{name}": item {index}: {error}') from None
    return results


def _read_column(
    name: str, values: Any, count: int, read: Callable[[Any], _Item]
) -> list[_Item | None]:
    """One value for each box. A single value applies to all."""
    items = _as_plain(name, values)
    if isinstance(items, list) and len(items) != count:
        raise ValueError(
            f'argument "{name}": expected one for each of the {count} boxes, not {len(items)}'
        )
    items = items if isinstance(items, list) else [items] * count
    return _read_each(name, items, lambda item: None if item is None else read(item))


def _read_number(value: Any) -> float:
    if not isinstance(value, float | int | Real) or isinstance(value, bool):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return value  # type: ignore[return-value]


def _read_box(row: Any) -> Corners:
    if not isinstance(row, list) or len(row) != 4:
        given = f"{len(row)} values" if isinstance(row, list) else type(row).__name__
        raise ValueError(f"expected the 4 numbers x0, y0, x1, y1 of a box, not {given}")
    x0, y0, x1, y1 = row = [_read_number(n.tolist() if hasattr(n, "tolist") else n) for n in row]
    if not all(abs(number) <= _FURTHEST_CORNER for number in row):
        raise ValueError(f"expected corners within 1e9 pixels of the origin, not {row}")
    if x1 < x0 or y1 < y0:
        raise ValueError(f"expected corners with x0 <= x1 and y0 <= y1, not {row}")
    return float(x0), float(y0), float(x1), float(y1)


def _read_whole(value: Any) -> int:
    """Detectors often keep classes and tracks in a tensor of floats."""
    if _read_number(value) % 1 != 0:
        raise ValueError(f"expected a whole number, not {value}")
    return int(value)


def _read_label(label: Any) -> str:
    if isinstance(label, float | int | Real):
        return str(_read_whole(label))
    if not isinstance(label, str):
        raise TypeError(f"expected text or a class's number, not {type(label).__name__}")
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in label):
        raise ValueError("a label cannot hold a NUL or a surrogate")
    return label


def _read_score(score: Any) -> float:
    if not abs(_read_number(score)) <= _LARGEST_SCORE:
        raise ValueError(f"expected a finite score, not {score}")
    return float(score)


def _read_id(value: Any) -> int | None:
    number = _read_whole(value)
    if not _UNTRACKED <= number < 2**64:
        raise ValueError(f"expected 0 to 2**64 - 1, or -1 for no track, not {number}")
    return None if number == _UNTRACKED else number


def _shortest(score: float) -> float:
    """A meta holds 32 bits. This gives 0.9 back as 0.9, and not as 0.89999998."""
    short = float(f"{score:.6g}")
    return short if struct.pack("f", short) == struct.pack("f", score) else score
