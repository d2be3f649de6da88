"""Turns an operation's arguments into what the native module takes."""

import functools
import os
import re
from typing import Any

from . import _dlpack, _fork, _native
from ._catalog import Element, as_keyword
from ._frame import Frame
from ._plugin import init
from ._text import as_text

_MOST_THREADS = 1024
_IMMUTABLE = frozenset([bool, int, float, str, type(None)])

Settings = tuple["_native.Settings", int]
"""An element's parsed properties, and the number of threads."""


def read_input(name: str, value: Any) -> "_native.Input":
    if isinstance(value, Frame):
        _fork.check_owner(value._process, "frame")
        return name, value._sample, value._device_id, 0
    try:
        return name, *_dlpack.borrow_with_stream(value)
    except (TypeError, BufferError) as error:
        raise type(error)(f'argument "{name}": {error}') from None


def read_settings(element: Element, keywords: dict[str, Any]) -> Settings:
    types = tuple(map(type, keywords.values()))  # since 1, 1.0 and True are one key to a cache
    if _IMMUTABLE.issuperset(types) and element.files.isdisjoint(keywords):
        return _parse(element, tuple(keywords.items()), types)
    texts = tuple((name, _text_of(element, name, value)) for name, value in keywords.items())
    files = [text for name, text in texts if text and name in element.files]
    return _parse(element, texts, tuple(map(_stamp, files)))


def in_our_words(error: ValueError) -> ValueError:
    """An element's refusal, with keywords in place of properties."""
    pattern = r'property "([\w-]+)"'
    return ValueError(re.sub(pattern, lambda m: f'argument "{as_keyword(m[1])}"', str(error)))


def _text_of(element: Element, name: str, value: Any) -> bytes | None:
    if name not in element.settings:
        raise TypeError(f'{element.function_name} has no argument "{name}"')
    try:
        if element.settings[name].kind == "flags" and isinstance(value, list | tuple | set):
            value = "+".join(value)
        text = as_text(value)
    except TypeError as error:
        raise TypeError(f'argument "{name}": {error}') from None
    if text and b"\0" in text:
        raise ValueError(f'argument "{name}": text cannot hold a NUL')
    return text


def _stamp(path: bytes) -> tuple[int, int, int] | None:
    """Changes when the file does, so that it is read again."""
    try:
        status = os.stat(path)
    except OSError:
        return None  # the element says why it cannot be read
    return status.st_ino, status.st_size, status.st_mtime_ns


@functools.lru_cache(maxsize=64)
def _parse(element: Element, values: tuple[tuple[str, Any], ...], stamp: object) -> Settings:
    init()
    texts = {name: _text_of(element, name, value) for name, value in values}
    threads = texts.pop("n_threads", None) or b"0"
    if not threads.isdigit() or int(threads) > _MOST_THREADS:
        raise ValueError(f'argument "n_threads": expected 0 to {_MOST_THREADS}')
    words = [
        b"%s=%s" % (element.settings[name].property.encode(), text)
        for name, text in texts.items()
        if text is not None
    ]
    try:
        return _native.new_settings(element.name, tuple(words)), int(threads)
    except ValueError as error:
        raise in_our_words(error) from None
