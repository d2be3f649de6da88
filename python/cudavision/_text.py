"""Values of properties as text."""

import os
from typing import Any


def as_text(value: Any) -> bytes | None:
    """A value as a launch line would give it."""
    if value is None:
        return None
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = (int(item) if isinstance(item, bool) else item for item in value)
        return b"[" + b",".join(as_text(item) or b"None" for item in items) + b"]"
    if isinstance(value, int | float):
        return str(value).lower().encode()
    raise TypeError(f"expected text, a path, a number or a list, not {type(value).__name__}")
