"""Scores encodes against their source. This is the work of the command `cudavision score`."""

from ._comparison import Result, compare
from ._outputs import as_csv_text
from ._scorer import Settings
from ._video import ScoringError

__all__ = ["Result", "ScoringError", "Settings", "as_csv_text", "compare"]
