"""Finding a pipeline's element of some kind by its name."""

from typing import TypeVar

_Named = TypeVar("_Named")


def choose(elements: dict[str, _Named], name: str | None, kind: str) -> _Named:
    """The element of that name, or with None the only one."""
    if name is None and len(elements) == 1:
        return next(iter(elements.values()))
    if name in elements:
        return elements[name]
    article = "an" if kind.startswith("a") else "a"
    wanted = f"one {kind}" if name is None else f'{article} {kind} called "{name}"'
    raise ValueError(f"expected {wanted}, but the pipeline has {sorted(elements) or 'none'}")
