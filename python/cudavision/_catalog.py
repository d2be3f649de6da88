"""What the elements' descriptors say, in Python's terms."""

import dataclasses
import functools
import inspect
import keyword
import os
import textwrap
from collections.abc import Sequence
from typing import Any, Protocol

from . import _native


class Array(Protocol):
    def tolist(self) -> Any: ...


Numbers = str | float | Sequence[float] | Sequence[Sequence[float]] | Array
Path = str | os.PathLike[str]

_TYPES = {
    "boolean": "bool",
    "int": "int",
    "double": "float",
    "flags": "str | Sequence[str]",
    "list": "Numbers | None",
    "text": "str | None",
    "file": "Path | None",
}
_RESULTS = {"frame": "Frame", "frames": "list[Frame]", "report": "Any", "batch": "Batch"}
_WIDTH = 92


class _Source(str):
    """An annotation, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


@dataclasses.dataclass(frozen=True)
class Keyword:
    property: str
    kind: str
    annotation: str
    default: object
    meaning: str


@dataclasses.dataclass(frozen=True, eq=False)
class Element:
    name: str
    description: str
    gives: str  # a key of _RESULTS
    settings: dict[str, Keyword]
    pads: dict[str, int]  # the number of each side

    @functools.cached_property
    def files(self) -> frozenset[str]:
        """The settings that name a file."""
        return frozenset(name for name, one in self.settings.items() if one.kind == "file")

    @property
    def function_name(self) -> str:
        return self.name.removeprefix("cuda")

    def signature(self) -> inspect.Signature:
        """Its annotations are source text, with the names that ops.pyi imports."""
        parameter = inspect.Parameter
        takes = "Tensor | Sequence[Tensor]" if self.gives == "batch" else "Tensor"
        first = parameter("frame", parameter.POSITIONAL_ONLY, annotation=_Source(takes))
        typed: list[tuple[str, object, str]] = [(pad, None, "Tensor | None") for pad in self.pads]
        typed += [(name, one.default, one.annotation) for name, one in self.settings.items()]
        others = [
            parameter(name, parameter.KEYWORD_ONLY, default=default, annotation=_Source(annotation))
            for name, default, annotation in typed
        ]
        return inspect.Signature([first, *others], return_annotation=_Source(_RESULTS[self.gives]))

    def docstring(self) -> str:
        meanings = {"frame": "A Frame, a tensor, or a batch of four axes"}
        if self.gives == "batch":
            meanings["frame"] += ", or a list of those in any sizes"
        if self.pads:
            meanings[", ".join(self.pads)] = "Further frames, as for the pads of these names"
        meanings |= {name: one.meaning for name, one in self.settings.items()}
        lines = [
            textwrap.fill(
                f"{name}: {text}", _WIDTH, initial_indent="    ", subsequent_indent=" " * 8
            )
            for name, text in meanings.items()
        ]
        return "\n".join([textwrap.fill(f"{self.description}.", _WIDTH), "", "Args:", *lines])


def as_keyword(name: str) -> str:
    name = name.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def _read_property(name: str, kind: str, default: Any, meaning: str, nicks: list[str]) -> Keyword:
    annotation = f"Literal{nicks}" if kind == "enum" else _TYPES[kind]
    if kind == "flags":
        meaning += f", of {', '.join(nicks)}"
    return Keyword(name, kind, annotation, default, meaning)


_THREADS = Keyword("n-threads", "int", "int", 0, "How many threads the CPU may use (0: all cores)")


def _read_element(facts: "_native.ElementFacts") -> Element:
    keywords = [*(_read_property(*fields) for fields in facts["properties"]), _THREADS]
    return Element(
        facts["name"],
        facts["description"],
        facts["gives"],
        {as_keyword(one.property): one for one in keywords},
        {pad: side for side, pad in enumerate(facts["pads"])},
    )


ELEMENTS = {one.function_name: one for one in map(_read_element, _native.list_elements())}
