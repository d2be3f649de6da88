"""Prints python/cudavision/ops.pyi, the type stubs of cudavision.ops."""

import subprocess
import sys
import textwrap
from pathlib import Path

from cudavision import ops
from cudavision._catalog import ELEMENTS

HEAD = """\
# Generated from the elements' descriptors by tools/gallery.

from collections.abc import Sequence
from typing import Any, Literal

from ._batch import Batch as Batch
from ._catalog import Numbers, Path
from ._dlpack import Tensor
from ._frame import Frame
from ._operation import Operation as Operation
"""


def stub(name: str) -> str:
    function = getattr(ops, name)
    docstring = textwrap.indent(f'"""{function.__doc__}\n"""', "    ")
    return f"def {name}{function.__signature__}:\n{docstring}\n"


def main() -> None:
    text = "\n".join([HEAD, *map(stub, sorted(ELEMENTS))])
    name = Path(__file__).parents[1] / "python/cudavision/ops.pyi"
    formatter = [sys.executable, "-m", "ruff", "format", f"--stdin-filename={name}"]
    subprocess.run(formatter, input=text, encoding="utf-8", check=True)


if __name__ == "__main__":
    main()
