"""DLPack's numbers, and the consumer's side of its protocol."""

import sys
from typing import Any, Protocol

from . import _native

VERSION = 1, 0
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
NO_STREAM, DEFAULT_STREAM = -1, 1


class Tensor(Protocol):
    def __dlpack__(self, *, stream: Any = None) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


def borrow(tensor: Any) -> tuple[object, bool]:
    """A capsule, and whether it is on a GPU. There it is ready for the default stream."""
    device_id = _device_of(tensor)
    return _export_on(device_id, tensor, DEFAULT_STREAM), device_id >= 0


def borrow_with_stream(tensor: Any) -> tuple[object, int, int]:
    """A capsule, its GPU or -1, and the stream that its library works on.

    DLPack cannot make that library wait for our reading, so it helps to know the stream. If it is
    unknown, it is given as NO_STREAM, and the capsule is ready for the default stream.
    """
    device_id = _device_of(tensor)
    stream = NO_STREAM if device_id < 0 else _current_stream(tensor, device_id)
    asked = DEFAULT_STREAM if stream == NO_STREAM else NO_STREAM
    return _export_on(device_id, tensor, asked), device_id, stream


def _device_of(tensor: Any) -> int:
    if not hasattr(tensor, "__dlpack_device__"):
        raise TypeError(f"expected a tensor that supports DLPack, not {type(tensor).__name__}")
    kind, device_id = tensor.__dlpack_device__()
    if kind not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise BufferError(f"expected a tensor on the host or a CUDA GPU, not device type {kind}")
    return -1 if kind in (CPU, CUDA_HOST) else int(device_id)


def _library_of(tensor: object, name: str, kind: str) -> Any:
    """The module of that name, if the tensor is of its class `kind`."""
    module = sys.modules.get(name)
    return module if isinstance(tensor, getattr(module, kind, ())) else None


def _current_stream(tensor: object, device_id: int) -> int:
    if torch := _library_of(tensor, "torch", "Tensor"):
        return int(torch.cuda.current_stream(device_id).cuda_stream)
    if cupy := _library_of(tensor, "cupy", "ndarray"):
        return int(cupy.cuda.get_current_stream(device_id).ptr)
    return NO_STREAM


def _export_on(device_id: int, tensor: Any, stream: int) -> object:
    if device_id < 0:
        return _export(tensor, None)
    # Producers work on the current device. PyTorch keeps its own note of which one that is.
    if torch := _library_of(tensor, "torch", "Tensor"):
        if torch.cuda.current_device() == device_id:
            return _export(tensor, stream)
        with torch.cuda.device(device_id):
            return _export(tensor, stream)
    return _native.call_on_gpu(device_id, lambda: _export(tensor, stream))


def _export(tensor: Any, stream: int | None) -> object:
    try:
        return tensor.__dlpack__(stream=stream, max_version=VERSION)
    except TypeError:  # how a producer from before DLPack 1.0 answers
        return tensor.__dlpack__(stream=stream)
