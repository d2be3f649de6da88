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
    if not hasattr(tensor, "__dlpack_device__"):
        raise TypeError(f"expected a tensor that supports DLPack, not {type(tensor).__name__}")
    kind, device_id = tensor.__dlpack_device__()
    if kind not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise BufferError(f"expected a tensor on the host or a CUDA GPU, not device type {kind}")
    if kind in (CPU, CUDA_HOST):
        return _export(tensor, None), False
    # Producers work on the current device. PyTorch keeps its own note of which one that is.
    torch: Any = sys.modules.get("torch")
    if isinstance(tensor, getattr(torch, "Tensor", ())):
        with torch.cuda.device(device_id):
            return _export(tensor, DEFAULT_STREAM), True
    return _native.call_on_gpu(device_id, lambda: _export(tensor, DEFAULT_STREAM)), True


def _export(tensor: Any, stream: int | None) -> object:
    try:
        return tensor.__dlpack__(stream=stream, max_version=VERSION)
    except TypeError:  # how a producer from before DLPack 1.0 answers
        return tensor.__dlpack__(stream=stream)
