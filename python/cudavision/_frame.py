"""Frames and their planes, as DLPack's producers."""

import functools
from typing import Any, Generic, TypeVar, cast

from . import _dlpack, _fork, _native
from ._plugin import init
from ._regions import Region, read_regions, regions_of

Report = dict[str, Any]

_WHOLE_FRAME = -1

_Value = TypeVar("_Value")


class _Pixels:
    _sample: "_native.Sample"
    _plane = _WHOLE_FRAME
    _device_id: int
    _process: int | None  # None for plain system memory, which alone survives a fork

    def dense(self) -> _dlpack.Tensor:
        """Makes `from_dlpack` give a dense copy, for libraries that do not pass `copy=True` on."""
        return _DenseCopy(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """For `numpy.asarray`. Pixels on a GPU are copied to the host."""
        import numpy

        return numpy.asarray(numpy.from_dlpack(_OnHost(self, copy)), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_dlpack.CPU, 0) if self._device_id < 0 else (_dlpack.CUDA, self._device_id)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        _fork.check_owner(self._process, "frame")
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moves and dl_device != (_dlpack.CPU, 0):
            raise BufferError(f"a frame can be copied to the host, but not to device {dl_device}")
        if moves and copy is False:
            raise BufferError("the frame is on a GPU, and cannot get to the host without a copy")
        if stream is not None and stream < _dlpack.NO_STREAM:
            raise ValueError(f"{stream} is no CUDA stream")
        versioned = max_version is not None and max_version[0] >= _dlpack.VERSION[0]
        stream = stream or _dlpack.DEFAULT_STREAM
        return _native.export(self._sample, self._plane, stream, versioned, moves, moves or copy)


class _DenseCopy:
    def __init__(self, pixels: _Pixels) -> None:
        self._pixels = pixels

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._pixels.__dlpack_device__()

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        if copy is False:
            raise BufferError("dense() always copies, so it cannot be used with copy=False")
        return self._pixels.__dlpack__(copy=True, **options)


class _OnHost:
    """NumPy asks for the host itself only from version 2.1."""

    def __init__(self, pixels: _Pixels, copy: bool | None) -> None:
        self._pixels = pixels
        self._copy = copy

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CPU, 0

    def __dlpack__(self, **options: Any) -> Any:
        options.update(dl_device=(_dlpack.CPU, 0), copy=self._copy)
        return self._pixels.__dlpack__(**options)


class Plane(_Pixels):
    """One plane of a frame, for `from_dlpack`."""

    def __init__(self, frame: "Frame", plane: int) -> None:
        self._sample, self._plane = frame._sample, plane
        self._device_id, self._process = frame._device_id, frame._process


class _Fact(Generic[_Value]):
    """An attribute of a frame, which is read from its sample when it is first needed."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, frame: Any, owner: type) -> _Value:
        return cast(_Value, self if frame is None else frame._facts[self._name])


class Frame(_Pixels):
    """A video frame or matrix, for `from_dlpack`. Times are in nanoseconds, or None if unknown."""

    timestamp = _Fact[int | None]()
    position = _Fact[int | None]()
    running_time = _Fact[int | None]()
    duration = _Fact[int | None]()
    width = _Fact[int]()
    height = _Fact[int]()
    format = _Fact[str | None]()
    batch = _Fact[int | None]()
    """The length of a batch's first axis, or None for a single frame."""

    _added: tuple[Region, ...] = ()
    _has_left = False  # whether a cudatap has held the frame and let it go

    def __init__(self, sample: "_native.Sample", device_id: int | None = None) -> None:
        """An operation gives the device of its result. Any other sample is checked at once."""
        self._sample = sample
        pinned = False
        if device_id is None:
            facts = self._facts = _native.describe(sample)
            device_id, pinned = facts["device_id"], facts["pinned"]
        self._device_id = device_id
        self._process = _fork.process if device_id >= 0 or pinned else None

    @functools.cached_property
    def _facts(self) -> "_native.Facts":
        return _native.describe(self._sample)

    @functools.cached_property
    def planes(self) -> tuple[Plane, ...]:
        return tuple(Plane(self, plane) for plane in range(self._facts["planes"]))

    @functools.cached_property
    def reports(self) -> dict[str, Report]:
        """What the measures upstream found, by their names in the launch line."""
        return _native.reports(self._sample)

    @property
    def regions(self) -> list[Region]:
        """Those that came with the frame, and those that were added."""
        return regions_of(self._sample)

    def add_regions(
        self, boxes: Any, labels: Any = None, scores: Any = None, ids: Any = None
    ) -> None:
        """Marks N×4 corners (x0, y0, x1, y1). The other arguments have N values, or one for all."""
        _fork.check_owner(self._process, "frame")
        if self._has_left:
            raise _native.PipelineError(
                "the frame has left its cudatap; add regions in the turn of the loop that gets it"
            )
        if self.batch is not None:
            raise ValueError("a batch has no regions; add them to the frame that it was made of")
        if regions := read_regions(boxes, labels, scores, ids):
            self._sample = _native.with_regions(self._sample, regions)
            self._added += tuple(regions)

    def __repr__(self) -> str:
        place = "the host" if self._device_id < 0 else f"GPU {self._device_id}"
        return f"<Frame {self.width}x{self.height} {self.format or 'matrix'} on {place}>"


def from_sample(sample: object) -> Frame:
    """The frame in a `Gst.Sample` of PyGObject."""
    if getattr(getattr(type(sample), "__gtype__", None), "name", None) != "GstSample":
        raise TypeError(f"expected a Gst.Sample, not {type(sample).__name__}")
    init()
    # PyGObject's hash of a boxed value is its address.
    return Frame(_native.sample_at(hash(sample)))
