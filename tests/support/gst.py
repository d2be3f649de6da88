"""Just enough of GStreamer, through ctypes, to run launch lines in this process.

A GPU host need not have PyGObject, and a process for each test would spend its time starting CUDA.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

SECOND = 10**9
PATIENCE = 120 * SECOND
STATE_NULL, STATE_PLAYING = 1, 4
MESSAGE_EOS, MESSAGE_ERROR = 1, 2
PROBE_BUFFER, PROBE_OK = 16, 1

_libraries = [ctypes.CDLL(f"lib{name}-1.0.so.0") for name in ("gstreamer", "gstapp", "gstvideo")]


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    library = next(library for library in _libraries if hasattr(library, name))
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


class _Error(ctypes.Structure):
    _fields_ = (("domain", c_int), ("code", c_int), ("message", c_char_p))


class _VideoInfo(ctypes.Structure):
    _fields_ = (
        ("before_size", c_int * 6),
        ("size", c_size_t),
        ("before_offset", c_int * 10),
        ("offset", c_size_t * 4),
        ("stride", c_int * 4),
        ("reserved", c_void_p * 4),
    )


_P = c_void_p
_ErrorOut = POINTER(POINTER(_Error))
_parse_launch = _bind("gst_parse_launch", _P, c_char_p, _ErrorOut)
_set_state = _bind("gst_element_set_state", c_int, _P, c_int)
_get_bus = _bind("gst_element_get_bus", _P, _P)
_get_by_name = _bind("gst_bin_get_by_name", _P, _P, c_char_p)
_get_pad = _bind("gst_element_get_static_pad", _P, _P, c_char_p)
_Probe = ctypes.CFUNCTYPE(c_int, _P, _P, _P)
_add_probe = _bind("gst_pad_add_probe", c_size_t, _P, c_int, _Probe, _P, _P)
_pop = _bind("gst_bus_timed_pop_filtered", _P, _P, c_uint64, c_int)
_parse_error = _bind("gst_message_parse_error", None, _P, _ErrorOut, _P)
_has_name = _bind("gst_message_has_name", c_int, _P, c_char_p)
_unref = _bind("gst_mini_object_unref", None, _P)
_object_unref = _bind("gst_object_unref", None, _P)
_new_memdup = _bind("gst_buffer_new_memdup", _P, c_char_p, c_size_t)
_add_region = _bind(
    "gst_buffer_add_video_region_of_interest_meta", _P, _P, c_char_p, c_int, c_int, c_int, c_int
)
_get_size = _bind("gst_buffer_get_size", c_size_t, _P)
_extract = _bind("gst_buffer_extract", c_size_t, _P, c_size_t, _P, c_size_t)
_push = _bind("gst_app_src_push_buffer", c_int, _P, _P)
_end = _bind("gst_app_src_end_of_stream", c_int, _P)
_try_pull = _bind("gst_app_sink_try_pull_sample", _P, _P, c_uint64)
_sample_buffer = _bind("gst_sample_get_buffer", _P, _P)
_sample_caps = _bind("gst_sample_get_caps", _P, _P)
_caps_to_string = _bind("gst_caps_to_string", c_char_p, _P)
_find_factory = _bind("gst_element_factory_find", _P, c_char_p)
_format_from_string = _bind("gst_video_format_from_string", c_int, c_char_p)
_set_format = _bind("gst_video_info_set_format", c_int, _P, c_int, c_int, c_int)
_version_string = _bind("gst_version_string", c_char_p)

_bind("gst_init", None, _P, _P)(None, None)


class PipelineError(Exception):
    """A launch line did not parse, or posted an error."""


def version() -> str:
    return str(_version_string().decode())


def has_element(name: str) -> bool:
    return bool(_find_factory(name.encode()))


def knows_format(format: str) -> bool:
    return bool(_format_from_string(format.encode()))


def default_layout(format: str, width: int, height: int) -> tuple[int, list[int], list[int]]:
    """The size of a video frame, and the offsets and strides of its planes."""
    info = _VideoInfo()
    _set_format(byref(info), _format_from_string(format.encode()), width, height)
    return info.size, list(info.offset), list(info.stride)


class Pipeline:
    """A launch line that plays within a `with` block."""

    def __init__(self, line: str) -> None:
        error = POINTER(_Error)()
        self._pipeline = _parse_launch(line.encode(), byref(error))
        if error:
            raise PipelineError(error.contents.message.decode())
        self._bus = _get_bus(self._pipeline)
        self._probes: list[object] = []

    def __enter__(self) -> "Pipeline":
        _set_state(self._pipeline, STATE_PLAYING)
        return self

    def __exit__(self, *exception: object) -> None:
        _set_state(self._pipeline, STATE_NULL)
        _object_unref(self._bus)
        _object_unref(self._pipeline)

    def _child(self, name: str) -> int:
        child: int = _get_by_name(self._pipeline, name.encode())
        _object_unref(child)
        return child

    def watch(self, name: str, pad_name: str, callback: Callable[[], object]) -> None:
        """Calls back, on the streaming thread, for each buffer that passes a pad of `name`."""

        def probe(*arguments: object) -> int:
            callback()
            return PROBE_OK

        self._probes.append(_Probe(probe))
        pad = _get_pad(self._child(name), pad_name.encode())
        _add_probe(pad, PROBE_BUFFER, self._probes[-1], None, None)
        _object_unref(pad)

    def feed(self, name: str, frames: list[bytes], faces: Sequence[Sequence[int]] = ()) -> None:
        """Sends all of a stream into the appsrc `name`, with a region meta for each x,y,w,h."""
        for frame in frames:
            buffer = _new_memdup(frame, len(frame))
            for face in faces:
                _add_region(buffer, b"face", *face)
            _push(self._child(name), buffer)
        _end(self._child(name))

    def wait(self) -> None:
        """Returns at the end of the stream."""
        message = _pop(self._bus, PATIENCE, MESSAGE_EOS | MESSAGE_ERROR)
        if not message:
            raise PipelineError("the pipeline hangs")
        error = POINTER(_Error)()
        if _has_name(message, b"GstMessageError"):
            _parse_error(message, byref(error), None)
        _unref(message)
        if error:
            raise PipelineError(error.contents.message.decode())

    def samples(self, name: str) -> Iterator[tuple[str, bytes]]:
        """After wait(), the caps and bytes of each frame in the appsink called `name`."""
        while sample := _try_pull(self._child(name), 0):
            buffer = _sample_buffer(sample)
            data = ctypes.create_string_buffer(_get_size(buffer))
            _extract(buffer, 0, data, len(data))
            yield _caps_to_string(_sample_caps(sample)).decode(), data.raw
            _unref(sample)
