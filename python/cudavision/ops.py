"""Each filter and measure as a function on frames and tensors, with no pipeline behind it.

The functions are made from the elements' descriptors. ops.pyi shows them.
"""

from ._batch import Batch, tensor
from ._catalog import ELEMENTS
from ._operation import Operation, make_function

globals().update({name: make_function(one) for name, one in ELEMENTS.items() if name != "tensor"})

__all__ = ["Batch", "Operation", "tensor"]
__all__ += sorted(ELEMENTS.keys() - {"tensor"})
