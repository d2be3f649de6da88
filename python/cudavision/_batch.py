"""A network's input: frames, or boxes in them, as one tensor."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from . import _native
from ._arguments import in_our_words, read_input, read_settings
from ._catalog import ELEMENTS, Array, Keyword
from ._dlpack import Tensor
from ._frame import Frame
from ._operation import describe, handle_of, issue_warnings
from ._regions import Corners, read_boxes

# A batch is as long as it has to be, so the element's property for that is left out.
_SETTINGS = {name: one for name, one in ELEMENTS["tensor"].settings.items() if name != "batch"}
_ELEMENT = dataclasses.replace(ELEMENTS["tensor"], gives="batch", settings=_SETTINGS)
_BOXES = Keyword("boxes", "list", "Any", None, "N×4 corners (x0, y0, x1, y1), each for one item")


class Batch(Frame):
    """What `ops.tensor` gives: a frame of four axes, which knows where its items came from."""

    def __init__(
        self, sample: "_native.Sample", device_id: int, maps: list[tuple[float, ...]]
    ) -> None:
        super().__init__(sample, device_id)
        self._maps = maps

    def __len__(self) -> int:
        return len(self._maps)

    def to_frame(self, boxes: Sequence[Sequence[float]] | Array, item: int = 0) -> list[Corners]:
        """Maps N×4 corners in the pixels of one item back to the frame that it was made of."""
        if not -len(self) <= item < len(self):
            raise IndexError(f'argument "item": the batch has {len(self)} items, and no {item}')
        across, down, left, top = self._maps[item]
        return [
            (x0 * across + left, y0 * down + top, x1 * across + left, y1 * down + top)
            for x0, y0, x1, y1 in read_boxes(boxes)
        ]


def tensor(frame: Tensor | Sequence[Tensor], /, *, boxes: Any = None, **keywords: Any) -> Batch:
    settings = read_settings(_ELEMENT, keywords)
    if isinstance(frame, list | tuple):
        inputs = [read_input(f"frame[{index}]", one) for index, one in enumerate(frame)]
    else:
        inputs = [read_input("frame", frame)]
    corners = None if boxes is None else read_boxes(boxes)
    try:
        sample, maps, texts = _native.make_batch(handle_of(_ELEMENT), *settings, inputs, corners)
    except ValueError as error:
        raise in_our_words(error) from None
    issue_warnings(_ELEMENT, texts, depth=1)
    return Batch(sample, inputs[0][2], maps)


describe(tensor, dataclasses.replace(_ELEMENT, settings={"boxes": _BOXES, **_ELEMENT.settings}))
