"""The scores of an encode's frames. They are kept in a file, so that a film takes no memory."""

import os
import statistics
import tempfile
import weakref
from array import array
from collections.abc import Iterator, Mapping

_ROWS_AT_ONCE = 4096


class Scores:
    """A row for each frame, which has `seconds` in the source and the fields of its report."""

    def __init__(self) -> None:
        self.fields: list[str] = []
        self._rows = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[dict[str, float]]:
        width = len(self.fields)
        for block in self._blocks():
            for start in range(0, len(block), width):
                yield dict(zip(self.fields, block[start : start + width], strict=True))

    def append(self, row: Mapping[str, float]) -> None:
        self.fields = self.fields or list(row)
        self._file.write(array("d", [row[field] for field in self.fields]))
        self._rows += 1

    def column(self, field: str) -> Iterator[float]:
        for block in self._blocks():
            yield from block[self.fields.index(field) :: len(self.fields)]

    def mean(self, field: str) -> float:
        return statistics.fmean(self.column(field))

    def harmonic_mean(self, field: str) -> float:
        """As in libvmaf, scores are raised by 1 for it, so that a score of 0 does not make it 0."""
        inverses = (
            1 / (score + 1) if score != -1 else float("inf") for score in self.column(field)
        )
        return 1 / statistics.fmean(inverses) - 1

    def _blocks(self) -> Iterator["array[float]"]:
        self._file.flush()
        row = len(self.fields) * array("d").itemsize
        for first in range(0, self._rows, _ROWS_AT_ONCE):
            yield array("d", os.pread(self._file.fileno(), _ROWS_AT_ONCE * row, first * row))
