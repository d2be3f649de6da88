"""Calls of an element's operation: each by itself as a function, or in turn as an Operation."""

import os
import threading
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from . import _native
from ._arguments import Settings, in_our_words, read_input, read_settings
from ._catalog import ELEMENTS, Element
from ._dlpack import Tensor
from ._frame import Frame
from ._playback import PipelineWarning

# The numbers of native/ops/run.c.
_MAIN, _FIRST_EARLIER, _FIRST_LATER, _FIRST_SIDE = 0, 1, 3, 5
_IN_TURN, _ALONE, _ENDING, _EARLY = range(4)

# An element with nothing to compute copies its input.
_COPIER = Element("cudavisionupload", "", "frame", {}, {})

_Function = TypeVar("_Function", bound=Callable[..., Any])
Inputs = dict[int, "_native.Input"]


class _Handles(threading.local):
    """The operations behind the functions. They keep what saves work, such as glyphs."""

    def __init__(self) -> None:
        self.by_element: dict[Element, _native.Operation] = {}


_handles = _Handles()
os.register_at_fork(after_in_child=lambda: _handles.by_element.clear())


def handle_of(element: Element) -> "_native.Operation":
    handles = _handles.by_element
    if element not in handles:
        handles[element] = _native.new_operation(element.name)
    return handles[element]


def issue_warnings(element: Element, texts: list[str], depth: int) -> None:
    """The user's code is `depth` calls above the caller."""
    for text in texts:
        warnings.warn(f"{element.function_name}: {text}", PipelineWarning, stacklevel=depth + 2)


def _take_sides(element: Element, keywords: dict[str, Any]) -> Inputs:
    sides = [(pad, keywords.pop(pad)) for pad in element.pads.keys() & keywords]
    return {
        _FIRST_SIDE + element.pads[pad]: read_input(pad, value)
        for pad, value in sides
        if value is not None
    }


def _run(
    element: Element, handle: "_native.Operation", settings: Settings, turn: int, inputs: Inputs
) -> Any:
    try:
        samples, reports, is_batch, texts = _native.run(handle, *settings, turn, inputs)
    except ValueError as error:
        raise in_our_words(error) from None
    if texts:
        issue_warnings(element, texts, depth=2)
    if element.gives == "report":
        return reports if is_batch else reports[0] if reports else None
    device_id = inputs[_MAIN][2]
    if element.gives == "frame" and samples and not reports:
        return Frame(samples[0], device_id)
    frames = [Frame(sample, device_id) for sample in samples]
    if frames and reports and reports[0]:
        by_field = {field: [report.get(field) for report in reports] for field in reports[0]}
        frames[0].reports[element.function_name] = by_field if is_batch else reports[0]
    return frames if element.gives == "frames" else frames[0] if frames else None


def make_function(element: Element) -> Callable[..., Any]:
    def function(frame: Tensor, /, **keywords: Any) -> Any:
        inputs = (
            _take_sides(element, keywords) if not element.pads.keys().isdisjoint(keywords) else {}
        )
        settings = read_settings(element, keywords)
        inputs[_MAIN] = read_input("frame", frame)
        return _run(element, handle_of(element), settings, _ALONE, inputs)

    return describe(function, element)


def describe(function: _Function, element: Element) -> _Function:
    function.__name__ = function.__qualname__ = element.function_name
    function.__module__ = "cudavision.ops"
    function.__doc__ = element.docstring()
    function.__dict__["__signature__"] = element.signature()
    return function


def copy_of(frame: Tensor) -> Frame:
    """Its owner may change a tensor, and a pipeline may need its frame back."""
    inputs = {_MAIN: read_input("frame", frame)}
    copy: Frame = _run(_COPIER, handle_of(_COPIER), read_settings(_COPIER, {}), _ALONE, inputs)
    return copy


class Operation:
    """A function of `ops` that remembers earlier frames, as its element does in a pipeline.

    `Operation("accumulate", operation="mean")` takes the function's keywords. Each call takes the
    next frame, and the frames for the side pads as keywords.
    """

    def __init__(self, name: str, /, **settings: Any) -> None:
        if name not in ELEMENTS or name == "tensor":
            known = ", ".join(sorted(ELEMENTS.keys() - {"tensor"}))
            raise ValueError(f'there is no operation called "{name}"; expected one of {known}')
        self._element = ELEMENTS[name]
        self._keywords = settings
        self._settings = read_settings(self._element, settings)
        self._handle = _native.new_operation(self._element.name)
        self._lock = threading.RLock()
        self._earlier: list[Frame] = []  # the nearest first
        self._waiting: list[Frame] = []  # for frames that come after them
        self._unshown: Frame | None = None  # the last frame, if it gave no output
        self._unreported = 0  # how many of the latest frames' reports wait for later frames

    def __call__(self, frame: Tensor, /, **sides: Tensor | None) -> Any:
        """As the function, but it gives None or [] while no output or report is due."""
        inputs = _take_sides(self._element, sides)
        for name in sides:
            raise TypeError(f'{self._element.function_name} has no side pad "{name}"')
        with self._lock:
            before, after, _ = self._history(frame)
            if self._element.gives == "report" and (after or self._unreported):
                inputs[_MAIN] = read_input("frame", frame)
                _run(self._element, self._handle, self._settings, _EARLY, inputs)
                self._unreported += 1
                return self._report_oldest() if self._unreported > after else None
            if before or after or self._waiting:
                return self._take_in_turn(frame, inputs, after)
            inputs[_MAIN] = read_input("frame", frame)
            result = _run(self._element, self._handle, self._settings, _IN_TURN, inputs)
            self._unshown = copy_of(frame) if result is None else None
            return result

    def set(self, **settings: Any) -> None:
        """Changes settings for later calls. If one is bad, all stay as they were."""
        with self._lock:
            keywords = self._keywords | settings
            self._settings = read_settings(self._element, keywords)
            self._keywords = keywords

    def finish(self) -> Any:
        """Ends the stream. Gives the output that is still due, or a measure's summary."""
        with self._lock:
            result: Any = [] if self._element.gives == "frames" else None
            while self._waiting:
                result += self._run_oldest({})
            if self._element.gives == "report":
                last = [self._report_oldest() for _ in range(self._unreported)]
                result = _native.summarize(self._handle)
                if last:
                    result["last-reports"] = last
            elif self._unshown is not None:
                inputs = {_MAIN: read_input("frame", self._unshown)}
                result = _run(self._element, self._handle, self._settings, _ENDING, inputs)
            self.reset()
            return result

    def reset(self) -> None:
        """Forgets all earlier frames."""
        with self._lock:
            _native.reset(self._handle)
            self._earlier, self._waiting, self._unshown, self._unreported = [], [], None, 0

    def _report_oldest(self) -> dict[str, Any]:
        self._unreported -= 1
        return _native.conclude(self._handle, self._unreported + 1)

    def _history(self, frame: Tensor) -> tuple[int, int, bool]:
        sample = frame._sample if isinstance(frame, Frame) else None
        return _native.history(self._handle, self._settings[0], sample)

    def _take_in_turn(self, frame: Tensor, sides: Inputs, after: int) -> Any:
        copy = copy_of(frame)
        if copy.batch is not None:
            raise ValueError('argument "frame": with these settings, expected one frame at a time')
        self._waiting.append(copy)
        if self._element.gives != "frames":
            return self._run_oldest(sides)
        results: list[Frame] = []
        while len(self._waiting) > after:
            results += self._run_oldest(sides)
        return results

    def _run_oldest(self, sides: Inputs) -> Any:
        frame = self._waiting.pop(0)
        before, _, from_start = self._history(frame)
        earlier = [kept for kept in self._earlier if _are_alike(kept, frame)][:before]
        later = [kept for kept in self._waiting if _are_alike(kept, frame)]
        places = [
            (_MAIN, frame),
            *enumerate(earlier, _FIRST_EARLIER),
            *enumerate(later, _FIRST_LATER),
        ]
        inputs = sides | {place: read_input("frame", kept) for place, kept in places}
        result = _run(self._element, self._handle, self._settings, _IN_TURN, inputs)
        self._earlier = earlier if from_start and len(earlier) == before else [frame, *earlier]
        return result


def _are_alike(a: Frame, b: Frame) -> bool:
    return a._device_id == b._device_id and _native.formats_match(a._sample, b._sample)
